"""SRTM tiles (`.hgt`): bare heights, placed by the file's name."""

import os
import re
from typing import BinaryIO

import numpy as np

from gridwalk.errors import InputError, quoted
from gridwalk.formats.rasters.raster import Raster, Request
from gridwalk.geo.crs import WGS84
from gridwalk.geo.placement import Transform
from gridwalk.limits import check_size

_VOID = -32768
# Rows and columns by the file's size. Far from the equator a tile has half as many columns.
_SHAPES = {
    2 * rows * columns: (rows, columns)
    for rows, columns in ((1201, 1201), (3601, 1801), (3601, 3601))
}


def read(stream: BinaryIO, request: Request) -> Raster:
    content = stream.read(max(_SHAPES) + 1)
    if len(content) not in _SHAPES:
        size = f"{len(content):,}" if len(content) < max(_SHAPES) else "too many"
        expected = " or ".join(f"{count:,}" for count in _SHAPES)
        raise InputError(f"the file has {size} bytes (expected {expected} for an SRTM tile)")
    rows, columns = _SHAPES[len(content)]
    check_size(*(request.window[2:] if request.window else (columns, rows)))
    south, west = _corner(os.path.basename(request.path))
    dx, dy = 1 / (columns - 1), 1 / (rows - 1)
    transform = Transform(dx, 0.0, west - dx / 2, 0.0, -dy, south + 1 + dy / 2)
    return Raster(
        np.frombuffer(content, ">i2").reshape(rows, columns), transform, WGS84, (_VOID,), unit="m"
    )


def _corner(name: str) -> tuple[int, int]:
    """The centre of the south-west sample."""
    if found := re.search(r"([NS])([0-9]{2})_?([EW])([0-9]{3})", name.upper()):
        south = int(found[2]) * (1 if found[1] == "N" else -1)
        west = int(found[4]) * (1 if found[3] == "E" else -1)
        if -90 <= south < 90 and -180 <= west < 180:
            return south, west
    raise InputError(f"the name {quoted(name)} gives no place (expected one like N46E007.hgt)")
