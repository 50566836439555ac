"""Features from a vector file, a GeoDataFrame or shapely geometries, placed on a terrain's grid.

This module needs the geo extra. `classify` has checked for that before it reports any features.
"""

from typing import Any

import geopandas
import numpy as np
import shapely

from gridwalk.arrays import Array, Mask
from gridwalk.errors import InputError, prefix_errors, warn
from gridwalk.geo.crs import is_in_degrees, longitude_shifts
from gridwalk.geo.placement import Bounds, Placement, check_both_georeferenced, no_overlap_error
from gridwalk.geo.rasterize import Shapes, crosses_antimeridian, wrapped_edge
from gridwalk.geo.window import Window
from gridwalk.humanize import short_list
from gridwalk.io import inputs
from gridwalk.io.gdal.vectors import crs_of, read_vector_file


class Features:
    """Features and their attributes, on the window `crop` of the grid `whole`.

    They must overlap `whole`. With a `crop`, a file's features far from it are not read. `name` is
    what messages call features that come from no file.
    """

    def __init__(
        self, given: inputs.Input, name: str, whole: Placement, crop: Window | None = None
    ) -> None:
        crop = crop or whole.whole
        is_cropped = crop != whole.whole
        grid = whole.cropped(crop)

        def bounds_near_crop(crs: str | None) -> Bounds | None:
            if grid.transform is None or bool(crs) != bool(grid.crs):
                return None
            bounds = whole.cropped(crop.grown(2)).bounds(crs)
            return None if crosses_antimeridian(bounds, crs) else bounds

        self.name = name
        self.files: tuple[str, ...] = ()
        extent = None
        if isinstance(given, inputs.VectorFile):
            self.name = given.value
            wanted = bounds_near_crop if is_cropped else None
            frame, extent, self.files = read_vector_file(given.value, wanted)
        else:
            frame = _as_frame(given, name, grid.crs)
        geometries, self._table = _split_frame(frame, self.name)
        self.count = len(geometries)
        self._lacks_geometry = shapely.is_missing(geometries) | shapely.is_empty(geometries)
        if extent is None and self._lacks_geometry.all():
            raise InputError(
                f"{self.name} is empty (expected at least one feature with a geometry)"
            )
        self._crs = crs_of(frame.crs)
        self._extent = extent or tuple(frame.total_bounds)
        self._whole = whole
        self.shapes = self._place(geometries, self._crs, grid)
        if self.shapes.is_empty:
            if not (is_cropped and _overlap(whole.bounds(self._crs), self._extent, self._crs)):
                raise self.no_overlap_error()

    def no_overlap_error(self) -> InputError:
        return no_overlap_error(self.name, self._extent, self._crs, self._whole)

    def _place(self, geometries: Array, crs: str | None, grid: Placement) -> Shapes:
        check_both_georeferenced(self.name, crs, grid)
        if is_in_degrees(crs) and is_in_degrees(grid.crs):
            if edge := wrapped_edge(geometries):
                feature, start, end = edge
                warn(
                    f"{self.name}: feature {feature} has an edge from {start:g} to {end:g} "
                    "degrees, which is taken the long way round (split a feature that crosses 180)"
                )
        with prefix_errors(self.name):
            return Shapes(geometries, crs, grid)

    def warn_if_geometry_is_missing(self) -> None:
        """Warn of the features that have no geometry. Places report theirs as passed over."""
        if lacking := np.flatnonzero(self._lacks_geometry).tolist():
            warn(f"{self.name}: there is no geometry in feature {short_list(lacking)}")

    def find_column(self, name: str) -> Any:
        """The Series of that name, in any letter case, or None."""
        titles = [] if self._table is None else list(self._table.columns)
        found = [title for title in titles if title == name]
        found += [title for title in titles if str(title).lower() == str(name).lower()]
        return self._table.iloc[:, titles.index(found[0])] if found else None

    def column(self, name: str) -> Any:
        column = self.find_column(name)
        if column is None:
            known = "" if self._table is None else ", ".join(map(str, self._table.columns))
            raise InputError(f"{self.name} has no column named {name} (it has {known or 'none'})")
        return column

    def names(self) -> list[str | None]:
        column = self.find_column("name")
        if column is None:
            return [None] * self.count
        texts = column.astype(object).where(column.notna(), "").tolist()
        return [str(text).strip() or None for text in texts]

    def rasterize(self, column: str | None, window: Window) -> Array:
        """Each cell's value: that of the last feature that touches it, or else masked."""
        values, is_known = self._values(column)
        last = self.shapes.rasterize(
            window, np.arange(1, self.count + 1, dtype=np.int32) * is_known
        )
        return np.ma.MaskedArray(values[np.maximum(last - 1, 0)], last == 0)

    def spread(self, column: str | None) -> tuple[Array, Array]:
        """The cells of all features, and for each cell an equal share of its feature's value."""
        values, is_known = self._values(column)
        if values.dtype.kind not in "biuf":
            raise InputError(
                f"{self.name}: the column {column} holds text (expected numbers to sum)"
            )
        cells, owners = self.shapes.cells(is_known)
        shares = values[owners] / np.bincount(owners)[owners]
        return cells, shares * self.shapes.shares_on_grid()[owners]

    def _values(self, column: str | None) -> tuple[Array, Mask]:
        """Each feature's value, or 1 without a column, and whether it has one."""
        if column is None:
            return np.ones(self.count, np.uint8), np.ones(self.count, bool)
        series = self.column(column)
        is_known = series.notna().to_numpy()
        known = np.array(series.dropna().tolist() or [0])
        # A feature with no value repeats another's, so that the array keeps the type of the rest.
        return known[np.maximum(np.cumsum(is_known) - 1, 0)], is_known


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
        return np.array(frame, object), None
    if frame.active_geometry_name is None:
        raise InputError(f"{name} has no geometry column")
    return np.array(frame.geometry, object), frame.drop(columns=frame.active_geometry_name)


def _overlap(one: Bounds | None, other: Bounds, crs: str | None) -> bool:
    if one is None or one[1] > other[3] or other[1] > one[3]:
        return False
    shifts = longitude_shifts(crs)
    return any(one[0] <= other[2] + shift and other[0] + shift <= one[2] for shift in shifts)
