"""What there is to draw, as plain arrays indexed [y, x]."""

from collections.abc import Sequence
from typing import NamedTuple

from gridwalk.arrays import Array, Bytes
from gridwalk.geometry import Beam

PICTURE_SUFFIXES = (".png", ".gif")
SPREAD_FRAMES = 48
# Headings as steps, in the order of the bits of `Light.arrivals`.
STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1))


class Light(NamedTuple):
    # Places in geometry.TILES.
    tiles: Bytes
    # Bit h is set where light arrives with heading h.
    arrivals: Bytes
    start: Beam | None = None
    # For the left side, the right side, the top and the bottom.
    entry_counts: Sequence[int] | None = None


class Frame(NamedTuple):
    """A map's coordinates. Without a place they are cells, whose centres are whole numbers."""

    # From a column and a row, counted from the outer corner, in rasterio's order.
    transform: tuple[float, ...] = (1, 0, -0.5, 0, 1, -0.5)
    # "cells", "map" or "degrees".
    kind: str = "cells"
    system: str | None = None
    has_metres: bool = False

    def moved(self, left: float, top: float, step: float = 1) -> "Frame":
        """For the grid that begins at this cell, and has one cell for each `step` of these."""
        a, b, c, d, e, f = self.transform
        return self._replace(
            transform=(
                a * step,
                b * step,
                c + a * left + b * top,
                d * step,
                e * step,
                f + d * left + e * top,
            )
        )


class Landscape(NamedTuple):
    blocked: Array
    heights: Array | None = None
    # In metres.
    cell_width: float = 1
    cell_height: float = 1
    frame: Frame = Frame()
    # Friction or toll that varies, and its name. With `flat_speed`, that over it is shown instead.
    surface: Array | None = None
    surface_name: str = ""
    flat_speed: float | None = None
    roads: Array | None = None
    # A character or a number for each cell, to be written where there is room.
    letters: Array | None = None


class Profile(NamedTuple):
    # Metres from the start.
    distances: Array
    heights: Array


class Line(NamedTuple):
    xs: Array
    ys: Array
    profile: Profile | None = None
    # The step and the label of the start, of each stop and of the goal, if they have labels.
    stops: tuple[tuple[int, str], ...] = ()
    # How much of it is drawn between its ends.
    share: float = 1


class Costs(NamedTuple):
    values: Array
    unit: str
    # The chosen isochrones.
    levels: Sequence[float] = ()


class Spots(NamedTuple):
    """The cells of some places. A place of several cells is an area."""

    xs: Array
    ys: Array
    owners: Array
    names: Sequence[str | None] | None = None


class Map(NamedTuple):
    landscape: Landscape
    title: str = ""
    line: Line | None = None
    costs: Costs | None = None
    spots: Spots | None = None
    # The cost of the cheapest route through each cell.
    corridor: Array | None = None
    network: Sequence[Line] = ()


def lit_sides(tile: str, arrivals: int) -> set[tuple[int, int]]:
    """The sides of a tile through which light passes, each as a step from its centre."""
    sides = set()
    for dx, dy in (step for bit, step in enumerate(STEPS) if arrivals >> bit & 1):
        sides.add((-dx, -dy))
        if (tile == "|" and dx) or (tile == "-" and dy):
            sides |= {(dy, dx), (-dy, -dx)}
        else:
            sides.add({"/": (-dy, -dx), "\\": (dy, dx)}.get(tile, (dx, dy)))
    return sides
