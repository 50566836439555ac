"""A* over a user's callbacks.

The heap is ordered by estimate, then larger cost so far, then age, so nodes are never compared. A
node is queued again whenever a cheaper path to it turns up. Some node on a cheapest path is thus
always waiting with its true cost, and if the heuristic never overestimates, it comes out before any
costlier path to the goal, whether or not the heuristic is consistent.

Costs stay Python numbers. The heap compares their nearest doubles, which is the same order, and
looks at the numbers themselves only where a tie may come from rounding.
"""

from cython import (
    NULL,
    address,
    bint,
    cast,
    ccall,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    inline,
    no_gc,
    pointer,
    sizeof,
    struct,
)
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.cpython.ref import PyObject
from cython.cimports.gridwalk.native.memory import resize
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.stdint import int32_t
from cython.cimports.libc.stdlib import free

from gridwalk.errors import InputError, LimitError, quoted

# Sums of floats that differ by no more than this factor count as equal.
FLOAT_TIE = 1 + 1e-12

Slot = struct(
    estimate=double,
    cost=double,
    # The way's index in `Queue.ways`, which is also its age.
    index=Index,
    rounded=bint,
)


@final
@no_gc
@cclass
class Way:
    """One path to a node: its last node, its cost, and the path before."""

    node: object
    key: object
    cost: object
    remaining: object
    previous: pointer[PyObject]
    beaten: bint


