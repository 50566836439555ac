"""Reading one source of places: points, a mask, a character, a raster, features or a table."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array, Mask, cell_typecode, distinct_pairs, to_cells
from gridwalk.errors import (
    InputError,
    UnknownNameError,
    at_line,
    import_extra,
    prefix_errors,
    quoted,
)
from gridwalk.geo.coordinates import Coordinates, format_pair
from gridwalk.geo.crs import convert
from gridwalk.geo.degrees import parse_position
from gridwalk.geo.placement import CellLabel, Placement
from gridwalk.geo.window import Window
from gridwalk.humanize import MOST_LISTED, int_if_whole
from gridwalk.io import inputs
from gridwalk.io.classify import classify, names_file
from gridwalk.io.raster.sources import AlignedRaster, in_grid_order, open_raster
from gridwalk.io.records import ReadOptions
from gridwalk.io.table.columns import Columns
from gridwalk.io.table.points import PointTable, read_points
from gridwalk.limits import max_cells
from gridwalk.native.interrupts import report
from gridwalk.places.cells import PlaceSet, as_cells, is_mask

if TYPE_CHECKING:
    from gridwalk.geo.rasterize import Shapes
    from gridwalk.io.vector.features import Features

_CELLS_AT_ONCE = 1 << 20
# Up to this many lines and areas are quicker to rasterize one at a time than all together.
_FEW_FEATURES = 200
# Given some cells, this says which of them are blocked.
BlockedAt = Callable[[Array], Mask]


class Part(NamedTuple):
    """The places of one source."""

    places: PlaceSet
    columns: Columns | None = None
    # Features get their cells only when it is known what those are for.
    shapes: "Shapes | None" = None

    def with_cells(self, placement: Placement, blocked_at: BlockedAt | None) -> PlaceSet:
        """With `blocked_at`, an open cell that several features share may be only the first's.

        That is much quicker, and is all that a single search needs.
        """
        shapes = self.shapes
        if shapes is None:
            return self.places
        if blocked_at is None or np.count_nonzero(~shapes.are_points()) <= _FEW_FEATURES:
            cells, owners = shapes.cells()
        else:
            cells, owners = shapes.first_cells()
            # A feature that lies wholly under earlier ones must still get its cells.
            is_hidden = np.bincount(owners[~blocked_at(cells)], minlength=shapes.count) == 0
            more_cells, more_owners = shapes.cells(is_hidden)
            cells, owners = distinct_pairs(
                np.append(cells, more_cells), np.append(owners, more_owners)
            )
        positions = _positions_of(cells, owners, shapes.count, placement.width)
        positions[shapes.point_owners] = shapes.point_positions
        numbers = to_cells(cells, self.places.cells.typecode)
        return self.places._replace(cells=numbers, owners=owners, positions=positions)


def read_part(
    source: object,
    name: str,
    placement: Placement,
    options: ReadOptions,
    letters: Array | None,
    coordinates: Coordinates | None,
) -> Part:
    """Read the argument `name`. `coordinates` says what pairs mean, if they need not be cells."""
    if isinstance(source, str):
        if len(source) == 1 and (places := _cells_with(source, letters, name)):
            return Part(places)
        if (position := parse_position(source)) and not names_file(source):
            source, coordinates = position, Coordinates(placement, name, "lonlat", quoted(source))
    given = classify(source, name, "places")
    part = _from_input(given, name, placement, options, coordinates)
    return part._replace(places=part.places._replace(layer_names=inputs.layer_names(given)))


def _from_input(
    given: inputs.Input,
    name: str,
    placement: Placement,
    options: ReadOptions,
    coordinates: Coordinates | None,
) -> Part:
    if isinstance(given, inputs.TableFile):
        return _from_table(given, coordinates or Coordinates(placement, "the terrain"))
    if isinstance(given, inputs.Geometries) and coordinates and coordinates.crs:
        geopandas = import_extra("geopandas", "geo", "a geometry")
        given = inputs.GeoFrame(geopandas.GeoSeries(given.value, crs=coordinates.crs))
    if isinstance(given, inputs.FEATURES):
        return _from_features(open_features(given, name, placement), placement)
    if _is_raster(given):
        return Part(_from_raster(given, name, placement, options))
    if is_mask(given.value):
        cells = as_cells(in_grid_order(given, name, placement), *placement[:2], name)
        return Part(PlaceSet(name, cells, len(cells), are_points=False, is_mask=True))
    if coordinates is not None:
        with prefix_errors(name):
            return Part(_from_pairs(_as_pairs(given.value), coordinates, name))
    cells = as_cells(given.value, placement.width, placement.height, name)
    return Part(PlaceSet(name, cells, len(cells)))


def _cells_with(letter: str, letters: Array | None, name: str) -> PlaceSet | None:
    """Each cell that has a character, row by row. None if the character names a file instead."""
    cells = np.flatnonzero(False if letters is None else letters == ord(letter))
    if len(cells):
        return PlaceSet(name, to_cells(cells), len(cells))
    if names_file(letter):
        return None
    if letters is None:
        raise UnknownNameError(
            f"{name} is {letter!r}, but this map is not drawn in characters "
            "(expected a point, points or a file that exists)",
            letter,
        )
    raise UnknownNameError(f"{name}: no cell has the tile {letter!r}", letter)


def open_features(
    given: inputs.Input,
    role: str,
    whole: Placement,
    crop: Window | None = None,
    points: PointTable | None = None,
) -> "Features":
    """Load the libraries for features only when there are any."""
    import_extra("geopandas", "geo", f"{role}: a table of features")
    from gridwalk.io.vector.features import Features

    return Features(given, role, whole, crop, points)


def _is_raster(given: inputs.Input) -> bool:
    if isinstance(given, inputs.DataArray):
        # Booleans are a mask, and two columns are points.
        array = given.value
        return getattr(array, "ndim", 0) >= 2 and array.dtype != bool and array.shape[-1] != 2
    return isinstance(given, inputs.RasterFile | inputs.Dataset)


def _from_raster(
    given: inputs.Input, name: str, placement: Placement, options: ReadOptions
) -> PlaceSet:
    """Each distinct value but zero is a place."""
    source = open_raster(given, name, options)
    aligned = AlignedRaster(source, placement, resampling="nearest", budget=options.budget)
    at_once = min(_CELLS_AT_ONCE, max_cells(options.budget))
    xs, ys, values = _nonzero_cells(aligned.read, placement, at_once)
    _check_not_continuous(source.name, xs, values)
    own = source.placement
    if not placement.lines_up_with(own):
        # Resampling misses a patch that is smaller than a cell, and any that is off the terrain.
        own_xs, own_ys, own_values = _nonzero_cells(source.read, own, at_once)
        positions = own.to_map(own_xs + 0.5, own_ys + 0.5)
        if own.crs and own.crs != placement.crs:
            positions = convert(*positions, own.crs, placement.crs)
        more_xs, more_ys = np.floor(placement.to_grid(*positions))
        xs, ys, values = (
            np.append(xs, more_xs),
            np.append(ys, more_ys),
            np.append(values, own_values),
        )
    if not len(values):
        raise InputError(
            f"{source.name} has only zero and nodata (expected a value for each place)"
        )
    distinct, owners = np.unique(values, return_inverse=True)
    is_inside = (xs >= 0) & (xs < placement.width) & (ys >= 0) & (ys < placement.height)
    cells = (ys[is_inside] * placement.width + xs[is_inside]).astype(np.int64)
    cells, owners = distinct_pairs(cells, owners[is_inside])
    return PlaceSet(
        source.name,
        to_cells(cells, cell_typecode(placement.width, placement.height)),
        len(distinct),
        owners,
        names=[str(int_if_whole(float(value)) if value % 1 == 0 else value) for value in distinct],
        are_points=np.bincount(owners, minlength=len(distinct)) == 1,
        files=tuple(map(os.path.abspath, source.files)),
        positions=_positions_of(cells, owners, len(distinct), placement.width),
    )


def _positions_of(cells: Array, owners: Array, total: int, width: int) -> Array:
    """The centre of one cell of each place."""
    positions = np.full((total, 2), np.nan)
    positions[owners] = np.stack(np.divmod(cells, width)[::-1], axis=1) + 0.5
    return positions


def _check_not_continuous(name: str, xs: Array, values: Array) -> None:
    """Refuse heights and the like, in which nearly every cell would be a place of its own."""
    has_fractions = bool((values % 1).any())
    changes = np.count_nonzero((np.diff(xs) == 1) & (values[1:] != values[:-1]))
    if changes > (0.1 if has_fractions else 0.5) * len(values):
        count = len(np.unique(values))
        if count > (MOST_LISTED if has_fractions else _FEW_FEATURES):
            raise InputError(
                f"{name} has {count:,} values that change from cell to cell, as a surface does "
                "(expected places: patches of cells that share a number, with 0 elsewhere)"
            )


def _nonzero_cells(
    read: Callable[[Window], Array], placement: Placement, at_once: int
) -> tuple[Array, Array, Array]:
    """The x, the y and the value of each cell that has a value other than zero."""
    found = []
    for strip in placement.whole.strips(at_once):
        report(strip.top, placement.height)
        values = np.ma.filled(read(strip), 0)
        ys, xs = np.nonzero((values != 0) & np.isfinite(values))
        found.append((xs, ys + strip.top, values[ys, xs]))
    xs, ys, values = map(np.concatenate, zip(*found, strict=True))
    return xs, ys, values


def _from_features(features: "Features", placement: Placement) -> Part:
    shapes, columns = features.shapes, features.columns
    if not shapes.are_on_grid().any():
        raise features.no_overlap_error()
    places = PlaceSet(
        features.name,
        to_cells(np.empty(0), cell_typecode(placement.width, placement.height)),
        shapes.count,
        names=columns.names,
        labels=[f"line {line}" for line in columns.lines] if columns.lines else None,
        are_points=shapes.are_points(),
        lacks_position=features.lacks_geometry,
        files=tuple(map(os.path.abspath, features.files)),
    )
    return Part(places, columns, shapes)


def _as_pairs(value: Any) -> Array:
    try:
        pairs = np.array(value, np.float64, ndmin=2)
    except (TypeError, ValueError):
        pairs = np.empty(0)
    if pairs.shape[1:] != (2,):
        raise InputError(f"{quoted(value)} is no position (expected x and y, or several such)")
    return pairs


@dataclass
class _PairLabels(Sequence[str]):
    """What messages call some pairs. Few are ever asked for, so they are not all formatted."""

    pairs: Array
    is_placed: Mask
    lines: list[int] | None
    are_cells: bool

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: Any) -> Any:
        if self.lines and not self.is_placed[index]:
            return f"line {self.lines[index]}"
        label = format_pair(*self.pairs[index])
        return CellLabel(label) if self.are_cells and self.is_placed[index] else label


def _from_pairs(
    pairs: Array, coordinates: Coordinates, origin: str, lines: list[int] | None = None
) -> PlaceSet:
    """A pair that is not on the grid keeps its number, but one of them must be on it."""
    width, height, _, _ = coordinates.placement
    positions = coordinates.on_grid(pairs)
    is_placed, is_missing = ~np.isnan(positions[:, 0]), np.isnan(pairs.sum(axis=1))
    if is_missing.all():
        raise InputError("no row has a position (expected x and y)")
    # A cell with decimals is more likely a position, and so are the other rows.
    is_faulty = (pairs != pairs.round()).any(axis=1) & (coordinates.kind == "cell")
    for index in np.flatnonzero((is_faulty | ~is_placed.any()) & ~is_missing)[:1]:
        with at_line(lines[index]) if lines else nullcontext():
            coordinates.locate(*map(int_if_whole, pairs[index].tolist()))
    xs, ys = positions[is_placed].astype(np.int64).T
    return PlaceSet(
        origin,
        to_cells(ys * width + xs, cell_typecode(width, height)),
        len(pairs),
        None if is_placed.all() else np.flatnonzero(is_placed),
        labels=_PairLabels(pairs, is_placed, lines, coordinates.kind == "cell"),
        lacks_position=is_missing,
        positions=None if coordinates.kind == "cell" else positions,
    )


def _from_table(given: inputs.TableFile, usual: Coordinates) -> Part:
    path, placement = given.value, usual.placement
    points = read_points(path, given.selector)
    if points.has_wkt:
        given = replace(given, coords=usual.given_kind)
        return _from_features(open_features(given, path, placement, None, points), placement)
    columns = points.columns()
    with prefix_errors(path):
        found = points.positions()
        coordinates = points.coordinates(usual, list(filter(None, found)))
        pairs = np.array([pair or (math.nan, math.nan) for pair in found], np.float64)
        places = _from_pairs(pairs, coordinates, path, columns.lines)
    return Part(places._replace(names=columns.names, files=(os.path.abspath(path),)), columns)
