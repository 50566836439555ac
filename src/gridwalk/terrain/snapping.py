"""Places on a terrain: reading them, snapping them to open cells, and reporting those left out."""

import math
import os
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from gridwalk.arrays import Array, Floats, Located, Mask, distinct_pairs, located, to_cells
from gridwalk.errors import InputError, argument, warn
from gridwalk.geo.coordinates import Coordinates
from gridwalk.geo.distances import Runs
from gridwalk.geo.nearest import TIE
from gridwalk.geo.relief import AROUND_X, AROUND_Y
from gridwalk.geo.window import Window
from gridwalk.geometry import point_of
from gridwalk.humanize import MOST_LISTED, short_list
from gridwalk.io.classify import names_file
from gridwalk.io.warnings import warn_of_unplaced
from gridwalk.native.interrupts import report
from gridwalk.places.cells import PlaceSet
from gridwalk.places.places import Places
from gridwalk.places.reading import Part, read_part
from gridwalk.terrain.grid import PAGE_MARGIN, Grid
from gridwalk.terrain.reader import options_of

# The search for an open cell begins within this many cells.
_FIRST_RADIUS = 4
# A terrain on the disk cannot read a wide window in one piece.
_WINDOW_SIDE = 512


def read_places(
    grid: Grid, sources: Iterable[object], name: str, coordinates: Coordinates | None = None
) -> Places:
    """Read the sources of the argument `name`, in order."""
    parts: list[Part] = []
    for source in sources:
        if not isinstance(source, Places):
            options = options_of(grid)
            parts.append(
                read_part(source, name, grid.placement, options, grid.letters, coordinates)
            )
        elif source._placement == grid.placement:
            parts += source._parts
        else:
            raise InputError(
                f"{name}: these places were read for {source._placement.describe()}, but the "
                f"terrain has {grid.placement.describe()} (expected its own terrain.places)"
            )
    return Places(name, parts, grid.placement)


def sources_in(places: object) -> Iterable[object]:
    """A list of points is one source of places, but a list of files or GeoDataFrames is several."""
    if isinstance(places, list | tuple):
        for kind in set(map(type, places)):
            if issubclass(kind, str | os.PathLike | Places) or hasattr(kind, "crs"):
                return places
    return [places]


def places_on(
    grid: Grid, places: object, name: str, snap: float | None = 0, *, for_one_search: bool = False
) -> PlaceSet:
    """The cells of the argument `name`, with its blocked places moved as a router's `snap` says.

    For one search, a cell that several features share may be listed for only the first.
    """
    if not isinstance(places, PlaceSet):
        name = places._origin if isinstance(places, Places) else name
        found = read_places(grid, sources_in(places), name)
        places = found._with_cells(grid.blocked_at if for_one_search else None)
    if grid.has_barriers and places.positions is not None:
        points = _points_of(places, grid.placement.width)
        cells = on_own_side(np.array(places.cells, np.int64), points, grid)
        places = places._replace(cells=to_cells(cells, places.cells.typecode))
    if not (snap == 0 or places.is_mask or (snap is None and places.positions is None)):
        places = _moved_to_open_cells(places, grid, snap)
    if grid.has_roads and not np.isnan(points := _points_of(places, grid.placement.width)).all():
        return places._replace(cells=located(places.cells, points))
    return places


def _points_of(places: PlaceSet, width: int) -> Floats:
    """For each cell, the position of its place if that is one point in or beside it, or NaN."""
    points = np.full((len(places.cells), 2), np.nan)
    if places.positions is not None:
        owners = places.all_owners()
        is_point = places.are_points & (np.bincount(owners, minlength=places.total) == 1)
        points[is_point[owners]] = places.positions[owners[is_point[owners]]] - 0.5
        centres = np.stack(np.divmod(places.cells, width)[::-1], axis=1)
        points[np.abs(points - centres).max(axis=1) > 1.5] = np.nan
    return points


