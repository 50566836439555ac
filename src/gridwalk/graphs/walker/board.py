"""A walker's grid: its tiles, its moves and its links.

A move's *kind* is the tile that it leaves, its direction, and the tile that it enters. The user's
rule sees nothing else, so it is asked only once about each kind.
"""

from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array, Cells, to_cells
from gridwalk.errors import InputError, prefix_errors, quoted
from gridwalk.geometry import as_cell, as_offset
from gridwalk.graphs.walker.kernels.kinds import number_kinds
from gridwalk.io.places import as_cells
from gridwalk.io.text import split_lines
from gridwalk.limits import check_size

Tile = str | int
# The tile here, the number of the move, and the tile there.
Kind = tuple[Tile, int, Tile]
# A rule's table may have this many entries: one for each state and each kind.
MAX_ENTRIES = 5_000_000
_MAX_CACHED_TILES = 64
_EXPECTED = "(expected text, or a grid of single characters or of integers)"


class Board(NamedTuple):
    tiles: Array
    # Each move as it was given, as (dx, dy), and as the difference of its cells' numbers.
    moves: tuple[Any, ...]
    steps: tuple[tuple[int, int], ...]
    offsets: Array
    # For each cell and move, its kind's index in `kinds` plus 1, or 0 if it would leave the grid.
    kind_at: Array
    kinds: tuple[Kind, ...]
    links: Array | None
    # A cache of the cells that hold each tile.
    known_cells: dict[str, Cells]

    def cells(self, places: Any, changes: Mapping[int, Tile], name: str) -> Cells:
        height, width = self.tiles.shape
        if not isinstance(places, str):
            return as_cells(places, width, height, name)
        if len(places) != 1 or self.tiles.dtype.kind != "U":
            also = "one character, " if self.tiles.dtype.kind == "U" else ""
            raise InputError(
                f"{name} is {quoted(places)} (expected {also}a point, points or a mask)"
            )
        cells = self.known_cells.get(places)
        if cells is None:
            cells = to_cells(np.flatnonzero(self.tiles.view(np.uint32) == ord(places)))
            if len(self.known_cells) < _MAX_CACHED_TILES:
                self.known_cells[places] = cells
        for cell, tile in changes.items():
            if places in (tile, self.tiles.item(cell)):
                now = np.setdiff1d(cells, [cell]) if tile != places else np.union1d(cells, [cell])
                cells = to_cells(now)
        if not cells:
            raise InputError(f"{name}: no cell has the tile {places!r}")
        return cells

    def read_changes(self, changes: Any) -> dict[int, Tile]:
        """A user's mapping from points to tiles, by the numbers of the cells."""
        if not isinstance(changes, Mapping):
            raise InputError(
                f"changes is {quoted(changes)} (expected a mapping from point to tile)"
            )
        height, width = self.tiles.shape
        is_text = self.tiles.dtype.kind == "U"
        found = {}
        for point, tile in changes.items():
            try:
                cell = as_cell(point, width, height)
            except InputError as error:
                raise InputError(f"changes: {error}") from None
            is_character = isinstance(tile, str) and len(tile) == 1
            if not (is_character if is_text else isinstance(tile, Integral)):
                expected = "one character" if is_text else "an integer"
                raise InputError(
                    f"changes has {quoted(tile)} at {quoted(point)} "
                    f"(expected {expected}, as the tiles are)"
                )
            found[cell] = str(tile) if is_text else int(tile)
        return found

    def kinds_under(self, changes: Mapping[int, Tile]) -> dict[int, Kind]:
        """The kinds of the moves into and out of changed cells, by their indices in `kind_at`."""
        height, width = self.tiles.shape
        tile_at = self.tiles.item
        count = len(self.steps)
        kinds = {}
        for cell, tile in changes.items():
            y, x = divmod(cell, width)
            for move, (dx, dy) in enumerate(self.steps):
                if 0 <= x + dx < width and 0 <= y + dy < height:
                    other = cell + dy * width + dx
                    kinds[cell * count + move] = tile, move, changes.get(other, tile_at(other))
                if 0 <= x - dx < width and 0 <= y - dy < height:
                    other = cell - dy * width - dx
                    kinds[other * count + move] = changes.get(other, tile_at(other)), move, tile
        return kinds

    def patched(self, patches: Mapping[int, int]) -> "Board":
        if not patches:
            return self
        kind_at = self.kind_at.copy()
        kind_at.put(list(patches), list(patches.values()))
        return self._replace(kind_at=kind_at)


def make_board(tiles: Array, moves: Any, links: Any) -> Board:
    if isinstance(moves, str) or not isinstance(moves, Iterable):
        raise InputError(f"moves is {quoted(moves)} (expected Directions or (dx, dy) offsets)")
    given = tuple(moves)
    height, width = tiles.shape
    with prefix_errors("moves"):
        steps = tuple(map(as_offset, given))
    tile_of: Callable[[int], Tile]
    if tiles.dtype.kind == "U":
        tile_of = chr
        codes = tiles.view(np.uint32)
    else:
        distinct, indices = np.unique(tiles, return_inverse=True)
        tile_of = distinct.item
        codes = indices.astype(np.uint32).reshape(tiles.shape)
    memory, pairs = number_kinds(codes, steps, MAX_ENTRIES)
    kind_at = np.ndarray((tiles.size, len(steps)), np.int32, memory)
    kinds = [(tile_of(here), move, tile_of(there)) for here, move, there in pairs]
    offsets = [dy * width + dx if abs(dx) < width and abs(dy) < height else 0 for dx, dy in steps]
    targets = _as_links(links, width, height)
    return Board(
        tiles, given, steps, np.array(offsets, np.intp), kind_at, tuple(kinds), targets, {}
    )


def _as_links(links: Any, width: int, height: int) -> Array | None:
    if links is not None and not isinstance(links, Mapping):
        raise InputError(f"links is {quoted(links)} (expected a mapping from point to point)")
    if not links:
        return None
    targets = np.full(width * height, -1, np.int32)
    with prefix_errors("links"):
        for start, end in links.items():
            targets[as_cell(start, width, height)] = as_cell(end, width, height)
    return targets


def as_tiles(tiles: Any) -> Array:
    """Text, nested lists or an array as a read-only array of characters or integers."""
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
    width = max(map(len, rows), default=0)
    if not width:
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
        wrong = np.char.str_len(grid) != 1
        if wrong.any():
            y, x = np.argwhere(wrong)[0]
            raise InputError(f"tiles at ({x}, {y}) is {quoted(grid[y, x].item())} {_EXPECTED}")
        if grid.dtype.kind == "S":
            grid = np.char.decode(grid, "latin-1")
        return grid.astype("U1")
    if grid.dtype.kind not in "biu" or grid.ndim != 2:
        raise InputError(f"tiles holds {grid.dtype} {_EXPECTED}")
    return grid.astype(
        np.uint8 if grid.dtype.kind == "b" else grid.dtype.newbyteorder("="), copy=False
    )
