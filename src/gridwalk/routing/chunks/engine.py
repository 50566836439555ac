"""The searches of a terrain on the disk under one set of rules, within its memory budget."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from threading import Semaphore

import numpy as np

from gridwalk import humanize, progress
from gridwalk.arrays import Array, Cells, Floats, Mask, group_by
from gridwalk.formats.files import tidy_on_termination
from gridwalk.geo.window import Window
from gridwalk.routing.chunks.field import StoredField
from gridwalk.routing.chunks.forest import Forest
from gridwalk.routing.chunks.layout import Layout
from gridwalk.routing.chunks.search import Goals, Search
from gridwalk.routing.chunks.visit import Outcome, Visit, make_visit
from gridwalk.routing.field import Query
from gridwalk.routing.workers import start_runner
from gridwalk.search.changes import Changes
from gridwalk.search.rules import Rules
from gridwalk.search.searches import Searches
from gridwalk.search.strategies import Path
from gridwalk.terrain.open_grid import OpenGrid

# Bytes a cell: for a cost function's arrays, and for a record on its way to a worker and back.
_FUNCTION_BYTES, _QUEUED_BYTES = 64, 18
# Places that lie this close together are searched in chunks of this side, which load sooner.
_NEAR, _SMALL_SIDE = 512, 256


class ChunkedEngine(Searches):
    grid: OpenGrid

    def __init__(self, grid: OpenGrid, rules: Rules) -> None:
        self.grid, self.rules, self.blocked = grid, rules, np.zeros((0, 0), bool)
        # A raster whose cells have no usable size is refused at once.
        _ = grid.runs
        size = grid.bytes_a_cell
        if rules.cost.function is not None:
            size += _FUNCTION_BYTES + 8 * rules.neighbors
        side = grid.budget.side(size)
        self._layout = Layout(*grid.placement[:2], side, 1 if rules.neighbors <= 8 else 2)
        self._most_visits = grid.budget.chunks_at_once(side, size)
        # However many threads come, only so many visits, and so many searches, hold memory.
        self._visits, self._searches = Semaphore(self._most_visits), Semaphore(self._most_visits)

    def field(
        self, query: Query, changes: Changes | None, executor: Executor | None
    ) -> StoredField:
        search = Search(self._layout, query.reverse, query.limit, changes, None)
        search.seed(query.sources.cells, query.initial)
        return StoredField(self.grid, self.rules_under(changes), self._run(search, executor), query)

    def route(self, starts: Cells, goals: Cells, changes: Changes | None = None) -> Path | None:
        return self._paths(starts, [goals], False, math.inf, changes)[0]

    def routes_from(
        self, starts: Cells, areas: Sequence[Cells], reverse: bool, limit: float = math.inf
    ) -> list[Path | None]:
        return self._paths(starts, areas, reverse, limit, None)

    def costs_from(
        self, starts: Cells, goals: Cells, reverse: bool, limit: float = math.inf
    ) -> Floats:
        cells = np.array(goals, np.int64)
        return self._settle(starts, cells, np.arange(len(cells)), reverse, limit, None)[1]

    def reached(self, starts: Cells, changes: Changes | None) -> Iterator[tuple[Window, Mask]]:
        search = Search(self._layout, False, math.inf, changes, None)
        search.seed(starts, None)
        costs = self._run(search).costs
        for core in map(self._layout.core, costs.chunks()):
            yield core, costs[core.slices] < math.inf

    def visit(self, visit: Visit) -> Outcome:
        with self._visits:
            return make_visit(self.grid, self.rules, visit)

    def _paths(
        self,
        starts: Cells,
        areas: Sequence[Cells],
        reverse: bool,
        limit: float,
        changes: Changes | None,
    ) -> list[Path | None]:
        cells = np.array([cell for area in areas for cell in area], np.int64)
        owners = np.repeat(np.arange(len(areas)), [len(area) for area in areas])
        forest, costs = self._settle(starts, cells, owners, reverse, limit, changes)
        paths: list[Path | None] = [None] * len(areas)
        for area, some in group_by(owners):
            if costs[nearest := some[costs[some].argmin()]] < math.inf:
                paths[area] = forest.path(int(cells[nearest]), reverse)
        return paths

    def _settle(
        self,
        starts: Cells,
        cells: Array,
        areas: Array,
        reverse: bool,
        limit: float,
        changes: Changes | None,
    ) -> tuple[Forest, Floats]:
        """Search until the nearest cell of each area is final. Returns the costs of `cells` too."""
        layout, is_open = self._layout, ~self.grid.blocked_at(cells)
        places = np.divmod(np.append(cells, np.array(starts, np.int64)), layout.width)
        if len(cells) and max(map(np.ptp, places)) < _NEAR:
            layout = layout._replace(side=min(layout.side, _SMALL_SIDE))
        goals = Goals(cells[is_open], areas[is_open], layout)
        search = Search(layout, reverse, limit, changes, goals)
        search.seed(starts, None)
        forest, costs = self._run(search), np.full(len(cells), np.inf)
        costs[is_open] = goals.costs
        return forest, costs

    def _run(self, search: Search, executor: Executor | None = None) -> Forest:
        layout, budget = search.forest.layout, self.grid.budget
        with ExitStack() as stack:
            # The executor's own threads may be waiting for a turn, so this search must take none.
            if executor is None:
                stack.enter_context(self._searches)
            stack.enter_context(tidy_on_termination())
            stack.enter_context(self.grid.in_parts())
            if executor is None and (threads := min(self.rules.threads, self._most_visits)) > 1:
                executor = stack.enter_context(ThreadPoolExecutor(threads))
            runner = start_runner(self, executor)
            affordable = budget.for_queued_chunks // (layout.side**2 * _QUEUED_BYTES)
            outcomes = runner.run(
                ChunkedEngine.visit, search, max(min(2 * runner.size, affordable), 1)
            )
            for outcome in stack.enter_context(closing(outcomes)):
                search.take_in(outcome)
                done, total = len(search.forest.ranks), layout.across * layout.down
                reached = humanize.cost(max(search.frontier.cost_reached, 0), self.rules.shown_unit)
                progress.tell(done, total, f"{done:,} of {total:,} chunks, up to {reached}")
        return search.forest
