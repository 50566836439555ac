"""The search over cells and states: breadth-first, or Dijkstra's on Dial's buckets or a heap.

Each node that is reached gets a `Visit` at the end of one list, which is also the search's result.
Only the map from nodes to that list is as large as the graph, and only what was used of it is
cleared. So a search costs what it visits.
"""

from cython import (
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    gil,
    inline,
    nogil,
    p_char,
    pointer,
    sizeof,
    void,
)
from cython.cimports.gridwalk.graphs.walker.kernels.graph import (
    NONE,
    Exits,
    Graph,
    Move,
    StateGraph,
    Tie,
    Visit,
    exits_of,
    follow_next,
    has_next,
)
from cython.cimports.gridwalk.graphs.walker.kernels.search import (
    ACCEPTED,
    BATCH,
    FIFO,
    FIRST_CAPACITY,
    HEAP,
    MOST_RESERVED,
    REJECTED,
    RING,
    UNASKED,
)
from cython.cimports.gridwalk.native.heap import Heap, heap_pop, heap_push
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import (
    Block,
    allocate,
    allocate_lazy_zeros,
    allocate_zeros,
    data_of,
    malloc_for_grids,
    prefetch,
    resize,
)
from cython.cimports.gridwalk.native.ring import (
    RING_SIZE,
    Ring,
    ring_add,
    ring_clear,
    ring_has_equal,
    ring_take,
)
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset


