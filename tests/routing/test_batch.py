"""Which queries share a search, and how results come back."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import numpy as np
import pytest

import gridwalk as gw
from gridwalk.search.engine import MemoryEngine
from tests import workloads

WALLS = workloads.scatter(90, 1, 0.3)


def make_router():
    return gw.Router(gw.Terrain(workloads.relief(90, 1), blocked=WALLS, cell_size=30))


def test_searches_are_shared_and_a_matrix_searches_from_its_shorter_side(monkeypatch):
    searches, settle = [], MemoryEngine._settle
    monkeypatch.setattr(MemoryEngine, "_settle", lambda *a: searches.append(a[3]) or settle(*a))
    router, points = make_router(), workloads.open_points(WALLS, 30, 1)
    assert all(router.routes((points[0], goal) for goal in points))
    assert all(router.routes((start, points[0]) for start in points))
    router.matrix(points[:2], points)
    router.matrix(points, points[:3])
    assert searches == [False, True] + [False] * 2 + [True] * 3


@pytest.mark.parametrize("threads", [0, 2])
def test_an_endless_iterator_is_read_only_a_little_ahead(threads):
    numbers = count()
    pairs = (((n % 90, 0), (0, 0)) for n in numbers)
    with ThreadPoolExecutor(2) as executor:
        routes = make_router().routes(pairs, executor=executor if threads else None)
        assert len(list(islice(routes, 3000))) == 3000
        routes.close()
    assert next(numbers) <= 4096


def test_a_point_outside_raises_when_its_turn_comes():
    routes = gw.Router(gw.Terrain.parse(".#.")).routes(
        [((0, 0), (0, 0)), ((0, 0), (1, 0)), ((0, 0), (7, 0))]
    )
    assert (next(routes).steps, next(routes)) == (0, None)
    with pytest.raises(gw.InputError, match=r"pair 2, goal: \(7, 0\) is outside"):
        next(routes)


@pytest.mark.filterwarnings("ignore:.*passed over")
def test_a_matrix_never_drops_a_row_or_column():
    router = gw.Router(gw.Terrain.parse("..#"))
    places = [(0, 0), (2, 0), (0, 0), (1, 0)]
    assert router.matrix(places, places[:2]).tolist() == [
        [0, np.inf],
        [np.inf] * 2,
        [0, np.inf],
        [1, np.inf],
    ]
    assert router.matrix([], places).shape == (0, 4)
