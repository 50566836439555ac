"""The searches. To add one, write a strategy and list it in STRATEGIES."""

import math
from array import array
from sys import float_info
from threading import Lock
from typing import TypeAlias

from gridwalk.arrays import Cells
from gridwalk.geo.runs import has_square_cells
from gridwalk.native.memory import Block
from gridwalk.search.kernels import astar, bfs, dijkstra, jump_point, retrace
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

    @staticmethod
    def suits(grid: Grid, rules: Rules) -> bool:
        return True

    def spread(self, graph: GridGraph, space: Workspace, wanted: int, limit: float) -> int:
        """Spread up to `limit`, or until `wanted` targets are final. Returns the nearest, or -1."""
        nearest = dijkstra.search(graph, space, wanted, limit)
        if graph.cheapest > 0:
            return nearest
        if wanted != 1:
            retrace.retrace(graph, space, limit)
        elif nearest >= 0:
            nearest = retrace.retrace(graph, space, space.tree.cost_at(nearest))
        return nearest

    def route(self, graph: GridGraph, space: Workspace, starts: Cells, goals: Cells) -> Path | None:
        return _path_to(space, self.spread(graph, space, 1, float_info.max))


class BreadthFirst(Dijkstra):
    """For ground on which every move costs the same."""

    @staticmethod
    def suits(grid: Grid, rules: Rules) -> bool:
        if grid.layers.least_friction != grid.layers.most_friction:
            return False
        if rules.cost.name == "distance":
            return rules.neighbors == 4 and has_square_cells(grid.runs)
        return rules.cost.name == "steps"

    def spread(self, graph: GridGraph, space: Workspace, wanted: int, limit: float) -> int:
        return bfs.search(graph, space, wanted, limit)


class AStar(Dijkstra):
    """For ground on which the average move costs little more than its lower bound.

    Elsewhere the heuristic is too weak to pay for a heap. That rules out costs that need a slope.
    """

    route_effort = 1 / 2
    _MOST_FRICTION_RATIO = 1.25

    @staticmethod
    def suits(grid: Grid, rules: Rules) -> bool:
        layers = grid.layers
        is_nearly_even = layers.mean_friction < AStar._MOST_FRICTION_RATIO * layers.least_friction
        return is_nearly_even and not rules.cost.needs_slope

    def route(self, graph: GridGraph, space: Workspace, starts: Cells, goals: Cells) -> Path | None:
        return _path_to(space, astar.search(graph, space))


class JumpPoint(AStar):
    """For one start and one goal on even ground, by distance with 8 neighbours."""

    route_effort = 1 / 64

    def __init__(self) -> None:
        self._lines: Block | None = None
        self._lock = Lock()

    @staticmethod
    def suits(grid: Grid, rules: Rules) -> bool:
        layers = grid.layers
        return (
            (rules.cost.name, rules.neighbors, rules.cut_corners) == ("distance", 8, False)
            and 0 < layers.least_friction == layers.most_friction
            and (layers.heights is None or min(rules.climb, rules.drop, rules.gradient) == math.inf)
            and has_square_cells(grid.runs)
        )

    def route(self, graph: GridGraph, space: Workspace, starts: Cells, goals: Cells) -> Path | None:
        if len(starts) > 1 or len(goals) > 1:
            return super().route(graph, space, starts, goals)
        if self._lines is None:
            with self._lock:
                self._lines = self._lines or jump_point.measure_lines(graph)
        return jump_point.search(graph, self._lines, space, goals[0])


# The first that suits is taken.
STRATEGIES = (BreadthFirst, JumpPoint, AStar, Dijkstra)


def choose_strategy(grid: Grid, rules: Rules) -> Dijkstra:
    for strategy in STRATEGIES:
        if strategy.suits(grid, rules):
            break
    return strategy()


def _path_to(space: Workspace, goal: int) -> Path | None:
    return space.tree.path(goal, False) if goal >= 0 else None
