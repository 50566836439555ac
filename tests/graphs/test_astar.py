import math
import pickle
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

import gridwalk as gw

pytestmark = pytest.mark.kernels


def search(graph, start, goal, **options):
    return gw.AStar.from_edges(lambda node: graph.get(node, {}).items(), **options).best_path(
        start, goal
    )


@given(st.integers(0, 2**32), st.integers(1, 40), st.sampled_from([int, float, Fraction]))
def test_equals_dijkstra_with_an_inconsistent_heuristic(seed, count, number):
    rng = np.random.default_rng(seed)
    costs = np.where(
        rng.random((count, count)) < 3 / count, rng.integers(0, 20, (count, count)), np.inf
    )
    remaining = dijkstra(csgraph_from_dense(costs.T, null_value=np.inf), indices=count - 1)
    shares, asked = rng.uniform(0.01, 1, count), Counter()

    def heuristic(node, goal):
        asked[node["id"]] += 1
        return remaining[node["id"]] * shares[node["id"]]

    # Dictionaries can be neither hashed nor ordered.
    astar = gw.AStar(
        lambda node: [{"id": other} for other in np.flatnonzero(np.isfinite(costs[node["id"]]))],
        distance=lambda a, b: number(costs[a["id"], b["id"]]),
        heuristic=heuristic,
        identifier=lambda node: node["id"],
    )
    if remaining[0] == np.inf:
        with pytest.raises(gw.NoRouteError):
            astar.best_path({"id": 0}, {"id": count - 1})
        return
    path = astar.best_path({"id": 0}, {"id": count - 1})
    ids = [node["id"] for node in path.nodes]
    assert path.cost == remaining[0] == costs[ids[:-1], ids[1:]].sum()
    assert (ids[0], ids[-1], path.steps) == (0, count - 1, len(ids) - 1)
    assert max(asked.values()) == 1


@pytest.mark.parametrize("huge", [2**53, 10**30, 10**400])
@pytest.mark.parametrize("heuristic", [None, lambda node, goal: 0.0])
def test_integer_costs_stay_exact(huge, heuristic):
    path = search({"a": {"z": huge + 1, "b": huge}, "b": {"z": 0}}, "a", "z", heuristic=heuristic)
    assert (path.nodes, path.cost) == (("a", "b", "z"), huge)


def test_numpy_costs_do_not_wrap():
    assert search({0: {1: np.uint8(200)}, 1: {2: np.uint8(200)}}, 0, 2).cost == 400


def test_a_negative_heuristic_is_still_a_lower_bound():
    graph = {"a": {"z": 9, "b": 1}, "b": {"z": 1}}
    assert search(graph, "a", "z", heuristic=lambda node, _: -50 * (node == "z")).cost == 2


@pytest.mark.parametrize("cost", [-1, -1e-9, float("nan"), np.float32("nan"), None, "1", 1j])
def test_bad_costs(cost):
    with pytest.raises(gw.InputError, match="'a'"):
        search({"a": {"b": cost}}, "a", "b")


def test_an_infinite_cost_is_no_route():
    with pytest.raises(gw.NoRouteError):
        search({"a": {"b": float("inf")}}, "a", "b")


def test_max_nodes_counts_expansions():
    astar = gw.AStar(lambda n: [n + 1])
    assert astar.best_path(0, 5, max_nodes=5).steps == 5
    assert astar.best_path(0, 0, max_nodes=0).nodes == (0,)
    with pytest.raises(gw.LimitError, match="limit"):
        astar.best_path(0, 5, max_nodes=4)


def test_a_goal_test_reaches_the_heuristic_as_given():
    def is_goal(node):
        return node == 2

    goals = set()
    astar = gw.AStar(lambda n: [n + 1], heuristic=lambda _, goal: goals.add(goal) or 0)
    assert astar.best_path(0, is_goal).cost == 2
    assert goals == {is_goal}


def test_unhashable_nodes_ask_for_an_identifier():
    with pytest.raises(gw.InputError, match="identifier"):
        gw.AStar(lambda node: [[node]]).best_path(0, 1)


def test_a_long_path_is_freed_without_recursion():
    assert gw.AStar(lambda n: (n + 1,)).best_path(0, 300_000).steps == 300_000


@given(st.integers(0, 2**32), st.sampled_from([int, float, Fraction]), st.sampled_from([None, 4]))
def test_explore_equals_listing_every_path(seed, number, limit):
    rng = np.random.default_rng(seed)
    # Tenths do not add up exactly as floats. Free moves only lead upwards, so they make no cycle.
    unit = {int: 1, float: 0.1, Fraction: Fraction(1, 10)}[number]
    graph = {
        a: {b: int(rng.integers(b <= a, 4)) for b in range(7) if rng.random() < 0.4}
        for a in range(7)
    }
    starts, found = rng.integers(7, size=2).tolist(), {}

    def extend(path, cost):
        found.setdefault(path[-1], []).append(cost)
        for other, step in graph[path[-1]].items():
            if other not in path and cost + step <= (limit or math.inf):
                extend([*path, other], cost + step)

    for start in set(starts):
        extend([start], 0)
    astar = gw.AStar.from_edges(
        lambda node: [([other], step * unit) for other, step in graph[node[0]].items()] * 2,
        identifier=lambda node: node[0],
    )
    reach = astar.explore(([start] for start in starts), limit=limit and limit * unit)
    assert dict(reach) == pytest.approx({node: min(found[node]) * unit for node in found})
    assert list(reach.values()) == sorted(reach.values())
    for node in rng.permutation(7).tolist():
        costs = found.get(node, [])
        assert reach.ways([node]) == costs.count(min(costs, default=0))
        if costs:
            keys = [key for [key] in reach.path([node]).nodes]
            assert (keys[0] in starts, keys[-1]) == (True, node)
            assert sum(graph[a][b] for a, b in pairwise(keys)) == min(costs)


def test_ways_on_an_endless_grid():
    reach = gw.AStar(gw.Point.neighbors).explore([gw.Point(0, 0)], limit=80)
    reach = pickle.loads(pickle.dumps(reach))
    assert reach.ways((40, -40)) == math.comb(80, 40)
    assert ((81, 0) in reach, reach.get((80, 0))) == (False, 80)
    with pytest.raises(gw.NoRouteError, match=r"to \(81, 0\): 12,961 nodes were reached"):
        reach.path((81, 0))
    with pytest.raises(TypeError):
        reach[0, 0] = 1


def test_a_free_cycle_makes_the_ways_endless():
    graph = {0: {1: 1}, 1: {2: 0}, 2: {1: 0}}
    reach = gw.AStar.from_edges(lambda node: graph[node].items()).explore([0])
    assert reach.ways(0) == 1
    with pytest.raises(gw.InputError, match="endless"):
        reach.ways(2)


def test_explore_stops_at_max_nodes():
    astar = gw.AStar(lambda n: [n + 1])
    assert len(astar.explore([0], limit=9, max_nodes=10)) == 10
    with pytest.raises(gw.LimitError, match="limit of 10 nodes"):
        astar.explore([0], max_nodes=10)


@pytest.mark.parametrize("starts", [gw.Point(0, 0), "AA", 1, []])
def test_explore_needs_a_collection_of_starts(starts):
    with pytest.raises(gw.InputError, match=r"such as \[start\]"):
        gw.AStar(lambda node: []).explore(starts)


@pytest.mark.parametrize("limit", [-1, math.nan, "1"])
def test_explore_refuses_a_bad_limit(limit):
    with pytest.raises(gw.InputError, match="limit is"):
        gw.AStar(lambda node: []).explore([0], limit=limit)
