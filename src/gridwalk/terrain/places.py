"""Places (a point, many points, or a mask) as the numbers of cells: y * width + x."""

from array import array
from collections.abc import Iterable, Mapping, Set
from typing import Any, TypeAlias

import numpy as np

from gridwalk.arrays import Cells, Floats, Mask
from gridwalk.errors import InputError, quoted
from gridwalk.geometry import Point, as_cell

# One point, any iterable of points, or a boolean mask of the grid's shape.
Places: TypeAlias = Any
_CELLS_AT_ONCE = 1 << 20


def point_of(cell: int, width: int) -> Point:
    return Point(cell % width, cell // width)


def any_open(cells: Cells, blocked: Mask) -> bool:
    # The first cell nearly always settles it.
    return bool(cells) and not (blocked.item(cells[0]) and blocked.take(cells).all())


def as_cells(places: Places, width: int, height: int, name: str) -> Cells:
    if type(places) in (tuple, Point) and len(places) == 2:
        x, y = places
        if type(x) is int and type(y) is int and 0 <= x < width and 0 <= y < height:
            return array("i", (y * width + x,))
    try:
        return _as_cells(places, width, height)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _as_cells(places: Places, width: int, height: int) -> Cells:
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
                return _from_numbers(places.astype(np.int64) @ (1, width))
        points = places.tolist()
    else:
        points = list(places)
    if points and not isinstance(points[0], Iterable):
        points = [places if isinstance(places, Set | Mapping) else tuple(points)]
    elif points and _is_row_of_booleans(points[0]) and all(map(_is_row_of_booleans, points)):
        if len({len(row) for row in points}) == 1:
            return _from_mask(np.array(points), width, height)
    return array("i", (as_cell(point, width, height) for point in points))


def _is_row_of_booleans(row: Any) -> bool:
    is_row = isinstance(row, list | tuple) or getattr(row, "ndim", 0) == 1
    return is_row and all(isinstance(value, bool | np.bool_) for value in row)


def _from_mask(mask: Any, width: int, height: int) -> Cells:
    if mask.shape != (height, width):
        raise InputError(f"this mask has the shape {mask.shape} (expected {(height, width)})")
    # In bands, so that a huge mask does not keep Ctrl-C waiting.
    cells, rows = array("i"), max(1, _CELLS_AT_ONCE // width)
    for y in range(0, height, rows):
        cells += _from_numbers(np.flatnonzero(np.ma.filled(mask[y : y + rows], False)) + y * width)
    return cells


def _from_numbers(cells: Any) -> Cells:
    return array("i", cells.astype(np.intc).tobytes())


def as_starting_costs(initial: Any, cells: Cells, blocked: Mask) -> Floats:
    """A new array with a cost for each source: as listed, or read from a grid at the sources."""
    try:
        given = np.ma.asarray(initial)
    except ValueError:
        given = np.ma.asarray(None)
    if given.dtype.kind not in "iuf":
        raise InputError(f"initial is {quoted(initial)} (expected numbers)")
    if given.shape == blocked.shape:
        given = given[np.divmod(cells, blocked.shape[1])]
    elif given.shape not in ((), (len(cells),)):
        raise InputError(
            f"initial has the shape {given.shape} (expected one number for each of the "
            f"{len(cells):,} sources, or the grid's shape {blocked.shape})"
        )
    costs = np.array(np.broadcast_to(np.ma.filled(given.astype(np.float64), np.nan), len(cells)))
    # A source at inf is simply never the nearest.
    if (bad := ~(costs > -np.inf) & ~blocked.take(cells)).any():
        where = tuple(point_of(cells[bad.argmax()], blocked.shape[1]))
        raise InputError(
            f"initial is {costs[bad.argmax()]} at the source {where} (expected a number)"
        )
    return costs
