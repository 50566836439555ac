"""Reading rasters through rasterio: files, open datasets, and the sidecars of other formats."""

import os
import re
import shutil
from typing import Any

import numpy as np

from gridwalk.arrays import Array, Mask
from gridwalk.errors import InputError, argument
from gridwalk.geo.crs import WGS84, crs_text
from gridwalk.geo.placement import Transform
from gridwalk.geo.window import Window
from gridwalk.humanize import short_list
from gridwalk.io import selectors
from gridwalk.io.files import suffix_of, temporary_folder
from gridwalk.io.raster import guard
from gridwalk.io.records import OpenFile, Raster, ReadOptions
from gridwalk.io.sidecars import Sidecars
from gridwalk.limits import Budget, check_size
from gridwalk.native.interrupts import report

# Ctrl-C is noticed between reads of this many cells.
_CELLS_AT_ONCE = 1 << 21
# The weights of red, green and blue in a pixel's brightness (ITU-R BT.601).
_LUMA = (0.299, 0.587, 0.114)
# An `.aux.xml` matters only if it has one of these tags. Most hold nothing but statistics.
_RELEVANT_TAGS = rb"<(NoDataValue|Scale|Offset|UnitType|Description|SRS|GeoTransform)\b"
_ONE_CELL_GRID = "ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n"


def read_file(
    file: OpenFile, options: ReadOptions, window: Window | None, sidecars: Sidecars
) -> Raster:
    guard.require_rasterio(f"a {suffix_of(file.path) or 'raw'} file")
    if not os.path.exists(file.path):
        # The file is inside an archive.
        with open(file.path, "wb") as unpacked:
            shutil.copyfileobj(file.stream, unpacked)
    with guard.sandbox(sidecars, options.budget) as sandbox:
        dataset, band = _choose_band(sandbox, sandbox.open(file.path, window), file.name, options)
        guard.check_not_truncated(dataset, file.path)
        raster = _read_raster(dataset, band, options, window)
    units = sorted(sandbox.source_units)
    if raster.unit is None and len(units) > 1:
        raise InputError(f"its sources are in {' and '.join(units)} (expected one unit)")
    unit = raster.unit or min(units, default=None)
    return raster._replace(unit=unit, other_files=tuple(sandbox.files))


def read_dataset(dataset: Any, options: ReadOptions, window: Window | None) -> Raster:
    """Read a dataset that the user has opened, and leave it open."""
    if dataset.closed:
        raise InputError("it is closed (expected an open dataset)")
    with guard.sandbox(budget=options.budget) as sandbox:
        chosen, band = _choose_band(sandbox, dataset, dataset.name, options)
        raster = _read_raster(chosen, band, options, window)
    return raster._replace(other_files=tuple(filter(os.path.isfile, dataset.files)))


def apply_sidecars(raster: Raster, found: dict[str, str], window: Window | None) -> Raster:
    """Add what an `.aux.xml`, a mask and a world file say to a raster of a built-in format.

    GDAL cannot open most of those formats, so it reads the sidecars beside an empty GeoTIFF.
    """
    if raster.transform is not None:
        found.pop(".wld", None)
    if ".aux.xml" in found:
        with open(found[".aux.xml"], "rb") as stream:
            if not re.search(_RELEVANT_TAGS, stream.read()):
                del found[".aux.xml"]
    if not found:
        return raster
    rasterio = guard.require_rasterio(f"its sidecar file {next(iter(found.values()))}")
    height, width = raster.whole_shape or raster.values.shape
    values = raster.values
    with temporary_folder() as folder, guard.sandbox() as sandbox:
        empty = os.path.join(folder, "a.tif")
        layout = {"width": width, "height": height, "count": 1, "dtype": "float64"}
        writer = guard.without_georeferencing_warning(rasterio.io.DatasetWriter)
        with rasterio.Env():
            writer(empty, "w", driver="GTiff", sparse_ok=True, **layout).close()
        for ending, file in found.items():
            copy = os.path.join(folder, "a.wld") if ending == ".wld" else empty + ending
            shutil.copyfile(file, copy)
        dataset = sandbox.open(empty)
        if ".msk" in found and values.size:
            masks = dataset.read_masks(1, window=window and as_ranges(window))
            values = np.ma.masked_where(masks == 0, values)
        described = _with_metadata(values, dataset, 1)
    return described._replace(
        transform=described.transform or raster.transform,
        crs=described.crs or raster.crs,
        nodata=raster.nodata + described.nodata,
        walls=raster.walls,
        cell_size=raster.cell_size,
        other_files=tuple(found.values()),
        whole_shape=raster.whole_shape,
        block_width=raster.block_width,
    )


def apply_arc_info_prj(raster: Raster, text: str) -> Raster:
    """GDAL reads this old form of `.prj` only beside a grid, so it is given a grid of one cell."""
    guard.require_rasterio("the Arc/Info form")
    with temporary_folder() as folder, guard.sandbox() as sandbox:
        for name, content in ("a.asc", _ONE_CELL_GRID), ("a.prj", text + "\n"):
            with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
                file.write(content)
        dataset = sandbox.open(os.path.join(folder, "a.asc"))
        crs = crs_text(dataset.crs) if dataset.crs else None
        # The cell is not 1 wide if the coordinates are in seconds of arc.
        factor = dataset.transform.a
    if crs is None or crs.startswith("LOCAL_CS"):
        raise InputError("GDAL does not know this projection (expected WKT in its place)", line=1)
    transform = raster.transform and Transform(*(number * factor for number in raster.transform))
    return raster._replace(crs=crs, transform=transform)


