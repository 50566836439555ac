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
    dropped: cython.Py_ssize_t = 0
    level: cython.Py_ssize_t = 0
    level_end: cython.Py_ssize_t = tail
    nearest: cython.Py_ssize_t = -1
    due: cython.Py_ssize_t = 0
    index: cython.Py_ssize_t
    d: cython.int
    while head < tail:
        stop: cython.Py_ssize_t = min(level_end, head + 4096)
        cost: cython.double = level * at.least[0]
        for index in range(head, stop if wanted else head):
            if marks[queue[index]] & TARGET:
                nearest = queue[index] if nearest < 0 else nearest
                wanted -= 1
                costs[queue[index]] = cost
                if not wanted:
                    tree.logged = dropped + tail
                    return nearest
        # The processor learns the branches along a wide front, but not along a narrow one.
        is_narrow: cython.bint = stop - head < 128
        allowed: cython.uint = 0xFFFF if (level + 1) * at.least[0] <= limit else 0
        for index in range(head, stop):
            cell: cython.Py_ssize_t = queue[index]
            costs[cell] = cost
            moves: cython.uint = moves_at(cython.address(at), cell) & allowed
            for d in range(directions):
                other: cython.Py_ssize_t = cell + at.offsets[d]
                if is_narrow:
                    mark: cython.uint = marks[other]
                    is_new: cython.uint = moves >> d & ((mark & ARRIVAL) == 0)
                    marks[other], queue[tail] = mark + is_new * (d + 1), other
                    tail += is_new
                elif not marks[other] & ARRIVAL and moves >> d & 1:
                    marks[other] |= d + 1
                    queue[tail] = other
                    tail += 1
        head = stop
        pace(cython.address(due), dropped + head, at.size)
        if head == level_end:
            if head > 4096 and dropped + head > tree.log_limit:
                # The log is past its use, so the queue can stay in memory that is already cached.
                memmove(queue, queue + head, 4 * (tail - head))
                dropped, head, tail = dropped + head, 0, tail - head
            level, level_end = level + 1, tail
    tree.logged = dropped + tail
    return nearest
