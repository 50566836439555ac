"""Every search, under every mix of rules, against SciPy's Dijkstra on an explicit graph."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridwalk as gw
from benchmarks import workloads
from gridwalk.routing.planner import Method
from tests.oracles import Graph

pytestmark = pytest.mark.kernels

choose = st.sampled_from


def uphill_squared(run, rise):
    return np.where(rise > 3, np.inf, run + np.maximum(rise, 0) ** 2)


def free_downhill(run, rise):
    return np.maximum(rise, 0)


HEIGHTS = {
    "none": lambda rng, shape: None,
    "gentle": lambda rng, shape: rng.normal(0, 0.2, shape),
    "rough": lambda rng, shape: rng.normal(0, 2, shape).astype(np.float32),
    "whole": lambda rng, shape: rng.integers(0, 4, shape, np.int16),
    "cliffs": lambda rng, shape: rng.random(shape) + 9 * (rng.random(shape) < 0.3),
    "holes": lambda rng, shape: np.where(rng.random(shape) < 0.15, np.nan, rng.random(shape)),
}
FRICTION = {
    "none": lambda rng, shape: None,
    "even": lambda rng, shape: np.full(shape, rng.choice([0.3, 1, 7])),
    "nearly even": lambda rng, shape: rng.uniform(0.5, 0.6, shape),
    "free": lambda rng, shape: np.zeros(shape),
    "usual": lambda rng, shape: rng.uniform(1, 10, shape),
    "small": lambda rng, shape: rng.uniform(0.001, 1, shape),
    "zeros": lambda rng, shape: rng.integers(0, 3, shape),
    "wide": lambda rng, shape: 10 ** rng.uniform(-4, 4, shape),
    "holes": lambda rng, shape: rng.choice([1, 2, 3, 5000, np.inf], shape),
}
BOUNDS = {
    "max_climb": [None, None, 0, 1, 2.5],
    "max_drop": [None, None, 1],
    "max_slope": [None, None, 45, 20],
}
ANYTHING = {
    "heights": list(HEIGHTS),
    "friction": list(FRICTION),
    "cell_size": [1, 30, (2, 5), (1, 0.25)],
    "neighbors": [4, 8, 16],
    "cost": [None, "steps", "distance", "tobler", "naismith", uphill_squared, free_downhill],
    "cut_corners": [False, True],
    "side": [3, 8, 14],
    **BOUNDS,
}
# For each search, mixes that are sure to reach it.
REACHING = {
    Method.BREADTH: {"cost": ["steps"], "friction": ["none", "even", "free"]},
    Method.DIJKSTRA: {"cost": ["tobler", "naismith", uphill_squared, free_downhill]},
    Method.GUIDED: {
        "cost": ["distance"],
        "friction": ["none", "nearly even"],
        "cell_size": [(2, 5), (1, 0.25)],
    },
    Method.JUMPS: {
        **{name: [None] for name in BOUNDS},
        "cost": ["distance"],
        "friction": ["none", "even"],
        "cell_size": [1, 30],
        "neighbors": [8],
        "cut_corners": [False],
        "side": [5, 14, 24],
    },
}


@st.composite
def scenes(draw, **choices):
    """A router, its oracle, and a function that picks points."""
    rules = {name: draw(choose(options)) for name, options in (ANYTHING | choices).items()}
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = rng.integers(1, rules.pop("side") + 1, 2)
    layers = {
        "heights": HEIGHTS[rules.pop("heights")](rng, shape),
        "friction": FRICTION[rules.pop("friction")](rng, shape),
        "blocked": rng.random(shape) < draw(choose([0, 0.05, 0.2, 0.4])),
        "cell_size": rules.pop("cell_size"),
    }

    def pick(count):
        return [(int(rng.integers(shape[1])), int(rng.integers(shape[0]))) for _ in range(count)]

    return gw.Router(gw.Terrain(**layers), **rules), Graph(**layers, **rules), pick


def assert_routes_are_cheapest(router, graph, pick):
    # One router answers all, so what a search leaves in its scratch space would show.
    for starts, goals in ((pick(n), pick(m)) for n, m in [(1, 1)] * 5 + [(3, 1), (1, 4), (3, 3)]):
        if not all(any(graph.open[y, x] for x, y in ends) for ends in (starts, goals)):
            with pytest.raises(gw.InputError, match="blocked"):
                router.route(starts, goals)
            continue
        costs = graph.costs(starts)
        cheapest = min(costs[y, x] for x, y in goals)
        if cheapest == math.inf:
            with pytest.raises(gw.NoRouteError):
                router.route(starts, goals)
            continue
        route = router.route(starts, goals)
        assert route.cost == pytest.approx(cheapest, rel=1e-9, abs=0)
        assert route.start in starts
        assert route.goal in goals
        graph.check(route)
        assert route._running_total("cost")[-1] == pytest.approx(route.cost, rel=1e-9)


@given(scenes())
def test_routes_under_any_rules(scene):
    assert_routes_are_cheapest(*scene)


@pytest.mark.parametrize("method", Method)
@given(data=st.data())
def test_routes_by_each_search(method, data):
    router, graph, pick = data.draw(scenes(**REACHING[method]))
    assert router._planner.route_method is method
    assert_routes_are_cheapest(router, graph, pick)


@pytest.mark.parametrize("method", [None, Method.BREADTH, Method.DIJKSTRA])
@given(data=st.data(), reverse=st.booleans(), count=choose([1, 4]), share=choose([None, 0, 0.47]))
def test_fields(method, data, reverse, count, share):
    router, graph, pick = data.draw(scenes(**REACHING.get(method, {})))
    assert method in (None, router._planner.field_method)
    sources = pick(count)
    expected = graph.costs(sources, reverse)
    if np.isinf(expected).all():
        with pytest.raises(gw.InputError):
            router.field(sources)
        return
    limit = None if share is None else share * expected[np.isfinite(expected)].max()
    if limit is not None:
        expected[expected > limit] = np.inf
    field = router.field(sources, reverse=reverse, limit=limit)
    np.testing.assert_allclose(field.costs, expected, rtol=1e-9)
    np.testing.assert_array_equal(field.nearest < 0, np.isinf(expected))
    for x, y in pick(5):
        if expected[y, x] == math.inf:
            with pytest.raises(gw.NoRouteError):
                field.route((x, y))
            continue
        route = field.route((x, y))
        graph.check(route)
        ends = (sources[field.nearest[y, x]], (x, y))
        assert (route.start, route.goal) == (ends[::-1] if reverse else ends)
        assert route.cost == field[x, y]


@given(scenes(), choose([(1, 5), (5, 2), (4, 4)]))
def test_matrices_and_shared_searches(scene, counts):
    router, graph, pick = scene
    origins, destinations = map(pick, counts)
    expected = np.array([[graph.costs([a])[y, x] for x, y in destinations] for a in origins])
    np.testing.assert_allclose(router.matrix(origins, destinations), expected, rtol=1e-9)
    routes = list(router.routes((a, b) for a in origins for b in destinations))
    costs = [route.cost if route else np.inf for route in routes]
    np.testing.assert_allclose(costs, expected.ravel(), rtol=1e-9)
    for route in filter(None, routes):
        graph.check(route)


@pytest.mark.parametrize("friction", ["none", "usual", "small", "zeros", "wide", "holes"])
def test_fields_with_buckets_of_many_chunks_and_many_windows(friction):
    rng = np.random.default_rng(1)
    layers = {"heights": workloads.relief(110, 1), "friction": FRICTION[friction](rng, (110, 110))}
    sources = [(x, 55) for x in range(110)]
    field = gw.Router(gw.Terrain(**layers, cell_size=10)).field(sources)
    np.testing.assert_allclose(field.costs, Graph(**layers, cell_size=10).costs(sources), rtol=1e-9)


@pytest.mark.parametrize("density", [0, 0.002, 0.03, 0.15, 0.35])
def test_jumps_with_long_diagonals(density):
    walls = workloads.scatter(120, 5, density)
    router, graph = gw.Router(gw.Terrain(blocked=walls)), Graph(blocked=walls)
    points = workloads.open_points(walls, 40, 6)
    for start in points[:5]:
        costs = graph.costs([start])
        for goal in points:
            route = router.route(start, goal)
            assert route.cost == pytest.approx(costs[goal[::-1]], rel=1e-9)
            graph.check(route)


@pytest.mark.parametrize("flip", [False, True])
def test_jumps_along_lines_too_long_for_the_table(flip):
    walls = np.zeros((3, 70_000), bool)
    walls[1, :-1] = True
    ends = [(0, 0), (2, 0)] if flip else [(0, 0), (0, 2)]
    route = gw.Router(gw.Terrain(blocked=walls.T if flip else walls)).route(*ends)
    assert route.cost == route.steps == 2 * 69_999 + 2


def test_regions_answer_no_route_and_leave_other_answers_alone():
    router = gw.Router(gw.Terrain.parse("..#..\n..#.."))
    for _ in range(4):
        with pytest.raises(gw.NoRouteError, match=r"no route from \(0, 0\) to \(4, 1\)"):
            router.route((0, 0), (4, 1))
    assert router._planner._regions is not None
    assert router.route([(0, 0), (3, 1)], [(2, 0), (4, 1)]).points == ((3, 1), (4, 1))


def test_tobler_is_exact_at_every_slope():
    rises = np.linspace(-150, 150, 40_001)
    heights = np.stack([np.zeros_like(rises), rises], axis=1)
    router = gw.Router(gw.Terrain(heights, cell_size=(1, 1e300)), neighbors=4)
    costs = router.field([(0, y) for y in range(len(rises))]).costs[:, 1]
    np.testing.assert_allclose(costs, 0.6 * np.exp(3.5 * np.abs(rises + 0.05)), rtol=1e-12)
