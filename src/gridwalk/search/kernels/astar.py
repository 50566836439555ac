"""A* on the grid, for ground on which distance is a good estimate of cost.

The heuristic is the largest of a few linear functions of the distances in x and y to the goals'
bounding box. Each is scaled so that no move lowers it by more than that move costs at its cheapest.
The heuristic is therefore consistent: a cell's cost is final when it first leaves the heap.
"""

from cython import (
    address,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    inline,
    nogil,
    pointer,
    sizeof,
    void,
)
from cython.cimports.gridwalk.native.heap import heap_pop, heap_push
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import data_of
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.search.kernels.astar import FACETS, WORK_A_CELL, Heuristic
from cython.cimports.gridwalk.search.kernels.graph import (
    MOST_DIRECTIONS,
    Graph,
    GridGraph,
    cost_of,
    entry_cost,
    moves_at,
)
from cython.cimports.gridwalk.search.kernels.tree import SETTLED, TARGET
from cython.cimports.gridwalk.search.kernels.workspace import (
    TIE_BREAK_FACTOR,
    Workspace,
    note_visit,
)
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int32_t, uint8_t, uint32_t
from cython.cimports.libc.stdlib import llabs
from cython.cimports.libc.string import memset

# The directions of one quadrant, from along x to along y.
_FANS = {4: (0, 2), 8: (0, 4, 2), 16: (0, 8, 4, 12, 2), 32: (0, 16, 8, 24, 4, 28, 12, 20, 2)}
# Subtracting a larger cost than this would leave too large a rounding error.
_MOST_DISCOUNTED = declare(double, 1e4)


def search(grid: GridGraph, space: Workspace) -> Index:
    """Search until a target is settled. Returns the nearest, or -1."""
    graph: Graph = grid.graph
    heuristic = declare(Heuristic)
    memset(address(heuristic), 0, sizeof(Heuristic))
    _fit_slopes(address(heuristic), address(graph))
    _fit_box(address(heuristic), address(graph), space.targets)
    # Every route pays this to enter a lone goal, such as the player's cell in a crowd. Leaving it
    # out of the goal's key is as good as adding it to every other estimate.
    entry: double = 0
    if graph.overlay and len(space.targets) == 1 and space.costs[space.targets[0]] > 0:
        entry = entry_cost(graph.overlay, space.targets[0])
        if entry > _MOST_DISCOUNTED * graph.least[0]:
            entry = 0
    hopeful = declare(uint8_t[MOST_DIRECTIONS])
    costs: pointer[double] = space.costs
    marks: pointer[uint8_t] = space.marks
    nearest: Index = -1
    work: Index = 0
    checked: Index = 0
    cell: Index
    index: Index
    d: int32_t
    with nogil:
        for index in range(space.visited_count):
            cell = space.visited[index]
            rest = _estimate(address(heuristic), cell % graph.width, cell // graph.width)
            heap_push(address(space.heap), rest, cell)
            check_every(address(checked), index, 0)
        checked = 0
        while space.heap.count:
            cell = heap_pop(address(space.heap))
            work += WORK_A_CELL
            check_every(address(checked), work, 0)
            if marks[cell] & SETTLED:
                continue
            if marks[cell] & TARGET:
                nearest = cell
                break
            marks[cell] |= SETTLED
            y: Index = cell // graph.width
            x: Index = cell - y * graph.width
            here: double = costs[cell]
            # Without a branch, list the moves that might improve their far end at their cheapest.
            moves: uint32_t = moves_at(address(graph), cell)
            count: Index = 0
            for d in range(graph.directions):
                hopeful[count] = d
                # A forbidden move looks at the cell itself, which it cannot improve.
                offset: Index = graph.offsets[d] & -cast(Index, moves >> d & 1)
                count += here + graph.least[d] < costs[cell + offset]
            for index in range(count):
                d = hopeful[index]
                other: Index = cell + graph.offsets[d]
                total: double = here + cost_of(address(graph), cell, d)
                if total < costs[other] and not marks[other] & SETTLED:
                    costs[other] = total
                    marks[other] = marks[other] & TARGET | d + 1
                    note_visit(space, other)
                    rest = _estimate(address(heuristic), x + graph.dx[d], y + graph.dy[d])
                    heap_push(
                        address(space.heap),
                        total + rest - (entry if marks[other] & TARGET else 0),
                        other,
                    )
    return nearest


@cfunc
@inline
@nogil
@exceptval(check=False)
def _estimate(heuristic: pointer[Heuristic], x: Index, y: Index) -> double:
    across: double = max(0, heuristic.left - x, x - heuristic.right)
    down: double = max(0, heuristic.top - y, y - heuristic.bottom)
    rest: double = 0
    facet: int32_t
    for facet in range(FACETS // 2):
        rest = max(rest, heuristic.per_x[facet] * across + heuristic.per_y[facet] * down)
    if heuristic.has_all_facets:
        for facet in range(FACETS // 2, FACETS):
            rest = max(rest, heuristic.per_x[facet] * across + heuristic.per_y[facet] * down)
    return rest


@cfunc
def _fit_slopes(heuristic: pointer[Heuristic], graph: pointer[Graph]) -> void:
    """Fit a linear function to each two adjacent directions, and scale it to be admissible."""
    fan = _FANS[graph.directions]
    heuristic.has_all_facets = graph.directions == MOST_DIRECTIONS
    facet: int32_t
    d: int32_t
    for facet in range(len(fan) - 1):
        a: int32_t = fan[facet]
        b: int32_t = fan[facet + 1]
        # Each such pair spans an area of 1, so there is nothing to divide by.
        per_x: double = max(0.0, graph.least[a] * graph.dy[b] - graph.least[b] * graph.dy[a])
        per_y: double = max(0.0, graph.least[b] * graph.dx[a] - graph.least[a] * graph.dx[b])
        scale: double = 1
        for d in range(graph.directions):
            gain: double = per_x * llabs(graph.dx[d]) + per_y * llabs(graph.dy[d])
            if gain > graph.least[d]:
                scale = min(scale, graph.least[d] / gain)
        if per_x + per_y < INFINITY:
            scale *= TIE_BREAK_FACTOR
            heuristic.per_x[facet], heuristic.per_y[facet] = per_x * scale, per_y * scale


@cfunc
def _fit_box(heuristic: pointer[Heuristic], graph: pointer[Graph], targets: object) -> void:
    count: Index = len(targets)
    cells = cast(pointer[int32_t], data_of(targets, count * sizeof(int32_t)))
    checked: Index = 0
    index: Index
    heuristic.left, heuristic.right = graph.width, 0
    heuristic.top, heuristic.bottom = graph.height, 0
    for index in range(count):
        x: Index = cells[index] % graph.width
        y: Index = cells[index] // graph.width
        heuristic.left, heuristic.right = min(heuristic.left, x), max(heuristic.right, x)
        heuristic.top, heuristic.bottom = min(heuristic.top, y), max(heuristic.bottom, y)
        check_every(address(checked), index, 0)
