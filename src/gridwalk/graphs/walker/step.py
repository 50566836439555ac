"""What a rule returns to change the walker's state."""

from typing import Any, NamedTuple


class Step(NamedTuple):
    """An allowed move that changes the walker's state. A `Walker`'s rule returns it.

    Parameters
    ----------
    state : hashable
        The state after the move.
    cost : float, default 1
        What the move costs.
    stay : bool, default False
        Keep the walker in its cell, as when it turns on the spot.

    Examples
    --------
    >>> Step("has key", cost=2)
    Step(state='has key', cost=2, stay=False)
    """

    state: Any
    cost: float = 1
    stay: bool = False
