"""A rule as a table: for each state and each kind of move, the next state and the cost."""

import math
from array import array
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from gridwalk.errors import InputError, LimitError, quoted
from gridwalk.graphs.walker.board import MAX_ENTRIES, Board, Kind
from gridwalk.graphs.walker.kernels.answers import ask
from gridwalk.limits import max_cells, too_many_cells
from gridwalk.native.interrupts import report

Rule = Callable[[Any, Any, Any, Any], Any]

MAX_STATES = 10_000
# Sums of floats that differ by no more than this factor count as equal.
_ROUNDING = 1 + 1e-12


class Table(NamedTuple):
    states: tuple[Any, ...]
    # The move of each kind. A state has an entry for each kind, after one for moves off the grid.
    kind_moves: list[int]
    # kernels/graph.pxd explains these two.
    outcomes: bytes
    prices: bytes
    # Whether all costs are integers.
    is_integer: bool
    min_cost: float
    max_cost: float

    @property
    def kinds(self) -> int:
        return len(self.kind_moves) + 1

    @property
    def state_bits(self) -> int:
        return (len(self.states) - 1).bit_length()

    @property
    def tolerance(self) -> float:
        return 1 if self.is_integer else _ROUNDING

    def is_integer_under(self, kinds: list[int]) -> bool:
        """Whether all costs are integers in the states that these kinds of move can lead to."""
        outcomes = np.frombuffer(self.outcomes, np.int32).reshape(-1, self.kinds)[:, kinds]
        prices = np.frombuffer(self.prices).reshape(-1, self.kinds)[:, kinds]
        reached = {0}
        waiting = [0]
        while waiting:
            row = outcomes[waiting.pop()]
            new = set((row[row >= 0] >> 1).tolist()) - reached
            waiting += new
            reached |= new
        costs = prices[list(reached)]
        return bool((costs == np.floor(costs)).all())


class Tabulator:
    """Asks a rule about each combination once. Changed tiles may bring new kinds of move later."""

    def __init__(self, rule: Rule, state: Hashable, board: Board) -> None:
        if not callable(rule):
            raise InputError(f"rule is {quoted(rule)} (expected a function)")
        try:
            self._numbers = {state: 0}
        except TypeError:
            raise InputError(f"state is {quoted(state)} (expected a hashable value)") from None
        self._rule = rule
        self._board = board
        self._states = [state]
        self._questions: list[tuple[Any, Any, Any]] = []
        self._rows: list[tuple[array[int], array[float]]] = []
        self._is_integer = True
        self.kinds: dict[Kind, int] = {}

    def learn(self, kinds: Iterable[Kind]) -> Table:
        """Add new kinds, and give the table so far. If that fails, nothing is added."""
        kinds = list(kinds)
        known = len(self._questions)
        states = len(self._states)
        self._questions += [(here, self._board.moves[move], there) for here, move, there in kinds]
        try:
            self._is_integer &= self._fill()
        except BaseException:
            del self._questions[known:], self._states[states:], self._rows[states:]
            for outcomes, prices in self._rows:
                del outcomes[known + 1 :], prices[known + 1 :]
            self._numbers = {state: number for number, state in enumerate(self._states)}
            raise
        self.kinds.update(zip(kinds, range(known + 1, len(self._questions) + 1), strict=True))
        all_outcomes, all_prices = (b"".join(row[part] for row in self._rows) for part in (0, 1))
        costs = np.frombuffer(all_prices)
        costs = costs[costs < math.inf]
        if self._board.links is not None:
            # A link costs 1.
            costs = np.append(costs, 1)
        spread = (float(costs.min()), float(costs.max())) if len(costs) else (1, 1)
        moves = [move for _, move, _ in self.kinds]
        return Table(
            tuple(self._states), moves, all_outcomes, all_prices, self._is_integer, *spread
        )

    def _fill(self) -> bool:
        """Fill the missing entries depth first, so that an endless chain of states shows soon."""
        states, rows = self._states, self._rows
        is_integer = True
        waiting = list(range(len(states)))
        while waiting:
            self._check_size()
            report(0, 0)
            if len(rows) < len(states):
                rows.append((array("i", [-1]), array("d", [math.inf])))
            number = waiting[-1]
            is_integer &= ask(
                self._rule, number, states, self._numbers, self._questions, rows[number]
            )
            if len(states) > len(rows):
                waiting.append(len(rows))
            else:
                waiting.pop()
        return is_integer

    def _check_size(self) -> None:
        count = len(self._states)
        height, width = self._board.tiles.shape
        if count > MAX_STATES:
            raise LimitError(
                f"the rule makes more than {MAX_STATES:,} states, the latest being "
                f"{quoted(self._states[-1])} (expected fewer: bound any counter in the state)"
            )
        if count * len(self._questions) > MAX_ENTRIES:
            raise LimitError(
                f"{count:,} or more states times {len(self._questions):,} combinations of tiles "
                f"and moves is above the limit of {MAX_ENTRIES:,} entries in a rule's table"
            )
        if count * width * height > max_cells():
            raise too_many_cells(f"a grid of {width:,} x {height:,} times {count:,} or more states")
