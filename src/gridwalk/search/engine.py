"""The searches of one grid under one set of rules, with the tables and scratch space they need."""

import math
from array import array
from sys import float_info
from threading import RLock

from gridwalk.arrays import Cells
from gridwalk.search.cost_table import tabulate
from gridwalk.search.kernels.graph import GridGraph
from gridwalk.search.kernels.moves import map_moves
from gridwalk.search.kernels.tree import Tree
from gridwalk.search.kernels.workspace import Workspace
from gridwalk.search.regions import Regions
from gridwalk.search.rules import Rules
from gridwalk.search.strategies import Path, choose_strategy
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.places import any_open

_NO_CELLS = array("i")


class Engine:
    """Each table is built when it is first needed, so a game can afford a new engine each turn."""

    def __init__(self, grid: Grid, rules: Rules) -> None:
        self.grid, self.rules = grid, rules
        # Measured now, so that a raster whose cells have no usable size is refused at once.
        self._runs = grid.runs
        self.strategy = choose_strategy(grid, rules)
        self._is_two_way = rules.climb == rules.drop or grid.layers.heights is None
        self._regions: Regions | None = None
        self._graphs: dict[bool, GridGraph] = {}
        self._lock = RLock()
        # These are clear. A search takes one for itself, so threads never share.
        self._spare: list[Workspace] = []

    def __reduce__(self) -> tuple[type, tuple[Grid, Rules]]:
        return Engine, (self.grid, self.rules)

    def field(self, sources: Cells, reverse: bool, limit: float = math.inf) -> Tree:
        graph = self._graph(reverse)
        space = Workspace(graph, False)
        space.seed(graph, sources, _NO_CELLS)
        self.strategy.spread(graph, space, 0, min(limit, float_info.max))
        return space.tree

    def route(self, starts: Cells, goals: Cells) -> Path | None:
        """The cheapest route from any start to any goal."""
        graph, blocked = self._graph(False), self.grid.layers.blocked
        if not (any_open(starts, blocked) and any_open(goals, blocked)):
            return None
        if self._regions and self._regions.keep_apart(graph, starts, goals):
            return None
        space = self._borrow(graph, starts, goals)
        path = self.strategy.route(graph, space, starts, goals)
        self._give_back(space)
        if path is None and self._is_two_way:
            self._regions = self._regions or Regions()
            self._regions.failures += 1
        return path

    def routes_from(self, start: int, goals: Cells) -> list[Path | None]:
        """A route to each goal, from one search."""
        space = self._settle(start, goals, False)
        tree = space.tree
        paths = [
            tree.path(goal, False) if tree.cost_at(goal) < math.inf else None for goal in goals
        ]
        self._give_back(space)
        return paths

    def costs_from(self, start: int, goals: Cells, reverse: bool) -> "array[float]":
        space = self._settle(start, goals, reverse)
        costs = array("d", map(space.tree.cost_at, goals))
        self._give_back(space)
        return costs

    def _settle(self, start: int, goals: Cells, reverse: bool) -> Workspace:
        """Search until the last open goal is final."""
        graph = self._graph(reverse)
        starts = array("i", (start,)) if any_open(goals, self.grid.layers.blocked) else _NO_CELLS
        space = self._borrow(graph, starts, goals)
        self.strategy.spread(graph, space, len(goals), float_info.max)
        return space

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
            graph = GridGraph(layers, self._runs, rules.neighbors, rules.cost, reverse)
        map_moves(graph, rules.climb, rules.drop, rules.gradient, rules.cut_corners)
        if function is not None and not reverse:
            table, least = tabulate(function, graph, layers.blocked.size, rules.neighbors)
            graph.use_table(table, least * layers.least_friction if least < math.inf else 0)
        return graph

    def _borrow(self, graph: GridGraph, sources: Cells, targets: Cells) -> Workspace:
        """A seeded workspace. If the search is interrupted it is dropped, never given back."""
        try:
            space = self._spare.pop()
        except IndexError:
            space = Workspace(graph, True)
        space.seed(graph, sources, targets)
        return space

    def _give_back(self, space: Workspace) -> None:
        space.clear()
        self._spare.append(space)
