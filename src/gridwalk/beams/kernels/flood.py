"""One beam, followed to its end.

Each tile remembers the headings that have arrived on it. Light that arrives as it has before can
only repeat itself, so it stops there. Every loop passes a mirror or a splitter, so empty tiles need
no such test.
"""

import cython
from cython.cimports.gridwalk.beams.kernels.optics import EMPTY, GONE, SPLIT, Optics
from cython.cimports.gridwalk.kernels.memory import Block, allocate, allocate_zeros
from cython.cimports.gridwalk.kernels.pulse import pace


def count_lit(optics: Optics, x: int, y: int, heading: int) -> int:
    return _flood(optics, allocate_zeros(optics.size, 1), optics.cell_at(x, y), heading)


def arrivals(optics: Optics, x: int, y: int, heading: int) -> Block:
    """A byte a tile, with bit h set where light arrives with heading h."""
    seen: Block = allocate_zeros(optics.size, 1)
    _flood(optics, seen, optics.cell_at(x, y), heading)
    return optics.unpadded(cython.cast(cython.p_uchar, seen.data))


@cython.cfunc
def _flood(
    optics: Optics, memory: Block, cell: cython.Py_ssize_t, heading: cython.int
) -> cython.Py_ssize_t:
    seen = cython.cast(cython.p_uchar, memory.data)
    tiles: cython.p_uchar = optics.tiles
    # A splitter parks one of its two beams, and only once.
    parking: Block = allocate(optics.splitters, cython.sizeof(cython.longlong))
    parked = cython.cast(cython.p_longlong, parking.data)
    waiting: cython.Py_ssize_t = 0
    lit: cython.Py_ssize_t = 0
    due: cython.Py_ssize_t = 0
    with cython.nogil:
        while True:
            step: cython.Py_ssize_t = optics.steps[heading]
            bit: cython.uchar = 1 << heading
            while tiles[cell] == EMPTY:
                lit += seen[cell] == 0
                seen[cell] |= bit
                cell += step
            turn: cython.int = optics.turns[tiles[cell]][heading]
            before: cython.uchar = seen[cell]
            seen[cell] = before | bit
            lit += (before == 0) & (turn != GONE)
            across: cython.uchar = bit | (1 << (heading ^ 1))
            if turn < SPLIT and not before & bit:
                heading = turn
            elif turn == SPLIT and not before & across:
                parked[waiting] = cell * 4 + (heading ^ 2)
                waiting += 1
                heading ^= 3
            elif waiting:
                waiting -= 1
                cell, heading = parked[waiting] >> 2, parked[waiting] & 3
            else:
                break
            cell += optics.steps[heading]
            pace(cython.address(due), lit, optics.size)
    return lit
