"""The route to the reachable cell that is nearest to a goal, when no goal can be reached."""

import numpy as np

from gridwalk.arrays import Array, Cells, Floats, Mask
from gridwalk.geo.window import Window
from gridwalk.native.interrupts import report
from gridwalk.search.changes import Changes
from gridwalk.search.searches import Searches
from gridwalk.search.strategies import Path
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.places import cell_type, from_numbers, point_of

# Open cells are sought this many cells around a blocked goal, before the map is flooded.
_NEARBY = 8
_PAIRS_AT_ONCE = 1 << 20
_TOLERANCE = 1 + 1e-12


def closest_path(engine: Searches, starts: Cells, goals: Cells, changes: Changes | None) -> Path:
    grid = engine.grid
    if len(goals) == 1 and (near := _nearest_open(goals[0], grid)):
        # No cell is nearer than these, so a route to any of them is the answer.
        if path := engine.route(starts, near, changes):
            return path
    goals_rim = _rim_of_cells(np.unique(goals), grid.placement.width)
    cells, distances = np.zeros(0, np.int64), np.zeros(0)
    for window, reached in engine.reached(starts, changes):
        # From any other cell, one step leads to a reachable one that is nearer.
        ys, xs = np.nonzero(_rim(reached))
        more = (ys + window.top) * grid.placement.width + xs + window.left
        cells, distances = (
            np.append(cells, more),
            np.append(distances, _distances(more, goals_rim, grid)),
        )
        is_nearest = distances <= distances.min(initial=np.inf) * _TOLERANCE
        cells, distances = cells[is_nearest], distances[is_nearest]
    path = engine.route(starts, from_numbers(cells, starts.typecode), changes)
    assert path is not None
    return path


def _nearest_open(goal: int, grid: Grid) -> "Cells | None":
    """The open cells that are nearest to a blocked one, if they are close by."""
    placement = grid.placement
    window = Window(*point_of(goal, placement.width), 1, 1).grown(_NEARBY).overlap(placement.whole)
    assert window is not None
    ys, xs = np.nonzero(~grid.blocked_in(window))
    cells = (ys + window.top) * placement.width + xs + window.left
    distances = _distances(cells, np.array([goal]), grid)
    if not 0 < (least := distances.min(initial=np.inf)) <= _NEARBY * grid.runs[:, :4].min():
        return None
    return from_numbers(cells[distances <= least * _TOLERANCE], cell_type(*placement[:2]))


def _rim(mask: Mask) -> Mask:
    """The true cells that lie beside a false one, or at the edge."""
    around = np.pad(mask, 1)
    rim: Mask = mask & ~(
        around[2:, 1:-1] & around[:-2, 1:-1] & around[1:-1, 2:] & around[1:-1, :-2]
    )
    return rim


def _rim_of_cells(cells: Array, width: int) -> Array:
    """The same for distinct cells by number."""
    is_inner = np.isin(np.add.outer(cells, (1, -1, width, -width)), cells).all(axis=1)
    rim: Array = cells[~is_inner]
    return rim


def _distances(cells: Array, goals: Array, grid: Grid) -> Floats:
    """The metres from each cell to its nearest goal, in cells of the size that the goal has."""
    (ys, xs), (goal_ys, goal_xs) = (
        np.divmod(part, grid.placement.width) for part in (cells, goals)
    )
    across, _, down = grid.runs[goal_ys if len(grid.runs) > 1 else 0, :3].T
    distances, step = np.empty(len(cells)), max(1, _PAIRS_AT_ONCE // len(goals))
    for start in range(0, len(cells), step):
        report(start, len(cells))
        part = np.s_[start : start + step, np.newaxis]
        distances[part[0]] = np.hypot(
            (xs[part] - goal_xs) * across, (ys[part] - goal_ys) * down
        ).min(axis=1)
    return distances
