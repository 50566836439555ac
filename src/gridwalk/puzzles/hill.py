"""The hill: a puzzle's letters, read as a terrain that is crossed in steps."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gridwalk.errors import NoRouteError, prefix_errors
from gridwalk.formats.files import FilePath, as_path
from gridwalk.formats.puzzles import HillText, parse_hill
from gridwalk.formats.text import read_grid_text
from gridwalk.geo.placement import Placement
from gridwalk.geometry import Point
from gridwalk.pictures.scenes import Line, Map
from gridwalk.puzzles.kernels.lowest import cheapest_lowest
from gridwalk.routing.field import Field
from gridwalk.routing.route import Route
from gridwalk.routing.router import Router
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.kinds import Places
from gridwalk.terrain.layers import Layers
from gridwalk.terrain.places import point_of
from gridwalk.terrain.terrain import Terrain, grid_of


class Hill:
    """Heights from `a` (0) to `z` (25), with a start `S` at `a` and an end `E` at `z`.

    >>> hill = Hill.parse("SabcdefghijklmnopqrstuvwxyE")
    >>> hill.climb().steps, hill.best_climb().steps
    (26, 25)
    """

    __slots__ = ("_heights", "_levels", "_public_terrain", "_terrain", "_text", "_ways_up")

    def __init__(self, text: HillText | None = None) -> None:
        if not isinstance(text, HillText):
            raise TypeError("a Hill comes from Hill.parse(text) or Hill.read(path)")
        self._text = text
        shape = text.height, text.width
        self._levels = np.ndarray(shape, np.int8, text.levels)
        # Every letter is a valid height, so the layers need no checks and no copy.
        layers = Layers(self._levels, None, None, np.zeros(shape, bool))
        self._terrain = Terrain(Grid(layers, Placement(text.width, text.height), (1.0, 1.0)))
        self._public_terrain: Terrain | None = None
        self._heights: NDArray[np.int64] | None = None
        # The latest search backwards from E, under its bounds. It answers both questions.
        self._ways_up: tuple[Any, Any, Field] | None = None

    def __reduce__(self) -> tuple[type, tuple[HillText]]:
        return type(self), (self._text,)

    @classmethod
    def parse(cls, text: str) -> Self:
        """The hill that `text` draws.

        Raises InputError for an unknown character, rows of different lengths, or other than one S
        and one E.
        """
        return cls(parse_hill(text))

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """The hill in the text file at `path`. Raises what `parse` does, and OSError."""
        with open(name := as_path(path), "rb") as stream, prefix_errors(name):
            return cls.parse(read_grid_text(stream))

    @property
    def start(self) -> Point:
        """Where S is."""
        return point_of(self._text.start, self._text.width)

    @property
    def end(self) -> Point:
        """Where E is."""
        return point_of(self._text.end, self._text.width)

    @property
    def heights(self) -> NDArray[np.int64]:
        """From 0 to 25, indexed [y, x]."""
        if self._heights is None:
            heights = self._levels.astype(np.int64)
            heights.flags.writeable = False
            self._heights = heights
        return self._heights.view()

    @property
    def terrain(self) -> Terrain:
        """The same ground, with cells of 1 m."""
        if self._public_terrain is None:
            self._public_terrain = Terrain(self._levels, cell_size=1)
        return self._public_terrain

    def climb(
        self,
        start: Places | None = None,
        goal: Places | None = None,
        *,
        max_climb: float | None = 1,
        max_drop: float | None = None,
    ) -> Route:
        """The fewest steps from `start` (by default S) to `goal` (by default E).

        A step goes at most `max_climb` up and `max_drop` down; None is no bound. Raises
        NoRouteError if there is no way, and InputError for a bad place or bound.

        >>> Hill.parse("SmE").climb(max_climb=13).steps
        2
        """
        if start is None and goal is None:
            return self._way_up(self._search_from_end(max_climb, max_drop), self._text.start, "S")
        router = self._router(max_climb, max_drop)
        return router.route(
            self.start if start is None else start, self.end if goal is None else goal
        )

    def best_climb(self, *, max_climb: float | None = 1, max_drop: float | None = None) -> Route:
        """The fewest steps to E from any cell at height `a`.

        `max_climb` and `max_drop` are as for `climb`. Raises NoRouteError if there is no way.

        >>> Hill.parse("SzaE").best_climb(max_climb=25).start
        Point(x=2, y=0)
        """
        field = self._search_from_end(max_climb, max_drop)
        best = cheapest_lowest(self._text.levels, field.costs)
        return self._way_up(field, best, "any cell at height a")

    def __repr__(self) -> str:
        size = f"{self._text.width} x {self._text.height}"
        return f"<Hill {size}: S at {tuple(self.start)}, E at {tuple(self.end)}>"

    def _repr_png_(self) -> bytes:
        from gridwalk.pictures.maps import still

        xs, ys = np.transpose([self.start, self.end])
        ends = Line(xs, ys, share=0)
        title = f"{self._text.width} x {self._text.height} cells"
        return still(Map(grid_of(self._terrain).landscape(), title, ends))

    def _router(self, max_climb: Any, max_drop: Any) -> Router:
        return Router(
            self._terrain, neighbors=4, cost="steps", max_climb=max_climb, max_drop=max_drop
        )

    def _search_from_end(self, max_climb: Any, max_drop: Any) -> Field:
        known = self._ways_up
        # A number is its own copy. An array is not, so one that has changed is never mistaken.
        if known is None or known[0] is not max_climb or known[1] is not max_drop:
            y, x = divmod(self._text.end, self._text.width)
            field = self._router(max_climb, max_drop).field((x, y), reverse=True)
            self._ways_up = known = copy(max_climb), copy(max_drop), field
        return known[2]

    def _way_up(self, field: Field, start: int, name: str) -> Route:
        y, x = divmod(start, self._text.width)
        try:
            return field.route((x, y))
        except NoRouteError:
            raise NoRouteError(f"no route from {name} to E") from None
