"""Reading vector files through pyogrio: choosing the layer, and the features that are wanted."""

import io
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import geopandas
import pandas
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import ShapelyError

from gridwalk.errors import InputError, one_line, prefix_errors
from gridwalk.geo.crs import as_crs, horizontal
from gridwalk.geo.placement import Bounds
from gridwalk.io import selectors
from gridwalk.io.files import PARQUET_SUFFIXES, check_has_room, suffix_of, temporary_folder
from gridwalk.io.selectors import Selector
from gridwalk.io.table.subsets import bad_subset_error, empty_subset_error, passing_rows
from gridwalk.io.vector.geojson import read_geojson
from gridwalk.io.vector.guard import Staged, files_in_zip, stage
from gridwalk.io.vector.openstreetmap import read_ways, tags_in

# These formats have one layer, and are read without GDAL.
_ONE_LAYER = (".geojson", ".json", *PARQUET_SUFFIXES)
# These formats have a layer for each kind of feature or each folder, and all are read together.
_READ_WHOLE = (".gpx", ".kml")
_OPENSTREETMAP = (".osm", ".pbf")
# GPX has each vertex of its lines again in these layers.
_VERTEX_LAYERS = ("route_points", "track_points")
_LINES = re.compile("Line|Curve")
# Given a file's coordinate system, this returns the bounding box of the features that are wanted.
BoundsFilter = Callable[[str | None], Bounds | None]


class VectorData(NamedTuple):
    # A GeoDataFrame.
    frame: Any
    crs: str | None
    # If only some features were read, this is the bounding box of all of them.
    extent: Bounds | None = None
    files: tuple[str, ...] = ()
    # Whether its lines meet only at the vertices that they share, as OpenStreetMap's do.
    is_noded: bool = False


class _Layer(NamedTuple):
    # What the user calls it.
    title: str
    # What GDAL calls it in the staged file.
    name: str
    geometry_type: str


def crs_of(crs: Any) -> str | None:
    """The horizontal part of a layer's coordinate system. A GeoPackage may call it undefined."""
    if crs is None:
        return None
    text = as_crs(crs)
    return None if re.match(r'\w+\["undefined', text, re.I) else horizontal(text)


@contextmanager
def _opened(path: str, selector: Selector) -> Iterator[Staged]:
    """The staged file for a `with` block, inside which a library's error becomes an InputError."""
    with prefix_errors(path), temporary_folder() as folder:
        selectors.check_applies(selector, selectors.FEATURE_OPTIONS, "a vector file")
        try:
            yield stage(path, selector, folder, path)
        except UnicodeError as error:
            example = selectors.example(path, selector, {"encoding": "cp1252"})
            raise InputError(
                f"its text is not in the encoding that it declares: {error} "
                f"(expected the right one: {example})"
            ) from None
        except ShapelyError as error:
            raise InputError(f"it has a geometry that cannot be used: {error}") from None
        except (DataSourceError, DataLayerError, sqlite3.Error) as error:
            check_has_room(folder, error)
            staged_name = re.escape(os.path.join(folder, "a")) + r"\.\w+"
            cause = re.sub(staged_name, lambda _: os.path.basename(path), one_line(error))
            raise InputError(f"it cannot be read: {cause}") from None


def read_vector_file(
    path: str, selector: Selector, wanted: BoundsFilter | None, are_roads: bool
) -> VectorData:
    if are_roads and "layer" not in selector and len(_titles_in_zip(path)) > 1:
        layers = describe_vector_file(path, {})
        lines = [layer["name"] for layer in layers if _LINES.search(layer["geometry"])]
        if len(lines) == 1:
            selector = {**selector, "layer": lines[0]}
    with _opened(path, selector) as staged:
        title = selector.get("layer", "lines" if are_roads else "")
        are_ways = suffix_of(staged.path) in _OPENSTREETMAP and title.casefold() == "lines"
        if are_ways:
            has_own_choice = "layer" in selector and not {"subset", "class"}.isdisjoint(selector)
            frame = read_ways(staged.path, path, selector, are_roads and not has_own_choice)
        elif suffix_of(staged.path) in (*_ONE_LAYER, *_READ_WHOLE):
            if len(_titles_in_zip(path)) > 1:
                # The layer has chosen the file in the archive, all of which is read.
                selector = {key: value for key, value in selector.items() if key != "layer"}
            frame = _read_whole(staged, selector)
        else:
            layer = _choose_layer(path, selector, staged, are_roads)
            return _read_layer(staged, layer, selector, wanted)
        if "subset" in selector and len(frame):
            table = frame.drop(columns=frame.active_geometry_name)
            frame = frame.iloc[passing_rows(table, selector["subset"])]
        return VectorData(frame, _settle_crs(frame.crs, selector), None, staged.files, are_ways)


