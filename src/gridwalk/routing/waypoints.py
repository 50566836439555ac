"""String pulling: a route's few points between which the way is straight and clear."""

from collections.abc import Callable, Sequence

from gridwalk.terrain.grid import Grid
from gridwalk.terrain.kernels.sight import cells_between


def pull_string(cells: Sequence[int], grid: Grid, cuts_corners: bool) -> list[int]:
    def is_clear(start: int, end: int) -> bool:
        touched = cells_between(start, end, grid.placement.width, not cuts_corners)
        return not grid.blocked_at(touched).any()

    kept = list(cells)
    while len(fewer := _leap(kept, is_clear)) < len(kept):
        kept = fewer
    return kept


def _leap(cells: list[int], is_clear: Callable[[int, int], bool]) -> list[int]:
    """From each kept cell to a far one in sight, found by galloping search."""
    kept, here, last = cells[:1], 0, len(cells) - 1
    while here < last:
        seen, stride = here + 1, 1
        while seen < last and is_clear(cells[here], cells[further := min(seen + stride, last)]):
            seen, stride = further, 2 * stride
        while stride := stride // 2:
            if seen + stride <= last and is_clear(cells[here], cells[seen + stride]):
                seen += stride
        kept.append(cells[here := seen])
    return kept
