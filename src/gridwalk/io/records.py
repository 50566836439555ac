"""The records that pass between the readers and writers of rasters."""

from typing import BinaryIO, Literal, NamedTuple

from gridwalk.arrays import Array, Mask, WindowedArray
from gridwalk.geo.placement import Bounds, Placement, Transform
from gridwalk.limits import Budget


class ReadOptions(NamedTuple):
    """How to read a terrain's layers: the checked arguments of `Terrain`, `read` and `open`."""

    # As arguments, these three apply only to the heights.
    z_scale: float | None = None
    band: int | str | None = None
    threshold: float | None = None

    nodata: float | None = None
    # `replace` and `layer` apply the terrain's `nodata` to files, but not to arrays.
    file_nodata: float | None = None
    # Only a file's selector sets these four. The last picks one of several rasters in the file.
    guesses_nodata: bool = True
    encoding: str | None = None
    file_crs: str | None = None
    variable: str | None = None
    bounds: Bounds | None = None
    align: bool = False
    max_ground_slope: float | None = None
    sea_level: float | Literal["auto"] | None = "auto"
    # These georeference plain arrays.
    transform: Transform | None = None
    crs: str | None = None
    # Only a terrain that stays on the disk has a budget.
    budget: Budget | None = None


class OpenFile(NamedTuple):
    """A raster file that is being read."""

    stream: BinaryIO
    # Messages use this name, which is the one that the user gave.
    name: str
    # The suffix and the sidecars follow this path. It is in a temporary folder for an archive.
    path: str


class Raster(NamedTuple):
    """Values as a file stores them, masked or NaN where there are none, with its metadata."""

    values: Array
    transform: Transform | None = None
    crs: str | None = None
    nodata: tuple[float, ...] = ()
    # A stored value means value * scale + offset, in `unit`.
    scale: float = 1.0
    offset: float = 0.0
    unit: str | None = None
    description: str | None = None
    is_depth: bool = False
    # If the file is a maze, these are its walls.
    walls: Mask | None = None
    # If the file is drawn in characters, these are their code points. They are never cropped.
    letters: Array | None = None
    cell_size: float | None = None
    # The other files that were read: sidecars, and the sources of a VRT.
    other_files: tuple[str, ...] = ()
    # If `values` is a window, this is the whole file's shape. The transform is always the file's.
    whole_shape: tuple[int, ...] | None = None
    # Reading one column decodes this many. None means all of them.
    block_width: int | None = None


class OutputRaster(NamedTuple):
    """A raster to save. Floats are inf where there is no value, and integers are `nodata`."""

    values: WindowedArray
    placement: Placement
    unit: str | None = None
    nodata: int | None = None
    # The job's input files, whose sidecars must stay.
    inputs: tuple[str, ...] = ()
    budget: Budget | None = None
    description: str | None = None

    def choose_nodata(self) -> int:
        """The raster's own nodata, or else -9999 with enough more nines to be below all values."""
        if self.nodata is not None:
            return self.nodata
        nines = -9999
        lowest = float(self.values.min())
        while nines > max(2 * lowest, -1e300):
            nines = 10 * nines - 9
        return nines
