"""A common interface for reading a window from files, arrays and tiles.

`open_raster` gives a `RasterSource`, which applies nodata, scale and units as it reads.
`AlignedRaster` then puts a source on a terrain's grid.
"""

import os
import platform
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from gridwalk.arrays import Array, Mask, all_masked
from gridwalk.errors import InputError, argument, prefix_errors
from gridwalk.geo.crs import is_in_degrees, is_same_crs
from gridwalk.geo.distances import Runs, measure_runs
from gridwalk.geo.placement import Bounds, Placement, check_both_georeferenced, no_overlap_error
from gridwalk.geo.warp import is_finer, resample, window_under
from gridwalk.geo.window import NO_CELLS, Window
from gridwalk.io import inputs, warnings
from gridwalk.io.files import suffix_of
from gridwalk.io.raster import data_arrays, formats, units
from gridwalk.io.raster.gdal import read_dataset
from gridwalk.io.raster.nodata import mask_nodata, mask_undeclared_nodata
from gridwalk.io.raster.options import with_selector
from gridwalk.io.records import Raster, ReadOptions
from gridwalk.io.sidecars import Sidecars
from gridwalk.limits import Budget, check_size
from gridwalk.locks import ProcessLock

# Fewer cells than this say too little about what a large raster holds.
_FEWEST_JUDGED = 10_000
# A layer may store its columns or its rows in the opposite order.
_FLIPS = (False, False), (False, True), (True, False), (True, True)
# GDAL allows only one thread at a time in an open dataset.
_DATASET_LOCK = ProcessLock()


class RasterSource(Protocol):
    # Messages use this name: the file's, or else the argument's.
    name: str
    placement: Placement
    files: tuple[str, ...]
    # A maze that is given as the heights holds walls instead.
    holds_walls: bool
    # Some formats imply a cell size in metres, though they have no transform.
    cell_size: float | None
    # If the file is drawn in characters, these are their code points.
    letters: Array | None
    # The parts of `placement` for which there is a file or an array.
    footprint: list[Window]

    def read(self, window: Window) -> Array:
        """The values in a window, masked or NaN where there are none."""


def open_raster(
    given: inputs.Input, role: str, options: ReadOptions, preload: bool = False
) -> RasterSource:
    """Open the layer `role`. With `preload`, a single file is read whole while it is open."""
    items = inputs.items_of(given)
    return join_tiles(open_tiles(items, role, options, preload and len(items) == 1), role, options)


def open_tiles(
    items: Sequence[inputs.Input], role: str, options: ReadOptions, preload: bool = False
) -> list[RasterSource]:
    if role != "heights":
        options = options._replace(z_scale=None, band=None, threshold=None)
    sidecars = Sidecars()
    return [SingleRaster(item, role, options, sidecars, preload) for item in items]


def join_tiles(tiles: Sequence[RasterSource], role: str, options: ReadOptions) -> RasterSource:
    if len(tiles) == 1:
        return tiles[0]
    resampling = "nearest" if options.align or role == "cover" else None
    if role == "heights" and not tiles[0].holds_walls:
        # Nearest neighbour would turn a slope into stairs.
        resampling = "bilinear"
    tiles = _side_by_side(tiles)
    for tile in tiles:
        _check_tile(tile, tiles[0], role, resampling is not None)
    return Mosaic(tiles, resampling or "nearest", options.budget)


