"""From the values that a file stores to those that it means: nodata, scale and units of height."""

import math
import re
from collections.abc import Iterable

import numpy as np

from gridwalk.arrays import Array, Mask
from gridwalk.formats.rasters.raster import Raster
from gridwalk.geo.crs import metres_up

_US_FOOT = 1200 / 3937
# Metres in each unit, spelt in lower case without spaces or signs.
_UNITS = {
    **dict.fromkeys(("m", "metre", "meter", "metres", "meters", "masl"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet", "internationalfoot", "internationalfeet"), 0.3048),
    **dict.fromkeys(("ussurveyfoot", "ussurveyfeet", "footus", "feetus", "ftus", "usft"), _US_FOOT),
    **{
        name: size
        for short, prefix, size in (
            ("km", "kilo", 1e3),
            ("dm", "deci", 0.1),
            ("cm", "centi", 0.01),
            ("mm", "milli", 1e-3),
        )
        for name in (short, *(prefix + word for word in ("metre", "meter", "metres", "meters")))
    },
}
_EXACT_IN_FLOAT32 = 2**24


def without(values: Array, markers: Iterable[float]) -> Array:
    """`values` with those that stand for nodata masked as well."""
    for marker in markers:
        if (missing := _equal(np.ma.getdata(values), marker)).any():
            values = np.ma.MaskedArray(np.ma.getdata(values), missing | np.ma.getmaskarray(values))
    return values


def _equal(values: Array, marker: float) -> Mask:
    """Compare in the file's own precision. Text does not say which that was, and may mix both."""
    is_small_integer = abs(marker) < _EXACT_IN_FLOAT32 and marker == int(marker)
    if values.dtype.kind != "f" or (is_small_integer and values.itemsize > 2):
        return np.asarray(values == marker)
    if 1e30 < abs(marker) < math.inf:
        # Writers round the lowest float32, a common marker, to any number of digits.
        return np.asarray(np.abs(np.divide(values, marker, dtype=np.float64) - 1) <= 2e-6)
    precision = np.float16 if values.itemsize == 2 else np.float32
    with np.errstate(over="ignore"):
        return np.asarray(values.astype(precision, copy=False) == precision(marker))


def metres_in(unit: str) -> float | None:
    return _UNITS.get(re.sub("[^a-z0-9]", "", unit.lower()))


def declared_metres(raster: Raster) -> float | None:
    """Metres up in one unit of the values, or None if the file names no unit that we know."""
    by_system = None if raster.crs is None else metres_up(raster.crs)
    by_band = metres_in(raster.unit or "")
    size = by_band or (by_system and abs(by_system))
    if raster.is_depth or (by_system or 0) < 0:
        return -(size or 1.0)
    return size


def scaled(values: Array, scale: float, offset: float = 0.0) -> Array:
    if (scale, offset) == (1, 0):
        return values
    with np.errstate(over="ignore", invalid="ignore"):
        result = values.astype(np.float64)
        result *= scale
        result += offset
    return result
