"""A route: the cells from a start to a goal."""

from __future__ import annotations

from array import array
from datetime import datetime
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridwalk import humanize, pictures
from gridwalk.arrays import Floats, Located, to_cells
from gridwalk.errors import InputError, argument, import_extra, quoted, warn
from gridwalk.geometry import Point, point_of
from gridwalk.io import tracks
from gridwalk.io.files import FilePath
from gridwalk.io.inputs import Layer
from gridwalk.io.write import as_frame, check_output, save_features
from gridwalk.pictures import MAP_SUFFIXES
from gridwalk.pictures.scenes import Costs, Line, Map
from gridwalk.pictures.terminal import plain_map
from gridwalk.routing.course import Course, cells_passed
from gridwalk.routing.scenes import line_of, route_scene
from gridwalk.routing.waypoints import pull_string
from gridwalk.search.engine import FieldQuery
from gridwalk.search.roads.engine import memory_engine
from gridwalk.search.rules import Rules
from gridwalk.search.strategies import Path
from gridwalk.terrain.grid import Grid, MemoryGrid
from gridwalk.terrain.kernels.points import as_points
from gridwalk.terrain.scenes import (
    check_is_picture,
    picture_unit,
    plot,
    save_picture,
    scene_of,
    with_letters,
)
from gridwalk.terrain.terrain import Terrain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from shapely import LineString

_TOTALS = ("steps", "cost", "unit", "length", "ascent", "descent")


class Stop(NamedTuple):
    """The start, a point that was passed through, or the goal."""

    # The number of the path's vertex.
    step: int
    label: str


