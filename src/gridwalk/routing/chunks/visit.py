"""One visit to a chunk. It is a pure function, so any worker can make it, and make it again."""

import platform
from typing import NamedTuple

import numpy as np

from gridwalk.arrays import Array, Bytes, Floats
from gridwalk.errors import InputError
from gridwalk.routing.chunks.layout import SEED, Layout, opposite
from gridwalk.search.changes import Changes
from gridwalk.search.engine import Engine
from gridwalk.search.rules import Rules
from gridwalk.terrain.grid import Part
from gridwalk.terrain.open_grid import OpenGrid
from gridwalk.terrain.places import from_numbers


class Record(NamedTuple):
    """What is known of a chunk's window."""

    costs: Floats
    arrivals: Bytes


class Offer(NamedTuple):
    """Costs for some cells, as the grid numbers them, and the arrival that says whose they are."""

    cells: Array
    costs: Floats
    arrival: int


class Visit(NamedTuple):
    layout: Layout
    chunk: int
    record: Record | None
    offers: list[Offer]
    reverse: bool
    limit: float
    # Cut to the chunk's window.
    changes: Changes | None


class Outcome(NamedTuple):
    chunk: int
    # None if nothing has improved.
    record: Record | None
    # By the chunk that each is for.
    offers: dict[int, Offer]


def make_visit(grid: OpenGrid, rules: Rules, visit: Visit) -> Outcome:
    """An arrival changes only when its cost falls. So arrivals never lead round in a circle, even
    over free ground and across borders."""
    layout, chunk, old = visit.layout, visit.chunk, visit.record
    seeds, initial, seed_arrivals = _best_offers(visit)
    if not len(seeds):
        return Outcome(chunk, None, {})
    engine = Engine(part := _read(grid, visit), rules._replace(threads=1))
    known = None if old is None else np.require(old.costs, None, ["C", "A"])
    tree = engine.field(
        from_numbers(seeds), visit.reverse, visit.limit, initial, visit.changes, known
    )
    engine.complete(tree, visit.reverse)
    costs = np.ndarray(part.window.shape, np.float64, tree.cost_memory)
    arrivals = np.ndarray(part.window.shape, np.uint8, tree.arrivals()).copy()
    is_kept = arrivals.take(seeds) == SEED
    arrivals.put(seeds[is_kept], seed_arrivals[is_kept])
    if not (is_new := arrivals != 0).any():
        return Outcome(chunk, None, {})
    offers = {}
    for arrival, neighbour in layout.neighbours(chunk).items():
        if shared := layout.window(neighbour).overlap(part.window):
            cut = shared.within(part.window).slices
            ys, xs = np.nonzero(is_new[cut] & (arrivals[cut] != arrival))
            if len(ys):
                cells = (ys + shared.top) * layout.width + xs + shared.left
                offers[neighbour] = Offer(cells, costs[cut][ys, xs], opposite(arrival))
    if old is not None:
        costs, arrivals = (
            np.where(is_new, costs, old.costs),
            np.where(is_new, arrivals, old.arrivals),
        )
    return Outcome(chunk, Record(costs, arrivals), offers)


def _best_offers(visit: Visit) -> tuple[Array, Floats, Bytes]:
    """The cells of the window that an offer improves, each with its first best cost and arrival."""
    cells = visit.layout.inside(
        np.concatenate([offer.cells for offer in visit.offers]), visit.chunk
    )
    costs = np.concatenate([offer.costs for offer in visit.offers])
    arrivals = np.concatenate([np.full(len(o.cells), o.arrival, np.uint8) for o in visit.offers])
    order = np.argsort(costs, kind="stable")
    best = order[np.unique(cells[order], return_index=True)[1]]
    known = np.inf if visit.record is None else visit.record.costs.take(cells[best])
    best = best[(costs[best] < known) & (costs[best] <= visit.limit)]
    return cells[best], costs[best], arrivals[best]


def _read(grid: OpenGrid, visit: Visit) -> Part:
    try:
        return grid.part(visit.layout.window(visit.chunk))
    except OSError as error:
        if error.filename not in grid.files:
            raise
        raise InputError(
            f"{error.filename} cannot be opened on {platform.node()}: {error.strerror} "
            "(expected the files to stay in place, at the same paths for every worker)"
        ) from None
