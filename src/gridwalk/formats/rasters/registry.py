"""Which module reads or writes each suffix. A module loads only when it is needed."""

import os
from importlib import import_module
from types import ModuleType
from typing import BinaryIO

from gridwalk.errors import InputError, argument, prefix_errors
from gridwalk.formats.rasters import archives, side_files
from gridwalk.formats.rasters.drivers import DRIVERS
from gridwalk.formats.rasters.raster import Raster, Request
from gridwalk.geo.placement import Placement
from gridwalk.geo.window import Window

# Each of these has `read(stream, request) -> Raster`. All but `gdal` work without the geo extra.
_READERS = {
    **dict.fromkeys(DRIVERS, "gdal"),
    **dict.fromkeys((".png", ".pgm", ".ppm", ".pbm", ".bmp", ".gif", ".jpg", ".jpeg"), "picture"),
    ".asc": "esri",
    ".csv": "csv_grid",
    ".tsv": "csv_grid",
    ".xyz": "csv_grid",
    ".hgt": "srtm",
    ".map": "movingai",
    ".npy": "npy",
    ".txt": "drawn",
}
# An ESRI grid may have these suffixes too, and is known by its header.
_PERHAPS_ESRI = (".txt", ".dem", ".grd")
# Each of these has `check_writable(path, placement, inputs)` and `save(path, raster, inputs)`.
_WRITERS = {".tif": "geotiff", ".tiff": "geotiff", ".asc": "esri", ".npy": "npy"}
WRITABLE_SUFFIXES = tuple(_WRITERS)


def _module(name: str) -> ModuleType:
    return import_module(f"{__package__}.{name}")


def read_raster(
    name: str,
    band: int | str | None = None,
    threshold: float | None = None,
    window: Window | None = None,
) -> Raster:
    with open(name, "rb") as file, prefix_errors(name):
        with archives.unpacked(file, name, _READERS) as (stream, path):
            raster = _read(stream, Request(name, path, band, threshold, window))
        # Those of an archive were copies, which are gone.
        return raster._replace(side_files=tuple(filter(os.path.exists, raster.side_files)))


def _read(stream: BinaryIO, request: Request) -> Raster:
    suffix = side_files.suffix_of(request.path)
    if suffix not in _READERS:
        known = ", ".join(sorted([*_READERS, *archives.SUFFIXES]))
        raise InputError(f"cannot read {suffix!r} files (expected {known})")
    if not (head := stream.peek(1)):  # type: ignore[attr-defined]
        raise InputError("the file is empty (expected a grid)", line=1)
    reader = _READERS[suffix]
    if suffix in _PERHAPS_ESRI and _module("esri").has_header(head):
        reader = "esri"
    if request.threshold is not None and reader not in ("picture", "gdal"):
        raise InputError(f"{argument('threshold')} is given, but this is not a picture")
    if request.band not in (None, 1) and reader != "gdal":
        raise InputError(f"{argument('band')} is {request.band!r}, but this is read as one band")
    raster: Raster = _module(reader).read(stream, request).cropped(request.window)
    if reader != "gdal" and side_files.find(request.path):
        raster = _module("gdal").with_side_files(raster, request)
    if raster.transform is not None:
        raster = _module("prj").with_prj(raster, request.path)
    return raster


def check_writable(path: str, placement: Placement, inputs: tuple[str, ...]) -> None:
    """Refuse a format that is not installed, or that cannot hold a grid so placed."""
    _module(_WRITERS[side_files.suffix_of(path)]).check_writable(path, placement, inputs)


def save_raster(path: str, raster: Raster, inputs: tuple[str, ...]) -> None:
    """Save whole or not at all. Values that are not finite become nodata, if the format has it."""
    _module(_WRITERS[side_files.suffix_of(path)]).save(path, raster, inputs)
