"""The ground under the page's strokes, with the flags and files that repeat them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Bytes, Floats, Mask
from gridwalk.errors import import_extra, is_installed
from gridwalk.geo.window import NO_CELLS, Window
from gridwalk.geometry import Point
from gridwalk.io.write import as_frame, save_array, save_features
from gridwalk.lines.kernels.lattice import cut_lines
from gridwalk.lines.layers import Closures, Lines, joined
from gridwalk.lines.segments import BARRIER_SHIFT, NEAR
from gridwalk.terrain.grid import MemoryGrid
from gridwalk.terrain.layers import build_layers
from gridwalk.terrain.terrain import Terrain
from gridwalk.viewer.commands import Attachment, Save, attach
from gridwalk.viewer.messages import Stroke
from gridwalk.viewer.relief import Relief
from gridwalk.viewer.scheduling import Cache

# A stroke is drawn in pieces of at most this many cells, so that each needs only a small window.
_LONGEST_PIECE = 64


class Paint(NamedTuple):
    """The cells that are painted, and those in which the map's own walls are erased."""

    painted: Mask
    erased: Mask


class Painter:
    """Adds a stroke to the paint of those before it, so that the thousandth is as quick as any."""

    def __init__(self, whole: Window, cache_size: int) -> None:
        self._whole = whole
        self._paints: Cache[Paint] = Cache(cache_size)
        # Undo leads past the cached paints. So each stroke's cells are kept too, at a bit each.
        self._footprints: dict[Stroke, tuple[Window, Bytes]] = {}

    def paint(self, latest: Stroke) -> Paint:
        return self._paints.get(latest, lambda: self._replay(latest))

    def _replay(self, latest: Stroke) -> Paint:
        strokes, known = [latest], None
        while (before := strokes[-1].before) and not (known := self._paints.peek(before)):
            strokes.append(before)
        paint = Paint(*(np.array(known) if known else np.zeros((2, *self._whole.shape), bool)))
        for stroke in reversed(strokes):
            window, is_covered = self._footprint(stroke)
            paint.painted[window.slices][is_covered] = not stroke.erases
            paint.erased[window.slices][is_covered] |= stroke.erases
        return paint

    def _footprint(self, stroke: Stroke) -> tuple[Window, Mask]:
        if stroke not in self._footprints:
            pieces = list(_covered_by(stroke, self._whole))
            window = Window.around([piece for piece, _ in pieces]) or NO_CELLS
            covered = np.zeros(window.shape, bool)
            for piece, is_covered in pieces:
                covered[piece.within(window).slices] |= is_covered
            self._footprints[stroke] = window, np.packbits(covered)
        window, bits = self._footprints[stroke]
        return window, np.unpackbits(bits, count=window.size).view(bool).reshape(window.shape)


def _covered_by(stroke: Stroke, whole: Window) -> Iterator[tuple[Window, Mask]]:
    """The cells whose centres are within the brush's radius of its path, a piece at a time."""
    radius = min(stroke.radius, max(whole.shape))
    for start, end in pairwise([*stroke.points[:1], *stroke.points]):
        pieces = max(1, math.ceil(math.dist(start, end) / max(_LONGEST_PIECE, radius)))
        for (x0, y0), (x1, y1) in pairwise(np.linspace(start, end, pieces + 1).tolist()):
            corner = Point(math.floor(min(x0, x1)), math.floor(min(y0, y1)))
            box = Window(*corner, math.ceil(abs(x1 - x0)) + 2, math.ceil(abs(y1 - y0)) + 2)
            if not (window := box.grown(math.ceil(radius)).overlap(whole)):
                continue
            ys, xs = np.ogrid[window.slices]
            dx, dy = x1 - x0, y1 - y0
            along = (((xs - x0) * dx + (ys - y0) * dy) / (dx * dx + dy * dy or 1)).clip(0, 1)
            yield window, np.hypot(xs - x0 - along * dx, ys - y0 - along * dy) <= radius


