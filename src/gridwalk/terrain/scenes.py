"""A terrain as the plain arrays from which `pictures` draws."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gridwalk import pictures
from gridwalk.arrays import Array, Mask
from gridwalk.errors import InputError, argument, printable, quoted
from gridwalk.geo.crs import is_in_degrees, name_of
from gridwalk.geo.window import Window
from gridwalk.humanize import short_list
from gridwalk.io import inputs
from gridwalk.io.classify import classify
from gridwalk.io.files import FilePath, check_target, save_bytes
from gridwalk.lines.layers import names_water
from gridwalk.lines.roads import Level
from gridwalk.lines.segments import are_near
from gridwalk.pictures import MAP_SUFFIXES
from gridwalk.pictures.framing import View
from gridwalk.pictures.scenes import Frame, Landscape, LineLayer, Map, Spots
from gridwalk.places.cells import PlaceSet
from gridwalk.terrain.disk import DiskGrid
from gridwalk.terrain.grid import Grid, MemoryGrid
from gridwalk.terrain.layers import Layers, build_layers
from gridwalk.terrain.reader import read_features
from gridwalk.terrain.speeds import FLAT_SPEED

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gridwalk.io.vector.features import Features


def scene_of(grid: Grid, title: str = "", subject: Window | None = None, **marks: Any) -> Map:
    """A map of the grid with `marks` on it. `subject` holds all cells that have a cost."""
    names: dict[str, list[str]] = {"wall": [], "water": []}
    if isinstance(grid, MemoryGrid):
        masks = _masks(grid, grid, names)
        layers = grid.layers._replace(blocked=masks.pop("blocked"))
        landscape = _landscape(grid, layers, _line_layers(grid, grid), grid.placement.whole)
        return Map(landscape._replace(**masks, **_legend_names(names)), title, **marks)
    assert isinstance(grid, DiskGrid)
    found: dict[tuple[str, str], list[Array]] = defaultdict(list)

    def read_layers(window: Window) -> dict[str, Array]:
        part = grid.load(window)
        for name, kind, rows in _line_layers(part, grid):
            found[name, kind].append(rows)
        layers = part.layers.by_role() | _masks(part, grid, names)
        return {role: np.asarray(layer) for role, layer in layers.items() if layer is not None}

    # From the disk, only the surroundings of the marks are read, and they are downsampled.
    costs = marks.pop("costs", None)
    view = View.around(grid.placement.whole, [subject], **marks)
    sampled = view.sample(read_layers, grid.window_side)
    lines = [LineLayer(*key, np.concatenate(parts)) for key, parts in found.items()]
    masks = {name: sampled.pop(name) for name in ("no_data", "water")}
    landscape = _landscape(grid, build_layers({}, sampled), lines, view.window)
    landscape = landscape._replace(**masks, **_legend_names(names))
    if costs is not None:
        sampled = view.sample(lambda part: {"costs": costs.values[part.slices]}, grid.window_side)
        costs = costs._replace(values=sampled["costs"])
    return view.place(Map(landscape, title, costs=costs, **marks))


def _masks(part: MemoryGrid, grid: Grid, names: dict[str, list[str]]) -> dict[str, Any]:
    """The cells of a part to draw as blocked, and which of them are water or have no data.

    Whatever blocks them is added to `names`.
    """
    whole, layers = part.placement.whole, part.layers
    blocked, no_data = layers.blocked, part.no_data_in(whole)
    if part.has_roads:
        # Water stays water under a bridge. But where there is only a road, its cells show costs.
        blocked = blocked & (no_data | ~part.without_roads().no_data_in(whole))
    water = np.broadcast_to(False, whole.shape)
    for cells, words, is_water in _causes(part, grid) if blocked.any() else ():
        if (cells := cells & blocked & ~no_data).any():
            names["water" if is_water else "wall"] += words
            water = water | cells if is_water else water
    return {"blocked": blocked, "no_data": no_data, "water": water}


def _causes(part: MemoryGrid, grid: Grid) -> Iterator[tuple[Mask, Sequence[str], bool]]:
    """What may block cells: those cells, its names, and whether it is water."""
    layers, obstacles = part.layers, grid.obstacles
    if layers.walls is not None:
        words = grid.layer_names.get("walls", ())
        yield layers.walls, words or ["blocked"], names_water(words)
    if grid.has_speeds and layers.friction is not None:
        words = grid.layer_names.get("impassable") or ("water",)
        yield np.isnan(layers.friction), words, any(names_water([word]) for word in words)
    if layers.obstacles is not None and layers.heights is not None:
        heights, level = layers.heights, obstacles.sea_level
        is_low = (heights == 0) & obstacles.has_flat_sea if level is None else heights <= level
        is_low = np.ma.filled(is_low, False)
        yield layers.obstacles & is_low, ["sea"], True
        yield layers.obstacles & ~is_low, [f"ground over {obstacles.max_slope or 90:g}°"], False


def _legend_names(names: dict[str, list[str]]) -> dict[str, Any]:
    return {f"{kind}_name": _in_legend(words) for kind, words in names.items() if words}


def _in_legend(names: Sequence[str]) -> str:
    return printable(short_list(dict.fromkeys(names), max_count=3).replace("_", " "))


def _line_layers(part: MemoryGrid, grid: Grid) -> list[LineLayer]:
    if (lines := part.lines) is None:
        return []
    layers = [
        LineLayer(_in_legend([name]), "water" if is_water else "barrier", rows)
        for name, rows, is_water in lines.all_barriers
    ]
    if roads := lines.roads:
        starts, ends = roads.positions[:-1], roads.positions[1:]
        kept = np.flatnonzero((roads.way_numbers[:-1] >= 0) & are_near(starts, ends, lines.window))
        rows = np.hstack([starts[kept], ends[kept]])
        is_hidden = roads.ways["level"][roads.way_numbers[kept]] > Level.BRIDGE
        name = _in_legend(grid.layer_names.get("roads") or ["road"])
        layers.append(LineLayer(name, "road", rows[~is_hidden]))
        layers.append(LineLayer("tunnel or ferry", "tunnel or ferry", rows[is_hidden]))
    return [layer for layer in layers if len(layer.rows)]


def with_letters(scene: Map, grid: Grid) -> Map:
    """A scene of the whole grid for drawing as text, in which a map of characters keeps them."""
    if grid.letters is None:
        return scene
    letters = grid.letters.astype(np.uint32).view("U1")
    return scene._replace(landscape=scene.landscape._replace(letters=letters))


def picture_unit(unit: str, grid: Grid) -> str:
    """What pictures call a unit. The metres of a maze are only its cells."""
    return "cells" if unit == "m" and grid.is_tile_map else unit


def _landscape(grid: Grid, layers: Layers, lines: list[LineLayer], window: Window) -> Landscape:
    """The frame is that of the whole grid, since `View.place` applies a window's offset later."""
    cell_width, cell_height = grid.runs.size_in(window)
    _, _, transform, crs = grid.placement
    frame = Frame(has_metres=grid.is_real_ground)
    if transform is not None:
        kind = "degrees" if is_in_degrees(crs) else "map"
        frame = Frame(transform, kind, crs and name_of(crs), has_metres=True)
    plain = Landscape(layers.blocked, layers.heights, cell_width, cell_height, frame, lines=lines)
    if grid.is_tile_map:
        plain = plain._replace(height_name="height")
    if grid.has_speeds:
        name = "km/h on the flat"
        return plain._replace(surface=layers.friction, surface_name=name, flat_speed=FLAT_SPEED)
    if layers.min_friction != layers.max_friction:
        return plain._replace(surface=layers.friction, surface_name="friction")
    if layers.max_toll:
        return plain._replace(surface=layers.toll, surface_name="toll a metre")
    return plain


