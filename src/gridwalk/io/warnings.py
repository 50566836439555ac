"""Warnings that an input may not mean what it seems to. Each says how to settle the question."""

import math
from collections.abc import Callable

import numpy as np

from gridwalk.arrays import Array, Mask
from gridwalk.errors import argument, is_installed, warn
from gridwalk.geo.crs import is_wgs84, map_system
from gridwalk.geo.placement import Placement
from gridwalk.geo.window import Window
from gridwalk.humanize import MOST_LISTED, pluralize, short_list

_SURE_NODATA = (-9999, -99999, -999999, -32767, -32768, -(2**31), -(2**31) + 1, 2**31 - 1)
# These may be real values, so they count only if they lie far from all the others.
_LIKELY_NODATA = (-999, -1000, 9999, 99999, 32767, 65535)
_HUGE = 1e30
_HIGHEST_SUMMIT = 8850
_LOWEST_USUAL_GROUND = 0.1
_WIDEST_BLOCK = 4096


def describe_cells(mask: Mask, window: Window, grid: Placement) -> str:
    """How many cells a mask of the window has, and where the first is.

    A terrain on the disk is read window by window, and never knows the whole count. All its windows
    get the same words, so that it warns only once.
    """
    if window != grid.whole:
        return "some cells"
    count = int(np.count_nonzero(mask))
    y, x = divmod(int(mask.argmax()), grid.width)
    return f"{pluralize(count, 'cell')} ({'at' if count == 1 else 'the first at'} {x},{y})"


def warn_if_undeclared_nodata(name: str, values: Array, role: str) -> None:
    known = np.isfinite(np.ma.getdata(values)) & ~np.ma.getmaskarray(values)
    if values.dtype.kind == "b" or not known.any():
        return
    data = np.ma.getdata(values) if known.all() else np.ma.getdata(values)[known]
    low, high = float(data.min()), float(data.max())
    suspects = [value for value in sorted({low, high}) if _looks_like_nodata(value, data, role)]
    # Negative values in these layers get their own message, which mentions nodata.
    if suspects and not (role in ("friction", "toll", "population") and low < 0):
        listed = " and ".join(f"{value:.10g}" for value in suspects)
        what = "looks like nodata, but is not declared so and is read as a value"
        if len(suspects) > 1:
            what = "look like nodata, but are not declared so and are read as values"
        warn(f"{name}: {listed} {what} ({argument('nodata')} declares a missing value)")


def _looks_like_nodata(value: float, data: Array, role: str) -> bool:
    if value in _SURE_NODATA or abs(value) > _HUGE:
        return True
    # A round and very high friction is how people draw a barrier.
    if value not in _LIKELY_NODATA or (role != "heights" and value in (9999, 99999)):
        return False
    others = data[~np.isin(data, (*_SURE_NODATA, *_LIKELY_NODATA))]
    if not others.size or role == "blocked":
        return False
    low, high = float(others.min()), float(others.max())
    return max(low - value, value - high) > max(high - low, abs(value) / 2)


def warn_if_heights_look_like_feet(name: str, crs: str | None, heights: Array) -> None:
    """For heights that declare no unit, and so are read as metres."""
    advice = f"metres are assumed ({argument('z_scale')} converts them: 0.3048 for feet)"
    if crs is not None and _is_in_feet(crs):
        warn(f"{name} has its map in feet, and its heights have no unit; {advice}")
    elif crs is not None and _is_above_any_summit(heights):
        warn(f"{name} has heights above any on Earth, which look like feet; {advice}")


def warn_if_heights_look_like_friction(name: str, heights: Array) -> None:
    """For heights that declare no unit. A friction surface in minutes a metre is near 0.01."""
    sample = np.ma.masked_invalid(heights[:: 1 + len(heights) // 1000] * 1.0).compressed()
    if sample.size and sample.min() > 0 and np.median(sample) < _LOWEST_USUAL_GROUND:
        friction = argument("friction", "friction=")
        warn(
            f"{name} is read as heights, but its values are so small that they look like costs "
            f"(give it as {friction}; or {argument('z_scale')} 1 says that they are metres)"
        )


def warn_of_unplaced(
    origin: str, is_outside: Mask, lacks_position: Mask, label: Callable[[int], str]
) -> None:
    """Issue one warning for all places that have no cell. `label` names a place by its number."""
    clauses = []
    for are_meant, singular, plural in (
        (is_outside, "is outside the terrain", "are outside the terrain"),
        (lacks_position, "has no position", "have no position"),
    ):
        numbers = np.flatnonzero(are_meant)
        if len(numbers):
            labels = short_list(list(map(label, numbers[:MOST_LISTED].tolist())), len(numbers))
            clauses.append(f"{labels} {singular if len(numbers) == 1 else plural}")
    count = np.count_nonzero(is_outside | lacks_position)
    if count:
        verb = "was" if count == 1 else "were"
        ending = f", and {verb}" if len(clauses) == 1 else "; they were"
        warn(
            f"{origin}: {', and '.join(clauses)}{ending} passed over "
            "(correct the positions, or leave these places out)"
        )


def warn_of_unknown_unit(name: str, unit: str, assumed: float) -> None:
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
    # One value alone is more likely nodata.
    return len(np.unique(high)) > 1


def warn_if_degrees_without_crs(name: str, placement: Placement) -> None:
    """For a grid that has a transform but no coordinate system, and is taken to be in metres."""
    t = placement.transform
    if t is None or placement.crs is not None:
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


def warn_if_friction_is_zero(name: str, friction: Array) -> None:
    if np.ma.filled(friction > 0, False).any():
        return
    warn(
        f"{name} is zero everywhere, and friction multiplies a move's cost, so every move is free "
        f"(leave out {argument('friction')}, or use 1 for ordinary ground)"
    )


def warn_if_not_tiled(name: str, block_width: int) -> None:
    if block_width > _WIDEST_BLOCK:
        warn(
            f"{name} is stored in whole rows, so each chunk takes long to read "
            "(a tiled GeoTIFF is much quicker: gdal_translate -co TILED=YES)"
        )
