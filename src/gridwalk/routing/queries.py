"""The options of one query: `extra`, `avoid`, `initial`, `via` and `closest`."""

import math
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from gridwalk.arrays import EMPTY_CELLS, Array, Cells, Floats, WindowedArray, join_cells, to_cells
from gridwalk.errors import InputError, NoRouteError, prefix_errors, quoted
from gridwalk.geo.nearest import TIE, closest_cells
from gridwalk.geo.window import Window
from gridwalk.geometry import MOVES, as_cell, is_cell, point_of
from gridwalk.humanize import were_reached
from gridwalk.io.classify import classify
from gridwalk.io.raster.sources import in_grid_order
from gridwalk.places.cells import PlaceSet
from gridwalk.routing.route import Stop
from gridwalk.search.engine import Engine, FieldQuery, MemoryEngine
from gridwalk.search.rules import Changes, bad_extra_error
from gridwalk.search.strategies import Path
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.snapping import check_open, lacks_tile, nearest_open, places_on

# The types that the kernels read in place.
_KERNEL_TYPES = frozenset(map(np.dtype, "dfbBhHiIlLqQ"))
_BOOL = np.dtype(bool)
# Before the whole map is searched, open cells are tried within this many cells of a blocked goal.
_NEARBY = 8
# More goals than this are not looked at one by one.
_FEW_GOALS = 100


def read_changes(
    extra: Any, avoid: Any, own_cells: Cells, grid: Grid
) -> tuple[Changes, tuple[str, ...]]:
    """`extra` and `avoid` for the kernels, and the files that were read. Arrays are not copied."""
    width, height = grid.placement.width, grid.placement.height
    cells: Sequence[int] = ()
    costs: Sequence[float] = ()
    is_array = type(extra) is np.ndarray and extra.shape == (height, width)
    is_usable = extra is None or (is_array and extra.dtype in _KERNEL_TYPES and extra.flags.aligned)
    if not is_usable and isinstance(extra, Mapping):
        with prefix_errors("extra"):
            cells = [as_cell(point, width, height) for point in extra]
        costs = [_as_cost(*pair, width) for pair in zip(cells, extra.values(), strict=True)]
        extra = None
    elif not is_usable:
        extra = _as_extra_array(extra, grid)
    is_mask = type(avoid) is np.ndarray and avoid.dtype == _BOOL and avoid.shape == (height, width)
    if isinstance(avoid, str) and lacks_tile(grid, avoid):
        # The last monster may be gone.
        avoid = None
    if avoid is None or is_mask:
        return Changes(extra, cells, costs, avoid, EMPTY_CELLS, own_cells), ()
    avoided = places_on(grid, avoid, "avoid", for_one_search=True)
    return Changes(extra, cells, costs, None, avoided.cells, own_cells), avoided.files


def _as_cost(cell: int, cost: Any, width: int) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if cost >= 0:
            return float(cost)
    raise bad_extra_error(point_of(cell, width), cost)


def _as_numbers(value: object, name: str, grid: Grid) -> Array:
    """An argument as a masked array. One that is no array at all gives an array of objects."""
    if not isinstance(value, str):
        value = in_grid_order(classify(value, name, "array"), name, grid.placement)
    try:
        return np.ma.asarray(value)
    except ValueError:
        return np.ma.asarray(None)


def _as_extra_array(extra: Any, grid: Grid) -> Array:
    """Convert lists, masked arrays and rare types. A masked cell has no extra cost."""
    values = _as_numbers(extra, "extra", grid)
    shape = grid.placement.whole.shape
    if values.dtype.kind not in "iuf" or values.shape != shape:
        what = f"is {quoted(extra)}"
        if values.ndim:
            what = f"holds {values.dtype} in the shape {values.shape}"
        raise InputError(
            f"extra {what} (expected a mapping from point to cost, "
            f"or numbers in the grid's shape {shape})"
        )
    dtype = None if values.dtype in _KERNEL_TYPES else np.float64
    return np.require(np.ma.filled(values, 0), dtype, ["A", "E"])


def as_starting_costs(initial: Any, sources: PlaceSet, grid: Grid) -> Floats:
    """A new array with the starting cost of each source cell."""
    cells = sources.cells
    shape = grid.placement.whole.shape
    given = _as_numbers(initial, "initial", grid)
    if given.dtype.kind not in "iuf":
        raise InputError(f"initial is {quoted(initial)} (expected numbers)")
    if given.shape == shape:
        given = given[np.divmod(cells, shape[1])]
    elif given.shape == (sources.total,):
        given = given[sources.all_owners()]
    elif given.shape != ():
        raise InputError(
            f"initial has the shape {given.shape} (expected one number for each of the "
            f"{sources.total:,} sources, or the grid's shape {shape})"
        )
    costs = np.array(np.broadcast_to(np.ma.filled(given.astype(np.float64), np.nan), len(cells)))
    # NaN and -inf are refused. A source at inf is simply never the nearest.
    is_bad = ~(costs > -math.inf) & ~grid.blocked_at(cells)
    if is_bad.any():
        where = sources.label_on(int(sources.owner_of(is_bad.argmax())), grid.placement)
        raise InputError(
            f"initial is {costs[is_bad.argmax()]} at the source {where} (expected a number)"
        )
    return costs


