"""Jump point search, for flat, even ground with 8 neighbours and no cutting of corners.

Among equally short routes there is always one that takes its diagonal moves as early as it can.
Such a route turns off a straight line only just past the corner of a wall, at a jump point. So the
search goes from one jump point to the next, by some diagonal moves and then some straight ones, and
A* orders only those points. A table says how far each straight line runs, and how it ends.

Stopping at a cell that is no jump point loses nothing. That is how a long diagonal is cut short,
and a line too long for the table.
"""

from array import array

import cython
from cython.cimports.gridwalk.kernels.memory import Block, allocate
from cython.cimports.gridwalk.kernels.pulse import pace
from cython.cimports.gridwalk.routing.kernels.ground import Ground, Layout
from cython.cimports.gridwalk.routing.kernels.heap import EAGERNESS, heap_pop, heap_push
from cython.cimports.gridwalk.routing.kernels.tree import (
    ARRIVAL,
    SETTLED,
    SOURCE,
    Tree,
    new_cells,
    note_reached,
)
from cython.cimports.libc.stdlib import llabs

_LONGEST_DIAGONAL = cython.declare(cython.const[cython.int], 32)
# The diagonal between a horizontal and a vertical direction, and the two that a diagonal joins.
_BETWEEN = cython.declare(cython.int[16], [0, 0, 4, 6, 0, 0, 7, 5, 4, 7, 0, 0, 6, 5, 0, 0])
_HORIZONTAL = cython.declare(cython.int[8], [0, 0, 0, 0, 0, 1, 0, 1])
_VERTICAL = cython.declare(cython.int[8], [0, 0, 0, 0, 2, 3, 3, 2])

Query = cython.struct(
    at=cython.pointer[Layout],
    lines=cython.p_ushort,
    parents=cython.p_int,
    goal_x=cython.Py_ssize_t,
    goal_y=cython.Py_ssize_t,
    # The jump point that is being expanded.
    origin=cython.Py_ssize_t,
)


def measure_lines(ground: Ground) -> Block:
    """For each straight direction and cell: twice the line's length, plus 1 at a jump point."""
    at: Layout = ground.layout
    block: Block = allocate(4 * at.size, 2)
    lines = cython.cast(cython.p_ushort, block.data)
    due: cython.Py_ssize_t = 0
    y: cython.Py_ssize_t
    x: cython.Py_ssize_t
    with cython.nogil:
        for y in range(at.height):
            row: cython.p_const_uchar = at.moves + y * at.width
            rightwards: cython.p_ushort = lines + y * at.width
            leftwards: cython.p_ushort = rightwards + at.size
            last: cython.Py_ssize_t = at.width - 1
            right: cython.ushort = 0
            left: cython.ushort = 0
            rightwards[last] = leftwards[0] = 0
            for x in range(1, at.width):
                right = _extend(right, row[last - x], row[last - x + 1], 1, 12)
                left = _extend(left, row[x], row[x - 1], 2, 12)
                rightwards[last - x], leftwards[x] = right, left
            _extend_row(cython.address(at), lines, at.height - 1 - y, 2, y == 0)
            _extend_row(cython.address(at), lines, y, 3, y == 0)
            pace(cython.address(due), y * at.width, 0)
    return block


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _extend_row(
    at: cython.pointer[Layout],
    lines: cython.p_ushort,
    y: cython.Py_ssize_t,
    d: cython.int,
    at_edge: cython.bint,
) -> cython.void:
    row: cython.p_ushort = lines + d * at.size + y * at.width
    moves: cython.p_const_uchar = at.moves + y * at.width
    offset: cython.Py_ssize_t = at.offsets[d]
    x: cython.Py_ssize_t
    for x in range(at.width):
        row[x] = 0 if at_edge else _extend(row[x + offset], moves[x], moves[x + offset], 1 << d, 3)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _extend(
    line: cython.ushort,
    here: cython.uchar,
    there: cython.uchar,
    forward: cython.uchar,
    sideways: cython.uchar,
) -> cython.ushort:
    """A cell's line, from the next cell's. A side that opens there makes that one a jump point."""
    stops: cython.ushort = -(((there & ~here & sideways) != 0) | (line >= 65534))
    goes: cython.ushort = -((here & forward) != 0)
    return ((line + 2) & ~stops | 3 & stops) & goes


