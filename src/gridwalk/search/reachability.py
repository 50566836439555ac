"""Detecting that there is no route, without searching the whole map each time."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gridwalk.arrays import Cells
from gridwalk.locks import ProcessLock
from gridwalk.search.kernels.enclosures import Enclosures
from gridwalk.search.kernels.graph import GridGraph
from gridwalk.search.kernels.regions import label_regions

_FAILURES_BEFORE_LEARNING = 2
# With more pairs of places than this, looking them up is no quicker than a search.
_MOST_PAIRS = 100_000
_SMALLEST_PROBE = 4096
# Only a few flood fills can be kept, so each must cover at least one cell in this many.
_FLOOD_SHARE = 64


class Reachability:
    """What is known about which cells of one graph can reach each other.

    If every move is reversible, connected components are labelled once two routes have failed, so
    that later failures are immediate. Otherwise, the cells that a failed search reached are kept.
    """

    def __init__(self, graph: GridGraph, width: int, size: int, is_two_way: bool) -> None:
        self._graph = graph
        self._width = width
        self._size = size
        self._is_two_way = is_two_way
        self._failures = 0
        self._labels: memoryview | None = None
        self._enclosures: Enclosures | None = None
        self._lock = ProcessLock()

    def is_known_unreachable(self, starts: Cells, goals: Cells) -> bool:
        """Whether it is known that no start leads to a goal."""
        labels = self._labels
        if labels is not None and len(starts) + len(goals) <= _MOST_PAIRS:
            return {labels[cell] for cell in starts}.isdisjoint(labels[cell] for cell in goals)
        if self._enclosures is None or len(starts) * len(goals) > _MOST_PAIRS:
            return False
        with self._known() as known:
            return not any(known.may_reach(start, goal) for start in starts for goal in goals)

    def possible_goals(self, start: int, goals: Cells) -> Cells:
        """The goals that `start` may lead to. Small searches around the goals rule out islands."""
        labels = self._labels
        if labels is not None:
            return array("i", (goal for goal in goals if labels[goal] == labels[start]))
        ys, xs = np.divmod(np.append(goals, np.int64(start)), self._width)
        budget = max(_SMALLEST_PROBE, int(np.ptp(xs) + 1) * int(np.ptp(ys) + 1) // 2)
        with self._known() as known:
            known.probe(goals, budget)
            return array("i", (goal for goal in goals if known.may_reach(start, goal)))

    def note_failure(self, start: int) -> None:
        """Record that a search from `start` ended without reaching its goal."""
        self._failures += 1
        if self._failures < _FAILURES_BEFORE_LEARNING:
            return
        if self._is_two_way:
            with self._lock():
                self._labels = self._labels or label_regions(self._graph)
        else:
            with self._known() as known:
                known.flood(start, self._size // _FLOOD_SHARE)

    @contextmanager
    def _known(self) -> Iterator[Enclosures]:
        with self._lock():
            # It is taken out while in use, so that an interrupt or a fork leaves none half changed.
            known, self._enclosures = self._enclosures or Enclosures(self._graph), None
            yield known
            self._enclosures = known