class SingleRaster:
    """A file, an array, a DataArray or an open dataset."""

    def __init__(
        self,
        given: inputs.Input,
        role: str,
        options: ReadOptions,
        sidecars: Sidecars,
        preload: bool = False,
    ) -> None:
        self.name = role
        self.files: tuple[str, ...] = ()
        if isinstance(given, inputs.Plain):
            given = inputs.Plain(inputs.as_2d_array(given.value, role))
        elif isinstance(given, inputs.Dataset):
            self.name = given.value.name
        elif isinstance(given, inputs.File):
            self.name = given.value
            self.files = (given.value,)
        if isinstance(given, inputs.RasterFile) and given.selector:
            with prefix_errors(self.name):
                options = with_selector(options, given.selector)
        self._given = given
        self._role = role
        self._options = options
        self._sidecars = sidecars
        first = self._load(None if preload else NO_CELLS)
        self._preloaded = first._replace(whole_shape=None) if preload else None
        self.placement = _placement_of(first)
        self.footprint = [self.placement.whole]
        self.cell_size = first.cell_size
        self.letters = first.letters
        self._meaning = _meaning_of(first)
        self.holds_walls = role == "heights" and first.walls is not None
        self.files += first.other_files
        # A window of a VRT may miss the tiles that declare the unit.
        self.unit, self.description = first.unit, first.description
        is_read_later = isinstance(given, inputs.RasterFile) and not preload
        self._first_stats = {file: os.stat(file) for file in self.files if is_read_later}
        self._host = platform.node()
        if is_read_later and options.budget is not None:
            warnings.warn_if_not_tiled(self.name, first.block_width or self.placement.width)

    def read(self, window: Window) -> Array:
        part = None if window == self.placement.whole else window
        raster = formats.crop(self._preloaded, part) if self._preloaded else self._load(part)
        if _placement_of(raster) != self.placement:
            raise InputError(
                f"{self.name} has {_placement_of(raster).describe()}, but it had "
                f"{self.placement.describe()} when it was opened (expected the same file)"
            )
        watched: Iterable[str] = self._first_stats
        if suffix_of(self.name) == ".vrt":
            # Only the tiles under the window have been read.
            watched = self._first_stats.keys() & (self.name, *raster.other_files)
        for file in watched:
            _check_unchanged(file, self._first_stats[file], self._host)
        if self._first_stats and _meaning_of(raster) != self._meaning:
            raise _changed_error(f"the nodata or the scale of {self.name}")
        if self.holds_walls and raster.walls is not None:
            return raster.walls
        values, z_scale = raster.values, self._options.z_scale
        is_array = isinstance(self._given, inputs.Plain)
        if not is_array:
            with prefix_errors(self.name):
                check_size(window.width, window.height, self._options.budget)
                values = inputs.as_2d_array(values, self._role)
        given = self._options.nodata, None if is_array else self._options.file_nodata
        values = mask_nodata(values, [*raster.nodata, *given])
        if self._options.guesses_nodata:
            values = mask_undeclared_nodata(values, self.name, self._role)
        values = _scaled(values, raster.scale, raster.offset)
        raster = raster._replace(unit=self.unit)
        with prefix_errors(self.name):
            if self._role == "heights" and z_scale is None and not is_array:
                is_enough = window.size >= min(self.placement.whole.size, _FEWEST_JUDGED)
                z_scale = units.metres_per_unit(raster, values, bool(self.files) and is_enough)
            if self._role == "population" and (area := units.density_area(raster)):
                self.placement.require(None, "a density of people")
                ys, xs = np.ogrid[window.slices]
                values = values * (self._runs.metric(xs, ys).area / np.float64(area))
        return _scaled(values, z_scale or 1)

    @cached_property
    def _runs(self) -> Runs:
        units.check_not_degrees("it", self.placement, next(iter(self.files), None))
        return measure_runs(None, self.placement)

    def _load(self, window: Window | None) -> Raster:
        match self._given:
            case inputs.RasterFile(path):
                return formats.read_raster(path, self._options, window, self._sidecars)
            case inputs.Plain(values):
                if window is None:
                    check_size(values.shape[1], values.shape[0])
                return formats.crop(Raster(values), window)
            case inputs.Dataset(dataset):
                with prefix_errors(self.name), _DATASET_LOCK():
                    return read_dataset(dataset, self._options, window)
            case inputs.DataArray(array):
                with prefix_errors(self.name), _DATASET_LOCK():
                    return data_arrays.read(array, self._options, window)
        raise InputError(
            f"{self.name} holds features, but {self._role} must be a raster "
            "(terrain.layer makes one)"
        )


def _placement_of(raster: Raster) -> Placement:
    height, width = raster.whole_shape or raster.values.shape
    return Placement(width, height, raster.transform, raster.transform and raster.crs)


def _meaning_of(raster: Raster) -> str:
    """What a sidecar could change about the values. It is text, so that NaN equals itself."""
    return repr((raster.nodata, raster.scale, raster.offset))


def _scaled(values: Array, scale: float, offset: float = 0.0) -> Array:
    if scale == 1 and offset == 0:
        return values
    with np.errstate(over="ignore", invalid="ignore"):
        result = values.astype(np.float64)
        result *= scale
        result += offset
    return result


