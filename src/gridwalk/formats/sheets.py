"""CSV as spreadsheets save and open it: finding the separator, and keeping text as text."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

from gridwalk.formats.numbers import is_number
from gridwalk.formats.text import read_lines

# A tie goes to the earlier one: a comma beside any of the others is more likely a decimal mark.
SEPARATORS = ("\t", ";", "|", ",", " ")
_SAMPLE_LINES = 200
_LONGEST_RECORD = 50


class Record(NamedTuple):
    line: int
    fields: list[str]


def split_records(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Record]:
    """The records that are not blank lines, each with the line on which it begins.

    A quoted field may span lines. A quote that is never closed spoils only its own line.
    """
    source, ahead = iter(lines), list[str]()
    number = first_line
    while ahead or (ahead := list(islice(source, 1))):
        used = 1
        while (fields := _split(ahead[:used], separator)) == [] and used < _LONGEST_RECORD:
            ahead += islice(source, int(used == len(ahead)))
            if used == len(ahead):
                break
            used += 1
        if not fields:
            used, fields = 1, _split(ahead[:1], separator, strict=False) or ahead[:1]
        if len(fields) > 1 or fields[0].strip():
            yield Record(number, fields)
        number += used
        del ahead[:used]


def _split(lines: list[str], separator: str, strict: bool = True) -> list[str] | None:
    """One record's fields: none if a quote is still open, and None if it is malformed."""
    text = "".join(lines).strip(" \n" if separator == "\t" else " \t\n")
    if separator == " ":
        text = re.sub(r"[ \t]+", " ", text)
    # The reader goes on to the empty second line only from within a quote.
    reader = csv.reader([text, ""], delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        return next(reader) or [""]
    except csv.Error:
        return [] if reader.line_num > 1 else None


def read_sheet(
    stream: BinaryIO, score: Callable[[list[str]], int], enough: float = math.inf
) -> tuple[str, Iterator[Record]]:
    """The separator under which the first lines get the best `score`, and all the records.

    It reads no further ahead than a line that scores `enough`, so that a pipe can stream.
    """
    lines = read_lines(stream)
    sample: list[str] = []
    scores: Counter[str] = Counter()
    for line in islice(lines, _SAMPLE_LINES):
        declared = re.fullmatch(r'"?sep=([\t;|,])"?\s*', line, re.I)
        if declared and not sample:
            return declared[1], split_records(lines, declared[1], 2)
        sample.append(line)
        best = 0
        for separator in SEPARATORS:
            for record in split_records([line[:4000]], separator) if separator in line else ():
                scores[separator] += (points := score(record.fields))
                best = max(best, points)
        if best >= enough:
            break
    separator = max(SEPARATORS, key=scores.__getitem__) if scores.total() else ","
    return separator, split_records(chain(sample, lines), separator)


def as_text(field: str) -> str:
    """A user's text, marked so that a spreadsheet does not run it as a formula."""
    risky = field.lstrip().startswith(("=", "+", "-", "@"))
    is_digits = is_number(field) and any(character.isdigit() for character in field)
    return f"'{field}" if risky and not is_digits else field
