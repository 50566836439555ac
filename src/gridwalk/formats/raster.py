"""What every reader of grids returns, and the table of those readers."""

import os
from importlib import import_module
from typing import Any, NamedTuple

from numpy.typing import NDArray

from gridwalk.errors import InputError, naming

# Suffix to module. Each has `read(stream, path) -> Raster`, and loads only when it is needed.
_READERS = {
    ".asc": "esri",
    ".csv": "csv_grid",
    ".hgt": "srtm",
    ".map": "movingai",
    ".npy": "npy",
    ".png": "png",
    ".tif": "geotiff",
    ".tiff": "geotiff",
    ".tsv": "csv_grid",
    ".txt": "drawn",
}


class Transform(NamedTuple):
    """From a column and row, counted from the grid's outer corner, to map coordinates.

    x = a * column + b * row + c, and y = d * column + e * row + f. The order is rasterio's.
    """

    a: float
    b: float
    c: float
    d: float
    e: float
    f: float


class Raster(NamedTuple):
    """Values, masked or NaN where there are none, and what the file says about them."""

    values: NDArray[Any]
    transform: Transform | None = None
    crs: str | None = None
    # The file holds walls, where the others hold heights.
    is_walls: bool = False
    cell_size: float | None = None
    # None where the file names a unit that we do not know.
    metres_per_value: float | None = 1.0


def read_raster(path: str | os.PathLike[str]) -> Raster:
    name = os.fspath(path)
    with open(name, "rb") as stream, naming(name):
        suffix = os.path.splitext(name)[1].lower()
        if suffix not in _READERS:
            raise InputError(f"cannot read {suffix!r} files (expected {', '.join(_READERS)})")
        if not stream.peek(1):
            raise InputError("line 1: the file is empty (expected a grid)")
        raster: Raster = import_module(f"{__package__}.{_READERS[suffix]}").read(stream, name)
        return raster