@final
@cclass
class Queue:
    """A binary heap of ways. It keeps them all alive, so `Way.previous` needs no reference."""

    ways: list
    slots: pointer[Slot]
    count: Index
    capacity: Index

    def __init__(self) -> None:
        self.ways = []

    def __dealloc__(self) -> None:
        free(self.slots)

    @cfunc
    def push(
        self, node: object, key: object, cost: object, remaining: object, previous: Way | None
    ) -> Way:
        way: Way = Way.__new__(Way)
        way.node, way.key, way.cost, way.remaining = node, key, cost, remaining
        if previous is not None:
            way.previous = cast(pointer[PyObject], previous)
        slot = declare(Slot)
        slot.index, slot.rounded = len(self.ways), False
        slot.estimate = _nearest_double(_estimate(way), address(slot))
        slot.cost = _nearest_double(cost, address(slot))
        self.ways.append(way)
        if self.count == self.capacity:
            resize(address(self.slots), (2 * self.count + 64) * sizeof(Slot))
            self.capacity = 2 * self.count + 64
        self.count += 1
        self._lift(self.count - 1, slot)
        return way

    @cfunc
    def pop(self) -> Way:
        slots: pointer[Slot] = self.slots
        first: Index = slots[0].index
        self.count -= 1
        hole: Index = 0
        child: Index = 1
        while child < self.count:
            child += self._before(slots + child + 1, slots + child)
            slots[hole] = slots[child]
            hole, child = child, 2 * child + 1
        self._lift(hole, slots[self.count])
        return self.ways[first]

    @cfunc
    @exceptval(-1, check=False)
    def _lift(self, hole: Index, slot: Slot) -> int32_t:
        while hole and self._before(address(slot), self.slots + (hole - 1) // 2):
            self.slots[hole] = self.slots[(hole - 1) // 2]
            hole = (hole - 1) // 2
        self.slots[hole] = slot
        return 0

    @cfunc
    @inline
    @exceptval(-1, check=False)
    def _before(self, a: pointer[Slot], b: pointer[Slot]) -> int32_t:
        if a.estimate != b.estimate:
            return a.estimate < b.estimate
        if a.rounded or b.rounded:
            mine, theirs = _estimate(self.ways[a.index]), _estimate(self.ways[b.index])
            if mine != theirs:
                return bool(mine < theirs)
        return a.cost > b.cost if a.cost != b.cost else a.index < b.index


@final
@cclass
class Search:
    """One search. With `yields_costs`, `expand` gives each neighbour together with its cost."""

    expand: object
    yields_costs: bint
    distance: object
    heuristic: object
    identifier: object
    max_nodes: Index
    expanded: Index
    goal: object
    limit: object
    queue: Queue
    # The cheapest known way to each node, by its key.
    best: dict
    # By key, the cost and the origin's key of other ways that were as cheap; or None.
    ties: dict

    def __init__(
        self,
        expand: object,
        yields_costs: bint,
        distance: object,
        heuristic: object,
        identifier: object,
        max_nodes: Index,
    ) -> None:
        self.expand, self.yields_costs, self.distance = expand, yields_costs, distance
        self.heuristic, self.identifier, self.max_nodes = heuristic, identifier, max_nodes
        self.queue, self.best = Queue(), {}

    @property
    def reached(self) -> int:
        return len(self.best)

    def path(self, start: object, goal: object) -> tuple | None:
        """The nodes and the cost of a cheapest path to a node, or to one that passes a test."""
        is_test: bint = callable(goal)
        goal_key = None if is_test else key_of(goal, self.identifier)
        self.goal = goal
        self._start_at(start)
        while self.queue.count:
            way: Way = self.queue.pop()
            if not way.beaten:
                if goal(way.node) if is_test else self.best.get(goal_key) is way:
                    return _unwind(way), way.cost
                self._expand(way)
        return None

    def explore(self, starts: list, limit: object) -> tuple:
        """The tree and the ties, as `NodeReach` keeps them."""
        self.limit, self.ties = limit, {}
        tree: dict = {}
        for start in starts:
            self._start_at(start)
        while self.queue.count:
            way: Way = self.queue.pop()
            if not way.beaten:
                if way.previous == NULL:
                    tree[way.key] = way.cost, way.node
                else:
                    tree[way.key] = way.cost, way.node, cast(Way, way.previous).key
                self._expand(way)
        return tree, self.ties

    @cfunc
    def _start_at(self, node: object) -> None:
        key = key_of(node, self.identifier)
        if key not in self.best:
            self.best[key] = self.queue.push(
                node, key, 0, _ask(self.heuristic, node, self.goal), None
            )

    @cfunc
    def _expand(self, way: Way) -> None:
        if self.expanded == self.max_nodes:
            what = "no path" if self.ties is None else "the search does not end"
            raise LimitError(f"{what} within the limit of {self.max_nodes:,} nodes (max_nodes)")
        self.expanded += 1
        node = way.node
        neighbours = self.expand(node)
        if neighbours is None:
            raise InputError(f"the neighbours of {quoted(node)} are None (expected an iterable)")
        known: Way
        for neighbour in neighbours:
            PyErr_CheckSignals()
            if self.yields_costs:
                neighbour, step = _split_edge(neighbour, node)
            else:
                step = 1 if self.distance is None else self.distance(node, neighbour)
            if type(step) is not int and type(step) is not float:
                step = _plain_number(step, "the cost of a move from", node)
            if not step >= 0:
                raise InputError(
                    f"the move from {quoted(node)} to {quoted(neighbour)} costs {step} "
                    "(expected zero or more)"
                )
            cost = way.cost + step
            key = neighbour if self.identifier is None else self.identifier(neighbour)
            try:
                known = self.best.get(key)
            except TypeError:
                raise _unhashable(key) from None
            if known is None:
                if type(cost) is float and cast(double, cost) == INFINITY:
                    continue
                if self.limit is not None and not is_tie(cost, self.limit):
                    continue
                remaining = _ask(self.heuristic, neighbour, self.goal)
            elif cost < known.cost:
                known.beaten, remaining = True, known.remaining
                self._note_tie(key, known.cost, cost, cast(Way, known.previous))
            else:
                self._note_tie(key, cost, known.cost, way)
                continue
            self.best[key] = self.queue.push(neighbour, key, cost, remaining, way)

    @cfunc
    @inline
    def _note_tie(self, key: object, cost: object, least: object, origin: Way) -> None:
        if self.ties is not None and is_tie(cost, least):
            self.ties.setdefault(key, []).append((cost, origin.key))


@ccall
def is_tie(cost: object, least: object) -> bint:
    """Whether a cost is no more than `least`, but for the rounding of floats."""
    return cost <= least or (type(cost) is float and cost / FLOAT_TIE <= least)


def _unhashable(key: object) -> InputError:
    return InputError(f"{quoted(key)} is not hashable (give an identifier that returns a key)")


def key_of(node: object, identifier: object) -> object:
    key = node if identifier is None else identifier(node)
    try:
        hash(key)
    except TypeError:
        raise _unhashable(key) from None
    return key


@cfunc
def _split_edge(edge: object, node: object) -> tuple:
    if type(edge) is tuple and len(edge) == 2:
        return edge
    try:
        neighbour, step = edge
    except (TypeError, ValueError):
        raise InputError(
            f"{quoted(edge)}, from {quoted(node)}, is not an edge (expected a neighbour and a cost)"
        ) from None
    return neighbour, step


@cfunc
def _plain_number(value: object, what: str, node: object) -> object:
    """NumPy's scalars become Python's, which neither wrap around nor lose digits."""
    if hasattr(value, "item") and getattr(value, "size", 0) == 1:
        value = value.item()
    if not hasattr(value, "__float__") or hasattr(value, "__len__") or value != value:
        raise InputError(f"{what} {quoted(node)} is {quoted(value)} (expected a number)")
    return value


@cfunc
@inline
def _ask(heuristic: object, node: object, goal: object) -> object:
    if heuristic is None:
        return 0
    remaining = heuristic(node, goal)
    if type(remaining) is not int and (type(remaining) is not float or remaining != remaining):
        remaining = _plain_number(remaining, "the heuristic of", node)
    # A negative estimate would let a costly path to the goal be popped too early.
    return remaining if remaining >= 0 else 0


@cfunc
def _unwind(way: Way) -> list:
    nodes = [way.node]
    while way.previous != NULL:
        way = cast(Way, way.previous)
        nodes.append(way.node)
    nodes.reverse()
    return nodes


@cfunc
@inline
def _nearest_double(number: object, slot: pointer[Slot]) -> double:
    if type(number) is float:
        return number
    try:
        value: double = number
    except OverflowError:
        value = INFINITY
    slot.rounded |= type(number) is not int or fabs(value) >= 2.0**53
    return value


@cfunc
@inline
def _estimate(way: Way) -> object:
    if type(way.remaining) is float and type(way.cost) is not float:
        return _mixed_sum(way.cost, way.remaining)
    return way.cost + way.remaining


@cfunc
def _mixed_sum(cost: object, remaining: double) -> object:
    """A float heuristic must not round an exact cost. Its integer part is a lower bound too."""
    if remaining == INFINITY:
        return remaining
    if type(cost) is int and cost < 2**50 and remaining < 2.0**50:
        return cost + remaining
    return cost + int(remaining)
