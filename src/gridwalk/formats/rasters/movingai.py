"""Moving AI `.map` files."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from gridwalk.errors import InputError, quoted
from gridwalk.formats.letters import Alphabet, encode_rows, split_rows
from gridwalk.formats.numbers import parse_count
from gridwalk.formats.rasters.raster import Raster, Request
from gridwalk.formats.text import join_grid, read_lines
from gridwalk.limits import check_size

_OPEN, _BLOCKED = ".GS", "@OTW"
_GROUND = Alphabet(_OPEN + _BLOCKED, "kind of ground", " ".join(_OPEN + _BLOCKED))


def read(stream: BinaryIO, request: Request) -> Raster:
    lines = read_lines(stream)
    width, height, header_lines = _read_header(lines)
    check_size(width, height)
    rows = split_rows(join_grid(lines), header_lines + 1)
    grid = encode_rows(rows, _GROUND, width, "as the header says")
    if len(rows) != height:
        line = rows[min(height, len(rows) - 1)].line if rows else header_lines
        raise InputError(
            f"the map has {len(rows)} rows (expected {height}, as the header says)", line=line
        )
    codes = np.frombuffer(grid.codes, np.uint8).reshape(height, width)
    walls = codes >= len(_OPEN)
    return Raster(walls, walls=walls)


def _read_header(lines: Iterator[str]) -> tuple[int, int, int]:
    size: dict[str, int] = {}
    number = 1
    for number, line in enumerate(lines, 1):
        match line.lower().split():
            case [] | ["type", _]:
                pass
            case [("width" | "height") as key, value] if key not in size:
                size[key] = parse_count(value, key, number)
            case ["map"] if len(size) == 2:
                return size["width"], size["height"], number
            case _:
                raise InputError(
                    f"{quoted(line.strip())} is out of place "
                    "(expected 'type octile', 'height H', 'width W', then 'map')",
                    line=number,
                )
    raise InputError("the file ends in its header (expected 'map' and the rows)", line=number)