def _check_unchanged(file: str, then: os.stat_result, host: str) -> None:
    if not os.path.exists(file):
        raise _changed_error(file)
    now = os.stat(file)
    # A worker on another host may have a copy, whose modification time says nothing.
    is_newer = platform.node() == host and now.st_mtime_ns != then.st_mtime_ns
    # A GIS rewrites the statistics in an `.aux.xml` whenever it shows the raster.
    if (is_newer or now.st_size != then.st_size) and not file.lower().endswith(".aux.xml"):
        raise _changed_error(file)


def _changed_error(what: str) -> InputError:
    return InputError(
        f"{what} has changed since it was opened (expected the same file; open the terrain again)"
    )


class _Shifted:
    """A raster in degrees, whose longitudes are given with 360 more or less."""

    def __init__(self, source: RasterSource, degrees: float) -> None:
        t = source.placement.require(None, "a position")
        self.placement = source.placement._replace(transform=t._replace(c=t.c + degrees))
        self.name, self.files, self.footprint = source.name, source.files, source.footprint
        self.holds_walls, self.cell_size = source.holds_walls, source.cell_size
        self.letters = source.letters
        self._source = source

    def read(self, window: Window) -> Array:
        return self._source.read(window)


def _longitudes(placement: Placement) -> tuple[float, float]:
    """The west and the east edge of a grid in degrees."""
    columns, rows = np.meshgrid([0, placement.width], [0, placement.height])
    xs, _ = placement.to_map(columns, rows)
    return xs.min(), xs.max()


def copies_over(source: RasterSource, bounds: Bounds | None) -> list[RasterSource]:
    """A raster in degrees, shifted by 360 in each way that lies over some bounds. Else itself."""
    own = source.placement
    if bounds is None or own.transform is None or not is_in_degrees(own.crs):
        return [source]
    west, east = _longitudes(own)
    # An overhang of less than half a cell is only rounding.
    slack = abs(own.transform.a) / 2
    if west - slack < bounds[0] and bounds[2] < east + slack:
        return [source]
    shifts = [n for n in (0, 360, -360) if west + n < bounds[2] and bounds[0] < east + n]
    return [_Shifted(source, shift) if shift else source for shift in shifts or [0]]


def _side_by_side(tiles: Sequence[RasterSource]) -> Sequence[RasterSource]:
    """Tiles in degrees, shifted by 360 where that joins them across the antimeridian."""
    if not all(is_in_degrees(tile.placement.crs) for tile in tiles):
        return tiles
    wests, easts = np.array([_longitudes(tile.placement) for tile in tiles]).T
    order = wests.argsort()
    reached = np.maximum.accumulate(easts[order])
    # The mosaic begins after the widest gap. The first gap is the one around the back.
    gaps = wests[order] - np.append(reached[-1] - 360, reached[:-1])
    first = wests[order][np.argmax(gaps > gaps.max() - 1e-6)]
    pairs = zip(tiles, wests, strict=True)
    return [_Shifted(tile, 360) if west < first else tile for tile, west in pairs]


class _Extrapolated(_Shifted):
    """A raster with one more cell all round, so that a slope is interpolated up to its edge."""

    def __init__(self, source: RasterSource) -> None:
        super().__init__(source, 0)
        self.placement = source.placement.cropped(source.placement.whole.grown(1))

    def read(self, window: Window) -> Array:
        wanted = window.moved(-1, -1)
        known = wanted.grown(2).overlap(self._source.placement.whole) or wanted
        values = np.ma.filled(self._source.read(known).astype(np.float64), np.nan)
        padded = np.pad(values, 1, "reflect", reflect_type="odd")
        return padded[wanted.within(known.grown(1)).slices]


