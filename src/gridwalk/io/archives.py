"""Files inside a `.zip` or a `.gz`."""

import io
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from gridwalk.errors import InputError
from gridwalk.io.files import suffix_of, temporary_folder
from gridwalk.io.records import OpenFile
from gridwalk.io.sidecars import Sidecars
from gridwalk.limits import Budget, max_cells, too_many_cells

if TYPE_CHECKING:
    from zipfile import ZipFile

SUFFIXES = (".gz", ".zip")
VECTOR_SUFFIXES = (
    *(".gpkg", ".shp", ".fgb", ".geojson", ".json", ".gpx", ".kml", ".kmz"),
    *(".osm", ".pbf", ".sqlite", ".gdb"),
)
# This is enough for a number in full precision as text, or for four bands of doubles.
_BYTES_PER_CELL = 32
_SLACK = 1 << 20
# An archive often has notes and previews beside its raster, so these count only if it has no other.
_SECOND_CHOICE = (".txt", ".csv", ".png", ".jpg", ".jpeg", ".gif", ".vrt", "")
_NOTES = re.compile("read_?me|licen[cs]e|metadata", re.I)


class _Limited(io.RawIOBase):
    """Unpacked bytes, up to what a grid within the limit on cells could take."""

    def __init__(self, stream: Any, budget: Budget | None) -> None:
        self._stream = stream
        self._budget = budget
        self._remaining = _BYTES_PER_CELL * max_cells(budget) + _SLACK

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._stream.readinto(buffer)
        self._remaining -= count
        if self._remaining < 0:
            raise too_many_cells("what it unpacks to", self._budget)
        return count


@contextmanager
def reporting_damage(suffix: str) -> Iterator[None]:
    """Turn the errors of a broken archive into an InputError."""
    import gzip
    import lzma
    import zipfile
    import zlib

    damage = zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError
    try:
        yield
    except (*damage, EOFError, NotImplementedError) as error:
        raise InputError(f"it is cut off or broken: {error} (expected a whole {suffix})") from None


def list_files(archive: "ZipFile") -> list[str]:
    """The names in an archive, without folders and the hidden files that macOS adds."""
    return [
        member.filename
        for member in archive.infolist()
        if not member.is_dir() and not os.path.basename(member.filename).startswith(".")
    ]


def vector_files(names: list[str]) -> list[str]:
    """The vector files among an archive's names. A geodatabase is a folder."""
    folders = dict.fromkeys(map(os.path.dirname, names))
    found = [name for name in folders if suffix_of(name) == ".gdb"]
    found += [name for name in names if suffix_of(name) in VECTOR_SUFFIXES]
    # A download often has metadata beside its data.
    return [name for name in found if suffix_of(name) != ".json"] or found


def raster_files(names: list[str], readable: Collection[str]) -> list[str]:
    """The names that are surely rasters, and not notes or previews."""
    rasters = [name for name in names if suffix_of(name) in readable]
    return [name for name in rasters if suffix_of(name) not in _SECOND_CHOICE]


def place_in(folder: str, name: str) -> str:
    """Where to unpack a member. On Windows, a colon in its name could lead to another drive."""
    return os.path.join(folder, re.sub(r'[\x00-\x1f<>:"|?*\\]', "_", name.rpartition("/")[2]))


def extract(archive: "ZipFile", name: str, target: str, budget: Budget | None = None) -> None:
    with open(target, "wb") as copy:
        shutil.copyfileobj(_Limited(_open_member(archive, name), budget), copy)


def _open_member(archive: "ZipFile", name: str) -> Any:
    if archive.getinfo(name).flag_bits & 1:
        raise InputError("it is encrypted (expected a .zip without a password)")
    return archive.open(name)


@contextmanager
def unpack_raster(
    file: OpenFile, readable: Collection[str], sidecars: Sidecars, budget: Budget | None
) -> Iterator[OpenFile]:
    """The raster in an archive as a stream. Its sidecars are unpacked into a temporary folder."""
    from gzip import GzipFile
    from zipfile import ZipFile

    suffix = suffix_of(file.name)
    with reporting_damage(suffix), temporary_folder() as folder:
        if suffix == ".gz":
            unpacked = os.path.splitext(file.name)[0]
            inner = os.path.basename(unpacked)
            stream = GzipFile(fileobj=file.stream)
            for name, sidecar in sidecars.for_gdal(unpacked).items():
                shutil.copyfile(sidecar, place_in(folder, name))
        else:
            archive = ZipFile(file.stream)
            inner = _choose_raster(list_files(archive), readable)
            stream = _open_member(archive, inner)
            stem = os.path.splitext(inner)[0] + "."
            for name in list_files(archive):
                if name != inner and name.startswith(stem) and "/" not in name[len(stem) :]:
                    extract(archive, name, place_in(folder, name), budget)
        path = place_in(folder, inner)
        yield OpenFile(io.BufferedReader(_Limited(stream, budget)), file.name, path)
        # The checksum is at the end, which the reader may not have reached.
        rest = _Limited(stream, budget)
        while rest.read(_SLACK):
            pass


def _choose_raster(names: list[str], readable: Collection[str]) -> str:
    rasters = raster_files(names, readable) or [n for n in names if suffix_of(n) in readable]
    rasters = [name for name in rasters if not _NOTES.search(name)] or rasters
    if len(rasters) != 1:
        listed = f": {', '.join(rasters[:5])}" if rasters else ""
        raise InputError(f"it holds {len(rasters)} rasters{listed} (expected one; unpack it)")
    return rasters[0]
