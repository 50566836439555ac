"""A terrain as the plain arrays from which `pictures` draws."""

from typing import Any

import numpy as np

from gridwalk.arrays import Array, Mask
from gridwalk.geo.crs import is_in_degrees, name_of
from gridwalk.geo.window import Window
from gridwalk.io.places import PlaceSet
from gridwalk.pictures.framing import View
from gridwalk.pictures.scenes import Frame, Landscape, Map, Spots
from gridwalk.terrain.disk import DiskGrid
from gridwalk.terrain.grid import Grid, MemoryGrid
from gridwalk.terrain.layers import Layers, build_layers
from gridwalk.terrain.speeds import FLAT_SPEED


def scene_of(grid: Grid, title: str = "", subject: Window | None = None, **marks: Any) -> Map:
    """A map of the grid with `marks` on it. `subject` holds all cells that have a cost."""
    if isinstance(grid, MemoryGrid):
        return Map(_landscape(grid, grid.layers, grid.roads, grid.placement.whole), title, **marks)
    assert isinstance(grid, DiskGrid)

    def read_layers(window: Window) -> dict[str, Array]:
        part = grid.load(window)
        layers = {**part.layers.by_role(), "roads": part.roads}
        return {role: np.asarray(layer) for role, layer in layers.items() if layer is not None}

    # From the disk, only the surroundings of the marks are read, and they are downsampled.
    costs = marks.pop("costs", None)
    view = View.around(grid.placement.whole, [subject], **marks)
    sampled = view.sample(read_layers, grid.window_side)
    roads = sampled.pop("roads", None)
    landscape = _landscape(grid, build_layers({}, sampled), roads, view.window)
    if costs is not None:
        sampled = view.sample(lambda part: {"costs": costs.values[part.slices]}, grid.window_side)
        costs = costs._replace(values=sampled["costs"])
    return view.place(Map(landscape, title, costs=costs, **marks))


def _landscape(grid: Grid, layers: Layers, roads: Mask | None, window: Window) -> Landscape:
    """The frame is that of the whole grid, since `View.place` applies a window's offset later."""
    middle_row = window.top + window.height // 2 if len(grid.runs) > 1 else 0
    cell_width, _, cell_height = grid.runs[middle_row, :3]
    _, _, transform, crs = grid.placement
    frame = Frame(has_metres=grid.has_metres)
    if transform is not None:
        kind = "degrees" if is_in_degrees(crs) else "map"
        frame = Frame(transform, kind, crs and name_of(crs), has_metres=True)
    plain = Landscape(layers.blocked, layers.heights, cell_width, cell_height, frame, roads=roads)
    if grid.has_speeds:
        name = "km/h on the flat"
        return plain._replace(surface=layers.friction, surface_name=name, flat_speed=FLAT_SPEED)
    if layers.min_friction != layers.max_friction:
        return plain._replace(surface=layers.friction, surface_name="friction")
    if layers.max_toll:
        return plain._replace(surface=layers.toll, surface_name="toll a metre")
    return plain


def spots_of(places: PlaceSet, grid: Grid) -> Spots:
    """The open cells of some places, to be drawn. A mask is drawn as one area."""
    shown = np.flatnonzero(~grid.blocked_at(places.cells))
    ys, xs = np.divmod(np.take(places.cells, shown), grid.placement.width)
    owners = np.zeros_like(shown) if places.is_mask else places.owner_of(shown)
    return Spots(xs, ys, owners, places.names)
