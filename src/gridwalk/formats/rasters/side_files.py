"""The files beside a raster that share its name: finding them, and clearing stale ones."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress

# These follow the whole name, as in a.tif.msk.
_AFTER_NAME = (".aux.xml", ".msk")
# These take the suffix's place, and hold a raw raster's header or its values.
_PARTS = (".hdr", ".gri", ".ige", ".sgrd", ".rdc", ".ref")
# These use a `.prj` of their name. The others do so only if a world file places them.
_PLACED = (
    ".shp",
    ".asc",
    ".txt",
    ".xyz",
    ".flt",
    ".bil",
    ".bip",
    ".bsq",
    ".dem",
    ".grd",
    ".sdat",
    ".asc.gz",
)
_PICTURES = (".tif", ".tiff", ".geotiff", ".gtiff", ".png", ".jpg", ".jpeg", ".gif", ".bmp", ".jp2")


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def beside(path: str, endings: Iterable[str], *, after_name: bool = False) -> dict[str, str]:
    """The existing files that have these endings in any letter case, by ending."""
    folder, name = os.path.split(path if after_name else os.path.splitext(path)[0])
    wanted, found = set(endings), {}
    with suppress(OSError), os.scandir(folder or os.curdir) as entries:
        for entry in entries:
            ending = entry.name[len(name) :].lower()
            if ending in wanted and entry.name.startswith(name) and entry.is_file():
                found[ending] = os.path.join(folder, entry.name)
    return found


def _world_endings(path: str) -> list[str]:
    suffix = suffix_of(path)
    own = [f"{suffix[:2]}{suffix[-1]}w", f"{suffix}w"] if suffix else []
    return [*own, *([".tfw"] if "tif" in suffix else []), ".wld"]


def find(path: str) -> dict[str, str]:
    """A raster's metadata, mask and world file, by the ending under which GDAL finds each."""
    found = beside(path, _AFTER_NAME, after_name=True)
    worlds = beside(path, endings := _world_endings(path))
    if first := next((worlds[ending] for ending in endings if ending in worlds), None):
        found[".wld"] = first
    return found


def find_all(path: str) -> dict[str, str]:
    """All that GDAL may read for a raster, by the name under which it finds each."""
    name = os.path.basename(path)
    stem = os.path.splitext(name)[0]
    parts = beside(path, (*_PARTS, ".prj"))
    found = {stem + ending: file for ending, file in parts.items()}
    found |= {
        name + ending: file for ending, file in beside(path, [".hdr"], after_name=True).items()
    }
    for ending, file in find(path).items():
        found[(name if ending in _AFTER_NAME else stem) + ending] = file
    return found


def other_owner(path: str, side_file: str, inputs: Collection[str]) -> str | None:
    """Another file to which this side file of `path` may belong, if there is one."""
    ending = suffix_of(side_file)
    for kind, other in sorted(beside(path, (*_PLACED, *_PICTURES)).items()):
        if ending == ".prj":
            is_owner = kind in _PLACED or ".wld" in find(other)
        else:
            is_owner = kind in _PICTURES and ending in _world_endings(other)
        if is_owner and kind != suffix_of(path):
            return other
    return "an input" if os.path.abspath(side_file) in inputs else None


def stale(path: str, inputs: Collection[str]) -> list[str]:
    """The side files that would misdescribe a new raster at `path`, and belong to no other file."""
    own = beside(path, (*_AFTER_NAME, ".ovr", ".msk.ovr", ".vat.dbf", ".vat.cpg"), after_name=True)
    by_stem = beside(path, [*_world_endings(path), ".prj"]) if os.path.exists(path) else {}
    return [
        *own.values(),
        *(file for file in by_stem.values() if not other_owner(path, file, inputs)),
    ]
