import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridwalk as gw
from gridwalk.puzzles.kernels.climbs import find_climbs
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


@given(
    st.integers(0, 2**32),
    st.sampled_from([(64, 256), (65, 9), (9, 257), (17, 40), (8, 33), (63, 2)]),
    st.sampled_from([None, 1, 2]),
)
def test_hills_around_the_bit_parallel_limits_agree_with_a_field(seed, shape, max_drop):
    rng = np.random.default_rng(seed)
    codes = rng.choice([0, 23, 24, 25], shape, p=[0.002, 0.2, 0.5, 0.298]).astype(np.uint8)
    codes.ravel()[rng.choice(codes.size, 2, replace=False)] = 26, 27
    hill = gw.Hill.parse(workloads.as_text(codes, "abcdefghijklmnopqrstuvwxyzSE"))
    assert (find_climbs(hill._text, 1, 1) is None) == (shape in [(65, 9), (9, 257)])
    bounds = {"max_climb": 24, "max_drop": max_drop}
    field = gw.Router(hill.terrain, neighbors=4, cost="steps", **bounds).field("E", reverse=True)
    best = min(gw.find(hill.heights == 0), key=field.__getitem__)
    for search, start in (hill.climb, hill.start), (hill.best_climb, best):
        if start not in field:
            with pytest.raises(gw.NoRouteError, match="reached"):
                search(**bounds)
            continue
        route = search(**bounds)
        assert (route.start, route.goal) == (start, hill.end)
        assert field.costs[route.ys, route.xs].tolist() == (route.cost - route.costs).tolist()
        assert (abs(np.diff(route.xs)) + abs(np.diff(route.ys)) == 1).all()
        rises = np.diff(hill.heights[route.ys, route.xs])
        assert -(max_drop or 25) <= rises.min() <= rises.max() <= 24


def test_a_hill_whose_fronts_do_not_fit_is_still_solved():
    # Two winding paths lead away from the middle, so that the fronts are many and wide.
    turns = ["z" + "m" * 253 + "z", "m" * 126 + "zmz" + "m" * 126]
    rows = [turns[y // 2 % 2] if y % 2 else "z" * 127 + "m" + "z" * 127 for y in range(63)]
    rows[0], rows[-1] = "z" * 127 + "E" + "z" * 127, "S" + rows[-1][1:]
    hill = gw.Hill.parse("\n".join(rows))
    assert find_climbs(hill._text, 0, 0) is None
    with pytest.raises(gw.NoRouteError, match="from S to E: 1 cell was reached"):
        hill.climb(max_climb=0, max_drop=0)


def test_letters_are_places():
    hill = gw.Hill.parse("aSbcE\nzzzza")
    assert hill.climb("a", "c").start == (0, 0)
    assert hill.climb(goal="c").steps == 2
    assert gw.Router(hill.terrain, cost="steps").route("S", "E").steps == 3
    assert ((4, 1) in hill, (5, 1) in hill) == (True, False)
    assert hill.climb(goal="c").draw() == "a→→GE\nzzzza"
