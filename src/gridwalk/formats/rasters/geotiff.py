"""Writing GeoTIFF, through rasterio."""

import shutil

import numpy as np

from gridwalk.formats.files import atomic_write, remove_files
from gridwalk.formats.rasters import side_files
from gridwalk.formats.rasters.esri import nodata_for
from gridwalk.formats.rasters.gdal import windows
from gridwalk.formats.rasters.raster import Raster
from gridwalk.formats.rasters.sandbox import quiet, require_rasterio
from gridwalk.geo.placement import Placement


def check_writable(path: str, placement: Placement, inputs: tuple[str, ...]) -> None:
    require_rasterio("GeoTIFF")


def save(path: str, raster: Raster, inputs: tuple[str, ...]) -> None:
    """Write float64 with nodata in place of inf."""
    rasterio = require_rasterio("GeoTIFF")
    height, width = raster.values.shape
    stale, nodata = side_files.stale(path, inputs), float(nodata_for(raster.values))
    # Through memory, because GDAL does not report every failed write.
    with rasterio.Env(GDAL_PAM_ENABLED="NO"), rasterio.MemoryFile() as memory:
        with quiet(rasterio.io.DatasetWriter)(
            memory.name,
            "w",
            driver="GTiff",
            width=width,
            height=height,
            count=1,
            dtype="float64",
            nodata=nodata,
            crs=raster.crs,
            transform=raster.transform and rasterio.Affine(*raster.transform),
            compress="deflate",
            zlevel=1,
            predictor=3,
            bigtiff="if_safer",
        ) as dataset:
            dataset.units = [raster.unit or ""]
            for rows, window in windows(width, height, dataset.block_shapes[0][0]):
                values = raster.values[rows]
                dataset.write(np.where(np.isfinite(values), values, nodata), 1, window=window)
        memory.seek(0)
        with atomic_write(path) as stream:
            shutil.copyfileobj(memory, stream)
    remove_files(stale)
