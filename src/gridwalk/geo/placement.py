"""Where a grid lies on the Earth: between cells, map coordinates, longitude and latitude."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gridwalk.arrays import Floats
from gridwalk.errors import InputError, argument, quoted
from gridwalk.geo.crs import WGS84, as_crs, convert, is_in_degrees, is_wgs84, name_of, turns
from gridwalk.geo.window import Window
from gridwalk.geometry import Point

# West, south, east and north.
Bounds = tuple[float, float, float, float]
# An area is followed into another system by this many points along each side.
_SAMPLES = 65
# An edge this close to a cell's border, in cells, is on it.
_ON_BORDER = 1e-6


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

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.width, self.height)

    def cropped(self, window: Window) -> "Placement":
        if self.transform is None:
            return self._replace(width=window.width, height=window.height)
        c, f = self.to_map(window.left, window.top)
        return Placement(window.width, window.height, self.transform._replace(c=c, f=f), self.crs)

    def flipped(self, across: bool, down: bool) -> "Placement":
        """The same ground, with its columns or its rows in the opposite order."""
        a, b, _, d, e, _ = self.require(None, "a position")
        c, f = self.to_map(self.width * across, self.height * down)
        x, y = -1 if across else 1, -1 if down else 1
        return self._replace(transform=Transform(a * x, b * y, c, d * x, e * y, f))

    def window_of(self, other: "Placement") -> Window | None:
        """Where another grid lies, if its cells are this grid's or continue them."""
        xs, ys = other.to_map(np.zeros(1), np.zeros(1))
        if self.crs and other.crs and self.crs != other.crs:
            xs, ys = convert(xs, ys, other.crs, self.crs)
        if not np.isfinite([xs, ys]).all():
            return None
        [left], [top] = self.to_grid(xs, ys)
        window = Window(round(left), round(top), other.width, other.height)
        return window if self.cropped(window).lines_up_with(other) else None

    def samples(self, crs: str | None) -> tuple[Floats, Floats]:
        """Positions all over the grid and along its edges, where `crs` has them."""
        xs, ys = self.to_map(*_lattice((0, 0, self.width, self.height)))
        if crs and self.crs and crs != self.crs:
            xs, ys = convert(xs, ys, self.crs, crs)
        known = np.isfinite(xs) & np.isfinite(ys)
        return xs[known], ys[known]

    def bounds(self, crs: str | None) -> Bounds | None:
        """The box around the grid in `crs`, or None if it has no position there."""
        xs, ys = self.samples(crs)
        return (
            (float(xs.min()), float(ys.min()), float(xs.max()), float(ys.max()))
            if xs.size
            else None
        )

    def window_over(self, xs: Floats, ys: Floats, margin: float = 0) -> Window | None:
        """The cells of the box around some map positions, with a margin in cells."""
        for turn in turns(self.crs):
            if not (known := np.isfinite(xs) & np.isfinite(ys)).any():
                break
            cells = np.clip(self.to_grid(xs[known] + turn, ys[known]), -1e15, 1e15)
            left, top = map(math.floor, cells.min(axis=1) - margin + _ON_BORDER)
            right, bottom = map(math.ceil, cells.max(axis=1) + margin - _ON_BORDER)
            if window := self.whole.overlap(Window(left, top, right - left, bottom - top)):
                return window
        return None

    def window_within(self, bounds: Bounds) -> Window:
        """The cells that a box touches. It is in WGS 84, or without a system in map coordinates."""
        self.require(None, argument("bounds"))
        crs = self.crs and WGS84
        if (own := self.bounds(crs)) is None:
            raise InputError(
                f"{argument('bounds')} is given, but this has no longitude and latitude"
            )
        # Far from a projection's own area its coordinates mean nothing, so the box is cut first.
        spare = 0.01 * (own[2] - own[0] + own[3] - own[1])
        for turn in (0, 360, -360) if crs else (0,):
            west, east = (
                max(bounds[0] + turn, own[0] - spare),
                min(bounds[2] + turn, own[2] + spare),
            )
            south, north = max(bounds[1], own[1] - spare), min(bounds[3], own[3] + spare)
            if west < east and south < north:
                xs, ys = _lattice((west, south, east, north))
                if window := self.window_over(
                    *(convert(xs, ys, crs, self.crs) if crs else (xs, ys))
                ):
                    return window
        kind = "longitude and latitude" if crs else "map coordinates"
        raise InputError(
            f"{argument('bounds')} {listed(bounds)} does not overlap the raster "
            f"(expected {kind} within {listed(own)})"
        )

    def describe(self) -> str:
        words = f"{self.width} x {self.height} cells"
        if (t := self.transform) is not None:
            words += f" of {math.hypot(t.a, t.d):.10g} x {math.hypot(t.b, t.e):.10g}"
            words += f" from ({t.c:.10g}, {t.f:.10g})"
        if self.crs is not None:
            words += f" in {name_of(self.crs)}"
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

    def locate(self, x: Any, y: Any, crs: Any, is_swapped: bool = False) -> Point:
        """With `is_swapped`, latitude is given first."""
        self.require(crs, "finding a position")
        try:
            if isinstance(x, str) or isinstance(y, str) or not math.isfinite(x + y):
                raise TypeError
            x, y = float(x), float(y)
        except (TypeError, OverflowError):
            raise InputError(f"{quoted((x, y))} is not a position (expected two numbers)") from None
        east, north = (y, x) if is_swapped else (x, y)
        if (point := self._cell_at(east, north, crs)) is not None:
            return point
        hint = ""
        if self._cell_at(north, east, crs) is not None:
            hint = f"; with x and y swapped, ({y:.10g}, {x:.10g}) would fit"
            if is_wgs84(crs):
                hint += f" ({'latitude' if is_swapped else 'longitude'} comes first)"
        right, bottom = self.width - 1, self.height - 1
        xs, ys = self.positions([0, right, 0, right], [0, 0, bottom, bottom], crs)[
            :: -1 if is_swapped else 1
        ]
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
            if inside and (not turn or is_in_degrees(self.crs)):
                return Point(int(column), int(row))
        return None

    def to_map(self, columns: Any, rows: Any) -> tuple[Any, Any]:
        a, b, c, d, e, f = self.require(None, "a position")
        return a * columns + b * rows + c, d * columns + e * rows + f

    def to_grid(self, xs: Any, ys: Any) -> tuple[Any, Any]:
        a, b, c, d, e, f = self.require(None, "a position")
        if not b and not d:
            return (xs - c) / a, (ys - f) / e
        area = a * e - b * d
        return (e * (xs - c) - b * (ys - f)) / area, (a * (ys - f) - d * (xs - c)) / area


