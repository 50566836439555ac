"""The run of each move: the horizontal distance in metres between the centres of its cells.

A table of runs has a column for each move. It has one row if all cells have the same size, and
else a row for each row of the grid.
"""

import math
from typing import Any

import numpy as np

from gridwalk.arrays import Array, Floats, Mask
from gridwalk.errors import InputError, argument, quoted, warn
from gridwalk.geo.crs import WGS84, convert, is_wgs84, map_system
from gridwalk.geo.placement import Placement, Transform
from gridwalk.geo.window import Window
from gridwalk.geometry import MOVES

CellSize = tuple[float, float]
_DX, _DY = np.array(MOVES, float).T
_WGS84_AXES = (6378137.0, 6356752.314245179)
# Projections whose scale depends on the latitude alone, and strays far from 1.
_CYLINDRICAL = ("mercator", "equidistant cylindrical", "cylindrical equal area", "miller")
_TOLERATED_DISTORTION = 0.02
_SAMPLED_LINES = 25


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


def _even_runs(a: float, b: float, d: float, e: float) -> Floats:
    return np.array([np.hypot(a * _DX + b * _DY, d * _DX + e * _DY)])


UNIT_RUNS = _even_runs(1, 0, 0, 1)


def has_square_cells(runs: Floats) -> bool:
    """Whether all straight moves are equally long, and all diagonals too."""
    return runs is UNIT_RUNS or (
        len(runs) == 1 and runs[0, 0] == runs[0, 2] and runs[0, 4] == runs[0, 6]
    )


def measure_runs(cell_size: CellSize | None, placement: Placement) -> Floats:
    t = placement.transform
    if cell_size is not None and cell_size != (1, 1):
        return _even_runs(cell_size[0], 0, 0, cell_size[1])
    if cell_size is not None or t is None:
        return UNIT_RUNS
    if placement.crs is None:
        return _even_runs(t.a, t.b, t.d, t.e)

    centres = t.f + t.e * (np.arange(placement.height) + 0.5)
    if placement.crs == WGS84:
        return _runs_by_row(t, np.radians(centres), math.radians(t.a), _WGS84_AXES)
    crs = map_system(placement.crs)
    # This converts to radians in a geographic system, and to metres in any other.
    unit = crs.axis_info[0].unit_conversion_factor if crs.axis_info else 1.0
    if not crs.is_geographic and not _is_cylindrical(crs):
        return _even_runs(t.a * unit, t.b * unit, t.d * unit, t.e * unit)
    axes = crs.ellipsoid.semi_major_metre, crs.ellipsoid.semi_minor_metre
    if crs.is_geographic:
        return _runs_by_row(t, centres * unit, t.a * unit, axes)
    unit = crs.geodetic_crs.axis_info[0].unit_conversion_factor
    latitudes = convert(np.zeros_like(centres), centres, crs, crs.geodetic_crs)[1]
    west, east = convert(np.array([0, t.a]), np.zeros(2), crs, crs.geodetic_crs)[0] * unit
    return _runs_by_row(t, latitudes * unit, east - west, axes)


def runs_in(runs: Floats, window: Window) -> Floats:
    """The part of a table of runs that applies to a window. A single row applies everywhere."""
    return runs[window.top : window.bottom] if len(runs) > 1 else runs


def warn_of_missing_cell_size() -> None:
    warn(f"slopes need a cell size ({argument('cell_size')}); 1 m is assumed")


def warn_if_distorted(placement: Placement, runs: Floats, blocked: Mask | None) -> None:
    """Warn if the projection makes costs wrong on open cells. Without `blocked`, all are open."""
    assert placement.crs is not None
    if _spans_the_globe(placement):
        warn("this grid spans the globe but does not wrap: no route crosses its left or right edge")
    if len(runs) > 1:
        return
    if blocked is None:
        columns, rows = _sample_indices(placement.width), _sample_indices(placement.height)
        xs, ys = map(np.ravel, np.meshgrid(columns, rows))
    else:
        xs, ys = _sample_open_cells(blocked)
        more_ys, more_xs = _sample_open_cells(blocked.T)
        xs, ys = np.append(xs, more_xs), np.append(ys, more_ys)
    error = _worst_distortion(placement, runs, xs, ys)
    if error > _TOLERATED_DISTORTION:
        warn(
            f"{map_system(placement.crs).name} distorts lengths here by up to {error:.0%}, and "
            "costs with them: reproject the raster, for example to UTM"
        )


def _sample_indices(count: int) -> Array:
    return np.linspace(0, count - 1, min(count, _SAMPLED_LINES)).round().astype(np.intp)


