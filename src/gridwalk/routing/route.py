"""A route: the cells from a start to a goal."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridwalk.formats.tracks import Position, geojson_geometry
from gridwalk.geometry import Point
from gridwalk.routing.earth import WGS84, Floats
from gridwalk.routing.kernels.points import as_points
from gridwalk.routing.places import Cells, point_of
from gridwalk.routing.planner import Planner
from gridwalk.saving import FilePath


class Route:
    """The result of `Router.route`, `Field.route` and `Hill.climb`."""

    __slots__ = ("_cells", "_cost", "_planner", "_points")

    def __init__(self, planner: Planner, cells: Cells, cost: float) -> None:
        self._planner, self._cells, self._cost = planner, cells, cost
        self._points: tuple[Point, ...] | None = None

    @property
    def start(self) -> Point:
        return point_of(self._cells[0], self._planner.width)

    @property
    def goal(self) -> Point:
        return point_of(self._cells[-1], self._planner.width)

    @property
    def steps(self) -> int:
        return len(self._cells) - 1

    @property
    def cost(self) -> float:
        return self._cost

    @property
    def unit(self) -> str:
        """The cost's unit: "steps", "m", "s", or "" for a user's function."""
        return self._planner.rules.unit

    @property
    def points(self) -> tuple[Point, ...]:
        """Every cell, both ends included."""
        if self._points is None:
            self._points = as_points(self._cells, self._planner.width)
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
        return float(self._measure("run").sum())

    @property
    def ascent(self) -> float:
        return float(self._measure("rise").clip(min=0).sum())

    @property
    def descent(self) -> float:
        return abs(float(self._measure("rise").clip(max=0).sum()))

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON geometry in WGS 84. Only routes on georeferenced terrain have this."""
        if self._planner.terrain.crs is None:
            raise AttributeError("this route's terrain has no coordinate system")
        return geojson_geometry(self._positions())

    def save(self, path: FilePath) -> None:
        """Save as .gpx, .geojson, .csv, .json, a picture (.png) or an animation (.gif)."""
        from gridwalk.routing.exports import save_route

        save_route(self, path)

    def __repr__(self) -> str:
        cost = "" if self.unit == "steps" else f", cost {self._cost:,.6g} {self.unit}".rstrip()
        return f"<Route {tuple(self.start)} to {tuple(self.goal)}: {self.steps:,} steps{cost}>"

    def _repr_png_(self) -> bytes:
        from gridwalk.routing.views import route_png

        return route_png(self)

    def _coordinate(self, part: np.ufunc) -> NDArray[np.intp]:
        values: NDArray[np.intp] = part(self._cells, self._planner.width, dtype=np.intp)
        values.flags.writeable = False
        return values

    def _measure(self, figure: str) -> Floats:
        """The "run", "rise" or "cost" of each move."""
        needs_table = figure == "cost" and callable(self._planner.rules.cost)
        ground = self._planner.ground() if needs_table else self._planner.surface
        return np.asarray(ground.measure(self._cells, figure))

    def _running_total(self, figure: str) -> Floats:
        return np.concatenate([[0.0], self._measure(figure).cumsum()])

    def _heights(self) -> NDArray[Any] | None:
        heights = self._planner.terrain.heights
        return None if heights is None else np.asarray(heights).take(self._cells)

    def _positions(self) -> list[Position]:
        east, north = self._planner.terrain._placement.positions(self.xs, self.ys, WGS84)
        return list(zip(east.tolist(), north.tolist(), strict=True))
