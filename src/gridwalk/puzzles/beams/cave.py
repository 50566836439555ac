"""The cave: a grid of mirrors and splitters."""

from array import array
from collections.abc import Iterable
from typing import Any, Self

from gridwalk.errors import InputError, prefix_errors, quoted
from gridwalk.formats.files import FilePath, as_path
from gridwalk.formats.letters import LetterGrid
from gridwalk.formats.puzzles import parse_cave
from gridwalk.formats.text import read_grid_text
from gridwalk.geometry import TILES, Beam, Direction, PointLike, as_point
from gridwalk.puzzles.beams.entries import (
    HEADINGS,
    count_entries,
    entry_at,
    entry_number,
    kernel_beam,
)
from gridwalk.puzzles.beams.kernels.flood import count_lit
from gridwalk.puzzles.beams.kernels.optics import Optics
from gridwalk.puzzles.beams.trace import Trace

# So small a cave is solved for all entries in under a millisecond, and `best` is then free.
_SMALL_CAVE = 200 * 200
_Starts = Iterable[tuple[PointLike, Direction | str]]


class Cave:
    r"""A grid of `.`, mirrors (`/` and `\`) and splitters (`|` and `-`).

    >>> cave = Cave.parse('''
    ...     ..|.
    ...     ....
    ...     /.-.
    ... ''')
    >>> cave.trace().count, cave.best().count
    (8, 8)
    """

    __slots__ = ("_counts", "_grid", "_optics")

    def __init__(self, grid: LetterGrid | None = None) -> None:
        if not isinstance(grid, LetterGrid):
            raise TypeError("a Cave comes from Cave.parse(text) or Cave.read(path)")
        self._grid, self._optics = grid, Optics(*grid)
        self._counts: array[int] | None = None

    def __reduce__(self) -> tuple[type, tuple[LetterGrid]]:
        return type(self), (self._grid,)

    @classmethod
    def parse(cls, text: str) -> Self:
        """The cave that `text` draws.

        Raises InputError, with the line and column, for an unknown tile or rows of different
        lengths.
        """
        return cls(parse_cave(text))

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """The cave in the text file at `path`. Raises what `parse` does, and OSError."""
        with open(name := as_path(path), "rb") as stream, prefix_errors(name):
            return cls.parse(read_grid_text(stream))

    @property
    def width(self) -> int:
        """The number of columns."""
        return self._grid.width

    @property
    def height(self) -> int:
        """The number of rows."""
        return self._grid.height

    def __getitem__(self, point: PointLike) -> str:
        """The character of the tile at `point`. Raises InputError for one outside the cave."""
        x, y = as_point(point, self.width, self.height)
        return TILES[self._grid.codes[y * self.width + x]]

    def __repr__(self) -> str:
        counts = [self._grid.codes.count(code) for code in range(1, len(TILES))]
        return (
            f"<Cave {self.width} x {self.height}: "
            f"{sum(counts[:2]):,} mirrors, {sum(counts[2:]):,} splitters>"
        )

    def _repr_png_(self) -> bytes:
        from gridwalk.pictures.caves import still
        from gridwalk.puzzles.beams.light import darkness

        return still(darkness(self._grid), f"{self.width} x {self.height} tiles")

    def next_steps(self, point: PointLike, heading: Direction | str) -> list[Beam]:
        """Where a beam on `point` with this `heading` is one step later, inside the cave.

        Raises InputError for a point outside the cave, or an unknown heading.

        >>> [tuple(beam.point) for beam in Cave.parse(".-.").next_steps((1, 0), "down")]
        [(0, 0), (2, 0)]
        """
        beam = self._beam(point, heading)
        exits = [HEADINGS[code] for code in self._optics.exits(*kernel_beam(beam))]
        return [
            Beam(step, direction)
            for direction in exits
            if 0 <= (step := beam.point.step(direction)).x < self.width
            and 0 <= step.y < self.height
        ]

    def trace(self, point: PointLike = (0, 0), heading: Direction | str = "right") -> Trace:
        """All that one beam lights. It starts on `point` with `heading`, and that tile acts on it.

        Raises InputError for a point outside the cave, or an unknown heading.

        >>> Cave.parse("..|..").trace((4, 0), "left").mask.astype(int).tolist()
        [[0, 0, 1, 1, 1]]
        """
        beam = self._beam(point, heading)
        width, height = self._grid.width, self._grid.height
        return Trace(self._grid, beam, self._count(beam, width * height <= _SMALL_CAVE))

    def entries(self) -> list[Beam]:
        """Every way in: along the left side, the right side, the top and the bottom.

        >>> [str(beam.heading) for beam in Cave.parse(".").entries()]
        ['right', 'left', 'down', 'up']
        """
        width, height = self.width, self.height
        return [entry_at(number, width, height) for number in range(2 * (width + height))]

    def survey(self, starts: _Starts | None = None) -> dict[Beam, int]:
        """How many tiles each start lights.

        `starts` are pairs of a point and a heading; by default, the entries. Raises InputError for
        a point outside the cave, or an unknown heading.

        >>> list(Cave.parse("..").survey().values())
        [2, 2, 1, 1, 1, 1]
        """
        if starts is None:
            return dict(zip(self.entries(), self._entry_counts(), strict=True))
        beams = self._beams(starts)
        # Solving the whole cave costs about as much as three traces.
        solve = sum(entry_number(beam, self.width, self.height) is not None for beam in beams) > 3
        return {beam: self._count(beam, solve) for beam in beams}

    def best(self, starts: _Starts | None = None) -> Trace:
        """The trace that lights the most tiles; the first of equals.

        `starts` is as for `survey`. Raises InputError if it is empty or holds a bad start.

        >>> Cave.parse(".|..").best().start
        Beam(point=Point(x=3, y=0), heading=<Direction.LEFT: 'left'>)
        """
        if starts is None:
            counts = self._entry_counts()
            number = counts.index(max(counts))
            return Trace(self._grid, entry_at(number, self.width, self.height), counts[number])
        survey = self.survey(starts)
        if not survey:
            raise InputError("starts is empty (expected at least one beam)")
        beam = max(survey, key=survey.__getitem__)
        return Trace(self._grid, beam, survey[beam])

    def _count(self, beam: Beam, may_solve_all: bool) -> int:
        if may_solve_all or self._counts is not None:
            if (number := entry_number(beam, self._grid.width, self._grid.height)) is not None:
                return self._entry_counts()[number]
        count: int = count_lit(self._optics, *kernel_beam(beam))
        return count

    def _entry_counts(self) -> "array[int]":
        if self._counts is None:
            self._counts = count_entries(self._optics)
        return self._counts

    def _beam(self, point: PointLike, heading: Direction | str) -> Beam:
        return Beam(as_point(point, self._grid.width, self._grid.height), Direction(heading))

    def _beams(self, starts: Any) -> list[Beam]:
        try:
            pairs = [starts] if isinstance(starts, Beam) else [tuple(start) for start in starts]
        except TypeError:
            pairs = [()]
        if any(len(pair) != 2 for pair in pairs):
            raise InputError(
                f"starts is {quoted(starts)} (expected pairs of a point and a heading)"
            )
        return [self._beam(*pair) for pair in pairs]
