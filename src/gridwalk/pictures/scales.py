"""Round numbers for axes and colour scales."""

import math
from typing import NamedTuple


class Scale(NamedTuple):
    """A range of values with round ticks, in a unit that suits it."""

    low: float
    high: float
    # What one of `unit` is in the values' own unit.
    factor: float
    unit: str
    # Some values lie above `high`.
    clipped: bool = False

    def label(self) -> str:
        return f"{self.unit} or more" if self.clipped else self.unit

    def step(self, ticks: int = 12) -> float:
        rough = (self.high - self.low) / self.factor / ticks
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(n * power for n in (1, 2, 5, 10) if n * power >= rough)
        return max(step, self.unit in ("steps", "tiles")) * self.factor

    def ticks(self, ticks: int = 12) -> list[tuple[float, str]]:
        """Each tick's share of the range, and its label."""
        step = self.step(ticks)
        numbers = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [
            ((n * step - self.low) / (self.high - self.low), f"{n * step / self.factor:,.7g}")
            for n in numbers
        ]


def make_scale(low: float, high: float, unit: str, clipped: bool = False) -> Scale:
    if high - low < 1e-6 * abs(high) or high - low < 1e-200:
        high = low + max(1, abs(low) * 1e-6)
    larger = {"s": [(7200, 3600, "hours"), (120, 60, "minutes")], "m": [(3000, 1000, "km")]}
    for least, factor, name in larger.get(unit, []):
        if high >= least:
            return Scale(low, high, factor, name, clipped)
    return Scale(low, high, 1, {"s": "seconds", "": "cost"}.get(unit, unit), clipped)
