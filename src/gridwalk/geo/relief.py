"""The shape of the ground: its slope in each cell, and where a route's long moves cross it."""

from typing import NamedTuple

import numpy as np

from gridwalk.arrays import Array, Floats, concatenate_ranges
from gridwalk.geo.distances import runs_in
from gridwalk.geo.window import Window
from gridwalk.native.interrupts import report

_CELLS_AT_ONCE = 1 << 16


def ground_slope(heights: Array, runs: Floats) -> Floats:
    """Each cell's slope in degrees by Horn's method, or NaN where it has no height.

    `runs` has one row, or one for each row of `heights`. A neighbour that is missing or off the
    grid takes the cell's own height.
    """
    whole = Window(0, 0, heights.shape[1], len(heights))
    slopes = np.empty(whole.shape)
    for strip in whole.strips(_CELLS_AT_ONCE):
        report(strip.top, whole.height)
        around = strip.grown(1)
        known = around.overlap(whole) or whole
        padded = np.full(around.shape, np.nan)
        padded[known.within(around).slices] = np.ma.filled(
            heights[known.slices].astype(float), np.nan
        )
        padded[np.isinf(padded)] = np.nan
        slopes[strip.slices] = _horn(padded, runs_in(runs, strip), has_shear=len(runs) == 1)
    return slopes


def _horn(padded: Floats, runs: Floats, has_shear: bool) -> Floats:
    centre = padded[1:-1, 1:-1]
    height, width = centre.shape

    def rise(dx: int, dy: int) -> Floats:
        rises = padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width] - centre
        return np.where(np.isnan(rises), 0, rises)

    with np.errstate(over="ignore", invalid="ignore"):
        falling, rising = rise(1, 1) - rise(-1, -1), rise(1, -1) - rise(-1, 1)
        per_column = (2 * (rise(1, 0) - rise(-1, 0)) + falling + rising) / 8
        per_row = (2 * (rise(0, 1) - rise(0, -1)) + falling - rising) / 8
        across, down = runs[:, [0]], (runs[:, [2]] + runs[:, [3]]) / 2
        # This is the cosine of the angle between a row and a column, from the two diagonals.
        cosine = (runs[:, [4]] ** 2 - runs[:, [6]] ** 2) / (4 * across * down) if has_shear else 0
        along_row = per_column / across
        at_right_angles = (per_row / down - cosine * along_row) / np.sqrt(1 - cosine**2)
        degrees = np.degrees(np.arctan(np.hypot(along_row, at_right_angles)))
    return np.where(np.isnan(centre), np.nan, degrees)


class Pieces(NamedTuple):
    """A route whose moves are cut at every column, or at every row if they span more of those.

    Each point lies between two cells. For a cell of the route itself, both are that cell.
    """

    one: tuple[Array, Array]
    other: tuple[Array, Array]
    # How far each point is from `one` to `other`, as a fraction.
    shares: Floats
    # How many pieces each move has.
    counts: Array


def cut_into_pieces(xs: Array, ys: Array) -> Pieces:
    steps = np.diff([xs, ys])
    counts = np.abs(steps).max(axis=0, initial=1)
    moves = np.arange(len(counts)).repeat(counts)
    numbers = concatenate_ranges(0, counts)
    offsets, parts = np.divmod(steps[:, moves] * numbers, counts[moves])
    one = np.append(np.add([xs[moves], ys[moves]], offsets), [xs[-1:], ys[-1:]], axis=1)
    other = one + np.pad(parts > 0, ((0, 0), (0, 1)))
    shares = np.append(parts.sum(axis=0) / counts[moves], 0)
    return Pieces((one[0], one[1]), (other[0], other[1]), shares, counts)
