"""A terrain's layers from files: what each holds, and that all lie in the same place."""

import math
import operator
import os
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from gridwalk.arrays import Array
from gridwalk.errors import InputError, argument, prefix_errors, quoted
from gridwalk.formats.files import FilePath, as_path
from gridwalk.formats.rasters.raster import Raster
from gridwalk.formats.rasters.registry import read_raster
from gridwalk.geo.placement import Placement
from gridwalk.terrain import doubts
from gridwalk.terrain.layers import as_grid, copy_walls
from gridwalk.terrain.values import declared_metres, metres_in, scaled, without

Layer = ArrayLike | FilePath


class Options(NamedTuple):
    """The arguments of `Terrain.read` that say how to read its files."""

    z_scale: float | None = None
    nodata: float | None = None
    band: int | str | None = None
    threshold: float | None = None


class Reading(NamedTuple):
    grids: dict[str, Array]
    placement: Placement | None
    cell_size: float | None
    # The path of each layer that came from a file.
    files: dict[str, str]
    side_files: list[str]


def check_options(z_scale: Any, nodata: Any, band: Any, threshold: Any) -> Options:
    def number(value: Any, name: str, expected: str, is_valid: Any) -> float | None:
        try:
            if value is None or is_valid(value + 0):
                return None if value is None else value if isinstance(value, int) else float(value)
        except (TypeError, ValueError, OverflowError):
            pass
        raise InputError(f"{argument(name)} is {quoted(value)} (expected {expected})")

    if not isinstance(band, str):
        number(band, "band", "a number from 1, or a name", lambda n: operator.index(n) >= 1)
    return Options(
        number(
            z_scale, "z_scale", "a finite number other than 0", lambda n: n and math.isfinite(n)
        ),
        number(nodata, "nodata", "a number", lambda n: float(n) is not None),
        band if band is None or isinstance(band, str) else int(band),
        number(threshold, "threshold", "a number from 0 to 255", lambda n: 0 <= n <= 255),
    )


def read_layers(
    layers: dict[str, Layer | None], options: Options, known: Placement | None
) -> Reading:
    """`layers` maps heights, friction and blocked to files or arrays. A map gives walls."""
    has_file = isinstance(layers.get("heights"), str | os.PathLike)
    for name in "band", "threshold":
        if getattr(options, name) is not None and not has_file:
            raise InputError(f"{argument(name)} is given, but there is no map file to apply it to")
    rasters: dict[str, Raster] = {}
    files: dict[str, str] = {}
    places = {} if known is None else {"the terrain": known}
    for name, layer in layers.items():
        if layer is None:
            continue
        if isinstance(layer, str | os.PathLike):
            role, raster = _read_file(label := as_path(layer), name, options)
            files[role] = label
        else:
            raster, role, label = Raster(as_grid(layer, name)), name, name
        rasters[role] = raster
        height, width = raster.values.shape
        places[label] = Placement(width, height, raster.transform, raster.transform and raster.crs)

    placement = _common_placement(places)
    grids = {role: raster.values for role, raster in rasters.items()}
    if (walls := grids.pop("walls", None)) is not None:
        grids["blocked"] = walls | copy_walls(grids["blocked"]) if "blocked" in grids else walls
    if "heights" in grids:
        grids["heights"] = _in_metres(rasters["heights"], files.get("heights"), options.z_scale)
    elif options.z_scale is not None:
        raise InputError(f"{argument('z_scale')} is given, but there are no heights to scale")
    unplaced = "heights" in rasters and placement is not None and placement.transform is None
    cell_size = rasters["heights"].cell_size if unplaced else None
    side_files = [file for raster in rasters.values() for file in raster.side_files]
    return Reading(grids, placement, cell_size, files, side_files)


def _read_file(path: str, role: str, options: Options) -> tuple[str, Raster]:
    """The role that a file's values turn out to have, and those values as the file means them."""
    is_map = role == "heights"
    raster = read_raster(path, options.band, options.threshold) if is_map else read_raster(path)
    if is_map and raster.walls is not None:
        return "walls", raster._replace(values=raster.walls)
    with prefix_errors(path):
        as_grid(raster.values, role)
    given = () if options.nodata is None else (options.nodata,)
    values = without(raster.values, raster.nodata + given)
    doubts.doubt_nodata(path, values, role)
    return role, raster._replace(values=scaled(values, raster.scale, raster.offset))


def _in_metres(raster: Raster, path: str | None, z_scale: float | None) -> Array:
    if z_scale is None and path is not None:
        with prefix_errors(path):
            if (z_scale := declared_metres(raster)) is None:
                doubts.doubt_height_unit(path, raster, raster.values)
            elif raster.unit and metres_in(raster.unit) is None:
                doubts.doubt_unknown_unit(path, raster.unit, z_scale)
    return scaled(raster.values, z_scale or 1)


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
