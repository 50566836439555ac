"""One pass over a friction layer, where NumPy would need five."""

from cython import address, cast, double, nogil, pointer, sizeof
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import data_of
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.libc.math import INFINITY, isfinite
from cython.cimports.libc.stdint import uint8_t


def scan_friction(friction: object, blocked: object) -> tuple[float, float, float]:
    """Block the cells that are not finite. Returns the least, mean and most of the open ones."""
    size: Index = friction.size
    values = cast(pointer[double], data_of(friction, size * sizeof(double)))
    walls = cast(pointer[uint8_t], data_of(blocked, size))
    least: double = INFINITY
    most: double = 0
    total: double = 0
    count: Index = 0
    checked: Index = 0
    cell: Index
    with nogil:
        for cell in range(size):
            value: double = values[cell]
            if not isfinite(value):
                walls[cell] = True
            elif not walls[cell] or value < 0:
                least, most = min(least, value), max(most, value)
                total, count = total + value, count + 1
            check_every(address(checked), cell, 0)
    return (least, total / count, most) if count else (1.0, 1.0, 1.0)
