"""Rasters of every kind behind one face: a place, and the values of any window.

A source is a file, an array, a DataArray, an open dataset, or tiles of those.
"""

import os
from collections.abc import Sequence
from functools import partial
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array
from gridwalk.budget import BUDGET
from gridwalk.errors import InputError, prefix_errors
from gridwalk.formats.files import as_path
from gridwalk.formats.rasters.gdal import is_dataset, read_open
from gridwalk.formats.rasters.labelled import is_labelled
from gridwalk.formats.rasters.labelled import read as read_labelled
from gridwalk.formats.rasters.raster import Raster, Request
from gridwalk.formats.rasters.registry import read_raster
from gridwalk.geo.crs import is_same_crs
from gridwalk.geo.window import NO_CELLS, Window
from gridwalk.limits import check_size
from gridwalk.terrain import doubts
from gridwalk.terrain.layers import as_grid
from gridwalk.terrain.stamps import Stamps
from gridwalk.terrain.values import declared_metres, metres_in, scaled, without

# GDAL allows only one thread in an open dataset.
_ONE_AT_A_TIME = RLock()


class Meaning(NamedTuple):
    """What a source's values stand for, and how the user has said to read them."""

    role: str
    nodata: float | None = None
    z_scale: float | None = None
    band: int | str | None = None
    threshold: float | None = None


def is_described(layer: object) -> bool:
    """Whether a layer comes with a description of itself, as a bare array does not."""
    return isinstance(layer, str | os.PathLike) or is_labelled(layer) or is_dataset(layer)


def is_tiles(layer: object) -> bool:
    if not isinstance(layer, list | tuple) or not layer:
        return False
    # A list of labelled rows, or of words, is a mistyped array and not tiles.
    is_word = isinstance(layer[0], str) and "." not in layer[0][1:-1]
    return is_described(layer[0]) and getattr(layer[0], "ndim", 2) > 1 and not is_word


class Source:
    """One raster. If all of it is sure to be wanted, it is read at once and not twice."""

    def __init__(self, layer: Any, meaning: Meaning, is_all_wanted: bool = False) -> None:
        self._meaning, self.is_described = meaning, is_described(layer)
        self.name = meaning.role
        if is_file := isinstance(layer, str | os.PathLike):
            layer = self.name = as_path(layer)
        elif is_dataset(layer):
            self.name = layer.name
        self._layer = layer if self.is_described else as_grid(layer, meaning.role, is_all_wanted)
        first = self._load(None if is_all_wanted else NO_CELLS)
        self._all = first if is_all_wanted else None
        self.placement, self.cell_size = first.placement, first.cell_size
        # A map may turn out to be a maze.
        self.is_walls = meaning.role == "heights" and first.walls is not None
        self.files = (*([self.name] if is_file else ()), *first.side_files)
        self._stamps = Stamps(self.files if is_file and not is_all_wanted else ())
        # A window of a VRT may miss the tiles that declare the unit.
        self._unit = first.unit
        if is_file and BUDGET.get() is not None:
            doubts.doubt_speed(self.name, first.block_width or self.placement.width)

    def read(self, window: Window) -> Array:
        """The values as they are meant, masked or NaN where there are none."""
        is_all = window == self.placement.whole
        raster = (
            self._load(None if is_all else window)
            if self._all is None
            else self._all.cropped(None if is_all else window)
        )
        if raster.placement != self.placement:
            raise InputError(
                f"{self.name} has {raster.placement.describe()}, but it had "
                f"{self.placement.describe()} when it was opened (expected the same file)"
            )
        self._stamps.check((self.name, *raster.side_files))
        if self.is_walls and raster.walls is not None:
            return raster.walls
        values, (role, nodata, z_scale, *_) = raster.values, self._meaning
        if self.is_described:
            with prefix_errors(self.name):
                values = as_grid(values, role)
            values = without(values, raster.nodata + (() if nodata is None else (nodata,)))
            doubts.doubt_nodata(self.name, values, role)
            values = scaled(values, raster.scale, raster.offset)
            if role == "heights" and z_scale is None:
                z_scale = self._metres(raster._replace(unit=self._unit), values)
        return scaled(values, z_scale or 1)

    def _metres(self, raster: Raster, heights: Array) -> float | None:
        with prefix_errors(self.name):
            if (metres := declared_metres(raster)) is None:
                doubts.doubt_height_unit(self.name, raster, heights)
            elif raster.unit and metres_in(raster.unit) is None:
                doubts.doubt_unknown_unit(self.name, raster.unit, metres)
        return metres

    def _load(self, window: Window | None) -> Raster:
        layer, band, threshold = self._layer, self._meaning.band, self._meaning.threshold
        if isinstance(layer, str):
            return read_raster(layer, band, threshold, window)
        if not self.is_described:
            return Raster(layer).cropped(window)
        read = partial(read_open if is_dataset(layer) else read_labelled, layer)
        with prefix_errors(self.name), _ONE_AT_A_TIME:
            return read(Request(self.name, "", band, threshold, window))


