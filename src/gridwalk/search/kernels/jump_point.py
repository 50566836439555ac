"""Jump point search with a table of jumps (JPS+), for even ground with 8 neighbours.

Among equally short routes there is always one that takes its diagonal moves as early as it can.
Such a route turns only at a jump point, where a wall forces it to: just past the wall's corner, or
if corners may be cut, beside it. So the search goes from one jump point to the next, by some
diagonal moves and then some straight ones, and A* orders only those points. A table says how far
each straight line runs, and how it ends. Without the table, lines are walked.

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
    FIRST_KNIGHT,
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
    _BETWEEN,
    _TURNS,
    JUMP_POINT,
    LONGEST_DIAGONAL,
    LONGEST_LINE,
    ONE_CELL,
    ROUNDING_FACTOR,
    WORK_A_POINT,
    Query,
)
from cython.cimports.gridwalk.search.kernels.tree import PREDECESSOR, SETTLED, SOURCE, new_path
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


@cfunc
def _fill_tables() -> void:
    d: int32_t
    other: int32_t
    for d in range(FIRST_DIAGONAL):
        for other in range(FIRST_DIAGONAL):
            _BETWEEN[d][other] = _between(d, other)
        for other in range(256):
            _TURNS[1][d][other] = _forced_diagonals(other, FIRST_DIAGONAL + d)


_fill_tables()


def measure_lines(grid: GridGraph) -> Block:
    """For each straight direction and cell: how far the line runs, and how it ends."""
    block: Block = allocate(FIRST_DIAGONAL * grid.graph.size, sizeof(uint16_t))
    with nogil:
        # With a constant the compiler keeps one rule in each copy of the loops.
        if grid.graph.cuts_corners:
            _measure_lines(grid.graph, cast(pointer[uint16_t], block.data), True)
        else:
            _measure_lines(grid.graph, cast(pointer[uint16_t], block.data), False)
    return block


@cfunc
@inline
@nogil
@exceptval(-1, check=False)
def _measure_lines(graph: Graph, lines: pointer[uint16_t], cuts: bint) -> int32_t:
    last: Index = graph.width - 1
    checked: Index = 0
    y: Index
    x: Index
    for y in range(graph.height):
        row: pointer[uint8_t] = graph.moves + y * graph.width
        rightwards: pointer[uint16_t] = lines + EAST * graph.size + y * graph.width
        leftwards: pointer[uint16_t] = lines + WEST * graph.size + y * graph.width
        right: uint16_t = 0
        left: uint16_t = 0
        rightwards[last] = leftwards[0] = 0
        for x in range(1, graph.width):
            right = _extend(right, row[last - x], row[last - x + 1], EAST, cuts)
            left = _extend(left, row[x], row[x - 1], WEST, cuts)
            rightwards[last - x], leftwards[x] = right, left
        _extend_row(address(graph), lines, graph.height - 1 - y, SOUTH, y == 0, cuts)
        _extend_row(address(graph), lines, y, NORTH, y == 0, cuts)
        check_every(address(checked), y * graph.width, 0)
    return 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def _extend_row(
    graph: pointer[Graph], lines: pointer[uint16_t], y: Index, d: int32_t, at_edge: bint, cuts: bint
) -> void:
    row: pointer[uint16_t] = lines + d * graph.size + y * graph.width
    moves: pointer[uint8_t] = graph.moves + y * graph.width
    offset: Index = graph.offsets[d]
    x: Index
    for x in range(graph.width):
        row[x] = 0 if at_edge else _extend(row[x + offset], moves[x], moves[x + offset], d, cuts)


@cfunc
@inline
@nogil
@exceptval(check=False)
def _extend(line: uint16_t, here: uint8_t, there: uint8_t, d: int32_t, cuts: bint) -> uint16_t:
    """Compute a cell's entry in the table from the next cell's."""
    # These are masks of all ones or all zeros, so that the loops have no branch.
    stops: uint16_t = -((_forced(here, there, d, cuts) != 0) | (line >= LONGEST_LINE))
    goes: uint16_t = -(here >> d & 1)
    return ((line + ONE_CELL) & ~stops | (ONE_CELL | JUMP_POINT) & stops) & goes


@cfunc
@inline
@nogil
@exceptval(check=False)
def _forced(here: uint8_t, there: uint8_t, d: int32_t, cuts: bint) -> uint8_t:
    """The sides to which a straight move may have to turn next, as the bits of those directions.

    `here` and `there` are the moves that its two cells allow.
    """
    one: int32_t = SOUTH if d < SOUTH else EAST
    other: int32_t = one + 1
    if not cuts:
        return there & ~here & (1 << one | 1 << other)
    return ~there & (
        (there >> _between(d, one) & 1) << one | (there >> _between(d, other) & 1) << other
    )


@cfunc
@inline
@nogil
@exceptval(check=False)
def _between(one: int32_t, other: int32_t) -> int32_t:
    """The diagonal between a horizontal and a vertical direction, given in either order."""
    if min(one, other) == EAST:
        return SOUTH_EAST if max(one, other) == SOUTH else NORTH_EAST
    return SOUTH_WEST if max(one, other) == SOUTH else NORTH_WEST


@cfunc
@inline
@nogil
@exceptval(check=False)
def _forced_diagonals(moves: uint8_t, d: int32_t) -> uint32_t:
    """The diagonals that cut round a wall which a diagonal move has just passed."""
    across: int32_t = _HORIZONTAL[d - FIRST_DIAGONAL]
    down: int32_t = _VERTICAL[d - FIRST_DIAGONAL]
    back: uint32_t = (~moves >> (across ^ 1) & 1) << _between(across ^ 1, down)
    return moves & (back | (~moves >> (down ^ 1) & 1) << _between(across, down ^ 1))


@cfunc
@nogil
@exceptval(check=False)
def _walk_line(graph: pointer[Graph], cell: Index, d: int32_t) -> uint32_t:
    """Compute one entry of the table by walking, for a search that has no table."""
    moves: pointer[uint8_t] = graph.moves + cell
    line: uint32_t = 0
    while moves[0] >> d & 1:
        line += ONE_CELL
        if _forced(moves[0], moves[graph.offsets[d]], d, graph.cuts_corners):
            return line | JUMP_POINT
        moves += graph.offsets[d]
    return line


def search(
    grid: GridGraph, lines: Block | None, space: Workspace, goal: Index
) -> tuple[array, array] | None:
    """The path from the one source to `goal`."""
    graph: pointer[Graph] = address(grid.graph)
    if space.parent_memory is None:
        space.parent_memory = allocate(graph.size, sizeof(int32_t))
    query = declare(Query)
    query.graph = graph
    query.lines = NULL if lines is None else cast(pointer[uint16_t], lines.data)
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
    incoming: int32_t = (space.marks[cell] & PREDECESSOR) - 1
    space.marks[cell] |= SETTLED
    y: Index = cast(uint32_t, cell) // cast(uint32_t, graph.width)
    x: Index = cell - y * graph.width
    cost: double = space.costs[cell]
    d: int32_t
    if incoming == SOURCE - 1:
        for d in range(FIRST_DIAGONAL):
            _follow_line(query, space, cell, x, y, cost, d)
            _follow_diagonal(query, space, x, y, cost, d + FIRST_DIAGONAL)
    elif incoming >= FIRST_DIAGONAL:
        _follow_line(query, space, cell, x, y, cost, _HORIZONTAL[incoming - FIRST_DIAGONAL])
        _follow_line(query, space, cell, x, y, cost, _VERTICAL[incoming - FIRST_DIAGONAL])
        _follow_diagonal(query, space, x, y, cost, incoming)
        turns: uint32_t = _TURNS[graph.cuts_corners][incoming - FIRST_DIAGONAL][graph.moves[cell]]
        if turns:
            for d in range(FIRST_DIAGONAL, FIRST_KNIGHT):
                if turns >> d & 1:
                    _follow_diagonal(query, space, x, y, cost, d)
    else:
        _follow_line(query, space, cell, x, y, cost, incoming)
        before: uint8_t = graph.moves[cell - graph.offsets[incoming]]
        forced: uint32_t = _forced(before, graph.moves[cell], incoming, graph.cuts_corners)
        side: int32_t = SOUTH if incoming < SOUTH else EAST
        for d in range(side, side + 2):
            if forced >> d & 1:
                _follow_line(query, space, cell, x, y, cost, d)
                _follow_diagonal(query, space, x, y, cost, _BETWEEN[incoming][d])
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
    turns: pointer[uint8_t] = _TURNS[graph.cuts_corners][d - FIRST_DIAGONAL]
    while graph.moves[cell] >> d & 1:
        cell, x, y = cell + graph.offsets[d], x + graph.dx[d], y + graph.dy[d]
        cost += graph.least[SOUTH_EAST]
        remaining -= 1
        is_jump_point: bint = turns[graph.moves[cell]]
        if is_jump_point or not remaining or (x == query.goal_x and y == query.goal_y):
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
    line: uint32_t = (
        query.lines[d * graph.size + cell] if query.lines else _walk_line(graph, cell, d)
    )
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
    # An improvement within rounding error is a tie, and no reason to queue the cell again.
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
        straight: int32_t = query.graph.offsets[(space.marks[cell] & PREDECESSOR) - 1]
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
