"""Places on the command line: typed positions, tables of points, and vector files."""

from collections.abc import Sequence

import numpy as np

from gridwalk.cli.inputs import Place, display_name, opened
from gridwalk.errors import InputError, at_line, prefix_errors
from gridwalk.formats.tables import NAME_COLUMNS, POINT_COLUMNS, Table, read_table
from gridwalk.formats.vectors.reading import is_vector
from gridwalk.geo.crs import WGS84
from gridwalk.geometry import Point, as_point, fits
from gridwalk.limits import max_cells, over_limit
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.place_sets import PlaceSet, join_places, read_places
from gridwalk.terrain.places import cell_type, from_numbers


class Coordinates:
    """What a pair of numbers means on one grid: a `--coords` choice."""

    def __init__(self, grid: Grid, name: str, kind: str, purpose: str) -> None:
        self._grid, self._name, self._kind = grid, name, kind
        self._crs = WGS84 if kind in ("lonlat", "latlon") else None
        if kind != "cell":
            with prefix_errors(name):
                grid.placement.check_positions(self._crs, purpose)

    def of_table(self, table: Table) -> "Coordinates":
        """A table's columns have names and no order, and those for longitude cannot hold cells."""
        if self._kind == "latlon" or (table.is_lonlat and self._kind == "cell"):
            return Coordinates(
                self._grid, self._name, "lonlat", "a table of longitudes and latitudes"
            )
        return self

    def cell(self, x: float, y: float) -> Point:
        placement = self._grid.placement
        if self._kind != "cell":
            return placement.locate(x, y, self._crs, is_swapped=self._kind == "latlon")
        try:
            return as_point((x, y), *placement[:2])
        except InputError as error:
            if placement.transform is None or fits(y, x, *placement[:2]):
                raise
            raise InputError(
                f"{error}; for positions, use --coords lonlat, latlon or map"
            ) from None

    def show(self, point: Point) -> str:
        """A cell as the user would give it."""
        if self._kind == "cell":
            return str(tuple(point))
        [x], [y] = self._grid.placement.positions([point.x], [point.y], self._crs)
        if self._crs is None:
            return _as_given(x, y)
        return f"({y:.5f}, {x:.5f})" if self._kind == "latlon" else f"({x:.5f}, {y:.5f})"

    def places(self, flag: str, given: Sequence[Place], is_matrix: bool = False) -> PlaceSet:
        """All that a flag has named, in order."""
        parts = []
        for place in given:
            if not isinstance(place, str):
                with prefix_errors(f"{self._name}: {flag}"):
                    parts.append(
                        self._as_set(
                            f"{self._name}: {flag}", [self.cell(*place)], [_as_given(*place)]
                        )
                    )
            elif is_vector(place):
                parts.append(read_places(place, self._grid, flag, may_share=is_matrix))
            else:
                with opened(place) as stream, prefix_errors(name := display_name(place)):
                    table = read_table(stream, POINT_COLUMNS, place)
                    parts.append(self._from_table(table, name, is_matrix))
        return join_places(flag, parts, self._grid.placement.width)

    def _from_table(self, table: Table, name: str, is_matrix: bool) -> PlaceSet:
        coordinates, rows = self.of_table(table), []
        for row in table.rows:
            rows.append(row)
            if len(rows) ** (1 + is_matrix) > max_cells():
                raise over_limit(
                    f"a {'matrix' if is_matrix else 'table'} of {len(rows):,} points", row.line
                )
            table.learn(row, "x", "y")
        if not rows:
            raise InputError("there are no points (expected rows of x and y)", line=2)
        cells, labels = [], []
        for row in rows:
            with at_line(row.line):
                position = table.number(row, "x"), table.number(row, "y")
                cells.append(coordinates.cell(*position))
                labels.append(_as_given(*position))
        return self._as_set(name, cells, labels)._replace(
            names=[table.optional(row, *NAME_COLUMNS) for row in rows]
        )

    def _as_set(self, origin: str, cells: list[Point], labels: list[str]) -> PlaceSet:
        numbers = np.array(cells, np.int64) @ (1, self._grid.placement.width)
        return PlaceSet(
            origin,
            from_numbers(numbers, cell_type(*self._grid.placement[:2])),
            len(cells),
            labels=labels,
        )


def _as_given(x: float, y: float) -> str:
    return f"({x:.10g}, {y:.10g})"
