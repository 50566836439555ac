"""Breadth-first search, for ground on which every move costs the same.

The queue holds cells in order of their number of steps, so the first way to a cell is a cheapest
one, and the first target taken from the queue is a nearest one.
"""

import cython
from cython.cimports.gridwalk.kernels.pulse import pace
from cython.cimports.gridwalk.routing.kernels.ground import Ground, Layout, moves_at
from cython.cimports.gridwalk.routing.kernels.tree import ARRIVAL, TARGET, Tree
from cython.cimports.libc.string import memmove


def search(
    ground: Ground, tree: Tree, wanted: cython.Py_ssize_t, limit: cython.double
) -> cython.Py_ssize_t:
    """Grow `tree` up to `limit`, or until `wanted` targets are in it. Returns the nearest or -1."""
    at: cython.pointer[Layout] = cython.address(ground.layout)
    nearest: cython.Py_ssize_t
    wanted = min(wanted, tree.target_count)
    with cython.nogil:
        # With a constant count the compiler unrolls the loop over directions.
        if at.directions == 4:
            nearest = _grow(at[0], tree, wanted, limit, 4)
        else:
            nearest = _grow(at[0], tree, wanted, limit, at.directions)
    return nearest


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-2, check=False)
def _grow(
    at: Layout, tree: Tree, wanted: cython.Py_ssize_t, limit: cython.double, directions: cython.int
) -> cython.Py_ssize_t:
    at.directions = directions
    costs: cython.p_double = tree.costs
    marks: cython.p_uchar = tree.marks
    queue: cython.p_int = tree.log
    head: cython.Py_ssize_t = 0
    tail: cython.Py_ssize_t = tree.logged
    level_end: cython.Py_ssize_t = tail
    dropped: cython.Py_ssize_t = 0
    level: cython.Py_ssize_t = 0
    cost: cython.double = 0
    allowed: cython.uint = 0xFFFF if at.least[0] <= limit else 0
    nearest: cython.Py_ssize_t = -1
    due: cython.Py_ssize_t = 0
    d: cython.int
    while head < tail:
        if head == level_end:
            if head > 4096 and dropped + head > tree.log_limit:
                # The log is past its use, so the queue can stay in memory that is already cached.
                memmove(queue, queue + head, 4 * (tail - head))
                dropped, head, tail = dropped + head, 0, tail - head
            level, level_end = level + 1, tail
            cost = level * at.least[0]
            if (level + 1) * at.least[0] > limit:
                allowed = 0
        cell: cython.Py_ssize_t = queue[head]
        head += 1
        costs[cell] = cost
        if marks[cell] & TARGET:
            nearest = cell if nearest < 0 else nearest
            wanted -= 1
            if not wanted:
                break
        moves: cython.uint = moves_at(cython.address(at), cell) & allowed
        for d in range(directions):
            if moves >> d & 1:
                other: cython.Py_ssize_t = cell + at.offsets[d]
                if not marks[other] & ARRIVAL:
                    marks[other] |= d + 1
                    queue[tail] = other
                    tail += 1
        pace(cython.address(due), dropped + head, at.size)
    tree.logged = dropped + tail
    return nearest
