"""The grid behind a Terrain, which searches and results read. `disk.py` has its other kind."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from gridwalk.arrays import Array, Cells, Floats, Mask
from gridwalk.errors import USES_FLAG_NAMES, InputError, argument
from gridwalk.geo import relief
from gridwalk.geo.crs import horizontal
from gridwalk.geo.distances import CellSize, CurvedRuns, Runs, columns_around_globe, measure_runs
from gridwalk.geo.placement import Placement
from gridwalk.geo.window import Window
from gridwalk.limits import Budget
from gridwalk.lines.layers import Lines
from gridwalk.lines.network import RoadNetwork
from gridwalk.terrain.layers import Layers, build_layers
from gridwalk.terrain.obstacles import STEEPEST_WALK, Obstacles, find_obstacles, no_sea_argument

_CELLS_AT_ONCE = 1 << 22
# With this margin, a page holds all the lines that bear on a place in it.
PAGE_MARGIN = 3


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
    obstacles: Obstacles = Obstacles()  # noqa: RUF009
    # Whether flat ground at 0 would be the sea, since the user has given no sea level.
    may_have_sea: bool = False
    # For legends: the names of the "roads", of the layers that make "walls", and of the cover's
    # "impassable" classes.
    layer_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    @abstractmethod
    def has_heights(self) -> bool: ...

    @property
    @abstractmethod
    def is_weighted(self) -> bool:
        """Whether friction or a toll changes what moves cost."""

    @property
    @abstractmethod
    def has_roads(self) -> bool: ...

    @property
    @abstractmethod
    def has_barriers(self) -> bool:
        """Whether there may be lines that close moves."""

    @abstractmethod
    def load(self, window: Window) -> "MemoryGrid":
        """A window as a grid of its own."""

    @abstractmethod
    def pages_holding(self, cells: Array, margin: int) -> Iterator[tuple[Window, Array]]:
        """Windows to load that hold some cells with a margin, each with the indices of its own."""

    @abstractmethod
    def blocked_at(self, cells: Any) -> Mask: ...

    @abstractmethod
    def blocked_in(self, window: Window) -> Mask: ...

    @abstractmethod
    def heights_at(self, xs: Array, ys: Array) -> Array | None: ...

    @abstractmethod
    def no_data_in(self, window: Window) -> Mask:
        """The cells outside the study area. Infinite friction, or a speed of zero, is a wall."""

    @abstractmethod
    def has_land(self) -> bool:
        """Whether any height lies above 0. If none does, 0 is not the level of the sea."""

    def in_memory(self, purpose: str) -> "MemoryGrid":
        """This grid, for a purpose that needs all its cells at once."""
        if isinstance(self, MemoryGrid):
            return self
        reason = "the terrain from Terrain.open stays on the disk"
        reason += " (Terrain.read(bounds=...) loads a part)"
        if USES_FLAG_NAMES.get():
            reason = "--memory keeps them on the disk (use --bounds instead, to load a part)"
        raise InputError(f"{purpose} needs all cells at once, but {reason}")

    def replaced(self, **changes: Any) -> Self:
        """A grid in the same place, which shares the runs that were measured for this one."""
        grid = replace(self, **changes)
        grid.runs = self.runs
        return grid

    def with_obstacles(self, obstacles: Obstacles) -> Self:
        return self.replaced(obstacles=obstacles)

    def check_obstacles(self) -> None:
        """Refuse the arguments for obstacles that this grid cannot have."""
        max_slope, sea_level, _ = self.obstacles
        for name, value in ("max_ground_slope", max_slope), ("sea_level", sea_level):
            if value is not None and not self.has_heights:
                raise InputError(f"{argument(name)} is given, but there are no heights")
        if self.obstacles.max_gradient < math.inf:
            self.check_has_metres(argument("max_ground_slope"))

    def under(self, is_slope_cost: bool) -> "Grid":
        """The grid that is searched. A cost that depends on slope keeps off cliffs and the sea."""
        if is_slope_cost and self.has_heights and self.is_real_ground:
            return self._on_foot
        return self._on_the_earth if type(self.runs) is CurvedRuns else self

    @cached_property
    def _on_foot(self) -> "Grid":
        given = self.obstacles
        max_slope = STEEPEST_WALK if given.max_slope is None else given.max_slope
        has_flat_sea = self.may_have_sea and self.has_land()
        return self.with_obstacles(Obstacles(max_slope, given.sea_level, has_flat_sea))

    @cached_property
    def _on_the_earth(self) -> "Grid":
        return self.with_obstacles(self.obstacles)

    def obstacle_at(self, cell: int) -> str | None:
        """For a message: the obstacle that blocks a cell, and the argument that opens it."""
        ys, xs = np.divmod([cell], self.placement.width)
        heights, obstacles = self.heights_at(xs, ys), self.obstacles
        if heights is None:
            return None
        [height] = relief.as_floats(heights)
        if obstacles.sea_level is not None and height <= obstacles.sea_level:
            return f"it is at or below the {argument('sea_level')}"
        if (
            obstacles.max_slope is not None
            and (slope := self.slope_at(xs, ys)[0]) > obstacles.max_slope
        ):
            flag = argument("max_ground_slope")
            return f"its slope is {slope:.0f} degrees, and {flag} is {obstacles.max_slope:g}"
        if obstacles.has_flat_sea and height == 0:
            return f"it is in the sea, which {no_sea_argument()} takes for land"
        return None

    def slope_at(self, xs: Array, ys: Array) -> Floats:
        """The ground's slope in degrees at some cells that have a height."""
        width, height, _, _ = self.placement
        columns, rows = np.add.outer(xs, relief.AROUND_X), np.add.outer(ys, relief.AROUND_Y)
        is_inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        known = self.heights_at(columns[is_inside], rows[is_inside])
        assert known is not None
        heights = np.full(columns.shape, np.nan)
        heights[is_inside] = relief.as_floats(known)
        rises = relief.fit_planes(heights)
        return relief.in_degrees(relief.squared_gradient(*rises, self.runs.metric(xs, ys)))

    def windows(self) -> Iterator[Window]:
        """Parts that together are the whole grid, each small enough to work on at once."""
        return self.placement.whole.strips(_CELLS_AT_ONCE)

    def has_open(self, cells: Cells) -> bool:
        return not self.blocked_at(cells).all()

    @cached_property
    def runs(self) -> Runs:
        """Measuring may fail, so it waits until it is needed."""
        return measure_runs(self.cell_size, self.placement)

    @cached_property
    def period(self) -> int:
        """After how many columns a grid that spans the globe wraps around. Otherwise 0."""
        return columns_around_globe(self.placement) if self.cell_size is None else 0

    def unwrapped(self, xs: Array) -> Array:
        """The columns along a route, counted on past the seam of the globe where it crosses."""
        return np.unwrap(xs, period=self.period) if self.period else xs

    def wrapped(self, xs: Array) -> Array:
        """The opposite of `unwrapped`."""
        is_outside = (xs < -0.5) | (xs >= self.placement.width - 0.5)
        return np.where(is_outside, xs % self.period, xs) if self.period else xs

    @property
    def has_lines(self) -> bool:
        """Whether it matters where in its cell a point is."""
        return self.has_roads or self.has_barriers

    @property
    def has_links(self) -> bool:
        """Whether journeys can take other steps than the moves within the grid."""
        return self.has_roads or (self.placement.transform is not None and self.period > 0)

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
    def is_real_ground(self) -> bool:
        return self.has_metres and not self.is_tile_map

    def check_has_metres(self, purpose: str) -> None:
        if not self.has_metres:
            raise InputError(
                f"{purpose} needs the size of a cell, and this map gives none "
                f"(expected {argument('cell_size')}, in metres)"
            )

    @property
    def result_placement(self) -> Placement:
        """The georeferencing of results. With only a cell size, the lower left is the origin."""
        if self.placement.crs is not None:
            # A vertical axis would give its unit to the saved values.
            return self.placement._replace(crs=horizontal(self.placement.crs))
        return self.placement if self.cell_size is None else self.placement.north_up(self.cell_size)

    def profile_along(self, xs: Array, ys: Array) -> tuple[Floats, Floats]:
        """The run and the rise of each piece of a route's moves."""
        pieces = relief.cut_into_pieces(xs, ys)
        runs = (self.runs.along(xs, ys) / pieces.counts).repeat(pieces.counts)
        xs, ys = pieces.one
        heights = self.heights_at(self.wrapped(xs), ys)
        if heights is None:
            return runs, np.zeros(len(runs))
        # Python's integers keep the differences that a float or a fixed width would lose.
        exact: Any = np.float64 if heights.dtype.kind == "f" else object
        heights = heights.astype(exact)
        with np.errstate(over="ignore"):
            rises = np.diff(heights)
            if pieces.shares.any():
                xs, ys = pieces.other
                others = np.asarray(self.heights_at(self.wrapped(xs), ys)).astype(exact)
                rises = rises + np.diff((others - heights) * pieces.shares)
        return runs, rises.astype(np.float64)


