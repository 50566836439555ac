"""Places as the searches take them: numbered sets of cells. A cell's number is y * width + x."""

from array import array
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array, Cells, Located, cell_typecode, to_cells
from gridwalk.errors import InputError, printable, quoted
from gridwalk.geo.placement import CellLabel, Placement
from gridwalk.geo.window import Window
from gridwalk.geometry import Point, as_cell, point_of

_CELLS_AT_ONCE = 1 << 20


class PlaceSet(NamedTuple):
    """Numbered places, each made of any number of cells."""

    # Messages call the whole set by this name: an argument's, a flag's or a file's.
    origin: str
    cells: Cells
    total: int
    # The number of the place that each cell belongs to, in rising order. None if each cell is one.
    owners: Array | None = None
    names: Sequence[str | None] | None = None
    # Messages use these for places that have no name.
    labels: Sequence[str] | None = None
    # Whether each place, or every place, is a point. Only points may be snapped.
    are_points: Array | bool = True
    # The blocked cells of a mask are passed over without a warning.
    is_mask: bool = False
    # No result may overwrite these files.
    files: tuple[str, ...] = ()
    # Whether each place, or every place, was given without a position.
    lacks_position: Array | bool = False
    # The column and the row of each place, with their fractions. NaN for one given as a cell.
    positions: Array | None = None
    # Whether each number is vacant, because its place was removed on purpose.
    is_vacant: Array | bool = False
    # The names of the user's layers, for a legend.
    layer_names: tuple[str, ...] = ()

    def owner_of(self, indices: Any) -> Any:
        """The places of the cells at these indices."""
        return indices if self.owners is None else self.owners[indices]

    def all_owners(self) -> Array:
        return np.arange(len(self.cells)) if self.owners is None else self.owners

    def groups(self) -> list[Cells]:
        """The cells of each place."""
        ends = np.searchsorted(self.all_owners(), np.arange(self.total + 1))
        return [self.cells[start:stop] for start, stop in pairwise(ends.tolist())]

    def name(self, place: int) -> str:
        """What tables call a place: its name, or else its number."""
        name = self.names[place] if self.names else None
        return name or str(place)

    def label(self, place: int, width: int) -> str:
        """What messages call a place: its name, or else its position as it was given."""
        if self.names and self.names[place]:
            return printable(str(self.names[place]))
        if self.labels is not None:
            return self.labels[place]
        if self.owners is None:
            return CellLabel(tuple(point_of(self.cells[place], width)))
        return f"feature {place}"

    def label_on(self, place: int, placement: Placement) -> str:
        """The label, in which a cell has its longitude and latitude."""
        return placement.located(self.label(place, placement.width))

    def owner_at(self, end: Cells) -> int:
        """The first place at a path's end, which is given as a slice of one cell."""
        if isinstance(self.cells, Located) and isinstance(end, Located):
            # The path may end on a road, in the next cell. Any others in its cell stand apart.
            gaps = np.abs(self.cells.details - end.details[:, :2]).max(axis=1)
            gaps = np.where(np.asarray(self.cells) == end[0], np.fmin(gaps, 1), gaps + 1)
            return int(self.owner_of(np.nan_to_num(gaps, nan=np.inf).argmin()))
        return int(self.owner_of(self.cells.index(end[0])))

    def label_at(self, end: Cells, width: int) -> str:
        return self.label(self.owner_at(end), width)

    def describe(self, placement: Placement, plural: str) -> str:
        if self.total == 1:
            return self.label_on(0, placement)
        return f"any of the {self.total:,} {plural}"


