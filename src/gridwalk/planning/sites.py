"""The best places for new facilities: maximum coverage, by greedy choices and then exchanges.

The exchanges are those of Teitz and Bart (1968): each site in turn is taken away, and put back
where it gains the most. Either step finds its best candidate by branch and bound. One search from a
whole group of candidates bounds what any one of them could gain, and the group with the highest
bound is split until it is a single candidate. No group is searched twice: it keeps what it reaches
as runs of cells, and the people in a run are the difference of two running totals.
"""

from __future__ import annotations

import heapq
import math
import operator
from dataclasses import dataclass
from itertools import count as count_up
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array, Cells, Floats, concatenate_ranges, join_cells, take_cells
from gridwalk.errors import InputError, argument, import_extra, quoted, warn
from gridwalk.humanize import level, pluralize
from gridwalk.io.inputs import Cost, Layer, PlacesLike
from gridwalk.native.interrupts import report
from gridwalk.pictures.scenes import Costs, Map
from gridwalk.places.cells import PlaceSet
from gridwalk.planning.plans import Plan
from gridwalk.planning.searches import Searches
from gridwalk.progress import set_overall_progress
from gridwalk.routing.router import Router
from gridwalk.search.engine import FieldQuery, MemoryEngine
from gridwalk.search.rules import max_cost_within
from gridwalk.terrain.scenes import scene_of, spots_of
from gridwalk.terrain.snapping import check_open, places_on

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

# A search that reaches fewer cells is over before another thread has taken it up.
_CELLS_WORTH_A_THREAD = 100_000
_ROUNDING = 1e-12
# A group's negated bound, its size, a serial number, and how many sites there were at that time.
_Entry = tuple[float, int, int, int, "_Group"]


@dataclass(eq=False, slots=True)
class _Group:
    """Some candidates, and the cells from which any of them is within the limit."""

    members: Array
    # Each run of consecutive cells begins at `starts`, and ends before `stops`.
    starts: Array
    stops: Array
    halves: list[_Group] | None = None

    @property
    def reach(self) -> Array:
        return concatenate_ranges(self.starts, self.stops - self.starts)


class Site(NamedTuple):
    candidate: int
    gain: float


def best_sites(
    router: Router,
    population: Layer,
    count: int,
    *,
    limit: Cost,
    existing: PlacesLike | None = None,
    candidates: PlacesLike | None = None,
) -> GeoDataFrame:
    """Choose the sites that bring the most new people within a limit.

    No single move of one site would cover more people. Together, the sites gain at least 63% of
    what the best set would.

    Parameters
    ----------
    router : Router
        The terrain and the way of moving. People travel to a site.
    population : layer
        The people, as for `Field.coverage`.
    count : int
        How many sites to choose. There are fewer, with a warning, if no more would gain anyone.
    limit : float or str
        The highest cost at which a person counts as covered.
    existing : places, optional
        The facilities that there are already.
    candidates : places, optional
        Where a site may be. By default, on any open cell.

    Returns
    -------
    GeoDataFrame
        A row for each site: its cell `x` and `y`, its `name`, the people that it adds (`gain`),
        everyone who is `covered` so far, its `lon` and `lat` if the map has a coordinate system,
        and its `geometry`. Each row gains the most, given those before it.

    Raises
    ------
    InputError
        If `count` is below 1, no candidate is open, or the terrain is from `Terrain.open`.

    Examples
    --------
    >>> import gridwalk as gw
    >>> router = gw.Router(gw.Terrain.parse("....."))
    >>> sites = gw.best_sites(router, [[9, 0, 5, 0, 6]], 1, limit=1)
    >>> sites.x.tolist(), sites.gain.tolist()
    ([1], [14.0])
    """
    return Siting(
        router, population, count, limit=limit, existing=existing, candidates=candidates
    ).table


