"""Features from a local file, a GeoDataFrame or shapely geometries.

GDAL picks a vector driver by a file's first bytes, and some drivers follow names and URLs. So it is
shown only files whose first bytes we have checked or written, under a plain name in a folder of
their own. GeoJSON, whose `crs` may be a URL, never reaches it.
"""

import json
import os
import re
import shutil
from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array
from gridwalk.errors import InputError, import_extra, prefix_errors, quoted
from gridwalk.formats.files import as_path, link_or_copy, temporary_folder
from gridwalk.formats.rasters.archives import Bounded
from gridwalk.formats.rasters.side_files import beside, suffix_of
from gridwalk.formats.text import read_grid_text
from gridwalk.geo.crs import WGS84, as_crs, horizontal
from gridwalk.geo.placement import Bounds

# Each has a zero byte in it, past which no driver looks for its own signature.
_MAGIC = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a", ".fgb": b"fgb\x03fgb"}
_JSON, _XML = (".geojson", ".json"), (".gpx", ".kml")
VECTOR_SUFFIXES = (*_MAGIC, *_JSON, *_XML, ".zip")
SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
# GDAL looks for signatures no further into a file than this.
_SNIFFED_BYTES = 1 << 16
# The box in a file's own system that is wanted, given that system.
Near = Callable[[str | None], Bounds | None]


class Features(NamedTuple):
    name: str
    # shapely's, or None where a feature has none.
    geometries: Array
    crs: str | None
    # A DataFrame of their attributes, if they have any.
    table: Any = None
    # The box around all features of the file, also those that were not read.
    extent: Bounds | None = None
    files: tuple[str, ...] = ()

    def column(self, name: str) -> Any:
        """The Series of that name, in any letter case, or None."""
        titles = [] if self.table is None else list(self.table.columns)
        found = [t for t in titles if t == name] or [
            t for t in titles if str(t).lower() == str(name).lower()
        ]
        return self.table.iloc[:, titles.index(found[0])] if found else None

    def require(self, name: str) -> Any:
        if (column := self.column(name)) is None:
            known = "none" if self.table is None else ", ".join(map(str, self.table.columns))
            raise InputError(f"{self.name} has no column named {name} (it has {known or 'none'})")
        return column

    def lack_geometry(self) -> Array:
        import shapely

        return np.asarray(shapely.is_missing(self.geometries) | shapely.is_empty(self.geometries))

    def names(self) -> list[str | None]:
        if (column := self.column("name")) is None:
            return [None] * len(self.geometries)
        pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
        return [None if is_missing else str(name).strip() or None for name, is_missing in pairs]


def _package_of(value: object) -> set[str]:
    return {kind.__module__.partition(".")[0] for kind in type(value).__mro__}


def is_geometry(value: object) -> bool:
    """Whether this is a shapely geometry, or a sequence of them. It does not load shapely."""
    is_sequence = isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype("O")
    first = next(iter(value), None) if is_sequence and getattr(value, "ndim", 1) == 1 else value  # type: ignore[call-overload]
    return "shapely" in _package_of(first)


def is_vector(source: object) -> bool:
    """Whether a layer or a place is made of features. A .gpkg or .zip may hold either kind."""
    if not isinstance(source, str | os.PathLike):
        return "geopandas" in _package_of(source) or is_geometry(source)
    import sqlite3
    import zipfile
    from pathlib import Path

    try:
        if (suffix := suffix_of(path := as_path(source))) == ".zip":
            with zipfile.ZipFile(path) as archive:
                return bool(_shapefiles(archive))
        if suffix == ".gpkg":
            with closing(
                sqlite3.connect(f"{Path(path).resolve().as_uri()}?immutable=1", uri=True)
            ) as file:
                kinds = {kind for [kind] in file.execute("SELECT data_type FROM gpkg_contents")}
            return "features" in kinds or not kinds - {"attributes"}
    except (OSError, sqlite3.Error, zipfile.BadZipFile):
        return suffix == ".gpkg"
    return suffix in VECTOR_SUFFIXES


def read_features(
    source: Any, name: str, own_crs: str | None, near: Near | None = None
) -> Features:
    """`name` is for what is not a file. Bare geometries are in `own_crs`."""
    if isinstance(source, str | os.PathLike):
        with open(name := as_path(source), "rb"), prefix_errors(name):
            import_extra("geopandas", "geo", "a vector file")
            frame, extent = _read_file(name, near)
        files = (
            name,
            *(beside(name, SHAPEFILE_PARTS).values() if suffix_of(name) == ".shp" else ()),
        )
        return _as_features(frame, name, extent)._replace(files=files)
    if is_geometry(source):
        geopandas = import_extra("geopandas", "geo", "a geometry")
        try:
            source = geopandas.GeoSeries(
                source if hasattr(source, "geom_type") else list(source), crs=own_crs
            )
        except TypeError:
            raise InputError(f"{name} mixes geometries with other things") from None
    return _as_features(source, name, None)


def _as_features(frame: Any, name: str, extent: Bounds | None) -> Features:
    import shapely

    if hasattr(frame, "columns") and frame.active_geometry_name is None:
        raise InputError(f"{name} has no geometry column")
    geometries = np.array(getattr(frame, "geometry", frame), object)
    table = frame.drop(columns=frame.active_geometry_name) if hasattr(frame, "columns") else None
    features = Features(name, geometries, _system(frame.crs), table, extent)
    if extent is None and features.lack_geometry().all():
        raise InputError(f"{name} is empty (expected at least one feature with a geometry)")
    return features._replace(extent=extent or tuple(shapely.total_bounds(geometries)))


def _system(crs: Any) -> str | None:
    """A GeoPackage has a name even for the lack of one."""
    if crs is None or re.search(r'^\w+\["undefined', name := as_crs(crs), re.I):
        return None
    return horizontal(name)


