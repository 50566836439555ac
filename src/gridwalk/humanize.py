"""Figures as a person would say them."""

# Beyond this, digits stop being readable.
_HUGE = 1e12


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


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
    return distance(value) if unit == "m" else f"{value:,.7g} {unit}".strip()
