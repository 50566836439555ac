"""Telling that there is no route, without a search."""

from threading import Lock

from gridwalk.arrays import Cells
from gridwalk.search.kernels.graph import GridGraph
from gridwalk.search.kernels.regions import label_regions

_FAILURES_BEFORE_LABELLING = 2
# With more places than this, looking up their labels is no quicker than a search.
_MOST_PLACES = 100_000


class Regions:
    """The connected regions of a graph in which every move can be taken back.

    They are labelled once two searches have failed, so that later failures are immediate.
    """

    def __init__(self) -> None:
        self.failures = 0
        self._labels: memoryview | None = None
        self._lock = Lock()

    def keep_apart(self, graph: GridGraph, starts: Cells, goals: Cells) -> bool:
        if self.failures < _FAILURES_BEFORE_LABELLING or len(starts) + len(goals) > _MOST_PLACES:
            return False
        with self._lock:
            labels = self._labels = self._labels or label_regions(graph)
        return {labels[cell] for cell in starts}.isdisjoint(labels[cell] for cell in goals)