def on_own_side(cells: Array, points: Floats, grid: Grid) -> Array:
    """For each point, the nearest open cell around its own that no barrier hides, or else its own.

    The centre of the cell (x, y) is at (x, y). A cell whose point is NaN stays.
    """
    cells, width = cells.copy(), grid.placement.width
    known = np.flatnonzero(~np.isnan(points[:, 0]))
    for window, some in grid.pages_holding(cells[known], PAGE_MARGIN):
        part, some = grid.load(window), known[some]
        if part.lines is None:
            continue
        centres = np.stack(np.divmod(cells[some], width)[::-1], axis=1)
        is_hidden = part.lines.barriers.are_crossed(points[some], centres)
        some, (xs, ys) = some[is_hidden], centres[is_hidden].T
        columns, rows = np.add.outer(xs, AROUND_X), np.add.outer(ys, AROUND_Y)
        is_open = window.holds(columns, rows)
        is_open[is_open] = ~part.blocked[rows[is_open] - window.top, columns[is_open] - window.left]
        around = np.stack([columns.ravel(), rows.ravel()], axis=1)
        is_open &= ~part.lines.barriers.are_crossed(points[some].repeat(9, 0), around).reshape(
            -1, 9
        )
        offsets = (points[some] - centres[is_hidden]).T[..., np.newaxis]
        nearest = nearest_neighbours(grid.runs, xs, ys, is_open, *offsets).argmax(axis=1)
        cells[some] += np.where(is_open.any(axis=1), (AROUND_Y * width + AROUND_X)[nearest], 0)
    return cells


def _moved_to_open_cells(places: PlaceSet, grid: Grid, snap: float | None) -> PlaceSet:
    is_blocked = grid.blocked_at(places.cells)
    if not is_blocked.any():
        return places
    cells, owners = np.array(places.cells, np.int64), places.all_owners()
    is_point = np.broadcast_to(places.are_points, places.total)[owners]
    if places.positions is not None:
        has_open = np.bincount(owners[~is_blocked], minlength=places.total) > 0
        is_located = ~np.isnan(places.positions[owners, 0])
        moving = np.flatnonzero(is_blocked & is_located & (is_point | ~has_open[owners]))
        cells[moving] = _open_neighbours(cells[moving], places.positions[owners[moving]], grid)
    for index in np.flatnonzero(is_point & grid.blocked_at(cells)).tolist() if snap else ():
        cells[index] = min(nearest_open(int(cells[index]), grid, snap or 0), default=cells[index])
    if places.owners is None:
        return places._replace(cells=to_cells(cells, places.cells.typecode))
    cells, owners = distinct_pairs(cells, owners)
    return places._replace(cells=to_cells(cells, places.cells.typecode), owners=owners)


def _open_neighbours(cells: Array, positions: Floats, grid: Grid) -> Array:
    """For each blocked cell, the open neighbour that is nearest to its position, or else itself."""
    width, height, _, _ = grid.placement
    ys, xs = np.divmod(cells, width)
    columns, rows = np.add.outer(xs, AROUND_X), np.add.outer(ys, AROUND_Y)
    around = rows * width + columns
    is_open = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    is_open[is_open] = ~grid.blocked_at(around[is_open])
    offsets = positions - np.stack([xs, ys], axis=1) - 0.5
    # A place of several cells has its position in only one of them.
    offsets[np.abs(offsets).max(axis=1) > 0.5] = 0
    nearest = nearest_neighbours(grid.runs, xs, ys, is_open, *offsets.T[..., np.newaxis])
    return np.where(
        is_open.any(axis=1), around[np.arange(len(cells)), nearest.argmax(axis=1)], cells
    )


def nearest_neighbours(
    runs: Runs, xs: Array, ys: Array, is_open: Mask, across: Any = 0, down: Any = 0
) -> Mask:
    """Of the nine cells around each of some, the open ones that are equally nearest to a point.

    That point lies `across` and `down` from the middle cell's centre.
    """
    metric = runs.metric(xs[:, np.newaxis], ys[:, np.newaxis])
    dx, dy = AROUND_X - across, AROUND_Y - down
    squares = metric.across_squared * dx**2 + 2 * metric.product * dx * dy
    squares = np.where(is_open, np.nan_to_num(squares + metric.down_squared * dy**2), np.inf)
    return np.asarray(is_open & (squares <= squares.min(axis=1, keepdims=True) * TIE))


def lacks_tile(grid: Grid, text: str) -> bool:
    """Whether some text stands for a tile of this map, but no cell has that tile."""
    if grid.letters is None or len(text) != 1 or names_file(text):
        return False
    return not (grid.letters == ord(text)).any()


