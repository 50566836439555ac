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
from gridwalk.geo.polygons import window_around
from gridwalk.geo.window import Window
from gridwalk.geometry import Point, PointLike, as_cell
from gridwalk.native.interrupts import report
from gridwalk.pictures.scenes import PICTURE_SUFFIXES, Costs, Map
from gridwalk.routing import access
from gridwalk.routing.route import Route
from gridwalk.search.engine import Engine
from gridwalk.search.rules import Rules
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.kinds import Layer
from gridwalk.terrain.place_sets import PlaceSet, spots_of
from gridwalk.terrain.places import point_of
from gridwalk.terrain.population import Population
from gridwalk.terrain.saving import RASTER_SUFFIXES, as_raster, check_output, save_values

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

    __slots__ = ("_extent", "_grid", "_nearest", "_query", "_rules", "_tree")

    def __init__(self, grid: Grid, rules: Rules, tree: Any, query: Query) -> None:
        self._grid, self._rules, self._tree, self._query = grid, rules, tree, query
        self._nearest: Any = None
        self._extent: Extent | None = None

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
        """The cost's unit, as for `Route.unit`."""
        return self._rules.unit

    def __getitem__(self, point: PointLike) -> float:
        """The cost at `point`, or inf. Raises InputError for a point outside the grid."""
        placement = self._grid.placement
        cost: float = self._tree.cost_at(as_cell(point, placement.width, placement.height))
        return cost

    def route(self, point: PointLike) -> Route:
        """The route from the source to `point`; in a reverse field, from `point` to the source.

        Raises NoRouteError if the point is out of reach, and InputError if it is outside the grid.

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
        """A table with the `cost` of each of `levels`, and a `geometry` of all cells within it.

        Raises InputError for a level above the field's limit, or without the geo extra.
        """
        wanted = access.as_levels(levels, self._query.limit)
        window = self._window_to_trace("isochrones", max(map(access.bound_of, wanted)))
        return access.isochrones(self._grid, self._cost_layer()[window.slices], wanted, window)

    def catchments(self) -> "GeoDataFrame":
        """The `source`, `name` and `geometry` of the cells that each source is nearest to.

        Raises InputError without the geo extra.
        """
        window = self._window_to_trace("catchments", math.inf)
        return access.catchments(
            self._grid, self._nearest_layer()[window.slices], self._query.sources, window
        )

    def coverage(self, population: Layer, levels: Iterable[float]) -> "DataFrame":
        """For each source and each of `levels`, the people within that cost who are nearest to it.

        The columns are `source`, `name`, `cost` and `population`. `population` is any layer, and
        keeps its total if it is resampled. Raises InputError if it cannot be laid over the terrain.
        """
        wanted = access.as_levels(levels, self._query.limit)
        with self._grid.in_parts():
            people = (
                population
                if isinstance(population, Population)
                else Population(population, self._grid)
            )
            costs, nearest = self._cost_layer(), self._nearest_layer()
            parts = (
                (costs[piece.slices], nearest[piece.slices], people.read(piece))
                for piece in self._pieces()
            )
            return access.coverage(parts, self._query.sources, wanted)

    def to_xarray(self) -> "DataArray":
        """The costs with their coordinates and system, and NaN where out of reach.

        Raises InputError without the geo extra, or on a terrain from `Terrain.open`.
        """
        self._grid.check_whole("to_xarray")
        costs = np.where(self.costs < math.inf, self.costs, np.nan)
        array: DataArray = as_data_array(
            as_raster(costs, self._grid, self._rules.shown_unit), "cost"
        )
        return array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.costs, dtype, copy=copy)

    def save(self, path: FilePath) -> None:
        """Save to `path` as GeoTIFF (.tif), .asc, .npy, a picture (.png) or an animation (.gif).

        Raises InputError for a format that cannot hold this field, and OSError.
        """
        if (suffix := check_output(path, FIELD_SUFFIXES, self._grid)) in PICTURE_SUFFIXES:
            from gridwalk.pictures.maps import picture

            save_bytes(path, picture(suffix, self.__scene__()))
        else:
            save_values(path, self._cost_layer(), self._grid, self._rules.shown_unit, None)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the costs in map coordinates, on the matplotlib axes `ax` or on new ones.

        Returns the axes. Raises InputError if `ax` is something else.
        """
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
        return self._grid.scene(
            title, self.__extent__().window, costs=Costs(self._cost_layer(), unit), spots=spots
        )

    def __extent__(self) -> "Extent":
        """How far the field reaches, for the rest of the package."""
        if self._extent is None:
            self._extent = _measure_extent(self._cost_layer(), self._pieces())
        return self._extent

    def __save_nearest__(self, path: FilePath) -> None:
        """Save `nearest` as a raster, for the command line."""
        save_values(path, self._nearest_layer(), self._grid, None, -1)

    def __repr__(self) -> str:
        extent, placement = self.__extent__(), self._grid.placement
        most = humanize.figure(extent.cost if extent.reached else 0, self._rules.shown_unit)
        size = f"{placement.width} x {placement.height}"
        return f"<Field {size}: {extent.reached:,} cells reached, up to {most}>"

    def _repr_png_(self) -> bytes:
        from gridwalk.pictures.maps import still

        return still(self.__scene__())

    # A field on the disk overrides these four, so that the rest goes over it a piece at a time.

    def _cost_layer(self) -> Any:
        return self.costs

    def _nearest_layer(self) -> Any:
        return self.nearest

    def _pieces(self) -> Iterable[Window]:
        """Windows that do not overlap, and hold all cells that are reached."""
        return self._grid.placement.whole.bands(_CELLS_AT_ONCE)

    def _window_to_trace(self, purpose: str, level: float) -> Window:
        """One that holds all cells with a cost of at most `level`."""
        return self._grid.placement.whole

    def _complete_tree(self) -> Any:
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
    # Around all cells that are reached.
    window: Window | None


def _measure_extent(costs: Any, pieces: Iterable[Window]) -> Extent:
    reached, windows, best = 0, [], (-math.inf, 0, 0)
    for piece in pieces:
        report(piece.top, len(costs))
        part = costs[piece.slices]
        if window := window_around(is_reached := part < math.inf):
            reached += int(np.count_nonzero(is_reached))
            windows.append(window.moved(piece.left, piece.top))
            y, x = divmod(int(np.where(is_reached, part, -math.inf).argmax()), piece.width)
            # Of equals, the first in reading order is taken.
            best = max(best, (float(part[y, x]), -piece.top - y, -piece.left - x))
    return Extent(reached, Point(-best[2], -best[1]), best[0], Window.around(windows))
