"""Costs on the command line, which may carry a unit: 90s, 1h30min, 5km."""

import re

from gridwalk.errors import InputError, quoted
from gridwalk.humanize import WEIGHTED

_TIMES = {"s": 1, "sec": 1, "min": 60, "h": 3600, "d": 86_400}
_LENGTHS = {"m": 1, "km": 1000}
_PART = r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]+)"


def parse_cost(text: str, unit: str, flag: str) -> float:
    """The cost in `unit`, which is the router's as people see it. A bare number is in that unit."""
    try:
        return float(text)
    except ValueError:
        pass
    parts = re.findall(_PART, text.lower()) if re.fullmatch(rf"({_PART})+\s*", text.lower()) else []
    sizes = next((kind for kind in (_TIMES, _LENGTHS) if unit in kind), {unit.lower(): 1})
    if parts and all(name in sizes for _, name in parts):
        return sum(float(number) * sizes[name] for number, name in parts) / sizes[unit.lower()]
    if sizes in (_TIMES, _LENGTHS):
        expected = f"a number of {unit}, or one with {', '.join(sizes)}"
    else:
        expected = "a bare number"
    cost = {WEIGHTED: "is weighted by friction", "": "has no unit"}.get(unit, f"is in {unit}")
    raise InputError(f"{flag} is {quoted(text)}, but the cost {cost} (expected {expected})")


def parse_levels(text: str, unit: str, flag: str) -> list[float]:
    return [parse_cost(part, unit, flag) for part in text.split(",")]
