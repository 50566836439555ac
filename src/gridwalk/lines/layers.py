"""The lines in one window of a terrain."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array, Floats, Mask
from gridwalk.geo.window import Window
from gridwalk.lines.roads import Roads
from gridwalk.lines.segments import Segments

_WATER = re.compile(
    "(?<![a-z])((river|stream|water|lake|canal|flood|reservoir|ocean|wetland|swamp|sea|r[ií]o|eaux?"
    "|lac|lago|[aá]gua|rivi[eè]re|fleuve)s?(?![a-z])|hydro|water(way|bod|course)|flood)",
    re.I,
)


def names_water(names: Sequence[str]) -> bool:
    """Whether a map should draw the layers or classes of these names as water."""
    return bool(names) and all(map(_WATER.search, names))


class Barrier(NamedTuple):
    """The segments of one layer, with what a legend calls it."""

    name: str
    rows: Floats
    is_water: bool = False


class Closures(NamedTuple):
    """What closes the roads as well as the ground."""

    barriers: tuple[Barrier, ...]
    # Shapely polygons, in pixel coordinates.
    areas: list[Any]
    # The cells that are closed as a whole, and those of which at least the ground is.
    cells: Mask
    ground: Mask


@dataclass(eq=False)
class Lines:
    """Positions count from the corner of the whole grid, and arrays from that of the window."""

    window: Window
    whole: Window
    _: KW_ONLY
    # These come from `blocked`, and from the water in a finer cover.
    walls: tuple[Barrier, ...] = ()
    shores: tuple[Barrier, ...] = ()
    closures: Closures | None = None
    # The cells that `blocked` blocks, which a grid's layers hold together with the closed ones.
    own_walls: Mask | None = None
    roads: Roads | None = None
    # The user's own friction and toll, which apply to the roads too.
    friction: Array | None = None
    toll: Array | None = None

    def if_any(self) -> "Lines | None":
        return self if self.roads or self.closures or self.all_barriers else None

    @property
    def all_barriers(self) -> tuple[Barrier, ...]:
        return *self.walls, *self.shores, *(self.closures.barriers if self.closures else ())

    @cached_property
    def barriers(self) -> Segments:
        return joined(self.all_barriers)


def joined(barriers: tuple[Barrier, ...]) -> Segments:
    return Segments(np.concatenate([np.empty((0, 4)), *(barrier.rows for barrier in barriers)]))
