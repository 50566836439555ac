"""A cave as the beam kernels see it: tiles inside a border, and what each does to a beam.

The border lets a walk run without bounds checks. One column of it serves both sides.
"""

import cython
from cython.cimports.gridwalk.beams.kernels.optics import (
    BORDER,
    DOWN,
    GONE,
    LEFT,
    RIGHT,
    SPLIT,
    UP,
    UPRIGHT,
)
from cython.cimports.gridwalk.kernels.memory import Block, address, allocate
from cython.cimports.gridwalk.kernels.pulse import pace
from cython.cimports.libc.string import memcpy, memset

from gridwalk.errors import LimitError

_TURNS = (
    (RIGHT, LEFT, DOWN, UP),
    (UP, DOWN, LEFT, RIGHT),
    (DOWN, UP, RIGHT, LEFT),
    (SPLIT, SPLIT, DOWN, UP),
    (RIGHT, LEFT, SPLIT, SPLIT),
    (GONE, GONE, GONE, GONE),
)


@cython.final
@cython.cclass
class Optics:
    def __init__(self, codes: bytes, width: cython.Py_ssize_t, height: cython.Py_ssize_t) -> None:
        source = cython.cast(cython.p_uchar, address(codes, width * height))
        self.width, self.height, self.stride = width, height, width + 1
        self.size = self.stride * (height + 2)
        if max(self.size, width * height + 2 * (width + height)) >= 2**31 - 1:
            raise LimitError("with its border, this cave is above the limit of 2**31 tiles")
        self.steps = [1, -1, self.stride, -self.stride]
        self.turns = _TURNS
        self.memory = allocate(self.size, 1)
        self.tiles = cython.cast(cython.p_uchar, self.memory.data)
        due: cython.Py_ssize_t = 0
        x: cython.Py_ssize_t
        y: cython.Py_ssize_t
        with cython.nogil:
            memset(self.tiles, BORDER, self.stride)
            memset(self.tiles + self.size - self.stride, BORDER, self.stride)
            for y in range(height):
                row: cython.p_uchar = source + y * width
                memcpy(self.tiles + self.cell_at(0, y), row, width)
                self.tiles[self.cell_at(width, y)] = BORDER
                in_row: cython.int = 0
                for x in range(width):
                    in_row += row[x] >= UPRIGHT
                self.splitters += in_row
                pace(cython.address(due), y * width, self.size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cell_at(self, x: cython.Py_ssize_t, y: cython.Py_ssize_t) -> cython.Py_ssize_t:
        return (y + 1) * self.stride + x

    @cython.cfunc
    def unpadded(self, cells: cython.p_uchar) -> Block:
        """A copy of one byte a tile, without the border."""
        block: Block = allocate(self.width * self.height, 1)
        target = cython.cast(cython.p_uchar, block.data)
        y: cython.Py_ssize_t
        for y in range(self.height):
            memcpy(target + y * self.width, cells + self.cell_at(0, y), self.width)
        return block

    def exits(self, x: cython.Py_ssize_t, y: cython.Py_ssize_t, heading: cython.int) -> list[int]:
        """The headings in which a beam leaves its tile."""
        turn: cython.int = self.turns[self.tiles[self.cell_at(x, y)]][heading]
        if turn != SPLIT:
            return [turn]
        return [UP, DOWN] if heading < DOWN else [LEFT, RIGHT]
