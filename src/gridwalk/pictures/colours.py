"""Colours, and the scales that map values to them.

The colours suit colour-blind people. Every ramp changes steadily in lightness, and marks differ in
shape as well as in hue.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridwalk.arrays import Array, Bytes

Colour = tuple[int, int, int]
PAPER, INK, FAINT = (255, 255, 255), (34, 40, 49), (205, 210, 217)
ROCK, GLOW, BEAM = (17, 22, 36), (62, 52, 36), (255, 205, 70)
MIRROR, SPLITTER = (232, 237, 245), (86, 180, 233)
WALL, FLOOR, RELIEF, NO_DATA = (58, 66, 82), (243, 240, 232), (218, 221, 226), PAPER
# Among costs, walls are darker than any of them, so that coasts and rivers show.
WALL_AMONG_COSTS = (12, 14, 20)
ROUTE, START, GOAL = (213, 62, 0), (0, 114, 178), (20, 20, 20)
PROFILE, ROAD, BARRIER = (250, 219, 200), (128, 44, 36), (156, 28, 140)
WATER, OPEN_WATER = (36, 110, 196), (178, 218, 246)
# A profile's colour from each of these slopes, in degrees.
STEEP = {20: (244, 158, 96), 30: (200, 60, 30), 40: (104, 16, 40)}
LINES = {"water": WATER, "barrier": WALL, "road": ROAD, "tunnel or ferry": ROAD}

LAND = ((96, 141, 122), (146, 170, 131), (204, 198, 152), (228, 216, 192), (244, 242, 238))
ROUGHNESS = (FLOOR, (213, 198, 165), (150, 128, 98))
COST = (
    (253, 240, 150),
    (160, 216, 140),
    (66, 178, 160),
    (62, 140, 190),
    (96, 110, 194),
    (122, 80, 168),
)
BANDS = COST[:-1]
COUNT = BANDS[::-1]
CLASSES = ((112, 190, 150), COST[0])
UNSERVED = ((254, 232, 160), (250, 164, 80), (214, 72, 48), (140, 24, 64))
CORRIDOR = COST[:4]
CHANGE = ((1, 112, 100), (128, 205, 193), (250, 250, 246), (250, 178, 104), (196, 56, 36))
NO_LONGER_REACHED, NEWLY_REACHED = (98, 36, 130), (190, 224, 40)


def ramp(stops: tuple[Colour, ...], shares: Array) -> Array:
    """The colour of each share from 0 to 1. NaN counts as 0."""
    at = np.nan_to_num(shares) * (len(stops) - 1)
    channels = [np.interp(at, range(len(stops)), channel) for channel in zip(*stops, strict=True)]
    return np.stack(channels, axis=-1, dtype=np.float32)


def blend(under: Array | Colour, over: Array | Colour, share: Array) -> Array:
    mixed: Array = under + np.subtract(over, under, dtype=np.float32) * share[..., np.newaxis]
    return mixed


def as_floats(colour: Colour) -> tuple[float, float, float]:
    """A colour as matplotlib takes it."""
    return colour[0] / 255, colour[1] / 255, colour[2] / 255


def as_bytes(colours: Array) -> Bytes:
    return np.round(colours).clip(0, 255).astype(np.uint8)


class Scale(NamedTuple):
    """The range of a colour scale or an axis, in a unit that suits it."""

    low: float
    high: float
    # One `unit` is this much in the values' own unit.
    factor: float
    unit: str
    # Some values lie above `high`.
    clipped: bool = False
    stops: tuple[Colour, ...] = COST
    is_logarithmic: bool = False
    # A banded scale has one colour up to each level, and a label for each.
    levels: Sequence[float] = ()
    texts: Sequence[str] = ()
    # The first and the last band that occur. The others keep their colours, but are not listed.
    occurring: tuple[int, int] = (0, 0)

    def label(self) -> str:
        return f"{self.unit} or more" if self.clipped and not self.levels else self.unit

    def shares(self, values: Array) -> Array:
        """From 0 to 1 along the scale; NaN stays NaN."""
        if self.levels:
            bands = np.searchsorted(np.multiply(self.levels, 1 + 1e-9), values) / len(self.levels)
            return np.where(np.isnan(values), np.nan, bands)
        ends = np.array([self.low, self.high])
        values = values.clip(self.low, self.high)
        if self.is_logarithmic:
            ends, values = np.log(ends), np.log(values)
        shares: Array = (values - ends[0]) / (ends[1] - ends[0])
        return shares


def make_scale(low: float, high: float, unit: str, clipped: bool = False) -> Scale:
    if high - low < 1e-6 * abs(high) or high - low < 1e-200:
        high = low + max(1, abs(low) * 1e-6)
    larger = {
        "min": [(180, 60, "hours"), (0, 1, "minutes")],
        "s": [(7200, 3600, "hours"), (120, 60, "minutes")],
        "m": [(3000, 1000, "km")],
    }
    for least, factor, name in larger.get(unit, []):
        if high >= least:
            return Scale(low, high, factor, name, clipped)
    return Scale(low, high, 1, {"s": "seconds", "": "cost"}.get(unit, unit), clipped)


def scale_over(values: Array, name: str, stops: tuple[Colour, ...]) -> Scale:
    """A scale for all the finite values, which is logarithmic if they span a wide range."""
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0, 0)
    scale = make_scale(low, high, "")._replace(unit=name, stops=stops)
    return scale._replace(is_logarithmic=stops != LAND and 0 < 30 * low < high)
