"""Noticing that a file has changed while a terrain was still reading parts of it."""

import os
import platform
from collections.abc import Iterable

from gridwalk.errors import InputError


class Stamps:
    """The sizes and times of some files when they were opened."""

    def __init__(self, files: Iterable[str]) -> None:
        self._host = platform.node()
        # A GIS rewrites the statistics in an .aux.xml whenever it shows the raster.
        self._known = {file: _stamp(file) for file in files if not file.endswith(".aux.xml")}

    def check(self, files: Iterable[str]) -> None:
        """A worker on another host may have copies, whose times say nothing."""
        compared = slice(None if platform.node() == self._host else 1)
        for file in files:
            if file in self._known and _stamp(file)[compared] != self._known[file][compared]:
                raise InputError(
                    f"{file} has changed since it was opened (expected the same file; "
                    "open the terrain again)"
                )


def _stamp(file: str) -> tuple[int, int]:
    status = os.stat(file)
    return status.st_size, status.st_mtime_ns
