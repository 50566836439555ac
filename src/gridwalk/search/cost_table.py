"""A user's cost function, called on whole arrays and kept as a table."""

import math

import numpy as np

from gridwalk.arrays import Floats
from gridwalk.errors import InputError, OutOfMemoryError, quoted
from gridwalk.search.costs import CostFunction
from gridwalk.search.kernels.graph import GridGraph

_CELLS_AT_ONCE = 1 << 20


def tabulate(
    function: CostFunction, graph: GridGraph, size: int, moves: int
) -> tuple[Floats, float]:
    """The function's cost for each cell and allowed move, and the least of them."""
    try:
        table = np.empty((size, moves))
    except MemoryError:
        raise OutOfMemoryError("the cost function's table would pass the memory limit") from None
    least = math.inf
    for start in range(0, size, _CELLS_AT_ONCE):
        for direction in range(moves):
            listed = graph.list_moves(direction, start, min(start + _CELLS_AT_ONCE, size))
            cells, runs, rises = map(np.asarray, listed)
            if len(cells):
                table[cells, direction] = costs = _call(function, runs, rises)
                least = min(least, costs.min())
    return table, least


def _call(function: CostFunction, runs: Floats, rises: Floats) -> Floats:
    try:
        # Copies, because the function may work in place.
        result = function(runs.copy(), rises.copy())
    except (TypeError, ValueError) as error:
        error.add_note("A cost function is given NumPy arrays: use np.where, np.exp and the like.")
        raise
    try:
        if (
            np.ma.is_masked(result)
            or np.asarray(result).dtype.kind not in "biufO"
            or result is None
        ):
            raise TypeError
        costs = np.broadcast_to(np.asarray(result, np.float64), runs.shape)
    except (TypeError, ValueError):
        raise InputError(
            f"the cost function returned {quoted(result)} (expected a number for each move)"
        ) from None
    if not (valid := costs >= 0).all():
        at = valid.argmin()
        raise InputError(
            f"the cost function returned {costs[at]:g} for run {runs[at]:g} and rise {rises[at]:g} "
            "(expected zero or more, or inf to forbid the move)"
        )
    return costs
