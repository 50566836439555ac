"""Explicit graphs for SciPy and NetworkX. Building them is never timed."""

import numpy as np
from scipy.sparse import csr_array

STRAIGHT = [(1, 0), (-1, 0), (0, 1), (0, -1)]
ALL_EIGHT = [*STRAIGHT, (1, 1), (1, -1), (-1, 1), (-1, -1)]


def grid_graph(values, moves, cost):
    """`cost(here, there, run)` on arrays of `values` gives each move's cost, or inf."""
    height, width = values.shape
    cells = np.arange(values.size, dtype=np.int32).reshape(values.shape)
    parts = []
    for dx, dy in moves:
        here = np.s_[max(-dy, 0) : height - max(dy, 0), max(-dx, 0) : width - max(dx, 0)]
        there = np.s_[max(dy, 0) : height - max(-dy, 0), max(dx, 0) : width - max(-dx, 0)]
        costs = cost(values[here].astype(float), values[there].astype(float), np.hypot(dx, dy))
        allowed = np.isfinite(costs)
        parts.append((costs[allowed], cells[here][allowed], cells[there][allowed]))
    costs, starts, ends = map(np.concatenate, zip(*parts, strict=True))
    return csr_array((costs, (starts, ends)), shape=(values.size, values.size))


def tobler_graph(heights, cell_size):
    def hiking_time(here, there, run):
        run *= cell_size
        return run / (6 / 3.6 * np.exp(-3.5 * np.abs((there - here) / run + 0.05)))

    return grid_graph(heights, ALL_EIGHT, hiking_time)
