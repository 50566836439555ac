"""A route: the cells from a start to a goal."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridwalk import humanize
from gridwalk.arrays import Floats
from gridwalk.errors import prefix_errors
from gridwalk.formats.files import FilePath, check_target, save_bytes
from gridwalk.formats.paths import geojson, registry
from gridwalk.formats.paths.track import Track
from gridwalk.geometry import Point
from gridwalk.pictures.scenes import PICTURE_SUFFIXES, Costs, Line, Profile
from gridwalk.search.engine import Engine
from gridwalk.search.rules import Rules
from gridwalk.search.strategies import Path
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.kernels.points import as_points
from gridwalk.terrain.places import point_of

ROUTE_SUFFIXES = (*registry.WRITABLE_SUFFIXES, *PICTURE_SUFFIXES)


class Route:
    """The result of `Router.route`, `Field.route` and `Hill.climb`."""

    __slots__ = ("_cells", "_costs", "_grid", "_points", "_rules")

    def __init__(self, grid: Grid, rules: Rules, path: Path) -> None:
        self._grid, self._rules = grid, rules
        self._cells, self._costs = path
        self._points: tuple[Point, ...] | None = None

    @property
    def start(self) -> Point:
        return point_of(self._cells[0], self._grid.placement.width)

    @property
    def goal(self) -> Point:
        return point_of(self._cells[-1], self._grid.placement.width)

    @property
    def steps(self) -> int:
        return len(self._cells) - 1

    @property
    def cost(self) -> float:
        return self._costs[-1]

    @property
    def costs(self) -> Floats:
        """The running cost at each point. The last is `cost`."""
        return np.frombuffer(memoryview(self._costs).toreadonly())

    @property
    def unit(self) -> str:
        """The cost's unit: the router's `unit`, else "steps", "m", "s", or "" for a function."""
        return self._rules.unit

    @property
    def points(self) -> tuple[Point, ...]:
        """Every cell, both ends included."""
        if self._points is None:
            self._points = as_points(self._cells, self._grid.placement.width)
        return self._points

    @property
    def xs(self) -> NDArray[np.intp]:
        return self._coordinate(np.remainder)

    @property
    def ys(self) -> NDArray[np.intp]:
        return self._coordinate(np.floor_divide)

    @property
    def length(self) -> float:
        """Horizontal metres."""
        return float(self._grid.runs_along(self.xs, self.ys).sum())

    @property
    def ascent(self) -> float:
        return float(self._grid.rises_along(self.xs, self.ys).clip(min=0).sum())

    @property
    def descent(self) -> float:
        return abs(float(self._grid.rises_along(self.xs, self.ys).clip(max=0).sum()))

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON geometry in WGS 84. Only routes on georeferenced terrain have this."""
        if self._grid.placement.crs is None:
            raise AttributeError("this route's terrain has no coordinate system")
        return geojson.geometry(self._track())

    def save(self, path: FilePath) -> None:
        """Save as .gpx, .geojson, .csv, .json, a picture (.png) or an animation (.gif)."""
        suffix = check_route_target(path, self._grid)
        if suffix in PICTURE_SUFFIXES:
            save_bytes(path, self._repr_png_() if suffix == ".png" else self._gif())
        else:
            registry.save_track(os.fsdecode(path), suffix, self._track())

    def __repr__(self) -> str:
        unit = self._rules.shown_unit
        is_count = unit == "steps" and self.cost == self.steps
        cost = "" if is_count else f", cost {humanize.figure(self.cost, unit)}"
        return f"<Route {tuple(self.start)} to {tuple(self.goal)}: {self.steps:,} steps{cost}>"

    def _repr_png_(self) -> bytes:
        from gridwalk.pictures import maps

        return maps.route_png(self._grid.landscape(), self._line(), self._title())

    def _gif(self) -> bytes:
        from gridwalk.pictures import maps

        landscape, line = self._grid.landscape(), self._line()
        # Spreading the cost would call a user's function for every move of the map.
        if self._rules.cost.function is not None:
            return maps.walk_gif(landscape, line, self._title())
        # A starting cost may be part of the route's, at either end.
        engine = Engine(self._grid, self._rules)
        [most] = engine.costs_from(self._cells[0], self._cells[-1:], False)
        tree = engine.field(self._cells[:1], False, most * (1 + 1e-9))
        values = np.frombuffer(tree.cost_memory).reshape(landscape.blocked.shape)
        costs = Costs(values, self._rules.shown_unit, line.xs[:1], line.ys[:1])
        return maps.route_gif(landscape, costs, line, self._title())

    def _coordinate(self, part: np.ufunc) -> NDArray[np.intp]:
        values: NDArray[np.intp] = part(self._cells, self._grid.placement.width, dtype=np.intp)
        values.flags.writeable = False
        return values

    def _track(self) -> Track:
        xs, ys = self.xs, self.ys
        heights = self._grid.heights_at(xs, ys)
        listed = None if heights is None else heights.tolist()
        return Track(self._grid.placement, xs, ys, listed, self._costs.tolist(), route_totals(self))

    def _line(self) -> Line:
        xs, ys = self.xs, self.ys
        if (heights := self._grid.heights_at(xs, ys)) is None:
            return Line(xs, ys)
        return Line(xs, ys, Profile(np.append(0, self._grid.runs_along(xs, ys).cumsum()), heights))

    def _title(self) -> str:
        unit = self._rules.shown_unit
        cost, length = humanize.cost(self.cost, unit), humanize.distance(self.length)
        facts = [cost]
        if unit != "steps" and cost != length:
            facts = [cost if unit == "s" else f"cost {cost}", f"{length} long"]
        if self._grid.layers.heights is not None:
            facts.append(f"{humanize.metres(self.ascent)} up, {humanize.metres(self.descent)} down")
        return f"{tuple(self.start)} to {tuple(self.goal)}: {', '.join(facts)}"


def route_totals(route: Route) -> dict[str, Any]:
    names = ("steps", "cost", "unit", "length", "ascent", "descent")
    return {name: getattr(route, name) for name in names}


def check_route_target(path: FilePath, grid: Grid) -> str:
    """Refuse now all that would fail once the route is there. Returns the suffix."""
    suffix = check_target(path, ROUTE_SUFFIXES, grid.files)
    with prefix_errors(os.fspath(path)):
        registry.check_writable(suffix, grid.placement)
    return suffix