class Siting(Plan):
    """The `table` of `best_sites`, with its map.

    Parameters
    ----------
    router, population, count, limit, existing, candidates :
        As for `best_sites`.

    Attributes
    ----------
    everyone, covered_before : float
        All people, and those whom the existing facilities cover.

    Examples
    --------
    >>> import gridwalk as gw
    >>> gw.Siting(gw.Router(gw.Terrain.parse("...")), [[9, 0, 5]], 1, limit=1)
    <Siting: 1 new site: 14 more people within 1 m>
    """

    _LAYER = "sites"

    def __init__(
        self,
        router: Router,
        population: Layer,
        count: int,
        *,
        limit: Cost,
        existing: PlacesLike | None = None,
        candidates: PlacesLike | None = None,
    ) -> None:
        super().__init__(router)
        import_extra("geopandas", "geo", "a table of sites")
        count, self._limit = _as_count(count), self._read_limit(limit)
        max_cost = max_cost_within(self._limit)
        with Searches(router, "best_sites") as searches:
            anywhere = ~searches.grid.blocked
            options = self._read_places(
                anywhere if candidates is None else candidates, "candidates"
            )
            people = searches.people(self._read_people(population))
            self.everyone, self.covered_before = float(people.sum()), 0.0
            self._existing = None
            if existing is not None:
                self._existing = old = places_on(
                    self._grid, existing, "existing", searches.whole.rules.snap, for_one_search=True
                )
                check_open(old, self._grid, needs_one=False)
                self._files += old.files
                cells, _ = searches.engine.reach(old.cells, True, max_cost)
                self.covered_before = float(people[cells].sum())
                people[cells] = 0
            choice = _Choice(searches, options, people, max_cost)
            chosen = choice.sites(count)
        if len(chosen) < count:
            warn(
                f"only {len(chosen):,} of {pluralize(count, 'site')} would gain anyone (nobody "
                f"who is not yet covered lives within the {argument('limit')} of a candidate)"
            )
        groups = [choice.cells_of(np.array([site.candidate])) for site in chosen]
        firsts = join_cells([cells[:1] for cells in groups])
        ys, xs = np.divmod(np.array(firsts, np.int64), router.terrain.width)
        gains = np.array([site.gain for site in chosen], np.float64)
        names = [options.name(site.candidate) for site in chosen]
        if options.is_mask:
            names = [f"site {number}" for number in range(1, len(chosen) + 1)]
        covered = self.covered_before + gains.cumsum()
        columns = {"x": xs, "y": ys, "name": names, "gain": gains, "covered": covered}
        columns |= self._grid.placement.lonlat(*self._positions_of(firsts))
        self.table = self._as_table(columns, self._points_at(firsts))
        owners = np.arange(len(groups)).repeat([len(cells) for cells in groups])
        self._sites = PlaceSet("sites", join_cells(groups), len(groups), owners, names)

    def _title(self) -> str:
        added = (
            f"{pluralize(len(self.table), 'new site')}: {self.table.gain.sum():,.0f} more people"
        )
        return f"{added} within {level(self._limit, self._router.unit)}"

    def _scene(self) -> Map:
        """The first band is what the existing sites cover, and the second what the new ones add."""
        bands = np.full(self._grid.placement.whole.shape, np.inf)
        for band, places in (2, self._sites), (1, self._existing):
            if places is not None:
                query = FieldQuery(places.cells, reverse=True, limit=max_cost_within(self._limit))
                bands[np.asarray(self._router._engine.field(query).costs()) < np.inf] = band
        rest = f"beyond {level(self._limit, self._router.unit)}"
        gains = [f"+{gain:,.0f} people" for gain in self.table.gain]
        return scene_of(
            self._grid,
            self._title(),
            costs=Costs(bands, "", classes=("covered already", "newly covered"), rest=rest),
            spots=self._existing and spots_of(self._existing, self._grid, "existing"),
            highlights=self._spots(self._sites, "new site", gains),
        )


def _as_count(count: Any) -> int:
    if hasattr(count, "__index__") and operator.index(count) >= 1:
        return operator.index(count)
    raise InputError(f"{argument('count')} is {quoted(count)} (expected a whole number, 1 or more)")


