"""The line that a route follows: straight between the centres of its cells, or along its roads."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from gridwalk.arrays import Array, Cells, Floats, Located, cheapest_by_key
from gridwalk.geo.relief import cut_into_pieces
from gridwalk.terrain.grid import Grid

# The columns of a path's `details`. The run is from the vertex before, and NaN after a grid's move.
_X, _Y, _HEIGHT, _RUN, _IS_CENTRE = range(5)


class Course:
    """The vertices of a path. Its columns count on where it crosses the seam of the globe.

    A path on a grid with links is `Located`, since its vertices need not be cells' centres.
    """

    def __init__(self, grid: Grid, cells: Cells) -> None:
        self._grid = grid
        self._details = cells.details if isinstance(cells, Located) else None
        ys, xs = np.divmod(cells, grid.placement.width, dtype=np.intp)
        self._cells = grid.unwrapped(xs), ys
        self.xs: Array = self._cells[0]
        self.ys: Array = ys
        if self._details is not None and not self._details[:, _IS_CENTRE].all():
            self.xs, self.ys = self._details[:, _X] + (self.xs - xs), self._details[:, _Y]

    @cached_property
    def heights(self) -> Array | None:
        """Where the ground under a road has none, they run evenly between the known ones."""
        if self._details is None or not self._grid.has_heights:
            return self._grid.heights_at(*self._cells)
        heights = self._details[:, _HEIGHT]
        known = np.flatnonzero(~np.isnan(heights))
        if not len(known):
            return np.zeros(len(heights))
        return np.asarray(np.interp(np.arange(len(heights)), known, heights[known]))

    @cached_property
    def runs(self) -> Floats:
        """The metres from each vertex to the next."""
        runs = self._grid.runs.along(*self._cells) if len(self._moves) else 0
        if self._details is None:
            return np.zeros(len(self.xs) - 1) + runs
        return np.where(np.isnan(self._details[1:, _RUN]), runs, self._details[1:, _RUN])

    @cached_property
    def _moves(self) -> Array:
        """The first and the last vertex of each run of moves on the grid."""
        if self._details is None:
            return np.array([[0, len(self.xs) - 1]])
        is_move = np.isnan(self._details[1:, _RUN])
        return np.flatnonzero(np.diff(is_move, prepend=False, append=False)).reshape(-1, 2)

    @cached_property
    def profile(self) -> tuple[Floats, Floats, Array]:
        """The run and the rise of each piece, and how many pieces lie before each vertex."""
        counts = np.ones(len(self.xs) - 1, np.intp)
        runs, rises = [np.empty(0)], [np.empty(0)]
        bounds = [0, *self._moves.ravel().tolist(), len(counts)]
        for number, (first, last) in enumerate(pairwise(bounds)):
            if number % 2:
                xs, ys = (part[first : last + 1] for part in self._cells)
                counts[first:last] = cut_into_pieces(xs, ys).counts
                some_runs, some_rises = self._grid.profile_along(xs, ys)
            else:
                some_runs = self.runs[first:last]
                is_flat = first == last or self.heights is None
                some_rises = 0 * some_runs if is_flat else np.diff(self.heights[first : last + 1])  # type: ignore[index]
            runs.append(some_runs)
            rises.append(some_rises)
        return np.concatenate(runs), np.concatenate(rises), np.append(0, counts).cumsum()

    @property
    def slopes(self) -> Floats:
        """For each piece of the profile, the ground's slope in degrees, or else the road's own."""
        runs, rises, vertices = self.profile
        slopes = np.degrees(np.arctan2(np.abs(rises), runs))
        for first, last in self._moves:
            ends = np.arange(vertices[first], vertices[last] + 1)
            xs, ys = (
                np.interp(ends, vertices, part).round().astype(np.intp) for part in self._cells
            )
            ground = self._grid.slope_at(self._grid.wrapped(xs), ys)
            slopes[ends[:-1]] = np.fmax(ground[:-1], ground[1:])
        return np.asarray(slopes)

    @property
    def touched(self) -> tuple[Array, Array]:
        """The x and the y of all cells that it touches. Some come twice."""
        xs, ys = cut_into_pieces(*self._cells).cells
        return self._grid.wrapped(xs), ys

    @property
    def ground(self) -> tuple[Array, Array]:
        """Like `touched`, without the cells that it passes only by road."""
        xs, ys = self._cells
        parts = [cut_into_pieces(xs[a : b + 1], ys[a : b + 1]).cells for a, b in self._moves]
        if self._details is not None:
            parts.append(np.array(self._cells)[:, self._details[:, _IS_CENTRE] > 0])
        xs, ys = np.concatenate(parts, axis=1)
        return self._grid.wrapped(xs), ys


def cells_passed(cells: Located) -> tuple[Array, Array]:
    """For each cell that a path passes, one of its vertices; and for each vertex, its cell's step.

    That vertex is the cell's centre, if the path comes there.
    """
    steps = np.append(0, np.diff(cells) != 0).cumsum()
    vertices = cheapest_by_key(steps, -cells.details[:, _IS_CENTRE])
    vertices[0] = 0
    vertices[-1] = len(cells) - 1
    return vertices, steps
