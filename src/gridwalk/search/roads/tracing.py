"""The line that a journey follows, as rows of `STEP`. Each row ends a straight step."""

import numpy as np

from gridwalk.arrays import Array, Floats, cheapest_by_key, matches
from gridwalk.search.links.pricing import Points, Pricing

# A cell is numbered within its window. The run of a move of the grid is left as NaN.
STEP = np.dtype(
    [
        *[("position", float, 2), ("height", float), ("run", float), ("is_centre", bool)],
        *[("cell", np.int64), ("cost", float)],
    ]
)


def steps_to(spots: Points, runs: Floats | float, costs: Floats | float) -> Array:
    steps = np.zeros(len(spots.cells), STEP)
    steps["position"], steps["cell"], steps["height"] = spots
    steps["run"], steps["cost"] = runs, costs
    return steps


def steps_along(pricing: Pricing, starts: Floats, stops: Floats) -> tuple[Array, Array]:
    """The steps of journeys within one edge each, and the number of each step's journey."""
    journeys, pieces, shares, ends, costs = pricing.follow(starts, stops)
    return steps_to(
        pricing.on_roads(pieces, ends), shares * pricing.runs_of(pieces), costs
    ), journeys


def points_of(pricing: Pricing, vertices: Array) -> Points:
    """Where some vertices are. A blocked cell is at the point of a road that it stands for."""
    network, size = pricing.network, pricing.network.window.size
    spots = pricing.centres(np.minimum(vertices, size - 1))
    points = np.full(len(vertices), -1)
    points[vertices >= size] = network.node_points[vertices[vertices >= size] - size]
    blocked = np.flatnonzero((vertices < size) & pricing.grid.layers.blocked.take(spots.cells))
    if len(blocked):
        stand_ins, found = matches(network.stand_ins[0], vertices[blocked])
        points[blocked[found]] = network.stand_ins[1][stand_ins]
    for column, on_roads in zip(spots, pricing.on_roads(points[points >= 0]), strict=True):
        column[points >= 0] = on_roads
    spots.cells[blocked] = vertices[blocked]
    return spots


def steps_between(pricing: Pricing, vertices: Array, costs: Floats) -> Array:
    """The steps through some vertices that are joined by links, after the first.

    `costs` has the price of each link.
    """
    network = pricing.network
    spots = points_of(pricing, vertices)
    before, after = (Points(*(column[part] for column in spots)) for part in np.s_[:-1, 1:])
    steps = steps_to(after, pricing.runs_between(before, after), costs)
    nodes = vertices - network.window.size
    steps["is_centre"] = (nodes[1:] < 0) & ~pricing.grid.layers.blocked.take(after.cells)
    driven = np.flatnonzero((nodes[:-1] >= 0) & (nodes[1:] >= 0))
    # Of several edges between two nodes, the journey took the cheapest.
    some, edges, is_back = network.edges_between(nodes[driven], nodes[driven + 1])
    best = cheapest_by_key(some, pricing.edge_prices[edges, is_back])
    ends = np.array([points[edges[best]] for points in network.edges], float)
    along, journeys = steps_along(pricing, *np.where(is_back[best], ends[::-1], ends))
    others = np.delete(np.arange(len(steps)), driven)
    order = np.argsort(np.append(others, driven[journeys]), kind="stable")
    return np.append(steps[others], along)[order]
