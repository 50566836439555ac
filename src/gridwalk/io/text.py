"""Reading text files."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO, TextIO, TypeVar

from gridwalk.errors import InputError, LimitError, prefix_errors, quoted, warn
from gridwalk.io.files import open_input
from gridwalk.limits import Budget, max_cells, too_many_cells

Parsed = TypeVar("Parsed")

_LONGEST_LINE = 1 << 27
_SLACK = 1 << 20
# Pipes and archives deliver at least this many bytes at once, if the text has them.
_SHORTEST_BLOCK = 512
_NOT_ASCII = bytes(range(128, 256))
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or a spreadsheet",
    b"\xd0\xcf\x11\xe0": "an .xls workbook or another Office file",
    b"PAR1": "a Parquet file",
    b"\x1f\x8b": "gzip data",
    b"\x89PNG": "a PNG image",
    b"II*\0": "a TIFF image",
    b"MM\0*": "a TIFF image",
}
# UTF-16 with no byte-order mark has a zero in one half of its first character.
_UNMARKED = {0: ["utf_16_be"], 1: ["utf_16_le"]}
# The detector takes tables and mazes for noise, so these settings turn its judgement of prose off.
_FIRST_THAT_FITS: dict[str, Any] = {
    "threshold": 100,
    "steps": 1,
    "chunk_size": 1,
    "language_threshold": 1,
    "preemptive_behaviour": False,
}
_ADVICE = "expected Unicode, or its encoding in a selector such as |encoding=cp1250"


def detect_encoding(sample: bytes, name: str | None) -> str:
    """Unicode if the bytes are that, and else Windows-1252. A warning calls the file `name`."""
    from charset_normalizer import from_bytes

    candidates = ["utf_16", "utf_32", *_UNMARKED.get(sample[:2].find(0), ["utf_8", "cp1252"])]
    match = from_bytes(sample, cp_isolation=candidates, **_FIRST_THAT_FITS).best()
    if match is None:
        raise InputError(f"it is binary data, or text in an unknown encoding ({_ADVICE})")
    if match.encoding == "cp1252" and name is not None:
        warn(
            f"{name} is not Unicode, and is read as Windows-1252 "
            f'(if its letters look wrong, name the encoding: "{name}|encoding=cp1250")'
        )
    return match.encoding


@contextmanager
def as_text(stream: BinaryIO, name: str | None, encoding: str | None) -> Iterator[TextIO]:
    """A buffered stream as text, with every line end as "\\n". It is closed afterwards."""
    sample = stream.peek(1)  # type: ignore[attr-defined]
    for magic, kind in _NOT_TEXT.items():
        if sample.startswith(magic):
            raise InputError(f"this is {kind} (expected text)", line=1)
    # A long sample of UTF-8, which has no zeros, may end in the middle of a character.
    if len(sample) >= _SHORTEST_BLOCK and b"\0" not in sample:
        sample = sample.rstrip(_NOT_ASCII)
    encoding = encoding or detect_encoding(sample, name)
    try:
        with io.TextIOWrapper(stream, encoding) as text:
            yield text
    except UnicodeError:
        raise InputError(f"some of its text is not in {encoding} ({_ADVICE})") from None


def read_lines(
    stream: BinaryIO, name: str | None = None, encoding: str | None = None
) -> Iterator[str]:
    """The stream's lines, each with its "\\n" if it has one."""
    longest = min(_LONGEST_LINE, 64 * max_cells() + _SLACK)
    with as_text(stream, name, encoding) as text:
        for number, line in enumerate(iter(partial(text.readline, longest + 1), ""), 1):
            if "\0" in line:
                raise InputError(f"'\\x00' is binary data ({_ADVICE})", line=number)
            if len(line) > longest:
                raise LimitError(f"above the limit of {longest:,} characters", line=number)
            yield line.lstrip("\ufeff")


def split_words(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that is not blank."""
    for number, line in enumerate(lines, 1):
        if words := line.split():
            yield number, words


def join_grid(lines: Iterable[str], budget: Budget | None = None) -> str:
    """All the text of a grid with one character a cell. It stops at the limit on cells."""
    limit = max_cells(budget)
    kept: list[str] = []
    cells = blanks = 0
    for line in lines:
        blank = line.count("\n") + line.count(" ") + line.count("\t")
        cells += len(line) - blank
        blanks += blank
        if cells > limit or blanks > 2 * limit + _SLACK:
            raise too_many_cells("the text", budget)
        kept.append(line)
    return "".join(kept)


def read_text(path: str) -> str:
    with open_input(path) as stream:
        return join_grid(read_lines(stream))


def parse_file(path: str, parse: Callable[[str], Parsed]) -> Parsed:
    """Parse a text file, with its name in any error."""
    with prefix_errors(path):
        return parse(read_text(path))


def split_lines(text: object) -> list[str]:
    """Split a user's string into lines. It may still have a byte-order mark and any line ends."""
    if not isinstance(text, str):
        raise InputError(f"cannot parse {type(text).__name__} (expected text; `read` opens files)")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def check_is_no_file_name(text: str, advice: str) -> None:
    """Any line is a grid of one row, so a file's name in place of its text would go unnoticed."""
    if "\n" not in text and os.path.isfile(text):
        raise InputError(
            f"{quoted(text)} may be a file's name or one row of tiles "
            f"({advice}; or end the row with \\n)"
        )
