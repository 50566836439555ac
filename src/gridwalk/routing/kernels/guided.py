"""A* on the grid, for routes on which distance says much about cost.

The estimate is the largest of a few linear functions of the distances in x and y to the box around
the goals. Each is scaled so that no move lowers it by more than that move costs at its cheapest.
The estimate is therefore consistent: a cell's cost is final when it first leaves the heap.
"""

import cython
from cython.cimports.gridwalk.kernels.memory import address
from cython.cimports.gridwalk.kernels.pulse import pace
from cython.cimports.gridwalk.routing.kernels.ground import Ground, Layout, cost_of, moves_at
from cython.cimports.gridwalk.routing.kernels.heap import EAGERNESS, heap_pop, heap_push
from cython.cimports.gridwalk.routing.kernels.tree import SETTLED, TARGET, Tree, note_reached
from cython.cimports.libc.math import INFINITY

Guide = cython.struct(
    per_x=cython.double[4],
    per_y=cython.double[4],
    left=cython.Py_ssize_t,
    right=cython.Py_ssize_t,
    top=cython.Py_ssize_t,
    bottom=cython.Py_ssize_t,
)
# The directions of one quadrant, from along x to along y.
_FANS = {4: (0, 2), 8: (0, 4, 2), 16: (0, 8, 4, 12, 2)}


def search(ground: Ground, tree: Tree) -> cython.Py_ssize_t:
    """Grow `tree` until a target is in it. Returns the nearest, or -1."""
    at: Layout = ground.layout
    guide = cython.declare(Guide)
    guide.left, guide.right, guide.top, guide.bottom = at.width, 0, at.height, 0
    _fit_slopes(cython.address(guide), cython.address(at))
    _fit_box(cython.address(guide), cython.address(at), tree.targets)
    costs: cython.p_double = tree.costs
    marks: cython.p_uchar = tree.marks
    nearest: cython.Py_ssize_t = -1
    work: cython.Py_ssize_t = 0
    due: cython.Py_ssize_t = 0
    cell: cython.Py_ssize_t
    index: cython.Py_ssize_t
    d: cython.int
    with cython.nogil:
        for index in range(tree.logged):
            cell = tree.log[index]
            rest = _estimate(cython.address(guide), cell % at.width, cell // at.width)
            heap_push(cython.address(tree.heap), rest, cell)
            pace(cython.address(due), index, 0)
        due = 0
        while tree.heap.count:
            cell = heap_pop(cython.address(tree.heap))
            work += 8
            pace(cython.address(due), work, 0)
            if marks[cell] & SETTLED:
                continue
            if marks[cell] & TARGET:
                nearest = cell
                break
            marks[cell] |= SETTLED
            y: cython.Py_ssize_t = cell // at.width
            x: cython.Py_ssize_t = cell - y * at.width
            moves: cython.uint = moves_at(cython.address(at), cell)
            for d in range(at.directions):
                other: cython.Py_ssize_t = cell + at.offsets[d]
                if not moves >> d & 1 or marks[other] & SETTLED:
                    continue
                total: cython.double = costs[cell] + cost_of(cython.address(at), cell, d)
                if total < costs[other]:
                    costs[other] = total
                    marks[other] = marks[other] & TARGET | d + 1
                    note_reached(tree, other)
                    rest = _estimate(cython.address(guide), x + at.dx[d], y + at.dy[d])
                    heap_push(cython.address(tree.heap), total + rest, other)
    return nearest


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _estimate(
    guide: cython.pointer[Guide], x: cython.Py_ssize_t, y: cython.Py_ssize_t
) -> cython.double:
    across: cython.double = max(0, guide.left - x, x - guide.right)
    down: cython.double = max(0, guide.top - y, y - guide.bottom)
    rest: cython.double = 0
    facet: cython.int
    for facet in range(4):
        rest = max(rest, guide.per_x[facet] * across + guide.per_y[facet] * down)
    return rest


@cython.cfunc
def _fit_slopes(guide: cython.pointer[Guide], at: cython.pointer[Layout]) -> cython.void:
    """One function for each two neighbouring directions: exact along both, then made safe."""
    fan = _FANS[at.directions]
    facet: cython.int
    d: cython.int
    for facet in range(4):
        guide.per_x[facet] = guide.per_y[facet] = 0
    for facet in range(len(fan) - 1):
        a: cython.int = fan[facet]
        b: cython.int = fan[facet + 1]
        # Each such pair spans an area of 1, so there is nothing to divide by.
        per_x: cython.double = max(0.0, at.least[a] * at.dy[b] - at.least[b] * at.dy[a])
        per_y: cython.double = max(0.0, at.least[b] * at.dx[a] - at.least[a] * at.dx[b])
        scale: cython.double = 1
        for d in range(at.directions):
            gain: cython.double = per_x * abs(at.dx[d]) + per_y * abs(at.dy[d])
            if gain > at.least[d]:
                scale = min(scale, at.least[d] / gain)
        if per_x + per_y < INFINITY:
            scale *= EAGERNESS
            guide.per_x[facet], guide.per_y[facet] = per_x * scale, per_y * scale


@cython.cfunc
def _fit_box(
    guide: cython.pointer[Guide], at: cython.pointer[Layout], targets: object
) -> cython.void:
    count: cython.Py_ssize_t = len(targets)
    cells = cython.cast(cython.p_int, address(targets, 4 * count))
    due: cython.Py_ssize_t = 0
    index: cython.Py_ssize_t
    for index in range(count):
        x: cython.Py_ssize_t = cells[index] % at.width
        y: cython.Py_ssize_t = cells[index] // at.width
        guide.left, guide.right = min(guide.left, x), max(guide.right, x)
        guide.top, guide.bottom = min(guide.top, y), max(guide.bottom, y)
        pace(cython.address(due), index, 0)
