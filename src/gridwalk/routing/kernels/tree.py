"""The tree that a search grows: for each cell, its cost and the move that reached it.

A field keeps its tree as its result. Routes borrow one and clear only the cells in its log, so a
short query costs what it visits, whatever the size of the map.
"""

from array import array

import cython
from cython.cimports.cpython import array as c_array
from cython.cimports.gridwalk.kernels.memory import Block, address, allocate
from cython.cimports.gridwalk.kernels.pulse import PULSE_EVERY, pace
from cython.cimports.gridwalk.routing.kernels.ground import Ground
from cython.cimports.gridwalk.routing.kernels.tree import ARRIVAL, SOURCE, TARGET
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset

_NO_CELLS = cython.declare(c_array.array, array("i"))


@cython.cfunc
def new_cells(count: cython.Py_ssize_t, data: cython.pp_int) -> object:
    cells: c_array.array = c_array.clone(_NO_CELLS, count, False)
    data[0] = cells.data.as_ints
    return cells


@cython.final
@cython.cclass
class Tree:
    def __init__(self, ground: Ground, reusable: cython.bint) -> None:
        self.size, self.offsets = ground.layout.size, ground.layout.offsets
        margin: cython.Py_ssize_t = 2 * ground.layout.width + 2
        self.cost_memory = allocate(self.size, 8)
        self.mark_memory = allocate(self.size + 2 * margin, 1)
        # Breadth-first search queues in the log, and writes one place ahead.
        self.log_memory = allocate(self.size + 1, 4)
        self.costs = cython.cast(cython.p_double, self.cost_memory.data)
        self.marks = cython.cast(cython.p_uchar, self.mark_memory.data) + margin
        memset(self.marks - margin, 0, margin)
        memset(self.marks + self.size, 0, margin)
        self.log = cython.cast(cython.p_int, self.log_memory.data)
        # Past this many cells it is quicker to wipe everything.
        self.log_limit = self.size // 8 if reusable else 0
        self._wipe()

    def __dealloc__(self) -> None:
        free(self.heap.entries)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def _wipe(self) -> cython.int:
        costs: cython.p_double = self.costs
        due: cython.Py_ssize_t = 0
        start: cython.Py_ssize_t = 0
        cell: cython.Py_ssize_t
        with cython.nogil:
            while start < self.size:
                pace(cython.address(due), start, 0)
                stop: cython.Py_ssize_t = min(start + 4 * PULSE_EVERY, self.size)
                for cell in range(start, stop):
                    costs[cell] = INFINITY
                memset(self.marks + start, 0, stop - start)
                start = stop
        return 0

    def plant(self, ground: Ground, sources: object, targets: object) -> None:
        """Begin a search on a clear tree. Blocked cells are passed over."""
        blocked: cython.p_const_uchar = ground.layout.blocked
        due: cython.Py_ssize_t = 0
        index: cython.Py_ssize_t
        count: cython.Py_ssize_t = len(sources)
        cells = cython.cast(cython.p_int, address(sources, 4 * count))
        for index in range(count):
            cell: cython.int = cells[index]
            if not blocked[cell] and not self.marks[cell]:
                self.costs[cell], self.marks[cell], self.log[self.logged] = 0, SOURCE, cell
                self.logged += 1
            pace(cython.address(due), index, 0)
        self.targets, self.target_count = targets, 0
        count, due = len(targets), 0
        cells = cython.cast(cython.p_int, address(targets, 4 * count))
        for index in range(count):
            cell = cells[index]
            if not blocked[cell] and not self.marks[cell] & TARGET:
                self.marks[cell] |= TARGET
                self.target_count += 1
            pace(cython.address(due), index, 0)

    def clear(self) -> None:
        count: cython.Py_ssize_t = len(self.targets)
        due: cython.Py_ssize_t = 0
        index: cython.Py_ssize_t
        if max(self.logged, count) > self.log_limit:
            self._wipe()
        else:
            for index in range(self.logged):
                self.costs[self.log[index]], self.marks[self.log[index]] = INFINITY, 0
                pace(cython.address(due), index, 0)
            cells = cython.cast(cython.p_int, address(self.targets, 4 * count))
            for index in range(count):
                self.marks[cells[index]] = 0
        self.logged = self.heap.count = 0

    def finish(self) -> None:
        """Give back what only a search needs."""
        self.log_memory, self.log = None, cython.NULL
        free(self.heap.entries)
        self.heap.entries, self.heap.count, self.heap.capacity = cython.NULL, 0, 0

    def arrays(self) -> tuple[bytes, bytes]:
        return bytes(self.cost_memory), cython.cast(cython.p_char, self.marks)[: self.size]

    def restore(self, costs: bytes, marks: bytes) -> None:
        memcpy(self.costs, address(costs, 8 * self.size), 8 * self.size)
        memcpy(self.marks, address(marks, self.size), self.size)
        self.finish()

    def cost_at(self, cell: cython.Py_ssize_t) -> float:
        return self.costs[cell]

    def cheapest_where(self, codes: bytes, wanted: cython.uchar) -> int:
        """The cheapest reached cell that has the code `wanted`, or -1."""
        at = cython.cast(cython.p_uchar, address(codes, self.size))
        best: cython.Py_ssize_t = -1
        least: cython.double = INFINITY
        marks: cython.p_uchar = self.marks
        start: cython.Py_ssize_t
        cell: cython.Py_ssize_t
        for start in range(0, self.size, 32):
            stop: cython.Py_ssize_t = min(start + 32, self.size)
            # Few cells qualify, and a whole block is tested at once.
            found: cython.uchar = stop < start + 32
            for cell in range(0 if found else 32):
                found |= (at[start + cell] == wanted) & (marks[start + cell] != 0)
            for cell in range(start, stop if found else start):
                if at[cell] == wanted and self.costs[cell] < least:
                    best, least = cell, self.costs[cell]
        return best

    def path(self, end: cython.Py_ssize_t, towards_source: cython.bint) -> array:
        """The cells between a source and a reached cell."""
        # Each step waits for the one before, so the first ones are kept and not walked again.
        kept = cython.declare(cython.int[1024])
        count: cython.Py_ssize_t = 1
        due: cython.Py_ssize_t = 0
        cell: cython.Py_ssize_t = end
        kept[0] = cell
        while self.marks[cell] & ARRIVAL != SOURCE:
            cell -= self.offsets[(self.marks[cell] & ARRIVAL) - 1]
            if count < 1024:
                kept[count] = cell
            count += 1
            pace(cython.address(due), count, 0)
        data: cython.p_int = cython.NULL
        cells = new_cells(count, cython.address(data))
        index: cython.Py_ssize_t
        due = 0
        for index in range(count):
            if index < 1024:
                cell = kept[index]
            else:
                cell -= self.offsets[(self.marks[cell] & ARRIVAL) - 1]
                pace(cython.address(due), index, 0)
            data[index if towards_source else count - 1 - index] = cell
        return cells

    def nearest(self, sources: object) -> Block:
        """For each cell the index of its source, or -1. Each cell is walked over at most twice."""
        block: Block = allocate(self.size, 4)
        labels = cython.cast(cython.p_int, block.data)
        count: cython.Py_ssize_t = len(sources)
        cells = cython.cast(cython.p_int, address(sources, 4 * count))
        work: cython.Py_ssize_t = 0
        due: cython.Py_ssize_t = 0
        index: cython.Py_ssize_t
        with cython.nogil:
            for index in range(self.size):
                labels[index] = -1
                pace(cython.address(due), index, 0)
            for index in range(count - 1, -1, -1):
                if self.marks[cells[index]] & ARRIVAL == SOURCE:
                    labels[cells[index]] = index
            due = 0
            for index in range(self.size):
                pace(cython.address(due), index + work, 2 * self.size)
                if not self.marks[index] & ARRIVAL:
                    continue
                cell: cython.Py_ssize_t = index
                while labels[cell] < 0:
                    cell -= self.offsets[(self.marks[cell] & ARRIVAL) - 1]
                    work += 1
                    pace(cython.address(due), index + work, 2 * self.size)
                label: cython.int = labels[cell]
                cell = index
                while labels[cell] < 0:
                    labels[cell] = label
                    cell -= self.offsets[(self.marks[cell] & ARRIVAL) - 1]
        return block
