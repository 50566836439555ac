"""Queries that should share a search, and places that cannot be reached."""

from functools import partial

import numpy as np

import gridwalk as gw
from benchmarks.table import growth, race
from tests import workloads


def rows():
    heights = workloads.relief(1000, 1)
    rng, hub = np.random.default_rng(1), (500, 500)
    ends = rng.integers(1000, size=(40, 2)).tolist()
    grounds = {
        "Tobler": {"heights": heights, "cell_size": 30},
        "friction": {"friction": workloads.friction(1000, 1)},
    }
    for name, layers in grounds.items():
        router = gw.Router(gw.Terrain(**layers))
        sides = [(end, hub) for end in ends], [(hub, end) for end in ends]
        times, _ = race(
            *(lambda pairs=pairs, router=router: list(router.routes(pairs)) for pairs in sides)
        )
        yield growth(f"40 starts to one goal, {name}", "one start to 40 goals", times, 1.5)

    near, island = rng.integers(480, 520, (20, 2)).tolist(), [(100, 100)]
    distance = np.hypot(*np.indices(heights.shape) - 100)
    islands = {
        "behind a moat": (gw.Terrain(heights, blocked=np.abs(distance - 20) < 2, cell_size=30), {}),
        "that can be left but not climbed": (
            gw.Terrain(heights + 60 * (distance < 20), cell_size=30),
            {"max_climb": 30},
        ),
    }

    def matrix(terrain, rules, points):
        return gw.Router(terrain, **rules).matrix(points, points)

    for name, setting in islands.items():
        times, answers = race(
            partial(matrix, *setting, near + island), partial(matrix, *setting, near)
        )
        assert np.isinf(answers[0][:-1, -1]).all()
        yield growth(
            f"a matrix of 20 near points, and an island {name}", "without the island", times, 3
        )
