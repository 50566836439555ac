"""A route: the cells from a start to a goal."""

import os
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridwalk import humanize
from gridwalk.arrays import Floats
from gridwalk.errors import InputError, argument, import_extra, prefix_errors, quoted, warn
from gridwalk.formats.files import FilePath, check_target, save_bytes
from gridwalk.formats.paths import geojson, registry
from gridwalk.formats.paths.track import Track
from gridwalk.formats.vectors.writing import as_frame
from gridwalk.geometry import Point
from gridwalk.pictures.scenes import PICTURE_SUFFIXES, Costs, Line, Map, Profile
from gridwalk.routing.waypoints import pull_string
from gridwalk.search.engine import Engine
from gridwalk.search.rules import Rules
from gridwalk.search.strategies import Path
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.kernels.points import as_points
from gridwalk.terrain.places import point_of
from gridwalk.terrain.saving import check_output, save_features

if TYPE_CHECKING:
    from datetime import datetime

    from matplotlib.axes import Axes

ROUTE_SUFFIXES = (*registry.WRITABLE_SUFFIXES, ".gpkg", *PICTURE_SUFFIXES)


class Stop(NamedTuple):
    """The start, a point that was passed through, or the goal."""

    step: int
    label: str


class Route:
    """The result of `Router.route`, `Field.route` and `Hill.climb`."""

    __slots__ = ("_cells", "_costs", "_grid", "_points", "_rules", "_stops")

    def __init__(self, grid: Grid, rules: Rules, path: Path, stops: tuple[Stop, ...] = ()) -> None:
        self._grid, self._rules, self._stops = grid, rules, stops
        self._cells, self._costs = path
        self._points: tuple[Point, ...] | None = None

    @property
    def start(self) -> Point:
        """The first cell."""
        return point_of(self._cells[0], self._grid.placement.width)

    @property
    def goal(self) -> Point:
        """The last cell."""
        return point_of(self._cells[-1], self._grid.placement.width)

    @property
    def steps(self) -> int:
        """The number of moves."""
        return len(self._cells) - 1

    @property
    def cost(self) -> float:
        """The total, in `unit`."""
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
            if self._cells.typecode == "i":
                self._points = as_points(self._cells, self._grid.placement.width)
            else:
                self._points = tuple(map(Point, self.xs.tolist(), self.ys.tolist()))
        return self._points

    @property
    def waypoints(self) -> tuple[Point, ...]:
        """A few of the points, with the ends and stops, between which the way is clear.

        A straight line touches a blocked cell's corner only if the route's moves may. Costs are
        ignored.

        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.parse("....\\n....")).route((0, 0), (3, 1)).waypoints
        (Point(x=0, y=0), Point(x=3, y=1))
        """
        cuts_corners = self._rules.cut_corners and self._rules.neighbors > 4
        kept = [self._cells[0]]
        for first, last in pairwise([stop.step for stop in self._stops] or [0, self.steps]):
            kept += pull_string(self._cells[first : last + 1], self._grid, cuts_corners)[1:]
        return tuple(point_of(cell, self._grid.placement.width) for cell in kept)

    @property
    def xs(self) -> NDArray[np.intp]:
        """The x of each point. This is quicker than `points`."""
        return self._coordinate(np.remainder)

    @property
    def ys(self) -> NDArray[np.intp]:
        """The y of each point."""
        return self._coordinate(np.floor_divide)

    @property
    def length(self) -> float:
        """Horizontal metres."""
        return float(self._grid.runs_along(self.xs, self.ys).sum())

    @property
    def ascent(self) -> float:
        """Metres up, over all moves that rise."""
        return float(self._grid.rises_along(self.xs, self.ys).clip(min=0).sum())

    @property
    def descent(self) -> float:
        """Metres down, over all moves that fall."""
        return abs(float(self._grid.rises_along(self.xs, self.ys).clip(max=0).sum()))

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON geometry in WGS 84. Only routes on georeferenced terrain have this."""
        if self._grid.placement.crs is None:
            raise AttributeError("this route's terrain has no coordinate system")
        return geojson.geometry(self._track())

    def save(self, path: FilePath, *, start_time: "datetime | None" = None) -> None:
        """Save to `path` as .gpx, .geojson, .gpkg, .csv, .json, or a picture (.png or .gif).

        With `start_time`, a .gpx has a time at every point; the cost must then be in seconds.
        Raises InputError for a format that cannot hold this route, and OSError.
        """
        suffix = check_route_target(path, self._grid)
        if start_time is not None and suffix != ".gpx":
            raise InputError(f"{argument('start_time')} is given, but only a .gpx has times")
        if suffix in PICTURE_SUFFIXES:
            save_bytes(path, self._repr_png_() if suffix == ".png" else self._gif())
        elif suffix == ".gpkg":
            columns = {name: [value] for name, value in route_totals(self).items()}
            save_features(
                path,
                {"route": as_frame(columns, [line_of(self)], self._grid.placement)},
                self._grid,
            )
        else:
            start = None if start_time is None else as_start_time(start_time, self.unit)
            registry.save_track(os.fsdecode(path), suffix, self._track()._replace(start_time=start))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the route in map coordinates, on the matplotlib axes `ax` or on new ones.

        The ground is drawn too, unless the axes already show an image. Returns the axes. Raises
        InputError if `ax` is something else.
        """
        from gridwalk.pictures.maps import plot

        return plot(ax, self.__scene__())

    def __grid__(self) -> Grid:
        """The record of the route's terrain, for the rest of the package."""
        return self._grid

    def __labels__(self) -> list[str]:
        """What people call its start, its stops and its goal, for the rest of the package."""
        return [stop.label for stop in self._stops] or [
            str(tuple(self.start)),
            str(tuple(self.goal)),
        ]

    def __scene__(self) -> Map:
        """What there is to draw, for the rest of the package."""
        xs, ys, profile = self.xs, self.ys, None
        if (heights := self._grid.heights_at(xs, ys)) is not None:
            profile = Profile(np.append(0, self._grid.runs_along(xs, ys).cumsum()), heights)
        return self._grid.scene(self._title(), line=Line(xs, ys, profile, self._stops))

    def __repr__(self) -> str:
        unit = self._rules.shown_unit
        is_count = unit == "steps" and self.cost == self.steps
        cost = "" if is_count else f", cost {humanize.figure(self.cost, unit)}"
        return f"<Route {tuple(self.start)} to {tuple(self.goal)}: {self.steps:,} steps{cost}>"

    def _repr_png_(self) -> bytes:
        from gridwalk.pictures import maps

        return maps.still(self.__scene__())

    def _gif(self) -> bytes:
        from gridwalk.pictures import maps

        scene = self.__scene__()
        # Spreading the cost would call a user's function for every move of the map.
        if (
            self._rules.cost.function is None
            and not self._rules.is_overlaid
            and len(self._stops) < 3
            and self._grid.blocked_in_memory is not None
        ):
            # A starting cost may be part of the route's, at either end.
            engine = Engine(self._grid, self._rules)
            [most] = engine.costs_from(self._cells[:1], self._cells[-1:], False)
            tree = engine.field(self._cells[:1], False, most * (1 + 1e-9))
            values = np.frombuffer(tree.cost_memory).reshape(scene.landscape.blocked.shape)
            scene = scene._replace(costs=Costs(values, self._rules.shown_unit))
        return maps.animation(scene)

    def _coordinate(self, part: np.ufunc) -> NDArray[np.intp]:
        values: NDArray[np.intp] = part(self._cells, self._grid.placement.width, dtype=np.intp)
        values.flags.writeable = False
        return values

    def _track(self) -> Track:
        xs, ys = self.xs, self.ys
        heights = self._grid.heights_at(xs, ys)
        listed = None if heights is None else heights.tolist()
        return Track(
            self._grid.placement,
            xs,
            ys,
            listed,
            self._costs.tolist(),
            route_totals(self),
            self._stops,
        )

    def _title(self) -> str:
        unit = self._rules.shown_unit
        cost, length = humanize.cost(self.cost, unit), humanize.distance(self.length)
        facts = [cost]
        if unit != "steps" and cost != length:
            facts = [cost if unit == "s" else f"cost {cost}", f"{length} long"]
        if self._grid.has_heights:
            facts.append(f"{humanize.metres(self.ascent)} up, {humanize.metres(self.descent)} down")
        ends = self.__labels__()
        return f"{ends[0]} to {ends[-1]}: {', '.join(facts)}"


