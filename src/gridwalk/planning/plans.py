"""What the results of all planning jobs can do: be saved as a table, and drawn as a map."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gridwalk.arrays import Array, Cells, Located
from gridwalk.errors import InputError, argument, import_extra, quoted
from gridwalk.io.files import FilePath
from gridwalk.io.inputs import Layer
from gridwalk.io.write import TABLE_SUFFIXES, VECTOR_SUFFIXES, as_frame, check_output, save_tables
from gridwalk.pictures import STILL_SUFFIXES
from gridwalk.pictures.scenes import Map, Spots
from gridwalk.places.cells import PlaceSet
from gridwalk.routing.router import Router
from gridwalk.terrain.population import Population, as_population
from gridwalk.terrain.scenes import check_is_picture, plot, save_picture, spots_of
from gridwalk.terrain.snapping import check_open, places_on

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Plan(ABC):
    """The result of a planning job.

    Attributes
    ----------
    table : DataFrame
        The rows of the result. `table.attrs["unit"]` is the unit of their costs.
    """

    table: Any
    # The name of the table as a layer.
    _LAYER: str
    # What a workbook calls the column `cost`, if that is not simply a route's.
    _COST: str | None = None
    _SUFFIXES = (*TABLE_SUFFIXES, *VECTOR_SUFFIXES, *STILL_SUFFIXES)

    def __init__(self, router: Router) -> None:
        if not isinstance(router, Router):
            raise InputError(f"router is {quoted(router)} (expected a Router)")
        self._router = router
        self._grid = router._engine.grid
        # The files that were read, which saving must not overwrite.
        self._files: list[str] = []

    def save(
        self, path: FilePath, *, title: str | None = None, outline: Layer | None = None
    ) -> None:
        """Save the table or the map, in the format of the file's suffix.

        Parameters
        ----------
        path : path
            A table (.csv, .xlsx, .gpkg, .geojson) or a map (.png, .pdf, .svg).
        title : str, optional
            The map's title.
        outline : features, optional
            Borders or other features to draw on top.

        Raises
        ------
        InputError
            If the format cannot hold this result, or the file is one of the inputs.
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> import gridwalk as gw
        >>> gw.Network(gw.Router(gw.Terrain.parse("....")), [(0, 0), (3, 0)]).save("links.csv")
        """
        suffix = check_output(path, self._SUFFIXES, self._grid, self._files)
        check_is_picture(suffix, title=title, outline=outline)
        if suffix in STILL_SUFFIXES:
            save_picture(path, self._scene(), self._grid, title, outline)
        else:
            save_tables(path, {self._LAYER: self._features()}, self._grid, self._COST)

    def plot(
        self, ax: Axes | None = None, *, title: str | None = None, outline: Layer | None = None
    ) -> Axes:
        """Draw the map in map coordinates.

        Parameters
        ----------
        ax, title, outline : optional
            As for `Field.plot`.

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> import gridwalk as gw
        >>> ax = gw.Network(gw.Router(gw.Terrain.parse("....")), [(0, 0), (3, 0)]).plot()
        """
        return plot(ax, self._scene(), self._grid, title, outline)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._title()}>"

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _scene(self) -> Map: ...

    def _features(self) -> Any:
        """The table with a geometry in each row."""
        return self.table

    def _read_places(self, places: object, name: str, needs_one: bool = True) -> PlaceSet:
        found = places_on(self._grid, places, name, self._router._engine.rules.snap)
        if not found.total:
            raise InputError(f"{found.origin}: there is none (expected at least one place)")
        check_open(found, self._grid, needs_one)
        self._files += found.files
        return found

    def _read_people(self, population: object) -> Population:
        people = as_population(population, self._grid)
        self._files += people.files
        return people

    def _read_limit(self, limit: object) -> float:
        if limit is None:
            raise InputError(f"{argument('limit')} is None (expected a cost, or inf for no limit)")
        return self._router._as_limit(limit)

    def _as_table(self, columns: Mapping[str, Any], geometries: Iterable[Any]) -> Any:
        table = as_frame(columns, geometries, self._grid)
        table.attrs["unit"] = self._router.unit
        return table

    def _positions_of(self, cells: Cells) -> Array:
        """The columns and the rows. Among roads, a place keeps its position within its cell."""
        positions = np.array(np.divmod(np.array(cells, np.int64), self._grid.placement.width)[::-1])
        if isinstance(cells, Located):
            return np.where(np.isnan(cells.details.T), positions, cells.details.T)
        return positions

    def _points_at(self, cells: Cells) -> Array:
        """A shapely point for each cell."""
        placement = self._grid.result_placement
        xs, ys = self._positions_of(cells) + 0.5
        positions = placement.to_map(xs, ys) if placement.transform else (xs, ys)
        return np.asarray(import_extra("shapely", "geo", "a point").points(*positions))

    def _spots(self, places: PlaceSet, label: str, notes: Sequence[str] = ()) -> Spots:
        """Places with the names that the table gives them. `label` serves if they have no file."""
        names = None if places.is_mask else list(map(places.name, range(places.total)))
        return spots_of(places, self._grid, label)._replace(names=names, notes=notes)
