"""The text of caves and hills."""

from string import ascii_lowercase
from typing import NamedTuple

from gridwalk.errors import InputError
from gridwalk.formats.letters import Alphabet, LetterGrid, error_at, parse_letters, split_rows
from gridwalk.geometry import TILES

_CAVE = Alphabet(TILES, "tile", " ".join(TILES))
_HILL = Alphabet(ascii_lowercase + "SE", "height", "a to z, S or E")


class HillText(NamedTuple):
    """Heights from 0 to 25, and the numbers of the marked cells."""

    levels: bytes
    width: int
    height: int
    start: int
    end: int


def parse_cave(text: str) -> LetterGrid:
    return _parse(text, _CAVE, _HILL, "a hill: try `gridwalk climb`, or Hill in Python")


def parse_hill(text: str) -> HillText:
    grid = _parse(text, _HILL, _CAVE, "a cave: try `gridwalk beam`, or Cave in Python")
    start, end = _find_marker(text, grid, "S"), _find_marker(text, grid, "E")
    levels = bytearray(grid.codes)
    levels[start], levels[end] = 0, 25
    return HillText(bytes(levels), grid.width, grid.height, start, end)


def _parse(text: str, alphabet: Alphabet, other: Alphabet, advice: str) -> LetterGrid:
    try:
        return parse_letters(text, alphabet)
    except InputError as error:
        sample = set("".join(text[:100_000].split())) if isinstance(text, str) else set()
        if sample and sample <= {*other.letters, "\ufeff"}:
            error.args = (f"{error}; this looks like {advice}",)
        raise


def _find_marker(text: str, grid: LetterGrid, marker: str) -> int:
    code = _HILL.table[ord(marker)]
    first = grid.codes.find(code)
    second = grid.codes.find(code, first + 1)
    if first >= 0 and second < 0:
        return first
    rows = split_rows(text)

    if first < 0:
        message = f"the hill ends with no {marker!r} (expected exactly one)"
        raise error_at(rows[-1], grid.width - 1, message)
    row, x = rows[first // grid.width], first % grid.width
    raise error_at(
        rows[second // grid.width],
        second % grid.width,
        f"a second {marker!r} (expected exactly one; "
        f"the first is at line {row.line}, column {row.indent + x + 1})",
    )
