"""Reading vector files through pyogrio, so that none leads to another file or to the network.

GDAL picks a vector driver by a file's first bytes, and some drivers follow file names and URLs. So
each file is staged under a plain name in a temporary folder. A binary file must begin as its suffix
promises. A text file is rewritten without the members that can name a URL.
"""

import json
import os
import re
import sqlite3
import zipfile
from collections.abc import Callable
from typing import Any, NamedTuple
from xml.etree import ElementTree

import geopandas
import pandas
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import ShapelyError

from gridwalk.errors import InputError, one_line, prefix_errors, quoted
from gridwalk.geo.crs import as_crs, horizontal
from gridwalk.geo.placement import Bounds
from gridwalk.io import archives, databases
from gridwalk.io.files import link_or_copy, suffix_of, temporary_folder
from gridwalk.io.sidecars import Sidecars
from gridwalk.io.text import read_text

# Each of these files has a zero byte near its start, past which no driver looks for a signature.
_MAGIC = {".gpkg": databases.SQLITE_MAGIC, ".shp": b"\0\0\x27\x0a", ".fgb": b"fgb\x03fgb"}
_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
# GDAL looks no further than this into a file for a driver's signature.
_SNIFFED_BYTES = 1 << 16
_READING_ERRORS = DataSourceError, DataLayerError, ShapelyError, UnicodeError, sqlite3.Error
# Given a file's coordinate system, this returns the bounding box of the features that are wanted.
BoundsFilter = Callable[[str | None], Bounds | None]


class VectorData(NamedTuple):
    # A GeoDataFrame.
    frame: Any
    # If only some features were read, this is the bounding box of all of them.
    extent: Bounds | None
    files: tuple[str, ...]


def crs_of(crs: Any) -> str | None:
    """The horizontal part of a layer's coordinate system. A GeoPackage may call it undefined."""
    if crs is None:
        return None
    text = as_crs(crs)
    return None if re.match(r'\w+\["undefined', text, re.I) else horizontal(text)


def read_vector_file(path: str, wanted: BoundsFilter | None) -> VectorData:
    # Opening the file first gives the usual error for one that is missing.
    with open(path, "rb"), prefix_errors(path), temporary_folder() as folder:
        parts = Sidecars().find(path, _SHAPEFILE_PARTS) if suffix_of(path) == ".shp" else {}
        staged = os.path.basename(path)
        try:
            staged = _stage(path, parts, os.path.join(folder, "a"))
            if suffix_of(path) in (".gpx", ".kml"):
                frame, extent = _read_all_layers(staged), None
            else:
                frame, extent = _read_only_layer(staged, wanted)
        except _READING_ERRORS as error:
            cause = one_line(error).replace(staged, os.path.basename(path))
            raise InputError(f"it is cut off, broken or of another format: {cause}") from None
    return VectorData(frame, extent, (path, *parts.values()))


def _stage(path: str, parts: dict[str, str], stem: str) -> str:
    """Put a checked form of the file at `stem`, and return the name for GDAL to open."""
    suffix = suffix_of(path)
    if suffix in (".geojson", ".json"):
        _rewrite_geojson(path, stem + ".geojson")
        return f"GeoJSON:{stem}.geojson"
    if suffix in (".gpx", ".kml"):
        _rewrite_xml(path, stem + suffix)
        return stem + suffix
    if suffix == ".zip":
        _unpack_shapefile(path, stem)
        suffix = ".shp"
    elif databases.is_in_use(path):
        databases.copy_database(path, stem + suffix)
    else:
        for ending, file in {suffix: path, **parts}.items():
            link_or_copy(file, stem + ending)
    _check_binary_file(stem, suffix)
    return stem + suffix


def _check_binary_file(stem: str, suffix: str) -> None:
    with open(stem + suffix, "rb") as stream:
        head = stream.read(100)
    if not head.startswith(_MAGIC[suffix]) or b"\0" not in head[:16]:
        raise InputError(f"it does not begin as a {suffix} file does")
    if suffix == ".shp":
        if not os.path.exists(stem + ".shx"):
            raise InputError("its .shx is missing (expected all files of the shapefile together)")
        # GDAL would give the missing features no geometry, and go on.
        if os.path.getsize(stem + suffix) < 2 * int.from_bytes(head[24:28]):
            raise InputError("it is cut off (expected as many bytes as its header says)")


