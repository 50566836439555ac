"""Grids drawn with one character a cell."""

from itertools import groupby
from typing import NamedTuple

from gridwalk.errors import InputError
from gridwalk.formats.kernels.tidy import encode_tidy
from gridwalk.formats.text import split_lines
from gridwalk.limits import check_size

_STRAY = 255


class Alphabet:
    """The characters of a format. A character's code is its place in `letters`."""

    def __init__(self, letters: str, noun: str, expected: str) -> None:
        self.letters, self.noun, self.expected = letters, noun, expected
        self.table = bytes(letters.find(chr(byte)) & _STRAY for byte in range(256))
        # Along a run of consecutive characters, the character minus its code stays the same.
        groups = groupby(enumerate(letters.encode()), lambda pair: pair[1] - pair[0])
        runs = [list(run) for _, run in groups]
        self.runs = [(run[0][1], len(run), run[0][0]) for run in runs]

    def encode(self, cells: str) -> bytes:
        # "?" stands in for what is not ASCII, and is in no alphabet.
        return cells.encode("ascii", "replace").translate(self.table)


class LetterGrid(NamedTuple):
    codes: bytes
    width: int
    height: int


class Row(NamedTuple):
    line: int
    indent: int
    cells: str


def split_rows(text: str, first_line: int = 1) -> list[Row]:
    """The rows, without the blank lines around them or the spaces around each."""
    rows = [
        Row(number, len(line) - len(line.lstrip()), line.strip())
        for number, line in enumerate(split_lines(text), first_line)
    ]
    filled = [index for index, row in enumerate(rows) if row.cells]
    return rows[filled[0] : filled[-1] + 1] if filled else []


def error_at(row: Row, x: int, message: str) -> InputError:
    return InputError(message, line=row.line, column=row.indent + x + 1)


def check_width(row: Row, width: int, reason: str) -> None:
    if len(row.cells) != width:
        raise error_at(
            row,
            min(width, len(row.cells)),
            f"this row has {len(row.cells)} cells (expected {width}, {reason})",
        )


def encode_rows(rows: list[Row], alphabet: Alphabet, width: int, reason: str) -> LetterGrid:
    check_size(width, min(len(rows), sum(len(row.cells) for row in rows) // width))
    encoded = []
    for row in rows:
        codes = alphabet.encode(row.cells)
        if (x := codes.find(_STRAY)) >= 0:
            raise error_at(
                row, x, f"{row.cells[x]!r} is not a {alphabet.noun} (expected {alphabet.expected})"
            )
        check_width(row, width, reason)
        encoded.append(codes)
    return LetterGrid(b"".join(encoded), width, len(rows))


def parse_letters(text: str, alphabet: Alphabet) -> LetterGrid:
    if type(text) is str and (width := text.find("\n")) > 0:
        if codes := encode_tidy(text, width, alphabet.runs):
            check_size(width, len(codes) // width)
            return LetterGrid(codes, width, len(codes) // width)
    rows = split_rows(text)
    if not rows:
        raise InputError(f"it is empty (expected rows of {alphabet.expected})", line=1, column=1)
    return encode_rows(rows, alphabet, len(rows[0].cells), f"as in line {rows[0].line}")