def spots_of(places: PlaceSet, grid: Grid, label: str = "place") -> Spots:
    """The open cells of some places. A mask is one area. `label` serves if they have no file."""
    shown = np.flatnonzero(~grid.blocked_at(places.cells))
    ys, xs = np.divmod(np.take(places.cells, shown), grid.placement.width)
    owners = np.zeros_like(shown) if places.is_mask else places.owner_of(shown)
    return Spots(xs, ys, owners, places.names, _in_legend(places.layer_names or [label]))


class Outline(NamedTuple):
    """Features to draw on top of a map: their lines in its coordinates, and their files."""

    lines: list[Array]
    files: list[str]


def read_outline(given: object, grid: Grid) -> Outline:
    if isinstance(given, Outline):
        return given
    outline = Outline([], [])
    for item in inputs.items_of(None if given is None else classify(given, "outline", "layer")):
        if not isinstance(item, inputs.FEATURES):
            raise InputError(f"{argument('outline')} is {quoted(item.value)} (expected features)")
        features = read_features(item, "outline", grid.placement)
        outline.lines.extend(lines_of(features, grid))
        outline.files.extend(features.files)
    return outline


def lines_of(features: "Features", grid: Grid) -> list[Array]:
    lines = features.shapes.outlines()
    if grid.placement.transform is None:
        return [line - 0.5 for line in lines]
    return [np.stack(grid.placement.to_map(*line.T), axis=1) for line in lines]


def _decorated(scene: Map, title: object, outline: Outline) -> Map:
    if title is not None and not isinstance(title, str):
        raise InputError(f"title is {quoted(title)} (expected text)")
    text = scene.title if title is None else printable(title.encode(errors="replace").decode())
    return scene._replace(title=text, outline=[*scene.outline, *outline.lines])


def save_picture(path: FilePath, scene: Map, grid: Grid, title: object, outline: object) -> None:
    """Save a map with the user's title and outline, if there are any."""
    drawn = read_outline(outline, grid)
    suffix = check_target(path, MAP_SUFFIXES, drawn.files)
    save_bytes(path, pictures.render(_decorated(scene, title, drawn), suffix))


def plot(ax: "Axes | None", scene: Map, grid: Grid, title: str | None, outline: object) -> "Axes":
    return pictures.plot(ax, _decorated(scene, title, read_outline(outline, grid)), title)


def check_is_picture(suffix: str, **options: object) -> None:
    """Refuse the options of a picture for a file that would ignore them."""
    for name, value in options.items():
        if value is not None and suffix not in MAP_SUFFIXES:
            raise InputError(f"{name} is given, but a {suffix} file is no picture")
