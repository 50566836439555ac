"""What a field says about access: isochrones, catchments, and the people within reach."""

import math
from collections.abc import Iterable
from functools import cached_property
from sys import float_info
from typing import Any

import numpy as np

from gridwalk.arrays import Array, Mask, WindowedArray
from gridwalk.errors import LimitError, argument, import_extra
from gridwalk.geo.window import NO_CELLS, Window
from gridwalk.io.write import as_frame
from gridwalk.places.cells import PlaceSet
from gridwalk.search.engine import PathTree
from gridwalk.search.rules import max_cost_within
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.population import Inhabited, Population
from gridwalk.terrain.zones import Zones

# Tracing polygons takes a layer, a mask, and GDAL's copies of both.
_BYTES_PER_TRACED_CELL = 16


def isochrones(grid: Grid, tree: PathTree, levels: list[float]) -> Any:
    # An infinite level holds every cell that was reached, but not those at inf.
    bounds = [min(max_cost_within(level), float_info.max) for level in levels]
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


class Census:
    """The people within each level: in all, by their nearest source if given, and by zone.

    With `baseline`, which has earlier costs, the same people are counted under those too.
    Zones need the `population` that the people come from.
    """

    def __init__(
        self,
        tree: PathTree,
        people: Iterable[Inhabited],
        levels: list[float],
        unit: str,
        sources: PlaceSet | None,
        zones: Zones | None = None,
        baseline: WindowedArray | None = None,
        population: Population | None = None,
    ) -> None:
        self.levels, self._unit, self._sources, self._zones = levels, unit, sources, zones
        bounds = np.minimum([max_cost_within(level) for level in levels], float_info.max)
        bounds, self._order = np.unique(bounds, return_inverse=True)
        # People are counted by the band between each level and the one below. The last two bands
        # are for those beyond all levels, and for those who are not reached.
        edges = np.append(bounds, float_info.max)
        bands = len(edges) + 1
        cases = [tree.costs()] if baseline is None else [tree.costs(), baseline]
        in_all = np.zeros((len(cases), bands))
        # The first row of each case is for the cells with no source, or in no zone.
        self._of_sources = np.zeros((len(cases), sources.total + 1 if sources else 1, bands))
        self._of_zones = np.zeros((len(cases), len(zones.names) + 1 if zones else 1, bands))
        for inhabited in people:
            window, cells, counts = inhabited
            if zones and population:
                cells, indices, counts = zones.divide(population, inhabited)
            for case, costs in enumerate(cases if len(cells) else ()):
                band = edges.searchsorted(costs[window.slices].take(cells))
                in_all[case] += np.bincount(band, counts, bands)
                if sources:
                    nearest = tree.nearest()[window.slices].take(cells)
                    _add(self._of_sources[case], nearest, band, counts)
                if zones:
                    _add(self._of_zones[case], indices, band, counts)
        if zones:
            zones.check_holds_people(self._of_zones[0].sum(axis=1))
        self._in_all = in_all[:, np.newaxis]
        self.within: list[float] = self._within(in_all[0]).tolist()
        self.before: list[float] = [] if baseline is None else self._within(in_all[1]).tolist()
        self.farther, self.unreached = in_all[0, -2:].tolist()
        self.everyone = float(in_all[0].sum())

    @property
    def within_by_source(self) -> Array:
        """A row for each source, and a column for each level."""
        return self._within(self._of_sources[0, 1:])

    @cached_property
    def in_all(self) -> Any:
        return self._table({}, self._in_all, has_shares=True)

    @cached_property
    def by_source(self) -> Any:
        """Those whom only the baseline reaches get a row too, so that the changes add up."""
        assert self._sources is not None
        numbers = list(range(self._sources.total))
        names = list(map(self._sources.name, numbers))
        if self._within(self._of_sources[1:, 0]).any():
            numbers, names = [*numbers, -1], [*names, "no longer reached"]
        sums = self._of_sources[:, np.add(numbers, 1)]
        return self._table({"source": numbers, "name": names}, sums, has_shares=False)

    @cached_property
    def by_zone(self) -> Any:
        assert self._zones is not None
        keys = {"zone": self._zones.numbers, "name": self._zones.names}
        return self._table(keys, self._of_zones[:, 1:], has_shares=True)

    def _within(self, sums: Array) -> Array:
        return np.asarray(sums.cumsum(axis=-1)[..., self._order])

    def _table(self, keys: dict[str, Any], sums: Array, has_shares: bool) -> Any:
        columns = {name: [key for key in some for _ in self.levels] for name, some in keys.items()}
        table = import_extra("pandas", "geo", "coverage").DataFrame(columns)
        table["cost"] = self.levels * sums.shape[1]
        table["population"] = self._within(sums[0]).ravel()
        if has_shares:
            table["total"] = sums[0].cumsum(axis=1)[:, -1].repeat(len(self.levels))
            table["share"] = table.population / table.total
        if len(sums) > 1:
            table["before"] = self._within(sums[1]).ravel()
            table["change"] = table.population - table.before
            table.attrs["has_baseline"] = True
        table.attrs["unit"] = self._unit
        return table


def _add(sums: Array, rows: Array, bands: Array, counts: Array) -> None:
    """Add people to a table, whose first row stands for -1."""
    bins = (rows.astype(np.int64) + 1) * sums.shape[1] + bands
    sums += np.bincount(bins, counts, sums.size).reshape(sums.shape)
