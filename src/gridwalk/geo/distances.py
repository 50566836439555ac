"""The run of each move: the horizontal distance in metres between the centres of its cells.

`measure_runs` gives the simplest of three kinds of `Runs` that is true to the Earth.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gridwalk.arrays import Array, Floats
from gridwalk.errors import InputError, argument, quoted
from gridwalk.geo.crs import WGS84, convert, map_system
from gridwalk.geo.placement import Placement, Transform
from gridwalk.geo.window import Window
from gridwalk.geometry import MOVES
from gridwalk.native.interrupts import report

CellSize = tuple[float, float]
_DX, _DY = np.array(MOVES).T
# The number of each move, at [dy, dx]. A negative step counts from the end.
_DIRECTIONS = np.zeros((7, 7), np.intp)
_DIRECTIONS[_DY, _DX] = range(len(MOVES))
_WGS84_AXES = (6378137.0, 6356752.314245179)
# Projections whose scale depends on the latitude alone.
_CYLINDRICAL = ("mercator", "equidistant cylindrical", "cylindrical equal area", "miller")
_TOLERATED_DISTORTION = 0.005
# Distortion is sampled in this many rows, and as many columns.
_SAMPLED_LINES = 13
_SIDE_AT_ONCE = 512
# So close together, knots give the centres between them to a billionth of a cell.
_MOST_METRES_BETWEEN_KNOTS = 6000
_FEWEST_CELLS_BETWEEN_KNOTS, _MOST_CELLS_BETWEEN_KNOTS = 3, 32
# A position on the Earth has about this much rounding error as a float64.
_ROUNDING_METRES = 2e-8
# With fewer columns around the globe, a move could not be told from one the other way round.
_FEWEST_AROUND = 7


class Metric(NamedTuple):
    """The metric tensor of cells: the dot products of a step across and a step down, in metres."""

    across_squared: Any
    product: Any
    down_squared: Any

    @property
    def area(self) -> Any:
        return np.sqrt(self.across_squared * self.down_squared - self.product**2)


class Runs(ABC):
    """The runs on one grid. Arrays of columns and rows may have any shapes that broadcast."""

    # A column for each move, and one row, or a row for each row of the grid.
    table: Floats
    # Whether a move has the same run everywhere.
    is_even = False
    # Whether all straight moves are equally long, and all diagonals too.
    is_square = False

    @property
    def all_centres(self) -> Floats | None:
        """The centre of every cell, if the kernels must measure runs from those."""
        return None

    @abstractmethod
    def centres(self, xs: Any, ys: Any) -> Floats:
        """The centres of cells in space, in metres. The last axis has their coordinates."""

    @abstractmethod
    def metric(self, xs: Any, ys: Any) -> Metric: ...

    @abstractmethod
    def within(self, window: Window) -> "Runs":
        """The very same runs, for a window that is a grid of its own."""

    def along(self, xs: Array, ys: Array) -> Floats:
        """The run of each move of a route."""
        rows = 0 if self.is_even else ys[:-1]
        runs: Floats = self.table[rows, _DIRECTIONS[np.diff(ys), np.diff(xs)]]
        return runs

    def size_in(self, window: Window) -> CellSize:
        """The width and the height of the cell in the middle of a window."""
        metric = self.metric(window.left + window.width // 2, window.top + window.height // 2)
        sides = math.sqrt(metric.across_squared), math.sqrt(metric.down_squared)
        return sides if math.isfinite(sum(sides)) else (self.table[0, 0], self.table[0, 2])


class EvenRuns(Runs):
    """Cells of one size and shape in a plane. The arguments are as in a transform."""

    is_even = True

    def __init__(self, a: float, b: float, d: float, e: float) -> None:
        self._steps = a, b, d, e
        self.table = table = np.array([np.hypot(a * _DX + b * _DY, d * _DX + e * _DY)])
        self.is_square = bool(table[0, 0] == table[0, 2] and table[0, 4] == table[0, 6])

    def centres(self, xs: Any, ys: Any) -> Floats:
        a, b, d, e = self._steps
        return np.stack([a * xs + b * ys, d * xs + e * ys], axis=-1)

    def metric(self, xs: Any, ys: Any) -> Metric:
        a, b, d, e = self._steps
        return Metric(a * a + d * d, a * b + d * e, b * b + e * e)

    def within(self, window: Window) -> Runs:
        return self


class RowRuns(Runs):
    """Rows that follow parallels on the ellipsoid, with a column every `column_angle` radians."""

    def __init__(self, table: Floats, rings: Floats, column_angle: float) -> None:
        self.table = table
        # The distance of each row from the Earth's axis, and from the plane of the equator.
        self._rings = rings
        self._column_angle = column_angle

    def centres(self, xs: Any, ys: Any) -> Floats:
        from_axis, from_equator = self._rings[:, ys]
        angles = np.multiply(xs, self._column_angle)
        parts = from_axis * np.cos(angles), from_axis * np.sin(angles), from_equator
        return np.stack(np.broadcast_arrays(*parts), axis=-1)

    def metric(self, xs: Any, ys: Any) -> Metric:
        return Metric(self.table[ys, 0] ** 2, 0, ((self.table[ys, 2] + self.table[ys, 3]) / 2) ** 2)

    def within(self, window: Window) -> Runs:
        rows = window.slices[0]
        return RowRuns(self.table[rows], self._rings[:, rows], self._column_angle)


class CurvedRuns(Runs):
    """Any other projection. Runs are arcs between the centres of cells on the ellipsoid.

    The centres take 24 bytes a cell. They are NaN for cells that lie off the Earth.
    """

    def __init__(self, placement: Placement, window: Window, plane: Runs) -> None:
        """`plane` has the runs that the map's own coordinates give."""
        assert placement.crs is not None
        self._placement = placement
        self._window = window
        self._plane = plane
        self._centres: Floats | None = None
        self.table = plane.table
        crs = map_system(placement.crs)
        self._systems = crs.to_wkt(), crs.geodetic_crs.to_wkt()
        self._radians = crs.geodetic_crs.axis_info[0].unit_conversion_factor
        self._axes = crs.ellipsoid.semi_major_metre, crs.ellipsoid.semi_minor_metre
        # An arc is longer than its chord by this times the cube of that chord.
        self.bulge = 1 / (24 * self._axes[0] ** 2)

    @property
    def all_centres(self) -> Floats:
        # On Python 3.11, `cached_property` would make the threads of all chunks take turns.
        if self._centres is None:
            whole = self._window.within(self._window)
            centres = np.empty((*whole.shape, 3))
            for square in whole.squares(_SIDE_AT_ONCE):
                report(square.top, whole.height)
                centres[square.slices] = self._interpolate(square)
            self._centres = centres
        return self._centres

    def centres(self, xs: Any, ys: Any) -> Floats:
        return self.measure(xs, ys) if self._centres is None else np.asarray(self._centres[ys, xs])

    def _interpolate(self, window: Window) -> Floats:
        """The centres in a window, by cubic interpolation, since projecting each is slow.

        The knots are fixed on the whole grid, so a centre does not depend on the window.
        """
        cell_size = self.table[0, :4].max()
        step = int(min(_MOST_METRES_BETWEEN_KNOTS / cell_size, _MOST_CELLS_BETWEEN_KNOTS))
        if step < _FEWEST_CELLS_BETWEEN_KNOTS:
            return self.measure(*np.ogrid[window.slices][::-1])
        left = window.left - (window.left + self._window.left) % step
        top = window.top - (window.top + self._window.top) % step
        xs = np.arange(left - step, window.right + 2 * step, step)
        ys = np.arange(top - step, window.bottom + 2 * step, step)[:, np.newaxis]
        across = _cubic_rows(self.measure(xs, ys).swapaxes(0, 1), step)
        centres = _cubic_rows(across.swapaxes(0, 1), step)
        # Where a projection is not smooth, as at its edge, the middle of a block shows it.
        half = step // 2
        errors = centres[half::step, half::step] - self.measure(xs[1:-2] + half, ys[1:-2] + half)
        is_rough = ~(np.abs(errors).max(axis=2) < max(1e-9 * cell_size, _ROUNDING_METRES))
        if is_rough.any():
            rows, columns = np.nonzero(is_rough.repeat(step, 0).repeat(step, 1))
            centres[rows, columns] = self.measure(columns + left, rows + top)
        return centres[window.moved(-left, -top).slices]

    def measure(self, xs: Any, ys: Any) -> Floats:
        """Like `centres`, but also for points between cells or off the grid."""
        columns, rows = np.broadcast_arrays(xs + self._window.left, ys + self._window.top)
        positions = self._placement.to_map(columns.ravel() + 0.5, rows.ravel() + 0.5)
        longitudes, latitudes = np.multiply(convert(*positions, *self._systems), self._radians)
        latitudes[~(np.abs(latitudes) <= math.pi / 2 + 1e-9)] = np.nan
        longitudes[np.isinf(longitudes)] = np.nan
        from_axis, from_equator = _rings_at(latitudes, self._axes)
        parts = from_axis * np.cos(longitudes), from_axis * np.sin(longitudes), from_equator
        return np.stack(parts, axis=-1).reshape(*columns.shape, 3)

    def metric(self, xs: Any, ys: Any) -> Metric:
        def step(dx: int, dy: int) -> Floats:
            """A central difference, or at an edge a one-sided one."""
            width, height = self._window.width, self._window.height
            x0, x1 = np.maximum(xs - dx, 0), np.minimum(xs + dx, width - 1)
            y0, y1 = np.maximum(ys - dy, 0), np.minimum(ys + dy, height - 1)
            if (width, height)[dy] == 1:
                return self.measure(xs + dx, ys + dy) - self.centres(xs, ys)
            steps = (x1 - x0 + y1 - y0)[..., np.newaxis]
            return np.asarray((self.centres(x1, y1) - self.centres(x0, y0)) / steps)

        across, down = step(1, 0), step(0, 1)
        return Metric(np.vecdot(across, across), np.vecdot(across, down), np.vecdot(down, down))

    def within(self, window: Window) -> Runs:
        part = CurvedRuns(self._placement, window.moved(*self._window[:2]), self._plane)
        if self._centres is not None:
            part._centres = np.ascontiguousarray(self._centres[window.slices])
        return part

    def along(self, xs: Array, ys: Array) -> Floats:
        return self.arcs(np.diff(self.centres(xs, ys), axis=0))

    def arcs(self, chords: Floats) -> Floats:
        squares = np.vecdot(chords, chords)
        return np.asarray(np.sqrt(squares) * (1 + self.bulge * squares))


