"""A route's cells as Points. Built in Python, they would take longer than the search."""

import cython
from cython.cimports.cpython.ref import Py_INCREF
from cython.cimports.cpython.tuple import PyTuple_New, PyTuple_SET_ITEM
from cython.cimports.gridwalk.kernels.memory import address
from cython.cimports.gridwalk.routing.kernels.points import PyObject_GC_UnTrack, new_pair

from gridwalk.geometry import Point

# Made once, so that a point costs one allocation and not three.
_NUMBERS = cython.declare(tuple, tuple(range(4096)))


def as_points(route: object, width: cython.uint) -> tuple[Point, ...]:
    count: cython.Py_ssize_t = len(route)
    cells = cython.cast(cython.p_uint, address(route, 4 * count))
    point_type = Point
    points = PyTuple_New(count)
    index: cython.Py_ssize_t
    for index in range(count):
        y: cython.uint = cells[index] // width
        point = new_pair(point_type, _number(cells[index] - y * width), _number(y))
        Py_INCREF(point)
        PyTuple_SET_ITEM(points, index, point)
    # The collector would otherwise visit every point, only to find this out.
    PyObject_GC_UnTrack(cython.cast(cython.p_void, points))
    return points


@cython.cfunc
@cython.inline
def _number(value: cython.Py_ssize_t) -> object:
    if value < len(_NUMBERS):
        return _NUMBERS[value]
    return value