def _sample_open_cells(blocked: Mask) -> tuple[Array, Array]:
    """Open cells all over the grid, including the outermost, where distortion is worst."""
    cells = []
    open_rows = np.flatnonzero(~blocked.all(axis=1))
    for y in open_rows[_sample_indices(len(open_rows))]:
        open_columns = np.flatnonzero(~blocked[y])
        cells += [(x, y) for x in open_columns[_sample_indices(len(open_columns))]]
    xs, ys = np.reshape(cells, (-1, 2)).T
    return xs, ys


def _worst_distortion(placement: Placement, runs: Floats, xs: Array, ys: Array) -> float:
    """The largest relative error in the run of a move from these cells, against the ellipsoid.

    It is 0 for grids whose runs were measured on the ellipsoid in the first place.
    """
    if placement.crs is None or is_wgs84(placement.crs) or len(runs) > 1:
        return 0.0
    crs = map_system(placement.crs)
    if not crs.is_projected or _is_cylindrical(crs):
        return 0.0
    to_degrees = math.degrees(crs.geodetic_crs.axis_info[0].unit_conversion_factor)
    # Each row holds a cell's centre, and then those of its eight neighbours.
    columns = np.add.outer(xs + 0.5, np.append(0, _DX[:8]))
    rows = np.add.outer(ys + 0.5, np.append(0, _DY[:8]))
    positions = convert(*placement.to_map(columns.ravel(), rows.ravel()), crs, crs.geodetic_crs)
    east, north = (np.reshape(part, columns.shape) * to_degrees for part in positions)
    starts = east[:, :1].repeat(8, 1), north[:, :1].repeat(8, 1)
    true = crs.get_geod().inv(*starts, east[:, 1:], north[:, 1:])[2]
    is_move = (columns > 0) & (columns < placement.width) & (rows > 0) & (rows < placement.height)
    errors = np.abs(runs[0, :8] / np.where(true > 0, true, np.nan) - 1)
    return float(errors.max(initial=0, where=is_move[:, 1:] & (true > 0)))


def _spans_the_globe(placement: Placement) -> bool:
    """Whether the left and right edges are one meridian, or overlap."""
    t, crs = placement.transform, placement.crs
    if t is None or crs is None:
        return False
    step = abs(t.a)
    if not is_wgs84(crs):
        system = map_system(crs)
        if not system.is_geographic and not _is_cylindrical(system):
            return False
        west, east = convert(np.array([0, t.a]), np.zeros(2), system, system.geodetic_crs)[0]
        step = math.degrees(
            abs(east - west) * system.geodetic_crs.axis_info[0].unit_conversion_factor
        )
    return step * (placement.width + 0.5) >= 360


def _is_cylindrical(crs: Any) -> bool:
    method = crs.coordinate_operation.method_name.lower() if crs.coordinate_operation else ""
    tilted = "transverse" in method or "oblique" in method
    return not tilted and any(name in method.replace("_", " ") for name in _CYLINDRICAL)


def _runs_by_row(t: Transform, latitudes: Floats, column_angle: float, axes: CellSize) -> Floats:
    """Runs on the ellipsoid, from the chords between cells. SRTM tiles then need no pyproj."""
    if t.is_rotated:
        raise InputError(
            "the raster is rotated, and its cells change size with latitude "
            f"(expected north up: reproject it, or give {argument('cell_size')})"
        )
    if not (np.abs(latitudes) <= math.pi / 2 + 1e-9).all():
        raise InputError(
            "the raster reaches beyond a pole, so its coordinate system cannot be right "
            "(expected latitudes from -90 to 90: correct the file, "
            f"or give {argument('cell_size')})"
        )
    major, minor = axes
    normal = major**2 / np.hypot(major * np.cos(latitudes), minor * np.sin(latitudes))
    from_axis = np.abs(normal * np.cos(latitudes))[:, np.newaxis]
    from_equator = (normal * (minor / major) ** 2 * np.sin(latitudes))[:, np.newaxis]
    rows = np.arange(len(latitudes))[:, np.newaxis]
    ends = rows + _DY.astype(int)
    # A move off the grid is never made. It is mirrored, so that the table's minimum stays true.
    ends = np.where((ends < 0) | (ends >= len(rows)), 2 * rows - ends, ends).clip(0, len(rows) - 1)
    chords = np.sqrt(
        (from_axis - from_axis[ends, 0]) ** 2
        + (from_equator - from_equator[ends, 0]) ** 2
        + 4 * from_axis * from_axis[ends, 0] * np.sin(_DX * column_angle / 2) ** 2
    )
    runs: Floats = 2 * major * np.arcsin(np.minimum(chords / (2 * major), 1))
    # At a pole the cells of a row coincide, and a slope needs a run.
    return np.maximum(runs, 1e-9)
