"""Saving arrays and features in a terrain's place."""

import os
from collections.abc import Collection
from typing import Any

import numpy as np

from gridwalk.arrays import Array
from gridwalk.errors import prefix_errors
from gridwalk.formats.files import FilePath, check_target
from gridwalk.formats.rasters import registry
from gridwalk.formats.rasters.raster import Raster
from gridwalk.formats.vectors import writing
from gridwalk.terrain.grid import Grid

RASTER_SUFFIXES = registry.WRITABLE_SUFFIXES
VECTOR_SUFFIXES = writing.WRITABLE_SUFFIXES


def check_output(path: FilePath, suffixes: Collection[str], grid: Grid) -> str:
    """Refuse now all that would fail once the result is there. Returns the suffix."""
    suffix = check_target(path, suffixes, grid.files)
    with prefix_errors(name := os.fsdecode(path)):
        if suffix in RASTER_SUFFIXES:
            registry.check_writable(name, grid.saved_placement(), grid.files)
        elif suffix in VECTOR_SUFFIXES:
            writing.check_writable(name, grid.placement)
    return suffix


def as_raster(values: Array, grid: Grid, unit: str | None = None) -> Raster:
    placement = grid.saved_placement()
    return Raster(values, placement.transform, placement.crs, unit=unit)


def save_array(
    path: FilePath, values: Array, grid: Grid, unit: str | None = None, nodata: int | None = None
) -> None:
    """Save as a raster. Cells that are masked, not finite or `nodata` have no value."""
    suffix = check_output(path, RASTER_SUFFIXES, grid)
    if suffix == ".npy":
        values = (
            np.ma.filled(values.astype(np.float64), np.nan)
            if np.ma.is_masked(values)
            else np.ma.getdata(values)
        )
    elif values.dtype.kind == "f":
        values = np.ma.filled(values.astype(np.float64, copy=False), np.inf)
        if not values.min() > -np.inf:
            values = np.where(np.isfinite(values), values, np.inf)
    elif nodata is None:
        values, nodata = _whole_numbers(values)
    save_values(path, values, grid, unit, nodata)


def save_values(
    path: FilePath, values: Any, grid: Grid, unit: str | None, nodata: int | None
) -> None:
    """The values are as writers take them: an array, or one on the disk that gives windows."""
    check_output(path, RASTER_SUFFIXES, grid)
    raster = as_raster(values, grid, unit)._replace(nodata=() if nodata is None else (nodata,))
    with grid.in_parts():
        registry.save_raster(os.fsdecode(path), raster, grid.files)


def _whole_numbers(values: Array) -> tuple[Array, int | None]:
    """In a type that every GIS reads, with -1 or the like for the masked ones."""
    known = np.ma.filled(values, 0)
    least, most = int(known.min()), int(known.max())
    marker = min(least - 1, -1)
    if not -(2**31) <= marker < most < 2**31:
        return np.ma.filled(values.astype(np.float64), np.inf), None
    nodata = marker if np.ma.is_masked(values) else None
    return np.ma.filled(values.astype(np.int32), marker), nodata


def save_features(path: FilePath, layers: dict[str, Any], grid: Grid) -> None:
    check_output(path, VECTOR_SUFFIXES, grid)
    writing.save_layers(os.fsdecode(path), layers, grid.saved_placement())
