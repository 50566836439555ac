"""Jump point search with a table of jumps (JPS+), for even ground with no cutting of corners.

Among equally short routes there is always one that takes its diagonal moves as early as it can.
Such a route turns off a straight line only just past the corner of a wall, at a jump point. So the
search goes from one jump point to the next, by some diagonal moves and then some straight ones, and
A* orders only those points. A table says how far each straight line runs, and how it ends.

Stopping at a cell that is no jump point loses nothing. That is how a long diagonal is cut short,
and a line too long for the table.
"""

from array import array

from cython import (
    NULL,
    address,
    bint,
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
from cython.cimports.gridwalk.native.memory import Block, allocate
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.search.kernels.graph import (
    EAST,
    FIRST_DIAGONAL,
    NORTH,
    NORTH_EAST,
    NORTH_WEST,
    SOUTH,
    SOUTH_EAST,
    SOUTH_WEST,
    WEST,
    Graph,
    GridGraph,
)
from cython.cimports.gridwalk.search.kernels.jump_point import (
    HORIZONTAL_MOVES,
    JUMP_POINT,
    LONGEST_DIAGONAL,
    LONGEST_LINE,
    ONE_CELL,
    ROUNDING_FACTOR,
    VERTICAL_MOVES,
    WORK_A_POINT,
    Query,
)
from cython.cimports.gridwalk.search.kernels.tree import ARRIVAL, SETTLED, SOURCE, new_path
from cython.cimports.gridwalk.search.kernels.workspace import (
    TIE_BREAK_FACTOR,
    Workspace,
    note_visit,
)
from cython.cimports.libc.stdint import int32_t, uint8_t, uint16_t, uint32_t
from cython.cimports.libc.stdlib import llabs

# For each diagonal, the two straight directions that it joins.
_HORIZONTAL = declare(int32_t[FIRST_DIAGONAL], [EAST, WEST, EAST, WEST])
_VERTICAL = declare(int32_t[FIRST_DIAGONAL], [SOUTH, NORTH, NORTH, SOUTH])
# The diagonal between east or west, and south or north.
_BETWEEN = declare(int32_t[2][2], [[SOUTH_EAST, NORTH_EAST], [SOUTH_WEST, NORTH_WEST]])


def measure_lines(grid: GridGraph) -> Block:
    """For each straight direction and cell: how far the line runs, and how it ends."""
    graph: Graph = grid.graph
    block: Block = allocate(FIRST_DIAGONAL * graph.size, sizeof(uint16_t))
    lines = cast(pointer[uint16_t], block.data)
    checked: Index = 0
    y: Index
    x: Index
    with nogil:
        for y in range(graph.height):
            row: pointer[uint8_t] = graph.moves + y * graph.width
            rightwards: pointer[uint16_t] = lines + y * graph.width
            leftwards: pointer[uint16_t] = rightwards + graph.size
            last: Index = graph.width - 1
            right: uint16_t = 0
            left: uint16_t = 0
            rightwards[last] = leftwards[0] = 0
            for x in range(1, graph.width):
                right = _extend(right, row[last - x], row[last - x + 1], 1 << EAST, VERTICAL_MOVES)
                left = _extend(left, row[x], row[x - 1], 1 << WEST, VERTICAL_MOVES)
                rightwards[last - x], leftwards[x] = right, left
            _extend_row(address(graph), lines, graph.height - 1 - y, SOUTH, y == 0)
            _extend_row(address(graph), lines, y, NORTH, y == 0)
            check_every(address(checked), y * graph.width, 0)
    return block


@cfunc
@inline
@nogil
@exceptval(check=False)
def _extend_row(
    graph: pointer[Graph], lines: pointer[uint16_t], y: Index, d: int32_t, at_edge: bint
) -> void:
    row: pointer[uint16_t] = lines + d * graph.size + y * graph.width
    moves: pointer[uint8_t] = graph.moves + y * graph.width
    offset: Index = graph.offsets[d]
    x: Index
    for x in range(graph.width):
        if at_edge:
            row[x] = 0
        else:
            row[x] = _extend(row[x + offset], moves[x], moves[x + offset], 1 << d, HORIZONTAL_MOVES)


@cfunc
@inline
@nogil
@exceptval(check=False)
def _extend(
    line: uint16_t, here: uint8_t, there: uint8_t, forward: uint8_t, sideways: uint8_t
) -> uint16_t:
    """A cell's line, from the next cell's. A side that opens there makes that one a jump point."""
    # These are masks of all ones or all zeros, so that the loops have no branch.
    stops: uint16_t = -(((there & ~here & sideways) != 0) | (line >= LONGEST_LINE))
    goes: uint16_t = -((here & forward) != 0)
    return ((line + ONE_CELL) & ~stops | (ONE_CELL | JUMP_POINT) & stops) & goes


def search(
    grid: GridGraph, lines: Block, space: Workspace, goal: Index
) -> tuple[array, array] | None:
    """The path from the one source to `goal`."""
    graph: pointer[Graph] = address(grid.graph)
    if space.parent_memory is None:
        space.parent_memory = allocate(graph.size, sizeof(int32_t))
    query = declare(Query)
    query.graph, query.lines = graph, cast(pointer[uint16_t], lines.data)
    query.parents = cast(pointer[int32_t], space.parent_memory.data)
    query.goal_x, query.goal_y = goal % graph.width, goal // graph.width
    query.origin = space.visited[0]
    work: Index = 0
    checked: Index = 0
    with nogil:
        heap_push(address(space.heap), 0, query.origin)
        while space.heap.count:
            query.origin = heap_pop(address(space.heap))
            if query.origin == goal:
                break
            if not space.marks[query.origin] & SETTLED:
                _expand(address(query), space)
            work += WORK_A_POINT
            check_every(address(checked), work, 0)
    return _unfold(address(query), space, goal) if query.origin == goal else None


@cfunc
@inline
@nogil
@exceptval(-1, check=False)
def _expand(query: pointer[Query], space: Workspace) -> int32_t:
    graph: pointer[Graph] = query.graph
    cell: Index = query.origin
    arrival: int32_t = (space.marks[cell] & ARRIVAL) - 1
    space.marks[cell] |= SETTLED
    y: Index = cast(uint32_t, cell) // cast(uint32_t, graph.width)
    x: Index = cell - y * graph.width
    cost: double = space.costs[cell]
    d: int32_t
    if arrival == SOURCE - 1:
        for d in range(FIRST_DIAGONAL):
            _follow_line(query, space, cell, x, y, cost, d)
            _follow_diagonal(query, space, x, y, cost, d + FIRST_DIAGONAL)
    elif arrival >= FIRST_DIAGONAL:
        _follow_line(query, space, cell, x, y, cost, _HORIZONTAL[arrival - FIRST_DIAGONAL])
        _follow_line(query, space, cell, x, y, cost, _VERTICAL[arrival - FIRST_DIAGONAL])
        _follow_diagonal(query, space, x, y, cost, arrival)
    else:
        _follow_line(query, space, cell, x, y, cost, arrival)
        # The sides that have just opened are the forced neighbours.
        opened: uint32_t = graph.moves[cell] & ~graph.moves[cell - graph.offsets[arrival]]
        side: int32_t = SOUTH if arrival < SOUTH else EAST
        for d in range(side, side + 2):
            if opened >> d & 1:
                _follow_line(query, space, cell, x, y, cost, d)
                between: int32_t = _BETWEEN[min(arrival, d)][max(arrival, d) - SOUTH]
                _follow_diagonal(query, space, x, y, cost, between)
    return 0


@cfunc
@nogil
@exceptval(-1, check=False)
def _follow_diagonal(
    query: pointer[Query], space: Workspace, x: Index, y: Index, cost: double, d: int32_t
) -> int32_t:
    graph: pointer[Graph] = query.graph
    cell: Index = query.origin
    remaining: Index = min(
        cast(Index, LONGEST_DIAGONAL), max(llabs(query.goal_x - x), llabs(query.goal_y - y))
    )
    while graph.moves[cell] >> d & 1:
        cell, x, y = cell + graph.offsets[d], x + graph.dx[d], y + graph.dy[d]
        cost += graph.least[SOUTH_EAST]
        remaining -= 1
        if not remaining or (x == query.goal_x and y == query.goal_y):
            return _reach(query, space, x, y, cost, d)
        _follow_line(query, space, cell, x, y, cost, _HORIZONTAL[d - FIRST_DIAGONAL])
        _follow_line(query, space, cell, x, y, cost, _VERTICAL[d - FIRST_DIAGONAL])
    return 0


@cfunc
@inline
@nogil
@exceptval(-1, check=False)
def _follow_line(
    query: pointer[Query],
    space: Workspace,
    cell: Index,
    x: Index,
    y: Index,
    cost: double,
    d: int32_t,
) -> int32_t:
    graph: pointer[Graph] = query.graph
    line: uint32_t = query.lines[d * graph.size + cell]
    length: Index = line // ONE_CELL
    if y == query.goal_y if d < SOUTH else x == query.goal_x:
        ahead: Index = (query.goal_x - x) * graph.dx[d] + (query.goal_y - y) * graph.dy[d]
        if 0 < ahead <= length:
            length, line = ahead, JUMP_POINT
    if not line & JUMP_POINT:
        return 0
    x, y = x + length * graph.dx[d], y + length * graph.dy[d]
    return _reach(query, space, x, y, cost + length * graph.least[EAST], d)


@cfunc
@inline
@nogil
@exceptval(-1, check=False)
def _reach(
    query: pointer[Query], space: Workspace, x: Index, y: Index, cost: double, d: int32_t
) -> int32_t:
    graph: pointer[Graph] = query.graph
    cell: Index = y * graph.width + x
    # A gain within rounding is a tie, and no reason to queue the cell again.
    if cost * ROUNDING_FACTOR >= space.costs[cell] or space.marks[cell] & SETTLED:
        return 0
    space.costs[cell], space.marks[cell], query.parents[cell] = cost, d + 1, query.origin
    note_visit(space, cell)
    across: Index = llabs(query.goal_x - x)
    down: Index = llabs(query.goal_y - y)
    rest: double = (
        min(across, down) * graph.least[SOUTH_EAST] + llabs(across - down) * graph.least[EAST]
    )
    return heap_push(address(space.heap), cost + rest * TIE_BREAK_FACTOR, cell)


@cfunc
def _unfold(query: pointer[Query], space: Workspace, goal: Index) -> tuple:
    """Fill in the cells between the jump points: backwards, straight moves come first."""
    width: int32_t = query.graph.width
    count: Index = 1
    cell: int32_t = goal
    while cell != space.visited[0]:
        parent: int32_t = query.parents[cell]
        down: int32_t = parent // width - cell // width
        count += max(llabs(parent - cell - down * width), llabs(down))
        cell = parent
    cells: pointer[int32_t] = NULL
    costs: pointer[double] = NULL
    path = new_path(count, address(cells), address(costs))
    cell, cells[0], costs[0] = goal, space.visited[0], 0
    while count > 1:
        parent, cost = query.parents[cell], space.costs[cell]
        straight: int32_t = query.graph.offsets[(space.marks[cell] & ARRIVAL) - 1]
        down = parent // width - cell // width
        across: int32_t = parent - cell - down * width
        diagonal: int32_t = (1 if across > 0 else -1) + (width if down > 0 else -width)
        straight_left: int32_t = llabs(llabs(across) - llabs(down))
        while cell != parent:
            count -= 1
            cells[count], costs[count] = cell, cost
            cell += -straight if straight_left > 0 else diagonal
            cost -= query.graph.least[EAST if straight_left > 0 else SOUTH_EAST]
            straight_left -= 1
    return path
