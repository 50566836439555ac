"""The cells that a straight line between the centres of two cells touches (its supercover)."""

from array import array

from cython import bint, longlong
from cython.cimports.libc.stdlib import llabs


def cells_between(start: longlong, end: longlong, width: longlong, with_corners: bint) -> array:
    """`with_corners` adds the cells of which it touches only a corner."""
    dx: longlong = end % width - start % width
    dy: longlong = end // width - start // width
    across: longlong = 1 if dx > 0 else -1
    down: longlong = width if dy > 0 else -width
    dx, dy = llabs(dx), llabs(dy)
    cells = array("q")
    # This is negative if the line's next border is a column's, and zero at a corner.
    lead: longlong = dy - dx
    while start != end:
        if lead == 0 and with_corners:
            cells.extend((start + across, start + down))
        start += (across if lead <= 0 else 0) + (down if lead >= 0 else 0)
        lead += (2 * dy if lead <= 0 else 0) - (2 * dx if lead >= 0 else 0)
        cells.append(start)
    return cells
