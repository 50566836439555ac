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


class Landscape(NamedTuple):
    blocked: Array
    heights: Array | None
    friction: Array | None
    cell_width: float
    cell_height: float


class Profile(NamedTuple):
    # Metres from the start.
    distances: Array
    heights: Array


class Line(NamedTuple):
    xs: Array
    ys: Array
    profile: Profile | None = None


class Costs(NamedTuple):
    values: Array
    unit: str
    # The sources.
    xs: Array
    ys: Array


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
