"""What a field says about access: isochrones, catchments, and the people within reach."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from gridwalk.arrays import Array, Floats
from gridwalk.errors import InputError, argument, import_extra, quoted
from gridwalk.formats.vectors.writing import as_frame
from gridwalk.geo.polygons import outline, outlines
from gridwalk.geo.window import Window
from gridwalk.search.rules import as_limit
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.place_sets import PlaceSet


def as_levels(levels: Any, limit: float) -> list[float]:
    is_several = isinstance(levels, Iterable) and getattr(levels, "ndim", None) != 0
    given: list[Any] = list(levels) if is_several else [levels]
    if not given or not all(isinstance(level, Real) and level == level for level in given):
        raise InputError(f"levels is {quoted(levels)} (expected one or more costs)")
    if bound_of(most := max(given)) > limit:
        raise InputError(
            f"the level {most:g} is above the field's {argument('limit')} of {limit:g}, "
            "beyond which no cost is known"
        )
    return [float(level) for level in given]


def bound_of(level: float) -> float:
    """A level allows for rounding as a limit does."""
    return as_limit(float(level), True)


def isochrones(grid: Grid, costs: Floats, levels: list[float], window: Window) -> Any:
    """`costs` are those of a window of the grid."""
    placement = grid.saved_placement()
    areas = [
        outline(costs <= min(bound_of(level), np.finfo(float).max), placement, window)
        for level in levels
    ]
    return as_frame({"cost": levels}, areas, placement)


def catchments(grid: Grid, nearest: Array, sources: PlaceSet, window: Window) -> Any:
    placement = grid.saved_placement()
    areas = outlines(nearest, nearest >= 0, placement, window)
    columns = {"source": np.array(list(areas), np.int64), "name": list(map(sources.name, areas))}
    return as_frame(columns, areas.values(), placement)


def coverage(
    parts: Iterable[tuple[Floats, Array, Floats]], sources: PlaceSet, levels: list[float]
) -> Any:
    """`parts` are the costs, nearest sources and people of all cells, some at a time."""
    pandas = import_extra("pandas", "geo", "coverage")
    bounds, places = np.unique([*map(bound_of, levels)], return_inverse=True)
    # The people of each source between each level and the one below.
    rings = np.zeros(sources.total * len(bounds))
    for costs, nearest, people in parts:
        counted = (people > 0) & (costs <= bounds[-1]) & (costs < math.inf)
        bins = nearest[counted].astype(np.int64) * len(bounds) + np.searchsorted(
            bounds, costs[counted]
        )
        rings += np.bincount(bins, people[counted], len(rings))
    numbers = np.arange(sources.total).repeat(len(levels))
    return pandas.DataFrame(
        {
            "source": numbers,
            "name": list(map(sources.name, numbers.tolist())),
            "cost": levels * sources.total,
            "population": rings.reshape(-1, len(bounds)).cumsum(axis=1)[:, places].ravel(),
        }
    )
