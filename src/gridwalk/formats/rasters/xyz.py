"""A table of x, y and z, in which the points are the centres of a regular grid's cells."""

import re

import numpy as np

from gridwalk.arrays import Floats
from gridwalk.errors import InputError
from gridwalk.formats.rasters.raster import Raster
from gridwalk.geo.placement import Transform
from gridwalk.limits import check_size

_TITLES = (
    ("x", "lon", "long", "lng", "longitude", "east", "easting"),
    ("y", "lat", "latitude", "north", "northing"),
    ("z", "elev", "elevation", "height", "alt", "altitude", "value"),
)
_LEAST_FILLED = 0.2
# A point may be this share of a cell away from the centre, since coordinates are rounded.
_TOLERANCE = 0.05


def columns_named(titles: list[str], values: Floats) -> list[int] | None:
    """Where x, y and the value are, if the header says that this is a table of points.

    A grid's columns may have such titles too, so any but x and y need coordinates that repeat.
    """
    words = [
        re.split(r"[\W_]+", title.strip("#/ ").lower())[0] for title in titles if title.strip()
    ]
    xs, ys, zs = ([x for x, word in enumerate(words) if word in names] for names in _TITLES)
    if len(words) != values.shape[1] or len(words) < 3 or len(xs) != 1 or len(ys) != 1:
        return None
    is_plain = len(words) == 3 and {"x", "y"} <= set(words)
    if not is_plain and _share_filled(values[:, xs + ys]) < _LEAST_FILLED:
        return None
    if len(words) == 3:
        return [*xs, *ys, 3 - xs[0] - ys[0]]
    if len(zs) != 1:
        raise InputError(f"it is a table of points with {', '.join(titles)} (expected one named z)")
    return xs + ys + zs


def looks_like_points(values: Floats) -> bool:
    """Whether the first two of three columns list each cell of a grid once."""
    return values.shape[1] == 3 and len(values) >= 6 and _share_filled(values[:, :2]) == 1


def _share_filled(pairs: Floats) -> float:
    """How many of the crossings of their coordinates the points take; 0 if they make no grid."""
    across, down = (len(np.unique(column)) for column in pairs.T)
    is_grid = 1 < across < len(pairs) and 1 < down < len(pairs)
    return (
        len(pairs) / (across * down)
        if is_grid and len(np.unique(pairs, axis=0)) == len(pairs)
        else 0
    )


def as_raster(points: Floats, lines: list[int]) -> Raster:
    """North up, with no value where there is no point."""
    if points.shape[1] != 3:
        raise InputError(f"it has {points.shape[1]} columns (expected x, y and z)", line=lines[0])
    if not (known := np.isfinite(points[:, :2]).all(axis=1)).all():
        raise InputError("x or y is missing (expected both)", line=lines[known.argmin()])
    (xs, dx), (ys, dy) = _axis(points[:, 0], lines), _axis(-points[:, 1], lines)
    dx, dy = dx or dy or 1.0, dy or dx or 1.0
    width, height = int(xs.max()) + 1, int(ys.max()) + 1
    check_size(width, height)
    cells = ys.astype(np.intp) * width + xs.astype(np.intp)
    if len(firsts := np.unique(cells, return_index=True)[1]) < len(cells):
        again = np.setdiff1d(np.arange(len(cells)), firsts)[0]
        raise InputError(
            "this point is given twice (expected one for each cell)", line=lines[again]
        )
    values = np.full((height, width), np.nan)
    values.put(cells, points[:, 2])
    west, north = float(points[:, 0].min()) - dx / 2, float(points[:, 1].max()) + dy / 2
    return Raster(values, Transform(dx, 0.0, west, 0.0, -dy, north))


def _axis(positions: Floats, lines: list[int]) -> tuple[Floats, float]:
    """Each point's number along one axis, and the size of a cell, which is 0 if all are alike."""
    with np.errstate(over="ignore", invalid="ignore"):
        offsets, gaps = positions - positions.min(), np.diff(np.unique(positions))
        if not len(gaps):
            return offsets, 0.0
        # The usual gap is one cell. The whole span then gives its size more exactly.
        size = float(offsets.max() / np.round(gaps / np.quantile(gaps, 0.5, method="lower")).sum())
        numbers = np.round(offsets / size)
        on_grid = np.abs(offsets / size - numbers) <= _TOLERANCE
    if not on_grid.all():
        message = "this point is off the grid of the others (expected evenly spaced points)"
        raise InputError(message, line=lines[on_grid.argmin()])
    return numbers, size
