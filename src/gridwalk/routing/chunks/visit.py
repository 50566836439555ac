"""One visit to a chunk. It is a pure function, so any worker can run it, and run it again."""

import platform
from typing import NamedTuple

import numpy as np

from gridwalk.arrays import Array, Bytes, Floats, to_cells
from gridwalk.errors import InputError
from gridwalk.geo.window import Window
from gridwalk.routing.chunks.layout import SEED, Layout, opposite
from gridwalk.search.engine import FieldQuery, MemoryEngine
from gridwalk.search.rules import Changes, Rules
from gridwalk.terrain.disk import DiskGrid
from gridwalk.terrain.grid import MemoryGrid


class ChunkState(NamedTuple):
    """What is known of a chunk's window."""

    costs: Floats
    predecessors: Bytes


class Update(NamedTuple):
    """New costs for some cells of a chunk. The cells have their numbers in the whole grid."""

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
    # The updates to send, by the chunk that receives each.
    updates: dict[int, Update]


def make_visit(grid: DiskGrid, rules: Rules, visit: Visit) -> Outcome:
    """Search a chunk from its updates.

    A cell's predecessor changes only when its cost falls. So predecessors never form a cycle, even
    where moves are free and across the borders of chunks.
    """
    layout, chunk, old = visit.layout, visit.chunk, visit.state
    seeds, initial, senders = _best_updates(visit)
    if not len(seeds):
        return Outcome(chunk, None, {})
    window = layout.window(chunk)
    engine = MemoryEngine(_load(grid, window), rules._replace(threads=1))
    known = None if old is None else np.require(old.costs, None, ["C", "A"])
    query = FieldQuery(to_cells(seeds), None, visit.reverse, visit.limit, initial)
    tree = engine.grow_tree(query, visit.changes, known)
    engine.complete(tree, visit.reverse)
    costs = np.ndarray(window.shape, np.float64, tree.cost_memory)
    predecessors = np.ndarray(window.shape, np.uint8, tree.predecessors()).copy()
    is_still_seed = predecessors.take(seeds) == SEED
    predecessors.put(seeds[is_still_seed], senders[is_still_seed])
    is_new = predecessors != 0
    if not is_new.any():
        return Outcome(chunk, None, {})
    updates = {}
    for code, neighbour in layout.neighbours(chunk).items():
        if shared := layout.window(neighbour).overlap(window):
            cut = shared.within(window).slices
            ys, xs = np.nonzero(is_new[cut] & (predecessors[cut] != code))
            if len(ys):
                cells = (ys + shared.top) * layout.width + xs + shared.left
                updates[neighbour] = Update(cells, costs[cut][ys, xs], opposite(code))
    if old is not None:
        costs = np.where(is_new, costs, old.costs)
        predecessors = np.where(is_new, predecessors, old.predecessors)
    return Outcome(chunk, ChunkState(costs, predecessors), updates)


def _best_updates(visit: Visit) -> tuple[Array, Floats, Bytes]:
    """The cells that an update improves, each with its best cost and the first sender."""
    cells = visit.layout.to_local(
        np.concatenate([update.cells for update in visit.updates]), visit.chunk
    )
    costs = np.concatenate([update.costs for update in visit.updates])
    senders = np.concatenate([np.full(len(u.cells), u.sender, np.uint8) for u in visit.updates])
    order = np.argsort(costs, kind="stable")
    best = order[np.unique(cells[order], return_index=True)[1]]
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
