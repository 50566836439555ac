"""Sets of cells that no move enters, or that none leaves. They show that a search would fail.

Unlike connected regions, they hold where moves are one-way.
"""

from cython import (
    NULL,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    exceptval,
    final,
    inline,
    nogil,
    pointer,
    sizeof,
)
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import Block, allocate, allocate_lazy_zeros, data_of
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.search.kernels.enclosures import ENCLOSED, FIRST_FLOOD, FLOODS, OPEN
from cython.cimports.gridwalk.search.kernels.graph import Graph, GridGraph, cost_of, moves_at
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int32_t, uint8_t


@final
@cclass
class Enclosures:
    """The known sets of one graph. Not thread-safe, and unusable after an interrupt."""

    grid: GridGraph
    memory: Block
    bits: pointer[uint8_t]
    floods: Index

    def __init__(self, grid: GridGraph) -> None:
        self.grid, self.memory = grid, allocate_lazy_zeros(grid.graph.size)
        self.bits = cast(pointer[uint8_t], self.memory.data)

    def probe(self, targets: object, budget: Index) -> None:
        """Search back from each target, to find out if at most `budget` cells lead to it."""
        graph: pointer[Graph] = address(self.grid.graph)
        bits: pointer[uint8_t] = self.bits
        count: Index = len(targets)
        cells = cast(pointer[int32_t], data_of(targets, count * sizeof(int32_t)))
        memory: Block = allocate(budget + graph.directions, sizeof(int32_t))
        queue = cast(pointer[int32_t], memory.data)
        work: Index = 0
        checked: Index = 0
        target: Index
        index: Index
        d: int32_t
        with nogil:
            for target in range(count):
                if bits[cells[target]] & (ENCLOSED | OPEN):
                    continue
                # Cells are enclosed until the search shows otherwise.
                queue[0] = cells[target]
                bits[queue[0]] |= ENCLOSED
                head: Index = 0
                tail: Index = 1
                is_open: bint = False
                while head < tail and not is_open:
                    for d in range(graph.directions):
                        cell: Index = queue[head] - graph.offsets[d]
                        if (
                            0 <= cell < graph.size
                            and not bits[cell] & ENCLOSED
                            and _can_move(graph, cell, d)
                        ):
                            is_open |= bits[cell] & OPEN
                            bits[cell] |= ENCLOSED
                            queue[tail] = cell
                            tail += 1
                    is_open |= tail > budget
                    head, work = head + 1, work + 1
                    check_every(address(checked), work, 0)
                if is_open:
                    for index in range(tail):
                        bits[queue[index]] = bits[queue[index]] & ~ENCLOSED | OPEN

    def flood(self, start: Index, least: Index) -> None:
        """Record the cells that `start` leads to, if there are at least `least`."""
        graph: pointer[Graph] = address(self.grid.graph)
        bits: pointer[uint8_t] = self.bits
        bit: uint8_t = 1 << FIRST_FLOOD + self.floods
        if self.floods == FLOODS or graph.blocked[start]:
            return
        memory: Block = allocate(graph.size, sizeof(int32_t))
        queue = cast(pointer[int32_t], memory.data)
        queue[0] = start
        bits[start] |= bit
        head: Index = 0
        tail: Index = 1
        checked: Index = 0
        d: int32_t
        with nogil:
            while head < tail:
                for d in range(graph.directions):
                    other: Index = queue[head] + graph.offsets[d]
                    if _can_move(graph, queue[head], d) and not bits[other] & bit:
                        bits[other] |= bit
                        queue[tail] = other
                        tail += 1
                head += 1
                check_every(address(checked), head, 0)
            if tail >= least:
                self.floods += 1
            else:
                for head in range(tail):
                    bits[queue[head]] &= ~bit

    def may_reach(self, start: Index, target: Index) -> bool:
        if self.bits[target] & ~self.bits[start] & ENCLOSED:
            return False
        return (self.bits[start] & ~self.bits[target]) >> FIRST_FLOOD == 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def _can_move(graph: pointer[Graph], cell: Index, d: int32_t) -> bint:
    if not moves_at(graph, cell) >> d & 1:
        return False
    return graph.table == NULL or cost_of(graph, cell, d) < INFINITY
