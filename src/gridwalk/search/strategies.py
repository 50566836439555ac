"""The searches. To add one, write a strategy and list it in STRATEGIES."""

import math
from array import array
from sys import float_info
from threading import Lock
from typing import TypeAlias

from gridwalk.arrays import Cells
from gridwalk.geo.runs import has_square_cells
from gridwalk.native.memory import Block
from gridwalk.search.kernels import arrivals, astar, bfs, dijkstra, jump_point, moves, sweeps
from gridwalk.search.kernels.graph import GridGraph
from gridwalk.search.kernels.workspace import Workspace
from gridwalk.search.rules import Rules
from gridwalk.terrain.grid import Grid

# A route's cells, and its running cost at each.
Path: TypeAlias = tuple[Cells, "array[float]"]


class Dijkstra:
    """Dijkstra's search, which suits any ground. Other strategies override what they do better.

    Each method takes a seeded workspace.
    """

    # What a route takes, against a search that spreads just as far in all directions.
    route_effort = 1.0
    # Such a search takes every move for as cheap as can be, so it cannot serve `extra` or `avoid`.
    needs_even_ground = False

    def __init__(self, grid: Grid, rules: Rules) -> None:
        self.grid, self.threads = grid, rules.threads

    @staticmethod
    def suits(grid: Grid, rules: Rules) -> bool:
        return True

    def spread(self, graph: GridGraph, space: Workspace, wanted: int, limit: float) -> int:
        """Spread up to `limit`, or until `wanted` targets are final. Returns the nearest, or -1."""
        # Over free ground its own directions of arrival may wander.
        space.tree.has_arrivals = graph.cheapest > 0
        return dijkstra.search(graph, space, wanted, limit)

    def route(self, graph: GridGraph, space: Workspace, starts: Cells, goals: Cells) -> Path | None:
        return path_to(graph, space, self.spread(graph, space, 1, float_info.max))


class BreadthFirst(Dijkstra):
    """For ground on which every move costs the same."""

    needs_even_ground = True

    @staticmethod
    def suits(grid: Grid, rules: Rules) -> bool:
        if not grid.layers.is_even:
            return False
        if rules.cost.name == "distance":
            return rules.neighbors == 4 and has_square_cells(grid.runs)
        return rules.cost.name == "steps"

    def spread(self, graph: GridGraph, space: Workspace, wanted: int, limit: float) -> int:
        if space.has_initial:
            return super().spread(graph, space, wanted, limit)
        return bfs.search(graph, space, wanted, limit)


class BlockSweeps(Dijkstra):
    """For searches that cover much open ground, with 4 or 8 neighbours."""

    # A search that stays within this many moves is quicker than filling the tiles around it.
    SHORTEST_REACH = 24
    # Ground is a maze if a smaller share of its cells than the first allows every move. It is
    # walled if a smaller share than the second does.
    MAZE_SHARE, WALLED_SHARE = 0.02, 0.5
    # The rows that the average block may take before the buckets finish the search. They are quick
    # among walls, as long as friction is fairly even.
    BUDGET, WALLED_BUDGET, EVEN_ENOUGH = 8000, 400, 64
    # Up to this many moves A* is quicker, if mean friction is less than the second times the least.
    LONGEST_GUIDED, GUIDING_RATIO = 24, 4

    def __init__(self, grid: Grid, rules: Rules) -> None:
        super().__init__(grid, rules)
        layers = grid.layers
        self._is_guided = (
            not rules.cost.needs_slope
            and layers.mean_friction < self.GUIDING_RATIO * layers.least_friction
        )

    @staticmethod
    def suits(grid: Grid, rules: Rules) -> bool:
        return rules.neighbors <= 8

    def spread(self, graph: GridGraph, space: Workspace, wanted: int, limit: float) -> int:
        if not self._pays(graph, space, wanted, limit):
            nearest = super().spread(graph, space, wanted, limit)
            # Which search serves shared queries may vary, and must not decide between equal routes.
            space.tree.has_arrivals &= wanted <= 1
            return nearest
        if space.sweeper is None or not space.sweeper.fits(graph):
            space.sweeper = sweeps.Sweeper(graph, self.threads)
        space.tree.has_arrivals = False
        starting_costs = space.source_costs()
        if not space.sweeper.search(graph, space, wanted, limit, self.threads, self._budget(graph)):
            dijkstra.search(graph, space, wanted, limit)
        space.unmark_beaten(starting_costs)
        return space.nearest_target()

    def route(self, graph: GridGraph, space: Workspace, starts: Cells, goals: Cells) -> Path | None:
        if self._is_guided and space.gap(False) < self.LONGEST_GUIDED:
            return path_to(graph, space, astar.search(graph, space))
        return super().route(graph, space, starts, goals)

    def _budget(self, graph: GridGraph) -> int:
        layers = self.grid.layers
        is_even = layers.most_friction <= self.EVEN_ENOUGH * layers.least_friction
        is_walled = moves.open_share(graph) < self.WALLED_SHARE
        return self.WALLED_BUDGET if is_even and is_walled else self.BUDGET

    def _pays(self, graph: GridGraph, space: Workspace, wanted: int, limit: float) -> bool:
        if wanted and space.gap(wanted > 1) < self.SHORTEST_REACH:
            return False
        if limit < self.SHORTEST_REACH * graph.cheapest and not space.has_initial:
            return False
        is_broad = graph.shorter_side >= self.SHORTEST_REACH
        return is_broad and graph.fits_tiles and moves.open_share(graph) >= self.MAZE_SHARE


