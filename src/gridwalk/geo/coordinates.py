"""What a pair of numbers means on a grid: a cell, or a position in one of several systems."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from gridwalk.arrays import Floats
from gridwalk.errors import USES_FLAG_NAMES, InputError, prefix_errors
from gridwalk.geo.crs import WGS84
from gridwalk.geo.placement import Placement
from gridwalk.geometry import Point, as_point, is_cell

Pair = tuple[float, float]
KINDS = ("cell", "lonlat", "latlon", "map")
# A printed position lies within this share of a cell from the cell's centre.
_NEAR_CENTRE = 0.25


class Coordinates:
    """What a pair of numbers means on one grid. `kind` is a choice of `--coords`.

    With None it is "cell", until `fitted_to` or `for_table` has seen the pairs. Positions are in
    `crs`, if that is given. Messages call the grid `name`, and say that `purpose` needs it to be
    georeferenced.
    """

    def __init__(
        self,
        placement: Placement,
        name: str,
        kind: str | None = "cell",
        purpose: str = "",
        crs: str | None = None,
    ) -> None:
        self.placement = placement
        self._name = name
        self.given_kind = kind
        self.kind = kind or "cell"
        self.crs = WGS84 if kind in ("lonlat", "latlon") else crs
        if self.kind != "cell":
            with prefix_errors(name):
                placement.check_positions(self.crs, purpose)

    def fitted_to(self, pairs: Sequence[Pair], kinds: Sequence[str] = KINDS) -> "Coordinates":
        """If no kind was given, take the one that puts the most of these pairs on the map."""
        if self.given_kind is not None or self.placement.crs is None or not len(pairs):
            return self
        readings, cells = {}, {}
        for kind in kinds:
            # A local system has no longitude and latitude.
            with suppress(InputError):
                readings[kind] = Coordinates(self.placement, self._name, kind)
                cells[kind] = np.floor(readings[kind].on_grid(pairs))
        counts = {kind: np.isfinite(found).sum() for kind, found in cells.items()}
        best, *rivals = (kind for kind in counts if counts[kind] == max(counts.values()))
        rivals = [k for k in rivals if not np.array_equal(cells[k], cells[best], equal_nan=True)]
        if rivals:
            flags = " or ".join(f"--coords {kind}" for kind in (best, *rivals))
            raise InputError(
                f"{format_pair(*pairs[0])} can be read in several ways that all fit the map "
                f"(expected {flags})"
            )
        if not counts[best] and (np.mod(pairs, 1) > 0).any():
            # Nothing fits. The likeliest kind gives the most helpful error.
            is_degrees = np.abs(pairs).max() <= 360 and "lonlat" in readings
            best = "lonlat" if is_degrees else "map"
        readings[best].given_kind = None
        return readings[best]

    def for_table(self, is_lonlat: bool, crs: str | None, pairs: Sequence[Pair]) -> "Coordinates":
        """A table's columns have no order, and those named for longitude cannot hold cells."""
        if crs is not None:
            return Coordinates(self.placement, self._name, "map", "a table with a crs", crs)
        if self.given_kind == "latlon" or (is_lonlat and self.given_kind in ("cell", None)):
            purpose = "a table of longitudes and latitudes"
            return Coordinates(self.placement, self._name, "lonlat", purpose)
        return self.fitted_to(pairs, ("cell", "lonlat", "map"))

    def on_grid(self, pairs: Sequence[Pair] | Floats) -> Floats:
        """Each pair's column and row with their fractions, or NaN if it is not on the grid."""
        numbers = np.array(pairs, np.float64).reshape(-1, 2)
        if self.kind != "cell":
            order = -1 if self.kind == "latlon" else 1
            return self.placement.on_grid(numbers[:, ::order], self.crs)
        fits = (numbers >= 0) & (numbers < self.placement[:2]) & (numbers == np.floor(numbers))
        return np.where(fits.all(axis=1, keepdims=True), numbers + 0.5, np.nan)

    def locate(self, x: float, y: float) -> Point:
        placement = self.placement
        if self.kind != "cell":
            return placement.locate(x, y, self.crs, is_swapped=self.kind == "latlon")
        try:
            return as_point((x, y), placement.width, placement.height)
        except InputError as error:
            if placement.transform is None or is_cell(y, x, placement.width, placement.height):
                raise
            advice = 'a selector such as "|crs=EPSG:4326"'
            if USES_FLAG_NAMES.get():
                advice = "--coords lonlat, latlon or map"
            raise InputError(f"{error}; for positions, use {advice}") from None

    def pair_of(self, point: Point) -> tuple[float, float]:
        """Two short numbers for a position near the centre of a cell."""
        if self.kind == "cell":
            return point.x, point.y
        [x], [y] = self.placement.positions([point.x], [point.y], self.crs)
        first, second = (float(y), float(x)) if self.kind == "latlon" else (float(x), float(y))
        for digits in range(12):
            # Adding zero turns -0 into 0.
            pair = round(first, digits) + 0, round(second, digits) + 0
            if (np.abs(self.on_grid([pair]) - 0.5 - point) < _NEAR_CENTRE).all():
                return pair
        return first, second


def format_pair(x: float, y: float) -> str:
    return f"({x:.10g}, {y:.10g})"