def _lattice(box: Bounds) -> tuple[Floats, Floats]:
    xs, ys = np.meshgrid(
        np.linspace(box[0], box[2], _SAMPLES), np.linspace(box[1], box[3], _SAMPLES)
    )
    return xs.ravel(), ys.ravel()


def listed(bounds: Bounds) -> str:
    return ",".join(f"{side:.8g}" for side in bounds)


def as_bounds(bounds: Any) -> Bounds:
    try:
        west, south, east, north = (float(side + 0) for side in bounds)
        if -math.inf < west < east < math.inf and -math.inf < south < north < math.inf:
            return west, south, east, north
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(
        f"{argument('bounds')} is {quoted(bounds)} "
        "(expected west, south, east and north, in that order)"
    )


def as_transform(transform: Any) -> Transform:
    """A user's six numbers, or an `Affine`."""
    try:
        if hasattr(transform, "determinant"):
            transform = [getattr(transform, name) for name in Transform._fields]
        t = Transform(*(float(number + 0) for number in transform))
        if all(map(math.isfinite, t)) and t.a * t.e != t.b * t.d:
            # In GDAL's order, the corner comes first and the two zeros of north up are c and e.
            if not (t.c == t.e == 0 and (t.a or t.f == -t.b)):
                return t
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(
        f"transform is {quoted(transform)} (expected an Affine or its six numbers a to f, "
        "in rasterio's order and not GDAL's)"
    )


def as_place(transform: Any, crs: Any) -> tuple[Transform | None, str | None]:
    if transform is None and crs is not None:
        raise InputError("crs is given without a transform (expected both, to place the arrays)")
    checked = None if transform is None else as_transform(transform)
    return checked, None if crs is None else as_crs(crs)


def check_both_have_a_system(name: str, crs: str | None, placement: Placement) -> None:
    """Refuse to lay `name` over a grid if only one of the two is placed on the Earth."""
    if placement.transform is None:
        raise InputError(f"{name} cannot be placed, because the terrain has no map coordinates")
    if crs is None and placement.crs is not None:
        raise InputError(
            f"{name} has no coordinate system, but the terrain is in {name_of(placement.crs)} "
            "(expected one on both sides: assign its own)"
        )
    if crs is not None and placement.crs is None:
        raise InputError(
            f"{name} is in {name_of(crs)}, but the terrain has no coordinate system "
            "(expected one on both sides: add a .prj)"
        )