def route_totals(route: Route) -> dict[str, Any]:
    names = ("steps", "cost", "unit", "length", "ascent", "descent")
    return {name: getattr(route, name) for name in names}


def line_of(route: Route) -> Any:
    """The centres of a route's cells as a shapely line, in the terrain's own coordinates."""
    placement = route.__grid__().saved_placement()
    # A line needs two positions, so one alone is given twice.
    xs, ys = (np.resize(part + 0.5, max(len(part), 2)) for part in (route.xs, route.ys))
    positions = (xs, ys) if placement.transform is None else placement.to_map(xs, ys)
    return import_extra("shapely", "geo", "a line").linestrings(*positions)


def as_start_time(start_time: object, unit: str) -> "datetime":
    from datetime import datetime

    if not isinstance(start_time, datetime):
        raise InputError(f"{argument('start_time')} is {quoted(start_time)} (expected a datetime)")
    if unit != "s":
        raise InputError(
            f"{argument('start_time')} needs a cost in seconds, "
            f"and this one is in {unit or 'no unit'}"
        )
    if start_time.utcoffset() is None:
        start_time = start_time.astimezone()
        warn(
            f"{argument('start_time')} has no time zone; "
            f"this computer's is assumed: {start_time.isoformat()}"
        )
    return start_time


def check_route_target(path: FilePath, grid: Grid) -> str:
    """Refuse now all that would fail once the route is there. Returns the suffix."""
    if (suffix := check_target(path, ROUTE_SUFFIXES, grid.files)) == ".gpkg":
        return check_output(path, ROUTE_SUFFIXES, grid)
    with prefix_errors(os.fspath(path)):
        registry.check_writable(suffix, grid.placement)
    return suffix
