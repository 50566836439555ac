import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridwalk as gw
from tests import workloads
from tests.oracles import fewest_steps, letter_height

pytestmark = pytest.mark.kernels


@st.composite
def hills(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = rng.integers(1, 9), rng.integers(2, 12)
    letters = rng.choice(
        list(draw(st.sampled_from(["abcdefghijklmnopqrstuvwxyz", "aamnz", "aiqz"]))), shape
    )
    letters.ravel()[rng.choice(letters.size, 2, replace=False)] = ["S", "E"]
    return ["".join(row) for row in letters]


def cells_of(rows, letters):
    return [
        (x, y) for y, row in enumerate(rows) for x, letter in enumerate(row) if letter in letters
    ]


@given(
    hills(), st.sampled_from([0, 1, 8, 9, 12.5, 13, 25, 300]), st.sampled_from([None, 0, 1, 8, 13])
)
def test_every_climb_equals_brute_force(rows, max_climb, max_drop):
    hill = gw.Hill.parse("\n".join(rows))
    [end], bounds = cells_of(rows, "E"), {"max_climb": max_climb, "max_drop": max_drop}
    searches = [
        (hill.climb, cells_of(rows, "S"), end),
        (hill.best_climb, cells_of(rows, "Sa"), end),
        (
            lambda **bounds: hill.climb(hill.heights == 25, (0, 0), **bounds),
            cells_of(rows, "Ez"),
            (0, 0),
        ),
    ]
    for search, starts, goal in searches:
        options = {fewest_steps(rows, start, goal, max_climb, max_drop) for start in starts} - {
            None
        }
        if not options:
            with pytest.raises(gw.NoRouteError):
                search(**bounds)
            continue
        route = search(**bounds)
        assert route.steps == route.cost == route.length == min(options)
        assert route.start in starts
        assert route.goal == goal
        for (x0, y0), (x1, y1) in pairwise(route.points):
            rise = letter_height(rows[y1][x1]) - letter_height(rows[y0][x0])
            assert abs(x1 - x0) + abs(y1 - y0) == 1
            assert -(25 if max_drop is None else max_drop) <= rise <= max_climb


def test_a_full_size_hill_agrees_with_brute_force_astar_and_the_router():
    text = workloads.hill(1)
    hill = pickle.loads(pickle.dumps(gw.Hill.parse(text)))
    steps = fewest_steps(text.split(), hill.start, hill.end, 1, None)

    def successors(point):
        around = (point.step(heading) for heading in gw.Direction)
        inside = (p for p in around if 0 <= p.x < 160 and 0 <= p.y < 41)
        return (p for p in inside if hill.heights[p.yx] <= hill.heights[point.yx] + 1)

    router = gw.Router(hill.terrain, neighbors=4, cost="steps", max_climb=1)
    assert hill.climb().steps == steps > 300
    assert gw.AStar(successors).best_path(hill.start, hill.end).steps == steps
    assert router.route(hill.start, hill.end).steps == steps


def test_other_bounds_are_not_answered_from_the_last_search():
    hill = gw.Hill.parse("SzE\nmzz")
    assert [hill.climb(max_climb=bound).steps for bound in (25, 13, 25)] == [2, 4, 2]
    with pytest.raises(gw.InputError, match="max_climb is -1"):
        hill.climb(max_climb=-1)
