"""Delimited text as spreadsheets save and open it: finding the separator, and writing CSV."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import NamedTuple

from gridwalk.errors import InputError
from gridwalk.io.files import atomic_writes
from gridwalk.io.table.numbers import is_number

# A tie goes to the earlier one: a comma beside any of the others is more likely a decimal mark.
_SEPARATORS = "\t;|, "
_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 4000
_NEEDS_QUOTES = re.compile(r'[,;|"\t\r\n]')
# The apostrophe that keeps a spreadsheet from running text as a formula is no part of that text.
_FORMULA_MARK = re.compile(r"^'(?=\s*[=+\-@])")
# A polygon in WKT is often longer than the module's own limit.
csv.field_size_limit(max(csv.field_size_limit(), 1 << 27))


class Record(NamedTuple):
    line: int
    fields: list[str]


def read_delimited(
    lines: Iterator[str], score: Callable[[list[str]], int]
) -> tuple[str, Iterator[Record]]:
    """The separator under which the first lines get the best `score`, and all the records."""
    sample = list(islice(lines, _SAMPLE_LINES))
    if declared := re.fullmatch(r'"?sep=([\t;|,])"?\s*', "".join(sample[:1]), re.I):
        return declared[1], _split_records(chain(["\n"], sample[1:], lines), declared[1])
    starts = [line[:_SAMPLE_CHARACTERS].rstrip() for line in sample]

    def total_score(separator: str) -> int:
        records = (_split_records([start], separator) for start in starts if separator in start)
        return sum(score(record.fields) for record in chain.from_iterable(records))

    separator = max(_SEPARATORS, key=total_score)
    separator = separator if total_score(separator) else ","
    return separator, _split_records(chain(sample, lines), separator)


def _split_records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    """The records that are not blank lines, each with the line on which it begins."""
    # The lines of the current record. A quoted field may span several.
    taken: list[str] = []

    def trimmed() -> Iterator[str]:
        for line in lines:
            line = line.strip(" \n" if separator == "\t" else " \t\n") + "\n"
            taken.append(line.replace("\t", " ") if separator == " " else line)
            yield taken[-1]

    number = 1
    try:
        for fields in csv.reader(trimmed(), delimiter=separator, skipinitialspace=True):
            if len(taken) > 1:
                # A stray quote would swallow the rows after it, which the strict reader notices.
                next(csv.reader(taken, delimiter=separator, skipinitialspace=True, strict=True))
            if "'" in "".join(taken):
                fields = [_FORMULA_MARK.sub("", field) for field in fields]
            if len(fields) > 1 or "".join(fields).strip():
                yield Record(number, fields)
            number += len(taken)
            taken.clear()
    except csv.Error:
        message = 'a quote is not closed (expected a second " at the end of its field)'
        raise InputError(message, line=number) from None


def _format_field(field: object) -> str:
    """A user's text is marked and quoted so that no spreadsheet runs any of it as a formula."""
    if not isinstance(field, str):
        return "" if field is None else str(field)
    is_risky = field.lstrip().startswith(("=", "+", "-", "@"))
    is_digits = is_risky and is_number(field) and any(character.isdigit() for character in field)
    text = f"'{field}" if is_risky and not is_digits else field
    # A spreadsheet may split at any of these, whatever the file's own separator is.
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def format_row(row: Iterable[object]) -> str:
    """One line of CSV."""
    return ",".join(map(_format_field, row)) + "\n"


@contextmanager
def csv_writer(paths: Iterable[str]) -> Iterator[Callable[[Iterable[object]], None]]:
    """A function that writes a row to each of `paths`. The files are saved whole or not at all."""
    with atomic_writes(paths) as streams:

        def write_row(row: Iterable[object]) -> None:
            line = format_row(row).encode()
            for stream in streams:
                stream.write(line)

        yield write_row
