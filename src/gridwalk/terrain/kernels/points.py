"""A game's points as cells, and a route's cells as Points.

The tuples are allocated by hand. Through `tuple.__new__`, a query on a game map takes two thirds
as long again.
"""

from array import array

from cython import cast, cfunc, declare, double, inline, p_void, pointer, sizeof
from cython.cimports.cpython import array as c_array
from cython.cimports.cpython.ref import Py_INCREF
from cython.cimports.cpython.tuple import PyTuple_New, PyTuple_SET_ITEM
from cython.cimports.gridwalk.native.memory import data_of
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.terrain.kernels.points import PyObject_GC_UnTrack, new_pair
from cython.cimports.libc.stdint import int32_t, uint8_t, uint32_t

from gridwalk.geometry import Point

# Made once, so that a point costs one allocation and not three.
_NUMBERS = declare(tuple, tuple(range(4096)))
_NO_CELLS = declare(c_array.array, array("i"))


def open_cell(place: object, blocked: object) -> array | None:
    """The cell of a tuple of two ints, if it is inside the grid and open. Otherwise None."""
    if (type(place) is not tuple and type(place) is not Point) or len(place) != 2:
        return None
    x, y = place
    height, width = blocked.shape
    if type(x) is not int or type(y) is not int or not (0 <= x < width and 0 <= y < height):
        return None
    cell: Index = y * width + x
    if cast(pointer[uint8_t], data_of(blocked, width * height))[cell]:
        return None
    cells: c_array.array = c_array.clone(_NO_CELLS, 1, False)
    cells.data.as_ints[0] = cell
    return cells


def as_points(route: object, width: uint32_t) -> tuple[Point, ...]:
    count: Index = len(route)
    cells = cast(pointer[uint32_t], data_of(route, count * sizeof(int32_t)))
    # Multiplying is much quicker than dividing, and the half keeps it exact.
    per_column: double = 1.0 / width
    point_type = Point
    points = PyTuple_New(count)
    index: Index
    for index in range(count):
        y: uint32_t = cast(uint32_t, (cells[index] + 0.5) * per_column)
        point = new_pair(point_type, _number(cells[index] - y * width), _number(y))
        Py_INCREF(point)
        PyTuple_SET_ITEM(points, index, point)
    # The collector would otherwise visit every point, only to find this out.
    PyObject_GC_UnTrack(cast(p_void, points))
    return points


@cfunc
@inline
def _number(value: Index) -> object:
    if value < len(_NUMBERS):
        return _NUMBERS[value]
    return value
