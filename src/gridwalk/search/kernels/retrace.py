"""Of equally cheap routes, one with the fewest moves.

Over free ground a search finds the right costs by any detour. So once the costs are final, this
gives the tree new directions of arrival, by a breadth-first search over the tight moves: those
whose cost accounts for the whole difference between their ends.
"""

from cython import address, cast, declare, double, nogil, pointer, sizeof
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import Block, allocate
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.search.kernels.graph import Graph, GridGraph, cost_of, moves_at
from cython.cimports.gridwalk.search.kernels.tree import ARRIVAL, RETRACED, SOURCE, TARGET
from cython.cimports.gridwalk.search.kernels.workspace import Workspace
from cython.cimports.libc.math import fabs
from cython.cimports.libc.stdint import int32_t, uint8_t, uint32_t

# The same moves in another order may add up to a sum that differs by a few roundings.
_ROUNDING = declare(double, 2e-15)
_WORK_A_CELL = declare(Index, 4)


def retrace(grid: GridGraph, space: Workspace, most: double) -> Index:
    """Retrace all cells that cost `most` or less. Returns the first such target, or -1."""
    graph: Graph = grid.graph
    costs: pointer[double] = space.costs
    marks: pointer[uint8_t] = space.marks
    memory: Block = allocate(min(space.visited_count, graph.size), sizeof(int32_t))
    queue = cast(pointer[int32_t], memory.data)
    first_target: Index = -1
    head: Index = 0
    tail: Index = 0
    checked: Index = 0
    index: Index
    d: int32_t
    with nogil:
        for index in range(space.source_count):
            if marks[space.visited[index]] & ARRIVAL == SOURCE:
                marks[space.visited[index]] |= RETRACED
                queue[tail] = space.visited[index]
                tail += 1
        while head < tail:
            cell: Index = queue[head]
            head += 1
            if first_target < 0 and marks[cell] & TARGET:
                first_target = cell
            moves: uint32_t = moves_at(address(graph), cell)
            for d in range(graph.directions):
                other: Index = cell + graph.offsets[d]
                if not moves >> d & 1 or marks[other] & RETRACED or not costs[other] <= most:
                    continue
                slack: double = costs[cell] + cost_of(address(graph), cell, d) - costs[other]
                if slack <= _ROUNDING * fabs(costs[other]):
                    marks[other] = marks[other] & ~ARRIVAL | RETRACED | d + 1
                    queue[tail] = other
                    tail += 1
            check_every(address(checked), _WORK_A_CELL * head, 0)
    return first_target
