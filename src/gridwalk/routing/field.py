"""A field: the cost between the nearest source and every cell."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridwalk import humanize, pictures
from gridwalk.arrays import Floats
from gridwalk.errors import InputError, NoRouteError, argument
from gridwalk.geo.window import Window
from gridwalk.geometry import Point, PointLike, as_cell, is_inside, point_of
from gridwalk.io.files import FilePath, as_path, suffix_of
from gridwalk.io.inputs import Layer, Levels
from gridwalk.io.raster.data_arrays import as_data_array
from gridwalk.io.write import (
    RASTER_SUFFIXES,
    TABLE_SUFFIXES,
    VECTOR_SUFFIXES,
    check_output,
    save_raster,
    save_tables,
)
from gridwalk.native.interrupts import report
from gridwalk.pictures import MAP_SUFFIXES
from gridwalk.pictures.scenes import Costs, Map
from gridwalk.pictures.terminal import plain_map
from gridwalk.places.cells import PlaceSet
from gridwalk.routing import access
from gridwalk.routing.baseline import Baseline, Change, describe_field
from gridwalk.routing.route import Route
from gridwalk.routing.scenes import change_scene, field_title, zones_scene
from gridwalk.search.engine import FieldQuery, MemoryTree, PathTree, SparseTree
from gridwalk.search.roads.engine import RoadTree
from gridwalk.search.rules import Rules, as_levels
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.population import Population, as_population
from gridwalk.terrain.scenes import (
    check_is_picture,
    picture_unit,
    plot,
    save_picture,
    scene_of,
    spots_of,
    with_letters,
)
from gridwalk.terrain.snapping import lacks_tile, places_on, warn_of_shared_cells
from gridwalk.terrain.terrain import Terrain
from gridwalk.terrain.zones import Zones, as_zones

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from matplotlib.axes import Axes
    from pandas import DataFrame
    from xarray import DataArray


class Extent(NamedTuple):
    """How far a field reaches."""

    reached: int
    # The reached cell with the highest cost, and that cost.
    farthest: Point
    cost: float
    # The window around all reached cells.
    window: Window | None


class Field:
    """The cost between the nearest source and every cell, from `Router.field`.

    Examples
    --------
    >>> from gridwalk import Router, Terrain
    >>> field = Router(Terrain.parse("....")).field([(0, 0), (3, 0)])
    >>> field.costs.tolist(), field.nearest.tolist()
    ([[0.0, 1.0, 1.0, 0.0]], [[0, 0, 1, 1]])
    """

    __slots__ = (
        "_counted",
        "_extent",
        "_files",
        "_flow",
        "_query",
        "_rules",
        "_sources",
        "_terrain",
        "_tree",
    )
    _SUFFIXES = (*RASTER_SUFFIXES, *MAP_SUFFIXES, *VECTOR_SUFFIXES, *TABLE_SUFFIXES)

    def __init__(
        self,
        terrain: Terrain,
        rules: Rules,
        sources: PlaceSet,
        query: FieldQuery,
        tree: PathTree,
        files: tuple[str, ...],
    ) -> None:
        self._terrain = terrain
        self._rules = rules
        self._sources = sources
        self._query = query
        self._tree = tree
        # The files that the query's places came from, which saving must not overwrite.
        self._files = files
        self._extent: Extent | None = None
        self._flow: NDArray[np.int8] | None = None
        # The latest census, and what it was taken of. A command saves it in several formats.
        self._counted: tuple[object, access.Census] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Field, (
            self._terrain,
            self._rules,
            self._sources,
            self._query,
            self._tree,
            self._files,
        )

    @property
    def terrain(self) -> Terrain:
        """The terrain that was searched."""
        return self._terrain

    @property
    def costs(self) -> Floats:
        """Each cell's cost, indexed [y, x]. It is inf where out of reach or above the limit.

        On a terrain from `Terrain.open` this is a memory map, which is written on first use.
        """
        return self._tree.costs().__array__()

    @property
    def nearest(self) -> NDArray[np.int32]:
        """The number of each cell's source, in the order given, or -1 for none."""
        return self._tree.nearest().__array__()

    @property
    def flow(self) -> NDArray[np.int8]:
        """Each cell's step (dx, dy) towards its source, indexed [y, x]: a flow field.

        It follows `route`, and is (0, 0) at a source and where out of reach.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.parse(".E.")).field("E", reverse=True).flow.tolist()
        [[[1, 0], [0, 0], [-1, 0]]]
        """
        if self._flow is None:
            self._grid.in_memory("flow")
            assert isinstance(self._tree, MemoryTree | SparseTree | RoadTree)
            self._flow = self._tree.flow()
        return self._flow.view()

    @property
    def unit(self) -> str:
        """The cost's unit, as for `Route.unit`."""
        return self._rules.unit

    def __contains__(self, point: PointLike | str) -> bool:
        """Whether `point` is inside the grid, and within reach."""
        if isinstance(point, str):
            return not lacks_tile(self._grid, point) and self[point] < math.inf
        width, height, _, _ = self._terrain._grid.placement
        return is_inside(point, width, height) and self[point] < math.inf

    def __getitem__(self, point: PointLike | str) -> float:
        """The cost at `point`, or inf. Raises InputError for a point outside the grid."""
        return self._tree.cost_at(self._cell(point))

    def route(self, point: PointLike | str) -> Route:
        """Trace the route from the nearest source to a point. In a reverse field it leads back.

        Parameters
        ----------
        point : (int, int) or str
            The cell's column and row. A character of the map stands for the cheapest of its cells.

        Returns
        -------
        Route

        Raises
        ------
        NoRouteError
            If the point is out of reach.
        InputError
            If the point is outside the grid.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.parse("...")).field((0, 0), reverse=True).route((2, 0))
        <Route (2, 0) to (0, 0): 2 steps, cost 2 m>
        """
        cell = self._cell(point)
        if self._tree.cost_at(cell) == math.inf:
            where = self._grid.placement.located(point_of(cell, self._terrain.width))
            raise NoRouteError(
                f"no route {'from' if self._query.reverse else 'to'} {where} in this field"
            )
        return Route(self._terrain, self._rules, self._tree.path(cell), (), self._files)

    def isochrones(self, levels: Levels) -> GeoDataFrame:
        """Outline the cells within each of some costs.

        Parameters
        ----------
        levels : iterable of float or str
            The costs, such as 1800 or "30 min".

        Returns
        -------
        GeoDataFrame
            A row for each level, with its `cost` and the `geometry` of all cells at or below it.

        Raises
        ------
        InputError
            If a level is above the field's limit, or the geo extra is missing.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.parse("....")).field((0, 0)).isochrones([1, 2]).area.tolist()
        [2.0, 3.0]
        """
        table = access.isochrones(self._grid, self._tree, self._as_levels(levels))
        table.attrs["unit"] = self.unit
        return table

    def catchments(self) -> GeoDataFrame:
        """Outline the cells that each source is nearest to.

        Returns
        -------
        GeoDataFrame
            A row for each source that has any cell, with `source`, `name` and `geometry`.

        Raises
        ------
        InputError
            If the geo extra is missing.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.parse(".....")).field([(0, 0), (3, 0)]).catchments().area.tolist()
        [2.0, 3.0]
        """
        self._warn_of_shared_cells()
        return access.catchments(self._grid, self._tree, self._sources)

    def coverage(
        self,
        population: Layer,
        levels: Levels,
        *,
        zones: Layer | None = None,
        baseline: Field | Layer | None = None,
    ) -> DataFrame:
        """Count the people within each of some costs, by their nearest source or by zone.

        Parameters
        ----------
        population : layer, features or a list of them
            The people in each cell. A raster keeps its total if it is resampled.
        levels : iterable of float or str
            The costs, such as 1800 or "30 min".
        zones : layer, optional
            Polygons, or a raster of numbers. People are in the first zone that holds them.
        baseline : Field or raster, optional
            An earlier field of the same grid and unit, or the raster that it saved.

        Returns
        -------
        DataFrame
            A row for each source and level, with `source`, `name`, `cost` and `population`. With
            zones, one for each zone and level, with `zone`, `name`, `cost`, `population`, the
            zone's `total`, reached or not, and their ratio `share`. With a baseline, `before` has
            those of the row's people who were within the level then, and `change` the difference.
            People whom no source reaches any more are under the source -1.

        Raises
        ------
        InputError
            If the population cannot be put on the grid, a level is above the field's limit, or
            the baseline does not fit.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> field = Router(Terrain.parse("...")).field((0, 0))
        >>> field.coverage([[10, 20, 40]], [1, 2]).population.tolist()
        [30.0, 70.0]
        """
        grid, wanted = self._grid, self._as_levels(levels)
        people, areas = as_population(population, grid), as_zones(zones, grid)
        if areas or baseline is not None:
            census = self._census(people, wanted, areas, self._as_baseline(baseline, wanted))
            return census.by_zone if areas else census.by_source
        self._warn_of_shared_cells()
        # On the disk, this spares the parts that the search did not reach.
        reached = people.inhabited(grid, self._tree.windows())
        return access.Census(self._tree, reached, wanted, self.unit, self._sources).by_source

    def to_xarray(self) -> DataArray:
        """Convert the costs to a DataArray with their coordinates and coordinate system.

        Returns
        -------
        xarray.DataArray
            The costs, with NaN where out of reach.

        Raises
        ------
        InputError
            If the geo extra is missing, or the terrain is from `Terrain.open`.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.read("dem.tif")).field((30, 296)).to_xarray().dims
        ('y', 'x')
        """
        placement = self._grid.in_memory("to_xarray").result_placement
        costs = np.where(self.costs < math.inf, self.costs, np.nan)
        array: DataArray = as_data_array(costs, placement, "cost", self._rules.unit)
        return array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.costs, dtype, copy=copy)

    def save(
        self,
        path: FilePath,
        *,
        title: str | None = None,
        outline: Layer | None = None,
        levels: Levels | None = None,
        population: Layer | None = None,
        zones: Layer | None = None,
        baseline: Field | Layer | None = None,
    ) -> None:
        """Save the field, in the format of the file's suffix.

        Parameters
        ----------
        path : path
            The costs as a .tif, .asc or .npy file; a map (.png, .pdf, .svg) or an animation (.gif);
            the isochrones, catchments and zones as a .gpkg; the isochrones as .geojson; or the
            coverage as .csv or .xlsx.
        title : str, optional
            The picture's title.
        outline : features, optional
            Borders or other features to draw on top.
        levels : iterable of float or str, optional
            The costs of the isochrones and the coverage. A map has a band up to each.
        population, zones : layer, optional
            As for `Field.coverage`. With zones, a map shows each one's share of people.
        baseline : Field or raster, optional
            As for `Field.coverage`. A map then shows the change in cost.

        Raises
        ------
        InputError
            If the format cannot hold this field, or the file is one of the inputs.
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.read("dem.tif")).field("clinics.gpkg").save("time.tif")
        """
        grid = self._grid
        suffix = check_output(path, self._SUFFIXES, grid, self._files)
        check_is_picture(suffix, title=title, outline=outline)
        if suffix in RASTER_SUFFIXES:
            others = {"population": population, "zones": zones, "baseline": baseline}
            check_is_picture(suffix, levels=levels, **others)
            description = describe_field(self._query)
            save_raster(path, self._tree.costs(), grid, self.unit, None, description)
            return
        self._check_needs([path], levels, population, zones)
        people = None if population is None else as_population(population, grid)
        areas = as_zones(zones, grid)
        earlier = self._as_baseline(baseline, self._as_levels(levels) if people else [])
        files = [file for layer in (people, areas, earlier) if layer for file in layer.files]
        check_output(path, self._SUFFIXES, grid, files, self._layers(levels, areas))
        census = None
        if people and (areas or suffix in TABLE_SUFFIXES):
            census = self._census(people, self._as_levels(levels), areas, earlier)
        if suffix in MAP_SUFFIXES:
            if census and areas and not earlier and suffix != ".gif":
                level = max(census.levels)
                shares = census.by_zone[census.by_zone.cost == level].drop_duplicates("zone").share
                what = f"within {humanize.level(level, self.unit)}"
                scene = zones_scene(grid, self._sources, areas, shares.to_numpy(), what)
            else:
                scene = self._scene(levels, earlier)
            save_picture(path, scene, grid, title, outline)
            return
        tables = {}
        if census and suffix in TABLE_SUFFIXES:
            tables = {"in all": census.in_all} if suffix == ".xlsx" else {}
            tables |= {"by zone": census.by_zone} if areas else {}
            tables["by nearest place"] = census.by_source
        elif levels is not None:
            tables["isochrones"] = self.isochrones(levels)
        if suffix == ".gpkg":
            tables["catchments"] = self.catchments()
            if census and areas and areas.features:
                tables["zones"] = areas.with_shapes(census.by_zone, grid)
        save_tables(path, tables, grid, cost="Within")

    def save_nearest(self, path: FilePath) -> None:
        """Save the number of each cell's source as a raster.

        Parameters
        ----------
        path : path
            A .tif, .asc or .npy file.

        Raises
        ------
        InputError
            If the format cannot hold this field, or the file is one of the inputs.
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.read("dem.tif")).field("clinics.gpkg").save_nearest("nearest.tif")
        """
        check_output(path, RASTER_SUFFIXES, self._grid, self._files)
        self._warn_of_shared_cells()
        save_raster(path, self._tree.nearest(), self._grid, None, -1)

    def plot(
        self,
        ax: Axes | None = None,
        *,
        title: str | None = None,
        outline: Layer | None = None,
        levels: Levels | None = None,
        baseline: Field | Layer | None = None,
    ) -> Axes:
        """Draw the costs in map coordinates.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, new axes are made.
        title : str, optional
            The picture's title.
        outline : features, optional
            Borders or other features to draw on top.
        levels : iterable of float or str, optional
            Draw bands up to these costs, so that several pictures share one scale.
        baseline : Field or raster, optional
            Draw the change in cost since this, as for `Field.coverage`.

        Returns
        -------
        matplotlib Axes

        Raises
        ------
        InputError
            If `ax` is something else.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> ax = Router(Terrain.parse("...")).field((0, 0)).plot()
        """
        scene = self._scene(levels, self._as_baseline(baseline))
        return plot(ax, scene, self._grid, title, outline)

    def draw(self) -> str:
        """Draw the costs as shades in plain text, with one character for each cell.

        Returns
        -------
        str

        Raises
        ------
        InputError
            If the terrain is from `Terrain.open`.

        Examples
        --------
        >>> from gridwalk import Router, Terrain
        >>> print(Router(Terrain.parse("A.....#.")).field("A").draw())
        S░▒▒▓▓#.
        """
        self._grid.in_memory("draw")
        return plain_map(with_letters(self._scene(), self._grid))

    def _cell(self, point: Any) -> int:
        placement = self._terrain._grid.placement
        if isinstance(point, str) and len(point) == 1:
            return min(places_on(self._grid, point, "point").cells, key=self._tree.cost_at)
        return as_cell(point, placement.width, placement.height)

    def __repr__(self) -> str:
        extent = self._measure()
        farthest = humanize.figure(extent.cost if extent.reached else 0, self.unit)
        size = f"{self._terrain.width} x {self._terrain.height}"
        return f"<Field {size}: {extent.reached:,} cells reached, up to {farthest}>"

    def _repr_png_(self) -> bytes:
        return pictures.render(self._scene())

    @property
    def _grid(self) -> Grid:
        return self._terrain._grid.under(self._rules.cost.keeps_off_cliffs)

    def _as_levels(self, levels: object) -> list[float]:
        return as_levels(levels, self.unit, self._query.limit)

    def _measure(self) -> Extent:
        if self._extent is None:
            self._extent = _measure_extent(self._tree, self._terrain.height)
        return self._extent

    def _title(self) -> str:
        return field_title(self._grid, self._sources, self.unit, self._query.reverse)

    def _as_baseline(self, given: object, levels: Iterable[float] = ()) -> Baseline | None:
        if given is None:
            return None
        if isinstance(given, Field):
            place, query = given._grid.result_placement, given._query
            costs = given._tree.costs()
            given = Baseline("baseline", costs, place, given.unit, query.limit, query.reverse)
        baseline = given if isinstance(given, Baseline) else Baseline.read(given, self._grid)
        baseline.check(self._grid, self.unit, self._query.reverse, levels)
        return baseline

    def _change(self, baseline: Baseline) -> Change:
        return Change(self._tree.costs(), self._query.limit, baseline)

    def _scene(self, levels: object = None, baseline: Baseline | None = None) -> Map:
        grid = self._grid
        if baseline:
            return change_scene(
                grid, self._sources, self._change(baseline), self._title(), self.unit
            )
        # Pictures may share a scale that goes beyond this field's limit.
        bands = () if levels is None else as_levels(levels, self.unit)
        values: Any = self._tree.costs()
        costs = Costs(values, picture_unit(self.unit, grid), bands)
        spots = spots_of(self._sources, grid)
        return scene_of(grid, self._title(), self._measure().window, costs=costs, spots=spots)

    def _census(
        self,
        people: Population,
        levels: list[float],
        zones: Zones | None,
        baseline: Baseline | None,
    ) -> access.Census:
        key = people, levels, zones, baseline
        if self._counted is None or self._counted[0] != key:
            if zones is None:
                self._warn_of_shared_cells()
            else:
                zones.warn_if_cut_off(people)
            everyone = people.inhabited(self._grid, self._grid.windows())
            earlier = baseline.costs if baseline else None
            self._counted = (
                key,
                access.Census(
                    self._tree, everyone, levels, self.unit, self._sources, zones, earlier, people
                ),
            )
        return self._counted[1]

    def _warn_of_shared_cells(self) -> None:
        if not self._sources.is_mask:
            warn_of_shared_cells(self._sources, self._query.initial, self._grid)

    @staticmethod
    def _layers(levels: object, zones: Zones | None) -> list[str]:
        """The layers that a GeoPackage gets."""
        has = {
            "isochrones": levels is not None,
            "catchments": True,
            "zones": zones and zones.features,
        }
        return [name for name, is_saved in has.items() if is_saved]

    @staticmethod
    def _check_needs(
        paths: Iterable[FilePath], levels: object, people: object, zones: object
    ) -> None:
        """Refuse the arguments and the files that need another argument."""
        levels_name, people_name = argument("isochrones", "levels"), argument("population")
        if people is not None and levels is None:
            raise InputError(f"{people_name} needs {levels_name}, the costs to count people within")
        if zones is not None and people is None:
            raise InputError(
                f"{argument('zones')} needs {people_name}, the people to count in each"
            )
        for path in map(as_path, paths):
            if suffix_of(path) == ".geojson" and levels is None:
                raise InputError(f"{path} would hold the isochrones, which needs {levels_name}")
            if suffix_of(path) in TABLE_SUFFIXES and people is None:
                raise InputError(
                    f"{path} would hold the coverage, which needs {people_name} and {levels_name}"
                )


def _measure_extent(tree: PathTree, height: int) -> Extent:
    reached = 0
    windows = []
    # Each window's highest cost, negated so that the minimum is the first such cell in row order.
    highest = [(math.inf, 0, 0)]
    for part in tree.windows():
        report(part.top, height)
        costs = tree.costs()[part.slices]
        is_reached = costs < math.inf
        if window := Window.around_mask(is_reached):
            reached += int(np.count_nonzero(is_reached))
            windows.append(window.moved(part.left, part.top))
            y, x = divmod(int(np.where(is_reached, costs, -math.inf).argmax()), part.width)
            highest.append((-float(costs[y, x]), part.top + y, part.left + x))
    cost, y, x = min(highest)
    return Extent(reached, Point(x, y), -cost, Window.around(windows))
