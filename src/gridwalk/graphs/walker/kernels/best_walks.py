"""Passes over a finished search: its costs, its goals, and all of its best walks.

The last move of a best walk to a node comes from its parent, or is one of its ties that is still
as cheap as the node's cost. So the best walks are found by following those backwards.
"""

from cython import (
    address,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    inline,
    p_char,
    pointer,
    sizeof,
    void,
)
from cython.cimports.gridwalk.graphs.walker.kernels.graph import NONE, Tie, Visit
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import (
    Block,
    allocate,
    allocate_lazy_zeros,
    allocate_zeros,
    data_of,
)
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int32_t, uint8_t

from gridwalk.graphs.walker.kernels.search import trace

_WORK_A_VISIT = declare(Index, 256)


@final
@cclass
class Visits:
    """The visits and ties from `Searcher.explore`, and queries on them."""

    arguments: tuple
    visits: pointer[Visit]
    count: Index
    ties: pointer[Tie]
    tie_count: Index
    size: Index
    state_bits: int32_t
    tolerance: double

    def __init__(
        self, visits: bytes, ties: bytes, size: Index, state_bits: int32_t, tolerance: double
    ) -> None:
        self.arguments = visits, ties, size, state_bits, tolerance
        self.visits, self.count = (
            cast(pointer[Visit], cast(p_char, visits)),
            len(visits) // sizeof(Visit),
        )
        self.ties, self.tie_count = cast(pointer[Tie], cast(p_char, ties)), len(ties) // sizeof(Tie)
        self.size, self.state_bits, self.tolerance = size, state_bits, tolerance

    def __reduce__(self) -> tuple:
        return Visits, self.arguments

    @cfunc
    @inline
    @exceptval(check=False)
    def _cell(self, visit: Index) -> Index:
        return self.visits[visit].node >> self.state_bits

    def least_costs(self) -> Block:
        """Each cell's least cost over all states."""
        block: Block = allocate(self.size, sizeof(double))
        costs = cast(pointer[double], block.data)
        index: Index
        for index in range(self.size):
            costs[index] = INFINITY
        for index in range(self.count):
            costs[self._cell(index)] = min(costs[self._cell(index)], self.visits[index].cost)
        return block

    def best_ends(self, goals: object, accepts: object) -> tuple:
        """The least cost at a goal in a state that `accepts(number)`, and the visits with it."""
        memory: Block = allocate_lazy_zeros(self.size)
        is_goal = cast(pointer[uint8_t], memory.data)
        count: Index = len(goals)
        cells = cast(pointer[int32_t], data_of(goals, count * sizeof(int32_t)))
        index: Index
        for index in range(count):
            is_goal[cells[index]] = True
        least: double = INFINITY
        ends = []
        for index in range(self.count):
            if is_goal[self._cell(index)] and self.visits[index].cost <= least * self.tolerance:
                if accepts is None or accepts(self.visits[index].node & (1 << self.state_bits) - 1):
                    ends.append((self.visits[index].cost, index))
                    least = min(least, self.visits[index].cost)
        ends.sort()
        return least, [end for cost, end in ends if cost <= least * self.tolerance]

    def trace(self, end: Index) -> list:
        return trace(self.arguments[0], end, self.state_bits)

    def cells_on_best(self, ends: list) -> Block:
        """A byte for each cell: whether a best walk to the visits `ends` passes through it."""
        block: Block = allocate_zeros(self.size, 1)
        walks: _BestWalks = _BestWalks(self, ends)
        index: Index
        for index in range(walks.count):
            cast(pointer[uint8_t], block.data)[self._cell(walks.useful[index])] = True
        return block

    def ways(self, ends: list) -> int | None:
        """How many best walks end there, or None if a free cycle makes them endless.

        This is Kahn's topological sort, from the ends back. Counts are Python's integers.
        """
        walks: _BestWalks = _BestWalks(self, ends)
        onwards, ready, total = dict.fromkeys(ends, 1), [], 0
        visit: Index
        origin: Index
        for visit in ends:
            walks.leads[visit] -= 1
            if not walks.leads[visit]:
                ready.append(visit)
        done: Index = 0
        checked: Index = 0
        while ready:
            visit = ready.pop()
            ways = onwards.pop(visit)
            if self.visits[visit].parent == NONE:
                total += ways
            for origin in walks.origins(visit):
                onwards[origin] = onwards.get(origin, 0) + ways
                walks.leads[origin] -= 1
                if not walks.leads[origin]:
                    ready.append(origin)
            done += 1
            check_every(address(checked), _WORK_A_VISIT * done, _WORK_A_VISIT * walks.count)
        return total if done == walks.count else None


@final
@cclass
class _BestWalks:
    """The visits on best walks to some ends, and how many ways lead on: moves, or stopping."""

    found: Visits
    memory: tuple
    # Each visit's ties as a linked list. They count from 1, and 0 ends a list.
    firsts: pointer[Index]
    siblings: pointer[Index]
    leads: pointer[int32_t]
    useful: pointer[int32_t]
    count: Index

    def __init__(self, found: Visits, ends: list) -> None:
        firsts: Block = allocate_lazy_zeros(found.count * sizeof(Index))
        siblings: Block = allocate(found.tie_count + 1, sizeof(Index))
        leads: Block = allocate_lazy_zeros(found.count * sizeof(int32_t))
        useful: Block = allocate(found.count, sizeof(int32_t))
        self.found, self.memory = found, (firsts, siblings, leads, useful)
        self.firsts, self.siblings = (
            cast(pointer[Index], firsts.data),
            cast(pointer[Index], siblings.data),
        )
        self.leads, self.useful = (
            cast(pointer[int32_t], leads.data),
            cast(pointer[int32_t], useful.data),
        )
        index: Index
        for index in range(found.tie_count):
            tie: Tie = found.ties[index]
            if tie.cost <= found.visits[tie.visit].cost * found.tolerance:
                self.siblings[index + 1], self.firsts[tie.visit] = self.firsts[tie.visit], index + 1
        for index in ends:
            self._lead_on(index)
        head: Index = 0
        checked: Index = 0
        while head < self.count:
            for index in self.origins(self.useful[head]):
                self._lead_on(index)
            head += 1
            check_every(address(checked), _WORK_A_VISIT * head, 0)

    @cfunc
    @inline
    @exceptval(check=False)
    def _lead_on(self, visit: Index) -> void:
        if not self.leads[visit]:
            self.useful[self.count] = visit
            self.count += 1
        self.leads[visit] += 1

    @cfunc
    def origins(self, visit: Index) -> set:
        """Where the best walks to a visit come from. Two moves with one outcome make one walk."""
        origins = set()
        if self.found.visits[visit].parent != NONE:
            origins.add(self.found.visits[visit].parent)
        tie: Index = self.firsts[visit]
        while tie:
            origins.add(self.found.ties[tie - 1].origin)
            tie = self.siblings[tie]
        return origins
