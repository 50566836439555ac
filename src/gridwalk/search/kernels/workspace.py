"""What one search writes to: a tree, a heap, and the list of the cells that it has visited.

Routes borrow a workspace and clear only the cells in that list, so a short query costs what it
visits, whatever the size of the map.
"""

from cython import address, bint, cast, cclass, final, pointer, sizeof
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import allocate, data_of
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.search.kernels.graph import GridGraph
from cython.cimports.gridwalk.search.kernels.tree import SOURCE, TARGET, Tree
from cython.cimports.gridwalk.search.kernels.workspace import WIPE_SHARE
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int32_t, uint8_t
from cython.cimports.libc.stdlib import free


@final
@cclass
class Workspace:
    def __init__(self, grid: GridGraph, reusable: bint) -> None:
        self.tree = Tree(grid.graph.width, grid.graph.height)
        self.costs, self.marks = self.tree.costs, self.tree.marks
        # Breadth-first search uses this list as its queue, and writes one place ahead.
        self.visited_memory = allocate(grid.graph.size + 1, sizeof(int32_t))
        self.visited = cast(pointer[int32_t], self.visited_memory.data)
        self.visited_limit = grid.graph.size // WIPE_SHARE if reusable else 0

    def __dealloc__(self) -> None:
        free(self.heap.entries)

    def seed(self, grid: GridGraph, sources: object, targets: object) -> None:
        """Begin a search on a clear workspace. Blocked cells are passed over."""
        blocked: pointer[uint8_t] = grid.graph.blocked
        checked: Index = 0
        index: Index
        count: Index = len(sources)
        cells = cast(pointer[int32_t], data_of(sources, count * sizeof(int32_t)))
        for index in range(count):
            cell: int32_t = cells[index]
            if not blocked[cell] and not self.marks[cell]:
                self.costs[cell], self.marks[cell] = 0, SOURCE
                self.visited[self.visited_count] = cell
                self.visited_count += 1
            check_every(address(checked), index, 0)
        self.source_count = self.visited_count
        self.targets, self.target_count = targets, 0
        count, checked = len(targets), 0
        cells = cast(pointer[int32_t], data_of(targets, count * sizeof(int32_t)))
        for index in range(count):
            cell = cells[index]
            if not blocked[cell] and not self.marks[cell] & TARGET:
                self.marks[cell] |= TARGET
                self.target_count += 1
            check_every(address(checked), index, 0)

    def clear(self) -> None:
        count: Index = len(self.targets)
        checked: Index = 0
        index: Index
        if max(self.visited_count, count) > self.visited_limit:
            self.tree.wipe()
        else:
            for index in range(self.visited_count):
                self.costs[self.visited[index]], self.marks[self.visited[index]] = INFINITY, 0
                check_every(address(checked), index, 0)
            cells = cast(pointer[int32_t], data_of(self.targets, count * sizeof(int32_t)))
            for index in range(count):
                self.marks[cells[index]] = 0
        self.visited_count = self.heap.count = 0
