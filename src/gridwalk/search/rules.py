"""A way of moving, checked."""

import math
from typing import Any, NamedTuple

import numpy as np

from gridwalk.errors import InputError, quoted
from gridwalk.search.costs import CostModel, as_cost_model

# A move at a bound, to this relative error, is allowed.
_TOLERANCE = 1 + 1e-9
_NUMBERS = (int, float, np.number)


class Rules(NamedTuple):
    neighbors: int
    cost: CostModel
    # The most rise, fall, and rise or fall for each metre of run; inf for no bound.
    climb: float
    drop: float
    gradient: float
    cut_corners: bool


def check_rules(
    neighbors: Any, cost: Any, max_climb: Any, max_drop: Any, max_slope: Any, cut_corners: Any
) -> Rules:
    if not isinstance(neighbors, _NUMBERS) or neighbors not in (4, 8, 16):
        raise InputError(f"neighbors is {quoted(neighbors)} (expected 4, 8 or 16)")
    model = as_cost_model(cost)
    degrees = as_bound(max_slope, "max_slope")
    if 90 < degrees < math.inf:
        raise InputError(f"max_slope is {degrees:g} (expected degrees, from 0 to 90)")
    degrees *= _TOLERANCE
    return Rules(
        int(neighbors),
        model,
        as_bound(max_climb, "max_climb") * _TOLERANCE,
        as_bound(max_drop, "max_drop") * _TOLERANCE,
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
