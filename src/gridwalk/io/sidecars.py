"""Sidecar files, such as a `.prj`, which share another file's name and describe it."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

from gridwalk.io.files import suffix_of

# These endings follow the whole name, as in a.tif.msk. The others replace the suffix.
_AFTER_NAME = (".aux.xml", ".msk")
# These hold the header or the values of a raw raster.
_RAW_PARTS = (".hdr", ".gri", ".ige", ".sgrd", ".rdc", ".ref")
# These formats use a `.prj` of their name. Images do so only together with a world file.
_USES_PRJ = (
    *(".shp", ".asc", ".asc.gz", ".txt", ".xyz"),
    *(".flt", ".bil", ".bip", ".bsq", ".dem", ".grd", ".sdat"),
)
_IMAGES = (".tif", ".tiff", ".geotiff", ".gtiff", ".png", ".jpg", ".jpeg", ".gif", ".bmp", ".jp2")


class Sidecars:
    """Finds sidecars in any letter case.

    Each folder is listed only once. So opening thousands of tiles takes linear time, and a terrain
    on the disk keeps the sidecars that it was opened with.
    """

    def __init__(self) -> None:
        self._listings: dict[str, dict[str, list[str]]] = {}

    def find(
        self, path: str, endings: Iterable[str], *, after_name: bool = False
    ) -> dict[str, str]:
        """The existing files with these endings, by ending."""
        folder, stem = os.path.split(path if after_name else os.path.splitext(path)[0])
        listing = self._listing(folder)
        # The file system decides whether a stem in another letter case is the same.
        return {
            ending: file
            for ending in endings
            for name in listing.get(stem.lower() + ending, ())
            if os.path.isfile(file := os.path.join(folder, stem + name[len(stem) :]))
        }

    def prj(self, path: str) -> str | None:
        return self.find(path, [".prj"]).get(".prj")

    def metadata(self, path: str) -> dict[str, str]:
        """A raster's `.aux.xml`, its `.msk`, and its world file as `.wld`."""
        found = self.find(path, _AFTER_NAME, after_name=True)
        world_files = self.find(path, _world_file_endings(path))
        if world_files:
            found[".wld"] = next(iter(world_files.values()))
        return found

    def for_gdal(self, path: str) -> dict[str, str]:
        """All sidecars that GDAL may read for a raster, by the names that it looks for."""
        name = os.path.basename(path)
        stem = os.path.splitext(name)[0]
        found = {}
        for ending, file in self.find(path, (*_RAW_PARTS, ".prj")).items():
            found[stem + ending] = file
        for ending, file in self.find(path, [".hdr"], after_name=True).items():
            found[name + ending] = file
        for ending, file in self.metadata(path).items():
            found[(name if ending in _AFTER_NAME else stem) + ending] = file
        return found

    def other_owner(self, path: str, sidecar: str, inputs: Collection[str]) -> str | None:
        """Another file to which this sidecar of `path` may belong, if there is one."""
        ending = suffix_of(sidecar)
        for suffix, other in sorted(self.find(path, (*_USES_PRJ, *_IMAGES)).items()):
            if ending == ".prj":
                is_owner = suffix in _USES_PRJ or ".wld" in self.metadata(other)
            else:
                is_owner = suffix in _IMAGES and ending in _world_file_endings(other)
            if is_owner and suffix != suffix_of(path):
                return other
        return "an input" if os.path.abspath(sidecar) in inputs else None

    def stale(self, path: str, inputs: Collection[str]) -> list[str]:
        """The sidecars that would misdescribe a new raster at `path`, and no other file owns."""
        endings = (*_AFTER_NAME, ".ovr", ".msk.ovr", ".vat.dbf", ".vat.cpg")
        stale = list(self.find(path, endings, after_name=True).values())
        if os.path.exists(path):
            shared = self.find(path, [*_world_file_endings(path), ".prj"]).values()
            stale += [file for file in shared if not self.other_owner(path, file, inputs)]
        return stale

    def _listing(self, folder: str) -> dict[str, list[str]]:
        """The names in a folder, by their lower case."""
        if folder not in self._listings:
            names = defaultdict(list)
            with suppress(OSError):
                for name in os.listdir(folder or os.curdir):
                    names[name.lower()].append(name)
            self._listings[folder] = names
        return self._listings[folder]


def _world_file_endings(path: str) -> list[str]:
    """In GDAL's order of preference: for a.tif, `.tfw`, `.tifw` and `.wld`."""
    suffix = suffix_of(path)
    endings = [f"{suffix[:2]}{suffix[-1]}w", f"{suffix}w"] if suffix else []
    if "tif" in suffix:
        endings.append(".tfw")
    return [*endings, ".wld"]