def nearest_open(cell: int, grid: Grid, metres: float) -> list[int]:
    """The open cells that are equally nearest to a cell, if they are within `metres`."""
    whole = grid.placement.whole
    x, y = point_of(cell, whole.width)
    centre = grid.runs.centres(x, y)
    metric = grid.runs.metric(x, y)
    # The area of a sheared cell tells how many columns and rows a circle spans.
    across, down, area = (
        math.sqrt(metric.across_squared),
        math.sqrt(metric.down_squared),
        metric.area,
    )
    if not area > 0:
        return []
    # The search widens step by step, so that a generous bound costs nothing.
    radius = _FIRST_RADIUS * max(across, down)
    while True:
        radius = min(radius, metres)
        columns, rows = (int(min(radius * side / area + 1e-6, 2**31)) for side in (down, across))
        window = (
            Window(x - columns, y - rows, 2 * columns + 1, 2 * rows + 1).overlap(whole) or whole
        )
        found: list[tuple[float, int]] = []
        for square in window.squares(_WINDOW_SIDE):
            report(0, 0)
            ys, xs = np.nonzero(~grid.blocked_in(square))
            ys, xs = ys + square.top, xs + square.left
            distances = np.linalg.norm(grid.runs.centres(xs, ys) - centre, axis=-1)
            is_nearest = distances <= distances.min(initial=math.inf) * TIE
            found += zip(
                distances[is_nearest], (ys * whole.width + xs)[is_nearest].tolist(), strict=True
            )
        least = min(found, default=(math.inf,))[0]
        if found and least <= (metres if window == whole else radius):
            return [cell for distance, cell in found if distance <= least * TIE]
        if radius >= metres or window == whole:
            return []
        radius *= 4


def check_open(places: PlaceSet, grid: Grid, needs_one: bool = True) -> None:
    """Warn of the places that are passed over. With `needs_one`, having none left is an error."""
    if places.is_mask and grid.has_open(places.cells):
        return
    owners = places.all_owners()
    has_cell = np.bincount(owners, minlength=places.total) > 0
    has_open = np.bincount(owners[~grid.blocked_at(places.cells)], minlength=places.total) > 0
    blocked = np.flatnonzero(has_cell & ~has_open)
    hint = ""
    if np.broadcast_to(places.are_points, places.total)[blocked].any() and grid.has_metres:
        hint = f"; {argument('snap')} moves a point to an open cell nearby"
    if needs_one and not has_open.any():
        what = f"all {places.total:,} places are blocked" if places.total else "there is none"
        if places.total == 1:
            what = f"{places.label_on(0, grid.placement)} is blocked"
        if not has_cell.all():
            what += " or outside the terrain"
        if places.cells and (obstacle := grid.obstacle_at(places.cells[0])):
            what += f": {'' if places.total == 1 else 'as for the first, '}{obstacle}"
        raise InputError(f"{places.origin}: {what} (expected at least one open cell{hint})")
    if places.is_mask:
        return
    if len(blocked):
        labels = [
            places.label_on(place, grid.placement) for place in blocked[:MOST_LISTED].tolist()
        ]
        state = "is blocked, and was" if len(blocked) == 1 else "are blocked, and were"
        warn(f"{places.origin}: {short_list(labels, len(blocked))} {state} passed over{hint}")
    lacks_position = np.broadcast_to(places.lacks_position, places.total)
    is_outside = ~(has_cell | lacks_position | places.is_vacant)
    warn_of_unplaced(
        places.origin, is_outside, lacks_position, lambda n: places.label_on(n, grid.placement)
    )


def warn_of_shared_cells(sources: PlaceSet, initial: Array | None, grid: Grid) -> None:
    """Warn of each source that is nearest to nothing, because others have all its cells."""
    # A shared cell goes to the source with the lowest starting cost, and then to the first.
    order = np.arange(len(sources.cells)) if initial is None else initial.argsort(kind="stable")
    order = order[~grid.blocked_at(sources.cells)[order]]
    cells, owners = np.asarray(sources.cells)[order], sources.all_owners()[order]
    if isinstance(sources.cells, Located):
        # Among roads, two points in one cell each have their own way to them.
        cells = np.column_stack([cells, np.nan_to_num(sources.cells.details[order])])
    _, firsts, inverse = np.unique(cells, return_index=True, return_inverse=True, axis=0)
    hidden = np.setdiff1d(owners, owners[firsts])
    if len(hidden):
        label = partial(sources.label_on, placement=grid.placement)
        pairs = []
        for source in hidden[:MOST_LISTED].tolist():
            other = int(owners[firsts[inverse[np.argmax(owners == source)]]])
            pairs.append(f"{label(source)} (in the cell of {label(other)})")
        warn(
            f"{sources.origin}: nothing is nearest to {short_list(pairs, len(hidden))}, since a "
            "cell has only one nearest place (join such places into one, or use smaller cells)"
        )
