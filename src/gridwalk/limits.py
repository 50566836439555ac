"""The largest grid that gridwalk accepts."""

import os

from gridwalk.budget import BUDGET
from gridwalk.errors import InputError, LimitError, argument, quoted

DEFAULT_MAX_CELLS = 500_000_000
# Kernels store cell numbers in 32 bits.
HIGHEST_MAX_CELLS = 2_000_000_000
# For a terrain that stays on the disk.
MOST_OPEN_CELLS = 100_000_000_000


def max_cells() -> int:
    """The most cells that may be held at once."""
    budget = BUDGET.get()
    return _chosen_limit() if budget is None else min(_chosen_limit(), budget.cells_at_once)


def _chosen_limit() -> int:
    setting = os.environ.get("GRIDWALK_MAX_CELLS")
    if not setting:
        return DEFAULT_MAX_CELLS
    try:
        if float(setting) >= 1:
            return int(min(float(setting), HIGHEST_MAX_CELLS))
    except ValueError:
        pass
    raise InputError(f"GRIDWALK_MAX_CELLS is {quoted(setting)} (expected a number, 1 or more)")


def over_limit(what: str, line: int | None = None) -> LimitError:
    limit = max_cells()
    advice = "GRIDWALK_MAX_CELLS changes it" if limit < HIGHEST_MAX_CELLS else "the highest allowed"
    if limit < _chosen_limit():
        advice = f"all that {argument('memory')} can hold at once; a tiled GeoTIFF is read in parts"
    return LimitError(f"{what} is above the limit of {limit:,} cells ({advice})", line=line)


def check_size(width: int, height: int) -> None:
    if width * height > max_cells():
        raise over_limit(f"a grid of {width:,} x {height:,}")
