"""What one query changes on the map: its `extra` and `avoid`, checked but not copied."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import EMPTY_CELLS, Array, Cells
from gridwalk.errors import InputError, prefix_errors, quoted
from gridwalk.geometry import as_cell
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.overlays import in_cell_order
from gridwalk.terrain.place_sets import read_places
from gridwalk.terrain.places import point_of

# The types that the kernels read in place.
_LIVE_TYPES = frozenset(map(np.dtype, "dfbBhHiIlLqQ"))
_BOOL = np.dtype(bool)


class Changes(NamedTuple):
    # Each of the two is an array of the grid's shape, or else a list of cells.
    extra: Array | None
    extra_cells: Sequence[int]
    extra_costs: Sequence[float]
    avoid: Array | None
    avoid_cells: Cells
    # The query's own starts, goals and sources, which are never avoided.
    own_cells: Cells

    @property
    def has_extra(self) -> bool:
        return self.extra is not None or bool(self.extra_cells)


def read_changes(extra: Any, avoid: Any, own_cells: Cells, grid: Grid) -> Changes:
    width, height = grid.placement.width, grid.placement.height
    cells: Sequence[int] = ()
    costs: Sequence[float] = ()
    if (
        type(extra) is np.ndarray
        and extra.dtype in _LIVE_TYPES
        and extra.shape == (height, width)
        and extra.flags.aligned
    ):
        pass
    elif isinstance(extra, Mapping):
        with prefix_errors("extra"):
            cells = [as_cell(point, width, height) for point in extra]
        costs = [_as_cost(*pair, width) for pair in zip(cells, extra.values(), strict=True)]
        extra = None
    elif extra is not None:
        extra = _as_array(extra, grid)
    if avoid is None or (
        type(avoid) is np.ndarray and avoid.dtype == _BOOL and avoid.shape == (height, width)
    ):
        return Changes(extra, cells, costs, avoid, EMPTY_CELLS, own_cells)
    return Changes(
        extra, cells, costs, None, read_places(avoid, grid, "avoid", False).cells, own_cells
    )


def bad_extra(point: tuple[int, int], cost: object) -> InputError:
    shown = quoted(cost.item() if isinstance(cost, np.generic) else cost)
    return InputError(
        f"extra at {tuple(point)} is {shown} (expected zero or more, or inf to close the cell)"
    )


def _as_cost(cell: int, cost: Any, width: int) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if cost >= 0:
            return float(cost)
    raise bad_extra(point_of(cell, width), cost)


def _as_array(extra: Any, grid: Grid) -> Array:
    """Lists, masked arrays and rare types are converted. A masked cell has no extra cost."""
    try:
        values = np.ma.filled(in_cell_order(extra, grid.placement, "extra"), 0)
    except InputError:
        raise
    except ValueError:
        values = np.array(None)
    if values.dtype.kind not in "iuf" or values.shape != grid.placement.whole.shape:
        what = f"is {quoted(extra)}"
        if values.ndim:
            what = f"holds {values.dtype} in the shape {values.shape}"
        raise InputError(
            f"extra {what} (expected a mapping from point to cost, "
            f"or numbers in the grid's shape {grid.placement.whole.shape})"
        )
    return np.require(values, None if values.dtype in _LIVE_TYPES else np.float64, ["A", "E"])
