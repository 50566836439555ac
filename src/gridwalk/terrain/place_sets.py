"""Places of every kind, with their names: points, masks, and features of many cells each."""

import math
import os
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array, Cells, Floats
from gridwalk.errors import InputError, argument, quoted, warn
from gridwalk.formats.rasters.labelled import is_labelled
from gridwalk.formats.vectors.reading import is_vector, read_features
from gridwalk.geo.burning import distinct_pairs
from gridwalk.geo.window import Window
from gridwalk.humanize import MOST_LISTED, some_of
from gridwalk.native.interrupts import report
from gridwalk.pictures.scenes import Spots
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.overlays import in_cell_order, lay_features, refuse_apart
from gridwalk.terrain.places import as_cells, cell_type, from_numbers, is_mask, point_of

# Up to this many lines and areas are quicker to burn one at a time than all together.
_FEW_FEATURES = 200
_FIRST_REACH = 4
# A terrain on the disk cannot read a wide window in one piece.
_SQUARE = 512


class PlaceSet(NamedTuple):
    # What messages call them all: an argument, a flag or a file.
    origin: str
    cells: Cells
    total: int
    # The place of each cell, in rising order. Without this, each cell is a place.
    owners: Array | None = None
    # Each place's name, and what messages call one that has none.
    names: Sequence[str | None] | None = None
    labels: Sequence[str] | None = None
    # Which places may be snapped. A mask's cells may not, and are passed over in silence.
    are_points: Array | bool = True
    is_mask: bool = False

    def owner_of(self, indices: Any) -> Any:
        """The places of the cells at these indices."""
        return indices if self.owners is None else self.owners[indices]

    def groups(self) -> list[Cells]:
        """The cells of each place."""
        ends = np.searchsorted(self.owner_of(np.arange(len(self.cells))), np.arange(self.total + 1))
        return [self.cells[start:stop] for start, stop in pairwise(ends.tolist())]

    def name(self, place: int) -> str:
        """For tables: its name, else its number."""
        return (self.names[place] if self.names else None) or str(place)

    def label(self, place: int, width: int) -> str:
        """For people: its name, else its position as it was given."""
        if self.names and self.names[place]:
            return str(self.names[place])
        if self.labels is not None:
            return self.labels[place]
        return (
            str(tuple(point_of(self.cells[place], width)))
            if self.owners is None
            else f"feature {place}"
        )

    def label_at(self, cell: int, width: int) -> str:
        return self.label(int(self.owner_of(self.cells.index(cell))), width)

    def describe(self, width: int, plural: str) -> str:
        return self.label(0, width) if self.total == 1 else f"any of the {self.total:,} {plural}"


def read_places(places: Any, grid: Grid, name: str, may_share: bool = True) -> PlaceSet:
    """Unless features `may_share` cells, a shared cell may be listed for only the first of them."""
    if isinstance(places, PlaceSet):
        return places
    if isinstance(places, os.PathLike) or is_vector(places) or _is_file_name(places):
        return _from_features(places, grid, name, may_share)
    if is_labelled(places) and is_mask(places):
        places = in_cell_order(places, grid.placement, name)
    cells = as_cells(places, grid.placement.width, grid.placement.height, name)
    return PlaceSet(
        name, cells, len(cells), are_points=not (masked := is_mask(places)), is_mask=masked
    )


def _is_file_name(places: object) -> bool:
    return isinstance(places, str) and "." in places[1:-1] and places[-1].isalpha()


def _from_features(source: Any, grid: Grid, name: str, may_share: bool) -> PlaceSet:
    features = read_features(source, name, grid.placement.crs)
    shapes = lay_features(features, grid.placement)
    are_points = shapes.are_points()
    if may_share or np.count_nonzero(~are_points) <= _FEW_FEATURES:
        cells, owners = shapes.cells()
    else:
        cells, owners = shapes.first_cells()
        is_hidden = np.bincount(owners[~grid.blocked_at(cells)], minlength=shapes.count) == 0
        more_cells, more_owners = shapes.cells(is_hidden)
        cells, owners = distinct_pairs(np.append(cells, more_cells), np.append(owners, more_owners))
    if not len(cells):
        raise refuse_apart(features, grid.placement)
    return PlaceSet(
        features.name,
        from_numbers(cells, cell_type(*grid.placement[:2])),
        shapes.count,
        owners,
        features.names(),
        None,
        are_points,
    )


def join_places(origin: str, parts: Sequence[PlaceSet], width: int) -> PlaceSet:
    """Several sets as one, numbered on from each other."""
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0, *(part.total for part in parts)])
    owners = [
        part.owner_of(np.arange(len(part.cells))) + first
        for part, first in zip(parts, firsts, strict=False)
    ]
    return PlaceSet(
        origin,
        from_numbers(np.concatenate([part.cells for part in parts]), parts[0].cells.typecode),
        int(firsts[-1]),
        np.concatenate(owners),
        [name for part in parts for name in part.names or [None] * part.total],
        [part.label(place, width) for part in parts for place in range(part.total)],
        np.concatenate([np.broadcast_to(part.are_points, part.total) for part in parts]),
    )


