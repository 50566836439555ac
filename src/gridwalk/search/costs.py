"""Cost models. The named ones, with their formulas, are the rows of kernels/costs.h."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from gridwalk.errors import InputError, quoted
from gridwalk.search.kernels.costs import rows

# The command line lists the names, and a cave must not wait for NumPy.
if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from gridwalk.arrays import Floats

CostFunction: TypeAlias = Callable[["Floats", "Floats"], "ArrayLike"]
_NO_CODE = -1


class CostModel(NamedTuple):
    name: str
    unit: str
    # What the kernels know it by.
    code: int
    # Before friction, no move costs less than the first plus the second times its run.
    least_a_move: float
    least_a_metre: float
    needs_slope: bool
    function: CostFunction | None = None


COST_MODELS = {row[0]: CostModel(*row) for row in rows()}


def as_cost_model(cost: object) -> CostModel:
    if isinstance(cost, str) and (model := COST_MODELS.get(cost.lower())):
        return model
    if callable(cost):
        return CostModel("a cost function", "", _NO_CODE, 0, 0, True, cost)
    raise InputError(f"cost is {quoted(cost)} (expected {', '.join(COST_MODELS)} or a function)")
