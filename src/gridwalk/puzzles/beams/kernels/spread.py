"""One beam, a step at a time, for animations: a breadth-first search over tile and heading."""

from cython import address, cast, cclass, cfunc, exceptval, final, nogil, pointer, sizeof, void
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import Block, allocate, allocate_zeros
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.puzzles.beams.kernels.optics import BORDER, HEADINGS, SPLIT, Optics
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t


@final
@cclass
class Spread:
    optics: Optics
    seen: Block
    # A ring of the beams that arrive next, each as cell * HEADINGS + heading.
    ring: Block
    capacity: Index
    head: Index
    tail: Index

    def __init__(self, optics: Optics, x: int, y: int, heading: int) -> None:
        self.optics = optics
        self.seen = allocate_zeros(optics.size, 1)
        # Only a split adds a beam, and a splitter has two flat sides.
        self.capacity = 2 * optics.splitters + 2
        self.ring = allocate(self.capacity, sizeof(int64_t))
        cast(pointer[int64_t], self.ring.data)[0] = optics.cell_at(x, y) * HEADINGS + heading
        self.tail = 1

    def advance(self, steps: Index) -> int:
        """Move all light on by up to `steps` tiles. Returns how many steps there were."""
        taken: Index = 0
        checked: Index = self.head
        with nogil:
            while taken < steps and self.head < self.tail:
                front: Index = self.tail
                while self.head < front:
                    self._move_one()
                    check_every(address(checked), self.head, HEADINGS * self.optics.size)
                taken += 1
        return taken

    def headings(self) -> Block:
        """The light so far, as `flood.headings` gives it."""
        return self.optics.unpadded(cast(pointer[uint8_t], self.seen.data))

    @cfunc
    @nogil
    @exceptval(check=False)
    def _move_one(self) -> void:
        ring = cast(pointer[int64_t], self.ring.data)
        beam: int64_t = ring[self.head % self.capacity]
        self.head += 1
        cell: Index = beam // HEADINGS
        heading: int32_t = beam % HEADINGS
        seen = cast(pointer[uint8_t], self.seen.data)
        if seen[cell] >> heading & 1:
            return
        seen[cell] |= 1 << heading
        turn: int32_t = self.optics.turns[self.optics.tiles[cell]][heading]
        if turn == SPLIT:
            self._send(cell, heading ^ 2)
            turn = heading ^ 3
        self._send(cell, turn)

    @cfunc
    @nogil
    @exceptval(check=False)
    def _send(self, cell: Index, heading: int32_t) -> void:
        cell += self.optics.steps[heading]
        if self.optics.tiles[cell] != BORDER:
            ring = cast(pointer[int64_t], self.ring.data)
            ring[self.tail % self.capacity] = cell * HEADINGS + heading
            self.tail += 1
