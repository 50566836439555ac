"""Numbers, times, lengths and lists, formatted for people; and costs as they type them."""

import math
import re
from collections.abc import Collection
from itertools import islice

from gridwalk.errors import InputError, quoted

MOST_LISTED = 12
# Larger numbers are shown with an exponent.
_HUGE = 1e12
# This replaces the unit of a cost that friction has weighted.
WEIGHTED = "weighted cost"
# The units of time that a cost may have.
SECONDS_IN = {"s": 1, "sec": 1, "min": 60, "minutes": 60, "h": 3600, "hours": 3600, "d": 86_400}
_LENGTHS = {"m": 1, "km": 1000}
# The longer spellings of those units.
_SPELLINGS = {
    "s": "secs|seconds?",
    "min": "mins|minutes?",
    "h": "hrs?|hours?",
    "d": "days?",
    "m": "met(?:re|er)s?",
    "km": "kilomet(?:re|er)s?",
}
_AMOUNT = r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]+)"


def int_if_whole(number: float) -> float:
    """Turn 3.0 into 3, so that messages show what the user wrote."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def pluralize(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def were_reached(count: int, noun: str) -> str:
    return f"{pluralize(count, noun)} {'was' if count == 1 else 'were'} reached"


def between(count: int, noun: str, places: int) -> str:
    """Such as "5 links between 4 places"."""
    return f"{pluralize(count, noun)} between {pluralize(places, 'place')}"


def short_list(
    items: Collection[object], count: int | None = None, max_count: int = MOST_LISTED
) -> str:
    """The items as a list that fits a message. `count` is their number, if not all are given."""
    words = ", ".join(map(str, islice(items, max_count)))
    rest = (count or len(items)) - min(len(items), max_count)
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
    if unit in SECONDS_IN:
        return duration(value * SECONDS_IN[unit])
    if unit == "cells":
        return figure(round(value, 1), "cell" if value == 1 else unit, 7)
    return distance(value) if unit == "m" else figure(value, unit, 7)


def short_cost(value: float, unit: str) -> str:
    """A cost for a column of a table, without the words that a weighted one has."""
    return f"{value:,.6g}" if unit == WEIGHTED else cost(value, unit)


def percent(part: float, whole: float) -> str:
    """A share that is not everything is never rounded to 100%, nor one that is something to 0%."""
    if not whole:
        return ""
    share = part / whole
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 - 1e-9 else f"{share:.1%}"


def share_of(part: float, whole: float, noun: str) -> str:
    """Such as "5 of 20 people (25.0%)"."""
    return f"{part:,.0f} of {whole:,.0f} {noun}" + (f" ({percent(part, whole)})" if whole else "")


def level(value: float, unit: str) -> str:
    """A round cost such as an isochrone's, in its shortest form: 1 h, not 1 h 00 min."""
    if value == math.inf:
        return "any cost"
    seconds = value * SECONDS_IN.get(unit, 0)
    if 0 < seconds < _HUGE and seconds % 60 == 0:
        hours, minutes = divmod(round(seconds / 60), 60)
        parts = (hours, "h"), (minutes, "min")
        return " ".join(f"{count} {name}" for count, name in parts if count)
    if unit == "m" and value >= 1000:
        return figure(value / 1000, "km")
    return figure(value, "" if unit == WEIGHTED else unit)


def within(limit: float, unit: str) -> str:
    """Such as " within 1 h", or nothing if there is no limit."""
    return "" if limit == math.inf else f" within {level(limit, unit)}"


def figure(value: float, unit: str, digits: int = 6) -> str:
    """A cost as it is, with no change of unit."""
    if unit == WEIGHTED:
        unit = "(weighted by friction)"
    return f"{value:,.{digits}g} {unit}".strip()


def parse_cost(text: str, unit: str, flag: str) -> float:
    """Convert a cost like 90s, 1 hour or 5km to `unit`. A bare number is already in that unit."""
    try:
        return float(text)
    except ValueError:
        pass
    short = text.lower()
    if unit in SECONDS_IN or unit in _LENGTHS:
        for name, spellings in _SPELLINGS.items():
            short = re.sub(rf"(?<![a-z])(?:{spellings})(?![a-z])", name, short)
    is_well_formed = re.fullmatch(rf"({_AMOUNT})+\s*", short)
    parts = re.findall(_AMOUNT, short)
    sizes = next((kind for kind in (SECONDS_IN, _LENGTHS) if unit in kind), {unit.lower(): 1})
    if is_well_formed and all(name in sizes for _, name in parts):
        return sum(float(number) * sizes[name] for number, name in parts) / sizes[unit.lower()]
    if sizes in (SECONDS_IN, _LENGTHS):
        expected = f"a number of {unit}, or one with {', '.join(sizes)}"
    else:
        expected = "a bare number"
    cost = {WEIGHTED: "is weighted by friction", "": "has no unit"}.get(unit, f"is in {unit}")
    raise InputError(f"{flag} is {quoted(text)}, but the cost {cost} (expected {expected})")


def parse_levels(text: str, unit: str, flag: str) -> list[float]:
    """In a rising list such as "30, 60 min", the bare numbers share the unit that follows them."""
    levels = []
    following, word = 0.0, ""
    for part in reversed(text.split(",")):
        if amount := re.fullmatch(rf"{_AMOUNT}\s*", part.lower()):
            following, word = float(amount[1]), amount[2]
        elif re.fullmatch(r"\s*\d+\.?\d*\s*", part) and float(part) < following:
            part += word
        else:
            following = 0
        levels.append(parse_cost(part, unit, flag))
    return levels[::-1]
