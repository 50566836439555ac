"""Files that GDAL would read to the end with zeros, if they were cut off."""

import math
import os
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from gridwalk.errors import InputError

# The bytes in each of classic NetCDF's types, which count from 1.
_NETCDF_SIZES = (0, 1, 1, 2, 4, 4, 8)


def check_whole(dataset: Any, path: str) -> None:
    expected = 0
    if (
        dataset.driver == "ENVI"
        and (header := dataset.tags(ns="ENVI")).get("file_compression") != "1"
    ):
        cell_bytes = dataset.count * np.dtype(dataset.dtypes[0]).itemsize
        offset = header.get("header_offset", "0").strip()
        expected = (int(offset) if offset.isdecimal() else 0) + math.prod(
            dataset.shape
        ) * cell_bytes
    elif dataset.driver == "netCDF":
        with open(path, "rb") as stream:
            if (magic := stream.read(4)) in (b"CDF\1", b"CDF\2"):
                expected = _netcdf_size(stream, offset_bytes=4 * magic[3])
    if os.path.getsize(path) < expected:
        raise InputError(f"it is cut off (expected {expected:,} bytes, as its header says)")


def _netcdf_size(stream: BinaryIO, offset_bytes: int) -> int:
    """Where the last variable ends. GDAL has already found the header sound."""

    def number(size: int = 4) -> int:
        return int.from_bytes(stream.read(size))

    def skip(count: int) -> None:
        stream.seek(count + -count % 4, os.SEEK_CUR)

    def named_items() -> Iterator[None]:
        """Step through a list, past its tag and each item's name."""
        number()
        for _ in range(number()):
            skip(number())
            yield

    def skip_attributes() -> None:
        for _ in named_items():
            skip(_NETCDF_SIZES[number()] * number())

    records = number()
    lengths = [number() for _ in named_items()]
    skip_attributes()
    end = 0
    for _ in named_items():
        # The dimension of records has the length 0. Their bytes are a lower bound.
        shape = [lengths[number()] or records for _ in range(number())]
        skip_attributes()
        size = _NETCDF_SIZES[number()] * math.prod(shape)
        number()
        end = max(end, number(offset_bytes) + size)
    return end
