"""A field whose costs are in temporary files."""

import math
from collections.abc import Iterable
from sys import float_info
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from gridwalk.arrays import Floats
from gridwalk.errors import InputError, LimitError, argument
from gridwalk.geo.polygons import window_around
from gridwalk.geo.window import NO_CELLS, Window
from gridwalk.routing.chunks.storage import StoredLayer
from gridwalk.routing.field import Field
from gridwalk.terrain.open_grid import OpenGrid

# Tracing polygons takes a layer, a mask, and GDAL's copies of both.
_BYTES_A_TRACED_CELL = 16


class StoredField(Field):
    """Its `_tree` is a `Forest`. The files are gone when the field and its arrays are."""

    __slots__ = ()
    _grid: OpenGrid

    def __reduce__(self) -> NoReturn:
        raise InputError("a field in temporary files cannot be pickled or copied (save it instead)")

    @property
    def costs(self) -> Floats:
        """Each cell's cost as a read-only memory map. It is written out when first asked for."""
        return self._cost_layer().as_memory_map()

    @property
    def nearest(self) -> NDArray[np.int32]:
        """Each cell's source as a read-only memory map, likewise."""
        return self._nearest_layer().as_memory_map()

    def _cost_layer(self) -> StoredLayer:
        layer: StoredLayer = self._tree.costs
        return layer

    def _nearest_layer(self) -> StoredLayer:
        if self._nearest is None:
            sources, initial = self._query.sources, self._query.initial
            cells = np.array(sources.cells, np.int64)
            # A cell that is given twice belongs to the first of its cheapest sources.
            order = np.arange(len(cells)) if initial is None else np.argsort(initial, kind="stable")
            distinct, firsts = np.unique(cells[order], return_index=True)
            self._nearest = self._tree.label(distinct, sources.owner_of(order[firsts]))
        layer: StoredLayer = self._nearest
        return layer

    def _pieces(self) -> Iterable[Window]:
        costs = self._cost_layer()
        return map(costs.layout.core, costs.chunks())

    def _window_to_trace(self, purpose: str, level: float) -> Window:
        costs, level = self._cost_layer(), min(level, float_info.max)
        boxes = ((window_around(costs[piece.slices] <= level), piece) for piece in self._pieces())
        window = Window.around([box.moved(*piece[:2]) for box, piece in boxes if box]) or NO_CELLS
        if (
            needed := window.width * window.height * _BYTES_A_TRACED_CELL
        ) > self._grid.budget.total:
            raise LimitError(
                f"{purpose} are traced in one piece, and these span {window.width:,} x "
                f"{window.height:,} cells (expected {argument('memory')} of at least "
                f"{math.ceil(needed / 1e6)}MB, or a {argument('limit')} that keeps them smaller)"
            )
        return window
