"""Passes over cells that would be slow in Python or, on small grids, in NumPy."""

import cython
from cython.cimports.cpython.ref import Py_INCREF
from cython.cimports.cpython.tuple import PyTuple_New, PyTuple_SET_ITEM
from cython.cimports.gridwalk.kernels.memory import address
from cython.cimports.gridwalk.kernels.pulse import pace
from cython.cimports.gridwalk.routing.kernels.cells import PyObject_GC_UnTrack, new_pair
from cython.cimports.libc.math import INFINITY, isfinite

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


def scan_friction(friction: object, blocked: object) -> tuple[float, float, float]:
    """Block the cells that are not finite. Returns the least, mean and most of the open ones."""
    size: cython.Py_ssize_t = friction.size
    values = cython.cast(cython.p_double, address(friction, 8 * size))
    walls = cython.cast(cython.p_uchar, address(blocked, size))
    least: cython.double = INFINITY
    most: cython.double = 0
    total: cython.double = 0
    count: cython.Py_ssize_t = 0
    due: cython.Py_ssize_t = 0
    cell: cython.Py_ssize_t
    with cython.nogil:
        for cell in range(size):
            value: cython.double = values[cell]
            if not isfinite(value):
                walls[cell] = True
            elif not walls[cell] or value < 0:
                least, most = min(least, value), max(most, value)
                total, count = total + value, count + 1
            pace(cython.address(due), cell, 0)
    return (least, total / count, most) if count else (1.0, 1.0, 1.0)
