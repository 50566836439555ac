"""One pass over a friction layer, where NumPy would need five."""

import cython
from cython.cimports.gridwalk.kernels.memory import address
from cython.cimports.gridwalk.kernels.pulse import pace
from cython.cimports.libc.math import INFINITY, isfinite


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
