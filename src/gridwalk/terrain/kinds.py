"""The kinds of value that may stand for a layer or a place, for type checkers."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from gridwalk.geometry import PointLike


class HasGeometry(Protocol):
    """A GeoDataFrame, a GeoSeries or a shapely geometry."""

    @property
    def __geo_interface__(self) -> Any: ...


class OpenDataset(Protocol):
    """An open rasterio dataset."""

    def read_masks(self, *arguments: Any, **options: Any) -> Any: ...


class DataFrame(Protocol):
    @property
    def columns(self) -> Any: ...


_OneLayer: TypeAlias = ArrayLike | os.PathLike[str] | OpenDataset | HasGeometry
Layer: TypeAlias = _OneLayer | Sequence[_OneLayer]
SpeedTable: TypeAlias = str | os.PathLike[str] | DataFrame | Mapping[Any, float | tuple[float, str]]
# One point, any iterable of points, a boolean mask of the grid's shape, or features.
Places: TypeAlias = (
    PointLike | Iterable[PointLike] | str | os.PathLike[str] | HasGeometry | Iterable[HasGeometry]
)

# A cost for some points, or an array of the grid's shape.
Extra: TypeAlias = Mapping[Any, float] | ArrayLike
