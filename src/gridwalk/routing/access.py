"""What a field says about access: isochrones, catchments, and the people within reach."""

import math
from collections.abc import Iterable
from numbers import Real
from sys import float_info
from typing import Any

import numpy as np

from gridwalk.arrays import Array, Mask
from gridwalk.errors import InputError, LimitError, argument, import_extra, quoted
from gridwalk.geo.window import NO_CELLS, Window
from gridwalk.io.places import PlaceSet
from gridwalk.io.write import as_frame
from gridwalk.search.engine import PathTree
from gridwalk.search.rules import as_limit
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.population import Population

# Tracing polygons takes a layer, a mask, and GDAL's copies of both.
_BYTES_PER_TRACED_CELL = 16


def as_levels(levels: Any, limit: float) -> list[float]:
    is_several = isinstance(levels, Iterable) and getattr(levels, "ndim", None) != 0
    given: list[Any] = list(levels) if is_several else [levels]
    if not given or not all(isinstance(level, Real) and not math.isnan(level) for level in given):
        raise InputError(f"levels is {quoted(levels)} (expected one or more costs)")
    most = max(given)
    if _bound_of(most) > limit:
        raise InputError(
            f"the level {most:g} is above the field's {argument('limit')} of {limit:g}, "
            "beyond which no cost is known"
        )
    return [float(level) for level in given]


def _bound_of(level: float) -> float:
    """The highest cost that counts as within a level, which allows for rounding as a limit does."""
    return as_limit(float(level), True)


def isochrones(grid: Grid, tree: PathTree, levels: list[float]) -> Any:
    # An infinite level holds every cell that was reached, but not those at inf.
    bounds = [min(_bound_of(level), float_info.max) for level in levels]
    window = _window_to_trace(grid, tree, max(bounds), "isochrones")
    costs = tree.costs()[window.slices]
    masks = (costs <= bound for bound in bounds)
    areas = [_outlines(mask.view(np.uint8), mask, grid, window)[1] for mask in masks]
    return as_frame({"cost": levels}, areas, grid)


def catchments(grid: Grid, tree: PathTree, sources: PlaceSet) -> Any:
    window = _window_to_trace(grid, tree, float_info.max, "catchments")
    nearest = tree.nearest()[window.slices]
    areas = _outlines(nearest, nearest >= 0, grid, window)
    columns = {"source": np.array(list(areas), np.int64), "name": list(map(sources.name, areas))}
    return as_frame(columns, areas.values(), grid)


def _outlines(labels: Array, mask: Mask, grid: Grid, window: Window) -> dict[int, Any]:
    import_extra("geopandas", "geo", "a polygon")
    from gridwalk.geo.rasterize import outlines

    return outlines(labels, mask, grid.result_placement, window)


def _window_to_trace(grid: Grid, tree: PathTree, bound: float, purpose: str) -> Window:
    """The window around all cells with a cost up to `bound`. It must fit in the memory budget."""
    found = []
    for part in tree.windows():
        if inner := Window.around_mask(tree.costs()[part.slices] <= bound):
            found.append(inner.moved(part.left, part.top))
    window = Window.around(found) or NO_CELLS
    needed = window.size * _BYTES_PER_TRACED_CELL
    if grid.budget is not None and needed > grid.budget.total:
        raise LimitError(
            f"{purpose} are traced in one piece, and these span {window.width:,} x "
            f"{window.height:,} cells (expected {argument('memory')} of at least "
            f"{math.ceil(needed / 1e6)}MB, or a {argument('limit')} that keeps them smaller)"
        )
    return window


def coverage(tree: PathTree, population: Population, sources: PlaceSet, levels: list[float]) -> Any:
    pandas = import_extra("pandas", "geo", "coverage")
    bounds, order = np.unique([_bound_of(level) for level in levels], return_inverse=True)
    # The people of each source, in the ring between each level and the one below.
    rings = np.zeros(sources.total * len(bounds))
    for window, people in population.read(tree.windows()):
        costs = tree.costs()[window.slices]
        is_counted = (people > 0) & (costs <= bounds[-1]) & (costs < math.inf)
        nearest = tree.nearest()[window.slices][is_counted].astype(np.int64)
        bins = nearest * len(bounds) + np.searchsorted(bounds, costs[is_counted])
        rings += np.bincount(bins, people[is_counted], len(rings))
    numbers = np.arange(sources.total).repeat(len(levels))
    return pandas.DataFrame(
        {
            "source": numbers,
            "name": list(map(sources.name, numbers.tolist())),
            "cost": levels * sources.total,
            "population": rings.reshape(-1, len(bounds)).cumsum(axis=1)[:, order].ravel(),
        }
    )
