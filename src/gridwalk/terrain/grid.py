"""The grid behind a Terrain, which searches and results read. `disk.py` has its other kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gridwalk.arrays import Array, Cells, Floats, Mask
from gridwalk.errors import USES_FLAG_NAMES, InputError
from gridwalk.geo.crs import horizontal
from gridwalk.geo.distances import (
    CellSize,
    measure_runs,
    warn_if_distorted,
    warn_of_missing_cell_size,
)
from gridwalk.geo.placement import Placement
from gridwalk.geo.relief import cut_into_pieces, ground_slope
from gridwalk.geo.window import Window
from gridwalk.geometry import MOVES
from gridwalk.limits import Budget
from gridwalk.terrain.layers import Layers

_CELLS_AT_ONCE = 1 << 22
# The number of each move, at [dy, dx]. A negative step counts from the end.
_DIRECTIONS = np.zeros((7, 7), np.intp)
_DIRECTIONS[[dy for _, dy in MOVES], [dx for dx, _ in MOVES]] = range(len(MOVES))


@dataclass(eq=False)
class Grid(ABC):
    """What is known of any terrain, whether its layers are in memory or on the disk."""

    placement: Placement
    # The metres that the user gave, which override those of the placement.
    cell_size: CellSize | None = None
    _: KW_ONLY
    # The files that the layers came from, which no result may overwrite.
    files: tuple[str, ...] = ()
    # The user's own nodata value, which also applies to files that are read later.
    nodata: float | None = None
    # Whether friction and toll come from a table of speeds.
    has_speeds: bool = False
    budget: Budget | None = None
    # If the map was drawn in characters, these are their code points.
    letters: Array | None = None

    @property
    @abstractmethod
    def has_heights(self) -> bool: ...

    @property
    @abstractmethod
    def is_weighted(self) -> bool:
        """Whether friction or a toll changes what moves cost."""

    @abstractmethod
    def blocked_at(self, cells: Any) -> Mask: ...

    @abstractmethod
    def blocked_in(self, window: Window) -> Mask: ...

    @abstractmethod
    def heights_at(self, xs: Array, ys: Array) -> Array | None: ...

    def windows(self) -> Iterator[Window]:
        """Parts that together are the whole grid, each small enough to work on at once."""
        return self.placement.whole.strips(_CELLS_AT_ONCE)

    def has_open(self, cells: Cells) -> bool:
        return not self.blocked_at(cells).all()

    @cached_property
    def runs(self) -> Floats:
        """Each move's length in metres. Measuring may warn or fail, so it waits until needed."""
        runs = measure_runs(self.cell_size, self.placement)
        if self.cell_size is None and self.placement.crs is not None:
            blocked = self.layers.blocked if isinstance(self, MemoryGrid) else None
            warn_if_distorted(self.placement, runs, blocked)
        return runs

    @property
    def has_metres(self) -> bool:
        return self.cell_size is not None or self.placement.transform is not None

    @property
    def is_tile_map(self) -> bool:
        """Whether this is a maze or a puzzle's hill, whose pictures count cells and not metres."""
        if self.letters is None:
            return not self.has_metres and not self.has_heights
        return self.placement.transform is None and self.cell_size in (None, (1, 1))

    @property
    def result_placement(self) -> Placement:
        """The georeferencing of results. With only a cell size, the lower left is the origin."""
        if self.placement.crs is not None:
            # A vertical axis would give its unit to the saved values.
            return self.placement._replace(crs=horizontal(self.placement.crs))
        return self.placement if self.cell_size is None else self.placement.north_up(self.cell_size)

    def metres_apart(self, dx: Any, dy: Any, row: Any) -> Floats:
        """The length of an offset in cells, which have the size and shear of those in `row`."""
        runs = self.runs[row if len(self.runs) > 1 else 0].T
        # Sheared cells have diagonals of two lengths. Rows on the ellipsoid have no shear.
        shear = (runs[4] ** 2 - runs[6] ** 2) / 2 if len(self.runs) == 1 else 0
        lengths: Floats = np.sqrt((dx * runs[0]) ** 2 + (dy * runs[2]) ** 2 + shear * dx * dy)
        return lengths

    def runs_along(self, xs: Array, ys: Array) -> Floats:
        """The run of each move of a route."""
        rows = ys[:-1] if len(self.runs) > 1 else 0
        runs: Floats = self.runs[rows, _DIRECTIONS[np.diff(ys), np.diff(xs)]]
        return runs

    def profile_along(self, xs: Array, ys: Array, in_pieces: bool) -> tuple[Floats, Floats]:
        """The run and the rise of each move along a route, or of each piece of its moves."""
        runs = self.runs_along(xs, ys)
        pieces = cut_into_pieces(xs, ys) if in_pieces else None
        if pieces is not None:
            runs = (runs / pieces.counts).repeat(pieces.counts)
            xs, ys = pieces.one
        heights = self.heights_at(xs, ys)
        if heights is None:
            return runs, np.zeros(len(runs))
        # Python's integers keep the differences that a float or a fixed width would lose.
        exact: Any = np.float64 if heights.dtype.kind == "f" else object
        heights = heights.astype(exact)
        with np.errstate(over="ignore"):
            rises = np.diff(heights)
            if pieces is not None:
                others = np.asarray(self.heights_at(*pieces.other)).astype(exact)
                rises = rises + np.diff((others - heights) * pieces.shares)
        return runs, rises.astype(np.float64)


@dataclass(eq=False, kw_only=True)
class MemoryGrid(Grid):
    layers: Layers
    # The cells that have a road. A road is a bridge over any wall.
    roads: Mask | None = None
    # With speeds, the cells that have no class. Pictures tell them from those with a speed of zero.
    unclassed: Mask | None = None

    @property
    def has_heights(self) -> bool:
        return self.layers.heights is not None

    @property
    def is_weighted(self) -> bool:
        return self.layers.is_weighted

    @cached_property
    def slope(self) -> Floats | None:
        if self.layers.heights is None:
            return None
        if not self.has_metres:
            warn_of_missing_cell_size()
        slope = ground_slope(self.layers.heights, self.runs)
        slope.flags.writeable = False
        return slope

    def blocked_at(self, cells: Any) -> Mask:
        return np.asarray(self.layers.blocked.take(cells))

    def blocked_in(self, window: Window) -> Mask:
        return self.layers.blocked[window.slices]

    def heights_at(self, xs: Array, ys: Array) -> Array | None:
        if self.layers.heights is None:
            return None
        heights: Array = np.asarray(self.layers.heights)[ys, xs]
        return heights

    def has_open(self, cells: Cells) -> bool:
        # The first cell is nearly always open, which saves looking at the others.
        if cells and not self.layers.blocked.item(cells[0]):
            return True
        return super().has_open(cells)


def grid_of(owner: Any) -> Grid:
    """The grid of a Terrain or a Route. This is a function so that it is not public."""
    grid: Grid = owner._grid  # noqa: SLF001
    return grid


def require_in_memory(grid: Grid, purpose: str) -> MemoryGrid:
    if isinstance(grid, MemoryGrid):
        return grid
    reason = (
        "the terrain from Terrain.open stays on the disk (Terrain.read(bounds=...) loads a part)"
    )
    if USES_FLAG_NAMES.get():
        reason = "--memory keeps them on the disk (use --bounds instead, to load a part)"
    raise InputError(f"{purpose} needs all cells at once, but {reason}")
