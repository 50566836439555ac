"""Calling a rule for one state and many kinds of move. Only calling the rule is left to Python."""

from numbers import Integral, Real

from cython import bint, cfunc, double
from cython.cimports.cpython import array as c_array
from cython.cimports.gridwalk.graphs.walker.kernels.graph import NONE
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int32_t
from numpy import bool_

from gridwalk.errors import InputError, quoted
from gridwalk.graphs.walker.kernels.kinds import PLAIN_LINK
from gridwalk.graphs.walker.step import Step

_EXPECTED = "(expected False, None, True, a cost of zero or more, or a Step with such a cost)"


def ask(
    rule: object,
    moves: tuple,
    number: int32_t,
    states: list,
    numbers: dict,
    kinds: list,
    row: object,
) -> bint:
    """Extend a state's row of outcomes and prices, until it is full or a new state is found.

    Returns whether all of the new prices were integers.
    """
    outcomes: c_array.array = row.outcomes
    prices: c_array.array = row.prices
    shared: dict = row.shared_answers
    state, step_type = states[number], Step
    known: Index = len(states)
    are_integers: bint = True
    index: Index
    outcome: int32_t
    price: double
    # The first entry of a row is for the kind 0, which is never allowed.
    for index in range(len(outcomes) - 1, len(kinds)):
        kind: tuple = kinds[index]
        cost = answer = _answer(rule, moves, state, kind, shared)
        outcome, price = NONE, INFINITY
        if not (answer is False or answer is None or (type(answer) is bool_ and not answer)):
            if is_step := isinstance(answer, step_type):
                following, cost, stay = tuple(answer)
            is_integer: bint = type(cost) is int or isinstance(cost, Integral | bool_)
            if not (is_integer or isinstance(cost, Real)) or not cost >= 0:
                raise _fault(f"returned {quoted(answer)}", moves, state, kind, _EXPECTED)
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
                            what, moves, state, kind, "(expected a hashable state)"
                        ) from None
                    if outcome >> 1 == known:
                        states.append(following)
        c_array.resize_smart(outcomes, index + 2)
        c_array.resize_smart(prices, index + 2)
        outcomes.data.as_ints[index + 1], prices.data.as_doubles[index + 1] = outcome, price
        if len(states) > known:
            break
    return are_integers


@cfunc
def _answer(rule: object, moves: tuple, state: object, kind: tuple, shared: dict) -> object:
    """The rule's answer, as far as it counts.

    A move off the grid is the same question as one between two equal tiles, so `shared` keeps
    the answers to those. Off the grid only a step that stays counts. Not even an exception does,
    since the rule may be right to assume that it is never asked this.
    """
    here, move, there = kind
    if move == PLAIN_LINK:
        return True
    is_shared: bint = there is None or there == here
    if is_shared and (here, move) in shared:
        answer = shared[here, move]
    else:
        try:
            answer = rule(state, here, moves[move], here if there is None else there)
        except Exception as error:
            if there is None:
                return None
            raise _fault(f"raised {error!r}", moves, state, kind, "") from error
        if is_shared:
            shared[here, move] = answer
    if there is None and not (isinstance(answer, Step) and answer.stay):
        return None
    return answer


def _fault(what: str, moves: tuple, state: object, kind: tuple, expected: str) -> InputError:
    here, move, there = kind
    shown = str(moves[move]) if isinstance(moves[move], str) else quoted(moves[move])
    target = "off the grid" if there is None else f"to {there!r}"
    return InputError(
        f"the rule {what} in the state {quoted(state)}, for the move {shown} "
        f"from {here!r} {target} {expected}".rstrip()
    )
