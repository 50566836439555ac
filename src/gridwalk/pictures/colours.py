"""Colours that stay apart for colour-blind people.

Every ramp changes steadily in lightness, and marks differ in shape as well as in hue.
"""

import numpy as np

from gridwalk.arrays import Array, Bytes

Colour = tuple[int, int, int]
PAPER, INK, FAINT = (255, 255, 255), (34, 40, 49), (205, 210, 217)
ROCK, GLOW, BEAM = (17, 22, 36), (62, 52, 36), (255, 205, 70)
MIRROR, SPLITTER = (232, 237, 245), (86, 180, 233)
WALL, FLOOR, NO_DATA = (58, 66, 82), (243, 240, 232), (226, 230, 236)
ROUTE, START, GOAL = (213, 62, 0), (0, 114, 178), (20, 20, 20)
PROFILE, ROAD = (250, 219, 200), (128, 44, 36)

LAND = ((96, 141, 122), (146, 170, 131), (204, 198, 152), (228, 216, 192), (244, 242, 238))
ROUGHNESS = (FLOOR, (213, 198, 165), (150, 128, 98))
COST = (
    (253, 240, 150),
    (160, 216, 140),
    (66, 178, 160),
    (38, 124, 168),
    (52, 70, 144),
    (48, 28, 84),
)
COUNT, BANDS, CORRIDOR = COST[-2::-1], COST[:-1], COST[:4]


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