def as_stops(via: PlaceSet, grid: Grid) -> list[PlaceSet]:
    """Each stop as a set of its own. A stop must be one open cell."""
    if via.is_mask:
        raise InputError(f"{via.origin} is a mask, which has no order (expected points)")
    stops = []
    for number, cells in enumerate(via.groups()):
        label = via.label(number, grid.placement.width)
        if len(cells) != 1:
            fault = "covers several cells" if cells else "has no position on the terrain"
            raise InputError(
                f"{via.origin}: {grid.placement.located(label)} {fault} "
                "(expected a point to pass through)"
            )
        stops.append(PlaceSet(via.origin, cells, 1, labels=[label], files=via.files))
        check_open(stops[-1], grid)
    return stops


def explain_failure(engine: Engine, starts: Cells, goals: Cells, changes: Changes | None) -> str:
    """How far a search got that found no route."""
    costs = np.asarray(engine.field(FieldQuery(starts), changes).costs())
    reached = int(np.count_nonzero(costs < math.inf))
    if not isinstance(engine, MemoryEngine):
        return were_reached(reached, "cell")
    width, height, _, _ = engine.grid.placement
    prices = (
        engine.price_moves([goal + dy * width + dx, goal], changes)[0]
        for goal in goals
        for dx, dy in MOVES[: engine.rules.neighbors]
        if is_cell(goal % width + dx, goal // width + dy, width, height)
    )
    if len(goals) <= _FEW_GOALS and not any(price < math.inf for price in prices):
        return f"{were_reached(reached, 'cell')}, and no move enters the goal"
    return were_reached(reached, "cell")


def find_journey(
    engine: Engine,
    places: Sequence[PlaceSet],
    changes: Changes | None,
    closest: bool,
    no_route_error: Callable[[PlaceSet, PlaceSet, Changes | None], NoRouteError],
) -> tuple[Path, tuple[Stop, ...]]:
    """Join a leg between each two places. With `closest`, the last ends as near as it can."""
    width = engine.grid.placement.width
    cells = places[0].cells[:0]
    costs = array("d")
    stops = []
    for starts, goals in pairwise(places):
        if closest and goals is places[-1]:
            leg: Path | None = _closest_path(engine, starts.cells, goals.cells, changes)
        else:
            leg = engine.route(starts.cells, goals.cells, changes)
        if leg is None:
            raise no_route_error(starts, goals, changes)
        if closest and not (np.asarray(goals.cells) == leg[0][-1]).any():
            goals = PlaceSet(goals.origin, leg[0][-1:], 1)
        leg_cells, leg_costs = leg
        if cells:
            so_far = costs[-1]
            cells = join_cells([cells, leg_cells[1:]])
            costs.extend(so_far + cost for cost in leg_costs[1:])
        else:
            cells, costs = leg
            stops.append(Stop(0, starts.label_at(cells[:1], width)))
        stops.append(Stop(len(cells) - 1, goals.label_at(cells[-1:], width)))
    return (cells, costs), tuple(stops)


def _closest_path(engine: Engine, starts: Cells, goals: Cells, changes: Changes | None) -> Path:
    """The route to a goal, or else to the reachable cell nearest to one in a straight line."""
    grid = engine.grid
    width = grid.placement.width
    goal_ys, goal_xs = np.divmod(goals, width, dtype=np.int64)

    def closest_in(costs: WindowedArray, windows: Iterable[Window]) -> Cells:
        found = []
        for window in windows:
            is_reached = costs[window.slices] < np.inf
            metres, xs, ys = closest_cells(grid.runs, is_reached, window, goal_xs, goal_ys)
            found.append((metres, ys * width + xs))
        least = min(metres for metres, _ in found)
        cells = np.concatenate([some for metres, some in found if metres <= least * TIE])
        # Goals that are off the Earth are near nothing.
        return to_cells(cells, starts.typecode) or starts

    if len(goals) > _FEW_GOALS and isinstance(engine, MemoryEngine):
        # So many goals give A* no direction, and the search that fails has all the costs.
        windows = [grid.placement.whole]
        return engine.route_or_else(starts, goals, changes, partial(closest_in, windows=windows))
    near = goals
    if len(goals) == 1 and not grid.has_open(goals):
        # No cell is nearer than these, so a route to any of them is the answer.
        metres = _NEARBY * min(grid.runs.size_in(grid.placement.whole))
        near = array(goals.typecode, nearest_open(goals[0], grid, metres))
    if grid.has_open(near) and (path := engine.route(starts, near, changes)):
        return path
    tree = engine.field(FieldQuery(starts), changes)
    ends = closest_in(tree.costs(), tree.windows())
    del tree
    path = engine.route(starts, ends, changes)
    assert path is not None
    return path
