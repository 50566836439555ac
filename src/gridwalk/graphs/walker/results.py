"""What a walker finds: a Walk, and a Reach."""

import math
from array import array
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import EXACT_IN_FLOAT64, Cells, Floats, Mask
from gridwalk.errors import InputError, LimitError, NoRouteError, quoted
from gridwalk.formats.files import FilePath, check_target, save_bytes
from gridwalk.geometry import Point
from gridwalk.graphs.walker.board import Board, Tile
from gridwalk.graphs.walker.kernels.best_walks import Visits
from gridwalk.graphs.walker.table import Table
from gridwalk.humanize import counted
from gridwalk.pictures.scenes import PICTURE_SUFFIXES, Costs, Landscape, Line, Map
from gridwalk.terrain.kernels.points import as_points
from gridwalk.terrain.kinds import Places

Where = Callable[[Any], object]


class Setting(NamedTuple):
    """A board and a table, with one call's changes: tiles by cell, and the kinds that they make."""

    board: Board
    table: Table
    changes: dict[int, Tile]
    patches: dict[int, int]

    def cells(self, places: Any, name: str) -> Cells:
        return self.board.cells(places, self.changes, name)

    def starts(self, places: Any) -> Cells:
        if not (cells := self.cells(places, "start")):
            raise InputError("start: there is none (expected at least one cell)")
        return cells

    def test(self, where: Any) -> Callable[[int], bool] | None:
        """A test of states, as one of their numbers."""
        if where is None:
            return None
        if not callable(where):
            raise InputError(f"where is {quoted(where)} (expected a function of the state)")
        return cache(lambda number: bool(where(self.table.states[number])))

    def exact(self, cost: float) -> float:
        if cost >= (EXACT_IN_FLOAT64 if self.table.is_whole else math.inf):
            raise LimitError(
                f"a walk's cost of {cost:.4g} is too large to add up exactly "
                "(expected integers below 2**53, or finite floats)"
            )
        return int(cost) if self.table.is_whole else cost

    def walk(self, nodes: list[tuple[int, int, float]], goal: object) -> "Walk":
        if not nodes:
            raise NoRouteError(
                f"no route to {quoted(goal) if isinstance(goal, str | tuple) else 'any goal'}"
            )
        return Walk(self, nodes)

    def landscape(self) -> Landscape:
        """Tiles that no move enters are drawn as walls."""
        tiles, table = (
            self.board.tiles.astype(object if self.changes else self.board.tiles.dtype),
            self.table,
        )
        tiles.put(list(self.changes), list(self.changes.values()))
        outcomes = np.frombuffer(table.outcomes, np.int32).reshape(-1, table.kinds)
        is_passable = ((outcomes >= 0) & (outcomes % 2 == 0)).any(axis=0)
        cells, moves = np.nonzero(is_passable[self.board.patched(self.patches).kind_at])
        distinct, numbers = np.unique(tiles, return_inverse=True)
        entered = numbers.take(cells + self.board.offsets[moves])
        is_wall = np.bincount(entered, minlength=len(distinct)) == 0
        is_wall &= (np.bincount(numbers.ravel()) > 1) & np.logical_not(is_wall.all())
        return Landscape(is_wall[numbers], letters=tiles)


def _picture(suffix: str, scene: Map) -> bytes:
    from gridwalk.pictures.maps import picture

    return picture(suffix, scene)


class Walk:
    """The result of `Walker.route` and `Reach.route`."""

    __slots__ = ("_cost", "_points", "_setting", "_states")

    def __init__(self, setting: Setting, nodes: list[tuple[int, int, float]]) -> None:
        self._setting, self._cost, width = (
            setting,
            setting.exact(nodes[-1][2]),
            setting.board.tiles.shape[1],
        )
        self._points = as_points(array("i", [cell for cell, _, _ in nodes]), width)
        self._states = tuple([setting.table.states[state] for _, state, _ in nodes])

    @property
    def points(self) -> tuple[Point, ...]:
        """Every cell, both ends included. A step that stays repeats its cell."""
        return self._points

    @property
    def states(self) -> tuple[Any, ...]:
        """The state at each point."""
        return self._states

    @property
    def steps(self) -> int:
        """The number of moves."""
        return len(self._points) - 1

    @property
    def cost(self) -> float:
        """An int if the rule's costs are integers."""
        return self._cost

    def save(self, path: FilePath) -> None:
        """Save to `path` as a picture (.png) or an animation (.gif).

        Raises InputError for another suffix, and OSError.
        """
        save_bytes(path, _picture(check_target(path, PICTURE_SUFFIXES), self._scene()))

    def __repr__(self) -> str:
        return f"<Walk {self._title()}>"

    def _repr_png_(self) -> bytes:
        return _picture(".png", self._scene())

    def _title(self) -> str:
        start, goal = tuple(self._points[0]), tuple(self._points[-1])
        return f"{start} to {goal}: {counted(self.steps, 'step')}, cost {self._cost:,}"

    def _scene(self) -> Map:
        xs, ys = np.transpose(self._points)
        return Map(self._setting.landscape(), self._title(), Line(xs, ys))


