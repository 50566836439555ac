"""Journeys between places: from places to vertices for a search, and from its path to a line."""

from array import array
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from gridwalk.arrays import (
    Array,
    Cells,
    Floats,
    Located,
    cell_typecode,
    cheapest_by_key,
    located,
    matches,
    to_cells,
)
from gridwalk.geo.relief import as_floats
from gridwalk.geo.window import Window
from gridwalk.lines.segments import NEAR, ROAD_SHIFT
from gridwalk.search.engine import FieldQuery, Goals, MemoryEngine, PathTree
from gridwalk.search.links.graph import LinkedGraph, Numbering
from gridwalk.search.links.pricing import Points, Pricing
from gridwalk.search.roads.access import Access, find_access
from gridwalk.search.roads.tracing import points_of, steps_along, steps_between, steps_to
from gridwalk.search.rules import Changes, Rules
from gridwalk.search.strategies import Path
from gridwalk.terrain.grid import PAGE_MARGIN, Grid

if TYPE_CHECKING:
    from concurrent.futures import Executor

# The kinds of step in a path that are no link.
_MOVE, _ACROSS_SEAM, _NO_STEP = -1, -2, -3


class VertexEngine(Protocol):
    """Searches between vertices."""

    @property
    def grid(self) -> Grid: ...

    @property
    def rules(self) -> Rules: ...

    def field(
        self, query: FieldQuery, changes: Changes | None = None, executor: "Executor | None" = None
    ) -> PathTree: ...

    def settle(
        self, query: FieldQuery, goals: Goals, changes: Changes | None, traces: bool
    ) -> tuple[Floats, list[Path | None]]:
        """Search until each goal is final. Returns the cost by way of each of their vertices.

        With `traces`, each of `goals.cheapest` has its path too.
        """

    def straighten(self, path: Path, changes: Changes | None = None) -> None: ...


class _Page(NamedTuple):
    """The roads around some cells. A grid in memory is one page, whose numbers need no change."""

    pricing: Pricing
    numbering: Numbering | None

    def to_local(self, numbers: Array) -> Array:
        return numbers if self.numbering is None else self.numbering.to_local(numbers)

    def to_global(self, vertices: Array) -> Array:
        return vertices if self.numbering is None else self.numbering.to_global(vertices)

    def placed(self, steps: Array) -> Array:
        steps["cell"] = self.to_global(steps["cell"])
        return steps


class Sources(NamedTuple):
    query: FieldQuery
    access: Access
    # The same query between vertices, with a source for each row of `access`.
    seeds: FieldQuery

    def starting_cost(self, rows: Any) -> Any:
        initial = self.query.initial
        return 0 if initial is None else initial[self.access.places[rows]]


class _Shortcuts(NamedTuple):
    """Ways between a source and a goal that pass no vertex, by their rows of `Access`."""

    sources: Array
    goals: Array
    costs: Floats


class Memo:
    """What an engine keeps from one query to the next."""

    def __init__(self, grid: Grid, rules: Rules) -> None:
        self.links_in = lru_cache(4)(lambda page: LinkedGraph(grid.load(page), rules, grid, page))
        # A matrix asks for the same goals from each of its origins.
        self.latest: tuple[Cells, Access] | None = None


