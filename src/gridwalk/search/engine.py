"""The `Engine` protocol, which answers a router's queries, and the engine for a grid in memory.

`routing/chunks` has the engine for a grid on the disk.
"""

import math
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from sys import float_info
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

import numpy as np

from gridwalk.arrays import (
    EMPTY_CELLS,
    Array,
    Cells,
    Floats,
    WindowedArray,
    cheapest_by_key,
    to_cells,
)
from gridwalk.errors import warn
from gridwalk.geo.window import Window
from gridwalk.locks import ProcessLock
from gridwalk.search.kernels.graph import GridGraph
from gridwalk.search.kernels.overlay import OverlaidGraph
from gridwalk.search.kernels.predecessors import find_predecessors
from gridwalk.search.kernels.reached import most_reached, take_reached
from gridwalk.search.kernels.straighten import price_moves, straighten
from gridwalk.search.kernels.tree import Tree, from_costs
from gridwalk.search.kernels.workspace import Workspace
from gridwalk.search.links.graph import LinkedGraph
from gridwalk.search.moves import build_graph
from gridwalk.search.reachability import Reachability
from gridwalk.search.rules import Changes, Rules, bad_extra_error
from gridwalk.search.strategies import Path, Strategy, path_to
from gridwalk.terrain.grid import Grid, MemoryGrid

if TYPE_CHECKING:
    from concurrent.futures import Executor

Spare = TypeVar("Spare")

# With more goals than this, it is not worth probing for those that cannot be reached.
_MAX_PROBED_GOALS = 100_000
_CELLS_AT_ONCE = 1 << 22
# On a larger grid, a field with a limit is kept as a list if it reaches under one cell in so many.
_SMALL_GRID_CELLS = 1 << 16
_SPARSE_SHARE = 8
_PREDECESSORS_LOCK = ProcessLock()


class FieldQuery(NamedTuple):
    sources: Cells
    # The number of the place that each source cell belongs to. None if each cell is one.
    owners: Array | None = None
    reverse: bool = False
    limit: float = math.inf
    # The starting cost of each source cell.
    initial: Floats | None = None


class Goals(NamedTuple):
    """Vertices that lead to some goals at a further cost. `numbers` are in rising order."""

    vertices: Cells
    offsets: Floats
    numbers: Array

    def cheapest(self, totals: Floats) -> Array:
        """For each goal, the index of the vertex by way of which it costs the least."""
        return cheapest_by_key(self.numbers, totals)


class PathTree(Protocol):
    """A shortest-path tree: the result of a field's search."""

    def cost_at(self, cell: int) -> float: ...

    def path(self, cell: int) -> Path:
        """The path between a cell that was reached and its source, in the direction of travel."""

    def costs(self) -> WindowedArray: ...

    def nearest(self) -> WindowedArray:
        """The number of each cell's source, or -1."""

    def windows(self) -> Iterable[Window]:
        """Windows that do not overlap, and together hold every cell that was reached."""


class Engine(Protocol):
    """The searches of one grid under one set of rules."""

    @property
    def grid(self) -> Grid: ...

    @property
    def rules(self) -> Rules: ...

    @property
    def route_effort(self) -> float:
        """The work of one route, relative to a search that spreads as far in all directions."""

    def route(self, starts: Cells, goals: Cells, changes: Changes | None = None) -> Path | None:
        """The cheapest route from any start to any goal. At least one of each must be open."""

    def routes_from(
        self, starts: Cells, areas: Sequence[Cells], reverse: bool, limit: float = math.inf
    ) -> list[Path | None]:
        """A route to the nearest cell of each area, from one search. In reverse, they lead back."""

    def costs_from(
        self,
        starts: Cells,
        goals: Cells,
        reverse: bool,
        limit: float = math.inf,
        changes: Changes | None = None,
    ) -> Floats:
        """The cost of each goal, from one search."""

    def straighten(self, path: Path) -> None:
        """Make a path from a field as straight as those of `route` are, in place."""

    def field(
        self, query: FieldQuery, changes: Changes | None = None, executor: "Executor | None" = None
    ) -> PathTree: ...


