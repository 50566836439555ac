"""The record behind a Terrain, which searches and results read."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gridwalk.arrays import Array, Cells, Floats, Mask
from gridwalk.errors import ALREADY_WARNED, holding
from gridwalk.geo.crs import horizontal, is_in_degrees, name_of
from gridwalk.geo.placement import Placement, Transform
from gridwalk.geo.runs import CellSize, measure_runs
from gridwalk.geo.window import Window
from gridwalk.geometry import MOVES
from gridwalk.pictures.scenes import Frame, Landscape, Map
from gridwalk.terrain.doubts import doubt_lengths
from gridwalk.terrain.layers import Layers
from gridwalk.terrain.travel import FLAT_SPEED

# Indexed by [dy, dx], where negative steps count from the end.
_DIRECTIONS = np.zeros((5, 5), np.intp)
_DIRECTIONS[tuple(np.transpose(MOVES)[::-1])] = range(len(MOVES))


@dataclass(frozen=True, eq=False)
class Grid:
    layers: Layers
    placement: Placement
    # Metres as the user gave them, which override the placement's.
    cell_size: CellSize | None = None
    # The files that the layers came from, which no result may overwrite.
    files: tuple[str, ...] = ()
    # The user's own missing value, which holds for later layers too.
    nodata: float | None = None
    # Friction and toll come from a table of speeds, and these cells have a road.
    has_speeds: bool = False
    roads: Mask | None = None

    @cached_property
    def runs(self) -> Floats:
        """The metres of each direction. Measuring may warn or fail, so it waits until needed."""
        runs = measure_runs(self.cell_size, self.placement)
        if self.cell_size is None and self.placement.crs is not None:
            doubt_lengths(self.placement, runs, self.blocked_in_memory)
        return runs

    @property
    def has_metres(self) -> bool:
        return self.cell_size is not None or self.placement.transform is not None

    @property
    def has_heights(self) -> bool:
        return self.layers.heights is not None

    @property
    def is_weighted(self) -> bool:
        return self.layers.is_weighted

    @property
    def blocked_in_memory(self) -> Mask | None:
        return self.layers.blocked

    def check_whole(self, purpose: str) -> None:
        """Refuse what needs all cells at once, if they stay on the disk."""

    def in_parts(self) -> AbstractContextManager[None]:
        """The context for going over other layers a window at a time."""
        return holding(ALREADY_WARNED, set())

    def blocked_at(self, cells: Any) -> Mask:
        return np.asarray(self.layers.blocked.take(cells))

    def has_open(self, cells: Cells) -> bool:
        # The first cell nearly always settles it.
        return bool(cells) and not (
            self.layers.blocked.item(cells[0]) and self.blocked_at(cells).all()
        )

    def blocked_in(self, window: Window) -> Mask:
        return self.layers.blocked[window.slices]

    def runs_along(self, xs: Array, ys: Array) -> Floats:
        """The run of each move of a route."""
        rows = ys[:-1] if len(self.runs) > 1 else 0
        runs: Floats = self.runs[rows, _DIRECTIONS[np.diff(ys), np.diff(xs)]]
        return runs

    def heights_at(self, xs: Array, ys: Array) -> Array | None:
        if self.layers.heights is None:
            return None
        heights: Array = np.asarray(self.layers.heights)[ys, xs]
        return heights

    def rises_along(self, xs: Array, ys: Array) -> Floats:
        """The rise of each move of a route."""
        if (heights := self.heights_at(xs, ys)) is None:
            return np.zeros(len(xs) - 1)
        # Python's integers keep the differences that a float or a fixed width would lose.
        exact: Any = np.float64 if heights.dtype.kind == "f" else object
        with np.errstate(over="ignore"):
            return np.diff(heights.astype(exact)).astype(np.float64)

    def saved_placement(self) -> Placement:
        """Where a saved raster lies. With only a cell size, its lower left corner is the origin."""
        if self.placement.crs is not None:
            # An axis for heights would give its unit to the saved values.
            return self.placement._replace(crs=horizontal(self.placement.crs))
        if self.placement.transform is not None or self.cell_size is None:
            return self.placement
        dx, dy = self.cell_size
        transform = Transform(dx, 0.0, 0.0, 0.0, -dy, self.placement.height * dy)
        return self.placement._replace(transform=transform)

    def scene(self, title: str = "", subject: Window | None = None, **marks: Any) -> Map:
        """A map with these `marks` on it. `subject` holds all cells that have a cost."""
        return Map(self.landscape(), title, **marks)

    def landscape(self) -> Landscape:
        across, _, down = self.runs[len(self.runs) // 2, :3]
        layers, (_, _, transform, crs) = self.layers, self.placement
        frame = Frame(has_metres=self.has_metres)
        if transform is not None:
            frame = Frame(
                transform, "degrees" if is_in_degrees(crs) else "map", crs and name_of(crs), True
            )
        surface, name = None, ""
        if layers.least_friction != layers.most_friction or self.has_speeds:
            surface, name = layers.friction, "km/h on the flat" if self.has_speeds else "friction"
        elif layers.most_toll:
            surface, name = layers.toll, "toll a metre"
        flat_speed = FLAT_SPEED if self.has_speeds else None
        return Landscape(
            layers.blocked,
            layers.heights,
            across,
            down,
            frame,
            surface,
            name,
            flat_speed,
            self.roads,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Part(Grid):
    """A window of a larger grid. Its runs are that grid's, so that a move costs the same bits."""

    window: Window
    whole_runs: Floats

    @cached_property
    def runs(self) -> Floats:
        return (
            self.whole_runs[self.window.slices[0]] if len(self.whole_runs) > 1 else self.whole_runs
        )
