"""One beam, followed to its end.

Each tile remembers the headings that have arrived on it. Light that arrives as it has before can
only repeat itself, so it stops there. Every loop passes a mirror or a splitter, so empty tiles need
no such test.
"""

from cython import address, cast, cfunc, nogil, pointer, sizeof
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import Block, allocate, allocate_zeros
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.puzzles.beams.kernels.optics import (
    EMPTY,
    GONE,
    HEADINGS,
    SPLIT,
    Optics,
)
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t


def count_lit(optics: Optics, x: int, y: int, heading: int) -> int:
    return _flood(optics, allocate_zeros(optics.size, 1), optics.cell_at(x, y), heading)


def headings(optics: Optics, x: int, y: int, heading: int) -> Block:
    """A byte a tile, with bit h set where light arrives with heading h."""
    seen: Block = allocate_zeros(optics.size, 1)
    _flood(optics, seen, optics.cell_at(x, y), heading)
    return optics.unpadded(cast(pointer[uint8_t], seen.data))


@cfunc
def _flood(optics: Optics, memory: Block, cell: Index, heading: int32_t) -> Index:
    seen = cast(pointer[uint8_t], memory.data)
    tiles: pointer[uint8_t] = optics.tiles
    # A splitter parks one of its two beams, and only once.
    parking: Block = allocate(optics.splitters, sizeof(int64_t))
    parked = cast(pointer[int64_t], parking.data)
    waiting: Index = 0
    lit: Index = 0
    checked: Index = 0
    with nogil:
        while True:
            step: Index = optics.steps[heading]
            bit: uint8_t = 1 << heading
            while tiles[cell] == EMPTY:
                lit += seen[cell] == 0
                seen[cell] |= bit
                cell += step
            turn: int32_t = optics.turns[tiles[cell]][heading]
            before: uint8_t = seen[cell]
            seen[cell] = before | bit
            lit += (before == 0) & (turn != GONE)
            across: uint8_t = bit | (1 << (heading ^ 1))
            if turn < SPLIT and not before & bit:
                heading = turn
            elif turn == SPLIT and not before & across:
                parked[waiting] = cell * HEADINGS + (heading ^ 2)
                waiting += 1
                heading ^= 3
            elif waiting:
                waiting -= 1
                cell, heading = parked[waiting] // HEADINGS, parked[waiting] % HEADINGS
            else:
                break
            cell += optics.steps[heading]
            check_every(address(checked), lit, optics.size)
    return lit
