"""The run of each move: the horizontal metres between the centres of its cells.

A table of runs has a column for each of the 16 moves, and one row, or one for each row of the grid.
"""

import math
from typing import Any

import numpy as np

from gridwalk.arrays import Floats
from gridwalk.errors import InputError, quoted, warn
from gridwalk.geo.crs import WGS84, convert, parse_crs
from gridwalk.geo.placement import Placement, Transform
from gridwalk.geometry import MOVES

CellSize = tuple[float, float]
_DX, _DY = np.array(MOVES, float).T
_WGS84_AXES = (6378137.0, 6356752.314245179)
# Projections whose scale depends on the latitude alone, and strays far from 1.
_CYLINDRICAL = ("mercator", "equidistant cylindrical", "cylindrical equal area", "miller")


def as_cell_size(size: Any) -> CellSize:
    try:
        dx, dy = (size, size) if np.ndim(size) == 0 else size
        if 0 < dx < math.inf and 0 < dy < math.inf:
            return float(dx), float(dy)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"cell_size is {quoted(size)} (expected metres above 0: one number, or two)")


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
        if math.hypot(t.a, t.d) < 0.02 and abs(t.c) <= 360 and abs(t.f) <= 90:
            warn(
                f"cells of {abs(t.a):g} look like degrees, but there is no coordinate system, so "
                "they are taken as metres: add a .prj, or give cell_size"
            )
        return _even_runs(t.a, t.b, t.d, t.e)

    centres = t.f + t.e * (np.arange(placement.height) + 0.5)
    if placement.crs == WGS84:
        return _runs_by_row(t, np.radians(centres), math.radians(t.a), _WGS84_AXES)
    crs = parse_crs(placement.crs)
    crs = crs.sub_crs_list[0] if crs.is_compound else crs
    crs = crs.source_crs if crs.is_bound else crs
    # To radians for a geographic system, to metres for others.
    unit = crs.axis_info[0].unit_conversion_factor if crs.axis_info else 1.0
    if not crs.is_geographic and not _is_cylindrical(crs):
        runs = _even_runs(t.a * unit, t.b * unit, t.d * unit, t.e * unit)
        if crs.is_projected:
            _warn_of_distortion(placement, crs, runs)
        return runs
    axes = crs.ellipsoid.semi_major_metre, crs.ellipsoid.semi_minor_metre
    if crs.is_geographic:
        return _runs_by_row(t, centres * unit, t.a * unit, axes)
    unit = crs.geodetic_crs.axis_info[0].unit_conversion_factor
    latitudes = convert(np.zeros_like(centres), centres, crs, crs.geodetic_crs)[1]
    west, east = convert(np.array([0, t.a]), np.zeros(2), crs, crs.geodetic_crs)[0] * unit
    return _runs_by_row(t, latitudes * unit, east - west, axes)


def _warn_of_distortion(placement: Placement, crs: Any, runs: Floats) -> None:
    """Compare the moves from the middle cell with their lengths on the ellipsoid."""
    xs, ys = placement.width // 2 + np.append(0, _DX), placement.height // 2 + np.append(0, _DY)
    try:
        east, north = placement.positions(xs, ys, WGS84)
    except InputError:
        return
    true = crs.get_geod().inv(np.full(16, east[0]), np.full(16, north[0]), east[1:], north[1:])[2]
    if (error := np.abs(true / runs[0] - 1).max()) > 0.02:
        warn(
            f"{crs.name} distorts lengths here by up to {error:.0%}, and costs with them: "
            "reproject the raster, for example to UTM"
        )


def _is_cylindrical(crs: Any) -> bool:
    method = crs.coordinate_operation.method_name.lower() if crs.coordinate_operation else ""
    tilted = "transverse" in method or "oblique" in method
    return not tilted and any(name in method.replace("_", " ") for name in _CYLINDRICAL)


def _runs_by_row(t: Transform, latitudes: Floats, column_angle: float, axes: CellSize) -> Floats:
    """Arcs over the chords between cells on the ellipsoid. No library is needed for SRTM tiles."""
    if t.b or t.d:
        raise InputError(
            "the raster is rotated, and its cells change size with latitude "
            "(expected north up: reproject it, or give cell_size)"
        )
    if not (np.abs(latitudes) <= math.pi / 2 + 1e-9).all():
        raise InputError(
            "the raster reaches beyond a pole, so its coordinate system cannot be right "
            "(expected latitudes from -90 to 90: correct the file, or give cell_size)"
        )
    major, minor = axes
    normal = major**2 / np.hypot(major * np.cos(latitudes), minor * np.sin(latitudes))
    from_axis = np.abs(normal * np.cos(latitudes))[:, np.newaxis]
    from_equator = (normal * (minor / major) ** 2 * np.sin(latitudes))[:, np.newaxis]
    rows = np.arange(len(latitudes))[:, np.newaxis]
    ends = rows + _DY.astype(int)
    # A move off the grid is never made; its mirror image keeps the table's least run true.
    ends = np.where((ends < 0) | (ends >= len(rows)), 2 * rows - ends, ends).clip(0, len(rows) - 1)
    chords = np.sqrt(
        (from_axis - from_axis[ends, 0]) ** 2
        + (from_equator - from_equator[ends, 0]) ** 2
        + 4 * from_axis * from_axis[ends, 0] * np.sin(_DX * column_angle / 2) ** 2
    )
    runs: Floats = 2 * major * np.arcsin(np.minimum(chords / (2 * major), 1))
    # At a pole the cells of a row coincide, and a slope needs a run.
    return np.maximum(runs, 1e-9)
