"""Every raster that GDAL reads for us, through rasterio."""

import os
import re
import shutil
from typing import Any, BinaryIO

import numpy as np

from gridwalk.arrays import Array, Mask
from gridwalk.errors import InputError, argument, is_installed, warn
from gridwalk.formats.files import temporary_folder
from gridwalk.formats.rasters import side_files
from gridwalk.formats.rasters.cut_off import check_whole
from gridwalk.formats.rasters.raster import Raster, Request
from gridwalk.formats.rasters.sandbox import Sandbox, check_blocks, quiet, require_rasterio, sandbox
from gridwalk.geo.crs import WGS84
from gridwalk.geo.placement import Transform
from gridwalk.geo.window import NO_CELLS, Window
from gridwalk.limits import check_size
from gridwalk.native.interrupts import report

# Few enough for Ctrl-C to be felt between them.
CELLS_AT_ONCE = 1 << 21
# The share of red, green and blue in a pixel's brightness (ITU-R BT.601).
_LUMA = (0.299, 0.587, 0.114)
# Most `.aux.xml` files hold only statistics, which change nothing here.
_TELLING_TAGS = rb"<(NoDataValue|Scale|Offset|UnitType|SRS|GeoTransform)\b"


def read(stream: BinaryIO, request: Request) -> Raster:
    require_rasterio(f"a {side_files.suffix_of(request.path) or 'raw'} file")
    if not os.path.exists(request.path):
        with open(request.path, "wb") as unpacked:
            shutil.copyfileobj(stream, unpacked)
    with sandbox() as box:
        dataset, band = _choose_band(box, box.open(request.path, request.window), request)
        check_whole(dataset, request.path)
        raster = _read_raster(dataset, band, request)
        if raster.unit is None and len(box.source_units) > 1:
            raise InputError(
                f"its sources are in {' and '.join(sorted(box.source_units))} (expected one unit)"
            )
        unit = raster.unit or min(box.source_units, default=None)
        return raster._replace(unit=unit, side_files=tuple(box.files))


def is_dataset(layer: object) -> bool:
    """Whether a layer is one of rasterio's open datasets. This does not load rasterio."""
    return any(kind.__module__ == "rasterio._base" for kind in type(layer).__mro__)


def read_open(dataset: Any, request: Request) -> Raster:
    """A dataset that the user has opened, which stays open."""
    if dataset.closed:
        raise InputError("it is closed (expected an open dataset)")
    with sandbox() as box:
        raster = _read_raster(*_choose_band(box, dataset, request), request)
    return raster._replace(side_files=tuple(filter(os.path.isfile, dataset.files)))


def _read_raster(dataset: Any, band: int, request: Request) -> Raster:
    raster = _describe(dataset, band, _read_band(dataset, band, request.window))
    if request.threshold is not None:
        raster = raster._replace(walls=_darker(dataset, raster.values, request))
    return raster._replace(
        whole_shape=request.window and dataset.shape, block_width=dataset.block_shapes[band - 1][1]
    )


def with_side_files(raster: Raster, request: Request) -> Raster:
    """What the side files add to a raster that one of our own readers has read.

    GDAL reads them beside an empty GeoTIFF of the same size.
    """
    found = side_files.find(request.path)
    if raster.transform is not None:
        found.pop(".wld", None)
    if ".aux.xml" in found:
        with open(found[".aux.xml"], "rb") as stream:
            if not re.search(_TELLING_TAGS, stream.read()):
                del found[".aux.xml"]
    if not found:
        return raster
    if not is_installed("rasterio"):
        warn(f"{' and '.join(found.values())}: side files are read only with the geo extra")
        return raster
    width, height = raster.placement[:2]
    with temporary_folder() as folder, sandbox() as box:
        blank = os.path.join(folder, "a.tif")
        layout = {"width": width, "height": height, "count": 1, "dtype": "float64"}
        with require_rasterio().Env():
            quiet(require_rasterio().io.DatasetWriter)(
                blank, "w", driver="GTiff", sparse_ok=True, **layout
            ).close()
        for ending, file in found.items():
            shutil.copyfile(
                file, os.path.join(folder, "a.wld") if ending == ".wld" else blank + ending
            )
        dataset, values = box.open(blank), raster.values
        if ".msk" in found and values.size:
            masks = dataset.read_masks(1, window=request.window and as_ranges(request.window))
            values = np.ma.masked_where(masks == 0, values)
        said = _describe(dataset, 1, values)
    return said._replace(
        transform=said.transform or raster.transform,
        crs=said.crs or raster.crs,
        nodata=raster.nodata + said.nodata,
        walls=raster.walls,
        cell_size=raster.cell_size,
        side_files=tuple(found.values()),
        whole_shape=raster.whole_shape,
        block_width=raster.block_width,
    )


