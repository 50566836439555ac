"""The best places for new facilities: greedy maximum coverage, by branch and bound.

One search from a whole group of candidates bounds what any one of them could gain. A heap holds
groups by their bounds, and the top one is split until it is a single candidate. Choosing a site
only lowers the bounds, so the old ones stay valid, and each is brought up to date when it comes to
the top. That takes no new search: a group keeps what it reaches as runs of cells, and the people in
a run are the difference of two running totals.
"""

from __future__ import annotations

import heapq
import operator
from collections.abc import Iterator
from itertools import count as count_up
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array, Floats, concatenate_ranges, to_cells
from gridwalk.errors import InputError, argument, import_extra, quoted, warn
from gridwalk.humanize import pluralize
from gridwalk.io.inputs import Layer, Places
from gridwalk.io.places import PlaceSet
from gridwalk.planning.searches import Searches, as_table, open_places, points_at, required_limit
from gridwalk.progress import set_overall_progress
from gridwalk.routing.router import Router
from gridwalk.search.engine import MemoryEngine
from gridwalk.terrain.places import check_open, places_on

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

# A search that reaches fewer cells is over before another thread has taken it up.
_CELLS_WORTH_A_THREAD = 100_000


class _Group(NamedTuple):
    """Some candidates, and the cells from which any of them is within the limit."""

    members: Array
    # Each run of consecutive cells begins at `starts`, and ends before `stops`.
    starts: Array
    stops: Array


class Site(NamedTuple):
    candidate: int
    gain: float


class Siting(NamedTuple):
    table: GeoDataFrame
    # All cells of the new sites, each with its row in the table.
    sites: PlaceSet
    everyone: float
    covered_before: float