def _titles_in_zip(path: str) -> list[str]:
    with prefix_errors(path):
        return list(files_in_zip(path))


def _layers(staged: Staged) -> list[_Layer]:
    is_named_by_file = suffix_of(staged.path) in (".shp", ".fgb", ".kml")
    return [
        _Layer(staged.stem if is_named_by_file and name == "a" else name, name, kind)
        for name, kind in pyogrio.list_layers(staged.path)
        if kind is not None
    ]


def _named_layer(layers: list[_Layer], staged: Staged, title: str) -> _Layer:
    # A file in an archive is chosen by its own name, whatever its only layer is called.
    if len(layers) == 1 and staged.stem.casefold() in (
        title.casefold(),
        Path(title).stem.casefold(),
    ):
        return layers[0]
    return layers[selectors.require_title([layer.title for layer in layers], title, "layer")]


def _choose_layer(path: str, selector: Selector, staged: Staged, are_roads: bool) -> _Layer:
    layers = _layers(staged)
    if "layer" in selector:
        return _named_layer(layers, staged, selector["layer"])
    lines = [layer for layer in layers if _LINES.search(layer.geometry_type)]
    if len(layers) == 1 or (are_roads and len(lines) == 1):
        return (lines or layers)[0]
    if not layers:
        raise InputError("it has 0 layers of features (expected one)")
    titles = [layer.title for layer in layers]
    likely = lines[0].title if are_roads and lines else titles[0]
    raise InputError(
        f"it has {len(layers)} layers of features: {selectors.list_titles(titles)} "
        f"(expected one: {selectors.example(path, selector, {'layer': likely})})"
    )


def _open_options(staged: Staged) -> dict[str, str]:
    if suffix_of(staged.path) == ".shp" and staged.encoding:
        return {"encoding": staged.encoding}
    # GDAL's own index of nodes needs their ids in rising order, which editors do not keep.
    return {"USE_CUSTOM_INDEXING": "NO"} if suffix_of(staged.path) == ".osm" else {}


def _with_tags(folder: str, tags: list[str]) -> dict[str, str]:
    """The option under which some further tags of OpenStreetMap are columns."""
    settings = Path(pyogrio.get_gdal_data_path(), "osmconf.ini").read_text("utf-8")
    own = {"osm_id", "osm_way_id", "other_tags"}

    def extended(line: re.Match[str]) -> str:
        names = [tag for tag in tags if re.fullmatch(r"[\w:]+", tag) and tag not in own]
        return "attributes=" + ",".join(dict.fromkeys([*line[1].split(","), *names]))

    settings = re.sub(r"(?m)^attributes=(\S*)", extended, settings)
    settings = re.sub(r"(?m)^#?(attribute_name_laundering=).*", r"\1no", settings)
    path = Path(folder, "osmconf.ini")
    path.write_text(settings, "utf-8")
    return {"CONFIG_FILE": str(path)}


def _read_layer(
    staged: Staged, layer: _Layer, selector: Selector, wanted: BoundsFilter | None
) -> VectorData:
    is_openstreetmap = suffix_of(staged.path) in _OPENSTREETMAP
    bounds = extent = None
    if wanted is not None and not is_openstreetmap:
        info = _describe_layer(staged, layer)
        if info["features"]:
            bounds = wanted(_settle_crs(info["crs"], selector))
            extent = info["total_bounds"]
    open_options = _open_options(staged)
    if is_openstreetmap and (tags := tags_in(selector)):
        open_options |= _with_tags(os.path.dirname(staged.path), tags)
    options = {
        "where": selector.get("subset"),
        "force_2d": True,
        "on_invalid": "fix",
        **open_options,
    }
    if "subset" in selector:
        info = pyogrio.read_info(staged.path, layer.name, **open_options)
        _check_subset(staged, layer, info, options)
    frame = pyogrio.read_dataframe(staged.path, layer.name, bbox=bounds, **options)
    return VectorData(frame, _settle_crs(frame.crs, selector), extent, staged.files)


