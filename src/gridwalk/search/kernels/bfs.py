"""Breadth-first search, for ground on which every move costs the same.

The queue holds cells in order of their number of steps, so the first path to a cell is a cheapest
one, and the first target taken from the queue is a nearest one.
"""

from cython import (
    address,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    fused_type,
    inline,
    nogil,
    pointer,
    sizeof,
)
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.search.kernels.graph import EAST, WEST, Graph, GridGraph, moves_at
from cython.cimports.gridwalk.search.kernels.tree import PREDECESSOR, TARGET
from cython.cimports.gridwalk.search.kernels.workspace import Workspace
from cython.cimports.libc.stdint import int8_t, int32_t, uint8_t, uint32_t
from cython.cimports.libc.string import memmove

# The search is compiled once for each of these types, and the first is for 4 directions.
Variant = fused_type(int8_t, int32_t)
_CELLS_AT_ONCE = declare(Index, 4096)
_NARROW_FRONT = declare(Index, 128)


def search(grid: GridGraph, space: Workspace, wanted: Index, limit: double) -> Index:
    """Spread up to `limit`, or until `wanted` targets are reached. Returns the nearest, or -1."""
    nearest: Index
    wanted = min(wanted, space.target_count)
    with nogil:
        if grid.graph.directions == 4:
            nearest = _spread(grid.graph, space, wanted, limit, cast(int8_t, 0))
        else:
            nearest = _spread(grid.graph, space, wanted, limit, cast(int32_t, 0))
    return nearest


@cfunc
@inline
@nogil
@exceptval(-2, check=False)
def _spread(
    graph: Graph, space: Workspace, wanted: Index, limit: double, variant: Variant
) -> Index:
    # Constants let the compiler unroll the loops over directions, and spare them some registers.
    if Variant is int8_t:
        graph.directions = 4
    graph.offsets[EAST], graph.offsets[WEST] = 1, -1
    costs: pointer[double] = space.costs
    marks: pointer[uint8_t] = space.marks
    queue: pointer[int32_t] = space.visited
    head: Index = 0
    tail: Index = space.visited_count
    dropped: Index = 0
    level: Index = 0
    level_end: Index = tail
    nearest: Index = -1
    checked: Index = 0
    index: Index
    while head < tail:
        stop: Index = min(level_end, head + _CELLS_AT_ONCE)
        cost: double = level * graph.least[0]
        if wanted:
            for index in range(head, stop):
                if marks[queue[index]] & TARGET:
                    nearest = queue[index] if nearest < 0 else nearest
                    wanted -= 1
                    costs[queue[index]] = cost
                    if not wanted:
                        space.visited_count = dropped + tail
                        return nearest
        if (level + 1) * graph.least[0] > limit:
            for index in range(head, stop):
                costs[queue[index]] = cost
        elif stop - head < _NARROW_FRONT:
            tail = _expand_narrow(address(graph), space, cost, head, stop, tail)
        else:
            tail = _expand_wide(address(graph), space, cost, head, stop, tail)
        head = stop
        check_every(address(checked), dropped + head, graph.size)
        if head == level_end:
            if head > _CELLS_AT_ONCE and dropped + head > space.visited_limit:
                # Too many cells were visited to clear one by one, so the queue's front can be
                # reused, which keeps it in the cache.
                memmove(queue, queue + head, (tail - head) * sizeof(int32_t))
                dropped, head, tail = dropped + head, 0, tail - head
            level, level_end = level + 1, tail
    space.visited_count = dropped + tail
    return nearest


@cfunc
@inline
@nogil
@exceptval(check=False)
def _expand_wide(
    graph: pointer[Graph], space: Workspace, cost: double, head: Index, stop: Index, tail: Index
) -> Index:
    """Give some cells their cost, queue their new neighbours, and return the new tail.

    Along a wide front the cells come in order, and the processor learns the branches.
    """
    costs: pointer[double] = space.costs
    marks: pointer[uint8_t] = space.marks
    queue: pointer[int32_t] = space.visited
    index: Index
    d: int32_t
    for index in range(head, stop):
        cell: Index = queue[index]
        costs[cell] = cost
        moves: uint32_t = moves_at(graph, cell)
        for d in range(graph.directions):
            other: Index = cell + graph.offsets[d]
            if not marks[other] & PREDECESSOR and moves >> d & 1:
                marks[other] |= d + 1
                queue[tail] = other
                tail += 1
    return tail


@cfunc
@inline
@nogil
@exceptval(check=False)
def _expand_narrow(
    graph: pointer[Graph], space: Workspace, cost: double, head: Index, stop: Index, tail: Index
) -> Index:
    """Expand without branches: every neighbour is written, and the queue grows if it is new."""
    costs: pointer[double] = space.costs
    marks: pointer[uint8_t] = space.marks
    queue: pointer[int32_t] = space.visited
    index: Index
    d: int32_t
    for index in range(head, stop):
        cell: Index = queue[index]
        costs[cell] = cost
        moves: uint32_t = moves_at(graph, cell)
        around: pointer[uint8_t] = marks + cell
        for d in range(graph.directions):
            mark: uint32_t = around[graph.offsets[d]]
            is_new: uint32_t = moves >> d & ((mark & PREDECESSOR) == 0)
            around[graph.offsets[d]] = mark + is_new * (d + 1)
            queue[tail] = cell + graph.offsets[d]
            tail += is_new
    return tail
