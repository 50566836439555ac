"""What one beam lights."""

from typing import TYPE_CHECKING

from gridwalk.formats.letters import LetterGrid
from gridwalk.geometry import Beam, Direction
from gridwalk.saving import FilePath

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# In the order of the kernels' codes.
HEADINGS = (Direction.RIGHT, Direction.LEFT, Direction.DOWN, Direction.UP)


def kernel_beam(beam: Beam) -> tuple[int, int, int]:
    return beam.point.x, beam.point.y, HEADINGS.index(beam.heading)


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
        return self._start

    @property
    def count(self) -> int:
        """How many tiles are lit."""
        return self._count

    @property
    def mask(self) -> "NDArray[np.bool_]":
        """True where a tile is lit, indexed [y, x]."""
        if self._mask is None:
            from gridwalk.beams.views import arrivals

            mask = arrivals(self._grid, self._start) != 0
            mask.flags.writeable = False
            self._mask = mask
        return self._mask.view()

    def save(self, path: FilePath) -> None:
        """Save as a picture (.png), an animation (.gif), the mask (.npy) or the count (.json)."""
        from gridwalk.beams.exports import save_trace

        save_trace(self, path)

    def __repr__(self) -> str:
        (x, y), heading = self._start
        return f"<Trace from ({x}, {y}) heading {heading}: {self._count:,} tiles lit>"

    def _repr_png_(self) -> bytes:
        from gridwalk.beams.views import trace_png

        return trace_png(self)
