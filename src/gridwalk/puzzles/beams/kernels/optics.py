"""A cave as the beam kernels see it: tiles inside a border, and what each does to a beam.

The border lets a walk run without bounds checks. One column of it serves both sides.
"""

from cython import address, cast, cclass, cfunc, exceptval, final, nogil, pointer
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import Block, allocate, data_of
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.puzzles.beams.kernels.optics import (
    BORDER,
    DOWN,
    GONE,
    LEFT,
    RIGHT,
    SPLIT,
    UP,
    UPRIGHT,
)
from cython.cimports.libc.stdint import int32_t, uint8_t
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


@final
@cclass
class Optics:
    def __init__(self, codes: bytes, width: Index, height: Index) -> None:
        source = cast(pointer[uint8_t], data_of(codes, width * height))
        self.width, self.height, self.stride = width, height, width + 1
        self.size = self.stride * (height + 2)
        if max(self.size, width * height + 2 * (width + height)) >= 2**31 - 1:
            raise LimitError("with its border, this cave is above the limit of 2**31 tiles")
        self.steps = [1, -1, self.stride, -self.stride]
        self.turns = _TURNS
        self.memory = allocate(self.size, 1)
        self.tiles = cast(pointer[uint8_t], self.memory.data)
        checked: Index = 0
        x: Index
        y: Index
        with nogil:
            memset(self.tiles, BORDER, self.stride)
            memset(self.tiles + self.size - self.stride, BORDER, self.stride)
            for y in range(height):
                row: pointer[uint8_t] = source + y * width
                memcpy(self.tiles + self.cell_at(0, y), row, width)
                self.tiles[self.cell_at(width, y)] = BORDER
                in_row: int32_t = 0
                for x in range(width):
                    in_row += row[x] >= UPRIGHT
                self.splitters += in_row
                check_every(address(checked), y * width, self.size)

    @cfunc
    @nogil
    @exceptval(check=False)
    def cell_at(self, x: Index, y: Index) -> Index:
        return (y + 1) * self.stride + x

    @cfunc
    def unpadded(self, cells: pointer[uint8_t]) -> Block:
        """A copy of one byte a tile, without the border."""
        block: Block = allocate(self.width * self.height, 1)
        target = cast(pointer[uint8_t], block.data)
        y: Index
        for y in range(self.height):
            memcpy(target + y * self.width, cells + self.cell_at(0, y), self.width)
        return block

    def exits(self, x: Index, y: Index, heading: int32_t) -> list[int]:
        """The headings in which a beam leaves its tile."""
        turn: int32_t = self.turns[self.tiles[self.cell_at(x, y)]][heading]
        if turn != SPLIT:
            return [turn]
        return [UP, DOWN] if heading < DOWN else [LEFT, RIGHT]
