"""A field: the cost between the nearest source and every cell."""

import math
from collections.abc import Iterable
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridwalk import humanize
from gridwalk.arrays import Floats
from gridwalk.errors import NoRouteError
from gridwalk.formats.files import FilePath, save_bytes
from gridwalk.formats.rasters.labelled import as_data_array
from gridwalk.geometry import Point, PointLike, as_cell
from gridwalk.pictures.scenes import PICTURE_SUFFIXES, Costs, Map
from gridwalk.routing import access
from gridwalk.routing.route import Route
from gridwalk.search.engine import Engine
from gridwalk.search.kernels.tree import Tree
from gridwalk.search.rules import Rules
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.kinds import Layer
from gridwalk.terrain.place_sets import PlaceSet, spots_of
from gridwalk.terrain.places import point_of
from gridwalk.terrain.population import Population
from gridwalk.terrain.saving import RASTER_SUFFIXES, as_raster, check_output, save_array

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from matplotlib.axes import Axes
    from pandas import DataFrame
    from xarray import DataArray

FIELD_SUFFIXES = (*RASTER_SUFFIXES, *PICTURE_SUFFIXES)
_CELLS_AT_ONCE = 1 << 22
_COMPLETING = Lock()


class Query(NamedTuple):
    """What a field was asked for."""

    sources: PlaceSet
    reverse: bool
    limit: float
    # The starting cost of each of the sources' cells.
    initial: Floats | None


