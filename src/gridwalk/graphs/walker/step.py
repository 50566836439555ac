"""What a rule returns to change the walker's state."""

from typing import Any, NamedTuple


class Step(NamedTuple):
    """An allowed move, into `state` and at `cost`. With `stay`, the walker keeps its cell."""

    state: Any
    cost: float = 1
    stay: bool = False
