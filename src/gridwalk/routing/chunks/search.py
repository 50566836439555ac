"""One search over chunks: handing out visits, and taking in what they find."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from gridwalk.arrays import Array, Cells, Floats, group_by
from gridwalk.routing.chunks.forest import Forest
from gridwalk.routing.chunks.layout import SOURCE, Layout
from gridwalk.routing.chunks.order import Frontier
from gridwalk.routing.chunks.visit import Offer, Outcome, Visit
from gridwalk.search.changes import Changes
from gridwalk.terrain.places import from_numbers


class Goals:
    """Areas of open cells. A search may stop once the nearest cell of each is final."""

    def __init__(self, cells: Array, areas: Array, layout: Layout) -> None:
        """`areas` has each cell's area, in rising order."""
        self.cells, self.costs = cells, np.full(len(cells), np.inf)
        self._layout, self._by_chunk = layout, dict(group_by(layout.owners(cells)))
        self._firsts = np.unique(areas, return_index=True)[1]
        # No offer at or above this cost can improve any area.
        self.bound = math.inf if len(cells) else -math.inf

    def note(self, chunk: int, costs: Floats) -> None:
        if (some := self._by_chunk.get(chunk)) is not None:
            self.costs[some] = costs.take(self._layout.inside(self.cells[some], chunk))
            self.bound = float(np.minimum.reduceat(self.costs, self._firsts).max())


class Search(Iterator[tuple[Visit]]):
    """As an iterator it gives the visits that can be made now. An outcome may free more."""

    def __init__(
        self,
        layout: Layout,
        reverse: bool,
        limit: float,
        changes: Changes | None,
        goals: Goals | None,
    ) -> None:
        self.forest, self.frontier = Forest(layout), Frontier(layout)
        self._layout, self._reverse, self._limit = layout, reverse, limit
        self._changes, self._goals = changes, goals

    def seed(self, sources: Cells, initial: Floats | None) -> None:
        cells = np.array(sources, np.int64)
        costs = np.zeros(len(cells)) if initial is None else initial
        cells, costs = cells[costs < math.inf], costs[costs < math.inf]
        for chunk, some in group_by(self._layout.owners(cells)):
            self.frontier.add(chunk, Offer(cells[some], costs[some], SOURCE))

    def __next__(self) -> tuple[Visit]:
        bound = math.inf if self._goals is None else self._goals.bound
        if (taken := self.frontier.take(bound)) is None:
            raise StopIteration
        chunk, offers = taken
        changes = self._changes and _cut(self._changes, self._layout, chunk)
        record, limit = self.forest.get(chunk), min(self._limit, bound)
        return (Visit(self._layout, chunk, record, offers, self._reverse, limit, changes),)

    def take_in(self, outcome: Outcome) -> None:
        self.frontier.finish(outcome.chunk)
        if outcome.record is not None:
            self.forest.put(outcome.chunk, outcome.record)
            if self._goals is not None:
                self._goals.note(outcome.chunk, outcome.record.costs)
        for chunk, offer in outcome.offers.items():
            self.frontier.add(chunk, offer)


def _cut(changes: Changes, layout: Layout, chunk: int) -> Changes:
    """A query's changes, as a chunk's window sees them."""

    def cut_array(values: Array | None) -> Array | None:
        return None if values is None else np.ascontiguousarray(values[layout.window(chunk).slices])

    def cut_cells(cells: Sequence[int]) -> tuple[Cells, Array]:
        is_held = layout.holds(numbers := np.asarray(cells, np.int64), chunk)
        return from_numbers(layout.inside(numbers[is_held], chunk)), is_held

    extra_cells, is_held = cut_cells(changes.extra_cells)
    return Changes(
        cut_array(changes.extra),
        extra_cells,
        np.compress(is_held, changes.extra_costs).tolist(),
        cut_array(changes.avoid),
        cut_cells(changes.avoid_cells)[0],
        cut_cells(changes.own_cells)[0],
    )
