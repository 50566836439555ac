"""Workbooks, Parquet files and DataFrames as records of text, as their owner sees them."""

import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, BinaryIO
from xml.etree import ElementTree

from gridwalk.errors import GridwalkError, InputError, LimitError, import_extra, one_line
from gridwalk.humanize import int_if_whole
from gridwalk.io.selectors import require_title
from gridwalk.io.table.delimited import Record
from gridwalk.io.table.numbers import StoredNumber

# This stands for a formula that the program which saved the workbook did not calculate.
UNSAVED_FORMULA = "#NO SAVED VALUE"
# calamine holds the whole rectangle around a sheet's values, however few they are.
_MAX_SHEET_CELLS = 50_000_000
# Some text for each of a few cells, by row and column from 0.
_Texts = dict[tuple[int, int], str]


class RepeatedNumber(StoredNumber):
    """A number in the second or a later row of merged cells."""


def read_sheets(stream: BinaryIO, suffix: str, title: str | None) -> dict[str, list[Record]]:
    """The records of the sheet with this title, or else of each sheet that is not hidden."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(stream)
        sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        if title is None:
            visible = calamine.SheetVisibleEnum.Visible
            names = [sheet.name for sheet in sheets if sheet.visible == visible] or names
        else:
            names = [names[require_title(names, title, "sheet")]]
        faults = {name: _faulty_cells(stream, name) for name in names}
        # calamine reads no merged cells from an .ods.
        load = partial(book.get_sheet_by_name, load_merged_cells=suffix != ".ods")
        return {name: _read_sheet(load(name), faults[name], suffix != ".ods") for name in names}
    except (MemoryError, KeyboardInterrupt, GridwalkError):
        raise
    except BaseException as error:
        # A panic in calamine's Rust code is no Exception.
        raise InputError(f"it is cut off, broken or not a workbook: {one_line(error)}") from None


def _read_sheet(sheet: Any, faults: _Texts, has_merged: bool) -> list[Record]:
    rows = [list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False)]

    def put(y: int, x: int, text: str) -> None:
        rows.extend([] for _ in range(y + 1 - len(rows)))
        rows[y] += [""] * (x + 1 - len(rows[y]))
        rows[y][x] = text

    for (y, x), text in faults.items():
        put(y, x, text)
    for (top, x), (bottom, _) in sheet.merged_cell_ranges if has_merged else ():
        if top < len(rows) and x < len(rows[top]):
            text = rows[top][x]
            for y in range(top + 1, min(bottom + 1, len(rows))):
                put(y, x, RepeatedNumber(text) if isinstance(text, StoredNumber) else text)
    return [Record(line, row) for line, row in enumerate(rows, 1) if any(row)]


def _faulty_cells(stream: BinaryIO, name: str) -> _Texts:
    """The errors, and the formulas with no value, in an .xlsx. calamine gives both as empty."""
    faults = {}
    y = x = -1
    height = width = 0
    for element, placeholder in _sheet_elements(stream, name):
        tag, place = element.tag.rpartition("}")[2], element.get("r")
        if tag == "row":
            y, x = int(place or y + 2) - 1, -1
            for cell in element:
                letters = re.sub(r"\d", "", cell.get("r", "")).upper()
                x = sum((ord(c) - 64) * 26**n for n, c in enumerate(letters[::-1])) or x + 2
                x -= 1
                if len(cell):
                    height, width = max(height, y + 1), max(width, x + 1)
                    value, kind = cell.findtext("{*}v"), cell.get("t")
                    # A formula that gave empty text has the type "str".
                    has_no_value = (not value or value == placeholder) and kind != "str"
                    if has_no_value and cell.find("{*}f") is not None:
                        faults[y, x] = UNSAVED_FORMULA
                    elif kind == "e":
                        faults[y, x] = value or UNSAVED_FORMULA
            element.clear()
    if height * width > _MAX_SHEET_CELLS:
        raise LimitError(
            f"the sheet {name} has values as far as row {height:,} and column {width:,} "
            f"(expected at most {_MAX_SHEET_CELLS:,} cells; delete the stray ones)"
        )
    return faults


def _sheet_elements(stream: BinaryIO, name: str) -> Iterator[tuple[ElementTree.Element, str]]:
    """The XML of an .xlsx sheet, with the text that a formula has there in place of a value."""
    archive = zipfile.ZipFile(stream) if zipfile.is_zipfile(stream) else None
    if archive is None or "xl/workbook.xml" not in archive.namelist():
        return
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    # XlsxWriter saves each formula as 0, and sets this so that a spreadsheet calculates it.
    placeholder = "" if book.find("{*}calcPr[@fullCalcOnLoad='1']") is None else "0"
    sheet = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    with archive.open(posixpath.normpath(posixpath.join("/xl", target))[1:]) as source:
        yield from ((element, placeholder) for _, element in ElementTree.iterparse(source))


def read_parquet(stream: BinaryIO) -> Iterator[Record]:
    pyarrow = import_extra("pyarrow", "geo", "a Parquet file")
    try:
        table = import_extra("pyarrow.parquet", "geo", "a Parquet file").ParquetFile(stream).read()
        columns = [column.to_pylist() for column in table.columns]
    except (pyarrow.ArrowException, OSError, OverflowError) as error:
        raise InputError(f"it is cut off, broken or not Parquet: {one_line(error)}") from None
    return _records(table.column_names, zip(*columns, strict=True))


def frame_records(frame: Any) -> Iterator[Record]:
    """A DataFrame's rows, numbered as the lines of a CSV file would be."""
    return _records(frame.columns, frame.astype(object).where(frame.notna(), None).to_numpy())


def _records(titles: Iterable[object], rows: Iterable[Iterable[object]]) -> Iterator[Record]:
    yield Record(1, list(map(str, titles)))
    for line, row in enumerate(rows, 2):
        yield Record(line, list(map(_as_text, row)))


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return StoredNumber(int_if_whole(value))
    if type(value) is int:
        return StoredNumber(value)
    return "" if value is None else str(value)
