"""What readers of grids take and return, and what writers take."""

from typing import NamedTuple

from gridwalk.arrays import Array, Mask
from gridwalk.geo.placement import Placement, Transform
from gridwalk.geo.window import Window


class Request(NamedTuple):
    """A file to read, beside the stream of its bytes."""

    # As the user gave it, for messages.
    name: str
    # Where its side files are. A file that is being unpacked is not there itself.
    path: str
    band: int | str | None = None
    # Pixels darker than this are walls.
    threshold: float | None = None
    # The cells that are wanted, if not all. A reader that cannot skip the rest may give them too.
    window: Window | None = None


class Raster(NamedTuple):
    """Values as they are stored, masked or NaN where there are none, and what the file says."""

    values: Array
    transform: Transform | None = None
    crs: str | None = None
    nodata: tuple[float, ...] = ()
    # What a value means is value * scale + offset, in `unit`.
    scale: float = 1.0
    offset: float = 0.0
    unit: str | None = None
    is_depth: bool = False
    # What it means as a terrain's map, if that is walls and not heights.
    walls: Mask | None = None
    cell_size: float | None = None
    # The other files that were read for it.
    side_files: tuple[str, ...] = ()
    # The whole file's shape, if the values are a window of it. The transform is still the file's.
    whole_shape: tuple[int, ...] | None = None
    # How many columns must be decoded to read one, if not all.
    block_width: int | None = None

    @property
    def placement(self) -> Placement:
        """The whole file's."""
        height, width = self.whole_shape or self.values.shape
        return Placement(width, height, self.transform, self.transform and self.crs)

    def cropped(self, window: Window | None) -> "Raster":
        if window is None or self.whole_shape is not None:
            return self
        # Copies, so that the rest can be freed.
        walls = None if self.walls is None else self.walls[window.slices].copy()
        values = self.values[window.slices].copy()
        return self._replace(values=values, walls=walls, whole_shape=self.values.shape)
