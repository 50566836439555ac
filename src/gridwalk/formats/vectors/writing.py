"""Layers of features as a GeoPackage or as GeoJSON, through pyogrio."""

import io
import os
import shutil
import sqlite3
from typing import Any

import numpy as np

from gridwalk.errors import InputError, import_extra, prefix_errors
from gridwalk.formats.files import atomic_write, remove_files, save_bytes, temporary_folder
from gridwalk.formats.rasters.side_files import suffix_of
from gridwalk.formats.vectors.databases import copy_database, is_database, table_names
from gridwalk.geo.crs import WGS84, convert_pairs
from gridwalk.geo.placement import Placement

WRITABLE_SUFFIXES = (".gpkg", ".geojson")
# This is how a GeoPackage says that it has no coordinate system.
_UNDEFINED = 'LOCAL_CS["Undefined Cartesian SRS"]'
# A straight edge bends in another system, so it gets a corner after this many cells.
_LONGEST_EDGE = 16


def as_frame(columns: dict[str, Any], geometries: Any, placement: Placement) -> Any:
    geopandas = import_extra("geopandas", "geo", "a vector result")
    return geopandas.GeoDataFrame(columns, geometry=list(geometries), crs=placement.crs)


def check_writable(path: str, placement: Placement) -> None:
    import_extra("geopandas", "geo", suffix_of(path))
    if suffix_of(path) == ".geojson":
        placement.check_positions(WGS84, ".geojson")


def save_layers(path: str, layers: dict[str, Any], placement: Placement) -> None:
    """Save GeoDataFrames by name, whole or not at all. GeoJSON holds only the first."""
    import pyogrio

    if suffix_of(path) == ".geojson":
        name, frame = next(iter(layers.items()))
        options = {"RFC7946": "YES", "COORDINATE_PRECISION": "9"}
        content = io.BytesIO()
        pyogrio.write_dataframe(
            _in_wgs84(frame, placement), content, name, "GeoJSON", layer_options=options
        )
        save_bytes(path, content.getvalue())
        return
    try:
        with prefix_errors(path), temporary_folder() as folder:
            _save_geopackage(path, layers, os.path.join(folder, "a.gpkg"))
    except (sqlite3.Error, pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise InputError(
            f"{path}: it could not be written: {' '.join(str(error).split())}"
        ) from None


def _save_geopackage(path: str, layers: dict[str, Any], draft: str) -> None:
    """Write the layers into a copy of the file, which then replaces its content in one step."""
    import pyogrio

    old_tables: set[str] = set()
    if exists := is_database(path):
        copy_database(path, draft)
        old_tables = table_names(draft)
    for name, frame in layers.items():
        placed = frame if frame.crs else frame.set_crs(_UNDEFINED)
        pyogrio.write_dataframe(placed, draft, name, "GPKG", layer_options={"OVERWRITE": "YES"})
    if exists:
        # pyogrio starts a new file in place of one that GDAL cannot open.
        if any(not name.startswith("rtree_") for name in old_tables - table_names(draft)):
            raise InputError("it is a database, but no GeoPackage (expected one, or a new name)")
        copy_database(draft, path)
        return
    with open(draft, "rb") as source, atomic_write(path) as stream:
        shutil.copyfileobj(source, stream)
    # SQLite would apply the journal of a deleted file to the new one.
    remove_files(path + ending for ending in ("-wal", "-shm", "-journal"))


def _in_wgs84(frame: Any, placement: Placement) -> Any:
    import shapely

    t = placement.require(WGS84, ".geojson")
    geometries = shapely.segmentize(np.array(frame.geometry), _LONGEST_EDGE * np.hypot(t.a, t.d))
    moved = shapely.transform(geometries, lambda xy: convert_pairs(xy, placement.crs, WGS84))
    return frame.set_crs(WGS84, allow_override=True).set_geometry(list(moved), crs=WGS84)
