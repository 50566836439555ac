"""Features from a vector file, a table, a GeoDataFrame or geometries, on a terrain's grid.

This module needs the geo extra to import.
"""

from typing import Any

import geopandas
import numpy as np
import shapely

from gridwalk.arrays import Array
from gridwalk.errors import InputError, at_line, prefix_errors, quoted, warn
from gridwalk.geo.coordinates import Coordinates
from gridwalk.geo.crs import convert_pairs, longitude_shifts
from gridwalk.geo.placement import (
    Bounds,
    Placement,
    Transform,
    check_both_georeferenced,
    no_overlap_error,
)
from gridwalk.geo.rasterize import Shapes, crosses_antimeridian
from gridwalk.geo.window import Window
from gridwalk.io import inputs
from gridwalk.io.table.columns import Columns
from gridwalk.io.table.points import PointTable, lacks_position, read_points
from gridwalk.io.table.tables import Table, TableRow
from gridwalk.io.vector.layers import crs_of, read_vector_file
from gridwalk.io.warnings import warn_of_unplaced

# With this transform, the centre of the cell (x, y) is at the position (x, y).
_CELLS = Transform(1, 0, -0.5, 0, 1, -0.5)


class Features:
    """Features and their attributes, on the window `crop` of the grid `whole`.

    They must overlap `whole`. With a `crop`, a file's features far from it are not read.
    Messages use `role`, the argument's name, for features that come from no file. `points` is the
    content of a table that has been read already.
    """

    def __init__(
        self,
        given: inputs.Input,
        role: str,
        whole: Placement,
        crop: Window | None = None,
        points: PointTable | None = None,
    ) -> None:
        crop = crop or whole.whole
        is_cropped = crop != whole.whole
        grid = whole.cropped(crop)

        def bounds_near_crop(crs: str | None) -> Bounds | None:
            if grid.transform is None or bool(crs) != bool(grid.crs):
                return None
            bounds = whole.cropped(crop.grown(2)).bounds(crs)
            return None if crosses_antimeridian(bounds, crs) else bounds

        self.name = given.value if isinstance(given, inputs.File) else role
        self.layer_names = inputs.layer_names(given)
        self.files: tuple[str, ...] = ()
        self.is_noded = False
        extent = None
        if isinstance(given, inputs.TableFile):
            points = points or read_points(given.value, given.selector)
            self.files, self.columns = (given.value,), points.columns()
            with prefix_errors(self.name):
                geometries, crs, whole = self._locate_rows(points, given.coords, whole)
            grid = whole.cropped(crop)
        else:
            if isinstance(given, inputs.VectorFile):
                wanted = bounds_near_crop if is_cropped else None
                data = read_vector_file(given.value, given.selector, wanted, role == "roads")
                frame, crs, extent, self.files, self.is_noded = data
            else:
                frame = _as_frame(given, role, grid.crs)
                crs = crs_of(frame.crs)
            geometries, attributes = _split_frame(frame, self.name)
            self.columns = Columns(self.name, given.selector if self.files else None, attributes)
        self.count = len(geometries)
        self.lacks_geometry = shapely.is_missing(geometries) | shapely.is_empty(geometries)
        if extent is None and self.lacks_geometry.all():
            raise InputError(
                f"{self.name} is empty (expected at least one feature with a geometry)"
            )
        self._is_partial = extent is not None
        self._given = given
        self._role = role
        self._geometries = geometries
        self._crs = crs
        self._extent = extent or tuple(shapely.total_bounds(geometries))
        self._whole = whole
        self.shapes = self._place(geometries, crs, grid)
        if self.shapes.is_empty:
            if not (is_cropped and _overlap(whole.bounds(crs), self._extent, crs)):
                raise self.no_overlap_error()

    def _locate_rows(
        self, points: PointTable, coords: str | None, whole: Placement
    ) -> tuple[Array, str | None, Placement]:
        """The geometries of a table, their coordinate system, and the grid in their terms."""
        table = points.table
        if points.has_wkt:
            geometries = np.array([_parse_wkt(table, row) for row in table.rows], object)
        else:
            found = points.positions()
            geometries = shapely.points([pair or (0, 0) for pair in found])
            geometries[[pair is None for pair in found]] = None
        pairs = shapely.get_coordinates(geometries)
        coordinates = points.coordinates(Coordinates(whole, "the terrain", coords), pairs.tolist())
        if coordinates.kind != "cell":
            return geometries, coordinates.crs or whole.crs, whole
        if (pairs % 1).any():
            hint = self.columns.hint("crs", "EPSG:...")
            raise InputError(f"x and y have decimals (expected cells{hint})")
        return geometries, None, whole._replace(transform=_CELLS, crs=None)

    def no_overlap_error(self) -> InputError:
        error = no_overlap_error(self.name, self._extent, self._crs, self._whole)
        if self._whole.transform is not _CELLS:
            return error
        return InputError(
            f"{error} (x and y are read as cells{self.columns.hint('crs', 'EPSG:...')})"
        )

    def _place(self, geometries: Array, crs: str | None, grid: Placement) -> Shapes:
        check_both_georeferenced(self.name, crs, grid, self.columns.hint("crs", "EPSG:..."))
        with prefix_errors(self.name):
            return Shapes(geometries, crs, grid)

    def uncropped(self) -> "Features":
        """The same with all features of the file, if those far from the crop were not read."""
        return Features(self._given, self._role, self._whole) if self._is_partial else self

    def geometries_in(self, crs: str | None) -> Array:
        if not crs or not self._crs or crs == self._crs:
            return self._geometries
        return np.asarray(
            shapely.transform(self._geometries, lambda xy: convert_pairs(xy, self._crs, crs))
        )

    def warn_of_unplaced(self) -> None:
        """Warn of features with no geometry, and of a table's rows that are off the grid."""
        columns, is_lacking = self.columns, self.lacks_geometry
        if lines := columns.lines:
            is_outside = ~self.shapes.are_on_grid() & ~is_lacking
            warn_of_unplaced(
                self.name, is_outside, is_lacking, lambda n: columns.names[n] or f"line {lines[n]}"
            )
        elif is_lacking.any():
            warn(f"{self.name}: there is no geometry in {columns.describe(is_lacking)}")

    def rasterize(self, column: str | None, window: Window) -> Array:
        """Each cell's value: that of the last feature that touches it, or else masked."""
        values, is_known = self.columns.values(column)
        last = self.shapes.rasterize(
            window, np.arange(1, self.count + 1, dtype=np.int32) * is_known
        )
        return np.ma.MaskedArray(values[np.maximum(last - 1, 0)], last == 0)

    def spread(self, amounts: Array) -> tuple[Array, Array, Array]:
        """The cells of all features, each with its feature and an equal share of that's amount."""
        cells, owners = self.shapes.cells(~np.isnan(amounts))
        shares = amounts[owners] / np.bincount(owners)[owners]
        return cells, owners, shares * self.shapes.shares_on_grid()[owners]