def search(ground: Ground, lines: Block, tree: Tree, goal: cython.Py_ssize_t) -> array | None:
    """The cells from the tree's one source to `goal`."""
    at: cython.pointer[Layout] = cython.address(ground.layout)
    if tree.parent_memory is None:
        tree.parent_memory = allocate(at.size, 4)
    query = cython.declare(Query)
    query.at, query.lines = at, cython.cast(cython.p_ushort, lines.data)
    query.parents = cython.cast(cython.p_int, tree.parent_memory.data)
    query.goal_x, query.goal_y = goal % at.width, goal // at.width
    query.origin = tree.log[0]
    work: cython.Py_ssize_t = 0
    due: cython.Py_ssize_t = 0
    with cython.nogil:
        heap_push(cython.address(tree.heap), 0, query.origin)
        while tree.heap.count:
            query.origin = heap_pop(cython.address(tree.heap))
            if query.origin == goal:
                break
            if not tree.marks[query.origin] & SETTLED:
                _expand(cython.address(query), tree)
            work += 16
            pace(cython.address(due), work, 0)
    return _unfold(cython.address(query), tree, goal) if query.origin == goal else None


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _expand(query: cython.pointer[Query], tree: Tree) -> cython.int:
    at: cython.pointer[Layout] = query.at
    cell: cython.Py_ssize_t = query.origin
    arrival: cython.int = (tree.marks[cell] & ARRIVAL) - 1
    tree.marks[cell] |= SETTLED
    y: cython.Py_ssize_t = cython.cast(cython.uint, cell) // cython.cast(cython.uint, at.width)
    x: cython.Py_ssize_t = cell - y * at.width
    cost: cython.double = tree.costs[cell]
    d: cython.int
    if arrival == SOURCE - 1:
        for d in range(4):
            _follow_line(query, tree, cell, x, y, cost, d)
            _follow_diagonal(query, tree, x, y, cost, d + 4)
    elif arrival >= 4:
        _follow_line(query, tree, cell, x, y, cost, _HORIZONTAL[arrival])
        _follow_line(query, tree, cell, x, y, cost, _VERTICAL[arrival])
        _follow_diagonal(query, tree, x, y, cost, arrival)
    else:
        _follow_line(query, tree, cell, x, y, cost, arrival)
        opened: cython.uint = at.moves[cell] & ~at.moves[cell - at.offsets[arrival]]
        side: cython.int = (arrival & 2) ^ 2
        for d in range(side, side + 2):
            if opened >> d & 1:
                _follow_line(query, tree, cell, x, y, cost, d)
                _follow_diagonal(query, tree, x, y, cost, _BETWEEN[4 * arrival + d])
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _follow_diagonal(
    query: cython.pointer[Query],
    tree: Tree,
    x: cython.Py_ssize_t,
    y: cython.Py_ssize_t,
    cost: cython.double,
    d: cython.int,
) -> cython.int:
    at: cython.pointer[Layout] = query.at
    cell: cython.Py_ssize_t = query.origin
    remaining: cython.Py_ssize_t = min(
        _LONGEST_DIAGONAL, max(llabs(query.goal_x - x), llabs(query.goal_y - y))
    )
    while at.moves[cell] >> d & 1:
        cell, x, y, cost = cell + at.offsets[d], x + at.dx[d], y + at.dy[d], cost + at.least[4]
        remaining -= 1
        if not remaining or (x == query.goal_x and y == query.goal_y):
            return _reach(query, tree, x, y, cost, d)
        _follow_line(query, tree, cell, x, y, cost, _HORIZONTAL[d])
        _follow_line(query, tree, cell, x, y, cost, _VERTICAL[d])
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _follow_line(
    query: cython.pointer[Query],
    tree: Tree,
    cell: cython.Py_ssize_t,
    x: cython.Py_ssize_t,
    y: cython.Py_ssize_t,
    cost: cython.double,
    d: cython.int,
) -> cython.int:
    at: cython.pointer[Layout] = query.at
    line: cython.uint = query.lines[d * at.size + cell]
    length: cython.Py_ssize_t = line >> 1
    if y == query.goal_y if d < 2 else x == query.goal_x:
        ahead: cython.Py_ssize_t = (query.goal_x - x) * at.dx[d] + (query.goal_y - y) * at.dy[d]
        if 0 < ahead <= length:
            length, line = ahead, 1
    if not line & 1:
        return 0
    x, y = x + length * at.dx[d], y + length * at.dy[d]
    return _reach(query, tree, x, y, cost + length * at.least[0], d)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _reach(
    query: cython.pointer[Query],
    tree: Tree,
    x: cython.Py_ssize_t,
    y: cython.Py_ssize_t,
    cost: cython.double,
    d: cython.int,
) -> cython.int:
    at: cython.pointer[Layout] = query.at
    cell: cython.Py_ssize_t = y * at.width + x
    # A gain within rounding is a tie, and no reason to queue the cell again.
    if cost * (1 + 1e-14) >= tree.costs[cell] or tree.marks[cell] & SETTLED:
        return 0
    tree.costs[cell], tree.marks[cell], query.parents[cell] = cost, d + 1, query.origin
    note_reached(tree, cell)
    across: cython.Py_ssize_t = llabs(query.goal_x - x)
    down: cython.Py_ssize_t = llabs(query.goal_y - y)
    rest: cython.double = min(across, down) * at.least[4] + llabs(across - down) * at.least[0]
    return heap_push(cython.address(tree.heap), cost + rest * EAGERNESS, cell)


@cython.cfunc
def _unfold(query: cython.pointer[Query], tree: Tree, goal: cython.Py_ssize_t) -> object:
    """Fill in the cells between the jump points: backwards, straight moves come first."""
    width: cython.int = query.at.width
    count: cython.Py_ssize_t = 1
    cell: cython.int = goal
    while cell != tree.log[0]:
        parent: cython.int = query.parents[cell]
        down: cython.int = parent // width - cell // width
        count += max(abs(parent - cell - down * width), abs(down))
        cell = parent
    data: cython.p_int = cython.NULL
    cells = new_cells(count, cython.address(data))
    cell, data[0] = goal, tree.log[0]
    while count > 1:
        parent = query.parents[cell]
        straight: cython.int = query.at.offsets[(tree.marks[cell] & ARRIVAL) - 1]
        down = parent // width - cell // width
        across: cython.int = parent - cell - down * width
        diagonal: cython.int = (1 if across > 0 else -1) + (width if down > 0 else -width)
        straight_left: cython.int = abs(abs(across) - abs(down))
        while cell != parent:
            count -= 1
            data[count] = cell
            cell += -straight if straight_left > 0 else diagonal
            straight_left -= 1
    return cells