def _choose_band(box: Sandbox, dataset: Any, request: Request) -> tuple[Any, int]:
    band, flag = request.band, argument("band")
    parts = {name.rpartition(":")[2].lstrip("/"): name for name in _subdatasets(dataset)}
    if parts and not dataset.count:
        if band not in parts:
            asked = "" if band is None else f"no variable {band!r} among "
            raise InputError(f"it holds {asked}{', '.join(parts)} (expected {flag} to name one)")
        dataset, band = box.open_part(parts[band], (dataset.driver,)), None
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
    if (
        band is None
        and count > 1
        and request.threshold is None
        and request.window in (None, NO_CELLS)
    ):
        warn(f"{request.name} has {count} bands; the first is read, and {flag} picks another")
    return dataset, band or 1


def _subdatasets(dataset: Any) -> list[str]:
    """As GDAL spells them. rasterio's own list drops the quotes that a path may need."""
    return [name for key, name in dataset.tags(ns="SUBDATASETS").items() if key.endswith("_NAME")]


def as_ranges(window: Window) -> tuple[tuple[int, int], ...]:
    """A window as rasterio takes it."""
    return tuple((part.start, part.stop) for part in window.slices)


def _read_band(dataset: Any, band: int, window: Window | None) -> Array:
    window = window or Window(0, 0, dataset.width, dataset.height)
    check_size(window.width, window.height)
    check_blocks(dataset)
    if "complex" in (dtype := dataset.dtypes[band - 1]):
        raise InputError("it holds complex numbers (expected real ones)")
    values, missing = np.empty(window.shape, dtype), np.zeros(window.shape, bool)
    has_mask = "all_valid" not in [flag.name for flag in dataset.mask_flag_enums[band - 1]]
    for part in window.bands(CELLS_AT_ONCE, dataset.block_shapes[band - 1][0]):
        report(part.top - window.top, window.height)
        rows = part.within(window).slices
        dataset.read(band, window=as_ranges(part), out=values[rows])
        if has_mask:
            missing[rows] = dataset.read_masks(band, window=as_ranges(part)) == 0
    return np.ma.MaskedArray(values, missing) if has_mask and missing.any() else values


def _describe(dataset: Any, band: int, values: Array) -> Raster:
    transform = None
    if not dataset.transform.is_identity:
        transform = Transform(
            *(float(getattr(dataset.transform, name)) for name in Transform._fields)
        )
        if not np.isfinite(transform).all() or not dataset.transform.determinant:
            raise InputError(f"its cells have no size: {transform} (expected a usable transform)")
    crs = crs_name(dataset.crs)
    # This is how NetCDF's conventions say that the axes are longitude and latitude.
    if crs is None and "degrees_east" in dataset.tags().values():
        crs = WGS84
    nodata = dataset.nodatavals[band - 1]
    return Raster(
        values,
        transform,
        crs,
        () if nodata is None else (nodata,),
        dataset.scales[band - 1],
        dataset.offsets[band - 1],
        dataset.units[band - 1] or None,
        is_depth=dataset.tags(band).get("positive", "").lower() == "down",
    )


def crs_name(crs: Any) -> str | None:
    """One of rasterio's coordinate systems, as "EPSG:..." or WKT."""
    if not crs:
        return None
    return f"EPSG:{code}" if (code := crs.to_epsg(confidence_threshold=100)) else str(crs.to_wkt())


def _darker(dataset: Any, values: Array, request: Request) -> Mask:
    kinds = [kind.name for kind in dataset.colorinterp]
    white = np.iinfo(values.dtype).max if values.dtype == np.uint16 else 255
    if kinds[0] == "palette":
        colours = np.zeros((white + 1, 3))
        for index, colour in dataset.colormap(1).items():
            colours[index] = colour[:3]
        values, white = np.ma.MaskedArray((colours @ _LUMA)[values], np.ma.getmask(values)), 255
    elif kinds[:3] == ["red", "green", "blue"] and request.band is None:
        red, green, blue = (
            _read_band(dataset, n, request.window) * share for n, share in enumerate(_LUMA, 1)
        )
        values = red + green + blue
    return np.ma.filled((values * (255 / white)).round() < (request.threshold or 0), False)
