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
from gridwalk.budget import BUDGET
from gridwalk.formats.files import atomic_write, remove_files
from gridwalk.formats.rasters import side_files
from gridwalk.formats.rasters.block_cache import bounded_cache
from gridwalk.formats.rasters.esri import nodata_for
from gridwalk.formats.rasters.gdal import as_ranges
from gridwalk.formats.rasters.raster import Raster
from gridwalk.formats.rasters.sandbox import require_rasterio
from gridwalk.geo.locks import WARNING_FILTERS
from gridwalk.geo.placement import Placement
from gridwalk.native.interrupts import report

_TILE, _PIECE = 256, 1024
# A piece is held several times over: as read, with nodata, and in GDAL's queue.
_BYTES_A_CELL = 48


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


def check_writable(path: str, placement: Placement, inputs: tuple[str, ...]) -> None:
    require_rasterio("GeoTIFF")


def save(path: str, raster: Raster, inputs: tuple[str, ...]) -> None:
    """Write with nodata in place of inf."""
    stale, whole = side_files.stale(path, inputs), raster.placement.whole
    is_float = raster.values.dtype.kind == "f"
    nodata = nodata_for(raster) if is_float or raster.nodata else None
    side = _PIECE if (budget := BUDGET.get()) is None else max(budget.side(_BYTES_A_CELL), _TILE)
    errors: list[OSError] = []
    with atomic_write(path) as stream, bounded_cache():
        with _writer(stream.name, raster, nodata, errors) as write:
            for piece in whole.squares(side):
                report(piece.top, whole.height)
                values = raster.values[piece.slices]
                write(
                    np.where(np.isfinite(values), values, nodata or 0) if is_float else values,
                    as_ranges(piece),
                )
                if errors:
                    break
        if errors:
            raise errors[0]
    remove_files(stale)


@contextmanager
def _writer(draft: str, raster: Raster, nodata: int | None, errors: list[OSError]) -> Iterator[Any]:
    """A function that starts to write one window, once the last one is written."""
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
            # GDAL may stumble over what it could not write.
            if not errors:
                raise
        finally:
            closing = thread.submit(stack.close)
    if not errors:
        closing.result()


def _create(
    stack: ExitStack, draft: str, raster: Raster, nodata: int | None, errors: list[OSError]
) -> Any:
    rasterio = require_rasterio("GeoTIFF")

    def opener(path: str, mode: str = "rb") -> _Draft:
        if path != draft or "w" not in mode:
            raise FileNotFoundError(path)
        file = _Draft(draft, "r+")
        file.errors_seen = errors
        return file

    stack.enter_context(rasterio.Env(GDAL_PAM_ENABLED="NO"))
    height, width = raster.values.shape
    # A grid with no place is no fault here, and `rasterio.open` has no other way to be told so.
    unplaced = rasterio.errors.NotGeoreferencedWarning
    with WARNING_FILTERS, warnings.catch_warnings(action="ignore", category=unplaced):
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
            crs=raster.crs,
            transform=raster.transform and rasterio.Affine(*raster.transform),
            compress="deflate",
            zlevel=1,
            predictor=3 if raster.values.dtype.kind == "f" else 2,
            tiled=True,
            blockxsize=_TILE,
            blockysize=_TILE,
            num_threads="all_cpus",
            bigtiff="if_safer",
        )
    stack.enter_context(dataset)
    dataset.units = [raster.unit or ""]
    return dataset
