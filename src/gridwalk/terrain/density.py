"""How many routes touch each cell."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridwalk.errors import InputError, quoted
from gridwalk.geo.placement import Placement


def count_routes(routes: Iterable[Any], placement: Placement) -> NDArray[np.int32]:
    counts = np.zeros((placement.height, placement.width), np.int32)
    for number, route in enumerate(routes if isinstance(routes, Iterable) else [routes]):
        if route is None:
            continue
        if not hasattr(route, "__grid__") or not hasattr(route, "xs"):
            raise InputError(f"routes: item {number} is {quoted(route)} (expected a Route or None)")
        if not placement.lines_up_with(route.__grid__().placement):
            raise InputError(f"routes: item {number} lies on another grid than this terrain")
        xs, ys = route.xs, route.ys
        is_knight = np.maximum(np.abs(np.diff(xs)), np.abs(np.diff(ys))) == 2
        # A knight's move crosses the two cells on either side of its midpoint.
        xs, ys = (
            np.r_[a, (sums := (a[1:] + a[:-1])[is_knight]) // 2, (sums + 1) // 2] for a in (xs, ys)
        )
        # An index that is repeated still adds only once.
        counts[ys, xs] += 1
    counts.flags.writeable = False
    return counts
