"""Saving rasters and features with a terrain's georeferencing."""

import io
import os
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Any, Protocol

import numpy as np

from gridwalk.arrays import Array, WindowedArray
from gridwalk.errors import import_extra, prefix_errors
from gridwalk.geo.crs import WGS84, convert_pairs
from gridwalk.geo.placement import Placement
from gridwalk.io import files
from gridwalk.io.files import FilePath
from gridwalk.io.raster import asc, binary
from gridwalk.io.raster.guard import require_rasterio
from gridwalk.io.records import OutputRaster
from gridwalk.io.table.delimited import csv_writer
from gridwalk.io.table.reports import Sheet, columns_for, save_workbook
from gridwalk.limits import Budget

RASTER_SUFFIXES = (".tif", ".tiff", ".asc", ".npy")
VECTOR_SUFFIXES = (".gpkg", ".geojson")
TABLE_SUFFIXES = (".csv", ".xlsx")
# This is how a GeoPackage says that it has no coordinate system.
_UNDEFINED_CRS = 'LOCAL_CS["Undefined Cartesian SRS"]'
# A straight edge bends when it is reprojected, so it gets a vertex after this many cells.
_LONGEST_EDGE = 16


class Georeferenced(Protocol):
    """What the writers need to know of a terrain."""

    files: tuple[str, ...]
    budget: Budget | None

    @property
    def result_placement(self) -> Placement: ...


def check_output(
    path: FilePath,
    suffixes: Collection[str],
    grid: Georeferenced,
    inputs: Iterable[str] = (),
    layers: Iterable[str] = (),
) -> str:
    """Refuse, before any search, a path to which a result could not be saved. Returns its suffix.

    `inputs` are the files that were read besides the terrain's. A GeoPackage would get `layers`.
    """
    suffix = files.check_target(path, suffixes, (*grid.files, *inputs))
    name = os.fsdecode(path)
    with prefix_errors(name):
        if suffix in (".tif", ".tiff"):
            require_rasterio("GeoTIFF")
        elif suffix == ".asc":
            asc.check_writable(name, grid.result_placement, grid.files)
        elif suffix == ".gpkg":
            from gridwalk.io.vector import geopackage

            import_extra("geopandas", "geo", suffix)
            geopackage.check_writable(name, layers)
        elif suffix in (".geojson", ".gpx"):
            grid.result_placement.check_positions(WGS84, suffix)
    return suffix


def save_array(path: FilePath, values: Array, grid: Georeferenced, unit: str | None = None) -> None:
    """Save any array of the grid's shape. Cells that are masked or not finite get no value."""
    nodata = None
    if files.suffix_of(files.as_path(path)) == ".npy":
        if np.ma.is_masked(values):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        values = np.ma.getdata(values)
    elif values.dtype.kind == "f":
        values = np.ma.filled(values.astype(np.float64, copy=False), np.inf)
        # The minimum is NaN or -inf if there is any such cell.
        if not values.min() > -np.inf:
            values = np.where(np.isfinite(values), values, np.inf)
    else:
        values, nodata = _as_int32(values)
    save_raster(path, values, grid, unit, nodata)


def _as_int32(values: Array) -> tuple[Array, int | None]:
    """Integers in a type that every GIS reads, and a nodata value below them if any is masked."""
    known = np.ma.filled(values, 0)
    nodata = min(int(known.min()) - 1, -1)
    if nodata < -(2**31) or int(known.max()) >= 2**31:
        return np.ma.filled(values.astype(np.float64), np.inf), None
    filled = np.ma.filled(values.astype(np.int32), nodata)
    return filled, nodata if np.ma.is_masked(values) else None


def save_raster(
    path: FilePath,
    values: WindowedArray,
    grid: Georeferenced,
    unit: str | None,
    nodata: int | None,
    description: str | None = None,
) -> None:
    """Save floats that are inf where they have no value, or integers with `nodata`."""
    suffix = check_output(path, RASTER_SUFFIXES, grid)
    placement = grid.result_placement.north_up()
    raster = OutputRaster(values, placement, unit, nodata, grid.files, grid.budget, description)
    if suffix == ".npy":
        binary.save_npy(os.fsdecode(path), raster)
    elif suffix == ".asc":
        asc.save(os.fsdecode(path), raster)
    else:
        from gridwalk.io.raster.geotiff import save_geotiff

        save_geotiff(os.fsdecode(path), raster)


