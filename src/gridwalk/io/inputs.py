"""What users may pass as layers and places, and the records that `classify` turns those into."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gridwalk.arrays import EXACT_IN_FLOAT64, Array
from gridwalk.errors import InputError, argument, quoted
from gridwalk.geometry import PointLike
from gridwalk.io.selectors import Selector

# What users may pass, for type checkers.


class HasGeometry(Protocol):
    """A GeoDataFrame, a GeoSeries or a shapely geometry."""

    @property
    def __geo_interface__(self) -> Any: ...


class HasBands(Protocol):
    """An open rasterio dataset."""

    def read_masks(self, *arguments: Any, **options: Any) -> Any: ...


class HasColumns(Protocol):
    """A DataFrame."""

    @property
    def columns(self) -> Any: ...


_OneLayer: TypeAlias = ArrayLike | os.PathLike[str] | HasBands | HasGeometry
Layer: TypeAlias = _OneLayer | Iterable[_OneLayer]
SpeedTable: TypeAlias = (
    str | os.PathLike[str] | HasColumns | Mapping[Any, float | tuple[float, str]]
)


class HasNames(Protocol):
    """`Places`."""

    @property
    def names(self) -> list[str]: ...


# One point, a boolean mask of the grid's shape, features, `Places`, or several of these.
_OneSource: TypeAlias = PointLike | str | os.PathLike[str] | HasGeometry | HasNames
PlacesLike: TypeAlias = _OneSource | Iterable[_OneSource]
# A cost as a number in its unit, or as text such as "90 min".
Cost: TypeAlias = float | str
Levels: TypeAlias = Iterable[Cost] | Cost
# A cost for some points, or an array of the grid's shape.
Extra: TypeAlias = Mapping[Any, float] | ArrayLike


# What `classify` returns.


@dataclass
class Input:
    value: Any
    # The options that followed a file's name.
    selector: Selector = field(default_factory=dict)


class Plain(Input):
    """A value with no georeferencing: an array, nested lists, points or a mapping."""


class DataArray(Input):
    """One of xarray's arrays."""


class Dataset(Input):
    """An open rasterio dataset."""


class GeoFrame(Input):
    """A GeoDataFrame or a GeoSeries."""


class Geometries(Input):
    """A list of shapely geometries, which are in the terrain's own coordinates."""


class Several(Input):
    """A list of inputs: tiles, or layers."""


class File(Input):
    """A path."""


class RasterFile(File):
    """A raster."""


class VectorFile(File):
    """A file of features."""


@dataclass
class TableFile(File):
    """A CSV file, a workbook or a Parquet file."""

    # The command line's `--coords`, which says what columns named x and y hold.
    coords: str | None = "cell"


FEATURES = (VectorFile, TableFile, GeoFrame, Geometries)


def is_plain_array(value: object) -> bool:
    return type(value) is np.ndarray and value.dtype.kind != "O"


def layer_names(given: Input | None) -> tuple[str, ...]:
    """What a legend calls each file. An OpenStreetMap extract's name is only a region's."""
    files = [item for item in items_of(given) if isinstance(item, File)]
    names = [(file.selector.get("layer"), os.path.basename(file.value)) for file in files]
    return tuple(
        layer or name.partition(".")[0]
        for layer, name in names
        if not name.lower().endswith((".osm", ".pbf"))
    )


def items_of(given: Input | None) -> list[Input]:
    if given is None:
        return []
    return given.value if isinstance(given, Several) else [given]


def with_absolute_paths(given: Input) -> Input:
    """The same input, for reading later in another process or working directory."""
    if isinstance(given, Several):
        return Several([with_absolute_paths(item) for item in given.value])
    if isinstance(given, File):
        return replace(given, value=os.path.abspath(given.value))
    return given


def as_2d_array(values: Any, name: str) -> Array:
    """A layer as a two-dimensional array of numbers, without copying it. A mask is kept."""
    try:
        grid = values if type(values) is np.ndarray else _as_array(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths (expected a grid)") from None
    if grid.ndim == 3 and len(grid) == 1:
        grid = grid[0]
    if grid.ndim != 2 or not grid.size:
        what = f"has the shape {grid.shape}" if grid.ndim else f"is {quoted(values)}"
        raise InputError(f"{name} {what} (expected an array with two dimensions, neither empty)")
    if grid.dtype.kind == "O":
        grid = _from_objects(grid, name)
    if grid.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {grid.dtype} (expected real numbers)")
    if grid.dtype.kind == "b" and name in ("heights", "friction", "toll"):
        flag = argument("blocked", "blocked=")
        raise InputError(f"{name} is boolean (expected numbers; for walls, use {flag})")
    return grid


def _as_array(values: Any) -> Array:
    if isinstance(values, np.ma.MaskedArray):
        return values
    if isinstance(values, list | tuple) and any(map(np.ma.is_masked, values)):
        return np.ma.array(values)
    grid = np.asarray(values)
    # NumPy turns a list's integers into floats if one needs all 64 bits.
    if isinstance(values, list | tuple) and grid.dtype.kind == "f" and grid.size:
        if np.abs(grid[np.isfinite(grid)]).max(initial=0) > EXACT_IN_FLOAT64:
            return np.array(values, object)
    return grid


def _from_objects(grid: Array, name: str) -> Array:
    numbers = np.ma.filled(grid, float("nan")).ravel().tolist()
    for index, number in enumerate(numbers):
        if not isinstance(number, Real):
            y, x = divmod(index, grid.shape[1])
            raise InputError(f"{name} at ({x}, {y}) is {quoted(number)} (expected a number)")
    if all(isinstance(number, int) for number in numbers):
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(numbers) and max(numbers) <= np.iinfo(dtype).max:
                return np.array(numbers, dtype).reshape(grid.shape)
    try:
        floats = np.array(numbers, np.float64)
    except OverflowError:
        raise _too_large(name) from None
    pairs = zip(numbers, floats.tolist(), strict=True)
    if name == "heights" and any(isinstance(a, int) and a != b for a, b in pairs):
        raise _too_large(name)
    return floats.reshape(grid.shape)


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name} has integers too large to hold exactly "
        "(expected 64 bits at most, or 53 beside floats)"
    )
