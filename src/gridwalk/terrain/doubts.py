"""Every warning that a map may not mean what it seems to. Each names what settles it."""

import math

import numpy as np

from gridwalk.arrays import Array, Floats, Mask
from gridwalk.errors import argument, is_installed, warn
from gridwalk.formats.rasters.raster import Raster
from gridwalk.geo.crs import is_wgs84, map_system
from gridwalk.geo.placement import Placement
from gridwalk.geo.runs import spans_the_globe, worst_distortion

_SURE_MARKERS = (-9999, -99999, -999999, -32767, -32768, -(2**31), -(2**31) + 1, 2**31 - 1)
# These may be real values, so they count only far from all the others.
_LIKELY_MARKERS = (-999, -1000, 9999, 99999, 32767, 65535)
_HUGE = 1e30
_HIGHEST_SUMMIT = 8850
_TOLERATED_DISTORTION = 0.02
_SAMPLED_LINES = 25
_WIDEST_BLOCK = 4096


def doubt_nodata(name: str, values: Array, role: str) -> None:
    known = np.isfinite(np.ma.getdata(values)) & ~np.ma.getmaskarray(values)
    if values.dtype.kind == "b" or not known.any():
        return
    data = np.ma.getdata(values) if known.all() else np.ma.getdata(values)[known]
    low, high = float(data.min()), float(data.max())
    suspects = [value for value in sorted({low, high}) if _is_marker(value, data, role)]
    # Negative friction is refused, in a message that says the same.
    if suspects and not (role in ("friction", "toll") and low < 0):
        listed = " and ".join(f"{value:.10g}" for value in suspects)
        verbs = ("looks", "is") if len(suspects) == 1 else ("look", "are")
        warn(
            f"{name}: {listed} {verbs[0]} like nodata, but {verbs[1]} not declared so and "
            f"{verbs[1]} read as {'a value' if len(suspects) == 1 else 'values'} "
            f"({argument('nodata')} declares a missing value)"
        )


def _is_marker(value: float, data: Array, role: str) -> bool:
    if value in _SURE_MARKERS or abs(value) > _HUGE:
        return True
    # A round and very high friction is how people draw a barrier.
    if value not in _LIKELY_MARKERS or (role != "heights" and value in (9999, 99999)):
        return False
    others = data[~np.isin(data, (*_SURE_MARKERS, *_LIKELY_MARKERS))]
    if not others.size or role == "blocked":
        return False
    low, high = float(others.min()), float(others.max())
    return max(low - value, value - high) > max(high - low, abs(value) / 2)


def doubt_height_unit(name: str, raster: Raster, heights: Array) -> None:
    """For heights with no unit that we know, which are read as metres."""
    advice = f"metres are assumed ({argument('z_scale')} converts them: 0.3048 for feet)"
    if raster.unit:
        doubt_unknown_unit(name, raster.unit, 1)
    elif raster.crs is not None and _is_in_feet(raster.crs):
        warn(f"{name} has its map in feet, and its heights have no unit; {advice}")
    elif raster.crs is not None and _is_above_any_summit(heights):
        warn(f"{name} has heights above any on Earth, which look like feet; {advice}")


def doubt_unknown_unit(name: str, unit: str, assumed: float) -> None:
    warn(
        f"{name} has heights in the unknown unit {unit!r}; each is taken as {assumed:g} m "
        f"({argument('z_scale')} gives the metres in one)"
    )


def _is_in_feet(crs: str) -> bool:
    if is_wgs84(crs) or not is_installed("pyproj"):
        return False
    return any("foot" in axis.unit_name.lower() for axis in map_system(crs).axis_info)


def _is_above_any_summit(heights: Array) -> bool:
    sample = np.ma.filled(heights[:: 1 + len(heights) // 1000] * 1.0, 0)
    high = sample[(sample > _HIGHEST_SUMMIT) & (sample < _HIGHEST_SUMMIT / 0.3048)]
    # One value alone is more likely a marker.
    return len(np.unique(high)) > 1


def doubt_degrees(name: str, placement: Placement) -> None:
    """For a grid that has a place but no coordinate system, and is taken to be in metres."""
    if (t := placement.transform) is None or placement.crs is not None:
        return
    xs, ys = placement.to_map(np.array([0, placement.width]), np.array([0, placement.height]))
    size = math.hypot(t.a, t.d)
    if np.abs(xs).max() > 360 + size or np.abs(ys).max() > 90 + size:
        return
    # A small plot in metres usually has its corner at the origin, or cells of a metre or more.
    if size < 0.02 or (size < 1 and (xs.min() or ys.min())) or ys.min() < -60 < 60 < ys.max():
        warn(
            f"{name} has cells of {size:g} that look like degrees, but no coordinate system, so "
            f"they are taken as metres: add a .prj, or give {argument('cell_size')}"
        )


def doubt_friction(name: str) -> None:
    warn(
        f"{name} is zero everywhere, and friction multiplies a move's cost, so every move is free "
        f"(leave out {argument('friction')}, or use 1 for ordinary ground)"
    )


def doubt_speed(name: str, block_width: int) -> None:
    if block_width > _WIDEST_BLOCK:
        warn(
            f"{name} is stored in whole rows, so each chunk takes long to read "
            "(a tiled GeoTIFF is much quicker: gdal_translate -co TILED=YES)"
        )


def doubt_lengths(placement: Placement, runs: Floats, blocked: Mask | None) -> None:
    """Only open cells count. Without `blocked`, all are taken to be open."""
    assert placement.crs is not None
    if spans_the_globe(placement):
        warn("this grid spans the globe but does not wrap: no route crosses its left or right edge")
    if len(runs) > 1:
        return
    if blocked is None:
        lines = (np.linspace(0, side - 1, _SAMPLED_LINES).round() for side in placement[:2])
        xs, ys = map(np.ravel, np.meshgrid(*lines))
    else:
        (xs, ys), (more_ys, more_xs) = _sample_open(blocked), _sample_open(blocked.T)
        xs, ys = np.append(xs, more_xs), np.append(ys, more_ys)
    error = worst_distortion(placement, runs, xs, ys)
    if error > _TOLERATED_DISTORTION:
        warn(
            f"{map_system(placement.crs).name} distorts lengths here by up to {error:.0%}, and "
            "costs with them: reproject the raster, for example to UTM"
        )


def _sample_open(blocked: Mask) -> tuple[Array, Array]:
    """Open cells all over the grid, with the outermost, where distortion is worst."""
    cells = [
        (x, y)
        for y in _spread(np.flatnonzero(~blocked.all(axis=1)))
        for x in _spread(np.flatnonzero(~blocked[y]))
    ]
    xs, ys = np.reshape(cells, (-1, 2)).T
    return xs, ys


def _spread(numbers: Array) -> Array:
    count = min(len(numbers), _SAMPLED_LINES)
    return np.take(numbers, np.linspace(0, len(numbers) - 1, count).round().astype(np.intp))
