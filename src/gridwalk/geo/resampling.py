"""A raster's values on another grid, through GDAL's warper."""

import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from gridwalk.arrays import Array, all_masked
from gridwalk.errors import InputError, import_extra, quoted
from gridwalk.geo.crs import horizontal, is_in_degrees, is_network_on, may_need_grids, name_of
from gridwalk.geo.locks import WARNING_FILTERS
from gridwalk.geo.placement import Placement, Transform
from gridwalk.geo.window import Window
from gridwalk.limits import max_cells
from gridwalk.native.interrupts import report

# The warper interpolates positions along each row that it is given. It is always given the same
# strips of columns, so that a cell's value does not depend on the window that was asked for.
_STRIP_COLUMNS = 1024
_CELLS_AT_ONCE = 1 << 22
_UNCUT_MEGABYTES = 2000
# Large grids are summed in squares of this many cells a side.
_GROUP = 16
_TINY = 1e-100
# The widest kernel, Lanczos, reaches three cells of the coarser grid.
_KERNEL_REACH = 4
# The warper needs a system, even between two grids that have none.
_PLANE = 'LOCAL_CS["plane",UNIT["metre",1]]'


def as_resampling(name: Any) -> Any:
    methods = import_extra("rasterio.enums", "geo", "resampling").Resampling
    known = [method for method in methods.__members__ if method != "gauss"]
    if not isinstance(key := getattr(name, "name", name), str) or key.lower() not in known:
        raise InputError(f"resampling is {quoted(name)} (expected {', '.join(known)})")
    return methods[key.lower()]


def window_under(source: Placement, target: Placement, margin: float = 0) -> Window | None:
    """The source's cells that a target grid lies over."""
    return source.window_over(*target.samples(source.crs), margin)


def resample(
    read: Callable[[Window], Array], source: Placement, target: Placement, window: Window, name: Any
) -> Array:
    """A window of the target grid, masked where it gets no value. `read` gives the source's."""
    method, result = as_resampling(name), None
    strips = window.aligned(_STRIP_COLUMNS, _GROUP).overlap(target.whole) or window
    if (under := window_under(source, target.cropped(strips), 1)) is None:
        return all_masked(window.shape)
    fineness = max(1.0, under.width * under.height / (strips.width * strips.height))
    margin = 0.1 if method.name == "sum" else _KERNEL_REACH * fineness**0.5
    warp: Any = partial(_warp, method=method)
    if method.name == "sum" and fineness == 1 and target.width * target.height > _CELLS_AT_ONCE:
        warp = _sum_by_groups
    least_margin = min(margin, fineness**0.5) if method.name == "nearest" else margin
    for band, under in _pieces(source, target, strips, fineness, (margin, least_margin)):
        given = read(under)
        values, nothing = _with_marker(given, method.name == "nearest")
        if result is None:
            result = np.full(window.shape, nothing, values.dtype)
        for block in band.columns(_STRIP_COLUMNS):
            report(max(band.top - window.top, 0), window.height)
            part = window_under(source, target.cropped(block), margin)
            if (part := part and part.overlap(under)) and (wanted := block.overlap(window)):
                part_values = values[part.within(under).slices]
                warped = warp(part_values, nothing, source.cropped(part), target.cropped(block))
                result[wanted.within(window).slices] = warped[wanted.within(block).slices]
    if result is None:
        return all_masked(window.shape)
    missing = np.isnan(result) if result.dtype.kind == "f" else result == nothing
    if method.name == "nearest" and result.dtype != given.dtype:
        result = np.where(missing, 0, result).astype(given.dtype)
    return np.ma.MaskedArray(result, missing)


