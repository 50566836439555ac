"""A rectangle of cells."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Window(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @staticmethod
    def around(windows: "Sequence[Window]") -> "Window | None":
        """The smallest window that holds all of these, if there are any."""
        if not windows:
            return None
        left, top = min(w.left for w in windows), min(w.top for w in windows)
        right, bottom = (
            max(w.left + w.width for w in windows),
            max(w.top + w.height for w in windows),
        )
        return Window(left, top, right - left, bottom - top)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def slices(self) -> tuple[slice, slice]:
        """The window as an index into an array."""
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    def overlap(self, other: "Window") -> "Window | None":
        left, top = max(self.left, other.left), max(self.top, other.top)
        right = min(self.left + self.width, other.left + other.width)
        bottom = min(self.top + self.height, other.top + other.height)
        return (
            Window(left, top, right - left, bottom - top) if left < right and top < bottom else None
        )

    def moved(self, across: int, down: int) -> "Window":
        return Window(self.left + across, self.top + down, self.width, self.height)

    def within(self, outer: "Window") -> "Window":
        """The same cells, counted from the corner of `outer`."""
        return self.moved(-outer.left, -outer.top)

    def grown(self, margin: int) -> "Window":
        return Window(
            self.left - margin, self.top - margin, self.width + 2 * margin, self.height + 2 * margin
        )

    def aligned(self, across: int, down: int) -> "Window":
        """The smallest window around this one whose edges are multiples of these."""
        left, top = self.left - self.left % across, self.top - self.top % down
        right, bottom = self.left + self.width, self.top + self.height
        return Window(left, top, right + -right % across - left, bottom + -bottom % down - top)

    def columns(self, width: int) -> Iterator["Window"]:
        """Upright strips of at most this width."""
        for left in range(self.left, right := self.left + self.width, width):
            yield Window(left, self.top, min(width, right - left), self.height)

    def squares(self, side: int) -> Iterator["Window"]:
        """Pieces of at most this side, row by row from the window's own corner."""
        for top in range(self.top, bottom := self.top + self.height, side):
            yield from Window(self.left, top, self.width, min(side, bottom - top)).columns(side)

    def bands(self, cells: int, block: int = 1) -> Iterator["Window"]:
        """Strips of about so many cells, cut only at multiples of `block` rows."""
        rows, bottom = max(cells // max(self.width, 1) // block, 1) * block, self.top + self.height
        for top in range(self.top - self.top % block, bottom, rows):
            if band := self.overlap(Window(self.left, top, self.width, rows)):
                yield band


# Asks a reader for a file's header alone.
NO_CELLS = Window(0, 0, 0, 0)
