"""The order of visits: the cheapest offer first, and never two neighbours at once."""

import heapq
import math

from gridwalk.routing.chunks.layout import Layout
from gridwalk.routing.chunks.visit import Offer

# So many chunks are passed over for each that runs, before it is better to wait for one to end.
_HELD_A_VISIT = 64


class Frontier:
    """The chunks for which offers wait."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._offers: dict[int, list[Offer]] = {}
        # Each chunk's cheapest offer. The heap may hold older entries too.
        self._keys: dict[int, float] = {}
        self._heap: list[tuple[float, int]] = []
        self._running: set[int] = set()
        # The dearest offer that has been its chunk's cheapest when that was taken.
        self.cost_reached = -math.inf

    def add(self, chunk: int, offer: Offer) -> None:
        self._offers.setdefault(chunk, []).append(offer)
        if (key := float(offer.costs.min())) < self._keys.get(chunk, math.inf):
            self._keys[chunk] = key
            heapq.heappush(self._heap, (key, chunk))

    def take(self, bound: float) -> tuple[int, list[Offer]] | None:
        """A chunk with an offer below `bound`, if one is free.

        A chunk is held back while a neighbour runs or has a cheaper offer, since most of its work
        would have to be done again.
        """
        held: dict[int, float] = {}
        found, most = None, _HELD_A_VISIT * len(self._running)
        while found is None and len(held) <= most and self._heap and self._heap[0][0] < bound:
            key, chunk = heapq.heappop(self._heap)
            if key == self._keys.get(chunk):
                near = (chunk, *self._layout.neighbours(chunk).values())
                if any(other in self._running or held.get(other, key) < key for other in near):
                    held[chunk] = key
                else:
                    found = chunk
        for chunk, key in held.items():
            heapq.heappush(self._heap, (key, chunk))
        if found is None:
            return None
        self._running.add(found)
        self.cost_reached = max(self.cost_reached, self._keys.pop(found))
        return found, self._offers.pop(found)

    def finish(self, chunk: int) -> None:
        self._running.remove(chunk)
