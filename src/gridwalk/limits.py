"""The largest grid that gridwalk accepts."""

import os

from gridwalk.errors import InputError, LimitError, quoted

DEFAULT_MAX_CELLS = 500_000_000
# Kernels store cell numbers in 32 bits.
HIGHEST_MAX_CELLS = 2_000_000_000


def max_cells() -> int:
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
    return LimitError(f"{what} is above the limit of {limit:,} cells ({advice})", line=line)


def check_size(width: int, height: int) -> None:
    if width * height > max_cells():
        raise over_limit(f"a grid of {width:,} x {height:,}")
