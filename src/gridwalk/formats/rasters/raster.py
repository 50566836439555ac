"""What readers of grids return, and writers take."""

from typing import NamedTuple

from gridwalk.arrays import Array
from gridwalk.geo.placement import Transform


class Raster(NamedTuple):
    """Values, masked or NaN where there are none, and what the file says about them."""

    values: Array
    transform: Transform | None = None
    crs: str | None = None
    # The file holds walls, where the others hold heights.
    is_walls: bool = False
    cell_size: float | None = None
    # None where the file names a unit that we do not know.
    metres_per_value: float | None = 1.0
