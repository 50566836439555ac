"""A rectangle of cells."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gridwalk.arrays import Array, Mask, group_by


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
        left = min(window.left for window in windows)
        top = min(window.top for window in windows)
        right = max(window.right for window in windows)
        bottom = max(window.bottom for window in windows)
        return Window(left, top, right - left, bottom - top)

    @staticmethod
    def from_slices(slices: tuple[slice, slice]) -> "Window":
        rows, columns = slices
        return Window(
            columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
        )

    @staticmethod
    def around_mask(mask: Mask) -> "Window | None":
        """The smallest window that holds every true cell, if there is one."""
        rows = np.flatnonzero(mask.any(axis=1)).tolist()
        columns = np.flatnonzero(mask.any(axis=0)).tolist()
        if not rows:
            return None
        return Window(columns[0], rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1)

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def size(self) -> int:
        return self.width * self.height

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def slices(self) -> tuple[slice, slice]:
        """The window as an index into an array."""
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def holds(self, xs: Array, ys: Array) -> Mask:
        is_between = (xs >= self.left) & (xs < self.right)
        return np.asarray(is_between & (ys >= self.top) & (ys < self.bottom))

    def overlap(self, other: "Window") -> "Window | None":
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        if left >= right or top >= bottom:
            return None
        return Window(left, top, right - left, bottom - top)

    def moved(self, across: int, down: int) -> "Window":
        return Window(self.left + across, self.top + down, self.width, self.height)

    def within(self, outer: "Window") -> "Window":
        """The same cells, counted from the corner of `outer`."""
        return self.moved(-outer.left, -outer.top)

    def finer(self, scale: int) -> "Window":
        """The same ground on `Placement.finer`."""
        return Window(*(scale * side for side in self))

    def grown(self, margin: int) -> "Window":
        return Window(
            self.left - margin, self.top - margin, self.width + 2 * margin, self.height + 2 * margin
        )

    def aligned(self, across: int, down: int) -> "Window":
        """The smallest window around this one whose edges are multiples of these."""
        left = self.left // across * across
        top = self.top // down * down
        right = ceil_divide(self.right, across) * across
        bottom = ceil_divide(self.bottom, down) * down
        return Window(left, top, right - left, bottom - top)

    def columns(self, width: int) -> Iterator["Window"]:
        """Vertical strips of at most this width."""
        for left in range(self.left, self.right, width):
            yield Window(left, self.top, min(width, self.right - left), self.height)

    def squares(self, side: int) -> Iterator["Window"]:
        """Pieces of at most this side, row by row from the window's own corner."""
        for top in range(self.top, self.bottom, side):
            row = Window(self.left, top, self.width, min(side, self.bottom - top))
            yield from row.columns(side)

    def squares_holding(self, xs: Array, ys: Array, side: int) -> Iterator[tuple["Window", Array]]:
        """Each aligned square that holds any of these cells, clipped, with their indices."""
        for _, some in group_by(ys // side * self.right + xs // side):
            square = Window(int(xs[some[0]]), int(ys[some[0]]), 1, 1).aligned(side, side)
            yield square.overlap(self) or square, some

    def strips(self, cells: int, block: int = 1) -> Iterator["Window"]:
        """Horizontal strips of about this many cells, cut only at multiples of `block` rows."""
        rows = max(cells // max(self.width, 1) // block, 1) * block
        for top in range(self.top // block * block, self.bottom, rows):
            if strip := self.overlap(Window(self.left, top, self.width, rows)):
                yield strip


def ceil_divide(dividend: int, divisor: int) -> int:
    return (dividend + divisor - 1) // divisor


# A reader that is asked for this window reads only the file's header.
NO_CELLS = Window(0, 0, 0, 0)