def _check_subset(staged: Staged, layer: _Layer, info: Any, options: dict[str, Any]) -> None:
    """Refuse a subset that is faulty, or that no feature of the whole layer passes."""
    subset = options["where"]
    # SQLite takes an unknown name in double quotes for text.
    names = re.findall(r'"([^"]+)"', re.sub("'[^']*'", "", subset))
    known = [*info["fields"], info["fid_column"], info["geometry_name"], "fid"]
    if any(selectors.find_title(known, name) is None for name in names):
        raise bad_subset_error(subset, info["fields"])
    try:
        first = pyogrio.read_dataframe(staged.path, layer.name, max_features=1, **options)
    except (ValueError, DataLayerError) as error:
        if "sql" not in str(error).lower():
            raise
        raise bad_subset_error(subset, info["fields"]) from None
    if first.empty:
        raise empty_subset_error(subset)


def _read_whole(staged: Staged, selector: Selector) -> Any:
    if suffix_of(staged.path) in _ONE_LAYER:
        if suffix_of(staged.path) in PARQUET_SUFFIXES:
            frame, title = _read_geoparquet(staged.path), None
        else:
            crs = crs_of(selector.get("crs"))
            frame, title = read_geojson(staged.path, crs, staged.files[0], staged.encoding)
        if "layer" in selector:
            _named_layer([_Layer(title or staged.stem, "", "")], staged, selector["layer"])
        return frame
    layers = _layers(staged)
    if "layer" in selector:
        layers = [_named_layer(layers, staged, selector["layer"])]
    else:
        layers = [layer for layer in layers if layer.name not in _VERTEX_LAYERS]
    frames = [
        pyogrio.read_dataframe(staged.path, layer.name, force_2d=True, on_invalid="fix")
        for layer in layers
    ]
    frames = [frame for frame in frames if len(frame)]
    return pandas.concat(frames, ignore_index=True) if frames else geopandas.GeoSeries()


def _read_geoparquet(path: str) -> Any:
    try:
        # pyarrow would take a name for a URL or a folder of files, so it is given the bytes.
        frame = geopandas.read_parquet(io.BytesIO(Path(path).read_bytes()))
    except (ValueError, OSError, LookupError, TypeError, RuntimeError) as error:
        raise InputError(f"it cannot be read as GeoParquet: {one_line(error)}") from None
    # A column that pandas has made the index is still a column.
    frame = frame.reset_index(drop=frame.index.name in (None, *frame.columns))
    return frame.set_geometry(frame.force_2d())


def _settle_crs(declared: Any, selector: Selector) -> str | None:
    own, given = crs_of(declared), crs_of(selector.get("crs"))
    selectors.check_crs(own, given)
    return own or given


def _describe_layer(staged: Staged, layer: _Layer) -> Any:
    return pyogrio.read_info(
        staged.path,
        layer.name,
        force_feature_count=True,
        force_total_bounds=True,
        **_open_options(staged),
    )


def describe_vector_file(path: str, selector: Selector) -> list[dict[str, Any]]:
    """Each layer's name, type of geometry, count, coordinate system and columns."""
    if "layer" not in selector and len(titles := _titles_in_zip(path)) > 1:
        return [
            layer | {"name": title}
            for title in titles
            for layer in describe_vector_file(path, {**selector, "layer": title})
        ]
    with _opened(path, selector) as staged:
        suffix = suffix_of(staged.path)
        is_member = len(_titles_in_zip(path)) > 1
        is_filtered = "subset" in selector and "layer" not in selector
        is_one_layer = suffix in _ONE_LAYER or (
            suffix in _READ_WHOLE and (is_member or is_filtered)
        )
        layers = [_Layer(staged.stem, "", "")] if is_one_layer else _layers(staged)
        if "layer" in selector and not is_one_layer:
            layers = [_named_layer(layers, staged, selector["layer"])]
        described = []
        for layer in layers:
            if is_one_layer or "subset" in selector or suffix in _READ_WHOLE:
                one_layer = selector if is_one_layer else {**selector, "layer": layer.title}
                frame = read_vector_file(path, one_layer, None, are_roads=False).frame
                info = describe_frame(frame)
            else:
                info = _describe_layer(staged, layer)
            described.append(
                {
                    "name": layer.title,
                    "geometry": info["geometry_type"] or layer.geometry_type,
                    "count": int(info["features"]),
                    "crs": _settle_crs(info["crs"], selector),
                    "columns": list(map(str, info["fields"])),
                }
            )
    return described


def describe_frame(frame: Any) -> dict[str, Any]:
    """The facts that `pyogrio.read_info` gives, for features that have been read."""
    return {
        "geometry_type": ", ".join(sorted(frame.geom_type.dropna().unique())),
        "features": len(frame),
        "crs": frame.crs,
        "fields": [title for title in getattr(frame, "columns", ()) if title != "geometry"],
    }
