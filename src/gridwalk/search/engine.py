"""The searches of one grid under one set of rules, with the tables and scratch space they need."""

import math
from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from sys import float_info
from threading import RLock
from typing import TypeVar

import numpy as np

from gridwalk.arrays import EMPTY_CELLS, Cells, Floats, Mask
from gridwalk.geo.window import Window
from gridwalk.search.changes import Changes, bad_extra
from gridwalk.search.cost_table import tabulate
from gridwalk.search.kernels.arrivals import find_arrivals
from gridwalk.search.kernels.graph import GridGraph
from gridwalk.search.kernels.moves import map_moves
from gridwalk.search.kernels.overlay import OverlaidGraph
from gridwalk.search.kernels.tree import Tree
from gridwalk.search.kernels.workspace import Workspace
from gridwalk.search.reachability import Reachability
from gridwalk.search.rules import Rules
from gridwalk.search.searches import Searches
from gridwalk.search.strategies import Dijkstra, Path, choose_strategy, path_to
from gridwalk.terrain.grid import Grid, Part
from gridwalk.terrain.places import from_numbers

Spare = TypeVar("Spare")

_MOST_PROBED = 100_000


class Engine(Searches):
    """Each table is built when it is first needed, so a game can afford a new engine each turn."""

    def __init__(self, grid: Grid, rules: Rules) -> None:
        self.grid, self.rules, self.blocked = grid, rules, grid.layers.blocked
        # Measured now, so that a raster whose cells have no usable size is refused at once.
        self._runs = grid.runs
        self.strategy = choose_strategy(grid, rules)
        self._is_two_way = rules.climb == rules.drop or grid.layers.heights is None
        self._reachabilities: dict[bool, Reachability] = {}
        self._graphs: dict[bool, GridGraph] = {}
        self._lock = RLock()
        # These are clear. A search takes one for itself, so threads never share.
        self._spare: list[Workspace] = []
        self._spare_overlays: list[OverlaidGraph] = []

    @property
    def route_effort(self) -> float:
        return self.strategy.route_effort

    @cached_property
    def _overlaid_strategy(self) -> Dijkstra:
        return choose_strategy(self.grid, self.rules, is_overlaid=True)

    def field(
        self,
        sources: Cells,
        reverse: bool,
        limit: float,
        initial: Floats | None = None,
        changes: Changes | None = None,
        known: Floats | None = None,
    ) -> Tree:
        """The tree may lack its directions of arrival, which `complete` adds.

        `known` are the costs of an earlier field. The tree then has only the cells that beat them.
        """
        graph, strategy = self._graph(reverse), self.strategy
        if changes is not None:
            (overlaid := OverlaidGraph(graph)).lay(changes)
            graph, strategy = overlaid.graph, self._overlaid_strategy
        space = Workspace(graph, False)
        if known is not None:
            space.tree.start_from(known)
        space.seed(graph, sources, EMPTY_CELLS, initial)
        strategy.spread(graph, space, 0, min(limit, float_info.max))
        tree: Tree = space.tree
        del space
        if known is not None:
            tree.keep_below(known)
        # Later a function would have to price the whole map again, and a live array may differ.
        if (changes is not None or self.rules.cost.function is not None) and not tree.has_arrivals:
            find_arrivals(graph, tree)
        if changes is not None:
            self._lift(overlaid, changes)
        return tree

    def reached(self, starts: Cells, changes: Changes | None) -> Iterator[tuple[Window, Mask]]:
        costs = np.frombuffer(self.field(starts, False, math.inf, None, changes).cost_memory)
        yield self.grid.placement.whole, np.isfinite(costs).reshape(self.blocked.shape)

    def complete(self, tree: Tree, reverse: bool) -> None:
        if not tree.has_arrivals:
            find_arrivals(self._graph(reverse), tree)

    def route(self, starts: Cells, goals: Cells, changes: Changes | None = None) -> Path | None:
        graph = self._graph(False)
        if self._reachabilities and self._reachability(False).keeps_apart(starts, goals):
            return None
        space = self._borrow(graph, starts, goals)
        if changes is None:
            path = self.strategy.route(graph, space, starts, goals)
        else:
            overlaid = _take(self._spare_overlays) or OverlaidGraph(graph)
            overlaid.lay(changes)
            path = self._overlaid_strategy.route(overlaid.graph, space, starts, goals)
            self._lift(overlaid, changes)
            self._spare_overlays.append(overlaid)
        self._give_back(space)
        if path is None and changes is None:
            self._reachability(False).note_failure(starts[0])
        return path

    def _lift(self, overlaid: OverlaidGraph, changes: Changes) -> None:
        if (cell := overlaid.lift()) >= 0 and changes.extra is not None:
            y, x = divmod(cell, self.grid.placement.width)
            left, top = self.grid.window[:2] if isinstance(self.grid, Part) else (0, 0)
            raise bad_extra((left + x, top + y), changes.extra[y, x])

    def routes_from(
        self, starts: Cells, areas: Sequence[Cells], reverse: bool, limit: float = math.inf
    ) -> list[Path | None]:
        space = self._settle(starts, array("i", b"".join(areas)), reverse, limit)
        ends = (min(area, key=space.tree.cost_at, default=-1) for area in areas)
        paths = [path_to(self._graph(reverse), space, end, reverse) for end in ends]
        self._give_back(space)
        return paths

    def costs_from(
        self, starts: Cells, goals: Cells, reverse: bool, limit: float = math.inf
    ) -> Floats:
        space = self._settle(starts, goals, reverse, limit)
        costs: Floats = np.frombuffer(space.tree.cost_memory).take(goals)
        self._give_back(space)
        return costs

    def _settle(self, starts: Cells, goals: Cells, reverse: bool, limit: float) -> Workspace:
        """Search until the last goal that can be reached within the limit is final."""
        graph, reachability = self._graph(reverse), self._reachability(reverse)
        blocked = self.grid.layers.blocked
        sought = from_numbers(np.compress(~blocked.take(goals), goals))
        # What is known of reachability goes by single cells, and areas are rarely cut off.
        is_point = len(starts) == 1 and len(goals) <= _MOST_PROBED
        if not self.grid.has_open(starts):
            sought = EMPTY_CELLS
        elif is_point and sought:
            sought = reachability.worth_seeking(starts[0], sought)
        space = self._borrow(graph, starts if sought else EMPTY_CELLS, sought)
        self.strategy.spread(graph, space, max(len(goals), 2), min(limit, float_info.max))
        if is_point and limit == math.inf and math.inf in map(space.tree.cost_at, sought):
            reachability.note_failure(starts[0])
        return space

    def _reachability(self, reverse: bool) -> Reachability:
        # A cost function may forbid a move in one direction alone.
        is_two_way = self._is_two_way and self.rules.cost.function is None
        key = reverse and not is_two_way
        if key not in self._reachabilities:
            width, size = self.grid.placement.width, self.grid.layers.blocked.size
            fresh = Reachability(self._graph(key), width, size, is_two_way)
            self._reachabilities.setdefault(key, fresh)
        return self._reachabilities[key]

    def _graph(self, reverse: bool) -> GridGraph:
        if reverse not in self._graphs:
            with self._lock:
                if reverse not in self._graphs:
                    self._graphs[reverse] = self._build_graph(reverse)
        return self._graphs[reverse]

    def _build_graph(self, reverse: bool) -> GridGraph:
        rules, layers = self.rules, self.grid.layers
        function = rules.cost.function
        if reverse and self._is_two_way:
            return self._graph(False).reversed()
        if reverse and function is not None:
            graph = self._graph(False).reversed()
        else:
            graph = GridGraph(layers, self._runs, rules, reverse)
        map_moves(graph, rules.climb, rules.drop, rules.gradient, rules.cut_corners)
        if function is not None and not reverse:
            table, least = tabulate(function, graph, layers.blocked.size, rules.neighbors)
            graph.use_table(table, least * layers.least_friction if least < math.inf else 0)
        return graph

    def _borrow(self, graph: GridGraph, sources: Cells, targets: Cells) -> Workspace:
        """A seeded workspace. If the search is interrupted it is dropped, never given back."""
        space = _take(self._spare) or Workspace(graph, True)
        space.seed(graph, sources, targets)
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