class Mosaic:
    """Tiles whose cells continue each other, as one raster. The first value for a cell counts."""

    is_described, cell_size = True, None

    def __init__(self, layers: Sequence[Any], meaning: Meaning) -> None:
        first, *_ = tiles = [Source(layer, meaning) for layer in layers]
        windows = [_window_of(tile, first) for tile in tiles]
        whole = Window.around(windows) or NO_CELLS
        self._tiles = [
            (tile, window.within(whole)) for tile, window in zip(tiles, windows, strict=True)
        ]
        self.name = f"{first.name} and {tiles[1].name if len(tiles) == 2 else 'the other tiles'}"
        self.placement, self.is_walls = first.placement.cropped(whole), first.is_walls
        self.files = tuple(file for tile in tiles for file in tile.files)

    def read(self, window: Window) -> Array:
        check_size(window.width, window.height)
        values, missing = (
            np.zeros(window.shape, bool if self.is_walls else np.uint8),
            np.ones(window.shape, bool),
        )
        for tile, place in self._tiles:
            if part := place.overlap(window):
                given, cells = tile.read(part.within(place)), part.within(window).slices
                values = values.astype(np.result_type(values, given), copy=False)
                is_new = (
                    missing[cells] & ~np.ma.getmaskarray(given) & ~np.isnan(np.ma.getdata(given))
                )
                np.copyto(values[cells], np.ma.getdata(given), where=is_new)
                missing[cells] &= ~is_new
        return values | missing if self.is_walls else np.ma.MaskedArray(values, missing)


def _window_of(tile: Source, first: Source) -> Window:
    ours, theirs = first.placement, tile.placement
    if (t := theirs.transform) is None or ours.transform is None:
        raise InputError(
            f"{tile.name} has no map coordinates, so it cannot be joined to other tiles"
        )
    if ours.crs != theirs.crs and not (
        ours.crs and theirs.crs and is_same_crs(ours.crs, theirs.crs)
    ):
        cause = "coordinate systems"
    elif tile.is_walls != first.is_walls:
        cause = "kinds of values, walls and heights"
    elif window := ours.window_of(theirs):
        return window
    else:
        one, other = ((u.a, u.b, u.d, u.e) for u in (t, ours.transform))
        cause = "origins" if np.allclose(one, other, rtol=1e-6, atol=0) else "resolutions"
    raise InputError(
        f"the tiles have different {cause}: {first.name} has {ours.describe()}, "
        f"but {tile.name} has {theirs.describe()} (expected parts of one grid)"
    )


AnySource = Source | Mosaic


def open_source(layer: Any, meaning: Meaning, is_all_wanted: bool = False) -> AnySource:
    if not is_tiles(layer):
        return Source(layer, meaning, is_all_wanted)
    return Mosaic(layer, meaning) if len(layer) > 1 else Source(layer[0], meaning, is_all_wanted)