def best_sites(
    router: Router,
    population: Layer,
    count: int,
    *,
    limit: float,
    existing: Places | None = None,
    candidates: Places | None = None,
) -> GeoDataFrame:
    """Choose sites one at a time, each where it brings the most new people within a limit.

    Each choice is exact. Together, the sites gain at least 63% of what the best set would.

    Parameters
    ----------
    router : Router
        The terrain and the way of moving. People travel to a site.
    population : layer
        The people, as for `Field.coverage`.
    count : int
        How many sites to choose. There are fewer, with a warning, if no more would gain anyone.
    limit : float
        The highest cost at which a person counts as covered.
    existing : places, optional
        The facilities that there are already.
    candidates : places, optional
        Where a site may be. By default, on any open cell.

    Returns
    -------
    GeoDataFrame
        A row for each site, in the order chosen: its cell `x` and `y`, its `name`, the people that
        it adds (`gain`), everyone who is `covered` so far, and its `geometry`.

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
    return choose_sites(router, population, count, limit, existing, candidates).table


def choose_sites(
    router: Router, population: Any, count: Any, limit: Any, existing: Any, candidates: Any
) -> Siting:
    import_extra("geopandas", "geo", "a table of sites")
    with Searches(router, "best_sites") as searches:
        count, most = _as_count(count), required_limit(limit)
        grid, engine = searches.grid, searches.engine
        if candidates is None:
            candidates = ~grid.layers.blocked
        options = open_places(searches.whole, candidates, "candidates")
        people = searches.people(population)
        everyone, before = float(people.sum()), 0.0
        if existing is not None:
            old = places_on(grid, existing, "existing", engine.rules.snap)
            check_open(old, grid, needs_one=False)
            cells, _ = engine.reach(old.cells, True, most)
            before = float(people[cells].sum())
            people[cells] = 0
        choice = _Choice(searches, options, people, most)
        chosen = [site for _, site in zip(range(count), choice.sites(count), strict=False)]
    if len(chosen) < count:
        warn(
            f"only {len(chosen):,} of {pluralize(count, 'site')} would gain anyone "
            f"(nobody who is not yet covered lives within the {argument('limit')} of a candidate)"
        )
    groups = [choice.cells_of(np.array([site.candidate])) for site in chosen]
    ys, xs = np.divmod(np.array([cells[0] for cells in groups], np.int64), grid.placement.width)
    gains = np.array([site.gain for site in chosen], np.float64)
    names = [options.name(site.candidate) for site in chosen]
    if options.is_mask:
        names = [f"site {number}" for number in range(1, len(chosen) + 1)]
    columns = {"x": xs, "y": ys, "name": names, "gain": gains, "covered": before + gains.cumsum()}
    points = points_at(ys * grid.placement.width + xs, grid)
    owners = np.arange(len(groups)).repeat([len(cells) for cells in groups])
    sites = PlaceSet("sites", to_cells(np.concatenate([xs[:0], *groups])), len(groups), owners)
    return Siting(as_table(columns, points, engine), sites, everyone, before)


def _as_count(count: Any) -> int:
    if hasattr(count, "__index__") and operator.index(count) >= 1:
        return operator.index(count)
    raise InputError(f"{argument('count')} is {quoted(count)} (expected a whole number, 1 or more)")


class _Choice:
    """The search for sites. It takes those who become covered out of `people`."""

    def __init__(self, searches: Searches, options: PlaceSet, people: Floats, limit: float) -> None:
        self._searches = searches
        self._people = people
        self._limit = limit
        is_open = ~searches.grid.blocked_at(options.cells)
        self._cells = np.asarray(options.cells)[is_open]
        owners = options.all_owners()[is_open]
        self._has_areas = bool((np.diff(owners) == 0).any())
        # A candidate's cells lie from its own entry here up to the next one's.
        self._firsts = np.append(0, np.bincount(owners, minlength=options.total).cumsum())
        self._open = np.flatnonzero(np.diff(self._firsts)).astype(np.int32)

    def cells_of(self, members: Array) -> Array:
        firsts = self._firsts[members]
        if not self._has_areas:
            return np.asarray(self._cells[firsts])
        sizes = self._firsts[members + 1] - firsts
        return np.asarray(self._cells[concatenate_ranges(firsts, sizes)])

    def sites(self, count: int) -> Iterator[Site]:
        people = self._people
        totals = np.zeros(len(people) + 1)
        # An entry holds a group's negated bound, its size, a serial number and the bound's turn.
        heap: list[tuple[float, int, int, int, _Group]] = []
        serials = count_up()

        def push(group: _Group, turn: int) -> None:
            bound = float((totals.take(group.stops) - totals.take(group.starts)).sum())
            if bound > 0:
                heapq.heappush(heap, (-bound, len(group.members), next(serials), turn, group))

        np.cumsum(people, out=totals[1:])
        push(self._search(self._searches.engine, self._open), 0)
        turn = 0
        while heap:
            set_overall_progress(turn, count, f"{turn:,} of {count:,} sites")
            _, size, _, measured, group = heapq.heappop(heap)
            if measured < turn:
                push(group, turn)
            elif size > 1:
                is_small = (group.stops - group.starts).sum() < _CELLS_WORTH_A_THREAD
                for part in self._searches.map(self._search, self._split(group.members), is_small):
                    push(part, turn)
            else:
                gain = 0.0
                for start, stop in zip(group.starts.tolist(), group.stops.tolist(), strict=True):
                    gain += float(people[start:stop].sum())
                    people[start:stop] = 0
                yield Site(int(group.members[0]), gain)
                np.cumsum(people, out=totals[1:])
                turn += 1

    def _split(self, members: Array) -> list[Array]:
        """Halve a group across its longer side."""
        cells = self._cells[self._firsts[members]]
        positions = np.array(np.divmod(cells, self._searches.grid.placement.width))
        lows, highs = positions.min(axis=1), positions.max(axis=1)
        axis = (highs - lows).argmax()
        is_first = positions[axis] <= (lows[axis] + highs[axis]) // 2
        if is_first.all():
            is_first[len(members) // 2 :] = False
        return [members[is_first], members[~is_first]]

    def _search(self, engine: MemoryEngine, members: Array) -> _Group:
        cells, _ = engine.reach(to_cells(self.cells_of(members)), True, self._limit, is_sorted=True)
        breaks = np.flatnonzero(cells[1:] != cells[:-1] + 1)
        starts = np.concatenate((cells[:1], cells[breaks + 1]))
        return _Group(members, starts, np.concatenate((cells[breaks], cells[-1:])) + 1)