class Reach:
    """The result of `Walker.explore`. As a goal, a character stands for all of its cells."""

    __slots__ = ("_costs", "_setting", "_visits")

    def __init__(self, setting: Setting, visits: Visits) -> None:
        self._setting, self._visits = setting, visits
        self._costs: Floats | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Reach, (self._setting, self._visits)

    @property
    def costs(self) -> Floats:
        """Each cell's least cost over all states, indexed [y, x]; inf where out of reach."""
        if self._costs is None:
            tiles = self._setting.board.tiles
            self._costs = np.ndarray(tiles.shape, np.float64, self._visits.least_costs())
        return self._costs.view()

    @property
    def mask(self) -> Mask:
        """True where a cell is reached."""
        mask = self.costs < math.inf
        mask.flags.writeable = False
        return mask

    @property
    def count(self) -> int:
        """How many cells are reached."""
        return int(np.count_nonzero(self.mask))

    def cost(self, goal: Places | str, where: Where | None = None) -> float:
        """The least cost to `goal`, or inf, in a state that passes the test `where`.

        The cost is an exact int if all costs are integers. Raises InputError for a bad place.
        """
        if where is None and type(goal) in (tuple, Point):
            # A loop over all cells should not pass over all visits for each.
            least = float(self.costs.take(self._setting.cells(goal, "goal")).min(initial=math.inf))
        else:
            least = self._ends(goal, where)[0]
        return least if least == math.inf else self._setting.exact(least)

    def route(self, goal: Places | str, where: Where | None = None) -> Walk:
        """A walk with the least cost. `goal` and `where` are as for `cost`.

        Raises NoRouteError if no goal is reached.
        """
        _, ends = self._ends(goal, where)
        return self._setting.walk(self._visits.trace(ends[0]) if ends else [], goal)

    def ways(self, goal: Places | str, where: Where | None = None) -> int:
        """How many walks have the least cost. `goal` and `where` are as for `cost`.

        Walks differ in their points or their states. Raises InputError if a cycle of free moves
        makes them endless.
        """
        ways: int | None = self._visits.ways(self._ends(goal, where)[1])
        if ways is None:
            raise InputError(
                "there are endless best walks, because one passes a cycle of free moves"
            )
        return ways

    def on_best(self, goal: Places | str, where: Where | None = None) -> Mask:
        """True for the cells on any walk with the least cost.

        `goal` and `where` are as for `cost`. Raises InputError for a bad place.
        """
        cells = self._visits.cells_on_best(self._ends(goal, where)[1])
        return np.ndarray(self._setting.board.tiles.shape, bool, cells)

    def save(self, path: FilePath) -> None:
        """Save to `path` as a picture (.png) or an animation (.gif).

        Raises InputError for another suffix, and OSError.
        """
        save_bytes(path, _picture(check_target(path, PICTURE_SUFFIXES), self._scene()))

    def __repr__(self) -> str:
        height, width = self._setting.board.tiles.shape
        return f"<Reach {width} x {height}: {counted(self.count, 'cell')} reached>"

    def _repr_png_(self) -> bytes:
        return _picture(".png", self._scene())

    def _scene(self) -> Map:
        title = f"{counted(self.count, 'cell')} reached"
        return Map(self._setting.landscape(), title, costs=Costs(self.costs, ""))

    def _ends(self, goal: Any, where: Any) -> tuple[float, list[int]]:
        return self._visits.best_ends(self._setting.cells(goal, "goal"), self._setting.test(where))