class MemoryEngine:
    """Each table is built when it is first needed, so a game can afford a new engine each turn."""

    def __init__(
        self, grid: MemoryGrid, rules: Rules, part_of: tuple[Grid, Window] | None = None
    ) -> None:
        """`part_of` is the grid on the disk of which this one is a window, and that window."""
        self.grid = grid
        self.rules = rules
        self._part_of = part_of
        self.has_links = (part_of[0] if part_of else grid).has_links
        self._linked: LinkedGraph | None = None
        # The runs are measured now, so that cells with no usable size are refused at once.
        self._runs = grid.runs
        self.strategy = Strategy(grid, rules)
        self._is_two_way = rules.climb == rules.drop or grid.layers.heights is None
        self._straightens = rules.straightens
        self._counts_steps = rules.cost.name == "steps"
        # These two are keyed by whether the search is in reverse.
        self._reachabilities: dict[bool, Reachability] = {}
        self._graphs: dict[bool, GridGraph] = {}
        self._lock = ProcessLock()
        # A search takes one of these cleared workspaces for itself, so threads never share one.
        self._spare: list[Workspace] = []
        self._spare_overlays: list[OverlaidGraph] = []

    def __reduce__(self) -> tuple[type, tuple[Grid, Rules]]:
        return MemoryEngine, (self.grid, self.rules)

    @property
    def route_effort(self) -> float:
        return self.strategy.route_effort

    @cached_property
    def _strategy_with_changes(self) -> Strategy:
        return Strategy(self.grid, self.rules, has_changes=True)

    def prepare(self) -> None:
        """Map the moves now, which the first search would otherwise do."""
        self._graph(False)

    def field(
        self, query: FieldQuery, changes: Changes | None = None, executor: "Executor | None" = None
    ) -> PathTree:
        if executor is not None:
            warn(
                "executor is not used, since this terrain is in memory (threads= shares its search)"
            )
        # No sparse field under a cost function: tracing a route would call it again.
        is_plain = changes is None and self.rules.cost.function is None
        if (
            is_plain
            and not self.has_links
            and query.limit < math.inf
            and self.grid.layers.blocked.size > _SMALL_GRID_CELLS
        ):
            return self._limited_field(query)
        return MemoryTree(self.grid, self.rules, query, self.grow_tree(query, changes), self)

    def _limited_field(self, query: FieldQuery) -> PathTree:
        """A field that reaches little of the grid keeps only those cells."""
        space = self._spread(query.sources, query.reverse, query.limit, query.initial)
        if most_reached(space) * _SPARSE_SHARE > self.grid.layers.blocked.size:
            return MemoryTree(self.grid, self.rules, query, space.tree, self)
        cells, costs = map(np.asarray, take_reached(space))
        self._give_back(space)
        return SparseTree(self.grid, self.rules, query, cells, costs)

    def reach(
        self,
        sources: Cells,
        reverse: bool,
        limit: float,
        initial: Floats | None = None,
        *,
        is_sorted: bool = False,
    ) -> tuple[Array, Floats]:
        """The cells within a limit and their costs, in a time that follows their number."""
        space = self._spread(sources, reverse, limit, initial)
        cells, costs = map(np.asarray, take_reached(space))
        self._give_back(space)
        if is_sorted and (cells[1:] < cells[:-1]).any():
            order = cells.argsort()
            return cells[order], costs[order]
        return cells, costs

    def _spread(
        self, sources: Cells, reverse: bool, limit: float, initial: Floats | None
    ) -> Workspace:
        graph = self._graph(reverse)
        space = self._borrow(graph, sources, EMPTY_CELLS, initial)
        self.strategy.spread(graph, space, 0, min(limit, float_info.max))
        return space

    def grow_tree(
        self, query: FieldQuery, changes: Changes | None = None, known: Floats | None = None
    ) -> Tree:
        """The tree may lack its predecessors, which `complete` adds.

        `known` holds the costs of an earlier field. The tree then has only cells that beat them.
        """
        with self._under(changes, query.reverse) as (graph, strategy):
            space = Workspace(graph, False)
            if known is not None:
                space.tree.start_from(known)
            space.seed(graph, query.sources, EMPTY_CELLS, query.initial)
            strategy.spread(graph, space, 0, min(query.limit, float_info.max))
            tree: Tree = space.tree
            del space
            if known is not None:
                tree.keep_below(known)
            # Predecessors usually wait until they are needed. That would call a cost function for
            # the whole map again, and the user's `extra` or `avoid` may have changed by then.
            if changes is not None or self.rules.cost.function is not None:
                if not tree.has_predecessors:
                    find_predecessors(graph, tree, self.rules.threads)
        return tree

    def complete(self, tree: Tree, reverse: bool) -> None:
        if not tree.has_predecessors:
            find_predecessors(self._graph(reverse), tree, self.rules.threads)

    def route(self, starts: Cells, goals: Cells, changes: Changes | None = None) -> Path | None:
        graph = self._graphs.get(False) or self._graph(False)
        if self._reachabilities and self._reachability(False).is_known_unreachable(starts, goals):
            return None
        space = self._borrow(graph, starts, goals)
        strategy = self.strategy
        if changes is not None:
            overlaid = _take(self._spare_overlays) or OverlaidGraph(graph)
            overlaid.attach(changes)
            graph, strategy = overlaid.graph, self._strategy_with_changes
        path = strategy.route(graph, space, starts, goals)
        if path is not None and self._straightens:
            straighten(graph, path, self._counts_steps)
        if changes is not None:
            self._detach(overlaid, changes)
            self._spare_overlays.append(overlaid)
        self._give_back(space)
        if path is None and changes is None:
            self._reachability(False).note_failure(starts[0])
        return path

    def route_or_else(
        self,
        starts: Cells,
        goals: Cells,
        changes: Changes | None,
        other_ends: Callable[[Floats], Sequence[int]],
    ) -> Path:
        """The route to a goal, or else to the cheapest of `other_ends(costs)`, from one search."""
        space = Workspace(self._graph(False), False)
        space.seed(self._graph(False), starts, goals, None)
        with self._under(changes, False) as (graph, strategy):
            end = strategy.spread(graph, space, 1, float_info.max)
            if end < 0:
                costs = np.ndarray(
                    self.grid.placement.whole.shape, np.float64, space.tree.cost_memory
                )
                end = min(other_ends(costs), key=space.tree.cost_at)
            path = path_to(graph, space, end)
            assert path is not None
            if self._straightens:
                straighten(graph, path, self._counts_steps)
        return path

    def routes_from(
        self, starts: Cells, areas: Sequence[Cells], reverse: bool, limit: float = math.inf
    ) -> list[Path | None]:
        space = self._settle(starts, array("i", b"".join(areas)), reverse, limit)
        ends = (min(area, key=space.tree.cost_at, default=-1) for area in areas)
        paths = [path_to(self._graph(reverse), space, end, reverse) for end in ends]
        self._give_back(space)
        for path in filter(None, paths):
            self.straighten(path)
        return paths

    def straighten(self, path: Path, changes: Changes | None = None) -> None:
        if self._straightens:
            with self._under(changes, False, with_links=False) as (graph, _):
                straighten(graph, path, self._counts_steps)

    def linked(self) -> LinkedGraph:
        if self._linked is None:
            outer, window = self._part_of or (self.grid, self.grid.placement.whole)
            self._linked = LinkedGraph(self.grid, self.rules, outer, window)
        return self._linked

    def settle(
        self, query: FieldQuery, goals: Goals, changes: Changes | None, traces: bool
    ) -> tuple[Floats, list[Path | None]]:
        """The costs of the goals, and perhaps their paths, as `VertexEngine` defines them."""
        sources = query.sources if goals.vertices else EMPTY_CELLS
        initial = query.initial if goals.vertices else None
        space = self._borrow(self._graph(query.reverse), sources, goals.vertices, initial)
        space.aim(goals)
        with self._under(changes, query.reverse) as (graph, strategy):
            strategy.spread(graph, space, 2, min(query.limit, float_info.max))
            totals = np.frombuffer(space.tree.cost_memory).take(goals.vertices) + goals.offsets
            ends = (goals.vertices[row] for row in (goals.cheapest(totals) if traces else ()))
            paths = [path_to(graph, space, end, query.reverse) for end in ends]
        self._give_back(space)
        return totals, paths

    def costs_from(
        self,
        starts: Cells,
        goals: Cells,
        reverse: bool,
        limit: float = math.inf,
        changes: Changes | None = None,
    ) -> Floats:
        space = self._settle(starts, goals, reverse, limit, changes)
        costs: Floats = np.frombuffer(space.tree.cost_memory).take(goals)
        self._give_back(space)
        return costs

    def price_moves(self, cells: list[int], changes: Changes | None) -> list[float]:
        """The cost of each move between consecutive cells, or inf if it is forbidden."""
        with self._under(changes, False, with_links=False) as (graph, _):
            return list(price_moves(graph, cells))

    @contextmanager
    def _under(
        self, changes: Changes | None, reverse: bool, with_links: bool = True
    ) -> Iterator[tuple[GridGraph, Strategy]]:
        """The graph and the strategy for a query. `route` does the same by itself, for speed."""
        if changes is None:
            yield self._graph(reverse), self.strategy
            return
        graph = self._graph(reverse)
        if self.has_links and with_links:
            graph = self.linked().attach(graph, changes)
        overlaid = OverlaidGraph(graph)
        overlaid.attach(changes)
        yield overlaid.graph, self._strategy_with_changes
        self._detach(overlaid, changes)

    def _detach(self, overlaid: OverlaidGraph, changes: Changes) -> None:
        """Release the user's arrays, and report any bad value that the search met in `extra`."""
        bad_cell = overlaid.detach()
        if bad_cell >= 0 and changes.extra is not None:
            y, x = divmod(bad_cell, self.grid.placement.width)
            left, top = changes.origin
            raise bad_extra_error((left + x, top + y), changes.extra[y, x])

    def _settle(
        self,
        starts: Cells,
        goals: Cells,
        reverse: bool,
        limit: float,
        changes: Changes | None = None,
    ) -> Workspace:
        """Search until the last goal that can be reached within the limit is final."""
        graph = self._graph(reverse)
        reachability = self._reachability(reverse)
        sought = to_cells(np.compress(~self.grid.layers.blocked.take(goals), goals))
        # Reachability is tracked from single cells only, since areas are rarely cut off.
        is_point = len(starts) == 1 and len(goals) <= _MAX_PROBED_GOALS
        if not self.grid.has_open(starts):
            sought = EMPTY_CELLS
        elif is_point and sought:
            sought = reachability.possible_goals(starts[0], sought)
        space = self._borrow(graph, starts if sought else EMPTY_CELLS, sought)
        with self._under(changes, reverse) as (graph, strategy):
            strategy.spread(graph, space, max(len(goals), 2), min(limit, float_info.max))
        is_whole = changes is None and limit == math.inf
        if is_point and is_whole and math.inf in map(space.tree.cost_at, sought):
            reachability.note_failure(starts[0])
        return space

    def _reachability(self, reverse: bool) -> Reachability:
        # A cost function may forbid a move in one direction alone.
        is_two_way = self._is_two_way and self.rules.cost.function is None
        key = reverse and not is_two_way
        if key not in self._reachabilities:
            whole = self.grid.placement.whole
            fresh = Reachability(self._graph(key), whole.width, whole.size, is_two_way)
            self._reachabilities.setdefault(key, fresh)
        return self._reachabilities[key]

    def _graph(self, reverse: bool) -> GridGraph:
        if reverse not in self._graphs:
            with self._lock():
                if reverse not in self._graphs:
                    self._graphs[reverse] = self._build_graph(reverse)
        return self._graphs[reverse]

    def _build_graph(self, reverse: bool) -> GridGraph:
        if reverse and self._is_two_way:
            return self._graph(False).reversed()
        graph = build_graph(self.grid, self.rules, self._graph(False) if reverse else None)
        return self.linked().attach(graph) if self.has_links else graph

    def _borrow(
        self, graph: GridGraph, sources: Cells, targets: Cells, initial: Floats | None = None
    ) -> Workspace:
        """A seeded workspace. If the search is interrupted, it is dropped and not given back."""
        space = _take(self._spare) or Workspace(graph, True)
        space.seed(graph, sources, targets, initial)
        return space

    def _give_back(self, space: Workspace) -> None:
        space.clear()
        self._spare.append(space)


