"""A walker's tiles, from text, nested lists or an array."""

from typing import Any

import numpy as np

from gridwalk.arrays import Array
from gridwalk.errors import InputError, quoted
from gridwalk.formats.text import split_lines
from gridwalk.limits import check_size

_EXPECTED = "(expected text, or a grid of single characters or of integers)"


def as_tiles(tiles: Any) -> Array:
    """A read-only copy, of characters or integers."""
    if isinstance(tiles, str):
        grid = _from_rows(_rows_of(tiles))
    elif isinstance(tiles, list | tuple) and all(isinstance(row, str) for row in tiles):
        grid = _from_rows([row.rstrip("\r\n") for row in tiles])
    else:
        grid = _from_values(tiles)
    grid.flags.writeable = False
    return grid


def _rows_of(text: str) -> list[str]:
    lines = split_lines(text)
    filled = [number for number, line in enumerate(lines) if line and not line.isspace()]
    indent = min([len(lines[n]) - len(lines[n].lstrip()) for n in filled], default=0)
    return [line[indent:] for line in lines[filled[0] : filled[-1] + 1]] if filled else []


def _from_rows(rows: list[str]) -> Array:
    if not (width := max(map(len, rows), default=0)):
        raise InputError(f"tiles is empty {_EXPECTED}")
    check_size(width, len(rows))
    return np.array([row.ljust(width) for row in rows]).view("U1").reshape(len(rows), width)


def _from_values(tiles: Any) -> Array:
    try:
        grid = np.array(tiles, order="C")
    except ValueError:
        raise InputError(f"tiles has rows of different lengths {_EXPECTED}") from None
    if grid.ndim != 2 or not grid.size:
        what = f"has the shape {grid.shape}" if grid.ndim else f"is {quoted(tiles)}"
        raise InputError(f"tiles {what} {_EXPECTED}")
    check_size(grid.shape[1], len(grid))
    if np.ma.is_masked(tiles):
        raise InputError(f"tiles has masked cells {_EXPECTED}")
    if grid.dtype.kind == "O" or (grid.dtype.kind == "U" and not isinstance(tiles, np.ndarray)):
        # NumPy would turn numbers among characters into text.
        values = np.array(tiles, object)
        if len({isinstance(value, str) for value in values.flat}) > 1:
            raise InputError(f"tiles mixes characters with other values {_EXPECTED}")
        grid = np.array(values.tolist())
    if grid.dtype.kind in "SU":
        if (wrong := np.char.str_len(grid) != 1).any():
            y, x = np.argwhere(wrong)[0]
            raise InputError(f"tiles at ({x}, {y}) is {quoted(grid[y, x].item())} {_EXPECTED}")
        return (
            np.char.decode(grid, "latin-1").astype("U1")
            if grid.dtype.kind == "S"
            else grid.astype("U1")
        )
    if grid.dtype.kind not in "biu" or grid.ndim != 2:
        raise InputError(f"tiles holds {grid.dtype} {_EXPECTED}")
    return grid.astype(
        np.uint8 if grid.dtype.kind == "b" else grid.dtype.newbyteorder("="), copy=False
    )
