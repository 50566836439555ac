"""Writing GeoTIFF, through rasterio."""

import shutil

import numpy as np

from gridwalk.formats.files import atomic_write, remove_files
from gridwalk.formats.rasters import side_files
from gridwalk.formats.rasters.esri import nodata_for
from gridwalk.formats.rasters.gdal import CELLS_AT_ONCE, as_ranges
from gridwalk.formats.rasters.raster import Raster
from gridwalk.formats.rasters.sandbox import quiet, require_rasterio
from gridwalk.geo.placement import Placement
from gridwalk.native.interrupts import report


def check_writable(path: str, placement: Placement, inputs: tuple[str, ...]) -> None:
    require_rasterio("GeoTIFF")


def save(path: str, raster: Raster, inputs: tuple[str, ...]) -> None:
    """Write in compressed tiles, with nodata in place of inf."""
    rasterio = require_rasterio("GeoTIFF")
    height, width = raster.values.shape
    stale, nodata = side_files.stale(path, inputs), nodata_for(raster)
    is_float = raster.values.dtype.kind == "f"
    # Through memory, because GDAL does not report every failed write.
    with rasterio.Env(GDAL_PAM_ENABLED="NO"), rasterio.MemoryFile() as memory:
        with quiet(rasterio.io.DatasetWriter)(
            memory.name,
            "w",
            driver="GTiff",
            width=width,
            height=height,
            count=1,
            dtype=raster.values.dtype,
            nodata=nodata if is_float or raster.nodata else None,
            crs=raster.crs,
            transform=raster.transform and rasterio.Affine(*raster.transform),
            compress="deflate",
            zlevel=1,
            predictor=3 if is_float else 2,
            tiled=True,
            num_threads="all_cpus",
            bigtiff="if_safer",
        ) as dataset:
            dataset.units = [raster.unit or ""]
            for band in raster.placement.whole.bands(CELLS_AT_ONCE, dataset.block_shapes[0][0]):
                report(band.top, height)
                values = raster.values[band.slices]
                if is_float:
                    values = np.where(np.isfinite(values), values, nodata)
                dataset.write(values, 1, window=as_ranges(band))
        memory.seek(0)
        with atomic_write(path) as stream:
            shutil.copyfileobj(memory, stream)
    remove_files(stale)