class Route:
    """A cheapest route, from `Router.route`, `Field.route` or `Hill.climb`.

    Examples
    --------
    >>> from gridwalk import Router, Terrain
    >>> Router(Terrain.parse("...")).route((0, 0), (2, 0)).points
    (Point(x=0, y=0), Point(x=1, y=0), Point(x=2, y=0))
    """

    __slots__ = ("_cells", "_costs", "_files", "_path", "_points", "_rules", "_stops", "_terrain")
    _SUFFIXES = (*tracks.TRACK_SUFFIXES, ".gpkg", *MAP_SUFFIXES)

    def __init__(
        self,
        terrain: Terrain,
        rules: Rules,
        path: Path,
        stops: tuple[Stop, ...] = (),
        files: tuple[str, ...] = (),
    ) -> None:
        self._terrain = terrain
        self._rules = rules
        self._cells, self._costs = self._path = path
        if type(self._cells) is Located:
            vertices, _ = cells_passed(self._cells)
            self._cells = to_cells(np.take(path[0], vertices), path[0].typecode)
            self._costs = array("d", np.take(path[1], vertices))
        self._stops = stops
        # The files that the query's places came from, which saving must not overwrite.
        self._files = files
        self._points: tuple[Point, ...] | None = None

    @property
    def terrain(self) -> Terrain:
        """The terrain that it crosses."""
        return self._terrain

    @property
    def start(self) -> Point:
        """The first cell."""
        return point_of(self._cells[0], self._terrain._grid.placement.width)

    @property
    def goal(self) -> Point:
        """The last cell."""
        return point_of(self._cells[-1], self._terrain._grid.placement.width)

    @property
    def steps(self) -> int:
        """The number of moves."""
        return len(self._cells) - 1

    @property
    def cost(self) -> float:
        """The total cost, in `unit`."""
        return self._costs[-1]

    @property
    def costs(self) -> Floats:
        """The running cost at each point. The last is `cost`."""
        return np.frombuffer(memoryview(self._costs).toreadonly())

    @property
    def unit(self) -> str:
        """The cost's unit: the router's `unit`, else one such as "steps", "m" or "s".

        Steps or metres times friction are a "weighted cost". With `extra` they have no unit, "",
        and nor has the cost of a function.
        """
        return self._rules.unit

    @property
    def points(self) -> tuple[Point, ...]:
        """Every cell, both ends included. Along a road, those are the cells that it passes."""
        if self._points is None:
            if self._cells.typecode == "i":
                self._points = as_points(self._cells, self._terrain._grid.placement.width)
            else:
                self._points = tuple(map(Point, self.xs.tolist(), self.ys.tolist()))
        return self._points

    @property
    def waypoints(self) -> tuple[Point, ...]:
        """A few of the points, with the ends and stops, joined by unobstructed lines.

        A line touches a blocked cell's corner only if the route's moves may. Costs are ignored.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.parse("....\\n....")).route((0, 0), (3, 1)).waypoints
        (Point(x=0, y=0), Point(x=3, y=1))
        """
        cuts_corners = self._rules.cut_corners and self._rules.neighbors > 4
        kept = [self._cells[0]]
        steps = [stop.step for stop in self._stops]
        if isinstance(self._path[0], Located):
            steps = cells_passed(self._path[0])[1][steps].tolist()
        for first, last in pairwise(steps or [0, self.steps]):
            kept += pull_string(self._cells[first : last + 1], self._grid, cuts_corners)[1:]
        return tuple(point_of(cell, self._terrain._grid.placement.width) for cell in kept)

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
        """The horizontal length in metres."""
        return float(self._course.runs.sum())

    @property
    def ascent(self) -> float:
        """The metres gained, over all moves that rise."""
        return float(self._course.profile[1].clip(min=0).sum())

    @property
    def descent(self) -> float:
        """The metres lost, over all moves that fall."""
        return abs(float(self._course.profile[1].clip(max=0).sum()))

    @property
    def steepest_ground(self) -> float | None:
        """The steepest slope in degrees of the ground that it crosses off the roads."""
        if not (self._grid.has_heights and self._grid.is_real_ground):
            return None
        xs, ys = self._course.ground
        return float(np.fmax.reduce(self._grid.slope_at(xs, ys))) if len(xs) else None

    @property
    def geometry(self) -> LineString:
        """A shapely line by its cells and roads, in the terrain's coordinate system."""
        # A line needs two positions, so one alone is given twice.
        course = self._course
        xs, ys = (np.resize(part + 0.5, max(len(part), 2)) for part in (course.xs, course.ys))
        placement = self._grid.result_placement
        positions = (xs, ys) if placement.transform is None else placement.to_map(xs, ys)
        return import_extra("shapely", "geo", "a line").linestrings(*positions)

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON geometry in WGS 84. Only routes on georeferenced terrain have this."""
        if self._grid.placement.crs is None:
            raise AttributeError("this route's terrain has no coordinate system")
        return tracks.geojson_geometry(self._track())

    def save(
        self,
        path: FilePath,
        *,
        start_time: datetime | None = None,
        title: str | None = None,
        outline: Layer | None = None,
        corridor: Floats | None = None,
    ) -> None:
        """Save the route, in the format of the file's suffix.

        Parameters
        ----------
        path : path
            A .gpx, .geojson, .gpkg, .csv, .xlsx or .json file, a picture (.png) or an animation
            (.gif).
        start_time : datetime, optional
            Gives a .gpx a time at every point. The cost must be in seconds.
        title : str, optional
            The picture's title.
        outline : features, optional
            Borders or other features to draw on top.
        corridor : ndarray, optional
            The result of `Router.corridor`, to draw under the route.

        Raises
        ------
        InputError
            If the format cannot hold this route, or the file is one of the inputs.
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.read("dem.tif")).route((30, 296), (60, 280)).save("walk.gpx")
        """
        suffix = check_output(path, self._SUFFIXES, self._grid, self._files)
        if start_time is not None and suffix != ".gpx":
            raise InputError(f"{argument('start_time')} is given, but only a .gpx has times")
        check_is_picture(suffix, title=title, outline=outline, corridor=corridor)
        if suffix in MAP_SUFFIXES:
            if corridor is not None and np.shape(corridor) != self._grid.placement.whole.shape:
                raise InputError("corridor has another shape (expected it from router.corridor)")
            costs = self._spreading_costs() if suffix == ".gif" else None
            scene = self._scene()._replace(costs=costs, corridor=corridor)
            save_picture(path, scene, self._grid, title, outline)
        elif suffix == ".gpkg":
            columns = {name: [value] for name, value in self._track().totals.items()}
            frame = as_frame(columns, [self.geometry], self._grid)
            save_features(path, {"route": frame}, self._grid)
        else:
            start = None if start_time is None else self._check_start_time(start_time, self.unit)
            tracks.save_track(path, suffix, self._track()._replace(start_time=start))

    def plot(
        self, ax: Axes | None = None, *, title: str | None = None, outline: Layer | None = None
    ) -> Axes:
        """Draw the route in map coordinates, with the ground unless the axes already show an image.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, new axes are made.
        title : str, optional
            The picture's title.
        outline : features, optional
            Borders or other features to draw on top.

        Returns
        -------
        matplotlib Axes

        Raises
        ------
        InputError
            If `ax` is something else.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> ax = Router(Terrain.parse("...")).route((0, 0), (2, 0)).plot()
        """
        return plot(ax, self._scene(), self._grid, title, outline)

    def draw(self) -> str:
        r"""Draw the ground and the route as plain text, with one character for each cell.

        Returns
        -------
        str

        Raises
        ------
        InputError
            If the terrain is from `Terrain.open`.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> print(Router(Terrain.parse("A#B\n...")).route("A", "B").draw())
        S#G
        ***
        """
        self._grid.in_memory("draw")
        return plain_map(
            with_letters(scene_of(self._grid, line=Line(self.xs, self.ys)), self._grid)
        )

    def __repr__(self) -> str:
        unit = self._rules.unit
        is_step_count = unit == "steps" and self.cost == self.steps
        cost = "" if is_step_count else f", cost {humanize.figure(self.cost, unit)}"
        return f"<Route {tuple(self.start)} to {tuple(self.goal)}: {self.steps:,} steps{cost}>"

    def _repr_png_(self) -> bytes:
        return pictures.render(self._scene())

    @property
    def _grid(self) -> Grid:
        return self._terrain._grid.under(self._rules.cost.keeps_off_cliffs)

    @staticmethod
    def _check_start_time(start_time: object, unit: str) -> datetime:
        if not isinstance(start_time, datetime):
            raise InputError(
                f"{argument('start_time')} is {quoted(start_time)} (expected a datetime)"
            )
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

    def _scene(self, has_letters: bool = False) -> Map:
        scene = route_scene(self._grid, self._course, self._title(), self._stops)
        return with_letters(scene, self._grid) if has_letters else scene

    def _as_json(self) -> dict[str, Any]:
        return self._track().as_json()

    def _labels(self) -> list[str]:
        """What people call the start, the stops and the goal."""
        labels: list[Any] = [stop.label for stop in self._stops] or [self.start, self.goal]
        return list(map(self._grid.placement.located, labels))

    def _figures(self, in_cells: bool = False) -> dict[str, str]:
        """The totals in words. With `in_cells`, lengths count cells and heights have no unit."""
        unit = self.unit
        length_unit = "cells" if in_cells else "m"
        figures = {"Length": humanize.cost(self.length, length_unit)}
        cost = humanize.cost(self.cost, length_unit if unit == "m" else unit)
        if cost != figures["Length"]:
            figures = {"Time" if unit in humanize.SECONDS_IN else "Cost": cost, **figures}
        if self._grid.has_heights:
            height = "{:,.0f}".format if in_cells else humanize.metres
            # Interpolating along a road leaves rounding errors, even on the flat.
            for name, total in ("Ascent", self.ascent), ("Descent", self.descent):
                figures[name] = height(round(total, 6))
        if (steepest := self.steepest_ground) is not None:
            figures["Ground"] = f"up to {steepest:.0f}°"
        return figures

    def _spreading_costs(self) -> Costs | None:
        # The animation first shows the search spreading. That search is repeated here, unless it
        # had several legs, would call a user's function again, or cannot be reproduced.
        is_repeatable = self._rules.cost.function is None and not self._rules.has_changes
        if is_repeatable and len(self._stops) < 3 and isinstance(self._grid, MemoryGrid):
            engine = memory_engine(self._grid, self._rules)
            # The route's own cost may include a starting cost, so it cannot serve as the limit.
            [cost] = engine.costs_from(self._cells[:1], self._cells[-1:], False)
            tree = engine.field(FieldQuery(self._cells[:1], limit=cost * (1 + 1e-9)))
            return Costs(np.asarray(tree.costs()), picture_unit(self._rules.unit, self._grid))
        return None

    def _coordinate(self, part: np.ufunc) -> NDArray[np.intp]:
        values: NDArray[np.intp] = part(
            self._cells, self._terrain._grid.placement.width, dtype=np.intp
        )
        values.flags.writeable = False
        return values

    @property
    def _course(self) -> Course:
        return Course(self._grid, self._path[0])

    def _line(self) -> Line:
        return line_of(self._grid, self._course)

    def _track(self) -> tracks.Track:
        course, costs = self._course, self._path[1].tolist()
        heights = None if course.heights is None else course.heights.tolist()
        totals = {name: getattr(self, name) for name in _TOTALS}
        if (steepest := self.steepest_ground) is not None:
            totals["steepest_ground"] = steepest
        xs, placement = self._grid.wrapped(course.xs), self._grid.placement
        return tracks.Track(
            placement, xs, course.ys, heights, costs, self.points, totals, self._stops
        )

    def _title(self) -> str:
        unit = self._rules.unit
        figures = self._figures(self._grid.is_tile_map)
        cost, length = figures.get("Time") or figures.get("Cost"), figures["Length"]
        facts = [cost or length]
        if cost and unit != "steps":
            facts = [cost if "Time" in figures else f"cost {cost}", f"{length} long"]
        if self._grid.has_heights:
            facts.append(f"{figures['Ascent']} up, {figures['Descent']} down")
        ends = self._labels()
        return f"{ends[0]} to {ends[-1]}: {', '.join(facts)}"