def _pieces(
    source: Placement,
    target: Placement,
    strips: Window,
    fineness: float,
    margins: tuple[float, float],
) -> Iterator[tuple[Window, Window]]:
    """Windows of the target, and the source's cells under each.

    If those are too many to read, a band is taken in parts, with the smaller of the margins.
    """

    def parts(piece: Window, margin: float) -> Iterator[tuple[Window, Window]]:
        if (under := window_under(source, target.cropped(piece), margin)) is None:
            return
        # Sums by groups need whole groups, and only a finer source is sure to be summed without.
        rows = _GROUP if fineness == 1 else 1
        is_least = piece.width <= _STRIP_COLUMNS and piece.height <= rows and margin == margins[1]
        if under.width * under.height <= max_cells() or is_least:
            yield piece, under
            return
        for strip in piece.columns(_STRIP_COLUMNS):
            for half in strip.bands(strip.width * -(-strip.height // 2), rows):
                yield from parts(half, margins[1])

    for band in strips.bands(int(_CELLS_AT_ONCE / fineness), _GROUP):
        yield from parts(band.aligned(_GROUP, _GROUP), margins[0])


def _with_marker(values: Array, is_copied: bool) -> tuple[Array, float]:
    """The values in a type with room for one that stands for none, and that value."""
    if is_copied and values.dtype.kind in "biu" and values.itemsize <= 2:
        dtype: Any = np.int16 if values.itemsize == 1 else np.int32
        return np.ma.filled(values.astype(dtype), np.iinfo(dtype).min), np.iinfo(dtype).min
    dtype = np.float32 if is_copied and values.dtype == np.float32 else np.float64
    return np.ma.filled(values.astype(dtype), np.nan), np.nan


def _sum_by_groups(values: Array, nothing: float, source: Placement, target: Placement) -> Array:
    """GDAL's sum clips a polygon for each cell, and takes ten times as long as its average.

    So it sums into groups of cells, and each group's total is shared out by their averages.
    """
    if (values < 0).any():
        return _warp(values, nothing, source, target, as_resampling("sum"))
    a, b, c, d, e, f = target.require(None, "resampling")
    transform = Transform(a * _GROUP, b * _GROUP, c, d * _GROUP, e * _GROUP, f)
    groups = Placement(target.width // _GROUP, target.height // _GROUP, transform, target.crs)
    totals = _warp(values, nothing, source, groups, as_resampling("sum"))[:, None, :, None]
    # Cells with no value weigh as little as can be, and those with zero next to nothing.
    weights = np.pad(np.nan_to_num(values + _TINY), 1)
    shares = _warp(
        weights, 0, source.cropped(source.whole.grown(1)), target, as_resampling("average"), False
    )
    shares = shares.reshape(groups.height, _GROUP, groups.width, _GROUP)
    is_known = shares > 0
    shares += _TINY**2
    shares *= totals / shares.sum(axis=(1, 3), keepdims=True)
    shares[shares < _TINY**0.5] = 0
    shares[~is_known & (shares == 0)] = nothing
    return shares.reshape(target.whole.shape)


def _warp(
    values: Array,
    nothing: float,
    source: Placement,
    target: Placement,
    method: Any,
    has_gaps: bool = True,
) -> Array:
    import rasterio.warp

    extra = 0
    if method.name == "sum":
        # GDAL takes a source cell across the target's left edge for one that the antimeridian cuts,
        # and counts some of it twice. So the target is made to begin left of all of them.
        xs, _ = target.to_grid(*source.samples(target.crs))
        extra = 1 - math.floor(xs.min(initial=0))
        target = target.cropped(Window(-extra, 0, target.width + extra, target.height))
    warped = np.full((target.height, target.width), nothing, values.dtype)
    source_transform, target_transform = (_affine(place) for place in (source, target))
    if source.crs and target.crs and source.crs != target.crs:
        _check_offline(source.crs, target.crs)
    if is_in_degrees(source.crs) and source_transform.c > 180:
        source_transform = rasterio.Affine.translation(-360, 0) @ source_transform
    # Without nodata the warper has a much quicker loop, and nearest neighbour copies the marker.
    nodata = nothing if has_gaps and method.name != "nearest" else None
    with WARNING_FILTERS:
        rasterio.warp.reproject(
            np.ascontiguousarray(values),
            warped,
            src_transform=source_transform,
            src_crs=horizontal(source.crs or _PLANE),
            src_nodata=nodata,
            dst_transform=target_transform,
            dst_crs=horizontal(target.crs or _PLANE),
            dst_nodata=nodata,
            init_dest_nodata=False,
            resampling=method,
            num_threads=os.cpu_count() or 1,
            # Left alone, GDAL cuts the target into chunks, and sums go wrong at their edges too.
            warp_mem_limit=_UNCUT_MEGABYTES,
            SRC_FILL_RATIO_HEURISTICS="NO",
        )
    return warped[:, extra:]


def _affine(placement: Placement) -> Any:
    """rasterio takes a unit transform for none at all, so that one is nudged off it."""
    from rasterio import Affine

    t = placement.require(None, "resampling")
    is_unit = np.allclose(np.abs(t), (1, 0, 0, 0, 1, 0), rtol=0, atol=1e-5)
    return Affine(*(t._replace(c=t.c + 2e-5) if is_unit else t))


def _check_offline(source: str, target: str) -> None:
    """GDAL has its own copy of PROJ, whose network cannot be turned off from here."""
    if is_network_on() and may_need_grids(source, target):
        raise InputError(
            f"resampling from {name_of(source)} to {name_of(target)} could fetch a grid for the "
            "datum (expected PROJ_NETWORK=OFF)"
        )
