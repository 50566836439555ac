"""How much memory a terrain that stays on the disk may hold, and what each use gets of it."""

import math
import re
from contextlib import suppress
from contextvars import ContextVar
from numbers import Real
from typing import NamedTuple

from gridwalk.errors import InputError, LimitError, argument, quoted

# The sides of chunks are powers of two, so that they fall on the tiles of files.
SMALLEST_SIDE, LARGEST_SIDE = 64, 1024
# Bytes a cell: for a search's costs, marks, queue and tiles; and for each layer, which at its peak
# is held as it was stored, as it is meant, and with its masks.
SEARCH_BYTES, LAYER_BYTES = 48, 24
_SIZE = re.compile(r"([\d.]+(?:e\d+)?)\s*(?:([kmgt])(i?))?b?")
# A file that cannot be read in parts takes about this many bytes a cell. Small ones always pass.
_BYTES_A_PARSED_CELL, _FEW_CELLS = 64, 1 << 21


class Budget(NamedTuple):
    """Half is for the chunks that are being searched. The properties share out the rest."""

    total: int

    @property
    def for_gdal(self) -> int:
        # With less, GDAL would burn features in strips, and round them differently.
        return max(self.total // 8, 5_000_000)

    @property
    def for_recent_layers(self) -> int:
        return self.total // 8

    @property
    def for_queued_chunks(self) -> int:
        return self.total // 4

    @property
    def cells_at_once(self) -> int:
        """The most that a reader may take from a file in one piece."""
        return max(self.total // _BYTES_A_PARSED_CELL, _FEW_CELLS)

    def chunks_at_once(self, side: int, bytes_a_cell: int) -> int:
        return self.total // 2 // (side * side * bytes_a_cell)

    def side(self, bytes_a_cell: int) -> int:
        """The largest side at which two chunks can be searched together, or else the smallest."""
        side = LARGEST_SIDE
        while side > SMALLEST_SIDE and self.chunks_at_once(side, bytes_a_cell) < 2:
            side //= 2
        if not self.chunks_at_once(side, bytes_a_cell):
            needed = math.ceil(2 * side * side * bytes_a_cell / 1e5) / 10
            raise LimitError(
                f"{argument('memory')} is {self}, which is too little for one chunk "
                f"(expected at least {needed:g}MB)"
            )
        return side

    def __str__(self) -> str:
        for name, size in ("GB", 1e9), ("MB", 1e6), ("kB", 1e3):
            if self.total >= size:
                return f"{self.total / size:.4g} {name}"
        return f"{self.total} bytes"


# This is set while such a terrain is read, or one of its results is written.
BUDGET: ContextVar[Budget | None] = ContextVar("budget", default=None)


def as_budget(memory: object) -> Budget:
    size = float(memory) if isinstance(memory, Real) and not isinstance(memory, bool) else math.nan
    if isinstance(memory, str) and (found := _SIZE.fullmatch(memory.strip().lower())):
        with suppress(ValueError):
            size = float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " ")
    if not 0 <= size < math.inf:
        raise InputError(
            f"{argument('memory')} is {quoted(memory)} (expected bytes, or a size like 500MB)"
        )
    return Budget(int(size))
