"""Holding GDAL's cache of decoded blocks within the memory budget, while there is one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gridwalk.budget import BUDGET

# The whole process has one cache. So the first thread in notes its size, and the last restores it.
_lock = threading.Lock()
_sizes_before: list[int] = []


@contextmanager
def bounded_cache() -> Iterator[None]:
    if (budget := BUDGET.get()) is None:
        yield
        return
    from rasterio.env import get_gdal_config, set_gdal_config

    with _lock:
        _sizes_before.append(size := get_gdal_config("GDAL_CACHEMAX"))
        set_gdal_config("GDAL_CACHEMAX", min(size, budget.for_gdal))
    try:
        yield
    finally:
        with _lock:
            size = _sizes_before.pop()
            if not _sizes_before:
                set_gdal_config("GDAL_CACHEMAX", size)
