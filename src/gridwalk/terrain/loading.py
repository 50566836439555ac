"""From a terrain's arguments to its record: with the layers in memory, or left on the disk."""

import os
from collections.abc import Iterator
from typing import Any, cast

from gridwalk.budget import BUDGET, Budget
from gridwalk.errors import ALREADY_WARNED, SPEAKS_OF_FLAGS, LimitError, holding
from gridwalk.geo.placement import Placement
from gridwalk.geo.runs import CellSize, as_cell_size
from gridwalk.limits import MOST_OPEN_CELLS
from gridwalk.terrain import doubts
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.layers import Layers, build_layers
from gridwalk.terrain.open_grid import OpenGrid, Unread
from gridwalk.terrain.reading import LayerReader, Options
from gridwalk.terrain.sources import is_described, is_tiles

ROLES = ("heights", "friction", "toll", "cover", "blocked", "roads", "speeds")


def read_grid(given: dict[str, Any], options: Options, cell_size: Any) -> Grid:
    size, given = None if cell_size is None else as_cell_size(cell_size), _listed(given)
    try:
        reader = LayerReader(given, options)
        grids, made, roads = reader.read(reader.placement.whole)
        layers = build_layers(grids, made)
    except LimitError as error:
        if not any(is_described(layer) or is_tiles(layer) for layer in given.values()):
            raise
        ways = (
            ("--memory", "--bounds")
            if SPEAKS_OF_FLAGS.get()
            else ("Terrain.open(memory=...)", "bounds")
        )
        raise type(error)(
            f"{error}; {ways[0]} searches it in chunks, and {ways[1]} reads a part"
        ) from None
    return Grid(layers, *_describe(reader, options, size), roads)


def open_grid(given: dict[str, Any], options: Options, cell_size: Any, budget: Budget) -> OpenGrid:
    size = None if cell_size is None else as_cell_size(cell_size)
    warned: set[str] = set()
    with holding(BUDGET, budget), holding(ALREADY_WARNED, warned):
        given = {role: _anchored(layer) for role, layer in _listed(given).items()}
        reader = LayerReader(given, options, is_lazy=True)
    width, height = reader.placement[:2]
    if width * height > MOST_OPEN_CELLS:
        raise LimitError(
            f"{reader.name}: a grid of {width:,} x {height:,} is above the limit of "
            f"{MOST_OPEN_CELLS:,} cells"
        )
    facts = _describe(reader, options, size)
    grid = OpenGrid(cast(Layers, Unread()), *facts, reader=reader, budget=budget, warned=warned)
    # Too little memory is refused now, and not at the first search.
    _ = grid.side
    return grid


def _listed(given: dict[str, Any]) -> dict[str, Any]:
    """Tiles often come straight from `Path.glob`."""
    return {
        role: list(layer) if isinstance(layer, Iterator) and not hasattr(layer, "read") else layer
        for role, layer in given.items()
    }


def _anchored(layer: Any) -> Any:
    """Files are read later, perhaps by a worker or after a change of folder."""
    if isinstance(layer, list | tuple) and any(
        isinstance(item, str | os.PathLike) for item in layer
    ):
        return list(map(_anchored, layer))
    return os.path.abspath(layer) if isinstance(layer, str | os.PathLike) else layer


def _describe(
    reader: LayerReader, options: Options, size: CellSize | None
) -> tuple[Placement, CellSize | None, tuple[str, ...], float | None, bool]:
    """The fields that both kinds of grid have after their layers."""
    if size is None and reader.cell_size:
        size = as_cell_size(reader.cell_size)
    if size is None and reader.is_described:
        doubts.doubt_degrees(reader.name, reader.placement)
    files = tuple(map(os.path.abspath, reader.files))
    return reader.placement, size, files, options.nodata, reader.has_speeds
