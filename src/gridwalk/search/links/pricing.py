"""What travel costs along the roads of one window, and on foot between them and the cells."""

import copy
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from gridwalk.arrays import Array, Floats, Mask, concatenate_ranges, in_batches
from gridwalk.geo.relief import as_floats
from gridwalk.geo.window import Window
from gridwalk.lines.roads import Level, Mode
from gridwalk.lines.segments import NEAR, length_of, overshot
from gridwalk.search.costs import COST_MODELS, cost_of_moves
from gridwalk.search.rules import Changes, Rules
from gridwalk.terrain.grid import Grid, MemoryGrid

_TOBLER = COST_MODELS["tobler"]
_FLAT_PACE = 0.6 * np.exp(0.175)
# Downhill, a bicycle gains speed as fast as it loses it uphill, up to this many times as much.
_MOST_BICYCLE_GAIN = 2
_NODES_AT_ONCE = 1 << 14
_CORNERS_X, _CORNERS_Y = np.array([[0, 1, 0, 1], [0, 0, 1, 1]])


class Points(NamedTuple):
    """The ends of some walks. A height is NaN where it is not known."""

    positions: Floats
    cells: Array
    heights: Floats


class Stretches(NamedTuple):
    """The pieces that some journeys along a road pass, in order, wholly or in part."""

    journeys: Array
    pieces: Array
    # The share of each piece that is travelled, and the share at which that ends.
    shares: Floats
    ends: Floats
    costs: Floats


