"""Coordinate systems, through pyproj. WGS 84 alone needs no library."""

from functools import lru_cache
from typing import Any

import numpy as np

from gridwalk.errors import InputError, import_extra, quoted

WGS84 = "EPSG:4326"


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


@lru_cache(maxsize=16)
def _transformer(source: str, target: str) -> Any:
    crs_pair = parse_crs(source), parse_crs(target)
    pyproj = import_extra("pyproj", "geo", "a coordinate system")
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
    if isinstance(xs, np.ndarray):
        new_xs, new_ys = _transformer(*names).transform(xs.tolist(), ys.tolist())
        return np.array(new_xs), np.array(new_ys)
    x, y = _transformer(*names).transform(xs, ys)
    return x, y


def as_prj(crs: str) -> str:
    """The text of a `.prj` file."""
    if "[" in crs:
        return crs
    parsed = parse_crs(crs)
    # More tools read the older WKT, but it drops axes that point south or west.
    is_usual = {axis.direction for axis in parsed.axis_info} <= {"east", "north", "up"}
    text: str = (is_usual and parsed.to_wkt("WKT1_GDAL")) or parsed.to_wkt()
    return text
