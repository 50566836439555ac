"""The demo's own data: a cave, a hill, and generated mountains."""

from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from gridwalk.routing.router import Router
from gridwalk.terrain.terrain import Terrain

CELL_SIZE = 20
WALK = ((50, 70), (815, 325))
_SHAPE = 400, 880


def text(name: str) -> str:
    return (files(__name__) / f"{name}.txt").read_text("utf-8")


def _noise(rng: np.random.RandomState, roughness: float) -> NDArray[np.float64]:
    """Bumps of every size, with a spread of 1."""
    frequency = np.hypot(np.fft.fftfreq(_SHAPE[0])[:, np.newaxis], np.fft.rfftfreq(_SHAPE[1]))
    spectrum = np.fft.rfft2(rng.normal(size=_SHAPE)) / np.hypot(frequency, 0.004) ** (2 - roughness)
    bumps = np.fft.irfft2(spectrum, _SHAPE)
    return np.asarray((bumps - bumps.mean()) / bumps.std())


def mountains() -> NDArray[np.float64]:
    """Heights in metres. Streams are cheapest routes to one outlet; the land rises from them."""
    # NumPy promises that this generator's numbers never change.
    rng = np.random.RandomState(5)
    height, width = _SHAPE
    soil = Terrain(friction=np.exp(1.1 * _noise(rng, 0.7)))
    drainage = Router(soil).field((0, height * 3 // 4))
    flow = np.zeros(_SHAPE)
    for x, y in rng.randint(0, (width, height), (900, 2)):
        stream = drainage.route((x, y))
        flow[stream.ys, stream.xs] += 1
    rock = Router(Terrain(friction=np.exp(0.3 * _noise(rng, 0.5))), neighbors=16)
    flanks = [rock.field(flow >= least).costs for least in (1, 5, 40)]
    uplift = np.hypot(flanks[2], 7) - 7
    ridges = (9 * flanks[0] + 5 * flanks[1]) * np.tanh(uplift / 25)
    floor = 600 + 500 * drainage.costs / drainage.costs.max()
    return np.asarray(floor + 900 * np.tanh(uplift / 110) + ridges + 3 * _noise(rng, 0.3))
