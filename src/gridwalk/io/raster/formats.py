"""Reading a raster file: choosing its reader by suffix, and applying its sidecars."""

import os
import re
from collections.abc import Callable
from importlib import import_module

from gridwalk.errors import InputError, argument, prefix_errors, quoted
from gridwalk.geo.window import Window
from gridwalk.io import archives, selectors
from gridwalk.io.files import WHOLE_TABLE, open_input, suffix_of
from gridwalk.io.raster import gdal
from gridwalk.io.raster.guard import DRIVERS
from gridwalk.io.records import OpenFile, Raster, ReadOptions
from gridwalk.io.sidecars import Sidecars
from gridwalk.io.text import read_text

# A reader that cannot skip to the window may return all values. It then leaves `whole_shape` unset.
Reader = Callable[[OpenFile, ReadOptions, Window | None], Raster]

_IMAGES = (".png", ".pgm", ".ppm", ".pbm", ".bmp", ".gif", ".jpg", ".jpeg")
# The module here and its function, for each suffix. A module loads when it is first needed.
_BUILTIN_READERS = {
    **dict.fromkeys(_IMAGES, ("images", "read")),
    **dict.fromkeys((".csv", ".tsv", ".xyz"), ("csv_grid", "read")),
    ".asc": ("asc", "read"),
    ".hgt": ("binary", "read_hgt"),
    ".npy": ("binary", "read_npy"),
    ".map": ("mazes", "read_moving_ai"),
    ".txt": ("mazes", "read_txt"),
}
SUFFIXES = (*DRIVERS, *_BUILTIN_READERS)
_TEXTS = (".csv", ".tsv", ".xyz", ".asc", ".map", ".txt")
# An ESRI ASCII grid may have these suffixes too, and is then recognized by its header.
_PERHAPS_ASC = (".txt", ".dem", ".grd")


def read_raster(
    name: str, options: ReadOptions, window: Window | None, sidecars: Sidecars
) -> Raster:
    """Read a window of a file, or all of it."""
    # Only these formats have words, in which the encoding may show late.
    is_table = suffix_of(name) in (".csv", ".tsv", ".txt")
    with open_input(name, WHOLE_TABLE if is_table else -1) as stream, prefix_errors(name):
        file = OpenFile(stream, name, name)
        if suffix_of(name) not in archives.SUFFIXES:
            return _read(file, options, window, sidecars)
        with archives.unpack_raster(file, SUFFIXES, sidecars, options.budget) as unpacked:
            raster = _read(unpacked, options, window, Sidecars())
        # The archive's sidecars were temporary copies.
        return raster._replace(other_files=tuple(filter(os.path.exists, raster.other_files)))


def crop(raster: Raster, window: Window | None) -> Raster:
    """Cut a raster down to a window, unless its reader has already done so."""
    if window is None or raster.whole_shape is not None:
        return raster
    # The window is copied, so that the rest can be freed.
    values = raster.values[window.slices].copy()
    walls = None if raster.walls is None else raster.walls[window.slices].copy()
    return raster._replace(values=values, walls=walls, whole_shape=raster.values.shape)


def _read(
    file: OpenFile, options: ReadOptions, window: Window | None, sidecars: Sidecars
) -> Raster:
    suffix = suffix_of(file.path)
    if suffix not in SUFFIXES:
        known = ", ".join(sorted(filter(None, [*SUFFIXES, *archives.SUFFIXES])))
        raise InputError(f"cannot read {suffix!r} files (expected {known})")
    head = file.stream.peek(1)  # type: ignore[attr-defined]
    if not head:
        raise InputError("the file is empty (expected a grid)", line=1)
    if suffix in _PERHAPS_ASC and import_module("gridwalk.io.raster.asc").has_header(head):
        suffix = ".asc"
    if options.encoding is not None and suffix not in _TEXTS:
        raise InputError("the option encoding is given, but this is not text")
    if suffix in DRIVERS:
        raster = gdal.read_file(file, options, window, sidecars)
    else:
        raster = crop(_builtin_reader(suffix, options)(file, options, window), window)
        if found := sidecars.metadata(file.path):
            raster = gdal.apply_sidecars(raster, found, window)
    if options.file_crs is not None:
        return _assign_crs(raster, options.file_crs)
    prj = sidecars.prj(file.path)
    return raster if raster.transform is None or prj is None else _apply_prj(raster, prj)


def _assign_crs(raster: Raster, crs: str) -> Raster:
    if raster.transform is None:
        raise InputError("the option crs is given, but it has no map coordinates")
    selectors.check_crs(raster.crs, crs)
    return raster._replace(crs=raster.crs or crs)


def _builtin_reader(suffix: str, options: ReadOptions) -> Reader:
    if options.threshold is not None and suffix not in _IMAGES:
        raise InputError(f"{argument('threshold')} is given, but this is not a picture")
    if options.variable is not None:
        raise InputError("the option layer is given, but this holds only one raster")
    if options.band not in (None, 1):
        raise InputError(f"{argument('band')} is {options.band!r}, but this is read as one band")
    module, function = _BUILTIN_READERS[suffix]
    reader: Reader = getattr(import_module(f"gridwalk.io.raster.{module}"), function)
    return reader


def _apply_prj(raster: Raster, prj: str) -> Raster:
    """Take the coordinate system from a `.prj`, in WKT or the older Arc/Info form."""
    with prefix_errors(os.path.basename(prj)):
        text = read_text(prj).strip()
        is_arc_info = re.match(r"projection\s", text, re.I)
        height_unit = re.search(r"^zunits\s+(?!no\b)(\S+)", text, re.I | re.M)
        if is_arc_info and height_unit:
            raster = raster._replace(unit=raster.unit or height_unit[1])
        if raster.crs is not None or not text:
            return raster
        raster = raster._replace(other_files=(*raster.other_files, prj))
        if is_arc_info:
            return gdal.apply_arc_info_prj(raster, text)
        # Only WKT is accepted, since other notations can name files or URLs for PROJ to open.
        if re.fullmatch(r"[A-Za-z_]+\s*\[.*\].*", text, re.S):
            return raster._replace(crs=text)
        raise InputError(
            f"{quoted(text.splitlines()[0])} is not a coordinate system "
            "(expected WKT, the Arc/Info form, or the selector crs on the raster)",
            line=1,
        )
