"""A way of moving: its checked rules, and the table of a user's cost function."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gridwalk.errors import InputError, OutOfMemoryError, quoted
from gridwalk.routing.earth import Floats
from gridwalk.routing.kernels.ground import Ground

CostFunction: TypeAlias = Callable[[Floats, Floats], ArrayLike]
# Each named cost's unit, in the order of the kernels' codes.
UNITS = {"steps": "steps", "distance": "m", "tobler": "s", "naismith": "s"}
NAMES = tuple(UNITS)
# A move at a bound, to this relative error, is allowed.
TOLERANCE = 1 + 1e-9
_CELLS_AT_ONCE = 1 << 20


class Rules(NamedTuple):
    neighbors: int
    cost: str | CostFunction
    # The most rise, fall, and rise or fall for each metre of run; inf for no bound.
    climb: float
    drop: float
    gradient: float
    cut_corners: bool

    @property
    def unit(self) -> str:
        return UNITS[self.cost] if isinstance(self.cost, str) else ""


def check_rules(
    neighbors: Any, cost: Any, max_climb: Any, max_drop: Any, max_slope: Any, cut_corners: Any
) -> Rules:
    if not isinstance(neighbors, int | float | np.number) or neighbors not in (4, 8, 16):
        raise InputError(f"neighbors is {quoted(neighbors)} (expected 4, 8 or 16)")
    if isinstance(cost, str) and cost.lower() in UNITS:
        cost = cost.lower()
    elif not callable(cost):
        raise InputError(f"cost is {quoted(cost)} (expected {', '.join(NAMES)} or a function)")
    degrees = as_bound(max_slope, "max_slope")
    if 90 < degrees < math.inf:
        raise InputError(f"max_slope is {degrees:g} (expected degrees, from 0 to 90)")
    degrees *= TOLERANCE
    return Rules(
        int(neighbors),
        cost,
        as_bound(max_climb, "max_climb") * TOLERANCE,
        as_bound(max_drop, "max_drop") * TOLERANCE,
        math.tan(math.radians(degrees)) if degrees < 90 else math.inf,
        bool(cut_corners),
    )


def as_bound(value: Any, name: str) -> float:
    if value is None:
        return math.inf
    try:
        if value >= 0:
            return float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} is {quoted(value)} (expected a number, 0 or more)")


def tabulate(function: CostFunction, ground: Ground, size: int, moves: int) -> tuple[Floats, float]:
    """The function's cost for each cell and allowed move, and the least of them."""
    try:
        table = np.empty((size, moves))
    except MemoryError:
        raise OutOfMemoryError("the cost function's table would pass the memory limit") from None
    least = math.inf
    for start in range(0, size, _CELLS_AT_ONCE):
        for direction in range(moves):
            listed = ground.list_moves(direction, start, min(start + _CELLS_AT_ONCE, size))
            cells, runs, rises = map(np.asarray, listed)
            if len(cells):
                table[cells, direction] = costs = _call(function, runs, rises)
                least = min(least, costs.min())
    return table, least


def _call(function: CostFunction, runs: Floats, rises: Floats) -> Floats:
    # Copies, because the function may work in place.
    result = function(runs.copy(), rises.copy())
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