class Mosaic:
    """Tiles as a single raster. Where tiles overlap, the first value counts.

    Tiles that are not parts of one grid are resampled to that of the finest.
    """

    def __init__(
        self,
        tiles: Sequence[RasterSource],
        resampling: str = "nearest",
        budget: Budget | None = None,
        name: str | None = None,
    ) -> None:
        first = finest = tiles[0]
        for tile in tiles:
            if is_finer(tile.placement, finest.placement):
                finest = tile
        windows = [_window_of_tile(tile.placement, finest.placement) for tile in tiles]
        whole = Window.around(windows) or NO_CELLS
        others = tiles[1].name if len(tiles) == 2 else "the other tiles"
        self.name = name or f"{first.name} and {others}"
        self.placement = finest.placement.cropped(whole)
        self.footprint = [window.within(whole) for window in windows]
        self.files = tuple(file for tile in tiles for file in tile.files)
        self.holds_walls = first.holds_walls
        self.cell_size: float | None = None
        self.letters: Array | None = None
        self._budget = budget
        if resampling == "bilinear":
            grid = self.placement
            tiles = [t if grid.window_of(t.placement) else _Extrapolated(t) for t in tiles]
        options: dict[str, Any] = {"resampling": resampling, "is_tile": True, "budget": budget}
        self._tiles = [AlignedRaster(tile, self.placement, **options) for tile in tiles]

    def read(self, window: Window) -> Array:
        check_size(window.width, window.height, self._budget)
        values = np.zeros(window.shape, bool if self.holds_walls else np.uint8)
        missing = np.ones(window.shape, bool)
        for tile, tile_window in zip(self._tiles, self.footprint, strict=True):
            part = tile_window.overlap(window)
            if part is None:
                continue
            given = tile.read(part)
            data = np.ma.getdata(given)
            cells = part.within(window).slices
            values = values.astype(np.result_type(values, data), copy=False)
            is_new = missing[cells] & ~np.ma.getmaskarray(given) & ~np.isnan(data)
            np.copyto(values[cells], data, where=is_new)
            missing[cells] &= ~is_new
        return values | missing if self.holds_walls else np.ma.MaskedArray(values, missing)


def _check_tile(tile: RasterSource, first: RasterSource, role: str, may_resample: bool) -> None:
    ours, theirs = first.placement, tile.placement
    if theirs.transform is None or ours.transform is None:
        raise InputError(
            f"{tile.name} has no map coordinates, so it cannot be joined to other tiles"
        )
    # Resampling would change the number of people at the seams.
    can_resample = bool(ours.crs) == bool(theirs.crs) and role != "population"
    if tile.holds_walls != first.holds_walls:
        cause, can_resample = "kinds of values, walls and heights", False
    elif may_resample and can_resample:
        return
    elif not is_same_crs(ours.crs, theirs.crs):
        cause = "coordinate systems"
    elif ours.window_of(theirs):
        return
    else:
        one, other = ((t.a, t.b, t.d, t.e) for t in (theirs.transform, ours.transform))
        cause = "origins" if np.allclose(one, other, rtol=1e-6, atol=0) else "resolutions"
    advice = f"; {argument('align', 'align=True')} resamples them" if can_resample else ""
    raise InputError(
        f"the tiles have different {cause}: {first.name} has {ours.describe()}, "
        f"but {tile.name} has {theirs.describe()} (expected parts of one grid{advice})"
    )


def _window_of_tile(tile: Placement, grid: Placement) -> Window:
    """The cells of a grid, continued in all directions, that a tile lies over."""
    if window := grid.window_of(tile):
        return window
    cells = np.array(grid.to_grid(*tile.samples(grid.crs)))
    if not cells.size:
        raise InputError(f"a tile of {tile.describe()} has no position in {grid.describe()}")
    # A cell belongs to the tile that holds its centre.
    left, top = map(round, cells.min(axis=1).tolist())
    right, bottom = map(round, cells.max(axis=1).tolist())
    return Window(left, top, max(right - left, 1), max(bottom - top, 1))


