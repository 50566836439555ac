"""A terrain's layers from files: what each holds, and that all lie in the same place."""

import math
import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridwalk.errors import InputError, prefix_errors, quoted, warn
from gridwalk.formats.files import FilePath, as_path
from gridwalk.formats.rasters.raster import Raster
from gridwalk.formats.rasters.registry import read_raster
from gridwalk.geo.placement import Placement
from gridwalk.terrain.layers import as_grid, copy_walls

Layer = ArrayLike | FilePath


class Reading(NamedTuple):
    grids: dict[str, NDArray[Any]]
    placement: Placement | None
    cell_size: float | None
    # The path of each layer that came from a file.
    files: dict[str, str]


def read_layers(
    layers: dict[str, Layer | None], z_scale: float | None, known: Placement | None
) -> Reading:
    """`layers` maps heights, friction and blocked to files or arrays. A map gives walls."""
    rasters: dict[str, Raster] = {}
    files: dict[str, str] = {}
    places = {} if known is None else {"the terrain": known}
    for name, layer in layers.items():
        if layer is None:
            continue
        if isinstance(layer, str | os.PathLike):
            path = as_path(layer)
            raster = read_raster(path)
            role = "walls" if raster.is_walls and name == "heights" else name
            with prefix_errors(path):
                as_grid(raster.values, "blocked" if role == "walls" else name)
            files[role] = label = path
        else:
            raster, role, label = Raster(as_grid(layer, name)), name, name
        rasters[role] = raster
        height, width = raster.values.shape
        places[label] = Placement(width, height, raster.transform, raster.crs)

    placement = _common_placement(places)
    grids = {role: raster.values for role, raster in rasters.items()}
    if (walls := grids.pop("walls", None)) is not None:
        grids["blocked"] = walls | copy_walls(grids["blocked"]) if "blocked" in grids else walls
    if "heights" in files and not files["heights"].lower().endswith(".asc"):
        _warn_of_markers(files["heights"], grids["heights"])
    if "heights" in grids:
        scale = rasters["heights"].metres_per_value if z_scale is None else z_scale
        if scale is None:
            warn(f"{files['heights']} has heights in an unknown unit; metres are assumed")
        elif _as_scale(scale) != 1:
            with np.errstate(over="ignore", invalid="ignore"):
                grids["heights"] = grids["heights"].astype(np.float64) * _as_scale(scale)
    elif z_scale is not None:
        raise InputError("z_scale is given, but there are no heights to scale")
    unplaced = "heights" in rasters and placement is not None and placement.transform is None
    return Reading(grids, placement, rasters["heights"].cell_size if unplaced else None, files)


def _warn_of_markers(path: str, heights: NDArray[Any]) -> None:
    """The usual stand-ins for a missing height, where the file does not declare them."""
    known = ~np.ma.getmaskarray(heights) if np.ma.is_masked(heights) else True
    lowest = float(np.fmin.reduce(np.ma.getdata(heights), None, where=known, initial=0))
    if lowest in (-9999, -32767, -32768) or -math.inf < lowest < -1e38:
        warn(f"{path} has heights of {lowest:g} and does not call them nodata; they are read as is")


def _as_scale(z_scale: Any) -> float:
    try:
        if math.isfinite(z_scale) and z_scale != 0:
            return float(z_scale)
    except (TypeError, OverflowError):
        pass
    raise InputError(f"z_scale is {quoted(z_scale)} (expected a finite number other than 0)")


def _common_placement(places: dict[str, Placement]) -> Placement | None:
    if not places:
        return None
    fullest = max(places, key=lambda name: (bool(places[name].crs), bool(places[name].transform)))
    for name, place in places.items():
        if name != fullest and not places[fullest].lines_up_with(place):
            raise InputError(
                f"the layers do not line up: {fullest} has {places[fullest].describe()}, "
                f"but {name} has {place.describe()} (expected one grid)"
            )
    return places[fullest]