class Field:
    """The result of `Router.field`."""

    __slots__ = ("_grid", "_nearest", "_query", "_rules", "_tree")

    def __init__(self, grid: Grid, rules: Rules, tree: Tree, query: Query) -> None:
        self._grid, self._rules, self._tree, self._query = grid, rules, tree, query
        self._nearest: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Field, (self._grid, self._rules, self._tree, self._query)

    @property
    def costs(self) -> Floats:
        """Each cell's cost, indexed [y, x]; inf where out of reach or above the limit."""
        return self._as_array(self._tree.cost_memory, np.float64)

    @property
    def nearest(self) -> NDArray[np.int32]:
        """Each cell's source, counted as given; -1 for none."""
        if self._nearest is None:
            sources, initial = self._query.sources, self._query.initial
            owners = None if sources.owners is None else sources.owners.astype(np.int32)
            self._nearest = self._complete_tree().nearest(sources.cells, initial, owners)
        return self._as_array(self._nearest, np.int32)

    @property
    def unit(self) -> str:
        return self._rules.unit

    def __getitem__(self, point: PointLike) -> float:
        placement = self._grid.placement
        cost: float = self._tree.cost_at(as_cell(point, placement.width, placement.height))
        return cost

    def route(self, point: PointLike) -> Route:
        """The route from the source to `point`; in a reverse field, from `point` to the source.

        Raises NoRouteError if the point is out of reach.

        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.parse("...")).field((0, 0), reverse=True).route((2, 0))
        <Route (2, 0) to (0, 0): 2 steps, cost 2 m>
        """
        placement = self._grid.placement
        cell = as_cell(point, placement.width, placement.height)
        if self._tree.cost_at(cell) == math.inf:
            where = tuple(point_of(cell, placement.width))
            raise NoRouteError(
                f"no route {'from' if self._query.reverse else 'to'} {where} in this field"
            )
        return Route(self._grid, self._rules, self._complete_tree().path(cell, self._query.reverse))

    def isochrones(self, levels: Iterable[float]) -> "GeoDataFrame":
        """For each level its `cost`, and a `geometry` of all cells at or below it.

        Raises InputError for a level above the field's limit.
        """
        return access.isochrones(
            self._grid, self.costs, access.as_levels(levels, self._query.limit)
        )

    def catchments(self) -> "GeoDataFrame":
        """The `source`, `name` and `geometry` of the cells that each source is nearest to."""
        return access.catchments(self._grid, self.nearest, self._query.sources)

    def coverage(self, population: Layer, levels: Iterable[float]) -> "DataFrame":
        """For each source and level, the people at or below it whose nearest source that is.

        The columns are `source`, `name`, `cost` and `population`. `population` is any layer, and
        keeps its total if it is resampled. Raises InputError if it cannot be laid over the terrain.
        """
        wanted = access.as_levels(levels, self._query.limit)
        people = (
            population if isinstance(population, Population) else Population(population, self._grid)
        )
        bands = self._grid.placement.whole.bands(_CELLS_AT_ONCE)
        parts = (
            (self.costs[band.slices], self.nearest[band.slices], people.read(band))
            for band in bands
        )
        return access.coverage(parts, self._query.sources, wanted)

    def to_xarray(self) -> "DataArray":
        """The costs with their coordinates and system, and NaN where out of reach."""
        costs = np.where(self.costs < math.inf, self.costs, np.nan)
        array: DataArray = as_data_array(
            as_raster(costs, self._grid, self._rules.shown_unit), "cost"
        )
        return array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.costs, dtype, copy=copy)

    def save(self, path: FilePath) -> None:
        """Save as GeoTIFF (.tif), .asc, .npy, a picture (.png) or an animation (.gif).

        Raises InputError for a format that cannot hold this field, and OSError.
        """
        if (suffix := check_output(path, FIELD_SUFFIXES, self._grid)) in PICTURE_SUFFIXES:
            from gridwalk.pictures.maps import picture

            save_bytes(path, picture(suffix, self.__scene__()))
        else:
            save_array(path, self.costs, self._grid, self._rules.shown_unit)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the costs on matplotlib axes, or on new ones, in map coordinates. Returns them."""
        from gridwalk.pictures.maps import plot

        return plot(ax, self.__scene__())

    def __scene__(self) -> Map:
        """What there is to draw, for the rest of the package."""
        sources, unit, width = (
            self._query.sources,
            self._rules.shown_unit,
            self._grid.placement.width,
        )
        spots = spots_of(sources, self._grid)
        figure = {"s": "Time", "m": "Distance", "steps": "Steps"}.get(unit, "Cost")
        found = np.unique(sources.owner_of(np.flatnonzero(~self._grid.blocked_at(sources.cells))))
        whence = f"the nearest of {len(found):,} {'cells' if sources.is_mask else 'places'}"
        whence = sources.label(found[0], width) if len(found) == 1 else whence
        title = f"{figure} {'to' if self._query.reverse else 'from'} {whence}"
        return Map(self._grid.landscape(), title, costs=Costs(self.costs, unit), spots=spots)

    def __repr__(self) -> str:
        extent, placement = measure_extent(self.costs), self._grid.placement
        most = humanize.figure(extent.cost if extent.reached else 0, self._rules.shown_unit)
        size = f"{placement.width} x {placement.height}"
        return f"<Field {size}: {extent.reached:,} cells reached, up to {most}>"

    def _repr_png_(self) -> bytes:
        from gridwalk.pictures.maps import still

        return still(self.__scene__())

    def _complete_tree(self) -> Tree:
        """Most fields are wanted for their costs, so the directions wait until they are needed."""
        if not self._tree.has_arrivals:
            with _COMPLETING:
                Engine(self._grid, self._rules).complete(self._tree, self._query.reverse)
        return self._tree

    def _as_array(self, memory: Any, dtype: Any) -> NDArray[Any]:
        return np.ndarray(self._grid.layers.blocked.shape, dtype, memory)


class Extent(NamedTuple):
    reached: int
    # The dearest of the cells that are reached.
    farthest: Point
    cost: float


def measure_extent(costs: Floats) -> Extent:
    reached, farthest, most = 0, 0, -math.inf
    for start in range(0, costs.size, _CELLS_AT_ONCE):
        part = costs.ravel()[start : start + _CELLS_AT_ONCE]
        part = np.where(part < math.inf, part, -math.inf)
        reached += int(np.count_nonzero(part > -math.inf))
        if part.max() > most:
            farthest, most = start + int(part.argmax()), float(part.max())
    return Extent(reached, point_of(farthest, costs.shape[1]), most)
