"""Coordinate systems, through pyproj. WGS 84 alone needs no library."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from threading import RLock
from typing import Any

import numpy as np

from gridwalk.errors import InputError, import_extra, quoted

WGS84 = "EPSG:4326"
_NETWORK_LOCK = RLock()


def parse_crs(crs: Any) -> Any:
    """A pyproj CRS."""
    pyproj = import_extra("pyproj", "geo", "a coordinate system")
    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError:
        raise InputError(
            f"{quoted(crs)} is not a known coordinate system (expected one like 'EPSG:4326')"
        ) from None


def is_wgs84(crs: Any) -> bool:
    return isinstance(crs, str) and crs.upper() == WGS84


def is_same_crs(one: str, other: str) -> bool:
    """Whether both give the same horizontal positions, as far as they can be read."""
    try:
        return one == other or parse_crs(horizontal(one)).equals(
            horizontal(other), ignore_axis_order=True
        )
    except InputError:
        return False


def _is_plain(crs: str) -> bool:
    """Whether it certainly has no axis for heights. Telling that needs no library."""
    return is_wgs84(crs) or ("[" in crs and not re.search(r"VERT|,\s*(up|down)\b", crs, re.I))


def horizontal(crs: str) -> str:
    """The system without its axis for heights, if it has one."""
    if _is_plain(crs) or len((parsed := parse_crs(crs)).axis_info) < 3:
        return crs
    flat = parsed.to_2d()
    return f"EPSG:{code}" if (code := flat.to_epsg(100)) else str(flat.to_wkt())


def metres_up(crs: str) -> float | None:
    """One unit of the system's heights in metres, negative for depths; None if it has none."""
    for axis in () if _is_plain(crs) else parse_crs(crs).axis_info:
        if axis.direction in ("up", "down"):
            return float(axis.unit_conversion_factor) * (1 if axis.direction == "up" else -1)
    return None


def as_prj(crs: str) -> str:
    """The text of a `.prj` file. GDAL finds no coordinate system in one that holds WKT2."""
    if re.match(r"(PROJCS|GEOGCS|LOCAL_CS)\b", crs):
        return crs
    parsed = parse_crs(crs)
    is_usual = {axis.direction for axis in parsed.axis_info} <= {"east", "north"}
    for version in "WKT1_GDAL", "WKT1_ESRI":
        with suppress(RuntimeError):
            return str(parsed.to_wkt(version, output_axis_rule=None if is_usual else True))
    return str(parsed.to_wkt())


@contextmanager
def offline() -> Iterator[Any]:
    """pyproj with its network off, so that PROJ fetches no grids. The user's setting returns."""
    pyproj = import_extra("pyproj", "geo", "a coordinate system")
    with _NETWORK_LOCK:
        was_on = pyproj.network.is_network_enabled()
        try:
            if was_on:
                pyproj.network.set_network_enabled(False)
            yield pyproj
        finally:
            if was_on:
                pyproj.network.set_network_enabled(True)


@lru_cache(maxsize=16)
def _transformer(source: str, target: str) -> Any:
    crs_pair = parse_crs(source), parse_crs(target)
    with offline() as pyproj:
        try:
            return pyproj.Transformer.from_crs(*crs_pair, always_xy=True)
        except pyproj.exceptions.ProjError:
            names = " to ".join(repr(crs.name) for crs in crs_pair)
            raise InputError(f"there is no way to convert coordinates from {names}") from None


def convert(xs: Any, ys: Any, source: Any, target: Any) -> tuple[Any, Any]:
    """Numbers or arrays from one system to another, with x (east) first."""
    if is_wgs84(source) and is_wgs84(target):
        return xs, ys
    names = [crs if isinstance(crs, str) else parse_crs(crs).to_wkt() for crs in (source, target)]
    with offline():
        if isinstance(xs, np.ndarray):
            new_xs, new_ys = _transformer(*names).transform(xs.tolist(), ys.tolist())
            return np.array(new_xs), np.array(new_ys)
        x, y = _transformer(*names).transform(xs, ys)
    return x, y


def map_system(crs: str) -> Any:
    """The pyproj CRS of a raster's x and y alone."""
    parsed = parse_crs(crs)
    parsed = parsed.sub_crs_list[0] if parsed.is_compound else parsed
    return parsed.source_crs if parsed.is_bound else parsed
