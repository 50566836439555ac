"""A raster inside a `.gz`, or a `.zip` of one raster and its side files."""

import io
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from gridwalk.errors import InputError
from gridwalk.formats.files import temporary_folder
from gridwalk.formats.rasters import side_files
from gridwalk.limits import max_cells, over_limit

SUFFIXES = (".gz", ".zip")
# Enough for a number in full precision as text, or for four bands of doubles.
_BYTES_A_CELL = 32
_SLACK = 1 << 20
# An archive often has notes and previews beside its raster, so these count only if it has no other.
_SECOND_CHOICE = (".txt", ".csv", ".png", ".jpg", ".jpeg", ".gif", ".vrt", "")


class Bounded(io.RawIOBase):
    """Unpacked bytes, up to what a grid within the limit on cells could take."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._most = stream, _BYTES_A_CELL * max_cells() + _SLACK

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._stream.readinto(buffer)
        self._most -= count
        if self._most < 0:
            raise over_limit("what it unpacks to")
        return count


@contextmanager
def unpacked(
    file: BinaryIO, name: str, readable: Collection[str]
) -> Iterator[tuple[BinaryIO, str]]:
    """The raster's bytes, and a path beside which its side files are."""
    if (suffix := side_files.suffix_of(name)) not in SUFFIXES:
        yield file, name
        return
    import gzip
    import lzma
    import zipfile
    import zlib

    try:
        with temporary_folder() as folder:
            if suffix == ".gz":
                inner, stream = os.path.splitext(name)[0], gzip.GzipFile(fileobj=file)
                for side_name, side_file in side_files.find_all(inner).items():
                    shutil.copyfile(side_file, os.path.join(folder, side_name))
            else:
                inner, stream = _open_zip(zipfile.ZipFile(file), folder, readable)
            path = os.path.join(folder, os.path.basename(inner))
            yield io.BufferedReader(Bounded(stream)), path
            # The checksum is at the end, which a reader need not have reached.
            rest = Bounded(stream)
            while rest.read(_SLACK):
                pass
    except (
        zipfile.BadZipFile,
        gzip.BadGzipFile,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        NotImplementedError,
    ) as error:
        raise InputError(f"it is cut off or broken: {error} (expected a whole {suffix})") from None


def _open_zip(archive: Any, folder: str, readable: Collection[str]) -> tuple[str, Any]:
    """The name and stream of the one raster. Its side files go into `folder`."""
    members = {
        member.filename: member
        for member in archive.infolist()
        if not member.is_dir() and not os.path.basename(member.filename).startswith(".")
    }
    rasters = [name for name in members if side_files.suffix_of(name) in readable]
    rasters = [
        name for name in rasters if side_files.suffix_of(name) not in _SECOND_CHOICE
    ] or rasters
    rasters = [
        name for name in rasters if not re.search("read_?me|licen[cs]e|metadata", name, re.I)
    ] or rasters
    if len(rasters) != 1:
        listed = f": {', '.join(rasters[:5])}" if rasters else ""
        raise InputError(f"it holds {len(rasters)} rasters{listed} (expected one; unpack it)")
    if any(member.flag_bits & 1 for member in members.values()):
        raise InputError("it is encrypted (expected a .zip without a password)")
    stem = os.path.splitext(rasters[0])[0] + "."
    for name, member in members.items():
        if name != rasters[0] and name.startswith(stem) and "/" not in name[len(stem) :]:
            with open(os.path.join(folder, os.path.basename(name)), "wb") as copy:
                shutil.copyfileobj(Bounded(archive.open(member)), copy)
    return rasters[0], archive.open(rasters[0])
