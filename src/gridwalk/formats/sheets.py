"""CSV as spreadsheets save and open it: finding the separator, and keeping text as text."""

import csv
import math
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from gridwalk.formats.numbers import is_number

# A tie goes to the earlier one: a comma beside any of the others is more likely a decimal mark.
SEPARATORS = ("\t", ";", "|", ",", " ")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 4000
# Wide rows show the separator at once, and scoring all of the sample would take long.
_DECISIVE_SCORE = 3000
_LONGEST_RECORD = 50
_LONG_RUN = 200


class Record(NamedTuple):
    line: int
    fields: list[str]


def split_records(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Record]:
    """The records that are not blank lines, each with the line on which it begins.

    A quoted field may span lines. A quote that is never closed spoils only its own line.
    """
    source, number = iter(lines), first_line
    # The lines of the record that is being read, and those to read again after a spoilt one.
    taken: list[str] = []
    again: deque[str] = deque()
    bare: list[str] = []

    def feed() -> Iterator[str]:
        while len(taken) < _LONGEST_RECORD and (
            line := again.popleft() if again else next(source, "")
        ):
            taken.append(line)
            is_open = '"' in taken[0] and sum(part.count('"') for part in taken) % 2 == 1
            line = _trim(line, separator, left=len(taken) == 1, right=not is_open)
            # The reader takes a character at a time, so a long run of bare fields passes it by.
            cut = line.find(separator, max(line.rfind('"'), line.rfind(" "), 0) + 1)
            if len(taken) == 1 and not is_open and 0 < cut < len(line) - _LONG_RUN:
                line, bare[:] = line[:cut], line[cut + 1 :].split(separator)
            yield line

    split = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader = split(feed(), strict=True)
    while True:
        try:
            if (fields := next(reader, None)) is None:
                return
            fields += bare
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader, fields = split(feed(), strict=True), [_trim(taken[0], separator)]
            with suppress(csv.Error):
                fields = next(split(fields))
        if len(fields) > 1 or "".join(fields).strip():
            yield Record(number, fields)
        number += len(taken)
        taken.clear()
        bare.clear()


def _trim(line: str, separator: str, left: bool = True, right: bool = True) -> str:
    blanks = " \n" if separator == "\t" else " \t\n"
    line = line.lstrip(blanks) if left else line
    line = line.rstrip(blanks) if right else line
    return line.replace("\t", " ") if separator == " " else line


def read_sheet(
    lines: Iterator[str], score: Callable[[list[str]], int], enough: float = math.inf
) -> tuple[str, Iterator[Record]]:
    """The separator under which the first lines get the best `score`, and all the records.

    It reads no further ahead than a line that scores `enough`, so that a pipe can stream.
    """
    sample: list[str] = []
    scores: Counter[str] = Counter()
    for line in islice(lines, _SAMPLE_LINES):
        declared = re.fullmatch(r'"?sep=([\t;|,])"?\s*', line, re.I)
        if declared and not sample:
            return declared[1], split_records(lines, declared[1], 2)
        sample.append(line)
        best = 0
        for separator in SEPARATORS:
            for record in (
                split_records([line[:_SAMPLE_CHARACTERS]], separator) if separator in line else ()
            ):
                scores[separator] += (points := score(record.fields))
                best = max(best, points)
        if best >= enough or max(scores.values(), default=0) > _DECISIVE_SCORE:
            break
    separator = max(SEPARATORS, key=scores.__getitem__) if scores.total() else ","
    return separator, split_records(chain(sample, lines), separator)


def as_text(field: str) -> str:
    """A user's text, marked so that a spreadsheet does not run it as a formula."""
    risky = field.lstrip().startswith(("=", "+", "-", "@"))
    is_digits = is_number(field) and any(character.isdigit() for character in field)
    return f"'{field}" if risky and not is_digits else field
