"""Further layers on the grid of a terrain that already exists: any layer, people, and routes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridwalk.arrays import Array, Floats
from gridwalk.errors import InputError, argument, quoted, warn, warn_once
from gridwalk.geo.warp import as_resampling
from gridwalk.geo.window import Window
from gridwalk.io import inputs
from gridwalk.io.rasters import AlignedRaster, open_raster
from gridwalk.io.records import ReadOptions
from gridwalk.terrain.grid import Grid, grid_of
from gridwalk.terrain.reader import open_features


def _align(given: inputs.Input, role: str, grid: Grid, resampling: str) -> AlignedRaster:
    options = ReadOptions(file_nodata=grid.nodata, budget=grid.budget)
    source = open_raster(given, role, options)
    return AlignedRaster(source, grid.placement, resampling=resampling, budget=grid.budget)


def read_layer(given: inputs.Input, grid: Grid, column: str | None, resampling: Any) -> Array:
    """Any raster or features as a masked array on a grid."""
    resampling = as_resampling(resampling)
    whole = grid.placement.whole
    if isinstance(given, inputs.FEATURES):
        features = open_features(given, "the layer", grid.placement)
        if resampling != "sum":
            return features.rasterize(column, whole)
        cells, shares = features.spread(column)
        sums = np.bincount(cells, shares, whole.size).reshape(whole.shape)
        counts = np.bincount(cells, None, whole.size).reshape(whole.shape)
        return np.ma.MaskedArray(sums, counts == 0)
    if column is not None:
        raise InputError("column is given, but the source is a raster (expected a vector)")
    with warn_once(set()):
        values = _align(given, "the layer", grid, resampling).read(whole)
    data = np.array(np.ma.getdata(values))
    return np.ma.MaskedArray(data, np.ma.getmaskarray(values) | np.isnan(data))


class Population:
    """The people in each cell. The layer is checked at once, and read a window at a time."""

    def __init__(self, layer: object, grid: Grid) -> None:
        given = inputs.classify(layer, "population", "layer")
        self._width = grid.placement.width
        self._issued_warnings: set[str] = set()
        self._raster = None
        if isinstance(given, inputs.FEATURES):
            features = open_features(given, "population", grid.placement)
            self.name = features.name
            has_column = features.find_column("population") is not None
            if not has_column:
                warn(f"{self.name} has no column named population, so each feature counts as one")
            self._cells, self._people = features.spread("population" if has_column else None)
        else:
            with warn_once(self._issued_warnings):
                self._raster = _align(given, "population", grid, "sum")
            self.name = self._raster.source.name

    def read(self, window: Window) -> Floats:
        """Cells with no value have nobody."""
        if self._raster is None:
            people = np.zeros(window.shape)
            ys, xs = np.divmod(self._cells, self._width)
            ys, xs = ys - window.top, xs - window.left
            inside = (xs >= 0) & (xs < window.width) & (ys >= 0) & (ys < window.height)
            np.add.at(people, (ys[inside], xs[inside]), self._people[inside])
        else:
            with warn_once(self._issued_warnings):
                people = np.ma.filled(self._raster.read(window), 0).astype(np.float64)
            people[np.isnan(people)] = 0
        if not 0 <= people.min() <= people.max() < np.inf:
            raise InputError(
                f"{self.name} has a negative or infinite population "
                f"(expected zero or more; for a file's missing values, give {argument('nodata')})"
            )
        return people


def count_routes(routes: Iterable[Any], grid: Grid) -> NDArray[np.int32]:
    """How many routes touch each cell."""
    counts = np.zeros(grid.placement.whole.shape, np.int32)
    for number, route in enumerate(routes if isinstance(routes, Iterable) else [routes]):
        if route is None:
            continue
        if not hasattr(route, "xs") or not hasattr(route, "_grid"):
            raise InputError(f"routes: item {number} is {quoted(route)} (expected a Route or None)")
        if not grid.placement.lines_up_with(grid_of(route).placement):
            raise InputError(f"routes: item {number} lies on another grid than this terrain")
        xs, ys = route.xs, route.ys
        is_knight = np.maximum(np.abs(np.diff(xs)), np.abs(np.diff(ys))) == 2
        # A knight's move crosses the two cells on either side of its midpoint.
        x_sums = (xs[1:] + xs[:-1])[is_knight]
        y_sums = (ys[1:] + ys[:-1])[is_knight]
        xs = np.concatenate([xs, x_sums // 2, (x_sums + 1) // 2])
        ys = np.concatenate([ys, y_sums // 2, (y_sums + 1) // 2])
        # An index that is repeated still adds only once.
        counts[ys, xs] += 1
    counts.flags.writeable = False
    return counts
