"""One beam, a step at a time, for animations: a breadth-first search over tile and heading."""

import cython
from cython.cimports.gridwalk.beams.kernels.optics import BORDER, SPLIT, Optics
from cython.cimports.gridwalk.kernels.memory import Block, allocate, allocate_zeros
from cython.cimports.gridwalk.kernels.pulse import pace


@cython.final
@cython.cclass
class Spread:
    optics: Optics
    seen: Block
    # A ring of the beams that arrive next, each as cell * 4 + heading.
    ring: Block
    capacity: cython.Py_ssize_t
    head: cython.Py_ssize_t
    tail: cython.Py_ssize_t

    def __init__(self, optics: Optics, x: int, y: int, heading: int) -> None:
        self.optics = optics
        self.seen = allocate_zeros(optics.size, 1)
        # Only a split adds a beam, and a splitter has two flat sides.
        self.capacity = 2 * optics.splitters + 2
        self.ring = allocate(self.capacity, cython.sizeof(cython.longlong))
        cython.cast(cython.p_longlong, self.ring.data)[0] = optics.cell_at(x, y) * 4 + heading
        self.tail = 1

    def advance(self, steps: cython.Py_ssize_t) -> int:
        """Move all light on by up to `steps` tiles. Returns how many steps there were."""
        taken: cython.Py_ssize_t = 0
        due: cython.Py_ssize_t = self.head
        with cython.nogil:
            while taken < steps and self.head < self.tail:
                front: cython.Py_ssize_t = self.tail
                while self.head < front:
                    self._move_one()
                    pace(cython.address(due), self.head, 4 * self.optics.size)
                taken += 1
        return taken

    def arrivals(self) -> Block:
        """The light so far, as `flood.arrivals` gives it."""
        return self.optics.unpadded(cython.cast(cython.p_uchar, self.seen.data))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _move_one(self) -> cython.void:
        ring = cython.cast(cython.p_longlong, self.ring.data)
        beam: cython.longlong = ring[self.head % self.capacity]
        self.head += 1
        cell: cython.Py_ssize_t = beam >> 2
        heading: cython.int = beam & 3
        seen = cython.cast(cython.p_uchar, self.seen.data)
        if seen[cell] >> heading & 1:
            return
        seen[cell] |= 1 << heading
        turn: cython.int = self.optics.turns[self.optics.tiles[cell]][heading]
        if turn == SPLIT:
            self._send(cell, heading ^ 2)
            turn = heading ^ 3
        self._send(cell, turn)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _send(self, cell: cython.Py_ssize_t, heading: cython.int) -> cython.void:
        cell += self.optics.steps[heading]
        if self.optics.tiles[cell] != BORDER:
            ring = cython.cast(cython.p_longlong, self.ring.data)
            ring[self.tail % self.capacity] = cell * 4 + heading
            self.tail += 1