def as_frame(columns: Mapping[str, Any], geometries: Iterable[Any], grid: Georeferenced) -> Any:
    """A GeoDataFrame in the terrain's coordinate system."""
    geopandas = import_extra("geopandas", "geo", "a vector result")
    return geopandas.GeoDataFrame(columns, geometry=list(geometries), crs=grid.result_placement.crs)


def _with_unit(table: Any) -> Any:
    """A saved table says what its costs are in. Only the columns of a baseline come after."""
    if "cost" not in table.columns:
        return table
    last = [name for name in ("before", "change") if table.attrs.get("has_baseline")]
    table = table.assign(unit=table.attrs["unit"])
    return table[[*table.columns.drop(last), *last]]


def save_tables(
    path: FilePath, tables: Mapping[str, Any], grid: Georeferenced, cost: str | None = None
) -> None:
    """Save results as layers or sheets. A format that holds only one gets the first.

    `cost` is what a workbook calls that column.
    """
    suffix = files.suffix_of(files.as_path(path))
    if suffix in VECTOR_SUFFIXES:
        save_features(path, {key: _with_unit(t) for key, t in tables.items()}, grid)
        return
    sheets = []
    for name, table in tables.items():
        unit = table.attrs["unit"]
        table = _with_unit(table).drop(columns="geometry", errors="ignore")
        rows = table.astype(object).where(table.notna(), None).itertuples(index=False)
        if suffix == ".csv":
            with csv_writer([files.as_path(path)]) as write_row:
                for row in chain([table.columns], rows):
                    write_row(row)
            return
        sheets.append(Sheet(name.capitalize(), columns_for(table.columns, unit, cost), rows))
    save_workbook(path, sheets)


def save_features(path: FilePath, layers: Mapping[str, Any], grid: Georeferenced) -> None:
    """Save GeoDataFrames as the layers of a GeoPackage. GeoJSON holds only the first."""
    suffix = check_output(path, VECTOR_SUFFIXES, grid)
    name = os.fsdecode(path)
    placement = grid.result_placement
    with prefix_errors(name):
        if suffix == ".geojson":
            _save_geojson(name, *next(iter(layers.items())), placement)
        else:
            from gridwalk.io.vector.geopackage import save_layers

            save_layers(name, {key: _north_up(frame, placement) for key, frame in layers.items()})


def _north_up(frame: Any, placement: Placement) -> Any:
    """Without a transform, y counts rows downwards. In a file it runs north, as for a raster."""
    if placement.transform is None:
        frame = frame.set_geometry(frame.affine_transform([1, 0, 0, -1, 0, placement.height]))
    return frame if frame.crs else frame.set_crs(_UNDEFINED_CRS)


def _save_geojson(path: str, layer: str, frame: Any, placement: Placement) -> None:
    import pyogrio
    import shapely

    t = placement.require(WGS84, ".geojson")
    geometries, longest = np.array(frame.geometry), _LONGEST_EDGE * np.hypot(t.a, t.d)
    # GEOS cannot divide a line of length 0, which is the route from a place to itself.
    are_long = shapely.length(geometries) > 0
    geometries[are_long] = shapely.segmentize(geometries[are_long], longest)
    geometries = shapely.transform(geometries, lambda xy: convert_pairs(xy, placement.crs, WGS84))
    frame = frame.set_crs(WGS84, allow_override=True).set_geometry(list(geometries), crs=WGS84)
    # JSON has no infinity.
    floats = frame.select_dtypes("float")
    frame[floats.columns] = floats.mask(np.isinf(floats))
    options = {"RFC7946": "YES", "COORDINATE_PRECISION": "9", "AUTODETECT_JSON_STRINGS": "NO"}
    content = io.BytesIO()
    pyogrio.write_dataframe(frame, content, layer, "GeoJSON", layer_options=options)
    files.save_bytes(path, content.getvalue())