class Journeys:
    """Finds and traces journeys under one query's changes."""

    def __init__(self, inner: VertexEngine, memo: Memo, changes: Changes | None) -> None:
        self._inner, self._memo, self._changes = inner, memo, changes
        self._grid, self._whole = inner.grid, inner.grid.placement.whole
        self._typecode = "i" if isinstance(inner, MemoryEngine) else "q"
        self._pages_by_window: dict[Window, _Page] = {}

    def _page_in(self, window: Window) -> _Page:
        """Only the latest page is kept."""
        if window not in self._pages_by_window:
            if isinstance(self._inner, MemoryEngine):
                page = _Page(self._inner.linked().pricing(self._changes), None)
            else:
                linked = self._memo.links_in(window)
                changes = self._changes and self._changes.within(window, self._whole.width)
                page = _Page(linked.pricing(changes), linked.numbering)
            self._pages_by_window = {window: page}
        return self._pages_by_window[window]

    def _pages(self, vertices: Array) -> Iterator[tuple[_Page, Array]]:
        """The pages that hold some vertices, each with their indices."""
        for window, some in self._grid.pages_holding(vertices % self._whole.size, PAGE_MARGIN):
            yield self._page_in(window), some

    def _page_of(self, cell: int) -> _Page:
        return next(self._pages(np.array([cell])))[0]

    def access(self, cells: Cells) -> Access:
        """The ways of the cells that are not blocked, in their order."""
        latest = self._memo.latest
        if latest and latest[0] is cells and self._changes is None:
            return latest[1]
        numbers = np.array(cells, np.int64)
        is_open = ~self._grid.blocked_at(cells)
        positions = cells.details if isinstance(cells, Located) else np.full((1, 2), np.nan)
        is_point = is_open & ~np.isnan(positions[:, 0])
        parts = [Access.of(np.flatnonzero(is_open & ~is_point), numbers[is_open & ~is_point])]
        points = np.flatnonzero(is_point)
        for page, some in self._pages(numbers[points]):
            own = page.to_local(numbers[points[some]])
            found = find_access(page.pricing, own, positions[points[some]] + ROAD_SHIFT)
            vertices = page.to_global(found.vertices)
            parts.append(found._replace(places=points[some][found.places], vertices=vertices))
        access = Access.joined(parts)
        return access.taken(np.argsort(access.places, kind="stable")) if len(points) else access

    def sources(self, query: FieldQuery) -> Sources:
        access = self.access(query.sources)
        costs = access.prices[:, int(query.reverse)].copy()
        if query.initial is not None:
            costs += query.initial[access.places]
        costs[costs > query.limit] = np.inf
        owners = access.places if query.owners is None else query.owners[access.places]
        vertices = to_cells(access.vertices, self._typecode)
        return Sources(
            query, access, FieldQuery(vertices, owners, query.reverse, query.limit, costs)
        )

    def find(
        self, query: FieldQuery, cells: Cells, numbers: Array, count: int, traces: bool
    ) -> tuple[Floats, list[Path | None]]:
        """The cost of each of `count` goals, and any paths. `numbers` has each cell's goal."""

        def settle(goals: Goals) -> tuple[Floats, list[Path | None]]:
            return self._inner.settle(sources.seeds, goals, self._changes, traces)

        sources = self.sources(query)
        return self.finish(sources, cells, numbers, count, settle, traces)

    def finish(
        self,
        sources: Sources,
        cells: Cells,
        numbers: Array,
        count: int,
        settle: Callable[[Goals], tuple[Floats, list[Path | None]]],
        traces: bool,
    ) -> tuple[Floats, list[Path | None]]:
        """Choose each goal's best way in, or a short cut, and trace that."""
        query, access = sources.query, self.access(cells)
        if self._changes is None and count > 1:
            self._memo.latest = cells, access
        offsets = access.prices[:, int(not query.reverse)].copy()
        vertices = to_cells(access.vertices, self._typecode)
        goals = Goals(vertices, offsets, numbers[access.places].astype(np.int32))
        totals, found = settle(goals)
        best = goals.cheapest(totals)
        costs = np.full(count, np.inf)
        costs[goals.numbers[best]] = totals[best]
        short = self._shortcuts(sources, access, cells)
        chosen = cheapest_by_key(goals.numbers[short.goals], short.costs)
        chosen = chosen[short.costs[chosen] <= costs[goals.numbers[short.goals[chosen]]]]
        costs[goals.numbers[short.goals[chosen]]] = short.costs[chosen]
        costs[costs > query.limit] = np.inf
        paths: list[Path | None] = [None] * count
        if traces:
            ways = dict(
                zip(goals.numbers[best].tolist(), zip(best, found, strict=True), strict=True)
            )
            cuts = dict(zip(goals.numbers[short.goals[chosen]].tolist(), chosen, strict=True))
            for goal in np.flatnonzero(costs < np.inf).tolist():
                row, path = (short.goals[cuts[goal]], None) if goal in cuts else ways[goal]
                source = (
                    int(short.sources[cuts[goal]]) if path is None else _source_of(path, sources)
                )
                end = _End(cells[access.places[row]], access.taken([row]))
                paths[goal] = self._trace(sources, source, end, path, costs[goal])
        return costs, paths

    def _shortcuts(self, sources: Sources, access: Access, cells: Cells) -> _Shortcuts:
        """Two points may share an edge, or a cell in which one walks straight to the other."""
        own, reverse = sources.access, int(sources.query.reverse)
        found = [_Shortcuts(own.places[:0], own.places[:0], np.empty(0))]
        if not (isinstance(cells, Located) and isinstance(sources.query.sources, Located)):
            return found[0]
        goal_cells = np.asarray(cells)[access.places]
        ones, others = np.flatnonzero(own.ends == 0), np.flatnonzero(access.ends == 0)
        left, right = matches(own.edges[ones], access.edges[others])
        ones, others = ones[left], others[right]
        for page, some in self._pages(goal_cells[others]):
            one, other = ones[some], others[some]
            feet = access.firsts[other] + np.array([own.feet[one], access.feet[other]])
            along = page.pricing.cost_along(*feet[:: -1 if reverse else 1])
            costs = own.walks[one, reverse] + along + access.walks[other, 1 - reverse]
            found.append(_Shortcuts(one, other, costs))
        ones, others = _walkers(own, sources.query.sources), _walkers(access, cells)
        left, right = matches(own.vertices[ones], access.vertices[others])
        ones, others = ones[left], others[right]
        for page, some in self._pages(goal_cells[others]):
            one, other = ones[some], others[some]
            local = page.to_local(goal_cells[other])
            start, end = (
                Points(positions, local, page.pricing.heights_at(positions))
                for positions in (own.positions[one], access.positions[other])
            )
            costs = page.pricing.walks(start, end)[:, reverse]
            found.append(
                _Shortcuts(one, other, np.where(page.pricing.are_clear(start, end), costs, np.inf))
            )
        short = _Shortcuts(*map(np.concatenate, zip(*found, strict=True)))
        return short._replace(costs=short.costs + sources.starting_cost(short.sources))

    def _trace(
        self, sources: Sources, row: int, end: "_End", path: Path | None, cost: float
    ) -> Path:
        """The line between a source and a goal: by way of a path, or else by a short cut."""
        query, own = sources.query, sources.access.taken([row])
        start, goal = _End(query.sources[own.places[0]], own), end
        if query.reverse:
            start, goal = goal, start
        if path is None and np.isnan(own.edges[0]):
            (page, one, _), (_, other, _) = self._spots(start), self._spots(goal)
            run = page.pricing.runs_between(one, other)
            steps = [page.placed(steps_to(one, 0, 0)), page.placed(steps_to(other, run, 0))]
        elif path is None:
            steps = [*self._leaving(start, goal.way.feet), *self._arriving(goal, None)]
        else:
            vertices, prices = np.array(path[0], np.int64), np.diff(path[1])
            if query.reverse and len(prices):
                # The source's own cost is paid at the end.
                prices[-1] -= sources.seeds.initial[row]  # type: ignore[index]
            steps = [*self._leaving(start, start.way.ends), *self._through(vertices, prices)]
            steps += self._arriving(goal, goal.way.ends)
        return self._as_path(np.concatenate(steps), cost, sources.starting_cost(row), query.reverse)

    def _spots(self, end: "_End") -> tuple[_Page, Points, Points]:
        """Where a point is, and where its walk leads: onto an edge, or to a centre."""
        page, way = self._page_of(end.cell), end.way
        pricing, cell = page.pricing, page.to_local(np.array([end.cell]))
        point = Points(way.positions, cell, pricing.heights_at(way.positions))
        if np.isnan(way.edges[0]):
            return page, point, pricing.centres(page.to_local(way.vertices))
        pieces, shares = np.divmod(way.firsts + way.feet, 1)
        foot = pricing.on_roads(pieces.astype(np.intp), shares)
        return page, foot if pricing.grid.layers.blocked.take(cell) else point, foot

    def _leaving(self, end: "_End", stop: Floats) -> list[Array]:
        """The steps from a place to its vertex, or to `stop` on its edge."""
        way = end.way
        if np.isnan(way.positions[0, 0]):
            return [self._at_cells(way.vertices, 0, 0)]
        page, point, foot = self._spots(end)
        steps = [steps_to(point, 0, 0)]
        run = page.pricing.runs_between(point, foot)
        if not np.isnan(way.edges[0]):
            steps.append(steps_to(foot, run, way.walks[0, 0]))
            steps.append(steps_along(page.pricing, way.firsts + way.feet, way.firsts + stop)[0])
        else:
            steps.append(steps_to(foot, run, way.prices[0, 0]))
            steps[-1]["is_centre"] = True
        return list(map(page.placed, steps))

    def _arriving(self, end: "_End", start: Floats | None) -> list[Array]:
        """The steps to a place from `start` on its edge, or from its vertex."""
        way = end.way
        if np.isnan(way.positions[0, 0]):
            return []
        page, point, foot = self._spots(end)
        steps = []
        if start is not None and not np.isnan(way.edges[0]):
            steps.append(steps_along(page.pricing, way.firsts + start, way.firsts + way.feet)[0])
        # The cost of the last step is what is left of the total.
        steps.append(steps_to(point, page.pricing.runs_between(point, foot), 0))
        return list(map(page.placed, steps))

    def _at_cells(self, cells: Array, runs: float, costs: Any) -> Array:
        """Steps to the centres of cells, or to the road that a blocked one stands for."""
        if self._grid.has_roads and len(cells) == 1 and runs == 0:
            page = self._page_of(cells[0])
            local = page.to_local(cells)
            steps = page.placed(steps_to(points_of(page.pricing, local), runs, costs))
            steps["is_centre"] = ~page.pricing.grid.layers.blocked.take(local)
            return steps
        ys, xs = np.divmod(cells, self._whole.width)
        heights = self._grid.heights_at(xs, ys)
        known = np.zeros(len(cells)) if heights is None else as_floats(heights)
        steps = steps_to(Points(np.stack([xs, ys], axis=1), cells, known), runs, costs)
        steps["is_centre"] = True
        return steps

    def _through(self, vertices: Array, prices: Floats) -> Iterator[Array]:
        """The steps through some vertices, after the first. Runs of moves are straightened."""
        size, width = self._whole.size, self._whole.width
        is_move = (vertices[:-1] < size) & (vertices[1:] < size)
        # A link's kind is the number of its page.
        kinds = np.where(np.abs(np.diff(vertices % width)) > 3, _ACROSS_SEAM, _MOVE)
        links = np.flatnonzero(~is_move)
        pages: list[Window] = []
        for window, some in self._grid.pages_holding(vertices[links] % size, PAGE_MARGIN):
            kinds[links[some]] = len(pages)
            pages.append(window)
        ends = np.flatnonzero(np.diff(kinds, prepend=_NO_STEP, append=_NO_STEP))
        for first, stop in pairwise(ends.tolist()):
            some, costs = vertices[first : stop + 1], prices[first:stop]
            if kinds[first] >= 0:
                page = self._page_in(pages[kinds[first]])
                yield page.placed(steps_between(page.pricing, page.to_local(some), costs))
                continue
            moves = (
                to_cells(some, cell_typecode(*self._whole[2:])),
                array("d", np.append(0, costs).cumsum()),
            )
            if kinds[first] == _MOVE:
                self._inner.straighten(moves, self._changes)
            yield self._at_cells(np.array(moves[0][1:], np.int64), np.nan, np.diff(moves[1]))

    def _as_path(self, steps: Array, cost: float, starting_cost: float, reverse: bool) -> Path:
        costs = steps["cost"].cumsum().clip(max=cost - starting_cost) + starting_cost * (
            not reverse
        )
        costs[-1] = cost
        # The shift of the roads leaves slivers, which may lie in cells that are hardly touched.
        is_kept = np.ones(len(steps), bool)
        gaps = np.abs(np.diff(steps["position"], axis=0)).max(axis=1, initial=0)
        is_kept[1:-1] = steps["is_centre"][1:-1] | (gaps[:-1] > NEAR)
        runs = np.add.reduceat(steps["run"], np.append(0, np.flatnonzero(is_kept)[:-1] + 1))
        steps = steps[is_kept]
        positions = steps["position"] - ROAD_SHIFT * ~steps["is_centre"][:, np.newaxis]
        details = np.column_stack([positions, steps["height"], runs, steps["is_centre"]])
        cells = to_cells(steps["cell"], cell_typecode(*self._whole[2:]))
        return located(cells, details), array("d", costs[is_kept])


class _End(NamedTuple):
    """A place's cell, with the one row of `Access` that a journey uses."""

    cell: int
    way: Access


def _walkers(access: Access, cells: Cells) -> Array:
    """For each point that walks, the first row that leads to its own centre."""
    is_own = access.vertices == np.asarray(cells)[access.places]
    rows = np.flatnonzero(is_own & ~np.isnan(access.positions[:, 0]))
    return np.asarray(rows[np.unique(access.places[rows], return_index=True)[1]])


def _source_of(path: Path, sources: Sources) -> int:
    """The row of the source at which a path begins, or in reverse ends."""
    rows = np.flatnonzero(sources.access.vertices == path[0][-1 if sources.query.reverse else 0])
    return int(rows[np.take(sources.seeds.initial, rows).argmin()])  # type: ignore[arg-type]
