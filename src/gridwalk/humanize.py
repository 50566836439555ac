"""Figures as a person would say them."""

from collections.abc import Collection
from itertools import islice

MOST_LISTED = 12
# Beyond this, digits stop being readable.
_HUGE = 1e12
# This stands in place of the unit of a cost that friction has weighted.
WEIGHTED = "weighted cost"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def some_of(items: Collection[object], count: int | None = None) -> str:
    """The items as a list that fits a message. `count` is their number, if not all are given."""
    words = ", ".join(map(str, islice(items, MOST_LISTED)))
    rest = (count or len(items)) - min(len(items), MOST_LISTED)
    return f"{words} and {rest:,} more" if rest else words


def duration(seconds: float) -> str:
    if seconds >= _HUGE:
        return f"{seconds / 3600:.3g} h"
    if seconds < 59.5:
        return f"{seconds:.2g} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes:02} min"


def metres(length: float) -> str:
    if length >= _HUGE:
        return f"{length:.3g} m"
    return f"{length:,.0f} m" if length >= 100 else f"{length:.4g} m"


def distance(length: float) -> str:
    return f"{length / 1000:,.2f} km" if 1000 <= length < _HUGE else metres(length)


def cost(value: float, unit: str) -> str:
    if unit == "s":
        return duration(value)
    return distance(value) if unit == "m" else figure(value, unit, 7)


def level(value: float, unit: str) -> str:
    """A round cost, as briefly as it was probably given."""
    if unit == "s" and 0 < value < _HUGE and value % 60 == 0:
        hours, minutes = divmod(round(value / 60), 60)
        return " ".join([f"{hours} h"] * bool(hours) + [f"{minutes} min"] * bool(minutes))
    if unit == "m" and value >= 1000:
        return figure(value / 1000, "km")
    return figure(value, "" if unit == WEIGHTED else unit)


def shown_unit(unit: str, is_weighted: bool) -> str:
    """Friction stretches a time, but metres or steps times friction are neither."""
    return WEIGHTED if is_weighted and unit in ("m", "steps") else unit


def figure(value: float, unit: str, digits: int = 6) -> str:
    """A cost as it is, with no change of unit."""
    return f"{value:,.{digits}g} {'(weighted by friction)' if unit == WEIGHTED else unit}".strip()
