"""Sharing people out among facilities that have a capacity."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from typing import TYPE_CHECKING, Any

import numpy as np

from gridwalk import humanize
from gridwalk.arrays import Array, Floats
from gridwalk.errors import InputError, argument, import_extra, quoted
from gridwalk.humanize import short_list
from gridwalk.io.files import FilePath
from gridwalk.io.inputs import Cost, Layer, PlacesLike
from gridwalk.io.write import TABLE_SUFFIXES, check_output, save_tables
from gridwalk.limits import TOLERANCE
from gridwalk.pictures import STILL_SUFFIXES
from gridwalk.pictures.scenes import Costs, Map
from gridwalk.places.cells import PlaceSet
from gridwalk.places.places import Places
from gridwalk.planning.kernels.assignment import Assignment
from gridwalk.planning.plans import Plan
from gridwalk.planning.searches import Searches
from gridwalk.progress import set_overall_progress
from gridwalk.routing.router import Router
from gridwalk.routing.scenes import zones_scene
from gridwalk.search.engine import MemoryEngine
from gridwalk.search.rules import max_cost_within
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.population import Inhabited
from gridwalk.terrain.scenes import check_is_picture, save_picture, scene_of
from gridwalk.terrain.snapping import sources_in
from gridwalk.terrain.zones import Zones, as_zones

if TYPE_CHECKING:
    from pandas import DataFrame

# All facilities together queue at most this many cells. One that runs out searches again.
_MOST_QUEUED = 40_000_000
_FEWEST_QUEUED_EACH = 1000


class Allocation(Plan):
    """Who is served where, from `allocate`.

    Attributes
    ----------
    table : DataFrame
        A row for each facility: `source`, `name`, `capacity`, `served`, and the `cost` of the
        farthest cell that it serves, which is NaN if there is none.
    unserved : ndarray
        The people who are left in each cell, indexed [y, x].
    """

    _LAYER, _COST = "allocation", "Farthest"

    def __init__(
        self, router: Router, facilities: PlacesLike, population: Layer, capacity: Any, limit: Cost
    ) -> None:
        super().__init__(router)
        self._limit = self._read_limit(limit)
        # The latest table by zone, and its zones. A command saves it in several formats.
        self._counted: tuple[Zones, DataFrame] | None = None
        with Searches(router, "allocate") as searches:
            if not isinstance(facilities, Places):
                facilities = router.terrain._places(sources_in(facilities), "facilities")
            self._places = places = self._read_places(facilities, "facilities")
            capacity = facilities._capacities() if capacity is None else capacity
            capacities = _as_capacities(capacity, places, self._grid)
            self._population = self._read_people(population)
            people = searches.people(self._population)
            self._people = people.copy()
            max_cost = max_cost_within(self._limit)
            served, farthest = _assign(searches, places, capacities, people, max_cost)
        columns = {"source": np.arange(places.total), "name": facilities.names}
        columns |= {"capacity": capacities, "served": served, "cost": farthest}
        self.table: DataFrame = import_extra("pandas", "geo", "an allocation").DataFrame(columns)
        self.table.attrs["unit"] = router.unit
        people.flags.writeable = False
        self.unserved: Floats = people.reshape(self._grid.placement.whole.shape)

    def by_zone(self, zones: Layer) -> DataFrame:
        """Count the people who are served in each zone.

        Parameters
        ----------
        zones : layer
            As for `Field.coverage`.

        Returns
        -------
        DataFrame
            A row for each zone: `zone`, `name`, its `people`, those who are `served`, and their
            ratio `share`.

        Raises
        ------
        InputError
            If no zone lies on the terrain.

        Examples
        --------
        >>> import gridwalk as gw
        >>> router = gw.Router(gw.Terrain.parse("..."))
        >>> found = gw.allocate(router, (0, 0), [[10, 10, 10]], capacity=15, limit=5)
        >>> found.by_zone([[1, 1, 2]]).share.tolist()
        [0.75, 0.0]
        """
        areas = zones if isinstance(zones, Zones) else Zones(zones, self._grid)
        if self._counted is None or self._counted[0] is not areas:
            self._counted = areas, self._count_by_zone(areas)
        return self._counted[1]

    def _count_by_zone(self, areas: Zones) -> DataFrame:
        inhabited = np.flatnonzero(self._people)
        everyone = Inhabited(self._grid.placement.whole, inhabited, self._people[inhabited])
        cells, indices, counts = areas.divide(self._population, everyone)
        shares = 1 - self.unserved.take(cells) / self._people[cells]
        # The first row is for the people in no zone.
        people, served = (
            np.bincount(indices + 1, some, len(areas.names) + 1)
            for some in (counts, counts * shares)
        )
        areas.check_holds_people(people)
        areas.warn_if_cut_off(self._population)
        columns = {"zone": areas.numbers, "name": areas.names}
        columns |= {"people": people[1:], "served": served[1:]}
        table = import_extra("pandas", "geo", "an allocation").DataFrame(columns)
        table["share"] = table.served / table.people
        table.attrs["unit"] = self._router.unit
        return table

    def save(
        self,
        path: FilePath,
        *,
        title: str | None = None,
        outline: Layer | None = None,
        zones: Layer | None = None,
    ) -> None:
        """Save the table or the map, in the format of the file's suffix.

        Parameters
        ----------
        path, title, outline :
            As for `Plan.save`.
        zones : layer, optional
            A .csv then has the table of `by_zone`, a .xlsx or a .gpkg has both tables, and a map
            shows each zone's share.

        Examples
        --------
        >>> import gridwalk as gw
        >>> router = gw.Router(gw.Terrain.parse("..."))
        >>> found = gw.allocate(router, (0, 0), [[10, 10, 10]], capacity=15, limit=5)
        >>> found.save("served.xlsx", zones=[[1, 1, 2]])
        """
        grid, areas = self._grid, as_zones(zones, self._grid)
        if areas is None:
            super().save(path, title=title, outline=outline)
            return
        suffix = check_output(path, self._SUFFIXES, grid, [*self._files, *areas.files])
        check_is_picture(suffix, title=title, outline=outline)
        table = self.by_zone(areas)  # type: ignore[arg-type]
        if suffix in STILL_SUFFIXES:
            what = f"served within {humanize.level(self._limit, self._router.unit)}"
            scene = zones_scene(grid, self._places, areas, table.share.to_numpy(), what)
            save_picture(path, scene, grid, title, outline)
            return
        tables = {self._LAYER: self._features()}
        if suffix in TABLE_SUFFIXES:
            tables = {"by zone": table} | tables
        elif areas.features:
            tables["served_zones"] = areas.with_shapes(table, grid)
        save_tables(path, tables, grid, self._COST)

    def __getstate__(self) -> dict[str, Any]:
        """The zones may hold an open dataset, which cannot be pickled."""
        return vars(self) | {"_counted": None}

    def __repr__(self) -> str:
        served, left = self.table.served.sum(), self.unserved.sum()
        return f"<Allocation to {len(self.table):,}: {served:,.0f} served, {left:,.0f} unserved>"

    def _features(self) -> Any:
        points = [self._points_at(cells[:1]) for cells in self._places.groups()]
        return self._as_table(self.table, (some[0] if len(some) else None for some in points))

    def _title(self) -> str:
        served = self.table.served.sum()
        share = humanize.share_of(served, served + self.unserved.sum(), "people")
        return f"{share} are served within {humanize.level(self._limit, self._router.unit)}"

    def _scene(self) -> Map:
        table, grid = self.table, self._grid
        notes = [
            f"{used:,.0f} served{', full' if used * TOLERANCE >= capacity else ''}"
            for used, capacity in zip(table.served, table.capacity, strict=True)
        ]
        left, unit = np.where(self.unserved > 0, self.unserved, np.inf), "in a cell"
        if grid.is_real_ground:
            # A fine cell holds a fraction of a person, which means nothing to a reader.
            ys, xs = np.ogrid[grid.placement.whole.slices]
            left, unit = left * 1e6 / grid.runs.metric(xs, ys).area, "per km²"
        costs = Costs(left, f"people unserved {unit}", is_travel=False, rest="nobody unserved")
        spots = self._spots(self._places, "facility", notes)
        return scene_of(grid, self._title(), costs=costs, spots=spots)


def allocate(
    router: Router,
    facilities: PlacesLike,
    population: Layer,
    *,
    capacity: float | Iterable[float] | None = None,
    limit: Cost,
) -> Allocation:
    """Send people to facilities, the cheapest journeys first, until the facilities are full.

    The result does not depend on the order of the facilities, except between equal costs.

    Parameters
    ----------
    router : Router
        The terrain and the way of moving. People travel to a facility.
    facilities : places
        Such as clinics or schools.
    population : layer
        The people, as for `Field.coverage`.
    capacity : float or iterable of float, optional
        How many people each facility can take. By default, their column `capacity`.
    limit : float or str
        The highest cost that anyone will travel.

    Returns
    -------
    Allocation

    Raises
    ------
    InputError
        If a capacity is missing or negative, or the terrain is from `Terrain.open`.

    Examples
    --------
    >>> import gridwalk as gw
    >>> router = gw.Router(gw.Terrain.parse("..."))
    >>> gw.allocate(router, (0, 0), [[10, 10, 10]], capacity=15, limit=5).unserved.tolist()
    [[0.0, 5.0, 10.0]]
    """
    return Allocation(router, facilities, population, capacity, limit)


def _as_capacities(capacity: Any, places: PlaceSet, grid: Grid) -> Floats:
    try:
        values = np.asarray(capacity if np.isscalar(capacity) else list(capacity))
        # A mapping would give its keys, and a set has no order.
        is_numbers = values.dtype.kind in "iufO" and not isinstance(capacity, Mapping | Set)
        if not is_numbers or values.shape not in ((), (places.total,)):
            raise TypeError
        capacities = np.full(places.total, values, np.float64)
    except (TypeError, ValueError):
        raise InputError(
            f"{argument('capacity')} is {quoted(capacity)} "
            f"(expected a number, or one for each of the {places.total:,} facilities)"
        ) from None
    for fault, is_faulty in ("missing", np.isnan(capacities)), ("negative", capacities < 0):
        if is_faulty.any():
            labels = [
                places.label_on(n, grid.placement) for n in np.flatnonzero(is_faulty).tolist()
            ]
            raise InputError(
                f"{places.origin}: the capacity of {short_list(labels)} is {fault} "
                "(expected zero or more)"
            )
    return capacities


def _assign(
    searches: Searches, places: PlaceSet, capacities: Floats, people: Floats, limit: float
) -> tuple[Floats, Floats]:
    """Take the people out of `people`. Returns how many each facility serves, and from how far."""
    groups = places.groups()
    max_queued = max(_MOST_QUEUED // places.total, _FEWEST_QUEUED_EACH)
    has_more = np.zeros(places.total, bool)

    def nearest_people(engine: MemoryEngine, facility: int) -> tuple[Array, Floats]:
        cells, costs = engine.reach(groups[facility], True, limit)
        chosen = np.flatnonzero(people[cells] > 0)
        has_more[facility] = len(chosen) > max_queued
        if has_more[facility]:
            chosen = chosen[costs[chosen].argpartition(max_queued)[:max_queued]]
        chosen = chosen[costs[chosen].argsort()]
        return cells[chosen], costs[chosen]

    room = capacities.copy()
    served = np.zeros(places.total)
    farthest = np.full(places.total, np.nan)
    assignment = Assignment(people, room, served, farthest)
    for facility, queue in enumerate(searches.map(nearest_people, range(places.total))):
        set_overall_progress(facility, places.total, f"{facility:,} of {places.total:,} facilities")
        assignment.enqueue(facility, *queue)
    while (facility := assignment.run()) >= 0:
        # The cells that this facility has passed are empty, so a new search gives only the rest.
        if has_more[facility]:
            assignment.enqueue(facility, *nearest_people(searches.engine, facility))
    return served, farthest
