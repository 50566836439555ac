"""What one beam lights."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gridwalk import humanize
from gridwalk.formats.files import FilePath, atomic_write, check_target, save_bytes, write_json
from gridwalk.formats.letters import LetterGrid
from gridwalk.geometry import Beam

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

TRACE_SUFFIXES = (".png", ".gif", ".npy", ".json")


def beam_record(beam: Beam, count: int) -> dict[str, object]:
    return {"x": beam.point.x, "y": beam.point.y, "heading": beam.heading, "energized": count}


class Trace:
    """The result of `Cave.trace` and `Cave.best`."""

    __slots__ = ("_count", "_grid", "_mask", "_start")

    def __init__(self, grid: LetterGrid, start: Beam, count: int) -> None:
        self._grid, self._start, self._count = grid, start, count
        self._mask: NDArray[np.bool_] | None = None

    def __reduce__(self) -> tuple[type, tuple[LetterGrid, Beam, int]]:
        return Trace, (self._grid, self._start, self._count)

    @property
    def start(self) -> Beam:
        """The beam that was traced."""
        return self._start

    @property
    def count(self) -> int:
        """How many tiles are lit."""
        return self._count

    @property
    def mask(self) -> "NDArray[np.bool_]":
        """True where a tile is lit, indexed [y, x]."""
        if self._mask is None:
            from gridwalk.puzzles.beams.light import shine

            mask = shine(self._grid, self._start).arrivals != 0
            mask.flags.writeable = False
            self._mask = mask
        return self._mask.view()

    def save(self, path: FilePath) -> None:
        """Save to `path`: a picture (.png), an animation (.gif), the mask (.npy) or count (.json).

        Raises InputError for another suffix, and OSError.
        """
        save_trace(self._grid, self, path)

    def __repr__(self) -> str:
        (x, y), heading = self._start
        return f"<Trace from ({x}, {y}) heading {heading}: {self._count:,} tiles lit>"

    def _repr_png_(self) -> bytes:
        return _picture(self._grid, self, None, animated=False)


def save_trace(
    grid: LetterGrid, trace: Trace, path: FilePath, entry_counts: Sequence[int] | None = None
) -> None:
    """With `entry_counts`, pictures colour each entry by its count."""
    suffix = check_target(path, TRACE_SUFFIXES)
    if suffix == ".json":
        with atomic_write(path) as stream:
            write_json(stream, beam_record(trace.start, trace.count))
    elif suffix == ".npy":
        from gridwalk.formats.rasters import npy, raster

        npy.save(os.fsdecode(path), raster.Raster(trace.mask))
    else:
        save_bytes(path, _picture(grid, trace, entry_counts, animated=suffix == ".gif"))


def _picture(
    grid: LetterGrid, trace: Trace, entry_counts: Sequence[int] | None, *, animated: bool
) -> bytes:
    from gridwalk.pictures import caves
    from gridwalk.puzzles.beams.light import shine, stages

    light = shine(grid, trace.start, entry_counts)
    (x, y), heading = trace.start
    title = f"From ({x}, {y}) heading {heading}: {humanize.counted(trace.count, 'tile')} lit"
    if animated:
        return caves.animation(light, stages(grid, trace.start), title)
    return caves.still(light, title)
