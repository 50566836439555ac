"""SRTM tiles (`.hgt`): bare heights, placed by the file's name."""

import os
import re
from typing import BinaryIO

import numpy as np

from gridwalk.errors import InputError, quoted
from gridwalk.formats.rasters.raster import Raster
from gridwalk.geo.placement import Transform
from gridwalk.limits import check_size

_VOID = -32768
_SIDES = {2 * side * side: side for side in (1201, 3601)}


def read(stream: BinaryIO, path: str) -> Raster:
    size = os.fstat(stream.fileno()).st_size
    if size not in _SIDES:
        expected = " or ".join(f"{count:,}" for count in _SIDES)
        raise InputError(f"the file has {size:,} bytes (expected {expected} for an SRTM tile)")
    side = _SIDES[size]
    check_size(side, side)
    south, west = _corner(os.path.basename(path))
    samples = np.frombuffer(stream.read(size), ">i2").reshape(side, side)
    step = 1 / (side - 1)
    transform = Transform(step, 0.0, west - step / 2, 0.0, -step, south + 1 + step / 2)
    return Raster(np.where(samples == _VOID, np.float32("nan"), samples), transform, "EPSG:4326")


def _corner(name: str) -> tuple[int, int]:
    """The centre of the south-west sample."""
    if found := re.search(r"([NS])([0-9]{2})_?([EW])([0-9]{3})", name.upper()):
        south = int(found[2]) * (1 if found[1] == "N" else -1)
        west = int(found[4]) * (1 if found[3] == "E" else -1)
        if -90 <= south < 90 and -180 <= west < 180:
            return south, west
    raise InputError(f"the name {quoted(name)} gives no place (expected one like N46E007.hgt)")
