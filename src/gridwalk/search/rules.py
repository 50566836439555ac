"""What a search runs under: a router's checked rules, and the changes of one query."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from gridwalk import humanize
from gridwalk.arrays import Array, Cells, Floats, matches, to_cells
from gridwalk.errors import InputError, argument, quoted
from gridwalk.geo.window import Window
from gridwalk.limits import TOLERANCE
from gridwalk.search.costs import CostFunction, CostModel, as_cost_model

_PLAIN = frozenset((int, float, bool, str, type(None)))
_NUMBERS = (int, float, np.number)


class RuleOptions(NamedTuple):
    """The rules as a user gives them: the arguments of `Router`, or a command's flags."""

    neighbors: int | None = None
    cost: str | CostFunction | None = None
    max_climb: float | None = None
    max_drop: float | None = None
    max_slope: float | None = None
    cut_corners: bool = False
    unit: str | None = None
    threads: int = 1
    snap: float | str | None = None
    charge: str = "mean"


class Ground(NamedTuple):
    """What the defaults of the rules depend on."""

    # Whether it has heights or speeds, so that journeys are timed.
    is_walked: bool = False
    is_weighted: bool = False
    is_real: bool = False


class Rules(NamedTuple):
    """The rules after checking, with their defaults filled in."""

    neighbors: int
    cost: CostModel
    # The most rise, the most fall, and the steepest grade of a move. They are inf for no bound.
    climb: float
    drop: float
    gradient: float
    cut_corners: bool
    unit: str
    is_unit_given: bool
    # How many threads one search may use.
    threads: int
    # How many metres a place on a blocked cell may be moved, if the user has said.
    snap: float | None
    # A move pays for the cell that it enters, and not for the mean of its cells.
    charges_entered: bool
    # The steepest grade of a move off the roads, which the limit on the ground's slope gives.
    ground_gradient: float = math.inf
    # A result was found under `extra` or `avoid`, so these rules alone would not give it again.
    has_changes: bool = False

    @property
    def longest_move(self) -> int:
        """How many columns or rows a move may span."""
        return {16: 2, 32: 3}.get(self.neighbors, 1)

    @property
    def straightens(self) -> bool:
        """Whether routes are straightened. A cost function would have to be called again."""
        return self.cost.function is None

    def with_changes(self, has_extra: bool) -> "Rules":
        """The rules for a result. With `extra`, a cost is no longer metres or steps."""
        is_unit_hidden = has_extra and self.unit in ("m", "steps") and not self.is_unit_given
        return self._replace(has_changes=True, unit="" if is_unit_hidden else self.unit)


class Changes(NamedTuple):
    """A query's `extra` and `avoid`. Each is an array of the grid's shape, or a list of cells."""

    extra: Array | None
    extra_cells: Sequence[int]
    extra_costs: Sequence[float]
    avoid: Array | None
    avoid_cells: Cells
    # The query's own starts, goals and sources, which are never avoided.
    own_cells: Cells
    # For a chunk, this is the x and y of its first cell in the terrain.
    origin: tuple[int, int] = (0, 0)
    # A chunk at the seam of the globe needs the entry costs on both sides of that.
    at_seam: Floats | None = None

    @property
    def has_extra(self) -> bool:
        return self.extra is not None or bool(self.extra_cells)

    def within(self, window: Window, width: int) -> "Changes":
        """The same changes for a window of a grid of this width."""

        def cut_array(values: Array | None) -> Array | None:
            return None if values is None else np.ascontiguousarray(values[window.slices])

        def cut_cells(cells: Sequence[int]) -> tuple[Cells, Array]:
            ys, xs = np.divmod(np.asarray(cells, np.int64), width)
            is_held = window.holds(xs, ys)
            return to_cells(((ys - window.top) * window.width + xs - window.left)[is_held]), is_held

        extra_cells, is_held = cut_cells(self.extra_cells)
        return Changes(
            cut_array(self.extra),
            extra_cells,
            np.compress(is_held, self.extra_costs).tolist(),
            cut_array(self.avoid),
            cut_cells(self.avoid_cells)[0],
            cut_cells(self.own_cells)[0],
            origin=(window.left, window.top),
        )

    def entry_costs(self, cells: Array, width: int, is_checked: bool = True) -> Floats:
        """What entering some cells costs more, as overlay.h has it for the kernels.

        A bad cost is an error, or without `is_checked` is left for the kernels to find.
        """
        ys, xs = np.divmod(cells, width)
        costs = np.zeros(cells.shape) if self.extra is None else self.extra[ys, xs].astype(float)
        listed, found = matches(np.asarray(self.extra_cells, np.int64), cells.ravel())
        costs.put(found, np.asarray(self.extra_costs)[listed])
        for index in np.flatnonzero(~(costs >= 0) & is_checked)[:1]:
            point = int(xs.flat[index]) + self.origin[0], int(ys.flat[index]) + self.origin[1]
            raise bad_extra_error(point, costs.flat[index])
        is_avoided = np.isin(cells, self.avoid_cells)
        if self.avoid is not None:
            is_avoided |= self.avoid[ys, xs]
        return np.where(is_avoided & ~np.isin(cells, self.own_cells), np.inf, costs)


