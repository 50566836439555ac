"""The ways between a point that is given by its position and the vertices around it.

A point walks to the centres around it, and to the nearest point of each edge among them. On blocked
ground it stands for the nearest point of a road in its cell.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from gridwalk.arrays import Array, Floats, cheapest_by_key, concatenate_ranges, in_batches
from gridwalk.geo.relief import AROUND_X, AROUND_Y
from gridwalk.lines.segments import NEAR, nearest_shares
from gridwalk.search.links.pricing import Points, Pricing

# A point walks to at most this many edges, the nearest first.
_MOST_EDGES = 32
_POINTS_AT_ONCE = 256


class Access(NamedTuple):
    """One row for each way between a place and a vertex. Prices are for leaving and arriving."""

    # The index of the place's cell, among those that were asked for.
    places: Array
    vertices: Array
    prices: Floats
    # Where the place is. This is NaN if it stands for the vertex itself.
    positions: Floats
    # The rest is for a way along an edge, and else NaN. The edge is known by its first station.
    edges: Floats
    # In points from the edge's start: where the walk meets it, and where the vertex is.
    feet: Floats
    ends: Floats
    # The first point of the edge in the place's own window, and the prices of the walk alone.
    firsts: Floats
    walks: Floats

    @classmethod
    def of(cls, places: Array, vertices: Array, prices: Any = 0, positions: Any = np.nan) -> Self:
        """Ways that follow no edge."""
        unknown, pairs = np.full(len(places), np.nan), np.zeros((len(places), 2))
        return cls(
            places,
            vertices,
            pairs + prices,
            pairs + positions,
            unknown,
            unknown,
            unknown,
            unknown,
            pairs,
        )

    @classmethod
    def joined(cls, parts: "list[Access]") -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def taken(self, rows: Any) -> Self:
        return type(self)(*(column[rows] for column in self))


def find_access(pricing: Pricing, cells: Array, positions: Floats) -> Access:
    """The ways of some points, each with its cell in the window, which is not blocked."""

    def find(points: Array) -> Access:
        spots = Points(positions[points], cells[points], pricing.heights_at(positions[points]))
        walkers = np.flatnonzero(~pricing.grid.layers.blocked.take(spots.cells))
        parts = [_ways_by_road(pricing, spots), *_ways_to_centres(pricing, spots, walkers)]
        ways = Access.joined(parts)
        return ways._replace(places=points[ways.places])

    return Access(*in_batches(find, np.arange(len(cells)), _POINTS_AT_ONCE))


def _taken(spots: Points, rows: Any) -> Points:
    return Points(*(column[rows] for column in spots))


def _ways_to_centres(pricing: Pricing, spots: Points, walkers: Array) -> list[Access]:
    """However steep the way to its own centre is, a point on open ground is never stranded."""
    own = _taken(spots, walkers)
    to_own = pricing.walks(own, pricing.centres(own.cells), is_bounded=False)
    some, cells = pricing.cells_around(own.positions)
    is_kept = pricing.are_clear(pricing.centres(cells), _taken(own, some))
    some, cells = some[is_kept], cells[is_kept]
    to_others = pricing.walks(_taken(own, some), pricing.centres(cells))
    return [
        Access.of(walkers, own.cells, to_own, own.positions),
        Access.of(walkers[some], cells, to_others, own.positions[some]),
    ]


def _nearby_pieces(pricing: Pricing, cells: Array) -> tuple[Array, Array]:
    """The pieces that a point in each cell may board: its index, and the piece."""
    network, is_blocked = pricing.network, pricing.grid.layers.blocked.take(cells)
    centres = network.centres_of(cells)
    around = centres[:, np.newaxis] + np.stack([AROUND_X, AROUND_Y], axis=1)
    near = network.cells_at(around.reshape(-1, 2)).reshape(-1, 9)
    near[is_blocked[:, np.newaxis] & (near != cells[:, np.newaxis])] = -1
    points, pieces = network.pieces_in(near.ravel())
    points //= 9
    # Beyond the next centre, a road might lie behind a wall.
    is_close = np.abs(network.rows(pieces) - np.tile(centres[points], 2)).max(axis=1) <= 1 + NEAR
    is_kept = is_close & network.may_be_boarded(pieces, is_blocked[points])
    return points[is_kept], pieces[is_kept]


def _ways_by_road(pricing: Pricing, spots: Points) -> Access:
    network = pricing.network
    firsts, lasts = network.edges
    points, pieces = _nearby_pieces(pricing, spots.cells)
    metric = network.metric_in(spots.cells[points])
    shares, gaps = nearest_shares(spots.positions[points], network.rows(pieces), metric)
    edges = firsts.searchsorted(pieces, "right") - 1
    kept = cheapest_by_key(points * len(firsts) + edges, gaps)
    kept = kept[np.lexsort((gaps[kept], points[kept]))]
    counts = np.bincount(points[kept], minlength=len(spots.cells))
    ranks = concatenate_ranges(0, counts)
    is_blocked = pricing.grid.layers.blocked.take(spots.cells[points[kept]])
    slack = NEAR * pricing.grid.runs.table[0, 0]
    is_nearest = gaps[kept] <= gaps[kept[np.arange(len(kept)) - ranks]] + slack
    is_kept = np.where(is_blocked, is_nearest, ranks < _MOST_EDGES)
    kept, is_blocked = kept[is_kept], is_blocked[is_kept]
    points, pieces, edges = points[kept], pieces[kept], edges[kept]
    # A foot lies strictly within its piece, and so in one cell. Its share is rounded so that adding
    # the piece's number, which depends on the window, loses no digit.
    shares = np.round(shares[kept].clip(1e-7, 1 - 1e-7) * 2**28) / 2**28
    own, feet = _taken(spots, points), pricing.on_roads(pieces, shares)
    walks = pricing.boarding(pieces)
    walks[~is_blocked] += pricing.walks(_taken(own, ~is_blocked), _taken(feet, ~is_blocked))
    kept = np.flatnonzero(is_blocked | pricing.are_clear(own, feet)).repeat(2)
    positions = np.where(is_blocked[:, np.newaxis], feet.positions, own.positions)[kept]
    first, foot = firsts[edges[kept]], (pieces + shares)[kept]
    ends = np.where(np.arange(len(kept)) % 2, lasts[edges[kept]], first)
    along = np.stack([pricing.cost_along(foot, ends), pricing.cost_along(ends, foot)], axis=1)
    vertices = network.nodes[ends] + network.window.size
    on_edge = network.stations[first], foot - first, (ends - first) * 1.0, first * 1.0
    return Access(points[kept], vertices, walks[kept] + along, positions, *on_edge, walks[kept])