class Ground:
    """A grid under some paint. `flags` are the user's, and `key` tells the paint from any other."""

    def __init__(
        self,
        grid: MemoryGrid,
        paint: Paint | None,
        flags: Mapping[str, Any],
        key: object,
        is_on_foot: bool,
    ) -> None:
        self.grid = grid
        self.flags: dict[str, Any] = {}
        self.attachments: list[Attachment] = []
        self._painted = paint and paint.painted
        self._given, self._key = flags, key
        if paint is not None:
            self._edit(paint)
        self.terrain = Terrain._from_grid(self.grid)
        self.grid = self.grid.under(is_on_foot).in_memory("the viewer")

    @cached_property
    def relief(self) -> Relief:
        return Relief(self.grid, self._painted)

    def _edit(self, paint: Paint) -> None:
        before, whole = self.grid, self.grid.placement.whole
        lines = replace(before.lines or Lines(whole, whole, own_walls=before.layers.walls))
        self._erase(lines, paint.erased)
        if paint.painted.any():
            cells = ground = paint.painted
            old = lines.closures or Closures((), [], cells, ground)
            lines.closures = old._replace(cells=old.cells | cells, ground=old.ground | ground)
            self.flags["closed"] = (*self._given["closed"], self._attach_mask("closed", cells))
        masks = (
            np.zeros(whole.shape, bool),
            lines.own_walls,
            lines.closures and lines.closures.ground,
        )
        walls = np.logical_or.reduce([mask for mask in masks if mask is not None])
        layers = build_layers({}, before.layers.by_role() | {"blocked": walls})
        layers = layers.with_obstacles(before.layers.obstacles)
        self.grid = before.replaced(layers=layers, lines=lines.if_any())

    def _erase(self, lines: Lines, erased: Mask) -> None:
        """No flag opens a wall, so a raster and a file of lines replace all that made any."""
        own = np.zeros_like(erased) if lines.own_walls is None else lines.own_walls
        kept = [_outside(barrier.rows, erased) for barrier in lines.walls]
        if not (own & erased).any() and all(rows is None for rows in kept):
            return
        lines.own_walls = own & ~erased
        lines.walls = tuple(
            barrier if rows is None else barrier._replace(rows=rows)
            for barrier, rows in zip(lines.walls, kept, strict=True)
        )
        names = []
        has_other_grid = any(self._given[flag] for flag in ("friction", "toll", "cover"))
        if lines.own_walls.any() or not (self.grid.has_heights or has_other_grid):
            names.append(self._attach_mask("walls", lines.own_walls))
        if len(rows := joined(lines.walls).rows):
            names.append(self._attach("barriers", ".gpkg", _lines_saver(rows, self.grid)))
        self.flags["blocked"] = tuple(names)
        if not self.grid.has_heights:
            self.flags |= {"path": (), "threshold": None, "band": None}

    def _attach_mask(self, role: str, mask: Mask) -> str:
        grid = self.grid
        suffix = ".tif" if grid.placement.transform and is_installed("rasterio") else ".npy"
        # The user's own nodata value applies to these files too.
        mark = np.uint8(2 if self._given["nodata"] == 1 else 1)
        return self._attach(role, suffix, lambda path: save_array(path, mask * mark, grid))

    def _attach(self, role: str, suffix: str, save: Save) -> str:
        self.attachments.append(attach(role, suffix, (dict(self._given), self._key), save))
        return self.attachments[-1].name


def _outside(rows: Floats, erased: Mask) -> Floats | None:
    """The pieces of some segments that lie in no erased cell, or None if that is all of them."""
    goes_on = np.tile([True, False], len(rows))
    found = cut_lines(rows.reshape(-1, 2), goes_on, np.arange(len(goes_on)), NEAR)
    positions, stations = np.reshape(found[0], (-1, 2)), np.asarray(found[1])
    starts = np.flatnonzero(np.floor(stations[:-1]) % 2 == 0)
    pieces = np.hstack([positions[starts], positions[starts + 1]])
    middles = np.rint((pieces[:, :2] + pieces[:, 2:]) / 2)
    xs, ys = middles.clip(0, np.subtract(erased.shape[::-1], 1)).astype(np.intp).T
    return pieces[~erased[ys, xs]] if erased[ys, xs].any() else None


def _lines_saver(rows: Floats, grid: MemoryGrid) -> Save:
    def save(path: str) -> None:
        xs, ys = np.moveaxis(rows.reshape(-1, 2, 2) + 0.5 - BARRIER_SHIFT, -1, 0)
        shapely = import_extra("shapely", "geo", "lines")
        pieces = shapely.multilinestrings(shapely.linestrings(*grid.placement.to_map(xs, ys)))
        save_features(path, {"barriers": as_frame({}, [shapely.line_merge(pieces)], grid)}, grid)

    return save
