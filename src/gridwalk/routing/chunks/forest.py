"""The records of all chunks, and the routes and nearest sources that follow from their arrivals."""

import heapq
from array import array
from functools import lru_cache

import numpy as np

from gridwalk.arrays import Array, group_by
from gridwalk.geometry import MOVES
from gridwalk.native.interrupts import report
from gridwalk.routing.chunks.layout import SEED, SOURCE, Layout
from gridwalk.routing.chunks.storage import StoredLayer
from gridwalk.routing.chunks.visit import Record
from gridwalk.search.kernels.tree import restore
from gridwalk.search.strategies import Path
from gridwalk.terrain.places import cell_type, from_numbers

# A route along a border goes to and fro between a few chunks.
_CHUNKS_AT_HAND = 4


class Forest:
    """It answers as a kernel's `Tree` does."""

    has_arrivals = True

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.costs, self._arrivals = (
            StoredLayer(layout, np.float64, np.inf),
            StoredLayer(layout, np.uint8, 0),
        )
        # Each chunk's number in the order in which they were first reached.
        self.ranks: dict[int, int] = {}

    def get(self, chunk: int) -> Record | None:
        if chunk not in self.costs:
            return None
        return Record(self.costs.get(chunk), self._arrivals.get(chunk))

    def put(self, chunk: int, record: Record) -> None:
        self.costs.put(chunk, record.costs)
        self._arrivals.put(chunk, record.arrivals)
        self.ranks.setdefault(chunk, len(self.ranks))

    def cost_at(self, cell: int) -> float:
        return float(self.costs.at(cell))

    def path(self, end: int, towards_source: bool) -> Path:
        cells, chunks = self._trace(end)
        costs = np.empty(len(cells))
        for chunk, some in group_by(chunks):
            costs[some] = np.take(self.costs.get(chunk), self.layout.inside(cells[some], chunk))
        if towards_source:
            # A source's starting cost is paid where the source is.
            costs = np.append(costs[0] - costs[:-1], costs[0])
        else:
            cells, costs = cells[::-1], costs[::-1]
        return from_numbers(cells, cell_type(*self.layout[:2])), array("d", costs.tobytes())

    def _trace(self, cell: int) -> tuple[Array, Array]:
        """The cells from one back to its source, and the chunk whose record led to each."""
        layout, load = self.layout, lru_cache(_CHUNKS_AT_HAND)(self._arrivals.get)
        chunk, cells, chunks = layout.owners(cell), [], []
        while True:
            report(0, 0)
            arrivals, width = np.ravel(load(chunk)).data, layout.window(chunk).width
            offsets = [0, *(dy * width + dx for dx, dy in MOVES)]
            passed = array("q", [here := layout.inside(cell, chunk)])
            while 0 < (arrival := arrivals[here]) < SEED:
                passed.append(here := here - offsets[arrival])
            # A seed is the first cell of the next chunk's stretch too.
            cells.append(
                layout.outside(
                    np.array(passed if arrival == SOURCE else passed[:-1], np.int64), chunk
                )
            )
            chunks.append(np.full(len(cells[-1]), chunk))
            if arrival == SOURCE:
                return np.concatenate(cells), np.concatenate(chunks)
            cell, chunk = layout.outside(here, chunk), layout.neighbours(chunk)[arrival]

    def label(self, sources: Array, names: Array) -> StoredLayer:
        """For each cell the name of its source, or -1. `sources` are distinct cells, in order.

        A chunk's seeds take their names from the neighbours that offered them. A chunk is gone
        over again whenever a neighbour has learned more, until all of its seeds have a name.
        """
        labels = StoredLayer(self.layout, np.int32, -1)
        # The seeds that have no name yet, in each chunk that has any or has not been seen.
        unnamed = dict.fromkeys(self.ranks, -1)
        heap, queued = sorted((rank, chunk) for chunk, rank in self.ranks.items()), set(self.ranks)
        while heap:
            report(len(self.ranks) - len(unnamed), len(self.ranks))
            queued.remove(chunk := heapq.heappop(heap)[1])
            arrivals = np.ravel(self._arrivals.get(chunk))
            seeds = np.flatnonzero(arrivals >= SEED)
            found = self._name_seeds(chunk, seeds, arrivals[seeds], labels, (sources, names))
            if (count := int(np.count_nonzero(found < 0))) == unnamed[chunk]:
                continue
            unnamed[chunk] = count
            if not count:
                del unnamed[chunk]
            tree = restore(self.layout.window(chunk).width, None, np.minimum(arrivals, SEED), True)
            roots = np.frombuffer(tree.nearest(from_numbers(seeds)), np.int32)
            labels.put(chunk, np.append(found, np.int32(-1))[roots])
            for other in self.layout.neighbours(chunk).values():
                if other in unnamed and other not in queued:
                    queued.add(other)
                    heapq.heappush(heap, (self.ranks[other], other))
        return labels

    def _name_seeds(
        self,
        chunk: int,
        seeds: Array,
        arrivals: Array,
        labels: StoredLayer,
        given: tuple[Array, Array],
    ) -> Array:
        cells, found = self.layout.outside(seeds, chunk), np.full(len(seeds), -1, np.int32)
        for arrival, some in group_by(arrivals):
            if arrival == SOURCE:
                found[some] = given[1][np.searchsorted(given[0], cells[some])]
            elif (other := self.layout.neighbours(chunk)[arrival]) in labels:
                found[some] = labels.get(other).take(self.layout.inside(cells[some], other))
        return found
