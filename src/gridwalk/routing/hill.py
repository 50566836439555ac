"""The hill: a puzzle's letters, read as a terrain that is crossed in steps."""

import math
from array import array
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gridwalk.errors import NoRouteError, naming
from gridwalk.formats.puzzles import HillText, parse_hill
from gridwalk.formats.text import read_grid_text
from gridwalk.geometry import Point
from gridwalk.routing.kernels.tree import Tree
from gridwalk.routing.layers import Layers
from gridwalk.routing.places import Places, point_of
from gridwalk.routing.planner import Planner
from gridwalk.routing.route import Route
from gridwalk.routing.router import Router
from gridwalk.routing.rules import as_bound, check_rules
from gridwalk.routing.terrain import Terrain
from gridwalk.saving import FilePath, as_path


class Hill:
    """Heights from `a` (0) to `z` (25), with a start `S` at `a` and an end `E` at `z`.

    >>> hill = Hill.parse("SabcdefghijklmnopqrstuvwxyE")
    >>> hill.climb().steps, hill.best_climb().steps
    (26, 25)
    """

    __slots__ = ("_heights", "_levels", "_terrain", "_text", "_ways_up")
    # Searches read a byte a cell. Users get wider numbers, in which arithmetic does not wrap.
    _levels: Terrain
    _heights: NDArray[np.int64] | None
    _terrain: Terrain | None
    _text: HillText
    # The latest search from E, backwards. It answers both questions.
    _ways_up: tuple[tuple[float, float], Planner, Tree] | None

    @classmethod
    def parse(cls, text: str) -> Self:
        """The hill that `text` draws."""
        hill = cls.__new__(cls)
        hill.__setstate__(parse_hill(text))
        return hill

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """The hill in a text file."""
        with open(name := as_path(path), "rb") as stream, naming(name):
            return cls.parse(read_grid_text(stream))

    def __init__(self, *arguments: object) -> None:
        raise TypeError("a Hill comes from Hill.parse(text) or Hill.read(path)")

    def __getstate__(self) -> HillText:
        return self._text

    def __setstate__(self, text: HillText) -> None:
        shape = text.height, text.width
        levels = np.ndarray(shape, np.uint8, text.levels)
        layers = Layers(levels, None, None, np.ndarray(shape, bool, bytes(len(text.levels))))
        self._levels = Terrain.__new__(Terrain)._fill(layers, (1.0, 1.0))
        self._text, self._terrain, self._heights, self._ways_up = text, None, None, None

    @property
    def start(self) -> Point:
        return point_of(self._text.start, self._text.width)

    @property
    def end(self) -> Point:
        return point_of(self._text.end, self._text.width)

    @property
    def heights(self) -> NDArray[np.int64]:
        """From 0 to 25, indexed [y, x]."""
        if self._heights is None:
            heights = np.array(self._levels.heights, np.int64)
            heights.flags.writeable = False
            self._heights = heights
        return self._heights.view()

    @property
    def terrain(self) -> Terrain:
        """The same ground, with cells of 1 m."""
        if self._terrain is None:
            self._terrain = Terrain(self._levels.heights, cell_size=1)
        return self._terrain

    def climb(
        self,
        start: Places = None,
        goal: Places = None,
        *,
        max_climb: float | None = 1,
        max_drop: float | None = None,
    ) -> Route:
        """The fewest steps from `start` (by default S) to `goal` (by default E).

        >>> Hill.parse("SmE").climb(max_climb=13).steps
        2
        """
        if start is None and goal is None:
            planner, tree = self._search_from_end(max_climb, max_drop)
            return self._way_up(planner, tree, self._text.start, "S")
        router = Router(
            self._levels, neighbors=4, cost="steps", max_climb=max_climb, max_drop=max_drop
        )
        return router.route(
            self.start if start is None else start, self.end if goal is None else goal
        )

    def best_climb(self, *, max_climb: float | None = 1, max_drop: float | None = None) -> Route:
        """The fewest steps to E from any cell at height `a`.

        >>> Hill.parse("SzaE").best_climb(max_climb=25).start
        Point(x=2, y=0)
        """
        planner, tree = self._search_from_end(max_climb, max_drop)
        start = tree.cheapest_where(self._text.levels, 0)
        return self._way_up(planner, tree, start, "any cell at height a")

    def __repr__(self) -> str:
        size = f"{self._text.width} x {self._text.height}"
        return f"<Hill {size}: S at {tuple(self.start)}, E at {tuple(self.end)}>"

    def _repr_png_(self) -> bytes:
        from gridwalk.routing.views import terrain_png

        return terrain_png(self._levels, (self.start, self.end))

    def _search_from_end(self, max_climb: Any, max_drop: Any) -> tuple[Planner, Tree]:
        bounds = as_bound(max_climb, "max_climb"), as_bound(max_drop, "max_drop")
        known = self._ways_up
        if known is None or known[0] != bounds:
            planner = Planner(self._levels, check_rules(4, "steps", *bounds, None, False))
            tree = planner.field(array("i", (self._text.end,)), reverse=True)
            self._ways_up = known = bounds, planner, tree
        return known[1:]

    def _way_up(self, planner: Planner, tree: Tree, start: int, name: str) -> Route:
        if start < 0 or (cost := tree.cost_at(start)) == math.inf:
            raise NoRouteError(f"no route from {name} to E")
        return Route(planner, tree.path(start, True), cost)
