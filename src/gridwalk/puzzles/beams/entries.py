"""Beams as the kernels number them, and counting all the ways into a cave at once."""

from array import array

from gridwalk.geometry import Beam, Direction, Point
from gridwalk.puzzles.beams.kernels.components import Components
from gridwalk.puzzles.beams.kernels.masks import count_by_masks
from gridwalk.puzzles.beams.kernels.nested import count_nested
from gridwalk.puzzles.beams.kernels.optics import Optics
from gridwalk.puzzles.beams.kernels.tracks import Tracks

# `count_nested` gives up after lighting each tile this many times, and the masks take over.
_EFFORT = 6.0
# The kernels know each heading by its index here.
HEADINGS = (Direction.RIGHT, Direction.LEFT, Direction.DOWN, Direction.UP)


def as_codes(beam: Beam) -> tuple[int, int, int]:
    return beam.point.x, beam.point.y, HEADINGS.index(beam.heading)


def entry_at(number: int, width: int, height: int) -> Beam:
    if number < height:
        return Beam(Point(0, number), Direction.RIGHT)
    if number < 2 * height:
        return Beam(Point(width - 1, number - height), Direction.LEFT)
    if number < 2 * height + width:
        return Beam(Point(number - 2 * height, 0), Direction.DOWN)
    return Beam(Point(number - 2 * height - width, height - 1), Direction.UP)


def entry_index(beam: Beam, width: int, height: int) -> int | None:
    (x, y), heading = beam
    if heading == "right":
        return y if x == 0 else None
    if heading == "left":
        return height + y if x == width - 1 else None
    if heading == "down":
        return 2 * height + x if y == 0 else None
    return 2 * height + width + x if y == height - 1 else None


def count_entries(optics: Optics) -> "array[int]":
    tracks = Tracks(optics)
    components = Components(tracks)
    return count_nested(tracks, components, _EFFORT) or count_by_masks(tracks, components)
