"""Links between neighbouring places, and the corridors around them, as in Linkage Mapper."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from gridwalk.arrays import Floats
from gridwalk.errors import InputError, argument, quoted, warn
from gridwalk.humanize import between, short_list
from gridwalk.io.inputs import Cost, PlacesLike
from gridwalk.native.interrupts import report
from gridwalk.pictures.scenes import Costs, Map
from gridwalk.places.cells import PlaceSet
from gridwalk.planning.corridors import Link, find_mosaic
from gridwalk.planning.plans import Plan
from gridwalk.planning.searches import Searches
from gridwalk.progress import set_overall_progress
from gridwalk.routing.route import Route
from gridwalk.routing.router import Router
from gridwalk.search.engine import FieldQuery, MemoryEngine
from gridwalk.search.strategies import Path
from gridwalk.terrain.scenes import scene_of
from gridwalk.terrain.snapping import warn_of_shared_cells

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

_ROWS_AT_ONCE = 256
# A search for a place's neighbours goes this many times as far as their catchments suggest, and
# then further.
_WIDENINGS = (1.2, 3, 10, math.inf)
# A map shows a corridor up to a detour of this share of the usual link's cost.
_WIDEST_DETOUR = 0.25


def network(
    router: Router,
    places: PlacesLike,
    *,
    links: Literal["adjacent", "tree"] = "adjacent",
    limit: Cost | None = None,
) -> GeoDataFrame:
    """Link each place to its neighbours by the cheapest routes.

    Parameters
    ----------
    router : Router
        The terrain and the way of moving.
    places : places
        Such as habitat patches or settlements.
    links : {"adjacent", "tree"}, default "adjacent"
        "adjacent" joins places whose catchments touch, and that have a route both ways. "tree"
        keeps the minimum spanning forest of those links, by the cost there and back. A link whose
        route passes through a third place is left out.
    limit : float or str, optional
        Leave out the links that cost more.

    Returns
    -------
    GeoDataFrame
        A row for each link: the names `from` and `to`, with the earlier place first, its `cost`,
        the cost `back`, and its `length` and `geometry`.

    Raises
    ------
    InputError
        If an argument cannot be used, or the terrain is from `Terrain.open`.

    Examples
    --------
    >>> import gridwalk as gw
    >>> gw.network(gw.Router(gw.Terrain.parse("......")), [(0, 0), (2, 0), (5, 0)]).cost.tolist()
    [2.0, 3.0]
    """
    return Network(router, places, links=links, limit=limit).table


def corridor_mosaic(
    router: Router,
    places: PlacesLike,
    *,
    links: Literal["adjacent", "tree"] = "adjacent",
    limit: Cost | None = None,
) -> Floats:
    """Find the least detour through each cell, over all the links of a network.

    Parameters
    ----------
    router : Router
        The terrain and the way of moving.
    places : places
        As for `network`.
    links : {"adjacent", "tree"}, default "adjacent"
        As for `network`.
    limit : float or str, optional
        As for `network`.

    Returns
    -------
    ndarray
        For each cell, the least over the links of how much more than the link the best route
        through that cell costs. It is 0 along a link, and inf where no such route passes.

    Raises
    ------
    InputError
        If an argument cannot be used, or the terrain is from `Terrain.open`.

    Examples
    --------
    >>> import gridwalk as gw
    >>> gw.corridor_mosaic(gw.Router(gw.Terrain.parse("....")), [(0, 0), (2, 0)]).tolist()
    [[0.0, 0.0, 0.0, 2.0]]
    """
    return Network(router, places, links=links, limit=limit).corridors


class Network(Plan):
    """The `table` of `network`, with its corridors and its map.

    Parameters
    ----------
    router, places, links, limit :
        As for `network`.

    Examples
    --------
    >>> import gridwalk as gw
    >>> gw.Network(gw.Router(gw.Terrain.parse("......")), [(0, 0), (2, 0), (5, 0)])
    <Network: 2 links between 3 places>
    """

    _LAYER = "links"

    def __init__(
        self,
        router: Router,
        places: PlacesLike,
        *,
        links: Literal["adjacent", "tree"] = "adjacent",
        limit: Cost | None = None,
    ) -> None:
        super().__init__(router)
        with Searches(router, "network") as searches:
            self._places = self._read_places(places, "places")
            self._links = _find_links(searches, router, self._places, links, limit)

    @cached_property
    def table(self) -> GeoDataFrame:
        """A row for each link, as `network` gives it."""
        links = self._links
        columns = {
            "from": [self._places.name(link.start) for link in links],
            "to": [self._places.name(link.goal) for link in links],
            "cost": np.array([link.route.cost for link in links]),
            "back": np.array([link.back for link in links]),
            "length": np.array([link.route.length for link in links]),
        }
        return self._as_table(columns, (link.route.geometry for link in links))

    @cached_property
    def corridors(self) -> Floats:
        """The least detour through each cell, as `corridor_mosaic` gives it."""
        with Searches(self._router, "network") as searches:
            return find_mosaic(searches, self._places, self._links)

    def _title(self) -> str:
        return between(len(self._links), "link", self._places.total)

    def _scene(self) -> Map:
        routes, unit = [link.route for link in self._links], self._router.unit
        widest = _WIDEST_DETOUR * float(np.median([route.cost for route in routes] or [0]))
        shown = np.where(self.corridors <= widest, self.corridors, np.inf)
        return scene_of(
            self._grid,
            self._title(),
            costs=Costs(shown, unit, is_travel=False, rest="a longer detour", prefix="detour in "),
            network=[route._line() for route in routes],
            spots=self._spots(self._places, "place"),
        )


def _find_links(
    searches: Searches, router: Router, places: PlaceSet, kind: object, limit: object
) -> list[Link]:
    if not isinstance(kind, str) or kind.lower() not in ("adjacent", "tree"):
        raise InputError(f"{argument('links')} is {quoted(kind)} (expected adjacent or tree)")
    max_cost = router._max_cost(limit)
    warn_of_shared_cells(places, None, searches.grid)
    neighbours = _find_neighbours(searches, places)
    groups = places.groups()

    def paths_from(engine: MemoryEngine, place: int) -> dict[int, Path]:
        found: dict[int, Path] = {}
        estimate = max(neighbours[place].values())
        for factor in _WIDENINGS:
            wanted = [other for other in neighbours[place] if other not in found]
            if wanted:
                bound = factor * estimate if factor < math.inf else factor
                paths = engine.routes_from(groups[place], [groups[n] for n in wanted], False, bound)
                found |= {other: path for other, path in zip(wanted, paths, strict=True) if path}
        return found

    starts = sorted(neighbours)
    paths: dict[int, dict[int, Path]] = {}
    for place, found in zip(starts, searches.map(paths_from, starts), strict=True):
        set_overall_progress(len(paths), len(starts), f"{len(paths):,} of {len(starts):,} places")
        paths[place] = found
    grid, rules = searches.grid, searches.whole.rules
    links = [
        Link(
            start, goal, Route(router.terrain, rules, paths[start][goal]), paths[goal][start][1][-1]
        )
        for start in starts
        for goal in sorted(paths[start])
        if start < goal and start in paths[goal] and paths[start][goal][1][-1] <= max_cost
    ]
    links = _direct_links(links, places, grid.placement.width)
    _warn_of_unlinked(searches, places, links)
    return _spanning_forest(links) if kind.lower() == "tree" else links


def _direct_links(links: list[Link], places: PlaceSet, width: int) -> list[Link]:
    """The links whose routes touch no place but their own two."""
    taken, groups = np.unique(places.cells), places.groups()

    def is_direct(link: Link) -> bool:
        xs, ys = link.route._course.touched
        cells = ys * width + xs
        touched = cells[taken.take(taken.searchsorted(cells), mode="clip") == cells]
        return bool(np.isin(touched, groups[link.start] + groups[link.goal]).all())

    return list(filter(is_direct, links))


def _warn_of_unlinked(searches: Searches, places: PlaceSet, links: list[Link]) -> None:
    is_open = ~searches.grid.blocked_at(places.cells)
    # Those that share all their cells have had their own warning.
    firsts = np.unique(np.asarray(places.cells)[is_open], return_index=True)[1]
    lonely = np.setdiff1d(places.all_owners()[is_open][firsts], [link[:2] for link in links])
    if len(lonely):
        labels = [places.label_on(place, searches.grid.placement) for place in lonely.tolist()]
        warn(
            f"{places.origin}: there is no link to {short_list(labels)} "
            f"(a link needs a route both ways, within any {argument('limit')})"
        )


def _find_neighbours(searches: Searches, places: PlaceSet) -> dict[int, dict[int, float]]:
    """For each place, those whose catchments touch its own, each with an estimate of the cost."""
    tree = searches.whole.field(FieldQuery(places.cells, places.owners))
    nearest, costs = np.asarray(tree.nearest()), np.asarray(tree.costs())
    neighbours: dict[int, dict[int, float]] = defaultdict(dict)
    for top in range(0, len(nearest), _ROWS_AT_ONCE):
        report(top, len(nearest))
        labels, values = (layer[top : top + _ROWS_AT_ONCE + 1] for layer in (nearest, costs))
        for one, other in (
            (np.s_[:, :-1], np.s_[:, 1:]),
            (np.s_[:-1], np.s_[1:]),
            (np.s_[:-1, :-1], np.s_[1:, 1:]),
            (np.s_[:-1, 1:], np.s_[1:, :-1]),
        ):
            touches = (labels[one] != labels[other]) & (labels[one] >= 0) & (labels[other] >= 0)
            sums = values[one][touches] + values[other][touches]
            order = sums.argsort()
            pairs = labels[one][touches].astype(np.int64) * places.total + labels[other][touches]
            pairs, firsts = np.unique(pairs[order], return_index=True)
            for pair, cost in zip(pairs.tolist(), sums[order[firsts]].tolist(), strict=True):
                a, b = divmod(pair, places.total)
                neighbours[a][b] = neighbours[b][a] = min(cost, neighbours[a].get(b, math.inf))
    # Places that touch have an estimate of zero, which no widening would raise.
    least = min((cost for each in neighbours.values() for cost in each.values() if cost), default=1)
    return {a: {b: max(cost, least) for b, cost in each.items()} for a, each in neighbours.items()}


def _spanning_forest(links: list[Link]) -> list[Link]:
    """Kruskal's algorithm. The links keep their order."""
    parents: dict[int, int] = {}

    def root(place: int) -> int:
        while parents.setdefault(place, place) != place:
            parents[place] = parents[parents[place]]
            place = parents[place]
        return place

    kept = []
    for link in sorted(links, key=lambda link: link.route.cost + link.back):
        if root(link.start) != root(link.goal):
            parents[root(link.start)] = root(link.goal)
            kept.append(link)
    return sorted(kept, key=lambda link: link[:2])
