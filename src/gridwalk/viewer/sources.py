"""The page's sources, as places for a search and as a flag for its command."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from gridwalk.arrays import to_cells
from gridwalk.geo.coordinates import Coordinates, Pair
from gridwalk.geo.crs import WGS84
from gridwalk.geometry import Point, point_of
from gridwalk.io.table.delimited import csv_writer
from gridwalk.io.write import save_array
from gridwalk.places.cells import PlaceSet
from gridwalk.terrain.grid import Grid
from gridwalk.viewer.commands import Attachment, attach
from gridwalk.viewer.messages import Source

# More sources than this are put in a file, and not in the command.
_MOST_LISTED = 12


class Sources:
    """Turns the page's sources into places. Those from the command line keep their names."""

    def __init__(
        self, given: PlaceSet | None, words: Any, grid: Grid, coordinates: Coordinates
    ) -> None:
        """`words` are the values of the flag that gave the places."""
        self._given = given
        self._words = words
        self._grid = grid
        self._coordinates = coordinates
        self._cells = given.groups() if given else []
        self._names = [
            given.names[n] if given and given.names else None for n in range(len(self._cells))
        ]
        width = grid.placement.width
        self.initial = tuple(
            Source(point_of(cells[len(cells) // 2], width), number, number, str(number))
            for number, cells in enumerate(self._cells)
            if cells
        )
        self._unmoved = {(source.point, source.given) for source in self.initial}

    def describe(self) -> list[dict[str, Any]]:
        """The name of each given place, and whether it is an area, which cannot be dragged."""
        return [
            {"name": name, "isArea": len(cells) > 1}
            for name, cells in zip(self._names, self._cells, strict=True)
        ]

    def places(self, sources: Sequence[Source]) -> PlaceSet:
        if self._given is not None and sources == self.initial:
            return self._given
        groups = list(map(self._cells_of, sources))
        sizes = np.array(list(map(len, groups)))
        numbers, total = [source.number for source in sources], sources[-1].number + 1
        are_points, positions = np.ones(total, bool), np.full((total, 2), np.nan)
        are_points[numbers] = sizes == 1
        labels = list(map(str, range(total)))
        for source in sources:
            labels[source.number] = str(tuple(source.point))
        # The page searches from the very positions that its command gives.
        coordinates, pairs = self._pairs(sources)
        if sizes.max() > 1:
            positions[numbers] = np.add([source.point for source in sources], 0.5)
        elif coordinates.kind != "cell":
            positions[numbers] = coordinates.on_grid(pairs)
        cells, owners = to_cells(np.concatenate(groups)), np.repeat(numbers, sizes)
        names = self._all_names(sources)
        places = PlaceSet("sources", cells, total, owners, names, labels, are_points)
        return places._replace(
            positions=None if np.isnan(positions).all() else positions,
            is_vacant=~np.isin(range(total), numbers),
        )

    def _all_names(self, sources: Sequence[Source]) -> list[str | None]:
        """A name for each number. Those of the sources that were removed have none."""
        names = {each.number: self._names[each.given] for each in sources if each.given is not None}
        return list(map(names.get, range(sources[-1].number + 1)))

    def _is_table(self, sources: Sequence[Source]) -> bool:
        names = self._all_names(sources)
        is_short_list = len(names) == len(sources) <= _MOST_LISTED and not any(names)
        return not is_short_list or any(map(self._has_position, sources))

    def _has_position(self, source: Source) -> bool:
        """Among lines, a place that has not been moved stays where it is within its cell."""
        given, grid = self._given, self._grid
        if not (grid.has_lines and grid.placement.crs and given and given.positions is not None):
            return False
        is_unmoved = (source.point, source.given) in self._unmoved
        return is_unmoved and not np.isnan(given.positions[source.given, 0])

    def _pairs(self, sources: Sequence[Source]) -> tuple[Coordinates, list[Pair]]:
        coordinates, placement = self._coordinates, self._grid.placement
        if (
            self._given
            and self._given.positions is not None
            and any(map(self._has_position, sources))
        ):
            known = self._given.positions - 0.5
            points = [
                known[each.given] if self._has_position(each) else each.point for each in sources
            ]
            xs, ys = np.array(points, float).T
            longitudes, latitudes = placement.positions(xs, ys, WGS84)
            pairs = list(zip(longitudes.tolist(), latitudes.tolist(), strict=True))
            return Coordinates(placement, "", "lonlat"), pairs
        if self._is_table(sources):
            coordinates = coordinates.for_table(False, None, ())
        return coordinates, [coordinates.pair_of(source.point) for source in sources]

    def as_flag(self, sources: Sequence[Source], has_map: bool) -> tuple[Any, list[Attachment]]:
        """The values of `--from`, and the file that they name. A character needs the user's MAP."""
        has_character = any(isinstance(word, str) and len(word) == 1 for word in self._words)
        if sources == self.initial and (has_map or not has_character):
            return self._words, []
        key = self._words, sources
        if any(len(self._cells_of(source)) > 1 for source in sources):
            suffix = ".npy" if self._grid.placement.transform is None else ".tif"
            file = attach("sources", suffix, key, lambda path: self._save_raster(path, sources))
        elif self._is_table(sources):
            file = attach("sources", ".csv", key, lambda path: self._save_table(path, sources))
        else:
            return tuple(self._pairs(sources)[1]), []
        return (file.name,), [file]

    def _cells_of(self, source: Source) -> Sequence[int]:
        if source.given is not None and len(self._cells[source.given]) > 1:
            return self._cells[source.given]
        return [source.point.y * self._grid.placement.width + source.point.x]

    def _save_table(self, path: str, sources: Sequence[Source]) -> None:
        coordinates, pairs = self._pairs(sources)
        with csv_writer([path]) as write_row:
            write_row(
                ("name", "lon", "lat") if coordinates.kind == "lonlat" else ("name", "x", "y")
            )
            # A row with no position keeps the numbers of those below it.
            found = dict(zip((source.number for source in sources), pairs, strict=True))
            for number, name in enumerate(self._all_names(sources)):
                write_row((name, *found.get(number, "--")))

    def _save_raster(self, path: str, sources: Sequence[Source]) -> None:
        numbers = np.zeros(self._grid.placement.whole.shape, np.int32)
        # The first source in a cell keeps it, as in a field.
        usable = (number for number in count(1) if number != self._grid.nodata)
        for number, source in reversed(list(zip(usable, sources, strict=False))):
            numbers.put(self._cells_of(source), number)
        save_array(path, numbers, self._grid)


def first_open(places: PlaceSet, grid: Grid) -> Point:
    """One cell that stands for some places."""
    return point_of(places.cells[int(grid.blocked_at(places.cells).argmin())], grid.placement.width)
