"""Fitting a grid to a number of pixels, in bounded memory."""

import math
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array

STILL_PIXELS, ANIMATED_PIXELS = 720, 500
# Averages read at most this many cells along each side.
_MOST_SAMPLES = 2400
# Walls or roads that touch less than this share of the pixels are lines, and are kept visible.
SPARSE_SHARE = 0.1


class Fit(NamedTuple):
    """A grid of width x height cells, shown as columns x rows pixels."""

    width: int
    height: int
    columns: int
    rows: int

    def centres(self, xs: Any, ys: Any) -> tuple[Array, Array]:
        """Where the centres of cells are, in pixels from the corner."""
        across, down = self.columns / self.width, self.rows / self.height
        return np.add(xs, 0.5) * across, np.add(ys, 0.5) * down

    def sample(self, grid: Array) -> Array:
        """A view of a huge grid with cells left out evenly; of any other, all of it."""
        height, width = grid.shape
        return grid[:: -(-height // _MOST_SAMPLES), :: -(-width // _MOST_SAMPLES)]

    def mean(self, grid: Array) -> Array:
        """Reduce a grid to at most a value a pixel: the mean of its finite cells, or NaN."""
        values = np.ma.filled(self.sample(grid).astype(np.float64), np.nan)
        known = np.isfinite(values)
        # Far beyond any real figure, and it keeps sums and squares finite.
        np.clip(values, -1e100, 1e100, out=values)
        values[~known] = 0
        counts = self._reduce(np.add, known.astype(np.int32))
        means: Array = np.divide(
            self._reduce(np.add, values),
            counts,
            out=np.full(counts.shape, np.nan),
            where=counts > 0,
        )
        return means

    def most(self, grid: Array) -> Array:
        """Like `mean`, but the largest of all cells, so that no thin line is lost."""
        return self._reduce(np.maximum, grid)

    def middles(self, grid: Array) -> list[Array]:
        """The row and the column, in cells, at the middle of each value of `mean`."""
        middles = []
        for cells, count, pixels in zip(
            grid.shape, self.sample(grid).shape, (self.rows, self.columns), strict=True
        ):
            edges = np.append(_spread(count, min(count, pixels)), count)
            middles.append((edges[1:] + edges[:-1]) / 2 * cells / count)
        return middles

    def enlarge(self, reduced: Array) -> Array:
        """Repeat values, so that each pixel has one."""
        rows, columns = (
            _spread(reduced.shape[0], self.rows),
            _spread(reduced.shape[1], self.columns),
        )
        return reduced[rows][:, columns]

    def _reduce(self, operation: np.ufunc, grid: Array) -> Array:
        for axis, pixels in ((1, self.columns), (0, self.rows)):
            if grid.shape[axis] > pixels:
                grid = operation.reduceat(grid, _spread(grid.shape[axis], pixels), axis, grid.dtype)
        return grid


def _spread(count: int, pixels: int) -> Array:
    return np.arange(pixels) * count // pixels


def fit_picture(width: int, height: int, longest: int, aspect: float = 1) -> Fit:
    """At least `longest` pixels on the longer side, and a whole number for each enlarged cell."""
    aspect = min(max(aspect, 1 / 4), 4)
    scale = longest / max(width, height * aspect)

    def pixels(cells: int, scale: float) -> int:
        return cells * math.ceil(scale - 1e-9) if scale > 0.7 else math.ceil(cells * scale * 1.4)

    if abs(aspect - 1) < 0.05:
        return Fit(width, height, pixels(width, scale), pixels(height, scale))
    return Fit(width, height, math.ceil(width * scale), math.ceil(height * scale * aspect))


def fit_within(width: int, height: int, columns: int, rows: int, aspect: float) -> Fit:
    """As large as fits, up to 4 columns a cell."""
    scale = min(columns / width, rows / (height * aspect), 4)
    if scale >= 2:
        scale = scale // 2 * 2
    elif scale >= 1 and abs(aspect - 1) < 0.05:
        scale = 1
    return Fit(width, height, max(1, round(width * scale)), max(1, round(height * scale * aspect)))