@final
@cclass
class Searcher:
    """Serves one search at a time. After an exception it is dropped, not used again."""

    source = declare(StateGraph, visibility="readonly")
    graph: Graph
    memory: tuple
    own_kinds: Block
    # For each node, its index in `visits` plus 1; or 0.
    places: pointer[int32_t]
    visits: pointer[Visit]
    count: Index
    capacity: Index
    ties: pointer[Tie]
    tie_count: Index
    tie_capacity: Index
    queue: int32_t
    ring: Ring
    heap: Heap
    is_goal: pointer[uint8_t]
    verdicts: pointer[uint8_t]
    accepts: object
    # Costs are equal if neither is more than `tolerance` times the other.
    tolerance: double
    highest: double

    def __init__(self, source: StateGraph) -> None:
        self.source, self.graph, table = source, source.graph, source.table
        nodes: Index = self.graph.size << self.graph.state_bits
        places: Block = (
            allocate_zeros(nodes, sizeof(int32_t))
            if nodes <= MOST_RESERVED
            else allocate_lazy_zeros(nodes * sizeof(int32_t))
        )
        is_goal: Block = allocate_lazy_zeros(self.graph.size)
        verdicts: Block = allocate(self.graph.states, 1)
        self.memory, self.places = (places, is_goal, verdicts), cast(pointer[int32_t], places.data)
        self.is_goal = cast(pointer[uint8_t], is_goal.data)
        self.verdicts = cast(pointer[uint8_t], verdicts.data)
        reserved: Index = min(self.graph.size * self.graph.states, cast(Index, MOST_RESERVED))
        self.visits = cast(pointer[Visit], malloc_for_grids(reserved * sizeof(Visit)))
        self.capacity, self.tolerance = reserved if self.visits else 0, table.tolerance
        self.queue = RING if table.is_integer and table.max_cost < RING_SIZE else HEAP
        if table.min_cost == table.max_cost:
            self.queue = FIFO

    def __dealloc__(self) -> None:
        free(self.visits)
        free(self.ties)
        free(self.ring.links)
        free(self.heap.entries)

    def explore(self, starts: object, state: Index, patches: dict, limit: double) -> tuple:
        """The visits and ties within the limit, and the highest cost. `patches` changes kinds."""
        self._run(starts, state, patches, limit, False)
        ties = cast(p_char, self.ties)[: self.tie_count * sizeof(Tie)] if self.tie_count else b""
        return cast(p_char, self.visits)[: self.count * sizeof(Visit)], ties, self.highest

    def route(
        self, starts: object, state: Index, goals: object, accepts: object, patches: dict
    ) -> list:
        """The way to the nearest goal in a state that `accepts(number)`; empty if there is none."""
        self.accepts = accepts
        memset(self.verdicts, ACCEPTED if accepts is None else UNASKED, self.graph.states)
        _mark(self.is_goal, goals, True)
        end: Index = self._run(starts, state, patches, INFINITY, True)
        _mark(self.is_goal, goals, False)
        self.accepts = None
        return _trace(self.visits, end, self.graph.state_bits)

    def cells_reached(self, goals: object) -> tuple[int, bool]:
        """How many cells the latest search has reached, and whether a goal is among them."""
        # The flags for goals are borrowed.
        cells: Index = 0
        index: Index
        for index in range(self.count):
            cells += not self.is_goal[self.visits[index].node >> self.graph.state_bits]
            self.is_goal[self.visits[index].node >> self.graph.state_bits] = True
        has_goal: bint = False
        for index in goals:
            has_goal |= self.is_goal[index]
        for index in range(self.count):
            self.is_goal[self.visits[index].node >> self.graph.state_bits] = False
        return cells, has_goal

    @cfunc
    @exceptval(-2, check=False)
    def _run(
        self, starts: object, state: Index, patches: dict, limit: double, has_goals: bint
    ) -> Index:
        size: Index = (self.graph.size * self.graph.moves + self.graph.links) * sizeof(int32_t)
        if patches and self.own_kinds is None:
            self.own_kinds = allocate(size, 1)
            self.graph.kind_at = cast(
                pointer[int32_t], memcpy(self.own_kinds.data, self.graph.kind_at, size)
            )
        index: Index
        for index, kind in patches.items():
            self.graph.kind_at[index] = kind
        self.count = self.tie_count = self.heap.count = 0
        ring_clear(address(self.ring))
        total: Index = len(starts)
        cells = cast(pointer[int32_t], data_of(starts, total * sizeof(int32_t)))
        end: Index
        with nogil:
            for index in range(total):
                node: Index = cast(Index, cells[index]) << self.graph.state_bits | state
                if not self.places[node]:
                    self._add_visit(node, 0, NONE)
            if self.queue == FIFO:
                end = self._breadth_first(limit, has_goals)
            else:
                end = self._cheapest_first(limit, has_goals)
            for index in range(self.count):
                self.places[self.visits[index].node] = 0
        for index in patches:
            self.graph.kind_at[index] = self.source.graph.kind_at[index]
        return end

    @cfunc
    @nogil
    @exceptval(-2, check=False)
    def _breadth_first(self, limit: double, has_goals: bint) -> Index:
        """Where every move costs the same, the list of visits is its own queue."""
        graph: Graph = self.graph
        places: pointer[int32_t] = self.places
        move = declare(Move)
        current: Index = 0
        checked: Index = 0
        while current < self.count:
            visit: Visit = self.visits[current]
            cell: Index = visit.node >> graph.state_bits
            state: Index = visit.node & (1 << graph.state_bits) - 1
            if has_goals and self.is_goal[cell] and self._is_accepted(state):
                return current
            exits: Exits = exits_of(address(graph), cell, state)
            while has_next(address(exits)):
                if follow_next(address(graph), address(exits), address(move)):
                    cost: double = visit.cost + move.cost
                    if not places[move.node]:
                        if cost <= limit:
                            self._add_visit(move.node, cost, current)
                    elif not has_goals and cost == self.visits[places[move.node] - 1].cost:
                        self._note_tie(places[move.node] - 1, current, cost)
            current += 1
            check_every(address(checked), current * (1 + graph.moves), 0)
        self.highest = self.visits[current - 1].cost
        return NONE

    @cfunc
    @nogil
    @exceptval(-2, check=False)
    def _cheapest_first(self, limit: double, has_goals: bint) -> Index:
        """Nodes of one cost go through in batches, a stage at a time, so that loads can overlap."""
        graph: Graph = self.graph
        taken = declare(int32_t[BATCH])
        moves = declare(Move[BATCH])
        origins = declare(int32_t[BATCH])
        work: Index = 0
        checked: Index = 0
        index: Index
        for index in range(self.count):
            self._queue(index, 0)
        while self.ring.count + self.heap.count > 0:
            count: Index = self._take(taken)
            listed: Index = 0
            for index in range(count):
                cell: Index = self.visits[taken[index]].node >> graph.state_bits
                state: Index = self.visits[taken[index]].node & (1 << graph.state_bits) - 1
                if has_goals and self.is_goal[cell] and self._is_accepted(state):
                    return taken[index]
                exits: Exits = exits_of(address(graph), cell, state)
                while has_next(address(exits)):
                    if listed == BATCH:
                        listed = self._relax(moves, origins, listed, limit, not has_goals)
                    origins[listed] = taken[index]
                    listed += follow_next(address(graph), address(exits), moves + listed)
            self._relax(moves, origins, listed, limit, not has_goals)
            work += (1 + count) * (1 + graph.moves)
            check_every(address(checked), work, 0)
        return NONE

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def _take(self, taken: pointer[int32_t]) -> Index:
        """Take some of the cheapest visits, and say how many. `highest` becomes their cost."""
        count: Index = 0
        cost: double
        while True:
            if self.queue == HEAP:
                cost = self.heap.entries[0].key
                taken[count] = heap_pop(address(self.heap))
            else:
                taken[count] = ring_take(address(self.ring))
                cost = self.ring.cost
            # A visit that has become cheaper since it was queued is in the queue twice.
            count += cost == self.visits[taken[count]].cost
            if count == BATCH or not ring_has_equal(address(self.ring)):
                break
        self.highest = cost if count else self.highest
        return count

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def _relax(
        self,
        moves: pointer[Move],
        origins: pointer[int32_t],
        count: Index,
        limit: double,
        notes_ties: bint,
    ) -> Index:
        """Make moves from the visits that were last taken. Returns 0, as none is left."""
        found = declare(int32_t[BATCH])
        index: Index
        for index in range(count):
            found[index] = self.places[moves[index].node]
        for index in range(count):
            prefetch(self.visits + max(found[index] - 1, 0))
        for index in range(count):
            cost: double = self.highest + moves[index].cost
            # An earlier move of this batch may have reached the node.
            place: Index = self.places[moves[index].node] - 1
            if place == NONE:
                if cost <= limit:
                    self._queue(self._add_visit(moves[index].node, cost, origins[index]), cost)
                continue
            visit: pointer[Visit] = self.visits + place
            if cost < visit.cost:
                if notes_ties and visit.cost <= cost * self.tolerance:
                    self._note_tie(place, visit.parent, visit.cost)
                visit.cost, visit.parent = cost, origins[index]
                self._queue(place, cost)
            elif notes_ties and cost <= visit.cost * self.tolerance:
                self._note_tie(place, origins[index], cost)
        return 0

    @cfunc
    @inline
    @nogil
    @exceptval(-1, check=False)
    def _queue(self, visit: Index, cost: double) -> int32_t:
        if self.queue == RING:
            return ring_add(address(self.ring), visit, cast(int64_t, cost))
        return heap_push(address(self.heap), cost, visit)

    @cfunc
    @inline
    @nogil
    @exceptval(-1, check=False)
    def _add_visit(self, node: Index, cost: double, parent: Index) -> Index:
        place: Index = self.count
        if place == self.capacity:
            resize(address(self.visits), (2 * place + FIRST_CAPACITY) * sizeof(Visit))
            self.capacity = 2 * place + FIRST_CAPACITY
        self.count = self.places[node] = place + 1
        self.visits[place].node, self.visits[place].cost, self.visits[place].parent = (
            node,
            cost,
            parent,
        )
        return place

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def _note_tie(self, visit: Index, origin: Index, cost: double) -> int32_t:
        if self.tie_count == self.tie_capacity:
            resize(address(self.ties), (2 * self.tie_count + FIRST_CAPACITY) * sizeof(Tie))
            self.tie_capacity = 2 * self.tie_count + FIRST_CAPACITY
        tie: pointer[Tie] = self.ties + self.tie_count
        tie.visit, tie.origin, tie.cost = visit, origin, cost
        self.tie_count += 1
        return 0

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def _is_accepted(self, state: Index) -> bint:
        """Call the user's test, but only for states in which a goal is reached."""
        if self.verdicts[state] == UNASKED:
            with gil:
                self.verdicts[state] = ACCEPTED if self.accepts(state) else REJECTED
        return self.verdicts[state] == ACCEPTED


def trace(visits: bytes, end: Index, state_bits: int32_t) -> list:
    """The cell, state and cost of each node from a start to the visit `end`."""
    return _trace(cast(pointer[Visit], cast(p_char, visits)), end, state_bits)


@cfunc
def _trace(visits: pointer[Visit], end: Index, state_bits: int32_t) -> list:
    nodes = []
    while end != NONE:
        cell: Index = visits[end].node >> state_bits
        nodes.append((cell, visits[end].node - (cell << state_bits), visits[end].cost))
        end = visits[end].parent
    nodes.reverse()
    return nodes


@cfunc
def _mark(flags: pointer[uint8_t], cells: object, value: bint) -> void:
    count: Index = len(cells)
    numbers = cast(pointer[int32_t], data_of(cells, count * sizeof(int32_t)))
    index: Index
    for index in range(count):
        flags[numbers[index]] = value