def join_places(origin: str, parts: Sequence[PlaceSet], width: int) -> PlaceSet:
    """Several sets as one, in which the places are numbered consecutively."""
    if len(parts) == 1:
        return parts[0]
    total = 0
    owners = []
    for part in parts:
        owners.append(part.all_owners() + total)
        total += part.total
    names = [part.layer_names for part in parts]
    return PlaceSet(
        origin,
        to_cells(np.concatenate([part.cells for part in parts]), parts[0].cells.typecode),
        total,
        np.concatenate(owners),
        names=[name for part in parts for name in part.names or [None] * part.total],
        labels=[part.label(place, width) for part in parts for place in range(part.total)],
        are_points=np.concatenate([np.broadcast_to(part.are_points, part.total) for part in parts]),
        files=tuple(file for part in parts for file in part.files),
        layer_names=sum(names, ()) if all(names) else (),
        lacks_position=np.concatenate([np.broadcast_to(p.lacks_position, p.total) for p in parts]),
        positions=np.concatenate(
            [np.full((p.total, 2), np.nan) if p.positions is None else p.positions for p in parts]
        ),
    )


def plain_cell(place: Any, width: int, height: int) -> int | None:
    """The cell of a tuple of two ints inside the grid, or else None. This is the fast path."""
    if type(place) in (tuple, Point) and len(place) == 2:
        x, y = place
        if type(x) is int and type(y) is int and 0 <= x < width and 0 <= y < height:
            return y * width + x
    return None


def as_cells(places: Any, width: int, height: int, name: str) -> Cells:
    """The cells of a point, of several points, or of a mask."""
    cell = plain_cell(places, width, height)
    if cell is not None:
        return array(cell_typecode(width, height), (cell,))
    try:
        return _as_cells(places, width, height)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _as_cells(places: Any, width: int, height: int) -> Cells:
    typecode = cell_typecode(width, height)
    if hasattr(places, "__array__") and not isinstance(places, np.ndarray):
        places = np.asarray(places)
    is_scalar = not isinstance(places, Iterable) or getattr(places, "ndim", 1) == 0
    if is_scalar or isinstance(places, str | bytes):
        raise InputError(f"{quoted(places)} is not a place (expected a point, points or a mask)")
    if isinstance(places, np.ndarray):
        if places.dtype == bool:
            return _from_mask(places, width, height)
        if places.ndim > 2 or (places.ndim == 2 and places.shape[1] != 2):
            raise InputError(
                f"this array of {places.dtype} has the shape {places.shape} "
                "(expected (n, 2) for points, or booleans for a mask)"
            )
        if type(places) is np.ndarray and places.ndim == 2 and places.dtype.kind in "iu":
            if ((places >= 0) & (places < (width, height))).all():
                xs, ys = places.astype(np.int64).T
                return to_cells(ys * width + xs, typecode)
        points = places.tolist()
    else:
        points = list(places)
    if points and not isinstance(points[0], Iterable):
        # These are the two numbers of a single point. A set has no order, so `as_cell` refuses it.
        points = [places if isinstance(places, Set | Mapping) else tuple(points)]
    elif is_mask(points) and len({len(row) for row in points}) == 1:
        return _from_mask(np.array(points), width, height)
    return array(typecode, (as_cell(point, width, height) for point in points))


def is_mask(places: Any) -> bool:
    if hasattr(places, "dtype"):
        return bool(places.dtype == bool)
    return (
        isinstance(places, list | tuple) and bool(places) and all(map(_is_row_of_booleans, places))
    )


def _is_row_of_booleans(row: Any) -> bool:
    is_row = isinstance(row, list | tuple) or getattr(row, "ndim", 0) == 1
    return is_row and all(isinstance(value, bool | np.bool_) for value in row)


def _from_mask(mask: Array, width: int, height: int) -> Cells:
    if mask.shape != (height, width):
        raise InputError(f"this mask has the shape {mask.shape} (expected {(height, width)})")
    cells = array(cell_typecode(width, height))
    # The mask is read in strips, so that a huge one does not keep Ctrl-C waiting.
    for strip in Window(0, 0, width, height).strips(_CELLS_AT_ONCE):
        chosen = np.flatnonzero(np.ma.filled(mask[strip.slices], False))
        cells += to_cells(chosen + strip.top * width, cells.typecode)
    return cells
