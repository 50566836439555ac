"""The demo's own data: a cave, a hill, and mountains from a formula."""

from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

CELL_SIZE = 20
WALK = ((30, 330), (850, 60))
_SHAPE = 400, 880


def text(name: str) -> str:
    return (files(__name__) / f"{name}.txt").read_text("utf-8")


def _noise(xs: NDArray[np.float64], ys: NDArray[np.float64], seed: int) -> NDArray[np.float64]:
    """Smooth bumps about one unit apart, from -1 to 1. Its own hash makes it the same everywhere."""
    total = np.zeros_like(xs)
    for corner_x in (np.floor(xs), np.floor(xs) + 1):
        for corner_y in (np.floor(ys), np.floor(ys) + 1):
            key = (corner_x * 7919 + corner_y * 104_729 + seed * 1_299_709) % 1_000_003
            angle = key * key % 999_983 * key % 65_521 / 65_521 * 2 * np.pi
            dx, dy = xs - corner_x, ys - corner_y
            weight = (1 - dx * dx * (3 - 2 * abs(dx))) * (1 - dy * dy * (3 - 2 * abs(dy)))
            total += weight * (dx * np.cos(angle) + dy * np.sin(angle))
    return total * 1.5


def mountains(seed: int = 3) -> NDArray[np.float64]:
    """Heights in metres: sharp ridges that are rough high up, and smooth valleys."""
    ys, xs = np.indices(_SHAPE) / 230
    heights, roughness = np.zeros(_SHAPE), np.ones(_SHAPE)
    for octave in range(6):
        ridges = (1 - abs(_noise(xs, ys, seed + 17 * octave))) ** 2 * roughness
        heights += ridges * 0.46**octave
        roughness = ridges.clip(0.15, 1)
        xs, ys = 1.6 * xs - 1.2 * ys + 3.7, 1.2 * xs + 1.6 * ys + 1.3
    return 600 + 700 * heights
