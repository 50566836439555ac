"""Where a grid lies on the Earth: between cells, map coordinates, longitude and latitude."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gridwalk.arrays import Floats, Mask
from gridwalk.errors import InputError, argument, quoted
from gridwalk.geo.crs import (
    WGS84,
    convert,
    convert_pairs,
    is_in_degrees,
    is_wgs84,
    longitude_shifts,
    name_of,
)
from gridwalk.geo.window import Window
from gridwalk.geometry import Point
from gridwalk.humanize import pluralize

# West, south, east and north.
Bounds = tuple[float, float, float, float]
# A bounding box is reprojected through a lattice with this many points along each side.
_SAMPLES = 65
_NEARLY_ALL_DEGREES = 330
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

    @classmethod
    def from_affine(cls, affine: Any) -> "Transform":
        return cls(*(float(getattr(affine, name)) for name in cls._fields))

    @property
    def is_rotated(self) -> bool:
        return bool(self.b or self.d)


class CellLabel(str):
    """Text such as "(3, 4)" that names a cell. A message adds where that is, if it is known."""


class Placement(NamedTuple):
    """A grid's size and georeferencing."""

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

    def finer(self, scale: int) -> "Placement":
        """The same ground, with each cell cut into `scale` rows and columns."""
        a, b, c, d, e, f = self.require(None, "a position")
        transform = Transform(a / scale, b / scale, c, d / scale, e / scale, f)
        return Placement(self.width * scale, self.height * scale, transform, self.crs)

    def flipped(self, flip_x: bool, flip_y: bool) -> "Placement":
        """The same ground, with its columns or its rows in the opposite order."""
        a, b, _, d, e, _ = self.require(None, "a position")
        c, f = self.to_map(self.width if flip_x else 0, self.height if flip_y else 0)
        if flip_x:
            a, d = -a, -d
        if flip_y:
            b, e = -b, -e
        return self._replace(transform=Transform(a, b, c, d, e, f))

    def north_up(self, cell_size: tuple[float, float] = (1.0, 1.0)) -> "Placement":
        """If the grid has no transform, give it one with the origin at its lower left corner."""
        if self.transform is not None:
            return self
        dx, dy = cell_size
        return self._replace(transform=Transform(dx, 0.0, 0.0, 0.0, -dy, self.height * dy))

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
        """Positions all over the grid and along its edges, where `crs` has them.

        Longitudes run on past 180 degrees, if the grid does.
        """
        xs, ys = self.to_map(*_lattice((0, 0, self.width, self.height)))
        if crs and self.crs and crs != self.crs:
            xs, ys = convert(xs, ys, self.crs, crs)
        known = np.isfinite(xs) & np.isfinite(ys)
        xs, ys = xs[known], ys[known]
        if crs != self.crs and len(xs) and np.ptp(xs) > 180 and is_in_degrees(crs):
            if np.ptp(xs % 360) < 180:
                xs = xs % 360
            elif np.ptp(xs) > _NEARLY_ALL_DEGREES:
                # The samples of a map of the world fall short of the antimeridian.
                xs, ys = np.append(xs, [-180, 180]), np.append(ys, [ys[0], ys[0]])
        return xs, ys

    def bounds(self, crs: str | None) -> Bounds | None:
        """The grid's bounding box in `crs`, or None if it has no position there."""
        xs, ys = self.samples(crs)
        if not xs.size:
            return None
        return float(xs.min()), float(ys.min()), float(xs.max()), float(ys.max())

    def window_over(self, xs: Floats, ys: Floats, margin: float = 0) -> Window | None:
        """The cells under the bounding box of some map positions, with a margin in cells."""
        known = np.isfinite(xs) & np.isfinite(ys)
        if not known.any():
            return None
        for shift in longitude_shifts(self.crs):
            cells = np.clip(self.to_grid(xs[known] + shift, ys[known]), -1e15, 1e15)
            left, top = map(math.floor, cells.min(axis=1) - margin + _ON_BORDER)
            right, bottom = map(math.ceil, cells.max(axis=1) + margin - _ON_BORDER)
            if window := self.whole.overlap(Window(left, top, right - left, bottom - top)):
                return window
        return None

    def window_within(self, bounds: Bounds) -> Window:
        """The cells that a bounding box touches.

        The box is in WGS 84, or in map coordinates if the grid has no coordinate system.
        """
        self.require(None, argument("bounds"))
        crs = self.crs and WGS84
        own = self.bounds(crs)
        if own is None:
            raise InputError(
                f"{argument('bounds')} is given, but this has no longitude and latitude"
            )
        # A projection is meaningless far from its own area, so the box is clipped beforehand.
        margin = 0.01 * (own[2] - own[0] + own[3] - own[1])
        reaches_180 = crs and max(-own[0], own[2]) + margin >= 180
        if bounds[2] < bounds[0] and not reaches_180:
            raise _bad_bounds_error(bounds)
        south = max(bounds[1], own[1] - margin)
        north = min(bounds[3], own[3] + margin)
        for shift in longitude_shifts(crs):
            west = max(bounds[0] + shift, own[0] - margin)
            east = min(unwrapped(bounds)[2] + shift, own[2] + margin)
            if west < east and south < north:
                xs, ys = _lattice((west, south, east, north))
                if crs:
                    xs, ys = convert(xs, ys, crs, self.crs)
                if window := self.window_over(xs, ys):
                    return window
        kind = "longitude and latitude" if crs else "map coordinates"
        raise InputError(
            f"{argument('bounds')} {format_bounds(bounds)} does not overlap the raster "
            f"(expected {kind} within {format_bounds(own)})"
        )

    def describe(self) -> str:
        words = f"{self.width} x {self.height} cells"
        if (t := self.transform) is not None:
            words += f" of {math.hypot(t.a, t.d):.10g} x {math.hypot(t.b, t.e):.10g}"
            words += f" from ({t.c:.10g}, {t.f:.10g})"
        if self.crs is not None:
            words += f" in {name_of(self.crs)}"
        return words

    def describe_cells(self, mask: Mask, window: Window) -> str:
        """How many cells a mask of a window has, and where the first is.

        A terrain on the disk is read window by window, and never knows the whole count. All its
        windows get the same words, so that it warns only once.
        """
        if window != self.whole:
            return "some cells"
        count = int(np.count_nonzero(mask))
        y, x = divmod(int(mask.argmax()), self.width)
        where = f"{'at' if count == 1 else 'the first at'} {x},{y}{self._lonlat_text(x, y)}"
        return f"{pluralize(count, 'cell')} ({where})"

    def lonlat(self, xs: ArrayLike, ys: ArrayLike) -> dict[str, Floats]:
        """The columns `lon` and `lat` for some cells, or none if the grid has no such positions."""
        with suppress(InputError):
            longitudes, latitudes = self.positions(xs, ys, WGS84)
            return {"lon": np.round(longitudes, 7), "lat": np.round(latitudes, 7)}
        return {}

    def located(self, label: str | tuple[int, int]) -> str:
        """A cell or its label, with its longitude and latitude. Any other label stays as it is."""
        if isinstance(label, str) and not isinstance(label, CellLabel):
            return label
        x, y = map(int, label[1:-1].split(",") if isinstance(label, str) else label)
        return f"({x}, {y}{self._lonlat_text(x, y)})"

    def _lonlat_text(self, x: int, y: int) -> str:
        parts = [f"{name} {value:.5f}" for name, [value] in self.lonlat([x], [y]).items()]
        return f"; {', '.join(parts)}" if parts else ""

    def lines_up_with(self, other: "Placement") -> bool:
        """Whether the sizes are equal, and any known corners agree to a hundredth of a cell."""
        if (self.width, self.height) != (other.width, other.height):
            return False
        if self.transform is None or other.transform is None:
            return True
        columns, rows = np.array([[0.0, self.width, 0], [0, 0, self.height]])
        xs, ys = other.to_map(columns, rows)
        if self.crs and other.crs and self.crs != other.crs:
            xs, ys = convert(xs, ys, other.crs, self.crs)
        with np.errstate(invalid="ignore"):
            return np.allclose(self.to_grid(xs, ys), (columns, rows), rtol=0, atol=0.01)

    def require(self, crs: Any, purpose: str) -> Transform:
        """The transform. It is an error to have none, or to lack a system if `crs` is given."""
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
        """The cell that holds a position. With `is_swapped`, latitude is given first."""
        self.require(crs, "finding a position")
        try:
            if isinstance(x, str) or isinstance(y, str) or not math.isfinite(x + y):
                raise TypeError
            x, y = float(x), float(y)
        except (TypeError, OverflowError):
            raise InputError(f"{quoted((x, y))} is not a position (expected two numbers)") from None
        east, north = (y, x) if is_swapped else (x, y)
        point = self._cell_at(east, north, crs)
        if point is not None:
            return point
        hint = ""
        if self._cell_at(north, east, crs) is not None:
            hint = f"; with x and y swapped, ({y:.10g}, {x:.10g}) would fit"
            if is_wgs84(crs):
                hint += f" ({'latitude' if is_swapped else 'longitude'} comes first)"
        right, bottom = self.width - 1, self.height - 1
        xs, ys = self.positions([0, right, 0, right], [0, 0, bottom, bottom], crs)
        if is_swapped:
            xs, ys = ys, xs
        raise InputError(
            f"({x:.10g}, {y:.10g}) is outside the terrain (expected x from about {xs.min():.7g} "
            f"to {xs.max():.7g} and y from {ys.min():.7g} to {ys.max():.7g}){hint}"
        )

    def _cell_at(self, x: float, y: float, crs: Any) -> Point | None:
        [[column, row]] = self.on_grid(np.array([[x, y]]), crs)
        return None if math.isnan(column) else Point(int(column), int(row))

    def on_grid(self, positions: Floats, crs: Any) -> Floats:
        """For rows of x and y, the column and the row with their fractions, or NaN if outside."""
        xs, ys = positions.T if crs is None else convert_pairs(positions, crs, self.crs).T
        found = np.full(positions.shape, np.nan)
        # A raster in degrees may run past 180.
        for shift in reversed(longitude_shifts(self.crs)):
            with np.errstate(invalid="ignore", over="ignore"):
                cells = np.stack(self.to_grid(xs + shift, ys), axis=1)
            is_inside = ((cells >= 0) & (cells < self[:2])).all(axis=1)
            found[is_inside] = cells[is_inside]
        return found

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