def as_ranges(window: Window) -> tuple[tuple[int, int], tuple[int, int]]:
    """A window as rasterio takes it."""
    return (window.top, window.bottom), (window.left, window.right)


def _choose_band(
    sandbox: guard.Sandbox, dataset: Any, name: str, options: ReadOptions
) -> tuple[Any, int]:
    """The dataset, or one of its subdatasets, and the number of the band to read from it."""
    band = options.band
    flag = argument("band")
    # rasterio's own list of subdatasets drops the quotes that a path may need.
    subdatasets = {
        value.rpartition(":")[2].lstrip("/"): value
        for key, value in dataset.tags(ns="SUBDATASETS").items()
        if key.endswith("_NAME")
    }
    variable = options.variable
    if subdatasets and not dataset.count:
        variable, band = (variable, band) if variable else (str(band or ""), None)
        if variable not in subdatasets:
            asked = f"no variable {variable!r} among " if variable else ""
            example = selectors.example(name, {}, {"band": next(iter(subdatasets))})
            raise InputError(f"it holds {asked}{', '.join(subdatasets)} (expected one: {example})")
        dataset = sandbox.open_safe_name(subdatasets[variable], (dataset.driver,))
    elif variable and variable != dataset.tags(1).get("NETCDF_VARNAME"):
        raise InputError(f"it has no variable {variable!r} (expected no option layer)")
    if isinstance(band, str):
        names = [
            dataset.tags(number).get("NETCDF_VARNAME") or dataset.descriptions[number - 1]
            for number in dataset.indexes
        ]
        if band not in names:
            known = ", ".join(dict.fromkeys(filter(None, names))) or "a number"
            raise InputError(f"it has no band named {band!r} (expected {flag} to be {known})")
        band = None if names.count(band) == dataset.count else names.index(band) + 1
    if (band or 1) > dataset.count:
        raise InputError(f"it has no band {band or 1} (expected {flag} up to {dataset.count})")
    count = sum(kind.name != "alpha" for kind in dataset.colorinterp)
    if band is None and count > 1 and options.threshold is None:
        titles = short_list(list(filter(None, dataset.descriptions)))
        choice = {"layer": variable, "band": "1"} if variable else {"band": "1"}
        raise InputError(
            f"it has {count} bands{titles and ': '}{titles} "
            f"(expected one: {selectors.example(name, {}, choice)})"
        )
    return dataset, band or 1


def _read_raster(dataset: Any, band: int, options: ReadOptions, window: Window | None) -> Raster:
    window = window or Window(0, 0, dataset.width, dataset.height)
    raster = _with_metadata(_read_band(dataset, band, window, options.budget), dataset, band)
    if options.threshold is not None:
        raster = raster._replace(walls=_dark_pixels(dataset, raster.values, options, window))
    return raster._replace(whole_shape=dataset.shape, block_width=dataset.block_shapes[band - 1][1])


def _read_band(dataset: Any, band: int, window: Window, budget: Budget | None) -> Array:
    check_size(window.width, window.height, budget)
    guard.check_block_size(dataset, budget)
    dtype = dataset.dtypes[band - 1]
    if "complex" in dtype:
        raise InputError("it holds complex numbers (expected real ones)")
    values = np.empty(window.shape, dtype)
    missing = np.zeros(window.shape, bool)
    has_mask = "all_valid" not in [flag.name for flag in dataset.mask_flag_enums[band - 1]]
    for strip in window.strips(_CELLS_AT_ONCE, dataset.block_shapes[band - 1][0]):
        report(strip.top - window.top, window.height)
        rows = strip.within(window).slices
        dataset.read(band, window=as_ranges(strip), out=values[rows])
        if has_mask:
            missing[rows] = dataset.read_masks(band, window=as_ranges(strip)) == 0
    return np.ma.MaskedArray(values, missing) if has_mask and missing.any() else values


def _with_metadata(values: Array, dataset: Any, band: int) -> Raster:
    transform = None
    if not dataset.transform.is_identity:
        transform = Transform.from_affine(dataset.transform)
        if not np.isfinite(transform).all() or not dataset.transform.determinant:
            raise InputError(f"its cells have no size: {transform} (expected a usable transform)")
    crs = crs_text(dataset.crs) if dataset.crs else None
    # This is how NetCDF's conventions say that the axes are longitude and latitude.
    if crs is None and "degrees_east" in dataset.tags().values():
        crs = WGS84
    nodata = dataset.nodatavals[band - 1]
    return Raster(
        values,
        transform,
        crs,
        nodata=() if nodata is None else (nodata,),
        scale=dataset.scales[band - 1],
        offset=dataset.offsets[band - 1],
        unit=dataset.units[band - 1] or None,
        description=dataset.descriptions[band - 1],
        is_depth=dataset.tags(band).get("positive", "").lower() == "down",
    )


def _dark_pixels(dataset: Any, values: Array, options: ReadOptions, window: Window) -> Mask:
    """The pixels whose brightness, from 0 to 255, is below the threshold."""
    kinds = [kind.name for kind in dataset.colorinterp]
    white = np.iinfo(values.dtype).max if values.dtype == np.uint16 else 255
    if kinds[0] == "palette":
        colours = np.zeros((white + 1, 3))
        for index, colour in dataset.colormap(1).items():
            colours[index] = colour[:3]
        values = np.ma.MaskedArray((colours @ _LUMA)[values], np.ma.getmask(values))
        white = 255
    elif kinds[:3] == ["red", "green", "blue"] and options.band is None:
        red, green, blue = (
            _read_band(dataset, band, window, options.budget) * weight
            for band, weight in enumerate(_LUMA, 1)
        )
        values = red + green + blue
    return np.ma.filled((values * (255 / white)).round() < (options.threshold or 0), False)