def _cubic_rows(knots: Floats, step: int) -> Floats:
    """`step` rows from each row of knots to the next, but for the outer ones: Lagrange's cubic."""
    weights = np.vander(np.arange(step) / step, 4) @ np.linalg.inv(np.vander([-1, 0, 1, 2]))
    fours = sliding_window_view(knots.reshape(len(knots), -1), 4, axis=0).swapaxes(1, 2)
    return np.asarray((weights @ fours).reshape(-1, *knots.shape[1:]))


UNIT_RUNS = EvenRuns(1.0, 0.0, 0.0, 1.0)


def as_cell_size(size: Any) -> CellSize:
    try:
        dx, dy = (size, size) if np.ndim(size) == 0 else size
        if 0 < dx < math.inf and 0 < dy < math.inf:
            return float(dx), float(dy)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(
        f"{argument('cell_size')} is {quoted(size)} (expected metres above 0: one number, or two)"
    )


def measure_runs(cell_size: CellSize | None, placement: Placement) -> Runs:
    t = placement.transform
    if cell_size is not None and cell_size != (1, 1):
        return EvenRuns(cell_size[0], 0, 0, cell_size[1])
    if cell_size is not None or t is None:
        return UNIT_RUNS
    if placement.crs is None:
        return EvenRuns(t.a, t.b, t.d, t.e)

    # A lone row is measured against the one below, so that its cells have a height.
    centres = t.f + t.e * (np.arange(max(placement.height, 2)) + 0.5)
    # SRTM tiles need no pyproj.
    if placement.crs == WGS84 and not t.is_rotated:
        return _runs_by_row(np.radians(centres), math.radians(t.a), _WGS84_AXES)
    crs = map_system(placement.crs)
    # This converts to radians in a geographic system, and to metres in any other.
    unit = crs.axis_info[0].unit_conversion_factor if crs.axis_info else 1.0
    if crs.is_geographic or crs.is_projected:
        axes = crs.ellipsoid.semi_major_metre, crs.ellipsoid.semi_minor_metre
        if crs.is_geographic and not t.is_rotated:
            return _runs_by_row(centres * unit, t.a * unit, axes)
        if _is_cylindrical(crs) and not t.is_rotated:
            unit = crs.geodetic_crs.axis_info[0].unit_conversion_factor
            latitudes = convert(np.zeros_like(centres), centres, crs, crs.geodetic_crs)[1]
            return _runs_by_row(latitudes * unit, _column_angle(t, crs), axes)
    unit *= axes[0] if crs.is_geographic else 1
    plane = EvenRuns(t.a * unit, t.b * unit, t.d * unit, t.e * unit)
    return _runs_on_the_earth(placement, plane) if crs.geodetic_crs else plane


