"""Barriers from features, and from the water in a fine cover. This needs the geo extra."""

import math
from collections.abc import Collection
from functools import partial

import numpy as np
import shapely
from rasterio import Affine, features

from gridwalk.arrays import Array, Mask
from gridwalk.geo.placement import Placement
from gridwalk.geo.warp import fineness
from gridwalk.geo.window import Window
from gridwalk.io.raster.sources import AlignedRaster, RasterSource
from gridwalk.io.vector.features import Features
from gridwalk.limits import Budget
from gridwalk.lines.layers import Barrier, names_water
from gridwalk.lines.polylines import as_barriers
from gridwalk.lines.segments import BARRIER_SHIFT, are_near
from gridwalk.native.interrupts import report
from gridwalk.terrain.roads import Tags

# The water is traced in squares of about this many of the cover's own cells.
_FINE_SIDE = 2048


class Walls:
    """Lines close the moves that cross them. Polygons and points block cells too."""

    def __init__(self, given: Features, whole: Window) -> None:
        self.name, self.files, self._shapes = given.name, given.files, given.shapes
        tags = Tags(given)
        self._parts = np.flatnonzero(~tags.is_set("tunnel")[given.shapes.owners])
        parts = given.shapes.parts[self._parts]
        self._dimensions = shapely.get_dimensions(parts)
        self.blocks_cells = bool((self._dimensions != 1).any())
        is_water = names_water(given.layer_names) or bool(tags.is_set("waterway").any())
        label = next(iter(given.layer_names), "waterway" if is_water else "barrier")
        self._barrier = Barrier(label, as_barriers(parts, whole), is_water)

    @property
    def areas(self) -> Array:
        return np.asarray(self._shapes.parts[self._parts[self._dimensions == 2]])

    def barrier(self, window: Window) -> Barrier:
        rows = self._barrier.rows
        return self._barrier._replace(rows=rows[are_near(rows[:, :2], rows[:, 2:], window)])

    def mask(self, window: Window, dimensions: Collection[int] = (0, 2)) -> Mask:
        """The cells that hold a point, and those whose centres a polygon holds."""
        parts = self._parts[np.isin(self._dimensions, list(dimensions))]
        return self._shapes.mask_by_centre(parts, window)


class FineWater:
    """The classes of speed 0 in a cover that is finer than the grid.

    A body of water acts as a polygon in `blocked` does, however thin it is. One that would fit
    into a cell is a pond, which people walk around.
    """

    def __init__(
        self,
        cover: RasterSource,
        classes: list[float],
        whole: Placement,
        crop: Window,
        budget: Budget | None,
    ) -> None:
        self._scale = scale = math.ceil(fineness(cover.placement, whole) - 1e-3)
        self._whole = crop.within(crop)
        self._side = max(_FINE_SIDE // scale - 4, 4)
        read = partial(AlignedRaster, cover, budget=budget)
        is_water, land = partial(_is_water, classes), partial(_without_water, classes)
        self._water = read(
            whole.finer(scale), crop=crop.finer(scale), resampling="max", convert=is_water
        )
        self._land = read(whole, crop=crop, resampling="mode", convert=land)
        self._is_water = is_water

    def read(self, window: Window, cover: Array) -> tuple[Array, Mask, Barrier]:
        """The cover without its ponds, the cells with centres in other water, and its shores."""
        shores, is_wet = [np.empty((0, 4))], np.zeros(window.shape, bool)
        cover = np.ma.array(cover, copy=True)
        for square in window.squares(self._side):
            report(square.top - window.top, window.height)
            # Water that is cut off at the end of this margin is no pond.
            around = square.grown(2).overlap(self._whole) or square
            bodies = self._bodies(around)
            if len(bodies):
                rows = as_barriers(bodies, self._whole)
                rows = rows[are_near(rows[:, :2], rows[:, 2:], square)]
                shores.append(
                    rows.clip(np.tile(square[:2], 2) - 1, [square.right, square.bottom] * 2)
                )
                ys, xs = np.ogrid[square.slices]
                centres = xs + 0.5 - BARRIER_SHIFT[0], ys + 0.5 - BARRIER_SHIFT[1]
                water = shapely.multipolygons(bodies)
                is_wet[square.within(window).slices] = shapely.contains_xy(water, *centres)
        is_pond = self._is_water(cover) & ~is_wet
        if is_pond.any():
            land = self._land.read(window)
            is_pond &= ~np.ma.getmaskarray(land)
            cover[is_pond] = land[is_pond]
        return cover, is_wet, Barrier("water", np.concatenate(shores), True)

    def _bodies(self, window: Window) -> Array:
        """The polygons of the water in a window, in the grid's pixel coordinates, but no ponds."""
        fine = window.finer(self._scale)
        is_water = np.ma.filled(self._water.read(fine), 0).astype(np.uint8)
        if not is_water.any():
            return np.empty(0, object)
        # rasterio warns of a unit transform, so the outlines are traced at twice their size.
        transform = Affine(2, 0, 2 * fine.left, 0, 2, 2 * fine.top)
        bodies = [
            shapely.geometry.shape(polygon)
            for polygon, _ in features.shapes(is_water, is_water.view(bool), 8, transform)
            if max(max(side) - min(side) for side in zip(*polygon["coordinates"][0], strict=True))
            >= 2 * self._scale
        ]
        return np.asarray(
            shapely.transform(np.array(bodies, object), lambda xy: xy / (2 * self._scale))
        )


def _is_water(classes: list[float], cover: Array) -> Mask:
    return np.isin(np.ma.getdata(cover), classes) & ~np.ma.getmaskarray(cover)


def _without_water(classes: list[float], cover: Array) -> Array:
    return np.ma.masked_where(_is_water(classes, cover), cover)
