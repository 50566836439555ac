"""The pathfinders that games use. Each returns a function from a pair of points to a route."""

import math

import numpy as np
import pyastar2d
import tcod.path
from w9_pathfinding import envs, pf


def w9_router(walls):
    grid = envs.Grid(
        np.where(walls, -1, 1).tolist(),
        diagonal_movement=envs.DiagonalMovement.only_when_no_obstacle,
        diagonal_movement_cost_multiplier=math.sqrt(2),
    )
    finder = pf.AStar(grid)
    return lambda pair: finder.find_path(*pair)


def tcod_router(costs):
    """Integer move costs in the ratio 99 : 70, which is the square root of 2 to four decimals."""
    graph = tcod.path.SimpleGraph(cost=costs, cardinal=70, diagonal=99)

    def route(pair):
        finder = tcod.path.Pathfinder(graph)
        finder.add_root(pair[0][::-1])
        return finder.path_to(pair[1][::-1])

    return route


def pyastar_router(walls):
    weights = np.where(walls, np.inf, 1).astype(np.float32)
    return lambda pair: pyastar2d.astar_path(weights, pair[0][::-1], pair[1][::-1], True)


def length(points):
    return float(np.hypot(*np.diff(np.array(points), axis=0).T).sum())
