"""The `Engine` for a grid on the disk, which keeps within the grid's memory budget."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import lru_cache, partial
from itertools import groupby
from threading import Semaphore

import numpy as np

from gridwalk import humanize, progress
from gridwalk.arrays import Array, Cells, Floats, join_cells, take_cells
from gridwalk.errors import warn_once
from gridwalk.locks import ProcessLock
from gridwalk.routing.batch import start_runner
from gridwalk.routing.chunks.forest import Forest
from gridwalk.routing.chunks.layout import Layout
from gridwalk.routing.chunks.search import GoalCosts, Search
from gridwalk.routing.chunks.visit import Outcome, Visit, make_visit
from gridwalk.search.engine import FieldQuery, Goals, MemoryEngine
from gridwalk.search.kernels.straighten import straighten_with
from gridwalk.search.rules import Changes, Rules
from gridwalk.search.strategies import Path
from gridwalk.terrain.disk import DiskGrid

# The arrays that a cost function is called with take this much for each cell.
_FUNCTION_BYTES_PER_CELL = 64
# A chunk's state takes this much for each cell, on its way to a worker and back.
_QUEUED_BYTES_PER_CELL = 18
# Places within this many cells of each other are searched in smaller chunks, which load sooner.
_NEAR = 512
_SMALL_SIDE = 256


class DiskEngine:
    route_effort = 1.0

    def __init__(self, grid: DiskGrid, rules: Rules) -> None:
        self.grid = grid
        self.rules = rules
        # The runs are measured now, so that cells with no usable size are refused at once.
        _ = grid.runs
        bytes_per_cell = grid.bytes_per_cell
        if rules.cost.function is not None:
            bytes_per_cell += _FUNCTION_BYTES_PER_CELL + 8 * rules.neighbors
        side = grid.budget.chunk_side(bytes_per_cell)
        overlap = rules.longest_move
        self._layout = Layout(
            grid.placement.width, grid.placement.height, side, overlap, grid.period
        )
        self._max_visits = grid.budget.chunks_at_once(side, bytes_per_cell)
        # However many threads use the engine, only this many visits and searches hold memory.
        self._visits = ProcessLock(partial(Semaphore, self._max_visits))
        self._searches = ProcessLock(partial(Semaphore, self._max_visits))

    def __reduce__(self) -> tuple[type, tuple[DiskGrid, Rules]]:
        return DiskEngine, (self.grid, self.rules)

    def field(
        self, query: FieldQuery, changes: Changes | None = None, executor: Executor | None = None
    ) -> Forest:
        return self._run(Search(self._layout, query, changes, None), executor)

    def route(self, starts: Cells, goals: Cells, changes: Changes | None = None) -> Path | None:
        return self._paths(FieldQuery(starts), [goals], changes)[0]

    def routes_from(
        self, starts: Cells, areas: Sequence[Cells], reverse: bool, limit: float = math.inf
    ) -> list[Path | None]:
        return self._paths(FieldQuery(starts, None, reverse, limit), areas, None)

    def costs_from(
        self,
        starts: Cells,
        goals: Cells,
        reverse: bool,
        limit: float = math.inf,
        changes: Changes | None = None,
    ) -> Floats:
        query, costs = FieldQuery(starts, None, reverse, limit), np.full(len(goals), np.inf)
        sought = self._open_goals(goals, np.arange(len(goals)))
        costs[sought.numbers] = self.settle(query, sought, changes, False)[0]
        return costs

    def settle(
        self, query: FieldQuery, goals: Goals, changes: Changes | None, traces: bool
    ) -> tuple[Floats, list[Path | None]]:
        """The costs of the goals, and perhaps their paths, which are not yet straightened."""
        layout = self._layout
        cells = np.append(goals.vertices, query.sources).astype(np.int64)
        ys, xs = np.divmod(cells % self.grid.placement.whole.size, layout.width)
        if goals.vertices and max(np.ptp(xs), np.ptp(ys)) < _NEAR:
            layout = layout._replace(side=min(layout.side, _SMALL_SIDE))
        found = GoalCosts(goals, layout)
        forest = self._run(Search(layout, query, changes, found))
        return found.totals, [
            forest.path(goals.vertices[row]) if found.totals[row] < math.inf else None
            for row in (goals.cheapest(found.totals) if traces else ())
        ]

    def straighten(self, path: Path, changes: Changes | None = None) -> None:
        ys, xs = np.divmod(path[0], self._layout.width)
        is_near = max(np.ptp(xs), np.ptp(ys)) < _NEAR
        side = min(self._layout.side, _SMALL_SIDE) if is_near else self._layout.side
        self._straighten(path, self._layout._replace(side=side), changes)

    def visit(self, visit: Visit) -> Outcome:
        with self._visits():
            return make_visit(self.grid, self.rules, visit)

    def _paths(
        self, query: FieldQuery, areas: Sequence[Cells], changes: Changes | None
    ) -> list[Path | None]:
        numbers = np.repeat(np.arange(len(areas)), [len(area) for area in areas])
        goals = self._open_goals(join_cells(areas), numbers)
        found = self.settle(query, goals, changes, True)[1]
        for path in filter(None, found):
            self.straighten(path, changes)
        by_area = dict(zip(np.unique(goals.numbers).tolist(), found, strict=True))
        return [by_area.get(area) for area in range(len(areas))]

    def _open_goals(self, cells: Cells, numbers: Array) -> Goals:
        kept = np.flatnonzero(~self.grid.blocked_at(cells))
        return Goals(take_cells(cells, kept), np.zeros(len(kept)), numbers[kept])

    def _straighten(self, path: Path, layout: Layout, changes: Changes | None) -> None:
        if not self.rules.straightens:
            return

        @lru_cache(maxsize=1)
        def load(chunk: int) -> tuple[MemoryEngine, Changes | None]:
            window = layout.window(chunk)
            ground = self.grid.load(window).without_roads()
            return MemoryEngine(ground, self.rules), changes and changes.within(
                window, layout.width
            )

        def price(cells: list[int]) -> Iterator[float]:
            """A move is priced in the chunk that holds the upper left corner of its rectangle."""
            ys, xs = np.divmod(cells, layout.width)
            corners = np.minimum(ys[1:], ys[:-1]) * layout.width + np.minimum(xs[1:], xs[:-1])
            first = 0
            for chunk, moves in groupby(layout.owners(corners).tolist()):
                last = first + len(list(moves))
                engine, local_changes = load(chunk)
                local = layout.to_local(np.array(cells[first : last + 1]), chunk)
                yield from engine.price_moves(local.tolist(), local_changes)
                first = last

        rules = self.rules
        with self._visits(), warn_once(self.grid.reader.issued_warnings):
            size = layout.width, layout.height
            straighten_with(price, path, *size, rules.neighbors, rules.cost.name == "steps")

    def _run(self, search: Search, executor: Executor | None = None) -> Forest:
        layout = search.forest.layout
        with ExitStack() as stack:
            # A user's executor may be running other searches that wait for this semaphore. Taking
            # it here could then deadlock.
            if executor is None:
                stack.enter_context(self._searches())
            stack.enter_context(warn_once(self.grid.reader.issued_warnings))
            threads = min(self.rules.threads, self._max_visits)
            if executor is None and threads > 1:
                executor = stack.enter_context(ThreadPoolExecutor(threads))
            runner = start_runner(self, executor)
            chunk_bytes = layout.side**2 * _QUEUED_BYTES_PER_CELL
            ahead = max(min(2 * runner.size, self.grid.budget.for_queued_chunks // chunk_bytes), 1)
            total = layout.across * layout.down
            for outcome in stack.enter_context(
                closing(runner.run(DiskEngine.visit, search, ahead))
            ):
                search.apply(outcome)
                done = len(search.forest.ranks)
                reached = humanize.cost(max(search.frontier.cost_reached, 0), self.rules.unit)
                detail = f"{done:,} of {total:,} chunks, up to {reached}"
                progress.set_overall_progress(done, total, detail)
        return search.forest
