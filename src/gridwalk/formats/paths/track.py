"""What writers of routes take."""

from datetime import datetime
from typing import Any, NamedTuple

from gridwalk.arrays import Array
from gridwalk.geo.crs import WGS84
from gridwalk.geo.placement import Placement

# Longitude, in [-180, 180), and latitude.
Position = tuple[float, float]


class Track(NamedTuple):
    placement: Placement
    xs: Array
    ys: Array
    heights: list[float] | None
    # The running cost at each point.
    costs: list[float]
    # The figures of the whole route, by name.
    totals: dict[str, Any]
    # The step and the label of the start, of each stop and of the goal, if they have labels.
    stops: tuple[tuple[int, str], ...] = ()
    # The costs are seconds from then.
    start_time: datetime | None = None

    def positions(self) -> list[Position]:
        east, north = self.placement.positions(self.xs, self.ys, WGS84)
        return list(zip(east.tolist(), north.tolist(), strict=True))

    def points(self) -> list[tuple[int, int]]:
        return list(zip(self.xs.tolist(), self.ys.tolist(), strict=True))