class Pricing:
    """Prices come in pairs: there and back. `outer` is the grid of which `grid` is a window."""

    def __init__(self, grid: MemoryGrid, rules: Rules, outer: Grid) -> None:
        assert grid.network is not None and grid.lines is not None
        self.network = network = grid.network
        self.grid, self._lines, self._rules = grid, grid.lines, rules
        self._entry_costs: Callable[[Array], Floats] | None = None
        self.heights = in_batches(self.heights_at, network.positions)
        if grid.has_heights:
            self._level_spans(outer)

    def under(self, changes: Changes | None) -> Self:
        if changes is None:
            return self
        changed = copy.copy(self)
        changed._entry_costs = partial(changes.entry_costs, width=self.grid.placement.width)
        vars(changed).pop("edge_prices", None)
        return changed

    def heights_at(self, positions: Floats) -> Floats:
        return _ground_heights(self.grid, self.network.window, positions)

    def _level_spans(self, outer: Grid) -> None:
        """Let the height of bridges, tunnels and ferries run evenly between their ends."""
        network, spans = self.network, self.network.roads.spans
        is_aloft = (network.of_ways("level") != Level.GROUND) & (network.cells >= 0)
        points = np.flatnonzero(is_aloft & (network.of_ways("mode") != Mode.BOARDING))
        if not len(points):
            return
        vertices, shares = np.divmod(network.stations[points], 1)
        before = spans.distances.take(vertices.astype(np.intp))
        after = spans.distances.take(vertices.astype(np.intp) + 1, mode="clip")
        previous = spans.vertices.searchsorted(vertices, "right") - 1
        near = np.union1d(previous, previous + 1).clip(max=len(spans.vertices) - 1)
        supports = spans.supports[near].reshape(-1, 2)
        ground = _ground_heights(outer, outer.placement.whole, supports).reshape(-1, 2)
        share = spans.shares[near]
        known = _weighted_mean(ground, np.stack([1 - share, share], axis=1))
        self.heights[points] = np.interp(
            before + shares * (after - before), spans.distances[spans.vertices[near]], known
        )

    def runs_of(self, pieces: Array) -> Floats:
        network = self.network
        steps = network.positions.take(pieces + 1, 0, mode="clip") - network.positions[pieces]
        return length_of(steps, network.metric_in(network.cells[pieces].clip(0)))

    def _price_pieces(self, pieces: Array) -> Floats:
        network, rules = self.network, self._rules
        cells, modes = network.cells[pieces], network.of_ways("mode", pieces)
        runs = self.runs_of(pieces)[:, np.newaxis]
        rises = _both_ways(self.heights.take(pieces + 1, mode="clip") - self.heights[pieces])
        if rules.cost.name != "tobler":
            prices = self._bare_costs(runs, rises)
        else:
            prices = runs.repeat(2, axis=1)
            walked, cycled = modes == Mode.WALKING, modes == Mode.BICYCLING
            prices[walked] = cost_of_moves(_TOBLER, runs[walked], rises[walked]) / _FLAT_PACE
            with np.errstate(over="ignore"):
                slowing = np.exp(3.5 * rises[cycled] / np.maximum(runs[cycled], 1e-300))
            prices[cycled] *= np.maximum(slowing, 1 / _MOST_BICYCLE_GAIN)
            prices *= network.of_ways("pace", pieces)[:, np.newaxis]
        layers = self._lines.friction, self._lines.toll
        friction, toll = (None if layer is None else layer.take(cells) for layer in layers)
        prices = _with_layers(prices, runs, friction, toll)
        boarding = modes == Mode.BOARDING
        prices[boarding] = self._waits(network.of_ways("wait", pieces[boarding]))
        directions = network.of_ways("direction", pieces) * (modes != Mode.WALKING)
        prices[directions < 0, 0] = prices[directions > 0, 1] = np.inf
        prices[~network.is_open[pieces]] = np.inf
        return self._bounded(prices, runs, rises, rules.gradient)

    def _waits(self, waits: Floats) -> Floats:
        """The price of getting on, and of getting off."""
        return np.stack([waits * (self._rules.cost.name == "tobler"), 0 * waits], axis=1)

    def _bare_costs(self, runs: Floats, rises: Floats) -> Floats:
        if self._rules.cost.name == "steps":
            return np.asarray((runs / self.grid.runs.table[0, 0]).repeat(2, axis=1))
        return cost_of_moves(self._rules.cost, runs, rises)

    def _bounded(self, prices: Floats, runs: Floats, rises: Floats, gradient: float) -> Floats:
        rules = self._rules
        if min(rules.climb, rules.drop, gradient) < np.inf:
            # Heights are exact only to their rounding, which a very short piece would magnify.
            steepest = gradient * np.maximum(runs, 1e-9) + 1e-6
            prices[(rises > rules.climb) | (-rises > rules.drop) | (abs(rises) > steepest)] = np.inf
        return prices

    @cached_property
    def edge_prices(self) -> Floats:
        def price(edges: Array) -> Floats:
            firsts, lasts = (points[edges] for points in self.network.edges)
            pieces = concatenate_ranges(firsts, lasts - firsts)
            prices, starts = self._price_pieces(pieces), pieces.searchsorted(firsts)
            if self._entry_costs is not None:
                cells = self.network.cells[pieces]
                prices[:-1] += self.entries(
                    cells[:-1], np.where(np.isin(pieces[1:], firsts), cells[:-1], cells[1:])
                )
            return np.asarray(np.add.reduceat(prices, starts)) if len(edges) else prices

        return in_batches(price, np.arange(len(self.network.edges[0])), 1 << 14)

    def follow(self, starts: Floats, stops: Floats) -> Stretches:
        """Journeys within one edge each. An end is a point's number plus a share of its piece."""
        is_back = stops < starts
        lows, highs = np.minimum(starts, stops), np.maximum(starts, stops)
        firsts = np.floor(lows).astype(np.intp)
        counts = np.ceil(highs).astype(np.intp) - firsts
        journeys = np.arange(len(starts)).repeat(counts)
        steps, is_back = concatenate_ranges(0, counts), is_back[journeys]
        pieces = firsts[journeys] + np.where(is_back, counts[journeys] - 1 - steps, steps)
        low, high = (lows[journeys] - pieces).clip(0), (highs[journeys] - pieces).clip(max=1)
        prices = self._price_pieces(pieces)[np.arange(len(pieces)), is_back.astype(np.intp)]
        # Whoever stands at the end of a one-way street need not drive along it.
        rows = self.network.rows(pieces)
        is_still = (high - low) * length_of(rows[:, 2:] - rows[:, :2]) < NEAR
        costs = (high - low) * np.where((prices == np.inf) & is_still, 0, prices)
        if self._entry_costs is not None:
            cells = self.network.cells[pieces]
            enters = (steps > 0) & (cells != np.roll(cells, 1))
            costs[enters] += self._entry_costs(cells[enters])
        return Stretches(journeys, pieces, high - low, np.where(is_back, low, high), costs)

    def cost_along(self, starts: Floats, stops: Floats) -> Floats:
        found = self.follow(starts, stops)
        return np.bincount(found.journeys, found.costs, len(starts)).astype(np.float64)

    def centres(self, cells: Array) -> Points:
        heights = self.grid.layers.heights
        known = np.zeros(len(cells)) if heights is None else as_floats(heights.take(cells))
        return Points(self.network.centres_of(cells), cells, known)

    def on_roads(self, pieces: Array, shares: Any = 0) -> Points:
        """The points at a share of some pieces."""

        def between(values: Array, shares: Any) -> Floats:
            steps = values.take(pieces + 1, 0, mode="clip") - values[pieces]
            return np.asarray(values[pieces] + np.where(shares > 0, shares * steps, 0))

        positions = between(self.network.positions, np.reshape(shares, (-1, 1)))
        return Points(positions, self.network.cells[pieces], between(self.heights, shares))

    def cells_around(self, positions: Floats) -> tuple[Array, Array]:
        """The open cells around each position: its index, and the cell."""
        xs, ys, weights = _corners(self.network.window, positions)
        cells = (ys * self.network.window.width + xs).astype(np.int32)
        is_kept = (weights > 0) & ~self.grid.layers.blocked.take(cells)
        return np.nonzero(is_kept)[0], cells[is_kept]

    def are_clear(self, ones: Points, others: Points) -> Mask:
        """Whether walks cross no barrier, and pass no blocked cell on a diagonal.

        A road that only touches a barrier is no bridge, so its `others` lie on neither side.
        """
        blocked, width = self.grid.layers.blocked, self.grid.placement.width
        across = others.cells % width - ones.cells % width
        is_diagonal = (across != 0) & (ones.cells + across != others.cells)
        is_clear = ~is_diagonal
        is_clear |= ~(blocked.take(ones.cells + across) | blocked.take(others.cells - across))
        if len(barriers := self._lines.barriers):
            is_clear &= ~barriers.are_crossed(
                ones.positions, overshot(ones.positions, others.positions)
            )
        return np.asarray(is_clear)

    def runs_between(self, ones: Points, others: Points) -> Floats:
        steps = others.positions - ones.positions
        runs = length_of(steps, self.network.metric_in(ones.cells))
        return np.where(np.maximum(*np.abs(steps).T) < NEAR, 0, runs)

    def walks(self, ones: Points, others: Points, is_bounded: bool = True) -> Floats:
        """The prices of straight walks from open cells. Each cell takes its share of the way."""
        layers, rules = self.grid.layers, self._rules
        runs = self.runs_between(ones, others)[:, np.newaxis]
        rises = _both_ways(others.heights - ones.heights) * (runs > 0)
        steps = others.positions - ones.positions
        ahead = 0.5 - (ones.positions - self.network.centres_of(ones.cells)) * np.sign(steps)
        shares = np.minimum(*(ahead / np.maximum(np.abs(steps), NEAR)).T).clip(0, 1)
        others_cells = np.where(layers.blocked.take(others.cells), ones.cells, others.cells)

        def mean(layer: Floats | None) -> Floats | None:
            if layer is None:
                return None
            return np.asarray(
                shares * layer.take(ones.cells) + (1 - shares) * layer.take(others_cells)
            )

        prices = self._bare_costs(runs, rises)
        prices = _with_layers(prices, runs, mean(layers.friction), mean(layers.toll))
        if is_bounded:
            prices = self._bounded(prices, runs, rises, min(rules.gradient, rules.ground_gradient))
        return prices + self.entries(ones.cells, others.cells)

    def entries(self, ones: Array, others: Array) -> Any:
        """What a query's changes add to steps between some cells."""
        if self._entry_costs is None:
            return 0
        costs = self._entry_costs(np.stack([others, ones], axis=1))
        return np.where((ones != others)[:, np.newaxis], costs, 0)

    def boarding(self, pieces: Array) -> Floats:
        """The price of getting onto some pieces, and off them."""
        return self._waits(self.network.of_ways("wait", pieces))

    def connectors(self) -> Iterator[tuple[Array, Floats]]:
        """Some links at a time between a cell and a node, with their prices before any changes."""
        network, size = self.network, self.network.window.size
        on_ground = np.flatnonzero(network.are_on_ground).astype(np.int32)
        for nodes in np.array_split(on_ground, len(on_ground) // _NODES_AT_ONCE + 1):
            positions = network.positions[network.node_points[nodes]]
            # A node on a barrier lies on neither side, even for a centre that lies on it too.
            is_free = ~self._lines.barriers.are_touched(positions)
            some, cells = self.cells_around(positions[is_free])
            nodes = nodes[is_free][some]
            points = network.node_points[nodes]
            centres = self.centres(cells)
            on_road = Points(network.positions[points], network.cells[points], self.heights[points])
            prices = self.walks(centres, on_road) + self._waits(network.waits[nodes])
            is_clear = self.are_clear(centres, on_road)
            yield np.stack([cells, nodes + size], axis=1)[is_clear], prices[is_clear]
        cells, points = network.stand_ins
        yield np.stack([cells, network.nodes[points] + size], axis=1), self.boarding(points)


def _both_ways(rises: Floats) -> Floats:
    """A road with no height beneath it is level."""
    rises = np.where(np.isnan(rises), 0, rises)
    return np.stack([rises, -rises], axis=1)


def _with_layers(prices: Floats, runs: Floats, friction: Any, toll: Any) -> Floats:
    """An infinite or missing cost or friction closes the way, even where the other is zero."""
    if friction is None and toll is None:
        return prices
    with np.errstate(invalid="ignore", over="ignore"):
        prices = prices if friction is None else prices * friction[:, np.newaxis]
        prices = prices if toll is None else prices + runs * toll[:, np.newaxis]
    return np.where(prices >= 0, prices, np.inf)


def _weighted_mean(values: Floats, weights: Floats) -> Floats:
    """The mean of the known values in each row, or NaN."""
    is_missing = np.isnan(values)
    if is_missing.any():
        values, weights = np.where(is_missing, 0, values), np.where(is_missing, 0, weights)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.einsum("ij,ij->i", values, weights) / np.einsum("ij->i", weights))


def _corners(window: Window, positions: Floats) -> tuple[Array, Array, Floats]:
    """The x and y in a window of the four cells around each position, with bilinear weights."""
    numbers, weights = [], []
    for axis, corners in enumerate((_CORNERS_X, _CORNERS_Y)):
        last = window[axis + 2] - 1
        along = (positions[:, axis] - window[axis]).clip(0, last)
        firsts = (along + NEAR).astype(np.int64)
        shares = along - firsts
        shares[shares < NEAR] = 0
        numbers.append(np.minimum(np.add.outer(firsts, corners), last))
        weights.append(np.abs(np.subtract.outer(shares, 1 - corners)))
    return numbers[0], numbers[1], weights[0] * weights[1]


def _ground_heights(grid: Grid, window: Window, positions: Floats) -> Floats:
    """Heights on a grid that is this window, interpolated between the cells that have one."""
    if not grid.has_heights:
        return np.zeros(len(positions))
    xs, ys, weights = _corners(window, positions)
    heights = grid.heights_at(xs.ravel(), ys.ravel())
    assert heights is not None
    return _weighted_mean(as_floats(heights).reshape(-1, 4), weights)
