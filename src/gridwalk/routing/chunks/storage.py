"""A layer of results in a temporary file, which holds only the chunks that were reached.

The files have no names, so the system removes them however the process ends. It also keeps the
recent parts in its own cache, while it has memory to spare.
"""

import errno
import os
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np

from gridwalk.arrays import Array
from gridwalk.geo.window import Window
from gridwalk.native.interrupts import report
from gridwalk.routing.chunks.layout import Layout


@contextmanager
def _naming_the_folder() -> Iterator[str]:
    # Left to itself, Python passes over a TMPDIR that it cannot use.
    folder = os.environ.get("TMPDIR") or tempfile.gettempdir()
    try:
        yield folder
    except OSError as error:
        if error.errno == errno.EMFILE:
            raise OSError(
                error.errno, f"{error.strerror} (each field on the disk keeps two)"
            ) from None
        cause = f"{error.strerror} (TMPDIR says where temporary files go)"
        raise OSError(error.errno, cause, folder) from None


def _new_file() -> Any:
    with _naming_the_folder() as folder:
        return tempfile.TemporaryFile(buffering=0, prefix="gridwalk-", dir=folder)


def _write(file: Any, values: Array) -> None:
    rest = np.ascontiguousarray(values).data.cast("B")
    with _naming_the_folder():
        while rest:
            rest = rest[file.write(rest) :]


class StoredLayer:
    """To writers it looks like an array of the grid's shape. Other chunks hold `fill`."""

    def __init__(self, layout: Layout, dtype: Any, fill: float) -> None:
        self.layout, self.dtype, self._fill = layout, np.dtype(dtype), fill
        self.shape = layout.height, layout.width
        self._file, self._lock = _new_file(), Lock()
        weakref.finalize(self, self._file.close)
        # Where each chunk's window begins in the file.
        self._offsets: dict[int, int] = {}
        self._mapped: Array | None = None

    def __len__(self) -> int:
        return self.layout.height

    def chunks(self) -> list[int]:
        return sorted(self._offsets)

    def put(self, chunk: int, values: Array) -> None:
        with self._lock:
            self._file.seek(self._offsets.setdefault(chunk, self._file.seek(0, os.SEEK_END)))
            _write(self._file, values)

    def __contains__(self, chunk: int) -> bool:
        return chunk in self._offsets

    def get(self, chunk: int) -> Array:
        """The whole window of a chunk that has been put."""
        return self._read(chunk, 0, self.layout.window(chunk).shape)

    def at(self, cell: int) -> Any:
        if (chunk := self.layout.owners(cell)) not in self._offsets:
            return self._fill
        return self._read(chunk, self.layout.inside(cell, chunk), (1, 1)).item()

    def __getitem__(self, slices: tuple[slice, slice]) -> Array:
        rows, columns = slices
        window = Window(
            columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
        )
        values = np.full(window.shape, self._fill, self.dtype)
        for chunk in self.layout.under(window):
            if chunk in self._offsets and (part := self.layout.core(chunk).overlap(window)):
                stored = self.layout.window(chunk)
                band = self._read(
                    chunk, (part.top - stored.top) * stored.width, (part.height, stored.width)
                )
                values[part.within(window).slices] = band[:, part.within(stored).slices[1]]
        return values

    def min(self) -> Any:
        return min(
            (self[self.layout.core(chunk).slices].min() for chunk in self._offsets),
            default=self._fill,
        )

    def as_memory_map(self) -> Array:
        """All of it as one read-only array. That takes a second file, written row by row."""
        if self._mapped is None:
            with _new_file() as file:
                for band in Window(0, 0, *self.shape[::-1]).bands(self.layout.side**2):
                    report(band.top, len(self))
                    _write(file, self[band.slices])
                self._mapped = np.memmap(file, self.dtype, "r", shape=self.shape)
        return self._mapped

    def _read(self, chunk: int, first: int, shape: tuple[int, int]) -> Array:
        values = np.empty(shape, self.dtype)
        offset = self._offsets[chunk] + first * self.dtype.itemsize
        with _naming_the_folder():
            if self._read_into(values.data.cast("B"), offset) != values.nbytes:
                raise OSError(errno.EIO, "A temporary file is cut off")
        return values

    def _read_into(self, buffer: memoryview, offset: int) -> int:
        # Forked processes share the file's position but not the lock, so reads must not seek.
        if hasattr(os, "preadv"):
            return os.preadv(self._file.fileno(), [buffer], offset)
        # Windows has no positioned read, and no fork either.
        with self._lock:
            self._file.seek(offset)
            return int(self._file.readinto(buffer))
