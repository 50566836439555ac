"""A walker's grid: its tiles, the kind of each move from each cell, links and places."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array, Cells
from gridwalk.errors import InputError, prefix_errors, quoted
from gridwalk.geometry import as_cell, as_offset
from gridwalk.graphs.walker.kernels.kinds import number_kinds
from gridwalk.terrain.places import as_cells, from_numbers

Tile = str | int
# The tile here, the number of the move, and the tile there.
Kind = tuple[Tile, int, Tile]
# The most states times kinds in a rule's table.
MOST_ENTRIES = 5_000_000
_MOST_REMEMBERED = 64


class Board(NamedTuple):
    tiles: Array
    # Each move as it was given, as (dx, dy), and as the difference of its cells' numbers.
    moves: tuple[Any, ...]
    steps: tuple[tuple[int, int], ...]
    offsets: Array
    # For each cell and move, its kind's place in `kinds` plus 1, or 0 if it would leave the grid.
    kind_at: Array
    kinds: tuple[Kind, ...]
    links: Array | None
    # The cells of the tiles that were asked for.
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
        if (cells := self.known_cells.get(places)) is None:
            cells = from_numbers(np.flatnonzero(self.tiles.view(np.uint32) == ord(places)))
            if len(self.known_cells) < _MOST_REMEMBERED:
                self.known_cells[places] = cells
        for cell, tile in changes.items():
            if places in (tile, self.tiles.item(cell)):
                now = np.setdiff1d(cells, [cell]) if tile != places else np.union1d(cells, [cell])
                cells = from_numbers(now)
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
        is_text, found = self.tiles.dtype.kind == "U", {}
        for point, tile in changes.items():
            try:
                cell = as_cell(point, width, height)
            except InputError as error:
                raise InputError(f"changes: {error}") from None
            if not (
                (isinstance(tile, str) and len(tile) == 1)
                if is_text
                else isinstance(tile, Integral)
            ):
                expected = "one character" if is_text else "an integer"
                raise InputError(
                    f"changes has {quoted(tile)} at {quoted(point)} "
                    f"(expected {expected}, as the tiles are)"
                )
            found[cell] = str(tile) if is_text else int(tile)
        return found

    def kinds_under(self, changes: Mapping[int, Tile]) -> dict[int, Kind]:
        """The kinds of the moves into and out of changed cells, by their places in `kind_at`."""
        (height, width), tile_at, count = self.tiles.shape, self.tiles.item, len(self.steps)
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
    given, (height, width) = tuple(moves), tiles.shape
    with prefix_errors("moves"):
        steps = tuple(map(as_offset, given))
    name: Callable[[int], Tile]
    if tiles.dtype.kind == "U":
        name, codes = chr, tiles.view(np.uint32)
    else:
        distinct, places = np.unique(tiles, return_inverse=True)
        name, codes = distinct.item, places.astype(np.uint32).reshape(tiles.shape)
    memory, pairs = number_kinds(codes, steps, MOST_ENTRIES)
    kind_at = np.ndarray((tiles.size, len(steps)), np.int32, memory)
    kinds = [(name(here), move, name(there)) for here, move, there in pairs]
    offsets = [dy * width + dx if abs(dx) < width and abs(dy) < height else 0 for dx, dy in steps]
    return Board(
        tiles,
        given,
        steps,
        np.array(offsets, np.intp),
        kind_at,
        tuple(kinds),
        _as_links(links, width, height),
        {},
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
