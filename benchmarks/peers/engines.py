"""The pathfinders that games use. Each returns a function from a pair of points to a route."""

import math

import numpy as np
import pyastar2d
import tcod.path
from w9_pathfinding import envs, pf


def w9_router(walls, search):
    grid = envs.Grid(
        np.where(walls, -1, 1).tolist(),
        diagonal_movement=envs.DiagonalMovement.only_when_no_obstacle,
        diagonal_movement_cost_multiplier=math.sqrt(2),
    )
    finder = getattr(pf, search)(grid)
    return lambda pair: finder.find_path(*pair)


def tcod_router(costs):
    """`costs` is indexed [x, y]. tcod leaves the start out of a route, and always cuts corners."""
    finder = tcod.path.AStar(costs, diagonal=math.sqrt(2))
    return lambda pair: [pair[0], *finder.get_path(*pair[0], *pair[1])]


def tcod_costs(walls):
    return np.ascontiguousarray(~walls.T, np.int8)


def pyastar_router(walls):
    weights = np.where(walls, np.inf, 1).astype(np.float32)
    return lambda pair: pyastar2d.astar_path(weights, pair[0][::-1], pair[1][::-1], True)


def length(points):
    return float(np.hypot(*np.diff(np.array(points), axis=0).T).sum())
