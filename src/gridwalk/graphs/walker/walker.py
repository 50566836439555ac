"""The walker: a user's rule, searched over pairs of a cell and a state."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from threading import RLock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridwalk.geometry import Direction
from gridwalk.graphs.walker.board import Tile, as_tiles, make_board
from gridwalk.graphs.walker.kernels.best_walks import Visits
from gridwalk.graphs.walker.kernels.graph import StateGraph
from gridwalk.graphs.walker.kernels.search import Searcher
from gridwalk.graphs.walker.results import Problem, Reach, Walk, Where
from gridwalk.graphs.walker.table import Rule, Table, Tabulator
from gridwalk.humanize import pluralize
from gridwalk.io.inputs import Places
from gridwalk.search.rules import as_bound, as_limit


class Walker:
    r"""A search on a grid of tiles, under a rule of your own.

    Parameters
    ----------
    tiles : str or array_like
        Text, or a grid of characters or integers.
    rule : callable
        `rule(state, here, move, there)` returns False or None to forbid the move, True or a
        cost to allow it, or a `Step` into another state. It must be pure, since it is called
        only once for each combination.
    state : hashable, optional
        The state at the start.
    moves : iterable, optional
        Directions or (dx, dy) offsets. By default, the four directions.
    links : mapping, optional
        From a point to another. Each is a one-way move of cost 1, which bypasses the rule.

    Raises
    ------
    InputError
        If the rule fails, or returns something else.
    LimitError
        If the rule makes too many states.

    Examples
    --------
    >>> Walker("S.#\n..E", lambda state, here, move, there: there != "#").route("S", "E").cost
    3
    """

    __slots__ = ("_board", "_builder", "_changed", "_given", "_grown", "_lock", "_plain", "_spare")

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
        self._given: tuple[Rule, dict[str, Any]] = (
            rule,
            {"state": state, "moves": board.moves, "links": dict(links or {})},
        )
        self._builder = Tabulator(rule, state, board)
        self._lock = RLock()
        table = self._builder.learn(board.kinds)
        # This table and graph are for the tiles as they are.
        self._plain = table, StateGraph(board, table)
        # This table also has the kinds of move that all changes so far have brought.
        self._grown = table
        # The graphs for the grown table, by whether a call's costs are integers.
        self._changed = {table.is_integer: self._plain}
        self._spare: list[Searcher] = []

    def __reduce__(self) -> tuple[Any, ...]:
        rule, options = self._given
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
        """Find the cheapest walk from any start to any goal.

        Parameters
        ----------
        start, goal : places or str
            A character stands for all of its cells.
        where : callable, optional
            A test that the state at the goal must pass.
        changes : mapping, optional
            Other tiles for some points, for this call only.

        Returns
        -------
        Walk

        Raises
        ------
        NoRouteError
            If there is no walk.
        InputError
            If a place cannot be used.

        Examples
        --------
        >>> walker = Walker("S#E", lambda state, here, move, there: there != "#")
        >>> walker.route("S", "E", changes={(1, 0): "."}).steps
        2
        """
        problem, searcher = self._prepare(changes)
        starts, goals = problem.starts(start), problem.cells(goal, "goal")
        nodes = searcher.route(starts, goals, problem.test(where), problem.patches)
        self._spare.append(searcher)
        return problem.walk(nodes, goal)

    def explore(
        self,
        start: Places | str,
        *,
        limit: float | None = None,
        changes: Mapping[Any, Tile] | None = None,
    ) -> Reach:
        """Find everything that can be reached from any start.

        Parameters
        ----------
        start : places or str
            A character stands for all of its cells.
        limit : float, optional
            The highest cost to reach.
        changes : mapping, optional
            Other tiles for some points, for this call only.

        Returns
        -------
        Reach

        Raises
        ------
        InputError
            If a place cannot be used.

        Examples
        --------
        >>> Walker("S.#.", lambda state, here, move, there: there != "#").explore("S").count
        2
        """
        problem, searcher = self._prepare(changes)
        most = math.inf
        if limit is not None:
            # Integer costs have no rounding to allow for.
            most = as_bound(limit, "limit") if problem.table.is_integer else as_limit(limit, False)
        visits, ties, highest = searcher.explore(problem.starts(start), problem.patches, most)
        self._spare.append(searcher)
        problem.exact(highest)
        figures = self._board.tiles.size, problem.table.state_bits, problem.table.tolerance
        return Reach(problem, Visits(visits, ties, *figures))

    def regions(self) -> NDArray[np.int32]:
        r"""Label the connected regions, under the moves that the starting state allows.

        Returns
        -------
        ndarray of int32
            Each cell's label, from 0.

        Examples
        --------
        >>> Walker("aab\nbab", lambda state, here, move, there: here == there).regions().tolist()
        [[0, 0, 1], [2, 0, 1]]
        """
        return np.ndarray(self._board.tiles.shape, np.int32, self._plain[1].regions())

    def __repr__(self) -> str:
        height, width = self._board.tiles.shape
        states = self._plain[0].states
        return f"<Walker {width} x {height}: {pluralize(len(states), 'state')}>"

    def _prepare(self, changes: Any) -> tuple[Problem, Searcher]:
        tiles = {} if changes is None else self._board.read_changes(changes)
        kinds = self._board.kinds_under(tiles)
        with self._lock:
            numbers = self._builder.kinds
            if new := dict.fromkeys(kind for kind in kinds.values() if kind not in numbers):
                self._grown = self._builder.learn(new)
                self._changed = {}
            patches = {place: numbers[kind] for place, kind in kinds.items()}
            table, graph = self._graph_for(patches) if tiles else self._plain
            spare = self._spare.pop() if self._spare else None
        searcher = spare if spare is not None and spare.source is graph else Searcher(graph)
        return Problem(self._board, table, tiles, patches), searcher

    def _graph_for(self, patches: dict[int, int]) -> tuple[Table, StateGraph]:
        """The graph for a call with changes. Its costs stay ints if only other calls had floats."""
        plain, table = self._plain[0], self._grown
        is_integer = table.is_integer or (
            plain.is_integer
            and table.is_integer_under([*range(plain.kinds), *set(patches.values())])
        )
        if is_integer not in self._changed:
            table = table._replace(is_integer=is_integer)
            self._changed[is_integer] = table, StateGraph(self._board, table)
        return self._changed[is_integer]