def bad_extra_error(point: tuple[int, int], cost: object) -> InputError:
    shown = quoted(cost.item() if isinstance(cost, np.generic) else cost)
    return InputError(
        f"extra at {tuple(point)} is {shown} (expected zero or more, or inf to close the cell)"
    )


def check_rules(options: RuleOptions, ground: Ground) -> Rules:
    """The result is cached, since a game makes a router every turn."""
    is_plain = _PLAIN.issuperset(map(type, options))
    return _check_cached(options, ground) if is_plain else _check(options, ground)


def _check(options: RuleOptions, ground: Ground) -> Rules:
    neighbors, charge, unit, snap = options.neighbors, options.charge, options.unit, options.snap
    usual_cost = "tobler" if ground.is_walked else "distance"
    model = as_cost_model(usual_cost if options.cost is None else options.cost)
    if not isinstance(charge, str) or charge.lower() not in ("mean", "entered"):
        raise InputError(f"{argument('charge')} is {quoted(charge)} (expected mean or entered)")
    charges_entered = charge.lower() == "entered"
    if neighbors is None:
        # Long moves follow real ground best, but are neither steps nor cells that are entered.
        neighbors = 32 if ground.is_real and model.name != "steps" and not charges_entered else 8
    if not isinstance(neighbors, _NUMBERS) or neighbors not in (4, 8, 16, 32):
        raise InputError(
            f"{argument('neighbors')} is {quoted(neighbors)} (expected 4, 8, 16 or 32)"
        )
    if charges_entered and neighbors > 8:
        raise InputError(
            f"{argument('charge')} is entered, but a long move would not pay for the cells "
            f"that it crosses (expected {argument('neighbors')} to be 4 or 8)"
        )
    degrees = as_bound(options.max_slope, "max_slope")
    if 90 < degrees < math.inf:
        raise InputError(f"{argument('max_slope')} is {degrees:g} (expected degrees, from 0 to 90)")
    degrees *= TOLERANCE
    if unit is None:
        # A time times friction is still a time, but metres or steps times friction are not.
        is_weighted = ground.is_weighted and model.unit in ("m", "steps")
        unit = humanize.WEIGHTED if is_weighted else model.unit
    elif not (isinstance(unit, str) and unit.isprintable()):
        raise InputError(f"{argument('unit')} is {quoted(unit)} (expected a name, such as 'min')")
    if isinstance(snap, str):
        snap = humanize.parse_cost(snap, "m", argument("snap"))
    return Rules(
        neighbors=int(neighbors),
        cost=model,
        climb=as_bound(options.max_climb, "max_climb") * TOLERANCE,
        drop=as_bound(options.max_drop, "max_drop") * TOLERANCE,
        gradient=math.tan(math.radians(degrees)) if degrees < 90 else math.inf,
        cut_corners=bool(options.cut_corners),
        unit=unit,
        is_unit_given=options.unit is not None,
        threads=_as_threads(options.threads),
        snap=None if snap is None else as_bound(snap, "snap") * TOLERANCE,
        charges_entered=charges_entered,
    )


_check_cached = lru_cache(maxsize=64)(_check)


def as_bound(value: Any, name: str) -> float:
    if value is None:
        return math.inf
    try:
        if value >= 0:
            return float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        pass
    raise InputError(f"{argument(name)} is {quoted(value)} (expected a number, 0 or more)")


def as_limit(limit: Any, unit: str, may_be_negative: bool = False) -> float:
    """A limit as a number in `unit`. None is inf."""
    if isinstance(limit, str):
        limit = humanize.parse_cost(limit, unit, argument("limit"))
    if may_be_negative and isinstance(limit, _NUMBERS) and limit < 0:
        return float(limit)
    return as_bound(limit, "limit")


def max_cost_within(limit: float) -> float:
    """The highest cost that counts as within a limit or a level, which allows for rounding."""
    return limit / TOLERANCE if limit < 0 else limit * TOLERANCE


def as_levels(levels: Any, unit: str, max_cost: float = math.inf) -> list[float]:
    """Levels as numbers in `unit`. None of them may be above the limit of their field."""
    is_several = isinstance(levels, Iterable) and getattr(levels, "ndim", None) != 0
    given: list[Any] = []
    for level in levels if is_several and not isinstance(levels, str) else [levels]:
        is_text = isinstance(level, str)
        given += (
            humanize.parse_levels(level, unit, argument("isochrones", "levels"))
            if is_text
            else [level]
        )
    if not given or not all(isinstance(level, Real) and not math.isnan(level) for level in given):
        raise InputError(f"levels is {quoted(levels)} (expected one or more costs)")
    if max_cost_within(max(given)) > max_cost:
        raise InputError(
            f"the level {max(given):g} is above the field's {argument('limit')} of {max_cost:g}, "
            "beyond which no cost is known"
        )
    return [float(level) for level in given]


def _as_threads(threads: Any) -> int:
    if isinstance(threads, _NUMBERS) and 1 <= threads < math.inf and threads == int(threads):
        return int(threads)
    raise InputError(f"threads is {quoted(threads)} (expected a whole number, 1 or more)")
