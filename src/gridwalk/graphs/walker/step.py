"""What a rule returns to change the walker's state."""

from typing import TYPE_CHECKING, Any, Generic, NamedTuple

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    # With the default, an annotation may name `Step` or `Walker` without a state.
    State = TypeVar("State", default=Any)
    NextState = TypeVar("NextState", default=Any, covariant=True)
else:
    from typing import TypeVar

    State = TypeVar("State")
    NextState = TypeVar("NextState", covariant=True)


class Step(NamedTuple, Generic[NextState]):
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

    state: NextState
    cost: float = 1
    stay: bool = False
