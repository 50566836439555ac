"""Terrain drawn in characters: a maze, a hill, or a digit for each cell."""

import re
from collections.abc import Iterator
from itertools import chain
from string import digits
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from gridwalk.arrays import Array
from gridwalk.errors import InputError, quoted
from gridwalk.formats.letters import Alphabet, Row, check_width, parse_letters
from gridwalk.formats.puzzles import parse_hill
from gridwalk.formats.rasters.csv_grid import read_numbers
from gridwalk.formats.rasters.raster import Raster, Request
from gridwalk.formats.text import as_lines, join_grid, read_chunks, split_lines
from gridwalk.limits import check_size

_DIGITS = Alphabet(digits, "digit", "0 to 9")
# A line with more than one # is a row of walls.
_COMMENT = re.compile(r"^[ \t]*#(?!N/A)[^#\n]*$", re.M)


def read(stream: BinaryIO, request: Request) -> Raster:
    """A `.txt` that is not an ESRI grid."""
    head = next(chunks := read_chunks(stream))
    if _has_numbers(head):
        return read_numbers(_without_comments(as_lines(chain([head], chunks))), request)
    text = join_grid(chain([head], chunks))
    if "#" in text:
        return Raster(walls := parse_maze(text, "#"), walls=walls)
    if text.lstrip()[:1].isdigit():
        grid = parse_letters(text, _DIGITS)
        values = np.frombuffer(grid.codes, np.uint8).reshape(grid.height, grid.width)
        return Raster(values, cell_size=1.0)
    hill = parse_hill(text)
    levels = np.frombuffer(hill.levels, np.uint8).reshape(hill.height, hill.width)
    return Raster(levels, cell_size=1.0)


def _has_numbers(head: str) -> bool:
    """Whether the rows are numbers with something between them, perhaps among comments."""
    body = _COMMENT.sub("", head)
    has_walls = re.search(r"#(?!N/A)", body)
    return not has_walls and bool(re.search(r'[0-9]"?([ \t,;|]+"?[-+.]?[0-9]|\.[0-9])', body))


def _without_comments(lines: Iterator[str]) -> Iterator[str]:
    """Comments become blank lines, but for those above the numbers that may be a header."""
    is_above = True
    for line in lines:
        if not _COMMENT.match(line):
            is_above = is_above and not line.strip()
            yield line
        else:
            yield line if is_above and re.match(r"\s*# +[^\W\d]", line) else "\n"


def parse_maze(text: str, walls: str) -> NDArray[np.bool_]:
    """True where the character is one of `walls`."""
    return are_among(parse_characters(text, walls), walls)


def parse_characters(text: str, walls: str) -> Array:
    """A maze's characters, as their code points."""
    if not isinstance(walls, str):
        raise InputError(f"walls is {quoted(walls)} (expected characters, such as '#')")
    if (bare := _bare_rectangle(text)) is not None:
        return bare
    rows = _rows(split_lines(text), walls)
    width = len(rows[0].cells)
    for row in rows:
        check_width(row, width, f"as in line {rows[0].line}")
    check_size(width, len(rows))
    return code_points("".join([row.cells for row in rows])).reshape(len(rows), width)


def _bare_rectangle(text: object) -> Array | None:
    """Most texts have nothing to drop or to fill, and are read without splitting their lines."""
    if not isinstance(text, str) or not text.isascii() or (width := text.find("\n")) < 1:
        return None
    codes = code_points(text if text.endswith("\n") else text + "\n")
    height, spare = divmod(len(codes), width + 1)
    if (
        spare
        or np.count_nonzero(codes <= ord(" ")) != height
        or text[width :: width + 1].strip("\n")
    ):
        return None
    check_size(width, height)
    return codes.reshape(height, width + 1)[:, :width]


def code_points(text: str) -> Array:
    if text.isascii():
        return np.frombuffer(text.encode(), np.uint8)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def are_among(codes: Array, characters: str) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = codes == (ord(characters[0]) if characters else -1)
    for character in characters[1:]:
        found |= codes == ord(character)
    return found


def _rows(lines: list[str], walls: str) -> list[Row]:
    """Spaces may be cells here, so only those that cannot be are dropped."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    if not filled:
        raise InputError("it is empty (expected the rows of a maze)", line=1, column=1)
    typed = [Row(number, 0, line) for number, line in enumerate(lines, 1) if line]
    if (
        typed[-1].line - typed[0].line == len(typed) - 1
        and len({len(row.cells) for row in typed}) == 1
        and (" " in walls or _ends_with_floor(typed, walls))
    ):
        return typed

    margins = [lines[index][: -len(lines[index].lstrip())] for index in filled]
    indent = min(map(len, margins))
    rows = [
        Row(index + 1, indent, lines[index][indent:].rstrip())
        for index in range(filled[0], filled[-1] + 1)
    ]
    if any(" " in row.cells for row in rows):
        # Editors trim the spaces at the end of a row.
        width = max(len(row.cells) for row in rows)
        check_size(width, len(rows))
        return [row._replace(cells=row.cells.ljust(width)) for row in rows]
    return rows


def _ends_with_floor(rows: list[Row], walls: str) -> bool:
    """Whether a row ends with a space, in a maze whose only floor is spaces."""
    return any(row.cells.endswith(" ") for row in rows) and not any(
        row.cells.strip(walls + " ") for row in rows
    )
