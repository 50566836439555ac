"""Zones, such as districts, from polygons or a raster of numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gridwalk.arrays import Array, Floats, Mask
from gridwalk.errors import InputError, warn, warn_once
from gridwalk.geo.window import Window
from gridwalk.humanize import int_if_whole, short_list
from gridwalk.io import inputs
from gridwalk.io.classify import classify
from gridwalk.io.raster.sources import AlignedRaster, open_raster
from gridwalk.io.write import as_frame
from gridwalk.limits import TOLERANCE
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.population import Inhabited, Population
from gridwalk.terrain.reader import options_of, read_features

# A zone with this share of its area on the map counts as whole.
_NEARLY_ALL = 0.99


def as_zones(layer: object, grid: Grid) -> "Zones | None":
    """The command line passes zones that it has checked before the search."""
    return layer if layer is None or isinstance(layer, Zones) else Zones(layer, grid)


class Zones:
    """`numbers` are the features' numbers, or the raster's distinct values in rising order."""

    def __init__(self, layer: object, grid: Grid) -> None:
        given = classify(layer, "zones", "layer")
        self._issued_warnings: set[str] = set()
        self._grid = grid
        self.features = None
        if isinstance(given, inputs.FEATURES):
            self.features = features = read_features(given, "zones", grid.placement)
            self.name, self.files = features.name, features.files
            if (are_thin := ~features.shapes.have_area() & ~features.lacks_geometry).any():
                raise InputError(
                    f"{self.name}: there is no area in {features.columns.describe(are_thin)} "
                    "(expected polygons, or a raster of numbers)"
                )
            self.numbers: Array = np.arange(features.count)
            self.names = [name or str(number) for number, name in enumerate(features.columns.names)]
            return
        with warn_once(self._issued_warnings):
            source = open_raster(given, "zones", options_of(grid))
        self._raster = AlignedRaster(
            source, grid.placement, resampling="nearest", budget=grid.budget
        )
        self.name, self.files = source.name, source.files
        found = [np.unique(self._values(window).compressed()) for window in grid.windows()]
        self.numbers = np.unique(np.concatenate(found))
        if not len(self.numbers):
            raise InputError(f"{self.name} has no value on the terrain (expected numbers of zones)")
        self.names = [str(int_if_whole(float(number))) for number in self.numbers.tolist()]

    def _values(self, window: Window) -> np.ma.MaskedArray:
        with warn_once(self._issued_warnings):
            return np.ma.masked_invalid(self._raster.read(window))

    def read(self, window: Window) -> Array:
        """Each cell's index in `numbers`, or -1. It belongs to the first zone with its centre."""
        if self.features is None:
            values = self._values(window)
            indices = self.numbers.searchsorted(np.ma.getdata(values))
            return np.where(np.ma.getmaskarray(values), -1, indices)
        count = self.features.count
        ranks = np.arange(count, 0, -1, dtype=np.int32)
        highest = self.features.shapes.rasterize(window, ranks, by_centre=True)
        return np.where(highest > 0, count - highest, -1)

    def divide(self, population: Population, people: Inhabited) -> tuple[Array, Array, Floats]:
        """Some people by the zone in which they live: their cells, the zones, and their counts.

        A cell that a border crosses may come several times. Those of its people whose place is
        known no better than by the cell are in the zone of its centre.
        """
        window, cells, counts = people
        zones = self.read(window).take(cells)
        if self.features is None or not len(cells):
            return cells, zones, counts
        shapes = self.features.shapes
        parts: list[tuple[Array, Array, Array]] = [(cells[:0], zones[:0], counts[:0])]
        for some, positions, amounts in population.locate(window, self._find_crossed):
            keys = some * (shapes.count + 1) + shapes.first_holding(positions) + 1
            keys, groups = np.unique(keys, return_inverse=True)
            some, found = np.divmod(keys, shapes.count + 1)
            parts.append((some, found - 1, np.bincount(groups, amounts)))
        some, found, amounts = map(np.concatenate, zip(*parts, strict=True))
        # Those who have left a blocked cell are counted where they have moved to.
        are_there = np.isin(some, cells) & (amounts > 0)
        rows, found, amounts = (
            cells.searchsorted(some[are_there]),
            found[are_there],
            amounts[are_there],
        )
        located = np.bincount(rows, amounts, len(cells))
        amounts = amounts * np.minimum(counts[rows] / located[rows], 1)
        rest = np.where(counts > located * TOLERANCE, counts - located, 0)
        return np.append(cells, cells[rows]), np.append(zones, found), np.append(rest, amounts)

    def _find_crossed(self, window: Window) -> Mask:
        """The cells that a border touches."""
        return np.asarray(self._borders.rasterize(window, np.ones(len(self.names), np.uint8)) > 0)

    @cached_property
    def _borders(self) -> Any:
        return self.features and self.features.shapes.borders()

    def warn_if_cut_off(self, people: Population) -> None:
        """A zone's share would mislead if some of its people lived beyond the edge of the map."""
        if self.features and people.reaches_beyond_map():
            shares = self.features.shapes.shares_on_grid()
            self._warn_of(
                (shares > 0) & (shares < _NEARLY_ALL),
                "lies partly beyond the map, where its people are not counted (widen the map)",
            )

    def _warn_of(self, are_meant: Array, fault: str) -> None:
        if are_meant.any():
            names = short_list([self.names[index] for index in np.flatnonzero(are_meant)])
            with warn_once(self._issued_warnings):
                warn(f"{self.name}: zone {names} {fault}")

    def check_holds_people(self, totals: Array) -> None:
        """`totals` has the people in no zone, and then those of each zone."""
        people_outside = totals[0]
        if not totals[1:].any() and not len(self.middles(self._grid.windows())[2]):
            raise InputError(
                f"{self.name} holds the centre of no cell (expected zones on the terrain)"
            )
        if self.features and not totals[1:].all():
            are_missed = self.features.shapes.shares_on_grid() >= _NEARLY_ALL
            are_missed[self.middles(self._grid.windows())[2]] = False
            self._warn_of(
                are_missed & ~self.features.lacks_geometry & (totals[1:] == 0),
                "has no cell of its own, so its people count in others (use smaller cells)",
            )
        if people_outside >= 0.5:
            with warn_once(self._issued_warnings):
                warn(
                    f"{self.name}: {people_outside:,.0f} people are in no zone, and so in no row "
                    "(widen the zones, or clip the population to them)"
                )

    def with_shapes(self, table: Any, grid: Grid) -> Any:
        """A table of these zones with their polygons, which they must have."""
        assert self.features is not None
        shapes = self.features.geometries_in(grid.result_placement.crs)
        frame = as_frame(table, shapes[table.zone], grid)
        frame.attrs = table.attrs
        return frame

    def middles(self, windows: Iterable[Window]) -> tuple[Array, Array, Array]:
        """The mean x and y of each zone that has any cell, and the indices of those zones."""
        sums = np.zeros((3, len(self.names)))
        for window in windows:
            indices = self.read(window)
            ys, xs = np.nonzero(indices >= 0)
            for row, weights in zip(sums, (None, xs + window.left, ys + window.top), strict=True):
                row += np.bincount(indices[ys, xs], weights, len(row))
        shown = np.flatnonzero(sums[0])
        xs, ys = (sums[1:, shown] / sums[0, shown]).astype(np.int64)
        return xs, ys, shown

    def painted(self, values: Array) -> "_Painted":
        """A layer with each zone's value in its cells, which is read as it is sliced."""
        return _Painted(self, np.append(values, np.nan))


@dataclass
class _Painted:
    zones: Zones
    # The last one is for the cells that are in no zone.
    values: Array

    def __getitem__(self, slices: tuple[slice, slice]) -> Array:
        return np.asarray(self.values[self.zones.read(Window.from_slices(slices))])