def _parse_wkt(table: Table, row: TableRow) -> Any:
    with at_line(row.line):
        text = table.text(row, "wkt")
        try:
            return None if lacks_position(text) else shapely.force_2d(shapely.from_wkt(text))
        except (shapely.errors.ShapelyError, NotImplementedError) as error:
            raise InputError(f"{quoted(text)} is not a geometry: {error} (expected WKT)") from None


def _as_frame(given: inputs.Input, name: str, crs: str | None) -> Any:
    if isinstance(given, inputs.GeoFrame):
        return given.value
    try:
        return geopandas.GeoSeries(given.value, crs=crs)
    except TypeError:
        raise InputError(f"{name} mixes geometries with other things") from None


def _split_frame(frame: Any, name: str) -> tuple[Array, Any]:
    """The geometries of a GeoDataFrame or GeoSeries, and a DataFrame of its other columns."""
    if not hasattr(frame, "columns"):
        frame = geopandas.GeoDataFrame(geometry=frame)
    if frame.active_geometry_name is None:
        raise InputError(f"{name} has no geometry column")
    return np.array(frame.geometry, object), frame.drop(columns=frame.active_geometry_name)


def _overlap(one: Bounds | None, other: Bounds, crs: str | None) -> bool:
    if one is None or one[1] > other[3] or other[1] > one[3]:
        return False
    shifts = longitude_shifts(crs)
    return any(one[0] <= other[2] + shift and other[0] + shift <= one[2] for shift in shifts)
