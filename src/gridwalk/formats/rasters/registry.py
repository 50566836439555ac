"""Which module reads or writes each suffix. A module loads only when it is needed."""

import os
from importlib import import_module
from types import ModuleType

from gridwalk.errors import InputError, prefix_errors
from gridwalk.formats.rasters.raster import Raster
from gridwalk.geo.placement import Placement

# Each of these has `read(stream, path) -> Raster`.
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
# Each of these has `check_writable(placement)` and `save(path, raster)`.
_WRITERS = {".tif": "geotiff", ".tiff": "geotiff", ".asc": "esri", ".npy": "npy"}
WRITABLE_SUFFIXES = tuple(_WRITERS)


def _module(name: str) -> ModuleType:
    return import_module(f"{__package__}.{name}")


def read_raster(path: str | os.PathLike[str]) -> Raster:
    name = os.fspath(path)
    with open(name, "rb") as stream, prefix_errors(name):
        suffix = os.path.splitext(name)[1].lower()
        if suffix not in _READERS:
            raise InputError(f"cannot read {suffix!r} files (expected {', '.join(_READERS)})")
        if not stream.peek(1):
            raise InputError("the file is empty (expected a grid)", line=1)
        raster: Raster = _module(_READERS[suffix]).read(stream, name)
        return raster


def check_writable(suffix: str, placement: Placement) -> None:
    """Refuse a format that is not installed, or that cannot hold a grid so placed."""
    _module(_WRITERS[suffix]).check_writable(placement)


def save_raster(path: str, suffix: str, raster: Raster) -> None:
    """Save whole or not at all. Values that are not finite become nodata, if the format has it."""
    _module(_WRITERS[suffix]).save(path, raster)