class AlignedRaster:
    """A source on a terrain's grid. It is read directly if its cells line up, and else resampled.

    The grid is the window `crop` of `whole`, which messages call `owner`. Without a `resampling`
    method the cells must line up. With `is_partial` or `is_tile`, a source that does may cover only
    part of the grid, or none of it. `convert` changes the values before they are resampled.
    """

    def __init__(
        self,
        source: RasterSource,
        whole: Placement,
        *,
        owner: str = "the terrain",
        crop: Window | None = None,
        resampling: str | None = None,
        is_partial: bool = False,
        is_tile: bool = False,
        budget: Budget | None = None,
        convert: Callable[[Array], Array] = np.asanyarray,
    ) -> None:
        crop = crop or whole.whole
        is_partial = is_partial or is_tile
        self.source = source
        self._grid = whole.cropped(crop)
        own = source.placement
        if is_in_degrees(own.crs) and whole.crs and not is_tile and not own.lines_up_with(whole):
            first, *others = copies_over(source, self._grid.bounds(own.crs))
            source = Mosaic([first, *others], budget=budget, name=first.name) if others else first
            own = source.placement
        # This is the source with its longitudes counted as the grid counts them.
        self._shifted = source
        self._resampling = resampling
        self._budget = budget
        self._convert = convert
        self._flips = False, False
        # Where the source lies among the grid's cells, if they line up.
        self._window: Window | None = None
        may_be_offset = is_partial or resampling is not None or source is not self.source
        for flips in _FLIPS if own.transform else _FLIPS[:1]:
            flipped = own.flipped(*flips) if any(flips) else own
            self._window = _find_window(flipped, whole, crop, may_be_offset)
            if self._window is not None:
                self._flips = flips
                if not is_partial and self._window.overlap(self._grid.whole) is None:
                    raise no_overlap_error(source.name, own.bounds(None), own.crs, whole)
                return
        can_resample = own.transform is not None and whole.transform is not None
        if resampling is None or not can_resample:
            advice = f"; {argument('align', 'align=True')} resamples it" if can_resample else ""
            raise InputError(
                f"the layers do not line up: {owner} has {whole.describe()}, "
                f"but {source.name} has {own.describe()} (expected one grid{advice})"
            )
        check_both_georeferenced(source.name, own.crs, whole)
        if window_under(own, self._grid) is None:
            raise no_overlap_error(source.name, own.bounds(None), own.crs, self._grid)

    def read(self, window: Window) -> Array:
        if self._window is None:
            assert self._resampling is not None
            grids = self._shifted.placement, self._grid
            return resample(self._read_source, *grids, window, self._resampling, self._budget)
        part = self._window.overlap(window)
        if part is None:
            return all_masked(window.shape)
        wanted = part.within(self._window)
        flip_x, flip_y = self._flips
        if flip_x:
            wanted = wanted._replace(left=self._window.width - wanted.right)
        if flip_y:
            wanted = wanted._replace(top=self._window.height - wanted.bottom)
        values = self._read_source(wanted)[:: -1 if flip_y else 1, :: -1 if flip_x else 1]
        if part == window:
            return values
        padded = np.ma.MaskedArray(np.zeros(window.shape, values.dtype), True)
        padded[part.within(window).slices] = values
        return padded

    def _read_source(self, window: Window) -> Array:
        return self._convert(self._shifted.read(window))

    def find_uncovered(self, candidates: Mask, window: Window) -> Mask:
        """Those of some cells in a window that lie beyond the source's files."""
        own = self._shifted.placement
        if not candidates.any() or own.transform is None or self._grid.transform is None:
            return np.zeros_like(candidates)
        uncovered = candidates.copy()
        if self._window is not None and not any(self._flips):
            for tile in self._shifted.footprint:
                if part := tile.moved(self._window.left, self._window.top).overlap(window):
                    uncovered[part.within(window).slices] = False
            return uncovered

        def read_footprint(part: Window) -> Array:
            is_covered = np.zeros(part.shape, bool)
            for tile in filter(None, map(part.overlap, self._shifted.footprint)):
                is_covered[tile.within(part).slices] = True
            return is_covered

        is_covered = resample(read_footprint, own, self._grid, window, "nearest", self._budget)
        uncovered &= ~np.ma.filled(is_covered, False).astype(bool)
        return uncovered


def _find_window(
    source: Placement, whole: Placement, crop: Window, may_be_offset: bool
) -> Window | None:
    """Where a source lies among the cells of the window `crop` of `whole`, if they line up."""
    grid = whole.cropped(crop)
    if whole.lines_up_with(source):
        return whole.whole.within(crop)
    if grid.lines_up_with(source):
        return grid.whole
    is_comparable = whole.transform and source.transform and bool(whole.crs) == bool(source.crs)
    return grid.window_of(source) if may_be_offset and is_comparable else None


def in_grid_order(given: inputs.Input, name: str, placement: Placement) -> Any:
    """The value of an argument such as `extra`. A 2-D DataArray is flipped to match the grid."""
    if isinstance(given, inputs.DataArray) and getattr(given.value, "ndim", 2) >= 2:
        source = open_raster(given, name, ReadOptions(), preload=True)
        return AlignedRaster(source, placement).read(placement.whole)
    return given.value
