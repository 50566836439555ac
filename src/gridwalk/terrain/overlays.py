"""Further layers on the grid of a terrain that already exists: any layer, and routes."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridwalk.arrays import Array
from gridwalk.errors import InputError, quoted, warn_once
from gridwalk.geo.warp import as_resampling
from gridwalk.io import inputs
from gridwalk.io.raster.sources import AlignedRaster, open_raster
from gridwalk.lines.layers import Lines
from gridwalk.terrain.grid import Grid, MemoryGrid
from gridwalk.terrain.layers import build_layers
from gridwalk.terrain.obstacles import Obstacles
from gridwalk.terrain.reader import LayerReader, classify_layers, options_of, read_features


def read_layer(
    given: inputs.Input, grid: Grid, column: str | None, resampling: Any
) -> tuple[Array, tuple[str, ...]]:
    """Any raster or features as a masked array on a grid, and the files that were read."""
    resampling = as_resampling(resampling)
    whole = grid.placement.whole
    if isinstance(given, inputs.FEATURES):
        features = read_features(given, "the layer", grid.placement)
        if resampling != "sum":
            return features.rasterize(column, whole), features.files
        cells, _, shares = features.spread(features.columns.numbers(column))
        sums = np.bincount(cells, shares, whole.size).reshape(whole.shape)
        counts = np.bincount(cells, None, whole.size).reshape(whole.shape)
        return np.ma.MaskedArray(sums, counts == 0), features.files
    if column is not None:
        raise InputError("column is given, but the source is a raster (expected a vector)")
    with warn_once(set()):
        source = open_raster(given, "the layer", options_of(grid))
        values = AlignedRaster(source, grid.placement, resampling=resampling).read(whole)
    data = np.array(np.ma.getdata(values))
    return np.ma.MaskedArray(data, np.ma.getmaskarray(values) | np.isnan(data)), source.files


def with_layers(old: MemoryGrid, changed: Mapping[str, object]) -> MemoryGrid:
    """A grid with other layers in some roles. None takes a layer away."""
    whole = old.placement.whole
    given = classify_layers(changed.items())
    reader = LayerReader(given, options_of(old), known=old.placement, preload=True)
    with warn_once(set()):
        arrays, read = reader.read_arrays(whole)
    kept = {role: layer for role, layer in old.layers.by_role().items() if role not in changed}
    before = old.lines or Lines(whole, whole)
    lines = replace(before, walls=read.walls) if "blocked" in changed else replace(before)
    if "closed" in changed:
        lines.closures = read.closures
    names = dict(old.layer_names)
    if "blocked" in changed or "closed" in changed:
        names["walls"] = reader.layer_names["walls"] if old.layers.walls is None else ()
        own = read.own_walls if "blocked" in changed else before.own_walls
        lines.own_walls = own = (
            old.layers.walls if not old.lines and "blocked" not in changed else own
        )
        masks = [own, lines.closures and lines.closures.ground]
        kept.pop("blocked", None)
        arrays.pop("blocked", None)
        if masks := [mask for mask in masks if mask is not None]:
            arrays["blocked"] = np.logical_or.reduce(masks)
    if "friction" in changed:
        lines.friction = None
    layers = build_layers(arrays, kept)
    if "toll" in changed:
        lines.toll = layers.toll
    new = replace(
        old,
        placement=reader.placement,
        layers=layers,
        lines=lines.if_any(),
        files=(*old.files, *map(os.path.abspath, reader.files)),
        layer_names=names,
        has_speeds=old.has_speeds and "friction" not in changed,
    )
    if not new.has_heights:
        new.obstacles = Obstacles()
    return new.with_given_obstacles()


def count_routes(routes: Iterable[Any], grid: Grid) -> NDArray[np.int32]:
    """How many routes touch each cell."""
    counts = np.zeros(grid.placement.whole.shape, np.int32)
    for number, route in enumerate(routes if isinstance(routes, Iterable) else [routes]):
        if route is None:
            continue
        if not hasattr(route, "xs") or not hasattr(route, "_grid"):
            raise InputError(f"routes: item {number} is {quoted(route)} (expected a Route or None)")
        if not grid.placement.lines_up_with(route._grid.placement):
            raise InputError(f"routes: item {number} lies on another grid than this terrain")
        xs, ys = route._course.touched
        # An index that is repeated still adds only once.
        counts[ys, xs] += 1
    counts.flags.writeable = False
    return counts