def snapped(places: PlaceSet, grid: Grid, metres: float) -> PlaceSet:
    """The same places, with each point on a blocked cell moved to the nearest open one in reach."""
    if not metres or places.is_mask:
        return places
    may_move = np.broadcast_to(places.are_points, places.total)[
        places.owner_of(np.arange(len(places.cells)))
    ]
    cells = places.cells[:]
    for index in np.flatnonzero(may_move & grid.blocked_at(cells)).tolist():
        cells[index] = _nearest_open(cells[index], grid, metres)
    return places._replace(cells=cells)


def _nearest_open(cell: int, grid: Grid, metres: float) -> int:
    x, y = point_of(cell, grid.placement.width)
    across, _, down = grid.runs[y if len(grid.runs) > 1 else 0, :3]

    def nearest_in(square: Window) -> tuple[float, int]:
        report(0, 0)
        ys, xs = np.ogrid[square.slices]
        distances = np.where(
            grid.blocked_in(square), np.inf, np.hypot((xs - x) * across, (ys - y) * down)
        )
        row, column = divmod(int(distances.argmin()), square.width)
        found = (square.top + row) * grid.placement.width + square.left + column
        return distances[row, column], found

    # The search widens step by step, so that a generous bound costs nothing.
    reach = _FIRST_REACH * max(across, down)
    while True:
        reach = min(reach, metres)
        columns, rows = (int(min(reach / size, 2**31)) for size in (across, down))
        window = Window(x - columns, y - rows, 2 * columns + 1, 2 * rows + 1).overlap(
            grid.placement.whole
        )
        assert window is not None
        distance, nearest = min(map(nearest_in, window.squares(_SQUARE)))
        is_all = window == grid.placement.whole
        if distance <= (metres if is_all else reach) and distance < np.inf:
            return nearest
        if reach >= metres or is_all:
            return cell
        reach *= 4


def passed_over(places: PlaceSet, grid: Grid) -> tuple[Array, Array]:
    """The places that have only blocked cells, and those that have no cell at all."""
    owners = places.owner_of(np.arange(len(places.cells)))
    has_cell, has_open = (
        np.bincount(some, minlength=places.total) > 0
        for some in (owners, owners[~grid.blocked_at(places.cells)])
    )
    return np.flatnonzero(has_cell & ~has_open), np.flatnonzero(~has_cell)


def check_open(places: PlaceSet, grid: Grid, needs_one: bool = True) -> None:
    """Warn of the places that are passed over. With `needs_one`, having none left is an error."""
    if places.is_mask and places.cells and not grid.blocked_at(places.cells).all():
        return
    blocked, outside = passed_over(places, grid)
    width = grid.placement.width
    hint = ""
    if np.broadcast_to(places.are_points, places.total)[blocked].any() and grid.has_metres:
        hint = f"; {argument('snap')} moves a point to an open cell nearby"
    if needs_one and len(blocked) + len(outside) == places.total:
        what = f"all {places.total:,} places are blocked" if places.total else "there is none"
        if places.total == 1:
            what = f"{places.label(0, width)} is blocked"
        what += " or outside the terrain" if len(outside) else ""
        raise InputError(f"{places.origin}: {what} (expected at least one open cell{hint})")
    for some, cause in (blocked, "blocked"), (outside, "outside the terrain"):
        if len(some) and not places.is_mask:
            listed = some_of(
                [places.label(place, width) for place in some[:MOST_LISTED].tolist()], len(some)
            )
            state = f"is {cause}, and was" if len(some) == 1 else f"are {cause}, and were"
            warn(
                f"{places.origin}: {listed} {state} passed over{hint if cause == 'blocked' else ''}"
            )


def as_starting_costs(initial: Any, places: PlaceSet, grid: Grid) -> Floats:
    """A new array with a cost for each of the sources' cells: by source, or read from a grid."""
    cells, shape = places.cells, grid.placement.whole.shape
    try:
        given = np.ma.asarray(in_cell_order(initial, grid.placement, "initial"))
    except InputError:
        raise
    except ValueError:
        given = np.ma.asarray(None)
    if given.dtype.kind not in "iuf":
        raise InputError(f"initial is {quoted(initial)} (expected numbers)")
    if given.shape == shape:
        given = given[np.divmod(cells, shape[1])]
    elif given.shape == (places.total,):
        given = given[places.owner_of(slice(None))]
    elif given.shape != ():
        raise InputError(
            f"initial has the shape {given.shape} (expected one number for each of the "
            f"{places.total:,} sources, or the grid's shape {shape})"
        )
    costs = np.array(np.broadcast_to(np.ma.filled(given.astype(np.float64), np.nan), len(cells)))
    # A source at inf is simply never the nearest.
    if (bad := ~(costs > -math.inf) & ~grid.blocked_at(cells)).any():
        where = places.label(int(places.owner_of(bad.argmax())), shape[1])
        raise InputError(
            f"initial is {costs[bad.argmax()]} at the source {where} (expected a number)"
        )
    return costs


def spots_of(places: PlaceSet, grid: Grid) -> Spots:
    """The open cells of some places, to be drawn."""
    shown = np.flatnonzero(~grid.blocked_at(places.cells))
    ys, xs = np.divmod(np.take(places.cells, shown), grid.placement.width)
    # A mask is one area.
    return Spots(
        xs, ys, np.zeros_like(shown) if places.is_mask else places.owner_of(shown), places.names
    )
