"""The walker: a user's rule, searched over pairs of a cell and a state."""

import math
from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from threading import RLock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridwalk.geometry import Direction
from gridwalk.graphs.walker.board import Tile, make_board
from gridwalk.graphs.walker.kernels.best_walks import Visits
from gridwalk.graphs.walker.kernels.graph import StateGraph
from gridwalk.graphs.walker.kernels.search import Searcher
from gridwalk.graphs.walker.results import Reach, Setting, Walk, Where
from gridwalk.graphs.walker.table import Rule, Table, Tabulator
from gridwalk.graphs.walker.tiles import as_tiles
from gridwalk.humanize import counted
from gridwalk.search.rules import as_bound, as_limit
from gridwalk.terrain.kinds import Places


class Walker:
    """A search over `tiles` (text, or a grid of characters or integers) under your own `rule`.

    `rule(state, here, move, there)` is pure, and is called once for each combination. It returns
    False or None to forbid the move, True or a cost to allow it, or a `Step` into another state.
    `state` is the state at the start. `moves` holds Directions or (dx, dy) offsets. `links` maps a
    point to another: a one-way move of cost 1 that is not put to the rule.

    Raises InputError if the rule fails or returns something else, and LimitError if it makes too
    many states.

    >>> Walker("S.#\\n..E", lambda state, here, move, there: there != "#").route("S", "E").cost
    3
    """

    __slots__ = (
        "_arguments",
        "_board",
        "_changed",
        "_grown",
        "_lock",
        "_plain",
        "_spare",
        "_tabulator",
    )

    def __init__(
        self,
        tiles: str | ArrayLike,
        rule: Rule,
        *,
        state: Hashable = None,
        moves: Iterable[Direction | tuple[int, int]] = tuple(Direction),
        links: Mapping[Any, Any] | None = None,
    ) -> None:
        self._board = board = make_board(as_tiles(tiles), moves, links)
        self._arguments: tuple[Rule, dict[str, Any]] = (
            rule,
            {"state": state, "moves": board.moves, "links": dict(links or {})},
        )
        self._tabulator, self._lock = Tabulator(rule, state, board), RLock()
        table = self._tabulator.learn(board.kinds)
        # For the tiles as they are.
        self._plain = table, StateGraph(board, table)
        # These have grown with all changes so far. The key is whether a call's costs are whole.
        self._grown, self._changed = table, {table.is_whole: self._plain}
        self._spare: list[Searcher] = []

    def __reduce__(self) -> tuple[Any, ...]:
        rule, options = self._arguments
        return partial(Walker, **options), (self._board.tiles, rule)

    @property
    def tiles(self) -> NDArray[Any]:
        """The characters or integers, indexed [y, x]."""
        return self._board.tiles.view()

    def route(
        self,
        start: Places | str,
        goal: Places | str,
        *,
        where: Where | None = None,
        changes: Mapping[Any, Tile] | None = None,
    ) -> Walk:
        """The cheapest walk from any `start` to any `goal`. A character stands for its cells.

        `where` is a test of the state at the goal. `changes` maps points to other tiles, for this
        call only. Raises NoRouteError if there is no walk, and InputError for a bad place.
        """
        setting, searcher = self._prepare(changes)
        starts, goals = setting.starts(start), setting.cells(goal, "goal")
        nodes = searcher.route(starts, goals, setting.test(where), setting.patches)
        self._spare.append(searcher)
        return setting.walk(nodes, goal)

    def explore(
        self,
        start: Places | str,
        *,
        limit: float | None = None,
        changes: Mapping[Any, Tile] | None = None,
    ) -> Reach:
        """All that can be reached from any `start`, at a cost of at most `limit`.

        `changes` is as for `route`. Raises InputError for a bad place.

        >>> Walker("S.#.", lambda state, here, move, there: there != "#").explore("S").count
        2
        """
        setting, searcher = self._prepare(changes)
        most = math.inf
        if limit is not None:
            # Whole costs have no rounding to allow for.
            most = as_bound(limit, "limit") if setting.table.is_whole else as_limit(limit, False)
        visits, ties, highest = searcher.explore(setting.starts(start), setting.patches, most)
        self._spare.append(searcher)
        setting.exact(highest)
        figures = self._board.tiles.size, setting.table.state_bits, setting.table.tolerance
        return Reach(setting, Visits(visits, ties, *figures))

    def regions(self) -> NDArray[np.int32]:
        """A label for each cell, from 0. Cells share one if moves in the starting state join them.

        >>> Walker("aab\\nbab", lambda state, here, move, there: here == there).regions().tolist()
        [[0, 0, 1], [2, 0, 1]]
        """
        return np.ndarray(self._board.tiles.shape, np.int32, self._plain[1].regions())

    def __repr__(self) -> str:
        (height, width), states = self._board.tiles.shape, self._plain[0].states
        return f"<Walker {width} x {height}: {counted(len(states), 'state')}>"

    def _prepare(self, changes: Any) -> tuple[Setting, Searcher]:
        tiles = {} if changes is None else self._board.read_changes(changes)
        kinds = self._board.kinds_under(tiles)
        with self._lock:
            numbers = self._tabulator.kinds
            if new := dict.fromkeys(kind for kind in kinds.values() if kind not in numbers):
                self._grown, self._changed = self._tabulator.learn(new), {}
            patches = {place: numbers[kind] for place, kind in kinds.items()}
            table, graph = self._graph_for(patches) if tiles else self._plain
            spare = self._spare.pop() if self._spare else None
        searcher = spare if spare is not None and spare.source is graph else Searcher(graph)
        return Setting(self._board, table, tiles, patches), searcher

    def _graph_for(self, patches: dict[int, int]) -> tuple[Table, StateGraph]:
        """Fractions that only other calls' tiles bring must not make this call's costs floats."""
        plain, table = self._plain[0], self._grown
        is_whole = table.is_whole or (
            plain.is_whole and table.is_whole_under([*range(plain.kinds), *set(patches.values())])
        )
        if is_whole not in self._changed:
            table = table._replace(is_whole=is_whole)
            self._changed[is_whole] = table, StateGraph(self._board, table)
        return self._changed[is_whole]
