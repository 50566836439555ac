"""A hill's best start. With NumPy in its place, a full-size hill takes about a tenth longer."""

from cython import bint, cast, cfunc, double, exceptval, inline, pointer, sizeof
from cython.cimports.gridwalk.native.memory import data_of
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.puzzles.kernels.lowest import STRETCH
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t
from cython.cimports.libc.string import memchr


def cheapest_lowest(hill_levels: bytes, field_costs: object) -> int:
    """The cheapest cell of level 0; the first of equals. There must be one."""
    size: Index = len(hill_levels)
    levels = cast(pointer[uint8_t], data_of(hill_levels, size))
    # Doubles that are not negative have the same order as their bits.
    costs = cast(pointer[int64_t], data_of(field_costs, size * sizeof(double)))
    best: Index = cast(pointer[uint8_t], memchr(levels, 0, size)) - levels
    first: Index = best
    cell: Index
    while first < size:
        stop: Index = min(first + STRETCH, size)
        if stop == size or _may_improve(levels + first, costs + first, costs[best]):
            for cell in range(first, stop):
                if levels[cell] == 0 and costs[cell] < costs[best]:
                    best = cell
        first = stop
    return best


@cfunc
@inline
@exceptval(check=False)
def _may_improve(levels: pointer[uint8_t], costs: pointer[int64_t], least: int64_t) -> bint:
    """Whether a stretch has a cheaper cell of level 0. Few have, and both loops are vectorised."""
    lowest: uint8_t = 0xFF
    signs: int32_t = 0
    index: Index
    for index in range(STRETCH):
        lowest = min(lowest, levels[index])
    if lowest:
        return False
    for index in range(STRETCH):
        signs |= cast(int32_t, (costs[index] - least) >> 32) & -(levels[index] == 0)
    return signs < 0
