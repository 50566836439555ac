"""Dijkstra's search on buckets that are as wide as the cheapest move.

No cell can improve another in its own bucket, since any move costs a bucket's width or more. So all
cells in the lowest bucket are final, and need no order. That also lets them go through in batches,
one stage at a time, in loops without branches on the data.

The buckets cover a window of costs. What lies beyond waits in a heap, and when the window is empty
it moves up to the heap's least. Where a move can be free the window has no width, and this is the
classic search on a heap.
"""

import cython
from cython.cimports.gridwalk.kernels.memory import prefetch, resize
from cython.cimports.gridwalk.kernels.pulse import pace
from cython.cimports.gridwalk.routing.kernels.ground import (
    FLOAT32,
    FLOAT64,
    TOBLER,
    Ground,
    Layout,
    cost_of,
    moves_at,
)
from cython.cimports.gridwalk.routing.kernels.heap import Heap, heap_pop, heap_push
from cython.cimports.gridwalk.routing.kernels.tree import (
    SETTLED,
    TARGET,
    Tree,
    note_reached,
)
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset

_BUCKETS = cython.declare(cython.const[cython.int], 1024)
# A bucket is a stack of chunks. A chunk's first slot points to the end of the one below.
_CHUNK = cython.declare(cython.const[cython.int], 128)
# For each byte: the places of its set bits, and how many there are.
_BITS = cython.declare(cython.uchar[2048])
_BITS = [
    bit for byte in range(256) for bit in ([b for b in range(8) if byte >> b & 1] + [0] * 8)[:8]
]
_BIT_COUNTS = cython.declare(cython.uchar[256])
_BIT_COUNTS = [byte.bit_count() for byte in range(256)]

Batch = cython.struct(
    count=cython.Py_ssize_t,
    cells=cython.int[128],
    # The moves to try, each as its cell's place in `cells` and a direction.
    move_count=cython.Py_ssize_t,
    places=cython.uchar[2048],
    directions=cython.uchar[2048],
    totals=cython.double[2048],
    improves=cython.uchar[2048],
)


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
            prefetch(marks + pool[index])
        for index in range(start + 1, top):
            cell: cython.Py_ssize_t = pool[index]
            batch[count] = cell
            count += marks[cell] < SETTLED
            marks[cell] |= SETTLED
        self.tops[self.current] = pool[start]
        pool[start], self.spare = self.spare, start + _CHUNK
        self.chunks_in_use -= 1
        return count


def search(
    ground: Ground, tree: Tree, wanted: cython.Py_ssize_t, limit: cython.double
) -> cython.Py_ssize_t:
    """Grow `tree` up to `limit`, or until `wanted` targets are in it. Returns the nearest or -1."""
    layout: Layout = ground.layout
    at: cython.pointer[Layout] = cython.address(layout)
    width: cython.double = INFINITY
    index: cython.Py_ssize_t
    for index in range(at.directions):
        width = min(width, at.least[index])
    frontier: Frontier = Frontier()
    frontier.heap = cython.address(tree.heap)
    frontier.per_width = 1 / width if width > 0 else INFINITY

    space = cython.declare(Batch)
    batch: cython.pointer[Batch] = cython.address(space)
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
            batch.count = frontier.take(batch.cells, tree.marks)
            for index in range(batch.count):
                cell: cython.Py_ssize_t = batch.cells[index]
                _fetch_around(at, tree.costs, cell)
                if tree.marks[cell] & TARGET:
                    wanted -= 1
                    if nearest < 0 or tree.costs[cell] < tree.costs[nearest]:
                        nearest = cell
            _list_moves(at, tree.costs, width, batch)
            _price_moves(at, tree.costs, limit, batch)
            _make_moves(at, tree, frontier, batch)
            settled += batch.count
            pace(cython.address(due), 4 * settled, 4 * at.size)
    return nearest


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _fetch_around(
    at: cython.pointer[Layout], costs: cython.p_double, cell: cython.Py_ssize_t
) -> cython.void:
    """The frontier outgrows the cache, and the later stages would wait for each row in turn."""
    heights = cython.cast(cython.p_char, at.heights)
    row: cython.int
    prefetch(at.moves + cell)
    for row in range(-1, 2):
        near: cython.Py_ssize_t = min(max(cell + row * at.width, 0), at.size - 1)
        prefetch(costs + near)
        if at.cost_kind >= TOBLER and FLOAT32 <= at.height_kind <= FLOAT64:
            prefetch(heights + near * (4 if at.height_kind == FLOAT32 else 8))
        if at.friction:
            prefetch(at.friction + near)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _list_moves(
    at: cython.pointer[Layout],
    costs: cython.p_double,
    width: cython.double,
    batch: cython.pointer[Batch],
) -> cython.void:
    """List the moves that would improve their far end if they were as cheap as can be."""
    hopeful = cython.declare(cython.uchar[128])
    listed: cython.Py_ssize_t = 0
    first: cython.int
    index: cython.Py_ssize_t
    d: cython.int
    for first in range(0, at.directions, 8):
        for index in range(batch.count):
            cell: cython.Py_ssize_t = batch.cells[index]
            allowed: cython.Py_ssize_t = moves_at(at, cell) >> first & 255
            at_best: cython.double = costs[cell] + width
            bits: cython.uint = 0
            if allowed == 255:
                for d in range(7, -1, -1):
                    bits = 2 * bits + (costs[cell + at.offsets[first + d]] > at_best)
            else:
                for d in range(min(at.directions, 8)):
                    # A forbidden move looks at the cell itself, which it cannot improve.
                    offset: cython.Py_ssize_t = at.offsets[first + d] & -(allowed >> d & 1)
                    bits |= (costs[cell + offset] > at_best) << d
            hopeful[index] = bits
        start: cython.Py_ssize_t = listed
        for index in range(batch.count):
            memset(batch.places + listed, index, 8)
            memcpy(batch.directions + listed, _BITS + 8 * hopeful[index], 8)
            listed += _BIT_COUNTS[hopeful[index]]
        if first:
            for index in range(start, listed):
                batch.directions[index] += first
    batch.move_count = listed


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _price_moves(
    at: cython.pointer[Layout],
    costs: cython.p_double,
    limit: cython.double,
    batch: cython.pointer[Batch],
) -> cython.void:
    index: cython.Py_ssize_t
    for index in range(batch.move_count):
        cell: cython.Py_ssize_t = batch.cells[batch.places[index]]
        d: cython.int = batch.directions[index]
        total: cython.double = costs[cell] + cost_of(at, cell, d)
        batch.totals[index] = total
        batch.improves[index] = (total < costs[cell + at.offsets[d]]) & (total <= limit)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _make_moves(
    at: cython.pointer[Layout], tree: Tree, frontier: Frontier, batch: cython.pointer[Batch]
) -> cython.int:
    costs: cython.p_double = tree.costs
    marks: cython.p_uchar = tree.marks
    chosen = cython.declare(cython.ushort[2048])
    count: cython.Py_ssize_t = 0
    index: cython.Py_ssize_t
    for index in range(batch.move_count):
        chosen[count] = index
        count += batch.improves[index]
    for index in range(count):
        move: cython.Py_ssize_t = chosen[index]
        d: cython.int = batch.directions[move]
        cell: cython.Py_ssize_t = batch.cells[batch.places[move]] + at.offsets[d]
        total: cython.double = batch.totals[move]
        # Two moves of one batch may lead to the same cell.
        if total < costs[cell]:
            costs[cell] = total
            marks[cell] = marks[cell] & (TARGET | SETTLED) | d + 1
            frontier.add(cell, total)
            note_reached(tree, cell)
    return 0
