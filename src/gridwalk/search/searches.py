"""What routes, fields and batches need of an engine, wherever its grid is kept."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

from gridwalk.arrays import Cells, Floats, Mask
from gridwalk.geo.window import Window
from gridwalk.search.changes import Changes
from gridwalk.search.rules import Rules
from gridwalk.search.strategies import Path
from gridwalk.terrain.grid import Grid


class Searches:
    grid: Grid
    rules: Rules
    # For the shortcuts that plain points take. It is empty if the grid is not in memory.
    blocked: Mask

    def __reduce__(self) -> tuple[type, tuple[Grid, Rules]]:
        return type(self), (self.grid, self.rules)

    @property
    def route_effort(self) -> float:
        """What a route takes, against a search that spreads just as far in all directions."""
        return 1

    def rules_under(self, changes: Changes | None) -> Rules:
        """The rules that a result keeps."""
        return self.rules if changes is None else self._overlaid_rules[changes.has_extra]

    @cached_property
    def _overlaid_rules(self) -> tuple[Rules, Rules]:
        """Without extra costs, and with them, when metres and steps are those no longer."""
        rules = self.rules._replace(is_overlaid=True)
        unit = rules.shown_unit
        return rules, rules._replace(shown_unit="" if unit in ("m", "steps") else unit)

    def route(self, starts: Cells, goals: Cells, changes: Changes | None = None) -> Path | None:
        """The cheapest route from any start to any goal. At least one of each must be open."""
        raise NotImplementedError

    def routes_from(
        self, starts: Cells, areas: Sequence[Cells], reverse: bool, limit: float = math.inf
    ) -> list[Path | None]:
        """A route to the nearest cell of each area, from one search. In reverse, they lead back."""
        raise NotImplementedError

    def costs_from(
        self, starts: Cells, goals: Cells, reverse: bool, limit: float = math.inf
    ) -> Floats:
        """The cost of each goal, from one search."""
        raise NotImplementedError

    def reached(self, starts: Cells, changes: Changes | None) -> Iterator[tuple[Window, Mask]]:
        """Where there is a route from any start, a window at a time."""
        raise NotImplementedError
