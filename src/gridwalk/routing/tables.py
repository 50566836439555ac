"""Tables of route queries, and of the routes that answer them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from gridwalk.errors import InputError, prefix_errors
from gridwalk.geo.coordinates import Coordinates, Pair
from gridwalk.io import inputs
from gridwalk.io.files import STANDARD_INPUT, suffix_of
from gridwalk.io.table.points import QUERY_COLUMNS, coordinates_of, read_queries
from gridwalk.io.table.tables import TableRow, distinct_names
from gridwalk.io.write import as_frame
from gridwalk.routing.route import Route
from gridwalk.routing.router import Router
from gridwalk.terrain.terrain import Terrain

# A GeoPackage keeps these column names for itself, and saving adds the last.
_RESERVED_COLUMNS = ("fid", "geom", "geometry", "", "unit")
_ANSWER_COLUMNS = ("status", "cost", "steps", "unit")
_POSITION_COLUMNS = ("from_lon", "from_lat", "to_lon", "to_lat")


class Queries:
    """A table of starts and goals, which is read as it is answered."""

    def __init__(
        self, stream: BinaryIO, given: inputs.File, usual: Coordinates, terrain: Terrain
    ) -> None:
        self._path, self._terrain = given.value, terrain
        with prefix_errors(self._path):
            self._table = read_queries(stream, self._path, given.selector, usual.placement[:2])
            sample: list[Pair] = []
            for row in self._table.rows:
                with suppress(InputError):
                    sample += self._pairs(row)
            self._coordinates = coordinates_of(self._table, given.selector, usual, sample)
        self._has_positions = self._coordinates.kind == "cell" and bool(
            usual.placement.lonlat(0, 0)
        )
        self.answer_columns = (*_ANSWER_COLUMNS, *_POSITION_COLUMNS * self._has_positions)
        self.columns = distinct_names(self._table.columns, self.answer_columns)

    def answer(self, row: TableRow, route: Route | None, unit: str) -> list[Any]:
        """A row's own fields, followed by its `answer_columns`."""
        if row.fault:
            return [*row.fields, "invalid", *[None] * (len(self.answer_columns) - 1)]
        answer = ["ok", route.cost, route.steps] if route else ["no route", None, None]
        positions: list[Any] = []
        if self._has_positions:
            found = self._coordinates.placement.lonlat(*zip(*self._pairs(row), strict=True))
            positions = np.transpose(list(found.values())).ravel().tolist() or [None] * 4
        return [*row.fields, *answer, unit, *positions]

    def estimate_count(self) -> int | None:
        """About how many there are, for a progress bar."""
        is_text = suffix_of(self._path) in (".csv", ".tsv", ".txt", ".scen")
        if self._path is STANDARD_INPUT or not is_text or not os.path.isfile(self._path):
            return None
        with open(self._path, "rb") as stream:
            return sum(1 for _ in stream) - 1

    def __iter__(self) -> Iterator[tuple[TableRow, tuple[Any, Any]]]:
        """Each row, with its start and goal. A row with a fault has no places."""
        with prefix_errors(self._path):
            for row in chain(self._table.rows, self._table.more_rows):
                try:
                    start, goal = (self._coordinates.locate(*pair) for pair in self._pairs(row))
                    yield row, self._places(row) or (start, goal)
                except InputError as error:
                    yield row._replace(fault=str(error)), ((), ())

    def _places(self, row: TableRow) -> tuple[Any, ...]:
        """Among lines, a row's ends keep their positions. Elsewhere cells are quicker."""
        if self._coordinates.kind == "cell" or not self._terrain._grid.has_lines:
            return ()
        name, pairs = f"line {row.line}", self._pairs(row)
        return tuple(self._terrain._places([pair], name, self._coordinates) for pair in pairs)

    def _pairs(self, row: TableRow) -> list[Pair]:
        x0, y0, x1, y1 = (self._table.number(row, column) for column in QUERY_COLUMNS)
        return [(x0, y0), (x1, y1)]


def routes_table(
    router: Router, columns: list[str], rows: Sequence[Sequence[Any]], routes: Sequence[Route]
) -> Any:
    """A GeoDataFrame with a row and a line for each route."""
    names = distinct_names(columns, _RESERVED_COLUMNS)
    values = {name: [row[index] for row in rows] for index, name in enumerate(names)}
    table = as_frame(values, (route.geometry for route in routes), router.terrain._grid)
    table.attrs["unit"] = router.unit
    return table
