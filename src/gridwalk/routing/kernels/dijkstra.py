"""Dijkstra's search on buckets that are as wide as the cheapest move.

No cell can improve another in its own bucket, since any move costs a bucket's width or more. So all
cells in the lowest bucket are final, and need no order. That also lets them go through in batches,
one stage at a time, in loops without branches on the data.

The buckets cover a window of costs. What lies beyond waits in a heap, and when the window is empty
it moves up to the heap's least. Where a move can be free the window has no width, and this is the
classic search on a heap.
"""

import cython
from cython.cimports.gridwalk.kernels.memory import resize
from cython.cimports.gridwalk.kernels.pulse import pace
from cython.cimports.gridwalk.routing.kernels.ground import Ground, Layout, cost_of, moves_at
from cython.cimports.gridwalk.routing.kernels.heap import Heap, heap_pop, heap_push
from cython.cimports.gridwalk.routing.kernels.tree import (
    SETTLED,
    TARGET,
    Tree,
    note_reached,
)
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import free

_BUCKETS = cython.declare(cython.const[cython.int], 1024)
# A bucket is a stack of chunks. A chunk's first slot points to the end of the one below.
_CHUNK = cython.declare(cython.const[cython.int], 128)


def search(
    ground: Ground, tree: Tree, wanted: cython.Py_ssize_t, limit: cython.double
) -> cython.Py_ssize_t:
    """Grow `tree` up to `limit`, or until `wanted` targets are in it. Returns the nearest or -1."""
    at: Layout = ground.layout
    width: cython.double = INFINITY
    index: cython.Py_ssize_t
    for index in range(at.directions):
        width = min(width, at.least[index])
    frontier: Frontier = Frontier()
    frontier.heap = cython.address(tree.heap)
    frontier.per_width = 1 / width if width > 0 else INFINITY

    costs: cython.p_double = tree.costs
    marks: cython.p_uchar = tree.marks
    batch = cython.declare(cython.int[128])
    # Up to 16 moves for each cell of a batch, as cell * 16 + direction; then the cells improved.
    moves = cython.declare(cython.longlong[2048])
    nearest: cython.Py_ssize_t = -1
    settled: cython.Py_ssize_t = 0
    due: cython.Py_ssize_t = 0
    wanted = min(wanted, tree.target_count) or at.size + 1
    with cython.nogil:
        for index in range(tree.logged):
            frontier.add(tree.log[index], 0)
            pace(cython.address(due), index, 0)
        due = 0
        # A bucket has no order, so the one with the last target is finished.
        while frontier.has_more() and (wanted > 0 or frontier.tops[frontier.current]):
            count: cython.Py_ssize_t = frontier.take(batch, marks)
            for index in range(count):
                cell: cython.Py_ssize_t = batch[index]
                if marks[cell] & TARGET:
                    wanted -= 1
                    if nearest < 0 or costs[cell] < costs[nearest]:
                        nearest = cell
            settled += count
            if at.directions == 8:
                count = _list_hopeful(cython.address(at), 8, costs, width, batch, count, moves)
            else:
                count = _list_hopeful(
                    cython.address(at), at.directions, costs, width, batch, count, moves
                )
            count = _relax(cython.address(at), costs, marks, limit, moves, count)
            for index in range(count):
                frontier.add(moves[index], costs[moves[index]])
                note_reached(tree, moves[index])
            pace(cython.address(due), 8 * settled, 8 * at.size)
    return nearest


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _list_hopeful(
    at: cython.pointer[Layout],
    directions: cython.int,
    costs: cython.p_double,
    width: cython.double,
    batch: cython.p_int,
    count: cython.Py_ssize_t,
    moves: cython.p_longlong,
) -> cython.Py_ssize_t:
    """List the moves that would improve their far end if they were as cheap as can be."""
    listed: cython.Py_ssize_t = 0
    index: cython.Py_ssize_t
    d: cython.int
    for index in range(count):
        cell: cython.Py_ssize_t = batch[index]
        allowed: cython.Py_ssize_t = moves_at(at, cell)
        at_best: cython.double = costs[cell] + width
        for d in range(directions):
            # A forbidden move looks at the cell itself, which it cannot improve.
            other: cython.Py_ssize_t = cell + (at.offsets[d] & -(allowed >> d & 1))
            moves[listed] = cell * 16 + d
            listed += costs[other] > at_best
    return listed


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _relax(
    at: cython.pointer[Layout],
    costs: cython.p_double,
    marks: cython.p_uchar,
    limit: cython.double,
    moves: cython.p_longlong,
    count: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    """Try the moves, and replace them with the cells that they improve."""
    totals = cython.declare(cython.double[2048])
    kept: cython.Py_ssize_t = 0
    index: cython.Py_ssize_t
    for index in range(count):
        move: cython.longlong = moves[index]
        cell: cython.Py_ssize_t = move >> 4
        total: cython.double = costs[cell] + cost_of(at, cell, move & 15)
        moves[kept], totals[kept] = move, total
        kept += (total < costs[cell + at.offsets[move & 15]]) & (total <= limit)
    improved: cython.Py_ssize_t = 0
    for index in range(kept):
        move = moves[index]
        cell = (move >> 4) + at.offsets[move & 15]
        # Two moves of one batch may lead to the same cell.
        if totals[index] < costs[cell]:
            costs[cell] = totals[index]
            marks[cell] = marks[cell] & (TARGET | SETTLED) | (move & 15) + 1
            moves[improved] = cell
            improved += 1
    return improved


@cython.final
@cython.cclass
class Frontier:
    """Cells that wait to be settled. One that has improved is in here more than once."""

    heap: cython.pointer[Heap]
    # The window starts at cost `base`, and a cost of 1 spans `per_width` buckets.
    base: cython.double
    per_width: cython.double
    current: cython.Py_ssize_t
    chunks_in_use: cython.Py_ssize_t
    # For each bucket, where in `pool` its next cell goes; 0 if it is empty.
    tops: cython.uint[1024]
    pool: cython.p_uint
    pool_used: cython.Py_ssize_t
    pool_size: cython.Py_ssize_t
    # The end of the first free chunk, or 0.
    spare: cython.Py_ssize_t

    def __dealloc__(self) -> None:
        free(self.pool)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def has_more(self) -> cython.bint:
        return self.chunks_in_use > 0 or self.heap.count > 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add(self, cell: cython.Py_ssize_t, cost: cython.double) -> cython.int:
        # Without a width this is inf or NaN, and either fails the test.
        place: cython.double = (cost - self.base) * self.per_width
        if not place < _BUCKETS:
            return heap_push(self.heap, cost, cell)
        bucket: cython.Py_ssize_t = max(cython.cast(cython.Py_ssize_t, place), self.current)
        top: cython.Py_ssize_t = self.tops[bucket]
        if not top & (_CHUNK - 1):
            top = self._new_chunk(top)
        self.pool[top] = cell
        self.tops[bucket] = top + 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _new_chunk(self, below: cython.Py_ssize_t) -> cython.Py_ssize_t:
        start: cython.Py_ssize_t = self.spare - _CHUNK
        if self.spare:
            self.spare = self.pool[start]
        else:
            if self.pool_used == self.pool_size:
                size: cython.Py_ssize_t = 2 * self.pool_size + 16 * _CHUNK
                resize(cython.address(self.pool), 4 * size)
                self.pool_size = size
            start = self.pool_used
            self.pool_used += _CHUNK
        self.pool[start] = below
        self.chunks_in_use += 1
        return start + 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def take(self, batch: cython.p_int, marks: cython.p_uchar) -> cython.Py_ssize_t:
        """Settle some of the cheapest cells, and put those that are new into `batch`."""
        if not self.chunks_in_use:
            self.base, self.current = self.heap.entries[0].key, 0
            first: cython.Py_ssize_t = heap_pop(self.heap)
            if marks[first] & SETTLED:
                return 0
            while self.heap.count:
                cost: cython.double = self.heap.entries[0].key
                if not (cost - self.base) * self.per_width < _BUCKETS:
                    break
                self.add(heap_pop(self.heap), cost)
            batch[0] = first
            marks[first] |= SETTLED
            return 1
        while not self.tops[self.current]:
            self.current += 1
        pool: cython.p_uint = self.pool
        top: cython.Py_ssize_t = self.tops[self.current]
        start: cython.Py_ssize_t = (top - 1) & -_CHUNK
        count: cython.Py_ssize_t = 0
        index: cython.Py_ssize_t
        for index in range(start + 1, top):
            cell: cython.Py_ssize_t = pool[index]
            batch[count] = cell
            count += marks[cell] < SETTLED
            marks[cell] |= SETTLED
        self.tops[self.current] = pool[start]
        pool[start], self.spare = self.spare, start + _CHUNK
        self.chunks_in_use -= 1
        return count
