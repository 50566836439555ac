"""A* through callbacks on a 300 x 300 grid. All sides call the same three functions."""

from itertools import pairwise

import astar
import networkx
import numpy as np

import gridwalk as gw
from benchmarks.peers import plain
from benchmarks.table import Peer, versus

SIZE = 300
START, GOAL = (0, 0), (SIZE - 1, SIZE - 1)
WEIGHTS = np.random.default_rng(1).integers(1, 10, (SIZE, SIZE)).tolist()


def successors(node):
    x, y = node
    around = (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)
    return [(x, y) for x, y in around if 0 <= x < SIZE and 0 <= y < SIZE]


def distance(node, other):
    return WEIGHTS[other[1]][other[0]]


def heuristic(node, goal):
    return abs(node[0] - goal[0]) + abs(node[1] - goal[1])


def same_cost(*paths):
    return len({sum(distance(*move) for move in pairwise(path)) for path in paths}) == 1


def rows():
    network = networkx.DiGraph()
    network.add_weighted_edges_from(
        (node, other, distance(node, other))
        for node in np.ndindex(SIZE, SIZE)
        for other in successors(node)
    )
    search = gw.AStar(successors, distance=distance, heuristic=heuristic)
    yield from versus(
        "callback A* on a 300 x 300 grid",
        lambda: search.best_path(START, GOAL).nodes,
        Peer(
            "the `astar` package",
            lambda: list(astar.find_path(START, GOAL, successors, False, heuristic, distance)),
            same_cost,
            2,
        ),
        Peer(
            "a hand-written `heapq` loop",
            lambda: plain.astar(START, GOAL, successors, distance, heuristic),
            same_cost,
            1.3,
        ),
        Peer(
            "NetworkX A*, graph prepared",
            lambda: networkx.astar_path(network, START, GOAL, heuristic),
            same_cost,
        ),
        turns=7,
    )
