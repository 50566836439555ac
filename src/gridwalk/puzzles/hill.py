"""The hill: a puzzle's letters, read as a terrain that is crossed in steps."""

from __future__ import annotations

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gridwalk import pictures
from gridwalk.errors import NoRouteError
from gridwalk.geo.placement import Placement
from gridwalk.geometry import Point, point_of
from gridwalk.io.builtin.letters import HillText, parse_hill
from gridwalk.io.files import FilePath, as_path
from gridwalk.io.inputs import Places
from gridwalk.io.text import parse_file
from gridwalk.pictures.scenes import Line
from gridwalk.puzzles.kernels.lowest import cheapest_lowest
from gridwalk.routing.field import Field
from gridwalk.routing.route import Route
from gridwalk.routing.router import Router
from gridwalk.terrain.grid import MemoryGrid, grid_of
from gridwalk.terrain.layers import Layers
from gridwalk.terrain.scenes import scene_of
from gridwalk.terrain.terrain import Terrain, from_grid


class Hill:
    """Heights from `a` (0) to `z` (25), with a start `S` at `a` and an end `E` at `z`.

    Make one with `Hill.parse` or `Hill.read`.

    Examples
    --------
    >>> hill = Hill.parse("SabcdefghijklmnopqrstuvwxyE")
    >>> hill.climb().steps, hill.best_climb().steps
    (26, 25)
    """

    __slots__ = ("_heights", "_last_search", "_levels", "_public_terrain", "_terrain", "_text")

    def __init__(self, text: HillText | None = None) -> None:
        if not isinstance(text, HillText):
            raise TypeError("a Hill comes from Hill.parse(text) or Hill.read(path)")
        self._text = text
        shape = text.height, text.width
        self._levels = np.ndarray(shape, np.int8, text.levels)
        # Every letter is a valid height, so the layers need no checks and no copy.
        layers = Layers(self._levels, None, None, np.zeros(shape, bool))
        grid = MemoryGrid(Placement(text.width, text.height), (1.0, 1.0), layers=layers)
        self._terrain = from_grid(grid, Terrain)
        self._public_terrain: Terrain | None = None
        self._heights: NDArray[np.int64] | None = None
        # The bounds and the field of the latest search backwards from E, which answers both parts.
        self._last_search: tuple[Any, Any, Field] | None = None

    def __reduce__(self) -> tuple[type, tuple[HillText]]:
        return type(self), (self._text,)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Make a hill from text.

        Parameters
        ----------
        text : str
            The letters, with a line for each row.

        Returns
        -------
        Hill

        Raises
        ------
        InputError
            If a character is unknown, the rows have different lengths, or there is not exactly one
            S and one E.

        Examples
        --------
        >>> Hill.parse("SmE")
        <Hill 3 x 1: S at (0, 0), E at (2, 0)>
        """
        return cls(parse_hill(text))

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """Read a hill from a text file.

        Parameters
        ----------
        path : path
            The file.

        Returns
        -------
        Hill

        Raises
        ------
        InputError
            As for `Hill.parse`.
        OSError
            If the file cannot be opened.

        Examples
        --------
        >>> Hill.read("hill.txt").climb().steps
        110
        """
        return parse_file(as_path(path), cls.parse)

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
        """The heights from 0 to 25, indexed [y, x]."""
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
        """Find the route with the fewest steps.

        Parameters
        ----------
        start, goal : places, optional
            By default, S and E.
        max_climb : float or None, default 1
            The most that one step may go up. None is no bound.
        max_drop : float, optional
            The most that one step may go down.

        Returns
        -------
        Route

        Raises
        ------
        NoRouteError
            If there is no way.
        InputError
            If a place or a bound cannot be used.

        Examples
        --------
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
        """Find the route with the fewest steps to E from any cell at height `a`.

        Parameters
        ----------
        max_climb : float or None, default 1
            The most that one step may go up. None is no bound.
        max_drop : float, optional
            The most that one step may go down.

        Returns
        -------
        Route

        Raises
        ------
        NoRouteError
            If there is no way.

        Examples
        --------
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
        xs, ys = np.transpose([self.start, self.end])
        ends = Line(xs, ys, share=0)
        title = f"{self._text.width} x {self._text.height} cells"
        return pictures.render(scene_of(grid_of(self._terrain), title, line=ends))

    def _router(self, max_climb: Any, max_drop: Any) -> Router:
        return Router(
            self._terrain, neighbors=4, cost="steps", max_climb=max_climb, max_drop=max_drop
        )

    def _search_from_end(self, max_climb: Any, max_drop: Any) -> Field:
        known = self._last_search
        # The bounds are compared by identity with their copies. A number is its own copy, so it
        # matches. An array, which may have changed since, never does.
        if known is None or known[0] is not max_climb or known[1] is not max_drop:
            y, x = divmod(self._text.end, self._text.width)
            field = self._router(max_climb, max_drop).field((x, y), reverse=True)
            self._last_search = known = copy(max_climb), copy(max_drop), field
        return known[2]

    def _way_up(self, field: Field, start: int, name: str) -> Route:
        y, x = divmod(start, self._text.width)
        try:
            return field.route((x, y))
        except NoRouteError:
            raise NoRouteError(f"no route from {name} to E") from None