class AStar(BlockSweeps):
    """For ground on which the average move costs little more than its lower bound.

    Elsewhere the heuristic is too weak to pay for a heap. That rules out costs that need a slope.
    """

    route_effort = 1 / 2
    _MOST_FRICTION_RATIO = 1.25

    @staticmethod
    def suits(grid: Grid, rules: Rules) -> bool:
        layers = grid.layers
        is_nearly_even = layers.mean_friction < AStar._MOST_FRICTION_RATIO * layers.least_friction
        return is_nearly_even and layers.toll is None and not rules.cost.needs_slope

    def route(self, graph: GridGraph, space: Workspace, starts: Cells, goals: Cells) -> Path | None:
        return path_to(graph, space, astar.search(graph, space))


class JumpPoint(AStar):
    """For one start and one goal on even ground, by distance with 8 neighbours."""

    route_effort, needs_even_ground = 1 / 64, True
    # On a map this small, one query is over before the table of jumps would be ready.
    SMALL_MAP = 1 << 14

    def __init__(self, grid: Grid, rules: Rules) -> None:
        super().__init__(grid, rules)
        self._lines: Block | None = None
        self._lock = Lock()
        self._can_do_without = grid.layers.blocked.size <= self.SMALL_MAP

    @staticmethod
    def suits(grid: Grid, rules: Rules) -> bool:
        layers = grid.layers
        return (
            (rules.cost.name, rules.neighbors) == ("distance", 8)
            and layers.is_even
            and layers.least_friction > 0
            and (layers.heights is None or min(rules.climb, rules.drop, rules.gradient) == math.inf)
            and has_square_cells(grid.runs)
        )

    def route(self, graph: GridGraph, space: Workspace, starts: Cells, goals: Cells) -> Path | None:
        if len(starts) > 1 or len(goals) > 1:
            return super().route(graph, space, starts, goals)
        if self._can_do_without:
            self._can_do_without = False
        elif self._lines is None:
            with self._lock:
                self._lines = self._lines or jump_point.measure_lines(graph)
        return jump_point.search(graph, self._lines, space, goals[0])


# The first that suits is taken.
STRATEGIES = (BreadthFirst, JumpPoint, AStar, BlockSweeps, Dijkstra)


def choose_strategy(grid: Grid, rules: Rules, is_overlaid: bool = False) -> Dijkstra:
    for strategy in STRATEGIES:
        if not (is_overlaid and strategy.needs_even_ground) and strategy.suits(grid, rules):
            break
    return strategy(grid, rules)


def path_to(
    graph: GridGraph, space: Workspace, end: int, towards_source: bool = False
) -> Path | None:
    """The path between a source and a cell whose cost is final, if the search has reached it."""
    tree = space.tree
    if end < 0 or tree.cost_at(end) == math.inf:
        return None
    if tree.has_arrivals:
        return tree.path(end, towards_source)
    return arrivals.trace_back(graph, tree, end, towards_source)
