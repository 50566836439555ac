"""One visit to a chunk. It is a pure function, so any worker can run it, and run it again."""

import platform
from functools import cache
from typing import NamedTuple

import numpy as np

from gridwalk.arrays import Array, Bytes, Floats, cheapest_by_key, to_cells
from gridwalk.errors import InputError
from gridwalk.geo.window import Window
from gridwalk.routing.chunks.layout import SEED, Layout, opposite
from gridwalk.search.engine import FieldQuery, MemoryEngine
from gridwalk.search.links.graph import Numbering
from gridwalk.search.rules import Changes, Rules
from gridwalk.terrain.disk import DiskGrid
from gridwalk.terrain.grid import MemoryGrid


class ChunkState(NamedTuple):
    """What is known of a chunk's window. With links, further rows hold its nodes."""

    costs: Floats
    predecessors: Bytes
    # With links: the vertex from which one has reached each, and the `names` of a `Numbering`.
    parents: Array | None = None
    names: Array | None = None


class Update(NamedTuple):
    """New costs for some vertices of a chunk. They have their numbers in the whole grid."""

    cells: Array
    costs: Floats
    # The code of the chunk that sent it, or SOURCE.
    sender: int


class Visit(NamedTuple):
    layout: Layout
    chunk: int
    state: ChunkState | None
    updates: list[Update]
    reverse: bool
    limit: float
    # These are already cut to the chunk's window.
    changes: Changes | None


class Outcome(NamedTuple):
    chunk: int
    # None if nothing has improved.
    state: ChunkState | None
    # The updates to send, each with the chunk that receives it.
    updates: list[tuple[int, Update]]


def make_visit(grid: DiskGrid, rules: Rules, visit: Visit) -> Outcome:
    """Search a chunk from its updates.

    A cell's predecessor changes only when its cost falls. So predecessors never form a cycle, even
    where moves are free and across the borders of chunks.
    """
    layout, chunk, old = visit.layout, visit.chunk, visit.state
    window = layout.window(chunk)

    @cache
    def load() -> MemoryEngine:
        return MemoryEngine(_load(grid, window), rules._replace(threads=1), (grid, window))

    names = old and old.names
    if old is None and grid.has_links:
        names = load().linked().numbering.names.reshape(-1, window.width)
    numbering = layout.numbering(chunk, names)
    seeds, initial, senders = _best_updates(visit, numbering)
    if not len(seeds):
        return Outcome(chunk, None, [])
    engine = load()
    known = None if old is None else np.require(old.costs, None, ["C", "A"])
    query = FieldQuery(to_cells(seeds), None, visit.reverse, visit.limit, initial)
    tree = engine.grow_tree(query, visit.changes, known)
    engine.complete(tree, visit.reverse)
    costs = np.frombuffer(tree.cost_memory).reshape(-1, window.width)
    predecessors = np.ndarray(costs.shape, np.uint8, tree.predecessors()).copy()
    parents = None if names is None else np.ndarray(costs.shape, np.int32, tree.parent_memory)
    is_still_seed = predecessors.take(seeds) == SEED
    predecessors.put(seeds[is_still_seed], senders[is_still_seed])
    is_new = predecessors != 0
    if not is_new.any():
        return Outcome(chunk, None, [])
    updates = []
    for code, neighbour in layout.neighbours(chunk).items():
        found = [np.flatnonzero(layout.holds(numbering.names, neighbour)) + window.size]
        if shared := layout.window(neighbour).overlap(window):
            ys, xs = np.ogrid[shared.within(window).slices]
            found.append((ys * window.width + xs).ravel())
        vertices = np.concatenate(found)
        vertices = vertices[is_new.take(vertices) & (predecessors.take(vertices) != code)]
        if len(vertices):
            update = Update(numbering.to_global(vertices), costs.take(vertices), opposite(code))
            updates.append((neighbour, update))
    if old is not None:
        costs = np.where(is_new, costs, old.costs)
        predecessors = np.where(is_new, predecessors, old.predecessors)
        if parents is not None and old.parents is not None:
            parents = np.where(is_new, parents, old.parents)
    return Outcome(chunk, ChunkState(costs, predecessors, parents, names), updates)


def _best_updates(visit: Visit, numbering: Numbering) -> tuple[Array, Floats, Bytes]:
    """The cells that an update improves, each with its best cost and the first sender."""
    cells = numbering.to_local(np.concatenate([update.cells for update in visit.updates]))
    costs = np.concatenate([update.costs for update in visit.updates])
    senders = np.concatenate([np.full(len(u.cells), u.sender, np.uint8) for u in visit.updates])
    best = cheapest_by_key(cells, costs)
    known = np.inf if visit.state is None else visit.state.costs.take(cells[best])
    best = best[(costs[best] < known) & (costs[best] <= visit.limit)]
    return cells[best], costs[best], senders[best]


def _load(grid: DiskGrid, window: Window) -> MemoryGrid:
    try:
        return grid.load(window)
    except OSError as error:
        if error.filename not in grid.files:
            raise
        raise InputError(
            f"{error.filename} cannot be opened on {platform.node()}: {error.strerror} "
            "(expected the files to stay in place, at the same paths for every worker)"
        ) from None