def _take(spares: list[Spare]) -> Spare | None:
    # Another thread may take the last one between the test and the pop.
    try:
        return spares.pop() if spares else None
    except IndexError:
        return None


class MemoryTree:
    """A `PathTree` in memory. It keeps no engine alive, so a field holds only its own data."""

    __slots__ = ("_engine", "_grid", "_nearest", "_query", "_rules", "_tree", "cost_at")

    def __init__(
        self,
        grid: MemoryGrid,
        rules: Rules,
        query: FieldQuery,
        tree: Tree,
        engine: MemoryEngine | None = None,
    ) -> None:
        self._engine = engine and weakref.ref(engine)
        self._grid = grid
        self._rules = rules
        self._query = query
        self._tree = tree
        self._nearest: Any = None
        self.cost_at = tree.cost_at

    def __reduce__(self) -> tuple[Any, ...]:
        return MemoryTree, (self._grid, self._rules, self._query, self._tree)

    def path(self, cell: int) -> Path:
        return self._completed().path(cell, self._query.reverse)

    def costs(self) -> Floats:
        return np.ndarray(self._grid.layers.blocked.shape, np.float64, self._tree.cost_memory)

    def nearest(self) -> Array:
        if self._nearest is None:
            query = self._query
            owners = None if query.owners is None else query.owners.astype(np.int32)
            self._nearest = self._completed().nearest(query.sources, query.initial, owners)
        return np.ndarray(self._grid.layers.blocked.shape, np.int32, self._nearest)

    def flow(self) -> Array:
        return np.ndarray((*self._grid.layers.blocked.shape, 2), np.int8, self._completed().flow())

    def parents(self) -> Array:
        """For each vertex, the one from which a link has reached it, or -1."""
        return np.frombuffer(self._completed().parent_memory, np.int32)

    def windows(self) -> Iterable[Window]:
        return self._grid.placement.whole.strips(_CELLS_AT_ONCE)

    def _completed(self) -> Tree:
        """Most fields are wanted only for their costs, so predecessors are found on first use."""
        if not self._tree.has_predecessors:
            with _PREDECESSORS_LOCK():
                engine = (self._engine and self._engine()) or MemoryEngine(self._grid, self._rules)
                engine.complete(self._tree, self._query.reverse)
        return self._tree