def _runs_on_the_earth(placement: Placement, plane: Runs) -> Runs:
    """The map's own plane, or that of its middle cell, if either is true enough everywhere."""
    curved = CurvedRuns(placement, placement.whole, plane)
    xs, ys = np.meshgrid(*(np.linspace(0, side - 1, _SAMPLED_LINES) for side in placement[:2]))
    xs, ys = xs.reshape(-1, 1), ys.reshape(-1, 1)
    true = curved.arcs(curved.measure(xs + _DX[::2], ys + _DY[::2]) - curved.measure(xs, ys))
    if not (true > 0).any():
        raise _off_the_earth_error("lies off the Earth")

    def is_true(runs: Runs) -> bool:
        return bool((np.abs(runs.table[0, ::2] - true) <= _TOLERATED_DISTORTION * true).all())

    if is_true(plane):
        return plane
    middle = curved.metric(placement.width // 2, placement.height // 2)
    if middle.area > 0:
        width = math.sqrt(middle.across_squared)
        local = EvenRuns(width, middle.product / width, 0, middle.area / width)
        if is_true(local):
            return local
    return curved


def _off_the_earth_error(fault: str) -> InputError:
    return InputError(
        f"the raster {fault}, so its coordinate system cannot be right "
        f"(expected a corrected file, or {argument('cell_size')})"
    )


def columns_around_globe(placement: Placement) -> int:
    """After how many columns the meridians repeat, if the grid has that many. Otherwise 0."""
    t, crs = placement.transform, placement.crs
    if t is None or crs is None or t.is_rotated:
        return 0
    angle = math.radians(t.a)
    if crs != WGS84:
        system = map_system(crs)
        if not system.is_geographic and not _is_cylindrical(system):
            return 0
        angle = _column_angle(t, system)
    period = round(math.tau / abs(angle))
    return period if _FEWEST_AROUND <= period <= placement.width else 0


def _column_angle(t: Transform, crs: Any) -> float:
    """The radians of longitude from one column to the next."""
    west, east = convert(np.array([0, t.a]), np.zeros(2), crs, crs.geodetic_crs)[0]
    return float((east - west) * crs.geodetic_crs.axis_info[0].unit_conversion_factor)


def _is_cylindrical(crs: Any) -> bool:
    method = crs.coordinate_operation.method_name.lower() if crs.coordinate_operation else ""
    tilted = "transverse" in method or "oblique" in method
    return not tilted and any(name in method.replace("_", " ") for name in _CYLINDRICAL)


def _rings_at(latitudes: Floats, axes: CellSize) -> Floats:
    """The distances of latitudes from the ellipsoid's axis, and from the plane of its equator."""
    major, minor = axes
    cosines, sines = np.cos(latitudes), np.sin(latitudes)
    normal = major**2 / np.hypot(major * cosines, minor * sines)
    return np.array([np.abs(normal * cosines), normal * (minor / major) ** 2 * sines])


def _runs_by_row(latitudes: Floats, column_angle: float, axes: CellSize) -> Runs:
    if not (np.abs(latitudes) <= math.pi / 2 + 1e-9).all():
        raise _off_the_earth_error("reaches beyond a pole")
    rings = _rings_at(latitudes, axes)
    from_axis, from_equator = rings[..., np.newaxis]
    rows = np.arange(len(latitudes))[:, np.newaxis]
    ends = rows + _DY
    # A move off the grid is never made. It is mirrored, so that the table's minimum stays true.
    ends = np.where((ends < 0) | (ends >= len(rows)), 2 * rows - ends, ends).clip(0, len(rows) - 1)
    chords = np.sqrt(
        (from_axis - from_axis[ends, 0]) ** 2
        + (from_equator - from_equator[ends, 0]) ** 2
        + 4 * from_axis * from_axis[ends, 0] * np.sin(_DX * column_angle / 2) ** 2
    )
    runs = 2 * axes[0] * np.arcsin(np.minimum(chords / (2 * axes[0]), 1))
    # At a pole the cells of a row coincide, and a slope needs a run.
    return RowRuns(np.maximum(runs, 1e-9), rings, column_angle)