def _unpack_shapefile(path: str, stem: str) -> None:
    with archives.reporting_damage(".zip"), zipfile.ZipFile(path) as archive:
        found = [name for name in archives.list_files(archive) if suffix_of(name) == ".shp"]
        if len(found) != 1:
            raise InputError(f"it holds {len(found)} shapefiles (expected one; unpack it)")
        for name in archives.list_files(archive):
            if name[:-4] == found[0][:-4] and suffix_of(name) in (".shp", *_SHAPEFILE_PARTS):
                archives.extract(archive, name, stem + suffix_of(name))


def _rewrite_xml(path: str, target: str) -> None:
    """Copy GPX or KML without links, and with only the root element where GDAL looks."""
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"it is not XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [
            child for child in element if not child.tag.endswith(("NetworkLink", "styleUrl"))
        ]
        element.attrib = {
            key: value for key, value in element.attrib.items() if key in ("lat", "lon", "name")
        }
    if root.tag != suffix_of(path)[1:]:
        raise InputError(f"its root is {quoted(root.tag)} (expected {suffix_of(path)[1:]})")
    root.attrib = {"version": "1.1"}
    if root.tag == "kml":
        root.attrib = {"xmlns": "http://www.opengis.net/kml/2.2"}
    root.text = " " * _SNIFFED_BYTES
    ElementTree.ElementTree(root).write(target, "utf-8", xml_declaration=True)


def _rewrite_geojson(path: str, target: str) -> None:
    """Copy GeoJSON with only the members that GDAL needs, since any `crs` member may be a URL."""
    try:
        root = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(
            f"it is not JSON: {error.msg}", line=error.lineno, column=error.colno
        ) from None
    features = root.get("features", [root]) if isinstance(root, dict) and "type" in root else None
    if not isinstance(features, list):
        raise InputError(
            "it is not GeoJSON (expected a FeatureCollection, a Feature or a geometry)"
        )
    collection = {
        "type": "FeatureCollection",
        "crs": {"type": "name", "properties": {"name": _geojson_crs(root.get("crs"))}},
        "features": [_plain_feature(number, feature) for number, feature in enumerate(features)],
    }
    with open(target, "w", encoding="ascii") as stream:
        stream.write(json.dumps(collection))


def _plain_feature(number: int, feature: Any) -> dict[str, Any]:
    try:
        geometry = feature.get("geometry") if feature["type"] == "Feature" else feature
        properties = dict(feature.get("properties") or {})
        properties.pop("geometry", None)
        geometry = None if geometry is None else _plain_geometry(geometry)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"feature {number} is broken: {error}") from None
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def _plain_geometry(geometry: Any) -> dict[str, Any]:
    if geometry["type"] == "GeometryCollection":
        parts = [_plain_geometry(part) for part in geometry["geometries"]]
        return {"type": "GeometryCollection", "geometries": parts}
    return {"type": geometry["type"], "coordinates": geometry["coordinates"]}


def _geojson_crs(member: object) -> str:
    """Before RFC 7946 a file could name another coordinate system, and QGIS still writes one."""
    text = json.dumps(member)
    if member is None or "CRS84" in text:
        return "EPSG:4326"
    if code := re.search(r'EPSG[:/][\d.]*[:/]?(?<![\d.])(\d+)"', text):
        # GDAL would take an unknown code for WGS 84, so it is checked here.
        return as_crs(f"EPSG:{code[1]}")
    raise InputError(f"its crs is {quoted(member)} (expected none, or an EPSG code)")


def _read_only_layer(path: str, wanted: BoundsFilter | None) -> tuple[Any, Bounds | None]:
    layers = [name for name, kind in pyogrio.list_layers(path) if kind is not None]
    if len(layers) != 1:
        listed = f": {', '.join(layers)}" if layers else ""
        raise InputError(
            f"it has {len(layers)} layers of features{listed} (expected one: save it on its own)"
        )
    bounds = extent = None
    if wanted is not None:
        info = pyogrio.read_info(path, layers[0], force_feature_count=True, force_total_bounds=True)
        if info["features"]:
            bounds = wanted(crs_of(info["crs"]))
            extent = info["total_bounds"]
    frame = pyogrio.read_dataframe(path, layers[0], bbox=bounds, force_2d=True, on_invalid="fix")
    return frame, extent


def _read_all_layers(path: str) -> Any:
    """GPX has a layer for each kind of feature, and KML one for each folder."""
    frames = []
    for layer, _ in pyogrio.list_layers(path):
        if layer not in ("route_points", "track_points"):
            frame = pyogrio.read_dataframe(path, layer, force_2d=True, on_invalid="fix")
            if len(frame):
                frames.append(frame.rename(columns=str.lower))
    return pandas.concat(frames, ignore_index=True) if frames else geopandas.GeoSeries()
