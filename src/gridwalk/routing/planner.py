"""Choosing the cheapest exact search for a terrain and its rules, and running it."""

import math
from array import array
from enum import Enum, auto
from sys import float_info
from threading import Lock
from typing import NamedTuple

from gridwalk.kernels.memory import Block
from gridwalk.routing.cost_table import tabulate
from gridwalk.routing.kernels import breadth, dijkstra, guided, jumps
from gridwalk.routing.kernels.ground import Ground
from gridwalk.routing.kernels.moves import map_moves
from gridwalk.routing.kernels.regions import label_regions
from gridwalk.routing.kernels.tree import Tree
from gridwalk.routing.places import Cells
from gridwalk.routing.rules import NAMES, Rules
from gridwalk.routing.runs import UNIT_RUNS
from gridwalk.routing.terrain import Terrain

_NO_CELLS = array("i")
# A* pays for its heap only where the average move costs little more than its estimate.
_GUIDED_FRICTION_RATIO = 1.25


class Method(Enum):
    BREADTH = auto()
    DIJKSTRA = auto()
    GUIDED = auto()
    JUMPS = auto()


class Found(NamedTuple):
    cells: Cells
    cost: float


class Planner:
    """The tables and scratch space behind a router, each built when it is first needed."""

    # What workers keep it under, from its first job on.
    key: str | None = None
    _bare: "Planner | None" = None
    _lines: Block | None = None
    _regions: memoryview | None = None
    _failures = 0

    def __init__(self, terrain: Terrain, rules: Rules) -> None:
        self.terrain, self.rules = terrain, rules
        self.height, self.width = terrain._layers.blocked.shape
        self.field_method, self.route_method = _choose_methods(terrain, rules)
        # Enough to measure a route. Once its moves are mapped, it is `_grounds[False]` too.
        layers = terrain._layers
        self.surface = Ground(
            layers.blocked,
            layers.heights,
            layers.friction,
            layers.least_friction,
            terrain._measure_runs(),
            rules.neighbors,
            NAMES.index(rules.cost) if isinstance(rules.cost, str) else len(NAMES),
        )
        self._grounds: dict[bool, Ground] = {}
        self._lock = Lock()
        # Clear trees. A search takes one for itself, so threads never share.
        self._spare: list[Tree] = []

    def __reduce__(self) -> tuple[type, tuple[Terrain, Rules]]:
        return Planner, (self.terrain, self.rules)

    def bare(self) -> "Planner":
        """A twin with no tables or scratch space, for results to hold without keeping those."""
        if self._bare is None:
            self._bare = Planner(self.terrain, self.rules)
        return self._bare

    def ground(self, reverse: bool = False) -> Ground:
        if reverse not in self._grounds:
            if reverse and (self._is_symmetric() or callable(self.rules.cost)):
                self.ground()
            with self._lock:
                if reverse not in self._grounds:
                    self._grounds[reverse] = self._prepare(reverse)
        return self._grounds[reverse]

    def _prepare(self, reverse: bool) -> Ground:
        rules = self.rules
        ground = self.surface.reversed() if reverse else self.surface
        if not (reverse and self._is_symmetric()):
            map_moves(ground, rules.climb, rules.drop, rules.gradient, rules.cut_corners)
        if callable(rules.cost) and not reverse:
            size = self.width * self.height
            table, least = tabulate(rules.cost, ground, size, rules.neighbors)
            friction = self.terrain._layers.least_friction
            ground.use_table(table, least * friction if least < math.inf else 0)
        return ground

    def _is_symmetric(self) -> bool:
        return self.rules.climb == self.rules.drop or self.terrain._layers.heights is None

    def field(self, sources: Cells, reverse: bool, limit: float = math.inf) -> Tree:
        ground = self.ground(reverse)
        tree = Tree(ground, False)
        tree.plant(ground, sources, _NO_CELLS)
        self._spread(ground, tree, 0, limit)
        tree.finish()
        return tree

    def route(self, starts: Cells, goals: Cells) -> Found | None:
        """The cheapest route from any start to any goal."""
        ground = self.ground()
        if not (ground.any_open(starts) and ground.any_open(goals)) or self._apart(starts, goals):
            return None
        tree = self._borrow(ground, starts, goals)
        method, found = self.route_method, None
        if method is Method.JUMPS and len(starts) == len(goals) == 1:
            if cells := jumps.search(ground, self._jump_lines(), tree, goals[0]):
                found = Found(cells, tree.cost_at(goals[0]))
        else:
            if method is self.field_method:
                goal = self._spread(ground, tree, 1, math.inf)
            else:
                goal = guided.search(ground, tree)
            if goal >= 0:
                found = Found(tree.path(goal, False), tree.cost_at(goal))
        self._give_back(tree)
        self._failures += found is None
        return found

    def routes_from(self, start: int, goals: Cells) -> list[Found | None]:
        """A route to each goal, from one search."""
        tree = self._settle(start, goals, False)
        found = [
            Found(tree.path(goal, False), cost) if (cost := tree.cost_at(goal)) < math.inf else None
            for goal in goals
        ]
        self._give_back(tree)
        return found

    def costs_from(self, start: int, goals: Cells, reverse: bool) -> "array[float]":
        tree = self._settle(start, goals, reverse)
        found = array("d", map(tree.cost_at, goals))
        self._give_back(tree)
        return found

    def _settle(self, start: int, goals: Cells, reverse: bool) -> Tree:
        """Search until the last open goal is settled."""
        ground = self.ground(reverse)
        starts = array("i", (start,)) if ground.any_open(goals) else _NO_CELLS
        tree = self._borrow(ground, starts, goals)
        self._spread(ground, tree, len(goals), math.inf)
        return tree

    def _spread(self, ground: Ground, tree: Tree, wanted: int, limit: float) -> int:
        search = breadth.search if self.field_method is Method.BREADTH else dijkstra.search
        nearest: int = search(ground, tree, wanted, min(limit, float_info.max))
        return nearest

    def _borrow(self, ground: Ground, sources: Cells, targets: Cells) -> Tree:
        """A planted tree. If the search is interrupted it is dropped, never given back."""
        try:
            tree = self._spare.pop()
        except IndexError:
            tree = Tree(ground, True)
        tree.plant(ground, sources, targets)
        return tree

    def _give_back(self, tree: Tree) -> None:
        tree.clear()
        self._spare.append(tree)

    def _jump_lines(self) -> Block:
        if self._lines is None:
            with self._lock:
                self._lines = self._lines or jumps.measure_lines(self.surface)
        return self._lines

    def _apart(self, starts: Cells, goals: Cells) -> bool:
        """Whether regions show that there is no route. They are worth labelling after two such."""
        if self._failures < 2 or not self._is_symmetric() or len(starts) + len(goals) > 100_000:
            return False
        if self._regions is None:
            with self._lock:
                self._regions = self._regions or label_regions(self.surface)
        region = self._regions.__getitem__
        return set(map(region, starts)).isdisjoint(map(region, goals))


def _choose_methods(terrain: Terrain, rules: Rules) -> tuple[Method, Method]:
    """The search for fields, and the one for routes."""
    layers, runs = terrain._layers, terrain._measure_runs()
    even = layers.least_friction == layers.most_friction
    # Equal sides and equal diagonals.
    square = runs is UNIT_RUNS or (len(runs) == 1 and (runs[0, [0, 4]] == runs[0, [2, 6]]).all())
    by_distance = rules.cost == "distance"
    if even and (rules.cost == "steps" or (by_distance and square and rules.neighbors == 4)):
        return Method.BREADTH, Method.BREADTH
    level = layers.heights is None or min(rules.climb, rules.drop, rules.gradient) == math.inf
    octile = by_distance and square and rules.neighbors == 8 and not rules.cut_corners
    if octile and level and even and layers.least_friction:
        return Method.DIJKSTRA, Method.JUMPS
    predictable = by_distance or rules.cost == "steps"
    if predictable and layers.mean_friction < _GUIDED_FRICTION_RATIO * layers.least_friction:
        return Method.DIJKSTRA, Method.GUIDED
    return Method.DIJKSTRA, Method.DIJKSTRA
