"""Terrain drawn in characters: a maze, or a hill."""

from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from gridwalk.errors import InputError, quoted
from gridwalk.formats.letters import Row, check_width
from gridwalk.formats.puzzles import parse_hill
from gridwalk.formats.rasters.raster import Raster
from gridwalk.formats.text import read_grid_text, split_lines
from gridwalk.limits import check_size


def read(stream: BinaryIO, path: str) -> Raster:
    text = read_grid_text(stream)
    if "#" in text:
        return Raster(parse_maze(text, "#"), is_walls=True)
    hill = parse_hill(text)
    levels = np.frombuffer(hill.levels, np.uint8).reshape(hill.height, hill.width)
    return Raster(levels, cell_size=1.0)


def parse_maze(text: str, walls: str) -> NDArray[np.bool_]:
    """True where the character is one of `walls`."""
    if not isinstance(walls, str):
        raise InputError(f"walls is {quoted(walls)} (expected characters, such as '#')")
    rows = _rows(split_lines(text), walls)
    width = len(rows[0].cells)
    for row in rows:
        check_width(row, width, f"as in line {rows[0].line}")
    check_size(width, len(rows))
    wall_codes = [ord(wall) for wall in walls]
    blocked = np.empty((len(rows), width), bool)
    for y, row in enumerate(rows):
        codes = np.frombuffer(row.cells.encode("utf-32-le", "surrogatepass"), "<u4")
        blocked[y] = np.isin(codes, wall_codes)
    return blocked


def _rows(lines: list[str], walls: str) -> list[Row]:
    """Spaces may be cells here, so only those that cannot be are dropped."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    if not filled:
        raise InputError("it is empty (expected the rows of a maze)", line=1, column=1)
    typed = [Row(number, 0, line) for number, line in enumerate(lines, 1) if line]
    spaces_matter = " " in walls or set("".join(lines)) <= {*walls, " "}
    if (
        spaces_matter
        and typed[-1].line - typed[0].line == len(typed) - 1
        and len({len(row.cells) for row in typed}) == 1
        and (" " in walls or any(row.cells.endswith(" ") for row in typed))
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
