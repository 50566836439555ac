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

# Finds each mark that does not stand as in 12,345: after a number from 1 to 999, and before three
# digits. Only those can show which mark is the decimal one.
_EVIDENCE = {
    mark: re.compile(
        rf"""\{mark} (?: (?![0-9]{{3}}(?:\0|$)) | (?<=[^\0+\u2212-][0-9]{{3}}.)
                       | (?<=[\0+\u2212-]0.) | (?<=^0.) | (?<![0-9].) )""",
        re.VERBOSE,
    )
    for mark in ".,"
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
    """Reads one file's numbers, once `learn` has seen those that show its decimal mark."""

    def __init__(self, *, commas_are_decimal: bool) -> None:
        # Until the file shows otherwise, 1.234 has a decimal point. 1,234 has a decimal comma
        # where the format makes that the custom, and is otherwise in doubt.
        self._commas_are_decimal = commas_are_decimal
        self._shown: set[str] = set()
        self._assumed: set[str] = set()

    def learn(self, token: str) -> None:
        """Note the mark of a number that can be read in only one way."""
        point, comma = readings(token)
        if (point is None) != (comma is None):
            self._shown.add("." if comma is None else ",")

    def learn_all(self, joined: str) -> None:
        """The same for many numbers, with NUL between them, in a few passes over the text."""
        for mark, evidence in _EVIDENCE.items():
            if mark in self._shown or mark not in joined:
                continue
            for found in evidence.finditer(joined):
                start, stop = joined.rfind("\0", 0, found.start()), joined.find("\0", found.start())
                self.learn(joined[start + 1 : stop if stop > 0 else None])
                if mark in self._shown:
                    break

    def decimal_marks(self) -> set[str]:
        """The marks that are decimal where a number could be read either way."""
        if self._shown:
            return self._shown if len(self._shown) == 1 else set()
        return {".", ","} if self._commas_are_decimal else {"."}

    def parse(self, token: str) -> float:
        """The value, or an InputError to which the caller adds the place."""
        point, comma = readings(token)
        if point is not None and (comma is None or point == comma or point != point):
            return self._as_shown(token, point, "." if comma is None else "")
        if point is None and comma is not None:
            return self._as_shown(token, comma, ",")
        if point is None or comma is None:
            raise InputError(f"{quoted(token)} is not a number (expected one like 12.5)")
        marks, own = self.decimal_marks(), "." if "." in token else ","
        if own in marks or (marks and self._shown):
            mark = own if own in marks else min(marks)
            self._assumed.add(mark)
            return point if mark == "." else comma
        raise InputError(
            f"{quoted(token)} is ambiguous: it may be {point:g} or {comma:g} "
            "(expected one decimal mark in the file, and no thousands separators)"
        )

    def _as_shown(self, token: str, value: float, mark: str) -> float:
        # A stream can show its mark only after earlier rows have been answered.
        if mark and self._assumed and mark not in self._assumed:
            raise InputError(
                f"{quoted(token)} has {mark!r} as its decimal mark, so earlier numbers like 1.234 "
                "may have been misread (expected one decimal mark in the file)"
            )
        return value
