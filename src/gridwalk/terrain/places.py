"""Places (a point, many points, or a mask) as the numbers of cells: y * width + x."""

from array import array
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from gridwalk.arrays import Cells, Mask
from gridwalk.errors import InputError, quoted
from gridwalk.geometry import Point, as_cell

_CELLS_AT_ONCE = 1 << 20


def point_of(cell: int, width: int) -> Point:
    return Point(cell % width, cell // width)


def open_cell(place: Any, blocked: Mask) -> "Cells | None":
    """The one cell of a plain point that is open; None for any other place."""
    if type(place) in (tuple, Point) and len(place) == 2:
        (x, y), (height, width) = place, blocked.shape
        if type(x) is int and type(y) is int and 0 <= x < width and 0 <= y < height:
            if not blocked.item(cell := y * width + x):
                return array("i", (cell,))
    return None


def as_cells(places: Any, width: int, height: int, name: str) -> Cells:
    if type(places) in (tuple, Point) and len(places) == 2:
        x, y = places
        if type(x) is int and type(y) is int and 0 <= x < width and 0 <= y < height:
            return array(cell_type(width, height), (y * width + x,))
    try:
        return _as_cells(places, width, height)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _as_cells(places: Any, width: int, height: int) -> Cells:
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
                return from_numbers(places.astype(np.int64) @ (1, width), cell_type(width, height))
        points = places.tolist()
    else:
        points = list(places)
    if points and not isinstance(points[0], Iterable):
        points = [places if isinstance(places, Set | Mapping) else tuple(points)]
    elif points and _is_row_of_booleans(points[0]) and all(map(_is_row_of_booleans, points)):
        if len({len(row) for row in points}) == 1:
            return _from_mask(np.array(points), width, height)
    return array(cell_type(width, height), (as_cell(point, width, height) for point in points))


def is_mask(places: Any) -> bool:
    """Whether places that `as_cells` has accepted were a mask."""
    if hasattr(places, "dtype"):
        return bool(places.dtype == bool)
    return isinstance(places, list | tuple) and bool(places) and _is_row_of_booleans(places[0])


def _is_row_of_booleans(row: Any) -> bool:
    is_row = isinstance(row, list | tuple) or getattr(row, "ndim", 0) == 1
    return is_row and all(isinstance(value, bool | np.bool_) for value in row)


def _from_mask(mask: Any, width: int, height: int) -> Cells:
    if mask.shape != (height, width):
        raise InputError(f"this mask has the shape {mask.shape} (expected {(height, width)})")
    # In bands, so that a huge mask does not keep Ctrl-C waiting.
    cells, rows = array(cell_type(width, height)), max(1, _CELLS_AT_ONCE // width)
    for y in range(0, height, rows):
        cells += from_numbers(
            np.flatnonzero(np.ma.filled(mask[y : y + rows], False)) + y * width, cells.typecode
        )
    return cells


def cell_type(width: int, height: int) -> str:
    """The type code of a grid's `Cells`. The kernels take 32 bits, and never see a larger grid."""
    return "i" if width * height < 2**31 else "q"


def from_numbers(cells: Any, type_code: str = "i") -> Cells:
    return array(type_code, cells.astype(type_code).tobytes())
