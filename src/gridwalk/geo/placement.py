"""Where a grid lies on the Earth: between cells, map coordinates, longitude and latitude."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gridwalk.arrays import Floats
from gridwalk.errors import InputError, quoted
from gridwalk.geo.crs import convert, is_wgs84, parse_crs
from gridwalk.geometry import Point


class Transform(NamedTuple):
    """From a column and row, counted from the grid's outer corner, to map coordinates.

    x = a * column + b * row + c, and y = d * column + e * row + f. The order is rasterio's.
    """

    a: float
    b: float
    c: float
    d: float
    e: float
    f: float


class Placement(NamedTuple):
    """A grid's size and place."""

    width: int
    height: int
    transform: Transform | None = None
    crs: str | None = None

    def describe(self) -> str:
        words = f"{self.width} x {self.height} cells"
        if (t := self.transform) is not None:
            words += f" of {math.hypot(t.a, t.d):.10g} x {math.hypot(t.b, t.e):.10g}"
            words += f" from ({t.c:.10g}, {t.f:.10g})"
        if self.crs is not None:
            words += f" in {self.crs if self.crs.startswith('EPSG:') else parse_crs(self.crs).name}"
        return words

    def lines_up_with(self, other: "Placement") -> bool:
        """The same size and, as far as both say, corners within a hundredth of a cell."""
        if self[:2] != other[:2] or self.transform is None or other.transform is None:
            return self[:2] == other[:2]
        columns, rows = np.array([[0.0, self.width, 0], [0, 0, self.height]])
        xs, ys = other.to_map(columns, rows)
        if self.crs and other.crs and self.crs != other.crs:
            xs, ys = convert(xs, ys, other.crs, self.crs)
        with np.errstate(invalid="ignore"):
            return np.allclose(self.to_grid(xs, ys), (columns, rows), rtol=0, atol=0.01)

    def require(self, crs: Any, purpose: str) -> Transform:
        if self.transform is None or (crs is not None and self.crs is None):
            lacks = "map coordinates" if crs is None else "a coordinate system"
            raise InputError(
                f"{purpose} needs {lacks}, and this terrain has none "
                "(expected a GeoTIFF, an SRTM tile, or an .asc with a .prj)"
            )
        return self.transform

    def check_positions(self, crs: Any, purpose: str) -> None:
        """Refuse early if cells have no positions in `crs`."""
        self.require(crs, purpose)
        self.positions([self.width // 2], [self.height // 2], crs)

    def positions(self, xs: ArrayLike, ys: ArrayLike, crs: Any) -> tuple[Floats, Floats]:
        """The centres of cells. In WGS 84, longitude lies in [-180, 180)."""
        self.require(crs, "a position")
        east, north = self.to_map(np.add(xs, 0.5), np.add(ys, 0.5))
        if crs is not None:
            east, north = convert(east, north, self.crs, crs)
        if not (np.isfinite(east).all() and np.isfinite(north).all()):
            raise InputError(f"this part of the terrain has no position in {quoted(crs)}")
        if is_wgs84(crs):
            east = np.where((east < -180) | (east >= 180), (east + 180) % 360 - 180, east)
        return east, north

    def locate(self, x: Any, y: Any, crs: Any) -> Point:
        self.require(crs, "finding a position")
        try:
            if isinstance(x, str) or isinstance(y, str) or not math.isfinite(x + y):
                raise TypeError
            x, y = float(x), float(y)
        except (TypeError, OverflowError):
            raise InputError(f"{quoted((x, y))} is not a position (expected two numbers)") from None
        if (point := self._cell_at(x, y, crs)) is not None:
            return point
        hint = ""
        if self._cell_at(y, x, crs) is not None:
            hint = f"; with x and y swapped, ({y:.10g}, {x:.10g}) would fit"
            if is_wgs84(crs):
                hint += " (longitude comes first)"
        right, bottom = self.width - 1, self.height - 1
        xs, ys = self.positions([0, right, 0, right], [0, 0, bottom, bottom], crs)
        raise InputError(
            f"({x:.10g}, {y:.10g}) is outside the terrain (expected x from about {xs.min():.7g} "
            f"to {xs.max():.7g} and y from {ys.min():.7g} to {ys.max():.7g}){hint}"
        )

    def _cell_at(self, x: float, y: float, crs: Any) -> Point | None:
        if crs is not None:
            x, y = convert(x, y, crs, self.crs)
        # A raster in degrees may run past 180.
        for turn in (0, 360, -360):
            column, row = self.to_grid(x + turn, y)
            inside = 0 <= column < self.width and 0 <= row < self.height
            if inside and (not turn or self._in_degrees()):
                return Point(int(column), int(row))
        return None

    def _in_degrees(self) -> bool:
        return self.crs is not None and (is_wgs84(self.crs) or parse_crs(self.crs).is_geographic)

    def to_map(self, columns: Any, rows: Any) -> tuple[Any, Any]:
        a, b, c, d, e, f = self.require(None, "a position")
        return a * columns + b * rows + c, d * columns + e * rows + f

    def to_grid(self, xs: Any, ys: Any) -> tuple[Any, Any]:
        a, b, c, d, e, f = self.require(None, "a position")
        if not b and not d:
            return (xs - c) / a, (ys - f) / e
        area = a * e - b * d
        return (e * (xs - c) - b * (ys - f)) / area, (a * (ys - f) - d * (xs - c)) / area