@dataclass(eq=False, kw_only=True)
class MemoryGrid(Grid):
    layers: Layers
    lines: Lines | None = None
    # With speeds, the cells that have no class. Pictures tell them from those with a speed of zero.
    unclassed: Mask | None = None

    @property
    def has_heights(self) -> bool:
        return self.layers.heights is not None

    @property
    def is_weighted(self) -> bool:
        return self.layers.is_weighted

    @property
    def has_roads(self) -> bool:
        return self.lines is not None and self.lines.roads is not None

    @property
    def has_barriers(self) -> bool:
        return self.lines is not None and len(self.lines.barriers) > 0

    @cached_property
    def network(self) -> RoadNetwork | None:
        if self.lines is None or self.lines.roads is None:
            return None
        return RoadNetwork(self.lines, self.runs, self.layers.blocked)

    @property
    def blocked(self) -> Mask:
        """The cells that nothing can enter. Where only the ground is blocked, a road may pass."""
        return self.layers.blocked if self.lines is None else self._blocked_off_roads

    @cached_property
    def _blocked_off_roads(self) -> Mask:
        blocked = self.layers.blocked
        if blocked.any() and self.network:
            blocked = blocked.copy()
            blocked.put(self.network.stand_ins[0], False)
            blocked.flags.writeable = False
        return blocked

    def load(self, window: Window) -> "MemoryGrid":
        """Any smaller window has only the ground and its barriers."""
        if window == self.placement.whole:
            return self
        layers = self.layers.by_role() | {"blocked": self.layers.blocked}
        arrays = {role: layer[window.slices] for role, layer in layers.items() if layer is not None}
        lines = self.lines and Lines(window, self.lines.whole, walls=self.lines.all_barriers)
        part = MemoryGrid(
            self.placement.cropped(window), layers=build_layers(arrays, {}), lines=lines
        )
        part.runs = self.runs.within(window)
        return part

    def without_roads(self) -> Self:
        return self.replaced(lines=replace(self.lines, roads=None)) if self.lines else self

    def pages_holding(self, cells: Array, margin: int) -> Iterator[tuple[Window, Array]]:
        if len(cells):
            yield self.placement.whole, np.arange(len(cells))

    @cached_property
    def slope(self) -> Floats | None:
        if self.layers.heights is None:
            return None
        self.check_has_metres("the slope")
        slope = np.empty(self.layers.blocked.shape)
        for strip, squares in relief.squared_gradients(self.layers.heights, self.runs):
            slope[strip.slices] = relief.in_degrees(squares)
        slope.flags.writeable = False
        return slope

    def with_given_obstacles(self) -> Self:
        """For a new terrain: this grid with the obstacles that its arguments ask for."""
        if self.obstacles == Obstacles():
            return self
        self.check_obstacles()
        return self.with_obstacles(self.obstacles)

    def with_obstacles(self, obstacles: Obstacles) -> Self:
        whole = self.placement.whole
        return self.blocked_by(
            obstacles, self.layers.heights, self.runs, whole, whole, self.placement
        )

    def blocked_by(
        self,
        obstacles: Obstacles,
        heights: Array | None,
        runs: Runs,
        around: Window,
        window: Window,
        whole: Placement,
    ) -> Self:
        """This grid, a window of another, with the obstacles that `find_obstacles` gives."""
        centres = runs.all_centres
        found = None
        if heights is not None and obstacles != Obstacles():
            found = find_obstacles(obstacles, heights, runs, around, window, whole)
        if centres is not None:
            is_off_the_earth = np.isnan(centres[window.within(around).slices][..., 0])
            found = is_off_the_earth if found is None else found | is_off_the_earth
        grid = replace(self, obstacles=obstacles, layers=self.layers.with_obstacles(found))
        grid.runs = runs if around == window else runs.within(window.within(around))
        return grid

    def no_data_in(self, window: Window) -> Mask:
        layers = self.layers
        if not (blocked := self.blocked_in(window)).any():
            return blocked
        missing = np.zeros(window.shape, bool)
        weights = () if self.has_speeds else (layers.friction, layers.toll)
        for layer in layers.heights, *weights:
            if layer is not None:
                missing |= np.ma.filled(np.isnan(layer[window.slices]), True)
        if self.has_speeds and self.unclassed is not None:
            missing |= self.unclassed[window.slices]
        return missing & blocked

    def has_land(self) -> bool:
        return self.layers.heights is not None and bool(
            np.ma.filled(self.layers.heights > 0, 0).any()
        )

    def blocked_at(self, cells: Any) -> Mask:
        return np.asarray(self.blocked.take(cells))

    def blocked_in(self, window: Window) -> Mask:
        return self.blocked[window.slices]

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
