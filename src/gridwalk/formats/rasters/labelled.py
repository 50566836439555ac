"""xarray's labelled arrays, placed by rioxarray."""

import os
from typing import Any

import numpy as np

from gridwalk.errors import InputError, import_extra, is_installed, warn
from gridwalk.formats.rasters.gdal import crs_name
from gridwalk.formats.rasters.raster import Raster, Request
from gridwalk.geo.crs import WGS84
from gridwalk.geo.placement import Transform
from gridwalk.geo.window import NO_CELLS
from gridwalk.limits import check_size

_DEGREES = (("lon", "lat"), ("longitude", "latitude"))
_AXES = (("x", "y"), ("easting", "northing"), *_DEGREES)
# Coordinates may be this share of a cell off an even spacing, since they are often float32.
_TOLERANCE = 0.05


def is_labelled(layer: object) -> bool:
    """Whether a layer is a DataArray. This does not load xarray."""
    return type(layer).__module__.startswith("xarray.") and hasattr(layer, "dims")


def read(array: Any, request: Request) -> Raster:
    if not hasattr(array, "dtype"):
        raise InputError(
            f"it is a Dataset (expected one of its variables: {', '.join(map(str, array))})"
        )
    x, y = _axes(array)
    others = [name for name in array.dims if name not in (x, y)]
    if len(others) == 1 and isinstance(request.band, int):
        if request.band > array.sizes[others[0]]:
            raise InputError(f"it has no band {request.band}")
        array = array.isel({others[0]: [request.band - 1]})
    if any(array.sizes[name] != 1 for name in others):
        raise InputError(
            f"it has the dimensions {dict(array.sizes)} (expected one band: select it)"
        )
    array = array.squeeze(others).transpose(y, x)
    transform, crs = _place(array, x, y, request)
    part = array if request.window is None else array[request.window.slices]
    check_size(*part.shape[::-1])
    said, source = array.attrs, array.encoding.get("source")
    markers = [
        said[key] for key in ("_FillValue", "missing_value", "nodata", "nodatavals") if key in said
    ]
    return Raster(
        part.to_numpy(),
        transform,
        crs,
        tuple(
            float(value) for marker in markers for value in np.ravel(marker) if value is not None
        ),
        float(said.get("scale_factor", 1)),
        float(said.get("add_offset", 0)),
        str(said.get("units") or "") or None,
        is_depth=str(said.get("positive")).lower() == "down",
        side_files=(source,) if isinstance(source, str) and os.path.isfile(source) else (),
        whole_shape=request.window and array.shape,
    )


def _axes(array: Any) -> tuple[Any, Any]:
    """The dimensions of x and y: by name or by CF's attribute, else the last two."""
    if array.ndim < 2:
        raise InputError(f"it has the dimensions {dict(array.sizes)} (expected x and y)")
    names = {str(name).lower(): name for name in array.dims}
    marked = {array[name].attrs.get("axis"): name for name in array.dims}
    for x, y in _AXES:
        if x in names and y in names:
            return names[x], names[y]
    return (marked["X"], marked["Y"]) if {"X", "Y"} <= marked.keys() else array.dims[:-3:-1]


def _place(array: Any, x: Any, y: Any, request: Request) -> tuple[Transform | None, str | None]:
    axes = str(x).lower(), str(y).lower()
    has_coordinates = all(
        name in array.coords and array[name].dtype.kind in "iuf" for name in (x, y)
    )
    is_stored = any("GeoTransform" in coordinate.attrs for coordinate in array.coords.values())
    if not is_stored and not (has_coordinates and (axes in _AXES or "axis" in array[x].attrs)):
        return None, None
    doubt = None
    if not is_installed("rioxarray"):
        doubt = "are read only with the geo extra"
    elif has_coordinates and not (_is_even(array[x].to_numpy()) and _is_even(array[y].to_numpy())):
        doubt = "are not evenly spaced"
    elif min(array.shape) < 2 and not is_stored:
        doubt = "give no cell size"
    if doubt:
        if request.window in (None, NO_CELLS):
            warn(f"the coordinates of {request.name} {doubt}, so it is taken as a plain array")
        return None, None
    rio = array.rio.set_spatial_dims(x, y).rio
    affine = rio.transform(recalc=has_coordinates)
    transform = Transform(*(float(getattr(affine, name)) for name in Transform._fields))
    is_lonlat = axes in _DEGREES or array[x].attrs.get("units") == "degrees_east"
    return transform, crs_name(rio.crs) or (WGS84 if is_lonlat else None)


def _is_even(positions: Any) -> bool:
    even, step = np.linspace(
        float(positions[0]), float(positions[-1]), len(positions), retstep=True
    )
    return len(positions) < 2 or bool(np.abs(positions - even).max() < _TOLERANCE * abs(step))


def as_data_array(raster: Raster, name: str) -> Any:
    """Values with the coordinates of their cells' centres, and NaN for nodata."""
    import_extra("rioxarray", "geo", "a DataArray")
    import xarray
    from rasterio import Affine

    array = xarray.DataArray(
        raster.values, dims=("y", "x"), name=name, attrs={"units": raster.unit}
    )
    if (t := raster.transform) is not None:
        # The cells of a rotated grid have no one x for each column.
        if not (t.b or t.d):
            ys, xs = (np.arange(count) + 0.5 for count in array.shape)
            array = array.assign_coords(y=t.f + t.e * ys, x=t.c + t.a * xs)
        array.rio.write_transform(Affine(*t), inplace=True)
    if raster.crs is not None:
        array.rio.write_crs(raster.crs, inplace=True)
    return array.rio.write_nodata(np.nan, inplace=True)
