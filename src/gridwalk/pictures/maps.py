"""Maps of ground, routes, fields and networks: stills, animations, and plots on a user's axes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from PIL import Image

from gridwalk.errors import InputError, quoted
from gridwalk.pictures import colours, page
from gridwalk.pictures.framing import ANIMATED_PIXELS, STILL_PIXELS, cropped, fit_picture
from gridwalk.pictures.marks import Marks, mark_ends
from gridwalk.pictures.page import Page, add_colour_bar, as_gif, as_png, ready_to_draw, ticks_of
from gridwalk.pictures.paint import paint_corridor, paint_costs, paint_landscape, reach_changes
from gridwalk.pictures.scenes import SPREAD_FRAMES, Map

_ROUTE_FRAMES = 16


class _Drawing:
    """A scene, painted at one size."""

    def __init__(self, scene: Map, longest: int) -> None:
        self.scene = scene
        land = scene.landscape
        height, width = land.blocked.shape
        self.fit = fit_picture(width, height, longest, land.cell_height / land.cell_width)
        self.ground = paint_landscape(land, self.fit)
        self.layer = None
        if scene.corridor is not None:
            self.layer = paint_corridor(scene.corridor, self.ground, self.fit)
        elif scene.costs is not None:
            self.layer = paint_costs(scene.costs, self.ground, self.fit)
        self.pixels = colours.as_bytes((self.layer or self.ground).colour)
        self.scale = (self.layer or self.ground).scale
        # A route's profile shows the heights, so their colour scale is left out.
        if self.scale and self.scale.stops == colours.LAND and scene.line:
            self.scale = None
        if scene.costs and scene.costs.classes:
            self.scale = None
        self.keys = self._ground_keys()

    def _ground_keys(self) -> list[tuple[colours.Colour, str]]:
        """The colours that occur and have no scale, with their names."""
        scene, ground, layer = self.scene, self.ground, self.layer
        keys = []
        if layer and scene.costs:
            classes = enumerate(zip(colours.CLASSES, scene.costs.classes, strict=False), 1)
            keys += [key for number, key in classes if (layer.values == number).any()]
        if layer and scene.costs and scene.costs.is_change:
            keys += [key[:2] for key in reach_changes(layer.values) if key[2].any()]
        if scene.landscape.frame.kind == "cells":
            return keys
        if ground.water.any():
            keys.append((colours.OPEN_WATER, scene.landscape.water_name))
        if ground.walls.any():
            colour = ground.wall_among_costs if layer else colours.WALL
            keys.append((colour, scene.landscape.wall_name))
        if layer and scene.costs and (np.isnan(layer.share) & (ground.blocked < 1)).any():
            keys.append(
                (colours.FLOOR if ground.scale is None else colours.RELIEF, scene.costs.rest)
            )
        if (ground.no_data == 1).any():
            keys.append((colours.NO_DATA, "no data"))
        return keys

    def draw_ground(self, marks: Marks, **style: Any) -> None:
        self.image = marks.picture(self.pixels, **style)
        marks.coordinates()
        marks.scale_bar()
        self.contours = None
        # On a handful of cells, contours would only cross a route or the tiles' letters.
        letters = self.scene.landscape.letters
        is_marked = self.scene.line or letters is not None
        has_large_cells = self.fit.columns > 12 * self.fit.width
        costs = self.scene.costs
        is_travel = costs and costs.is_travel and not costs.classes
        if self.layer and is_travel and not (is_marked and has_large_cells):
            self.contours = marks.contours(self.layer.values, ticks_of(self.layer.scale))
        if letters is not None:
            marks.letters(letters, self.pixels, self.scene.line)
        for layer in self.scene.landscape.lines:
            marks.lines(layer)
        for key in self.keys:
            marks.key(*key)

    def draw_marks(self, marks: Marks) -> None:
        scene = self.scene
        if scene.network:
            marks.network(scene.network)
        if scene.outline:
            marks.outline(scene.outline)
        if scene.highlights:
            marks.spots(scene.highlights, is_highlighted=True)
        if scene.spots:
            marks.spots(scene.spots)
        if scene.labels:
            marks.labels(scene.labels)
        self.route = scene.line and marks.route(scene.line)

    def on_page(self) -> Page:
        scene, fit, frame = self.scene, self.fit, self.scene.landscape.frame
        profile = scene.line and scene.line.profile
        has_legend = bool(frame.system or scene.spots or self.keys or scene.landscape.lines)
        labels = [label for _, label in self.keys] + [each.name for each in scene.landscape.lines]
        labels += ["route"] * bool(scene.network)
        labels += [spots.label for spots in (scene.spots, scene.highlights) if spots]
        count = page.keys_a_row(fit.columns, labels)
        below = (
            page.TICKS
            + page.LEGEND * max(has_legend, math.ceil(len(labels) / count))
            + page.SCALE * bool(self.scale)
            + page.PROFILE * bool(profile)
        )
        sheet = Page(fit.columns, fit.rows, scene.title, below)
        sheet.ax.spines[:].set_visible(False)
        marks = Marks(sheet.ax, scene.landscape, fit)
        if frame.transform[1] or frame.transform[3]:
            sheet.ax.set_aspect("equal")
        self.draw_ground(marks, interpolation="nearest")
        sheet.ax.tick_params(axis="y", labelrotation=0 if frame.kind == "cells" else 90)
        if frame.kind != "cells":
            # A long label at the very end would run into the other axis's.
            low, high = (
                np.array(sheet.ax.get_ylim())
                + np.ptp(sheet.ax.get_ylim()) * np.array([30, -30]) / fit.rows
            )
            sheet.ax.set_yticks([tick for tick in sheet.ax.get_yticks() if low <= tick <= high])
        for label in sheet.ax.get_yticklabels():
            label.set_verticalalignment("center")
        self.draw_marks(marks)
        sheet.skip(page.TICKS)
        if has_legend:
            sheet.add_legend(marks.keys, count, frame.system)
        if self.scale:
            sheet.add_scale(self.scale)
        if scene.line and profile:
            ax, distances, heights = sheet.add_profile(profile)
            stops = [int(profile.cells[step]) for step, _ in scene.line.stops[1:-1]]
            mark_ends(ax, distances, heights, stops, 10)
        return sheet


@ready_to_draw()
def still(scene: Map, suffix: str = ".png") -> bytes:
    sheet = _Drawing(cropped(scene), STILL_PIXELS).on_page()
    return as_png(sheet.image()) if suffix == ".png" else sheet.as_vector_graphic(suffix)


@ready_to_draw()
def animation(scene: Map) -> bytes:
    """The costs spreading, if there are any, and then the route being drawn, if there is one."""
    drawing = _Drawing(cropped(scene)._replace(corridor=None), ANIMATED_PIXELS)
    sheet, layer, route = drawing.on_page(), drawing.layer, drawing.route
    last = sheet.image()
    spread_count = SPREAD_FRAMES if layer else 0
    count = SPREAD_FRAMES + _ROUTE_FRAMES if route else spread_count
    parts = [(part, np.array(part.get_data())) for part in route or ()]
    under = colours.as_bytes(drawing.ground.grey())

    def frame(number: int) -> Image.Image:
        if layer and number <= spread_count:
            is_reached = layer.share <= number / spread_count
            drawing.image.set_data(np.where(is_reached[..., np.newaxis], drawing.pixels, under))
        if drawing.contours:
            drawing.contours.set_visible(number >= spread_count)
        for part, (xs, ys) in parts:
            shown = round(len(xs) * max(number - spread_count, 0) / (count - spread_count))
            part.set_data(xs[:shown], ys[:shown])
        return sheet.image()

    frames: Iterator[Image.Image] = map(frame, range(1, count + 1))
    return as_gif(frames, count, [frame(0), last])


@ready_to_draw()
def plot(ax: Axes | None, scene: Map, title: str | None) -> Axes:
    """Draw on a user's axes. A route alone keeps the image and the limits that they have."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="compressed")[1]
    elif not isinstance(ax, Axes):
        raise InputError(f"ax is {quoted(ax)} (expected matplotlib axes)")
    is_added = scene.line is not None and bool(ax.images or ax.collections)
    drawing = _Drawing(cropped(scene), STILL_PIXELS)
    marks = Marks(ax, drawing.scene.landscape, drawing.fit)
    if not is_added:
        across, up = marks.metres_per_unit()
        ax.set_aspect(up / across)
        drawing.draw_ground(marks)
        if drawing.scale:
            add_colour_bar(drawing.scale, ax=ax, shrink=0.8).set_label(
                drawing.scale.label(), parse_math=False
            )
    drawing.draw_marks(marks)
    if title is not None:
        ax.set_title(scene.title, parse_math=False)
    if marks.keys and not is_added and scene.landscape.frame.kind != "cells":
        ax.legend(handles=marks.keys, loc="upper right", fontsize="small")
    return ax
