"""An earlier field, or its saved raster, that a new field is compared with."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gridwalk import humanize
from gridwalk.arrays import Array, Floats, WindowedArray
from gridwalk.errors import InputError, argument, quoted
from gridwalk.geo.placement import Placement
from gridwalk.geo.window import Window
from gridwalk.io.classify import classify
from gridwalk.io.raster.sources import AlignedRaster, SingleRaster
from gridwalk.io.records import ReadOptions
from gridwalk.io.sidecars import Sidecars
from gridwalk.limits import TOLERANCE
from gridwalk.pictures.scenes import LOST
from gridwalk.search.engine import FieldQuery
from gridwalk.search.rules import max_cost_within
from gridwalk.terrain.grid import Grid

# Costs that differ by less than this share are the same.
_ROUNDING = 1e-6
_DESCRIPTION = r"cost (to|from) the sources(?: up to (-?[\d.]+(?:e[+-]\d+)?))?"


def describe_field(query: FieldQuery) -> str:
    """A saved field says which way it runs, and where it ends, so that it can be a baseline."""
    text = f"cost {'to' if query.reverse else 'from'} the sources"
    return text if query.limit == math.inf else f"{text} up to {query.limit / TOLERANCE:.12g}"


class _SavedCosts(NamedTuple):
    raster: AlignedRaster

    def __getitem__(self, slices: tuple[slice, slice]) -> Floats:  # type: ignore[override]
        values = self.raster.read(Window.from_slices(slices)).astype(np.float64)
        return np.asarray(np.ma.filled(np.ma.masked_invalid(values), np.inf))


class Baseline:
    """Earlier costs, which are inf where out of reach, and are read as they are sliced."""

    def __init__(
        self,
        name: str,
        costs: WindowedArray,
        placement: Placement,
        unit: str,
        limit: float,
        reverse: bool | None,
        files: tuple[str, ...] = (),
    ) -> None:
        """`reverse` is None if the file does not say."""
        self.reverse = reverse
        self.name, self.costs, self.files = name, costs, files
        self._placement, self._unit, self.limit = placement, unit, limit

    @classmethod
    def read(cls, layer: object, grid: Grid) -> "Baseline":
        # No value is taken for nodata unless the file says so, since 0 and 9999 are costs too.
        options = ReadOptions(guesses_nodata=False, budget=grid.budget)
        raster = SingleRaster(
            classify(layer, "baseline", "raster"), "baseline", options, Sidecars()
        )
        if raster.placement.transform is None:
            raise InputError(
                f"{raster.name} does not say its grid, its unit or its limit "
                "(expected a field, or the .tif or .asc file that it saved)"
            )
        own = grid.result_placement
        try:
            # An .asc file runs from north to south, also where the terrain does not.
            aligned = AlignedRaster(raster, own)
        except InputError:
            raise _other_grid_error(raster.name, raster.placement, own) from None
        found = re.fullmatch(_DESCRIPTION, raster.description or "")
        limit = max_cost_within(float(found[2])) if found and found[2] else math.inf
        reverse = found[1] == "to" if found else None
        costs: WindowedArray = _SavedCosts(aligned)  # type: ignore[assignment]
        return cls(raster.name, costs, own, raster.unit or "", limit, reverse, raster.files)

    def check(self, grid: Grid, unit: str, reverse: bool, levels: Iterable[float]) -> None:
        """Refuse a baseline that cannot be compared with a field, up to these levels."""
        own = grid.result_placement
        if not own.lines_up_with(self._placement):
            raise _other_grid_error(self.name, self._placement, own)
        if self._unit != unit:
            theirs, ours = (quoted(each) if each else "no unit" for each in (self._unit, unit))
            raise InputError(
                f"{self.name} is in another unit: it has {theirs}, and this field {ours} "
                "(expected the saved costs of a field under the same kind of cost)"
            )
        if self.reverse not in (None, reverse):
            theirs, ours = ("from", "to") if reverse else ("to", "from")
            raise InputError(
                f"{self.name} has the cost {theirs} its places, and this field the cost {ours} "
                "them (expected one that runs the same way)"
            )
        if max_cost_within(highest := max(levels, default=-math.inf)) > self.limit:
            raise InputError(
                f"{self.name} ends at {humanize.level(round(self.limit, 4), unit)}, so nothing is "
                f"known of {humanize.level(highest, unit)} "
                f"(expected one with no {argument('limit')})"
            )


def _other_grid_error(name: str, theirs: Placement, own: Placement) -> InputError:
    return InputError(
        f"{name} is on another grid: it has {theirs.describe()}, and the terrain {own.describe()} "
        f"(expected a field of the same map and {argument('bounds')})"
    )


class Change:
    """A field's costs minus the baseline's, as they are sliced.

    A cell that is no longer reached has `LOST`, one that is newly reached `-LOST`, and one that
    neither reaches NaN. Both count as ending at the lower of their limits.
    """

    def __init__(self, costs: WindowedArray, limit: float, baseline: Baseline) -> None:
        self._layers, self.limit = (costs, baseline.costs), min(limit, baseline.limit)

    def __getitem__(self, slices: tuple[slice, slice]) -> Array:
        now, before = (np.asarray(layer[slices]) for layer in self._layers)
        now, before = (np.where(costs <= self.limit, costs, np.inf) for costs in (now, before))
        with np.errstate(invalid="ignore"):
            change = (now - before).clip(-LOST, LOST)
            return np.where(np.abs(change) < _ROUNDING * np.minimum(now, before), 0, change)

    def count_cells(self, windows: Iterable[Window]) -> dict[str, int]:
        counts = np.zeros(4, np.int64)
        for window in windows:
            change = self[window.slices]
            for index, side in enumerate((change, -change)):
                counts[index] += np.count_nonzero((side > 0) & (side < LOST))
                counts[2 + index] += np.count_nonzero(side == LOST)
        return dict(zip(("higher", "lower", "lost", "gained"), counts.tolist(), strict=True))
