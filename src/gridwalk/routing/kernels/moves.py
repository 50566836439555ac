"""Which moves each cell allows, as one bit a direction.

The grid's edge, walls, corners and the bounds on rise are all settled here, in loops that the
compiler vectorises. A search then needs no padding and no checks of its own.
"""

import cython
from cython.cimports.gridwalk.kernels.memory import Block, allocate_zeros
from cython.cimports.gridwalk.kernels.pulse import pace
from cython.cimports.gridwalk.routing.kernels.ground import (
    FLAT,
    FLOAT32,
    FLOAT64,
    LEVELS,
    Ground,
    Layout,
    rise_of,
    run_of,
)
from cython.cimports.libc.math import INFINITY

Real = cython.fused_type(cython.float, cython.double)


def map_moves(
    ground: Ground,
    max_climb: cython.double,
    max_drop: cython.double,
    max_gradient: cython.double,
    cut_corners: cython.bint,
) -> None:
    at: Layout = ground.layout
    if at.reverse:
        max_climb, max_drop = max_drop, max_climb
    bounded: cython.bint = (
        at.height_kind != FLAT and min(max_climb, max_drop, max_gradient) < INFINITY
    )
    block: Block = allocate_zeros(at.size, 2 if at.directions > 8 else 1)
    moves = cython.cast(cython.p_uchar, block.data)
    # Bands of rows that fit the cache. A move off the side wraps around, and is forbidden last.
    band: cython.Py_ssize_t = at.width * (1 if at.runs_by_row else 1 + 8192 // at.width)
    start: cython.Py_ssize_t = 0
    due: cython.Py_ssize_t = 0
    d: cython.int
    with cython.nogil:
        while start < at.size:
            stop: cython.Py_ssize_t = min(start + band, at.size)
            for d in range(at.directions):
                plane: cython.p_uchar = moves + (d >> 3) * at.size
                cell: cython.Py_ssize_t = max(
                    start, -at.offsets[d], -at.sides[d][0], -at.sides[d][1]
                )
                reach: cython.Py_ssize_t = max(at.offsets[d], at.sides[d][0], at.sides[d][1])
                count: cython.Py_ssize_t = min(stop, at.size - reach) - cell
                if count <= 0:
                    continue
                passes_by: cython.bint = d >= 8 or (d >= 4 and not cut_corners)
                _allow_open(cython.address(at), plane + cell, cell, count, d, passes_by)
                if bounded:
                    steepest: cython.double = max_gradient * run_of(cython.address(at), start, d)
                    up: cython.double = min(max_climb, steepest)
                    down: cython.double = min(max_drop, steepest)
                    _forbid_steep(cython.address(at), plane + cell, cell, count, d, -down, up)
                _forbid_sides(cython.address(at), plane, start, stop, d)
            start = stop
            pace(cython.address(due), start, 0)
    ground.moves, ground.layout.moves = block, moves


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _allow_open(
    at: cython.pointer[Layout],
    bits: cython.p_uchar,
    cell: cython.Py_ssize_t,
    count: cython.Py_ssize_t,
    d: cython.int,
    passes_by: cython.bint,
) -> cython.void:
    here: cython.p_const_uchar = at.blocked + cell
    there: cython.p_const_uchar = here + at.offsets[d]
    one_side: cython.p_const_uchar = here + at.sides[d][0] * passes_by
    other_side: cython.p_const_uchar = here + at.sides[d][1] * passes_by
    bit: cython.uchar = 1 << (d & 7)
    x: cython.Py_ssize_t
    for x in range(count):
        walls: cython.uchar = here[x] | there[x] | one_side[x] | other_side[x]
        bits[x] |= 0 if walls else bit


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _forbid_sides(
    at: cython.pointer[Layout],
    plane: cython.p_uchar,
    row: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    d: cython.int,
) -> cython.void:
    x: cython.Py_ssize_t
    while row < stop:
        for x in range(min(abs(at.dx[d]), at.width)):
            plane[row + (x if at.dx[d] < 0 else at.width - 1 - x)] &= ~(1 << (d & 7))
        row += at.width


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _forbid_steep(
    at: cython.pointer[Layout],
    bits: cython.p_uchar,
    cell: cython.Py_ssize_t,
    count: cython.Py_ssize_t,
    d: cython.int,
    lowest: cython.double,
    highest: cython.double,
) -> cython.void:
    offset: cython.Py_ssize_t = at.offsets[d]
    others: cython.uchar = ~(1 << (d & 7))
    x: cython.Py_ssize_t
    if at.height_kind == FLOAT32:
        singles = cython.cast(cython.p_float, at.heights)
        if not _keep_singles_within(singles + cell, offset, bits, count, others, lowest, highest):
            _keep_within(singles + cell, offset, bits, count, others, lowest, highest)
    elif at.height_kind == FLOAT64:
        doubles = cython.cast(cython.p_double, at.heights)
        _keep_within(doubles + cell, offset, bits, count, others, lowest, highest)
    elif at.height_kind == LEVELS:
        levels = cython.cast(cython.p_schar, at.heights) + cell
        low = cython.cast(cython.schar, max(lowest, -100.0))
        high = cython.cast(cython.schar, min(highest, 100.0))
        for x in range(count):
            rise: cython.schar = levels[x + offset] - levels[x]
            bits[x] &= others if (rise < low) | (rise > high) else 255
    else:
        for x in range(count):
            if not lowest <= rise_of(at, cell + x, cell + x + offset) <= highest:
                bits[x] &= others


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _keep_within(
    heights: cython.pointer[Real],
    offset: cython.Py_ssize_t,
    bits: cython.p_uchar,
    count: cython.Py_ssize_t,
    others: cython.uchar,
    lowest: cython.double,
    highest: cython.double,
) -> cython.void:
    x: cython.Py_ssize_t
    for x in range(count):
        rise: cython.double = cython.cast(cython.double, heights[x + offset]) - heights[x]
        bits[x] &= 255 if (lowest <= rise) & (rise <= highest) else others


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _keep_singles_within(
    heights: cython.p_float,
    offset: cython.Py_ssize_t,
    bits: cython.p_uchar,
    count: cython.Py_ssize_t,
    others: cython.uchar,
    lowest: cython.double,
    highest: cython.double,
) -> cython.bint:
    """The same in single precision, which is quicker. False if that leaves a move in doubt.

    Rounding keeps order, so only a rise that rounds to the same number as its bound is in doubt.
    """
    low: cython.float = lowest
    high: cython.float = highest
    doubt: cython.int = 0
    x: cython.Py_ssize_t
    for x in range(count):
        rise: cython.float = heights[x + offset] - heights[x]
        bits[x] &= others if (rise < low) | (rise > high) else 255
        doubt |= (rise == low) | (rise == high)
    return not doubt
