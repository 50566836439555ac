"""Writing GeoTIFF through rasterio, in compressed tiles, a window at a time.

GDAL does not report every failed write, and prints others. So it writes through a Python stream
that keeps the errors. That is done on a thread of its own, since Ctrl-C would be lost if it came
while GDAL was calling the stream.
"""

import io
import os
import warnings
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from gridwalk.arrays import Array
from gridwalk.errors import WARNING_FILTERS_LOCK
from gridwalk.geo.warp import gdal_threads
from gridwalk.io.files import atomic_write, remove_files
from gridwalk.io.raster.gdal import as_ranges
from gridwalk.io.raster.guard import limit_block_cache, require_rasterio
from gridwalk.io.records import OutputRaster
from gridwalk.io.sidecars import Sidecars
from gridwalk.native.interrupts import report

_TILE_SIDE = 256
_WINDOW_SIDE = 1024
# A window is held several times over: as read, with nodata filled in, and in GDAL's queue.
_BYTES_PER_CELL = 48


class _Draft(io.FileIO):
    """A file that notes failed writes in `errors_seen`, and tells GDAL that all went well."""

    errors_seen: list[OSError]

    def write(self, content: Any) -> int:
        rest = whole = memoryview(content).cast("B")
        try:
            while rest and not self.errors_seen:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.errors_seen.append(error)
        self.seek(len(rest), os.SEEK_CUR)
        return len(whole)


def save_geotiff(path: str, raster: OutputRaster) -> None:
    stale = Sidecars().stale(path, raster.inputs)
    whole = raster.placement.whole
    is_float = raster.values.dtype.kind == "f"
    nodata = raster.choose_nodata() if is_float else raster.nodata
    side = _WINDOW_SIDE
    if raster.budget is not None:
        side = max(raster.budget.chunk_side(_BYTES_PER_CELL), _TILE_SIDE)
    errors: list[OSError] = []
    with atomic_write(path) as stream, limit_block_cache(raster.budget):
        with _writer(stream.name, raster, nodata, errors) as write:
            for window in whole.squares(side):
                report(window.top, whole.height)
                values = raster.values[window.slices]
                if is_float:
                    values = np.where(np.isfinite(values), values, nodata or 0)
                write(values, as_ranges(window))
                if errors:
                    break
        if errors:
            raise errors[0]
    remove_files(stale)


@contextmanager
def _writer(
    draft: str, raster: OutputRaster, nodata: int | None, errors: list[OSError]
) -> Iterator[Any]:
    """A function that waits for the last window to be written, and starts on the next."""
    stack = ExitStack()
    with ThreadPoolExecutor(1) as thread:
        last: Future[Any] = thread.submit(_create, stack, draft, raster, nodata, errors)

        def write(values: Array, window: Any) -> None:
            nonlocal last
            last.result()
            last = thread.submit(dataset.write, values, 1, window=window)

        try:
            dataset = last.result()
            yield write
            last.result()
        except Exception:
            # GDAL may fail on data that was never written. The failed write is the real cause.
            if not errors:
                raise
        finally:
            closing = thread.submit(stack.close)
    if not errors:
        closing.result()


def _create(
    stack: ExitStack, draft: str, raster: OutputRaster, nodata: int | None, errors: list[OSError]
) -> Any:
    rasterio = require_rasterio("GeoTIFF")

    def opener(path: str, mode: str = "rb") -> _Draft:
        if path != draft or "w" not in mode:
            raise FileNotFoundError(path)
        file = _Draft(draft, "r+")
        file.errors_seen = errors
        return file

    stack.enter_context(rasterio.Env(GDAL_PAM_ENABLED="NO"))
    width, height, transform, crs = raster.placement
    # rasterio warns of a transform that looks like the default, which a user's may happen to do.
    unplaced = rasterio.errors.NotGeoreferencedWarning
    with WARNING_FILTERS_LOCK(), warnings.catch_warnings(action="ignore", category=unplaced):
        dataset = rasterio.open(
            draft,
            "w",
            opener=opener,
            driver="GTiff",
            width=width,
            height=height,
            count=1,
            dtype=raster.values.dtype,
            nodata=nodata,
            crs=crs,
            transform=transform and rasterio.Affine(*transform),
            compress="deflate",
            zlevel=1,
            predictor=3 if raster.values.dtype.kind == "f" else 2,
            tiled=True,
            blockxsize=_TILE_SIDE,
            blockysize=_TILE_SIDE,
            num_threads=gdal_threads(),
            bigtiff="if_safer",
        )
    stack.enter_context(dataset)
    dataset.units = [raster.unit or ""]
    if raster.description:
        dataset.descriptions = [raster.description]
    return dataset
