"""A sheet of an Excel workbook (`.xlsx`) as records of text, through openpyxl."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

from gridwalk.errors import InputError, import_extra
from gridwalk.formats.sheets import Record


def read_workbook(stream: BinaryIO, is_header: Callable[[list[str]], bool]) -> Iterator[Record]:
    """The one sheet that has the header, or else the first."""
    openpyxl = import_extra("openpyxl", "geo", "a workbook")
    sheets = {}
    try:
        for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
            # Some programs declare a sheet to be one cell large.
            sheet.reset_dimensions()
            rows = ([_as_text(value) for value in row] for row in sheet.iter_rows(values_only=True))
            sheets[sheet.title] = [Record(*pair) for pair in enumerate(rows, 1) if any(pair[1])]
    except MemoryError:
        raise
    except Exception as error:
        # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"it is cut off, broken or not a workbook: {error}") from None
    fitting = [
        title for title, records in sheets.items() if any(is_header(r.fields) for r in records)
    ]
    if len(fitting) > 1:
        raise InputError(
            f"the sheets {' and '.join(fitting)} each hold such a table (expected one)"
        )
    return iter(sheets[fitting[0]] if fitting else next(iter(sheets.values()), []))


def _as_text(value: object) -> str:
    text = "" if value is None else str(value)
    # A fourth decimal shows that the point of a number like 1.234 does not group thousands.
    return (
        f"{text}0" if isinstance(value, float) and text[-4:-3] == "." and "e" not in text else text
    )
