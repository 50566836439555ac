"""The roads in one window of a grid, cut into pieces that each lie in one cell.

A road has a *node* at each junction, and wherever it crosses the lattice. The pieces between two
nodes are an *edge*. The method follows Choi, Um and Park (2014), "Finding least-cost paths across
a continuous raster surface with discrete vector networks".
"""

from functools import cached_property
from typing import Any

import numpy as np

from gridwalk.arrays import Array, Floats, Mask, in_batches, sorted_matches
from gridwalk.geo.distances import Metric, Runs
from gridwalk.geo.window import Window
from gridwalk.lines.kernels.lattice import LATTICE, VERTEX, cut_lines
from gridwalk.lines.layers import Closures, Lines, joined
from gridwalk.lines.roads import Level, Mode
from gridwalk.lines.segments import BARRIER_SHIFT, NEAR, are_near, nearest_shares, point_at

# Of equally near roads, a blocked cell stands for one on the ground. This is in metres.
_OFF_GROUND_PENALTY = 1e-3


class RoadNetwork:
    """Arrays with an entry for each point, which also describe the piece from it to the next.

    Positions count from the corner of the whole grid, and cells from that of the window.

    Attributes
    ----------
    stations : the number of the vertex of `roads` before each point, plus its share of the segment.
    way_numbers : the way that each point lies on.
    cells : the cell of each piece, or -1 outside the window.
    is_piece : whether a road leads on to the next point, within the window's outer centres.
    is_open : whether it does so, and is not closed.
    nodes : the number of each point's node, or -1.
    stand_ins : the blocked cells that stand for a point of a road, and those points.
    """

    def __init__(self, lines: Lines, runs: Runs, blocked: Mask) -> None:
        assert lines.roads is not None
        self.roads, self.window, self._runs = lines.roads, lines.window, runs
        junctions, is_node = self._cut()
        if lines.closures is not None:
            self._close(lines.closures)
        self.stand_ins, junctions, is_node = self._add_stand_ins(blocked, junctions, is_node)
        self._number_nodes(junctions, is_node & (self.cells >= 0))
        if lines.window != lines.whole:
            self._drop_rim(lines.whole)

    def _cut(self) -> tuple[Array, Mask]:
        roads = self.roads
        goes_on = roads.way_numbers >= 0
        goes_on[:-1] &= are_near(roads.positions[:-1], roads.positions[1:], self.window)
        vertices = np.flatnonzero(goes_on | np.roll(goes_on, 1))
        found = cut_lines(roads.positions[vertices], goes_on[vertices], vertices, NEAR)
        positions, self.stations, kinds = map(np.asarray, found)
        self.positions: Floats = positions.reshape(-1, 2)
        is_vertex = kinds == VERTEX
        counts = np.diff(np.flatnonzero(is_vertex), append=len(kinds))
        self.is_piece: Mask = goes_on[vertices].repeat(counts)
        self.way_numbers: Array = roads.way_numbers[vertices - ~goes_on[vertices]].repeat(counts)

        def cells_of(points: Array) -> Array:
            ends = self.positions[points + self.is_piece[points]]
            return self.cells_at((self.positions[points] + ends) / 2)

        self.cells: Array = in_batches(cells_of, np.arange(len(kinds), dtype=np.int32))
        self.is_piece &= self.cells >= 0
        self.is_open: Mask = self.is_piece.copy()
        junctions = np.full(len(kinds), -1, np.int32)
        junctions[is_vertex] = roads.junctions[vertices]
        return junctions, (junctions >= 0) | (kinds == LATTICE)

    def cells_at(self, positions: Floats) -> Array:
        """The cell that holds each position, or -1."""
        left, top, width, height = self.window
        xs, ys = np.floor(positions[:, 0] + 0.5) - left, np.floor(positions[:, 1] + 0.5) - top
        is_inside = (xs >= 0) & (xs < width) & (ys >= 0) & (ys < height)
        return np.where(is_inside, ys * width + xs, -1).astype(np.int32)

    def centres_of(self, cells: Array) -> Floats:
        ys, xs = np.divmod(cells, self.window.width)
        return np.stack([xs + self.window.left, ys + self.window.top], axis=1).astype(np.float64)

    def metric_in(self, cells: Array) -> Metric:
        if self._runs.is_even:
            return self._runs.metric(0, 0)
        return self._runs.metric(*np.divmod(cells, self.window.width)[::-1])

    def rows(self, pieces: Array) -> Floats:
        return np.hstack([self.positions[pieces], self.positions[pieces + 1]])

    def of_ways(self, name: str, points: Any = slice(None)) -> Array:
        """One property of the way at some points."""
        return np.asarray(self.roads.ways[name][self.way_numbers[points]])

    def may_be_boarded(self, pieces: Array, is_blocked: Any) -> Mask:
        """An open road on the ground may be. From a blocked cell, so may a bridge or a ferry."""
        levels = self.of_ways("level", pieces)
        is_reached = (levels == Level.GROUND) | (is_blocked & (levels != Level.TUNNEL))
        return np.asarray(
            is_reached & self.is_open[pieces] & (self.of_ways("mode", pieces) != Mode.BOARDING)
        )

    def _close(self, closures: Closures) -> None:
        import shapely

        pieces = np.flatnonzero(self.is_piece)
        starts, ends = self.positions[pieces], self.positions[pieces + 1]
        is_closed = closures.cells.take(self.cells[pieces])
        is_closed |= joined(closures.barriers).are_crossed(starts, ends)
        if closures.areas:
            xs, ys = (starts + 0.5 - BARRIER_SHIFT).T
            order = xs.argsort()
            for area in closures.areas:
                near = order[slice(*xs.searchsorted(area.bounds[::2], sorter=order))]
                is_closed[near] |= shapely.contains_xy(area, xs[near], ys[near])
        self.is_open[pieces[is_closed]] = False

    def _add_stand_ins(
        self, blocked: Mask, junctions: Array, is_node: Mask
    ) -> tuple[tuple[Array, Array], Array, Mask]:
        """Give each blocked cell that a road passes a node, at the point nearest to its centre."""
        pieces = np.flatnonzero(self.is_open & blocked.take(self.cells))
        pieces = pieces[self.may_be_boarded(pieces, True)]
        cells, rows = self.cells[pieces], self.rows(pieces)
        shares, gaps = nearest_shares(self.centres_of(cells), rows, self.metric_in(cells))
        gaps += _OFF_GROUND_PENALTY * (
            self.of_ways("level", pieces) + (self.of_ways("wait", pieces) > 0)
        )
        least = np.full(blocked.size if len(cells) else 0, np.inf)
        np.minimum.at(least, cells, gaps)
        nearest = np.flatnonzero(gaps == least[cells])
        nearest = np.sort(nearest[np.unique(cells[nearest], return_index=True)[1]])
        pieces, rows, shares = pieces[nearest], rows[nearest], shares[nearest].clip(1e-7, 1 - 1e-7)
        feet = point_at(rows, shares)
        ends = pieces + (shares > 0.5)
        is_new = ~is_node[ends] | (np.abs(feet - self.positions[ends]).max(axis=1) > NEAR)
        after = pieces[is_new] + 1
        points = np.where(is_new, pieces + 1, ends)
        points += np.where(is_new, is_new.cumsum() - 1, after.searchsorted(ends, "right"))
        if len(after):
            stations = point_at(self.stations[np.add.outer(after, (-1, -1, 0, 0))], shares[is_new])
            self.stations = np.insert(self.stations, after, stations[:, 0])
            self.positions = np.insert(self.positions, after, feet[is_new], axis=0)
            for name in "way_numbers", "cells", "is_piece", "is_open":
                values = getattr(self, name)
                setattr(self, name, np.insert(values, after, values[after - 1]))
            junctions, is_node = np.insert(junctions, after, -1), np.insert(is_node, after, True)
        return (cells[nearest], points), junctions, is_node

    def _number_nodes(self, junctions: Array, is_node: Mask) -> None:
        """Number the nodes along the roads, which is the order in which a search meets them."""
        shared = np.flatnonzero(is_node & (junctions >= 0))
        firsts = np.full(len(self.roads.are_on_ground), len(is_node))
        np.minimum.at(firsts, junctions[shared], shared)
        is_first = is_node.copy()
        is_first[shared] = firsts[junctions[shared]] == shared
        self.nodes: Array = np.where(is_first, is_first.cumsum(dtype=np.int32) - 1, -1)
        self.nodes[shared] = self.nodes[firsts[junctions[shared]]]
        # These two have the first point of each node, and whether it is on the ground.
        self.node_points = np.flatnonzero(is_first)
        self.are_on_ground: Mask = self.of_ways("level", self.node_points) == Level.GROUND
        self.are_on_ground[self.nodes[shared]] = self.roads.are_on_ground[junctions[shared]]
        # The wait for those who board at each node. Ways of no length charge it at junctions.
        self.waits: Floats = self.of_ways("wait", self.node_points)
        self.waits[self.nodes[shared]] = 0

    def _drop_rim(self, whole: Window) -> None:
        """What lies beyond the outer centres depends on cells further out, and on their window."""
        left, top, right, bottom = *self.window[:2], self.window.right, self.window.bottom
        lowest = [side - NEAR if side else -1 for side in (left, top)]
        highest = [
            side if side == end else side - 1 + NEAR
            for side, end in ((right, whole.width), (bottom, whole.height))
        ]
        is_inside = np.logical_and(*((self.positions >= lowest) & (self.positions <= highest)).T)
        self.is_piece[:-1] &= is_inside[1:] & is_inside[:-1]
        self.is_open &= self.is_piece
        self.are_on_ground &= is_inside[self.node_points]

    @cached_property
    def edges(self) -> tuple[Array, Array]:
        """The first and the last point of each edge, in order."""
        points = np.flatnonzero(self.nodes >= 0).astype(np.int32)
        gaps = np.append(0, ~self.is_piece).cumsum(dtype=np.int32)
        is_edge = gaps[points[1:]] == gaps[points[:-1]]
        return points[:-1][is_edge], points[1:][is_edge]

    def edges_between(self, starts: Array, ends: Array) -> tuple[Array, Array, Array]:
        """The edges between pairs of nodes: the pair's index, the edge, and 1 if it is reversed."""
        order, keys = self._by_ends
        wanted = np.append(
            starts.astype(np.int64) << 32 | ends, ends.astype(np.int64) << 32 | starts
        )
        pairs, found = sorted_matches(wanted, keys)
        is_back, pairs = np.divmod(pairs, max(len(starts), 1))
        return pairs, order[found], is_back

    @cached_property
    def _by_ends(self) -> tuple[Array, Array]:
        keys = self.nodes[self.edges[0]].astype(np.int64) << 32 | self.nodes[self.edges[1]]
        order = keys.argsort(kind="stable")
        return order, keys[order]

    def pieces_in(self, cells: Array) -> tuple[Array, Array]:
        """The pieces in each of some cells: the index of the cell, and the piece."""
        pieces, own_cells = self._by_cell
        indices, found = sorted_matches(cells.astype(np.int32), own_cells)
        return indices, pieces[found]

    @cached_property
    def _by_cell(self) -> tuple[Array, Array]:
        pieces = np.flatnonzero(self.is_open)
        keys = np.sort(self.cells[pieces].astype(np.int64) << 32 | pieces)
        return keys.astype(np.int32), (keys >> 32).astype(np.int32)

    @property
    def nbytes(self) -> int:
        return sum(value.nbytes for value in vars(self).values() if isinstance(value, np.ndarray))
