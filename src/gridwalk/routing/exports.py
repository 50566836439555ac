"""Routes and fields as files: one line in a table for each suffix."""

import os
from collections.abc import Callable
from importlib import import_module
from typing import Any, BinaryIO

from gridwalk.errors import naming, warn
from gridwalk.formats import esri, geotiff, npy, tracks
from gridwalk.formats.raster import Transform
from gridwalk.routing.earth import WGS84, parse_crs
from gridwalk.routing.field import Field
from gridwalk.routing.route import Route
from gridwalk.routing.terrain import Terrain
from gridwalk.saving import FilePath, check_target, replacing, write_json


def route_record(route: Route) -> dict[str, Any]:
    names = ("start", "goal", "steps", "cost", "unit", "length", "ascent", "descent", "points")
    return {name: getattr(route, name) for name in names}


def field_record(field: Field) -> dict[str, Any]:
    reached, (x, y), cost = field._extent()
    return {"unit": field.unit, "reached": reached, "farthest": {"x": x, "y": y, "cost": cost}}


def _write_gpx(stream: BinaryIO, route: Route) -> None:
    heights = route._heights()
    tracks.write_gpx(stream, route._positions(), None if heights is None else heights.tolist())


def _write_geojson(stream: BinaryIO, route: Route) -> None:
    names = ("steps", "cost", "unit", "length", "ascent", "descent")
    properties = {name: getattr(route, name) for name in names}
    feature = {"type": "Feature", "geometry": route.__geo_interface__, "properties": properties}
    write_json(stream, feature)


def _write_csv(stream: BinaryIO, route: Route) -> None:
    known = route._heights()
    heights = [""] * (route.steps + 1) if known is None else known.tolist()
    totals = [*route._running_total("cost")[:-1].tolist(), route.cost]
    stream.write(b"x,y,height,cost\n")
    for (x, y), height, total in zip(route.points, heights, totals, strict=True):
        stream.write(f"{x},{y},{height},{total}\n".encode())


def _transform(terrain: Terrain) -> Transform:
    """The file's own, or one that puts the lower left corner at the origin."""
    dx, dy = terrain._cell_size or (1.0, 1.0)
    return terrain.transform or Transform(dx, 0.0, 0.0, 0.0, -dy, terrain.height * dy)


def _write_geotiff(stream: BinaryIO, field: Field) -> None:
    terrain = field._planner.terrain
    transform = _transform(terrain) if terrain._cell_size else terrain.transform
    geotiff.write(stream, field.costs, transform, terrain.crs)


def _drawn(name: str) -> Callable[[BinaryIO, Any], object]:
    """A writer of pictures, which loads Pillow only when it runs."""

    def write(stream: BinaryIO, result: Any) -> None:
        stream.write(getattr(import_module("gridwalk.routing.views"), name)(result))

    return write


_ROUTE_WRITERS: dict[str, Callable[[BinaryIO, Route], object]] = {
    ".gpx": _write_gpx,
    ".geojson": _write_geojson,
    ".csv": _write_csv,
    ".json": lambda stream, route: write_json(stream, route_record(route)),
    ".png": _drawn("route_png"),
    ".gif": _drawn("route_gif"),
}
_FIELD_WRITERS: dict[str, Callable[[BinaryIO, Field], object]] = {
    ".tif": _write_geotiff,
    ".tiff": _write_geotiff,
    ".asc": lambda stream, field: esri.write(
        stream, field.costs, _transform(field._planner.terrain)
    ),
    ".npy": lambda stream, field: npy.write(stream, field.costs),
    ".png": _drawn("field_png"),
    ".gif": _drawn("field_gif"),
}
ROUTE_SUFFIXES, FIELD_SUFFIXES = tuple(_ROUTE_WRITERS), tuple(_FIELD_WRITERS)


def check_export(path: FilePath, suffixes: tuple[str, ...], terrain: Terrain) -> str:
    """Refuse now all that would fail once the result is there. Returns the suffix."""
    suffix = check_target(path, suffixes, terrain._files)
    with naming(os.fspath(path)):
        if suffix in (".gpx", ".geojson"):
            terrain._placement.require(WGS84, suffix)
            terrain.position((terrain.width // 2, terrain.height // 2))
        elif suffix in (".tif", ".tiff"):
            geotiff.require_rasterio()
        elif suffix == ".asc":
            esri.check_writable(_transform(terrain))
            _prj_text(terrain)
    return suffix


def save_route(route: Route, path: FilePath) -> None:
    suffix = check_export(path, ROUTE_SUFFIXES, route._planner.terrain)
    with replacing(path) as stream:
        _ROUTE_WRITERS[suffix](stream, route)


def save_field(field: Field, path: FilePath) -> None:
    suffix = check_export(path, FIELD_SUFFIXES, field._planner.terrain)
    with replacing(path) as stream:
        _FIELD_WRITERS[suffix](stream, field)
        if suffix == ".asc":
            stream.flush()
            _save_prj(field._planner.terrain, esri.prj_path(os.fspath(path)))


def _prj_text(terrain: Terrain) -> str | None:
    if terrain.crs is None or "[" in terrain.crs:
        return terrain.crs
    crs = parse_crs(terrain.crs)
    # More tools read the older WKT, but it drops axes that point south or west.
    is_usual = {axis.direction for axis in crs.axis_info} <= {"east", "north", "up"}
    text: str = (is_usual and crs.to_wkt("WKT1_GDAL")) or crs.to_wkt()
    return text


def _save_prj(terrain: Terrain, path: str) -> None:
    if (text := _prj_text(terrain)) is not None:
        with replacing(path) as stream:
            stream.write(text.encode())
    elif os.path.exists(path):
        warn(f"{path} is left as it was, though this grid has no coordinate system")
