"""The range of a colour scale or an axis, in a unit that suits it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridwalk.arrays import Array
from gridwalk.pictures.colours import COST, Colour

HEIGHT = "height in m"


class Scale(NamedTuple):
    low: float
    high: float
    # What one of `unit` is in the values' own unit.
    factor: float
    unit: str
    # Some values lie above `high`.
    clipped: bool = False
    stops: tuple[Colour, ...] = COST
    is_logarithmic: bool = False
    # With these there is one colour up to each, and each has this text.
    levels: Sequence[float] = ()
    texts: Sequence[str] = ()

    def label(self) -> str:
        return f"{self.unit} or more" if self.clipped and not self.levels else self.unit

    def shares(self, values: Array) -> Array:
        """From 0 to 1 along the scale; NaN stays NaN."""
        if self.levels:
            bands = np.searchsorted(np.multiply(self.levels, 1 + 1e-9), values) / len(self.levels)
            return np.where(np.isnan(values), np.nan, bands)
        ends, values = np.array([self.low, self.high]), values.clip(self.low, self.high)
        if self.is_logarithmic:
            ends, values = np.log(ends), np.log(values)
        shares: Array = (values - ends[0]) / (ends[1] - ends[0])
        return shares


def make_scale(low: float, high: float, unit: str, clipped: bool = False) -> Scale:
    if high - low < 1e-6 * abs(high) or high - low < 1e-200:
        high = low + max(1, abs(low) * 1e-6)
    larger = {"s": [(7200, 3600, "hours"), (120, 60, "minutes")], "m": [(3000, 1000, "km")]}
    for least, factor, name in larger.get(unit, []):
        if high >= least:
            return Scale(low, high, factor, name, clipped)
    return Scale(low, high, 1, {"s": "seconds", "": "cost"}.get(unit, unit), clipped)


def scale_over(values: Array, name: str, stops: tuple[Colour, ...]) -> Scale:
    """A scale for all the finite values, which is logarithmic if they span a wide range."""
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0, 0)
    scale = make_scale(low, high, "")._replace(unit=name, stops=stops)
    return scale._replace(is_logarithmic=name != HEIGHT and 0 < 30 * low < high)
