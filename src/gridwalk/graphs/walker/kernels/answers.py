"""Calling a rule for one state and many kinds of move. Only calling the rule is left to Python."""

from numbers import Integral, Real

from cython import bint, double
from cython.cimports.cpython import array as c_array
from cython.cimports.gridwalk.graphs.walker.kernels.graph import NONE
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int32_t
from numpy import bool_

from gridwalk.errors import InputError, quoted
from gridwalk.graphs.walker.step import Step

_EXPECTED = "(expected False, None, True, a cost of zero or more, or a Step with such a cost)"


def ask(
    rule: object, number: int32_t, states: list, numbers: dict, questions: list, row: tuple
) -> bint:
    """Extend a state's row of outcomes and prices, until it is full or a new state is found.

    Returns whether all of the new prices were integers.
    """
    outcomes: c_array.array = row[0]
    prices: c_array.array = row[1]
    state, step_type = states[number], Step
    known: Index = len(states)
    are_integers: bint = True
    index: Index
    outcome: int32_t
    price: double
    # The first entry of a row is for moves off the grid.
    for index in range(len(outcomes) - 1, len(questions)):
        here, move, there = questions[index]
        try:
            cost = answer = rule(state, here, move, there)
        except Exception as error:
            raise _fault(f"raised {error!r}", state, questions[index], "") from error
        outcome, price = NONE, INFINITY
        if not (answer is False or answer is None or (type(answer) is bool_ and not answer)):
            if is_step := isinstance(answer, step_type):
                following, cost, stay = tuple(answer)
            is_integer: bint = type(cost) is int or isinstance(cost, Integral | bool_)
            if not (is_integer or isinstance(cost, Real)) or not cost >= 0:
                raise _fault(f"returned {quoted(answer)}", state, questions[index], _EXPECTED)
            price = min(cost, 1e300) if is_integer else cost
            if price < INFINITY:
                are_integers &= is_integer
                outcome = 2 * number
                if is_step:
                    try:
                        outcome = 2 * numbers.setdefault(following, known) + bool(stay)
                    except (TypeError, ValueError):
                        what = f"returned {quoted(answer)}"
                        raise _fault(
                            what, state, questions[index], "(expected a hashable state)"
                        ) from None
                    if outcome >> 1 == known:
                        states.append(following)
        c_array.resize_smart(outcomes, index + 2)
        c_array.resize_smart(prices, index + 2)
        outcomes.data.as_ints[index + 1], prices.data.as_doubles[index + 1] = outcome, price
        if len(states) > known:
            break
    return are_integers


def _fault(what: str, state: object, question: tuple, expected: str) -> InputError:
    here, move, there = question
    shown = str(move) if isinstance(move, str) else quoted(move)
    return InputError(
        f"the rule {what} in the state {quoted(state)}, for the move {shown} "
        f"from {here!r} to {there!r} {expected}".rstrip()
    )
