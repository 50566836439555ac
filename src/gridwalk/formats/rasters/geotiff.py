"""GeoTIFF, through rasterio.

GDAL gets one driver, one local file and no side files. Any of those could be a VRT, which names
other files or addresses to read.
"""

import os
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from gridwalk.errors import InputError, import_extra, warn
from gridwalk.formats.files import atomic_write
from gridwalk.formats.rasters.esri import NODATA
from gridwalk.formats.rasters.raster import Raster
from gridwalk.geo.placement import Placement, Transform
from gridwalk.limits import check_size

_CELLS_AT_ONCE = 1 << 21
# Metres in each unit that a band may declare.
_UNITS = {
    **dict.fromkeys(("m", "metre", "meter", "metres", "meters"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet"), 0.3048),
    **dict.fromkeys(("us survey foot", "ftus", "us-ft"), 1200 / 3937),
    "km": 1000.0,
    "dm": 0.1,
    "cm": 0.01,
    "mm": 0.001,
}


def require_rasterio() -> ModuleType:
    return import_extra("rasterio", "geo", "GeoTIFF")


@contextmanager
def _gdal() -> Iterator[ModuleType]:
    rasterio = require_rasterio()
    with (
        rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GDAL_PAM_ENABLED="NO"),
        warnings.catch_warnings(action="ignore"),
    ):
        yield rasterio


def _windows(width: int, height: int, block: int) -> Iterator[tuple[slice, slice]]:
    """Bands of whole blocks, small enough for Ctrl-C to be felt between them."""
    rows = max(_CELLS_AT_ONCE // width // block, 1) * block
    return ((slice(y, min(y + rows, height)), slice(0, width)) for y in range(0, height, rows))


def read(stream: BinaryIO, path: str) -> Raster:
    if stream.read(2) not in (b"II", b"MM"):
        raise InputError("it does not begin as a TIFF does (expected a GeoTIFF)")
    local = os.path.realpath(path)
    with _gdal() as rasterio:
        try:
            # GDAL takes a name that begins with /vsi for an address.
            with rasterio.open("/." * local.startswith("/vsi") + local, driver="GTiff") as file:
                raster = _read_band(file)
                bands = sum(kind.name != "alpha" for kind in file.colorinterp)
        except (rasterio.errors.RasterioError, rasterio.errors.CRSError, UnicodeError) as error:
            cause = " ".join(str(error.__cause__ or error).split())
            raise InputError(f"it is cut off or broken: {cause} (expected a GeoTIFF)") from None
    if bands > 1:
        warn(f"{path} has {bands} bands; only the first is read")
    for side_file in (os.path.splitext(path)[0] + ".tfw", path + ".msk", path + ".aux.xml"):
        lacks = raster.transform is None or side_file.endswith(".msk")
        if lacks and os.path.exists(side_file):
            warn(f"{side_file} is not read; gdal_translate can fold it into the GeoTIFF")
    return raster


def _read_band(file: Any) -> Raster:
    check_size(file.width, file.height)
    check_size(*file.block_shapes[0] if max(file.block_shapes[0]) > 1024 else (1, 1))
    if "complex" in file.dtypes[0]:
        raise InputError("it holds complex numbers (expected real ones)")
    values = np.empty((file.height, file.width), file.dtypes[0])
    missing = np.empty(values.shape, bool)
    for rows, columns in _windows(file.width, file.height, file.block_shapes[0][0]):
        window = ((rows.start, rows.stop), (0, columns.stop))
        values[rows] = file.read(1, window=window)
        missing[rows] = file.read_masks(1, window=window) == 0
    if (file.scales[0], file.offsets[0]) != (1, 0):
        values = values.astype(np.float64) * file.scales[0] + file.offsets[0]

    transform = None if file.transform.is_identity else file.transform
    if transform is not None:
        transform = Transform(*(float(getattr(transform, name)) for name in Transform._fields))
        if not np.isfinite(transform).all() or not file.transform.determinant:
            raise InputError(f"its cells have no size: {transform} (expected a usable transform)")
    crs = file.crs if transform else None
    code = crs.to_epsg(confidence_threshold=100) if crs else None
    unit = (file.units[0] or "m").strip().lower()
    return Raster(
        np.ma.MaskedArray(values, missing) if missing.any() else values,
        transform,
        f"EPSG:{code}" if code else crs.to_wkt() if crs else None,
        metres_per_value=_UNITS.get(unit),
    )


def check_writable(placement: Placement) -> None:
    require_rasterio()


def save(path: str, raster: Raster) -> None:
    with atomic_write(path) as stream:
        _write(stream, raster.values, raster.transform, raster.crs)


def _write(
    stream: BinaryIO, values: NDArray[np.float64], transform: Transform | None, crs: str | None
) -> None:
    """Write float64 with nodata in place of inf."""
    height, width = values.shape
    # Through memory, because GDAL does not report every failed write.
    with _gdal() as rasterio, rasterio.MemoryFile() as memory:
        with memory.open(
            driver="GTiff",
            width=width,
            height=height,
            count=1,
            dtype="float64",
            nodata=NODATA,
            crs=crs,
            transform=transform and rasterio.Affine(*transform),
            compress="deflate",
            zlevel=1,
            predictor=3,
            bigtiff="if_safer",
        ) as file:
            for rows, _ in _windows(width, height, file.block_shapes[0][0]):
                band = np.where(np.isfinite(values[rows]), values[rows], NODATA)
                file.write(band, 1, window=((rows.start, rows.stop), (0, width)))
        memory.seek(0)
        shutil.copyfileobj(memory, stream)