def _read_file(path: str, near: Near | None) -> tuple[Any, Bounds | None]:
    if (suffix := suffix_of(path)) not in VECTOR_SUFFIXES:
        raise InputError(
            f"cannot read features from {suffix!r} files (expected {', '.join(VECTOR_SUFFIXES)})"
        )
    if suffix in _JSON:
        return _read_geojson(path), None
    from pyogrio import errors
    from shapely.errors import ShapelyError

    with temporary_folder() as folder:
        staged = _stage(path, suffix, os.path.join(folder, "a"))
        try:
            return (_read_all_layers(staged), None) if suffix in _XML else _read_layer(staged, near)
        except (errors.DataSourceError, errors.DataLayerError, ShapelyError, UnicodeError) as error:
            cause = " ".join(str(error).replace(staged, os.path.basename(path)).split())
            raise InputError(f"it is cut off, broken or of another format: {cause}") from None


def _stage(path: str, suffix: str, stem: str) -> str:
    if suffix in _XML:
        _rewrite_xml(path, stem + suffix)
        return stem + suffix
    if suffix == ".zip":
        _unpack_shapefile(path, stem)
        suffix = ".shp"
    else:
        link_or_copy(path, stem + suffix)
        for ending, file in beside(path, SHAPEFILE_PARTS if suffix == ".shp" else ()).items():
            link_or_copy(file, stem + ending)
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
    return stem + suffix


def _shapefiles(archive: Any) -> list[str]:
    return [
        n
        for n in archive.namelist()
        if suffix_of(n) == ".shp" and not os.path.basename(n).startswith(".")
    ]


def _unpack_shapefile(path: str, stem: str) -> None:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(path) as archive:
            if len(found := _shapefiles(archive)) != 1:
                raise InputError(f"it holds {len(found)} shapefiles (expected one; unpack it)")
            for member in archive.namelist():
                ending = suffix_of(member)
                if member[:-4] == found[0][:-4] and ending in (".shp", *SHAPEFILE_PARTS):
                    with open(stem + ending, "wb") as copy:
                        shutil.copyfileobj(Bounded(archive.open(member)), copy)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"it is cut off or broken: {error} (expected a whole .zip)") from None


def _rewrite_xml(path: str, target: str) -> None:
    """Write it anew with nothing but its root where GDAL looks, and no link to another file."""
    from xml.etree import ElementTree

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
    root.attrib = (
        {"version": "1.1"} if root.tag == "gpx" else {"xmlns": "http://www.opengis.net/kml/2.2"}
    )
    root.text = " " * _SNIFFED_BYTES
    ElementTree.ElementTree(root).write(target, "utf-8", xml_declaration=True)


def _read_layer(path: str, near: Near | None) -> tuple[Any, Bounds | None]:
    import pyogrio

    layers = [name for name, kind in pyogrio.list_layers(path) if kind is not None]
    if len(layers) != 1:
        listed = f": {', '.join(layers)}" if layers else ""
        raise InputError(
            f"it has {len(layers)} layers of features{listed} (expected one: save it on its own)"
        )
    box = extent = None
    if near is not None:
        facts = pyogrio.read_info(
            path, layers[0], force_feature_count=True, force_total_bounds=True
        )
        if facts["features"]:
            box, extent = near(_system(facts["crs"])), facts["total_bounds"]
    frame = pyogrio.read_dataframe(path, layers[0], bbox=box, force_2d=True, on_invalid="fix")
    return frame, extent


def _read_all_layers(path: str) -> Any:
    """GPX and KML have a layer for each kind of feature, or for each folder."""
    import geopandas
    import pandas
    import pyogrio

    layers = [
        name
        for name, _ in pyogrio.list_layers(path)
        if name not in ("route_points", "track_points")
    ]
    frames = [
        pyogrio.read_dataframe(path, name, force_2d=True, on_invalid="fix") for name in layers
    ]
    frames = [frame.rename(columns=str.lower) for frame in frames if len(frame)]
    return pandas.concat(frames, ignore_index=True) if frames else geopandas.GeoSeries()


def _read_geojson(path: str) -> Any:
    import geopandas
    from shapely.errors import ShapelyError
    from shapely.geometry import shape

    try:
        with open(path, "rb") as stream:
            root = json.loads(read_grid_text(stream))
    except json.JSONDecodeError as error:
        raise InputError(
            f"it is not JSON: {error.msg}", line=error.lineno, column=error.colno
        ) from None
    if (
        not isinstance(root, dict)
        or not isinstance(root.get("features", []), list)
        or "type" not in root
    ):
        raise InputError(
            "it is not GeoJSON (expected a FeatureCollection, a Feature or a geometry)"
        )
    geometries, rows = [], []
    for number, feature in enumerate(root.get("features", [root])):
        try:
            geometry = feature.get("geometry") if feature["type"] == "Feature" else feature
            geometries.append(None if geometry is None else shape(geometry))
            rows.append(
                {k: v for k, v in (feature.get("properties") or {}).items() if k != "geometry"}
            )
        except (ShapelyError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"feature {number} is broken: {error}") from None
    return geopandas.GeoDataFrame(rows, geometry=geometries, crs=_geojson_system(root.get("crs")))


def _geojson_system(member: object) -> str:
    """Before RFC 7946 a file could name another system, and QGIS still writes one."""
    text = json.dumps(member)
    if member is None or "CRS84" in text:
        return WGS84
    if code := re.search(r'EPSG[:/][\d.]*[:/]?(?<![\d.])(\d+)"', text):
        return f"EPSG:{code[1]}"
    raise InputError(f"its crs is {quoted(member)} (expected none, or an EPSG code)")