class SparseTree:
    """A `PathTree` of a few cells. It becomes a `MemoryTree` when routes or arrays are wanted."""

    def __init__(
        self, grid: MemoryGrid, rules: Rules, query: FieldQuery, cells: Array, costs: Floats
    ) -> None:
        self._grid = grid
        self._rules = rules
        self._query = query
        order = cells.argsort(kind="stable")
        self._cells, self._costs = cells[order], costs[order]

    def cost_at(self, cell: int) -> float:
        index = int(self._cells.searchsorted(np.int32(cell)))
        is_reached = index < len(self._cells) and self._cells[index] == cell
        return float(self._costs[index]) if is_reached else math.inf

    def path(self, cell: int) -> Path:
        return self._dense.path(cell)

    def costs(self) -> Floats:
        return self._dense.costs()

    def nearest(self) -> Array:
        return self._dense.nearest()

    def flow(self) -> Array:
        return self._dense.flow()

    def windows(self) -> Iterable[Window]:
        return self._dense.windows()

    @cached_property
    def _dense(self) -> MemoryTree:
        query, placement = self._query, self._grid.placement
        starting = np.zeros(len(query.sources)) if query.initial is None else query.initial
        size = placement.width, placement.height
        tree = from_costs(*size, self._cells, self._costs, query.sources, starting)
        return MemoryTree(self._grid, self._rules, query, tree)
