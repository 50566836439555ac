"""Numbers as people and spreadsheets write them.

A separator followed by three digits, as in 1,234, may mark decimals or thousands. It is read only
where the file shows which.
"""

import re

from gridwalk.errors import InputError, quoted

_PLAIN = re.compile(
    r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf(?:inity)?|nan)", re.I
)
_SPACED = re.compile(r"[+-]?[0-9]{1,3}(?:[ \u00a0\u202f'\u2019][0-9]{3})+(?:[.,][0-9]*)?")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9][0-9]{{0,2}}(?:\{mark}[0-9]{{3}})+(?:\{other}[0-9]*)?")
    for mark, other in (".,", ",.")
}


def _tidy(token: str) -> str:
    token = token.strip().replace("\u2212", "-")
    return re.sub(r"[^-+.,0-9]", "", token) if _SPACED.fullmatch(token) else token


def _read(token: str, decimal: str) -> float | None:
    thousands = "," if decimal == "." else "."
    if thousands in token:
        if not _GROUPED[thousands].fullmatch(token):
            return None
        token = token.replace(thousands, "")
    token = token.replace(",", ".")
    return float(token) if _PLAIN.fullmatch(token) else None


def readings(token: str) -> tuple[float | None, float | None]:
    """The token's value with a decimal point, and with a decimal comma."""
    token = _tidy(token)
    return _read(token, "."), _read(token, ",")


def is_number(token: str) -> bool:
    return readings(token) != (None, None)


def whole_if_possible(number: float) -> float:
    """So that messages show 3 where the user wrote 3."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def parse_count(token: str, what: str, line: int) -> int:
    value = readings(token)[0]
    if value is None or not value.is_integer() or value < 1:
        raise InputError(
            f"the {what} is {quoted(token)} (expected a whole number, 1 or more)", line=line
        )
    return int(value)


class NumberReader:
    """Reads one file's numbers, and learns from them which mark is the decimal one."""

    def __init__(self, *, commas_are_decimal: bool) -> None:
        # Until the file shows otherwise, 1.234 has a decimal point. 1,234 has a decimal comma
        # where the format makes that the custom, and is otherwise in doubt.
        self.commas_are_decimal = commas_are_decimal
        self._shown: set[str] = set()

    def parse_if_certain(self, token: str) -> float | None:
        """The value of a number that can be read in only one way, which may show the mark."""
        point, comma = readings(token)
        if point is None or comma is None:
            if point is not comma:
                self._shown.add("." if comma is None else ",")
            return comma if point is None else point
        return None if "." in token or "," in token else point

    def parse(self, token: str) -> float:
        """The value, or an InputError to which the caller adds the place."""
        if (value := self.parse_if_certain(token)) is not None:
            return value
        point, comma = readings(token)
        if point is None or comma is None:
            raise InputError(f"{quoted(token)} is not a number (expected one like 12.5)")
        if len(self._shown) == 1:
            return comma if "," in self._shown else point
        if not self._shown and ("." in token or self.commas_are_decimal):
            return point if "." in token else comma
        raise InputError(
            f"{quoted(token)} is ambiguous: it may be {point:g} or {comma:g} "
            "(expected one decimal mark in the file, and no thousands separators)"
        )
