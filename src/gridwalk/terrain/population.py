"""The people in each cell of a terrain, and warnings of those who cannot be counted."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from gridwalk.arrays import Array, Floats, Mask
from gridwalk.errors import InputError, argument, warn, warn_once
from gridwalk.geo.relief import AROUND_X, AROUND_Y
from gridwalk.geo.warp import fineness
from gridwalk.geo.window import Window
from gridwalk.humanize import pluralize, short_list
from gridwalk.io import inputs
from gridwalk.io.classify import classify
from gridwalk.io.raster.sources import AlignedRaster, RasterSource, join_tiles, open_tiles
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.reader import options_of, read_features
from gridwalk.terrain.snapping import nearest_neighbours, on_own_side

_CELLS_AT_ONCE = 1 << 16
# Rasters have the same extent if their edges agree to this share of their size.
_SAME_EXTENT = 0.01
# A raster's people are located to this share of a cell's side, in squares of so many parts.
_FINEST_SCALE, _SIDE_AT_ONCE = 32, 512


class Inhabited(NamedTuple):
    """The cells of a window that have people, numbered within it, and the people in each."""

    window: Window
    cells: Array
    counts: Floats


def as_population(layer: object, grid: Grid) -> "Population":
    """The command line passes a population that it has checked before the search."""
    return layer if isinstance(layer, Population) else Population(layer, grid)


class Population:
    """Rasters, features or both. They are checked at once, and read a window at a time."""

    def __init__(self, layer: object, grid: Grid) -> None:
        items = inputs.items_of(classify(layer, "population", "layer"))
        tiles = [item for item in items if not isinstance(item, inputs.FEATURES)]
        self._placement, self._budget = grid.placement, grid.budget
        self._issued_warnings: set[str] = set()
        self._names: list[str] = []
        self.files: list[str] = []
        # The cells of each layer of features, the people in each, and the position of each point.
        self._spread = [
            self._place(item, grid) for item in items if isinstance(item, inputs.FEATURES)
        ]
        self._rasters = []
        self._negative_counts: list[int] = []
        options = options_of(grid)
        with warn_once(self._issued_warnings):
            for group in _groups_to_add(open_tiles(tiles, "population", options)):
                source = join_tiles(group, "population", options)
                if 2 * source.placement.whole.size <= sum(tile.size for tile in source.footprint):
                    raise InputError(
                        f"{source.name} lie over each other, but have different extents, so they "
                        "may be tiles or groups to add (expected one extent, or one raster)"
                    )
                self._names.append(source.name)
                self.files += source.files
                self._rasters.append(
                    AlignedRaster(
                        source,
                        grid.placement,
                        resampling="sum",
                        budget=grid.budget,
                        convert=self._clip,
                    )
                )

    @property
    def name(self) -> str:
        return short_list(self._names)

    def reaches_beyond_map(self) -> bool:
        """Whether a raster does. Features outside the map have their own warning."""
        for raster in self._rasters:
            own = raster.source.placement
            if own.transform and self._placement.transform:
                inner, outer = np.array([self._placement.bounds(own.crs), own.bounds(None)])
                margins = np.append(inner[:2] - outer[:2], outer[2:] - inner[2:])
                if (margins > _SAME_EXTENT * np.tile(inner[2:] - inner[:2], 2)).any():
                    return True
        return False

    def _place(self, given: inputs.Input, grid: Grid) -> tuple[Array, Array, Floats]:
        features = read_features(given, "population", self._placement)
        name = features.name
        self._names.append(name)
        self.files += features.files
        people = features.columns.people()
        is_on_grid = features.shapes.are_on_grid()
        for fault, is_faulty in ("no", np.isnan(people)), ("a negative", people < 0):
            if (is_faulty & is_on_grid).any():
                warn(
                    f"{name}: there is {fault} population in "
                    f"{features.columns.describe(is_faulty & is_on_grid)}, which counts as none "
                    "(write 0 where nobody lives)"
                )
        is_outside = ~is_on_grid & ~features.lacks_geometry & (people > 0)
        # A table's rows have had their own warning.
        if is_outside.any() and not isinstance(given, inputs.TableFile):
            warn(
                f"{name}: {people[is_outside].sum():,.0f} people in "
                f"{features.columns.describe(is_outside)} are outside the terrain, and are not "
                "counted (leave them out, or widen the map)"
            )
        cells, owners, shares = features.spread(np.where(people < 0, np.nan, people))
        shapes, points = features.shapes, np.full((features.count, 2), np.nan)
        points[shapes.point_owners] = shapes.point_positions
        points[np.bincount(shapes.owners, minlength=features.count) > 1] = np.nan
        if grid.has_barriers:
            cells = on_own_side(cells, points[owners] - 0.5, grid)
        return cells, shares, points[owners]

    def locate(
        self, window: Window, find_wanted: Callable[[Window], Mask]
    ) -> Iterator[tuple[Array, Floats, Floats]]:
        """The people whose place is known more finely than by a cell.

        Gives their cells within the window, their positions in pixel coordinates, and their counts.
        Of rasters, only the people in the cells that `find_wanted` marks are given.
        """
        for cells, counts, positions in self._spread:
            ys, xs = np.divmod(cells, self._placement.width)
            kept = window.holds(xs, ys) & ~np.isnan(positions[:, 0])
            cells = (ys - window.top) * window.width + xs - window.left
            yield cells[kept], positions[kept], counts[kept]
        for scale, raster in self._finer_rasters:
            are_wanted = find_wanted(window)
            for square in window.squares(_SIDE_AT_ONCE // scale):
                if (wanted := are_wanted[square.within(window).slices]).any():
                    with warn_once(self._issued_warnings):
                        values = np.ma.filled(raster.read(square.finer(scale)), 0)
                    ys, xs = np.nonzero(wanted.repeat(scale, 0).repeat(scale, 1) & (values > 0))
                    left, top, _, _ = square.within(window)
                    cells = (ys // scale + top) * window.width + xs // scale + left
                    yield cells, (np.stack([xs, ys], 1) + 0.5) / scale + square[:2], values[ys, xs]

    @cached_property
    def _finer_rasters(self) -> list[tuple[int, AlignedRaster]]:
        """Each raster that is finer than the grid, on cells that are cut to about its own size."""
        found, own = [], self._placement
        for source in (raster.source for raster in self._rasters):
            if own.transform and source.placement.transform:
                scale = min(math.ceil(fineness(source.placement, own) - 0.01), _FINEST_SCALE)
                if scale > 1:
                    read = partial(
                        AlignedRaster, budget=self._budget, convert=partial(np.maximum, 0)
                    )
                    found.append((scale, read(source, own.finer(scale), resampling="sum")))
        return found

    def _clip(self, values: Array) -> Array:
        """Negative values are dropped before resampling, where they would cancel real people."""
        is_negative = np.ma.filled(values < 0, False)
        if not is_negative.any():
            return values
        self._negative_counts.append(int(is_negative.sum()))
        return np.ma.masked_where(is_negative, values)

    def inhabited(self, grid: Grid, windows: Iterable[Window]) -> Iterator[Inhabited]:
        for window, people in self.read(grid, windows):
            cells = np.flatnonzero(people)
            yield Inhabited(window, cells, people.take(cells))

    def read(self, grid: Grid, windows: Iterable[Window]) -> Iterator[tuple[Window, Floats]]:
        """Each window with its people, of whom those on blocked cells have moved to open ones.

        After the last window, warnings count those who were left out.
        """
        whole = grid.placement.whole
        outside = stranded = 0.0
        cells = uncovered = 0
        self._negative_counts.clear()
        for window in windows:
            cells += window.size
            around = window.grown(1).overlap(whole) or window
            inner = window.within(around).slices
            people, is_uncovered = self._read_window(around)
            # A terrain on the disk is not loaded where nobody lives.
            if people.any() or is_uncovered.any():
                outer = window.grown(2).overlap(whole) or window
                no_data = grid.no_data_in(outer)[around.within(outer).slices]
                outside += float(people[inner][no_data[inner]].sum())
                people[no_data] = 0
                move_to_open_cells(people, around, outer, grid)
                blocked = grid.blocked_in(outer)[window.within(outer).slices]
                stranded += float(people[inner][blocked].sum())
                uncovered += int((is_uncovered[inner] & ~blocked).sum())
            yield window, people[inner]
        # On the disk, only the chunks that the search has reached may have been read.
        at_least = "" if cells == whole.size else "at least "
        if outside >= 0.5:
            warn(
                f"{self.name}: {at_least}{outside:,.0f} people live where the terrain has no data, "
                "and are not counted (fill in the terrain, or clip the population to it)"
            )
        if stranded >= 0.5:
            warn(
                f"{self.name}: {at_least}{stranded:,.0f} people are on blocked cells with no open "
                "neighbour, and count as not reached"
            )
        if uncovered:
            warn(
                f"{self.name} covers only a part of the map: it misses {at_least}"
                f"{pluralize(uncovered, 'open cell')}, where nobody is counted "
                f"(add its other tiles, or crop the map with {argument('bounds')})"
            )
        if counts := self._negative_counts:
            # The pieces of a resampled raster overlap, so their counts cannot be added.
            at_least = "at least " if len(counts) > 1 else at_least
            warn(
                f"{self.name} has {at_least}{pluralize(max(counts), 'negative value')}, counted as "
                f"nobody ({argument('nodata')} declares a missing value)"
            )

    def _read_window(self, window: Window) -> tuple[Floats, Mask]:
        """The people in a window as they are given, and its cells that a raster does not cover."""
        people = np.zeros(window.shape)
        is_uncovered = np.zeros(window.shape, bool)
        for raster in self._rasters:
            with warn_once(self._issued_warnings):
                values = raster.read(window)
            is_uncovered |= raster.find_uncovered(np.ma.getmaskarray(values), window)
            people += np.fmax(np.ma.filled(values, 0), 0)
        for cells, shares, _ in self._spread:
            ys, xs = np.divmod(cells, self._placement.width)
            inside = window.holds(xs, ys)
            np.add.at(people, (ys[inside] - window.top, xs[inside] - window.left), shares[inside])
        if people.max() == np.inf:
            raise InputError(
                f"{self.name} has an infinite population (expected a number; "
                f"for a file's missing values, give {argument('nodata')})"
            )
        return people, is_uncovered


def _groups_to_add(tiles: list[RasterSource]) -> list[list[RasterSource]]:
    """Rasters with the same extent, such as women and men, go into different groups of tiles."""
    groups: dict[int, list[RasterSource]] = defaultdict(list)
    boxes = np.zeros((len(tiles), 4))
    for number, tile in enumerate(tiles):
        own = tile.placement
        if own.transform is not None and len(tiles) > 1:
            boxes[number] = own.bounds(tiles[0].placement.crs) or 0
        slack = _SAME_EXTENT * (boxes[number, 2:] - boxes[number, :2])
        is_same = (np.abs(boxes[:number] - boxes[number]) <= np.tile(slack, 2)).all(axis=1)
        groups[int(is_same.sum())].append(tile)
    return list(groups.values())


def move_to_open_cells(people: Floats, window: Window, outer: Window, grid: Grid) -> None:
    """Share the people of each blocked cell among its nearest open neighbours, if it has any.

    `people` is changed in place. It covers `window`, and `outer` holds all neighbours of that.
    """
    is_open = np.zeros(window.grown(1).shape, bool)
    known = window.grown(1).overlap(outer) or outer
    is_open[known.within(window.grown(1)).slices] = ~grid.blocked_in(outer)[
        known.within(outer).slices
    ]
    all_ys, all_xs = np.nonzero((people > 0) & ~is_open[1:-1, 1:-1])
    for start in range(0, len(all_ys), _CELLS_AT_ONCE):
        xs, ys = all_xs[start : start + _CELLS_AT_ONCE], all_ys[start : start + _CELLS_AT_ONCE]
        columns, rows = np.add.outer(xs, AROUND_X), np.add.outer(ys, AROUND_Y)
        targets = nearest_neighbours(
            grid.runs, xs + window.left, ys + window.top, is_open[rows + 1, columns + 1]
        )
        counts = targets.sum(axis=1)
        shares = np.broadcast_to((people[ys, xs] / counts.clip(1))[:, np.newaxis], targets.shape)
        people[ys[counts > 0], xs[counts > 0]] = 0
        targets &= (columns >= 0) & (columns < window.width) & (rows >= 0) & (rows < window.height)
        np.add.at(people, (rows[targets], columns[targets]), shares[targets])