class _Choice:
    """The search for sites among the `people` whom no existing one covers."""

    def __init__(self, searches: Searches, options: PlaceSet, people: Floats, limit: float) -> None:
        self._searches = searches
        self._people = people
        self._limit = limit
        is_open = ~searches.grid.blocked_at(options.cells)
        self._cells = take_cells(options.cells, is_open)
        owners = options.all_owners()[is_open]
        self._has_areas = bool((np.diff(owners) == 0).any())
        # A candidate's cells lie from its own entry here up to the next one's.
        self._firsts = np.append(0, np.bincount(owners, minlength=options.total).cumsum())
        self._open = np.flatnonzero(np.diff(self._firsts)).astype(np.int32)
        self._root = self._search(searches.engine, self._open)
        # How many of the chosen sites cover each cell.
        self._covers = np.zeros(len(people), np.int32)
        # The running total of the people whom none covers.
        self._totals = np.append(0, people.cumsum())
        # The totals are rounded, so a site must gain more than this.
        self._least_gain = _ROUNDING * self._totals[-1]
        self._serials = count_up()

    def cells_of(self, members: Array) -> Cells:
        firsts = self._firsts[members]
        if not self._has_areas:
            return take_cells(self._cells, firsts)
        sizes = self._firsts[members + 1] - firsts
        return take_cells(self._cells, concatenate_ranges(firsts, sizes))

    def sites(self, count: int) -> list[Site]:
        chosen: list[_Group] = []
        # Choosing a site only lowers the bounds, so one heap serves all greedy choices.
        heap = self._new_heap()
        while len(chosen) < count and (site := self._best(heap, len(chosen), 0)):
            set_overall_progress(len(chosen), count, f"{len(chosen):,} of {count:,} sites")
            chosen.append(site)
            self._cover(site, 1)
        self._exchange(chosen)
        return self._in_order(chosen)

    def _exchange(self, chosen: list[_Group]) -> None:
        """Move sites until none gains by it. The last one chosen is in its best place already."""
        index, settled = 0, 1
        while settled < len(chosen):
            set_overall_progress(settled, len(chosen), "moving the sites")
            self._cover(chosen[index], -1)
            better = self._best(self._new_heap(), 0, self._bound(chosen[index]))
            chosen[index] = better or chosen[index]
            self._cover(chosen[index], 1)
            index, settled = (index + 1) % len(chosen), 1 if better else settled + 1

    def _in_order(self, chosen: list[_Group]) -> list[Site]:
        """Each site gains the most, given those before it. One that gains nobody is dropped."""
        people = self._people
        heap = [(-math.inf, number) for number in range(len(chosen))]
        sites = []
        while heap:
            _, number = heapq.heappop(heap)
            reach = chosen[number].reach
            gain = float(people[reach].sum())
            if heap and (-gain, number) > heap[0]:
                heapq.heappush(heap, (-gain, number))
            elif gain > 0:
                sites.append(Site(int(chosen[number].members[0]), gain))
                people[reach] = 0
        return sites

    def _cover(self, site: _Group, change: int) -> None:
        """Add a site, or with -1 take it away."""
        self._covers[site.reach] += change
        first, last = site.starts[0], site.stops[-1]
        before = self._totals[last]
        uncovered = np.where(self._covers[first:last], 0, self._people[first:last])
        uncovered[0] += self._totals[first]
        np.cumsum(uncovered, out=self._totals[first + 1 : last + 1])
        self._totals[last + 1 :] += self._totals[last] - before

    def _bound(self, group: _Group) -> float:
        return float((self._totals.take(group.stops) - self._totals.take(group.starts)).sum())

    def _new_heap(self) -> list[_Entry]:
        return [(-math.inf, 0, next(self._serials), -1, self._root)]

    def _best(self, heap: list[_Entry], turn: int, floor: float) -> _Group | None:
        """The candidate that gains the most, if that is above `floor`.

        A bound from an earlier `turn` is brought up to date when it comes to the top of the heap.
        """
        while heap:
            _, size, _, measured, group = heapq.heappop(heap)
            if measured == turn and size == 1:
                return group
            for part in self._halves_of(group) if measured == turn else [group]:
                if (bound := self._bound(part)) > floor + self._least_gain:
                    entry = -bound, len(part.members), next(self._serials), turn, part
                    heapq.heappush(heap, entry)
        return None

    def _halves_of(self, group: _Group) -> list[_Group]:
        if group.halves is None:
            report(0, 0)
            is_small = (group.stops - group.starts).sum() < _CELLS_WORTH_A_THREAD
            parts = self._split(group.members)
            group.halves = list(self._searches.map(self._search, parts, is_small))
        return group.halves

    def _split(self, members: Array) -> list[Array]:
        """Halve a group across its longer side."""
        cells = np.asarray(self._cells)[self._firsts[members]]
        positions = np.array(np.divmod(cells, self._searches.grid.placement.width))
        lows, highs = positions.min(axis=1), positions.max(axis=1)
        axis = (highs - lows).argmax()
        is_first = positions[axis] <= (lows[axis] + highs[axis]) // 2
        if is_first.all():
            is_first[len(members) // 2 :] = False
        return [members[is_first], members[~is_first]]

    def _search(self, engine: MemoryEngine, members: Array) -> _Group:
        cells, _ = engine.reach(self.cells_of(members), True, self._limit, is_sorted=True)
        breaks = np.flatnonzero(cells[1:] != cells[:-1] + 1)
        starts = np.concatenate((cells[:1], cells[breaks + 1]))
        return _Group(members, starts, np.concatenate((cells[breaks], cells[-1:])) + 1)