def format_bounds(bounds: Bounds) -> str:
    return ",".join(f"{side:.8g}" for side in bounds)


def as_bounds(bounds: Any) -> Bounds:
    try:
        west, south, east, north = (float(side + 0) for side in bounds)
        has_width = -math.inf < west < east < math.inf or -180 <= east < west <= 180
        if has_width and -math.inf < south < north < math.inf:
            return west, south, east, north
    except (TypeError, ValueError, OverflowError):
        pass
    raise _bad_bounds_error(bounds)


def _bad_bounds_error(bounds: Any) -> InputError:
    return InputError(
        f"{argument('bounds')} is {quoted(bounds)} "
        "(expected west, south, east and north, in that order)"
    )


def unwrapped(bounds: Bounds) -> Bounds:
    """As in GeoJSON, a box whose west is above its east runs on past 180 degrees."""
    west, south, east, north = bounds
    return west, south, east + 360 * (east < west), north


def as_transform(transform: Any) -> Transform:
    """A user's six numbers, or an `Affine`."""
    try:
        if hasattr(transform, "determinant"):
            transform = Transform.from_affine(transform)
        t = Transform(*(float(number + 0) for number in transform))
        # GDAL's order begins with the corner, so a north-up grid has its two zeros in c and e.
        is_in_gdal_order = t.c == t.e == 0 and (t.a != 0 or t.f == -t.b)
        if all(map(math.isfinite, t)) and t.a * t.e != t.b * t.d and not is_in_gdal_order:
            return t
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(
        f"transform is {quoted(transform)} (expected an Affine or its six numbers a to f, "
        "in rasterio's order and not GDAL's)"
    )


def no_overlap_error(
    name: str, extent: Bounds | None, crs: str | None, placement: Placement
) -> InputError:
    """For a layer that lies elsewhere than the terrain. `extent` is the layer's, in `crs`."""
    theirs, ours = (
        format_bounds(bounds) if bounds else "nothing there"
        for bounds in (extent, placement.bounds(crs))
    )
    return InputError(
        f"{name} does not overlap the terrain: it spans {theirs}, and the terrain {ours}"
    )


def check_both_georeferenced(
    name: str, crs: str | None, placement: Placement, hint: str = ""
) -> None:
    """Refuse to overlay `name` on a grid if only one of the two has a coordinate system."""
    if placement.transform is None:
        raise InputError(f"{name} cannot be placed, because the terrain has no map coordinates")
    if crs is None and placement.crs is not None:
        raise InputError(
            f"{name} has no coordinate system, but the terrain is in {name_of(placement.crs)} "
            f"(expected one on both sides: assign its own{hint})"
        )
    if crs is not None and placement.crs is None:
        raise InputError(
            f"{name} is in {name_of(crs)}, but the terrain has no coordinate system "
            "(expected one on both sides: add a .prj)"
        )
