"""What there is to draw, as plain arrays indexed [y, x]."""

from collections.abc import Sequence
from typing import NamedTuple

from gridwalk.arrays import Array, Bytes
from gridwalk.geometry import Beam

SPREAD_FRAMES = 48
# On a map of change, a cell that is no longer reached has this value. Its negative is the reverse.
LOST = 1e60
# Headings as steps, in the order of the bits of `Light.headings`.
STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1))


class Light(NamedTuple):
    # Each tile's index in geometry.TILES.
    tiles: Bytes
    # Bit h is set where light enters the tile with heading h.
    headings: Bytes
    start: Beam | None = None
    # The tiles that each entry lights: for the left side, the right side, the top and the bottom.
    entry_counts: Sequence[int] | None = None


class Frame(NamedTuple):
    """A map's coordinates. Without a transform they are cells, whose centres are whole numbers."""

    # The affine transform from a column and a row, in rasterio's order.
    transform: tuple[float, ...] = (1, 0, -0.5, 0, 1, -0.5)
    # "cells", "map" or "degrees".
    kind: str = "cells"
    system: str | None = None
    has_metres: bool = False

    def moved(self, left: float, top: float, step: float = 1) -> "Frame":
        """The frame of the grid that begins at (left, top), and keeps one cell in `step`."""
        a, b, c, d, e, f = self.transform
        x, y = c + a * left + b * top, f + d * left + e * top
        return self._replace(transform=(a * step, b * step, x, d * step, e * step, y))


class LineLayer(NamedTuple):
    """Roads or barriers: rows of x0, y0, x1 and y1, in which whole numbers are cells' centres."""

    name: str
    # This is "road", "tunnel or ferry", "water" or "barrier".
    kind: str
    rows: Array


class Landscape(NamedTuple):
    blocked: Array
    heights: Array | None = None
    # A cell's size in metres.
    cell_width: float = 1
    cell_height: float = 1
    frame: Frame = Frame()
    # The friction or toll, if it varies, and its name for the legend. If `flat_speed` is set, the
    # picture shows a speed instead: `flat_speed` divided by the friction.
    surface: Array | None = None
    surface_name: str = ""
    flat_speed: float | None = None
    lines: Sequence[LineLayer] = ()
    # A character or a number for each cell, to be written where there is room.
    letters: Array | None = None
    # The cells that are blocked only because some layer has no value there.
    no_data: Array | None = None
    # The blocked cells that are water, and what a legend calls those and the others.
    water: Array | None = None
    water_name: str = "water"
    wall_name: str = "blocked"
    height_name: str = "height in m"


class Profile(NamedTuple):
    # These are measured from the start.
    distances: Array
    heights: Array
    # The index of each of the route's vertices. Any other points lie within long moves.
    cells: Array
    # This is "m", or "cells", in which case the heights have no unit.
    unit: str = "m"
    # The slope in degrees between each point and the next.
    slopes: Array | None = None


class Line(NamedTuple):
    # A route's vertices. Along a road they have fractions.
    xs: Array
    ys: Array
    profile: Profile | None = None
    # The step and the label of the start, of each stop and of the goal, if they have labels.
    stops: tuple[tuple[int, str], ...] = ()
    # The share of the line that is drawn. Its ends are always marked.
    share: float = 1
    # The steps that go through a link, and not over the ground.
    jumps: Sequence[int] = ()


class Costs(NamedTuple):
    values: Array
    unit: str
    # The chosen isochrones.
    levels: Sequence[float] = ()
    # Only costs of travel get contours, and a scale that a few very high values cannot flatten.
    is_travel: bool = True
    # What the legend calls open ground that has no value.
    rest: str = "not reached"
    # This goes before the unit on the colour scale.
    prefix: str = ""
    # If the values are 1, 2 and so on for a few classes, these are their names.
    classes: Sequence[str] = ()
    # The values are percentages, of which the highest get the lightest colour.
    are_shares: bool = False
    # The values are changes in cost, on a scale that is centred on zero.
    is_change: bool = False


class Spots(NamedTuple):
    """The cells of some places. A place of several cells is an area."""

    xs: Array
    ys: Array
    # The number of each cell's place.
    owners: Array
    names: Sequence[str | None] | None = None
    # What the legend calls them.
    label: str = "place"
    # A line of text to go below each name.
    notes: Sequence[str] = ()


class Map(NamedTuple):
    landscape: Landscape
    title: str = ""
    line: Line | None = None
    costs: Costs | None = None
    spots: Spots | None = None
    # The cost of the cheapest route through each cell.
    corridor: Array | None = None
    network: Sequence[Line] = ()
    # A second kind of place, such as new sites.
    highlights: Spots | None = None
    # Names with no marker, such as those of zones.
    labels: Spots | None = None
    # The vertices of each of some lines, in the map's coordinates.
    outline: Sequence[Array] = ()


def lit_sides(tile: str, headings: int) -> set[tuple[int, int]]:
    """The sides of a tile through which light passes, each as a step from its centre."""
    sides = set()
    for dx, dy in (step for bit, step in enumerate(STEPS) if headings >> bit & 1):
        sides.add((-dx, -dy))
        if (tile == "|" and dx) or (tile == "-" and dy):
            sides |= {(dy, dx), (-dy, -dx)}
        else:
            sides.add({"/": (-dy, -dx), "\\": (dy, dx)}.get(tile, (dx, dy)))
    return sides
