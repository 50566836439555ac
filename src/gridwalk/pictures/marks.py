"""The annotations on a map: coordinates, a scale bar, routes, places, names and contours.

Positions are given in cells from the grid's outer corner, and drawn in the map's coordinates.
"""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import patheffects, ticker
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from gridwalk import humanize
from gridwalk.arrays import Array, Bytes
from gridwalk.errors import printable
from gridwalk.pictures import colours
from gridwalk.pictures.colours import as_floats
from gridwalk.pictures.framing import Fit
from gridwalk.pictures.lines import polyline
from gridwalk.pictures.page import INK, PAPER, TEXT
from gridwalk.pictures.scenes import Landscape, Line, LineLayer, Spots

ROUTE, START, GOAL = map(as_floats, (colours.ROUTE, colours.START, colours.GOAL))
_MOST_NAMES = 60
# A name is wrapped to this many characters, in up to this many lines.
_NAME_WIDTH, _NAME_LINES = 24, 3
_SMALLEST_LETTERED_CELL = 16
_ARC_POINTS = 24
# matplotlib's renderer refuses a path that is much longer.
_VERTICES_AT_ONCE = 20_000
# Where a name may stand: on its place, if that is an area, or on one of its sides.
_NAME_SIDES = (
    ((0, 0), "center", "center"),
    ((10, 0), "left", "center"),
    ((-10, 0), "right", "center"),
    ((0, 10), "center", "bottom"),
    ((0, -10), "center", "top"),
    ((6, 6), "left", "bottom"),
    ((6, -6), "left", "top"),
    ((-6, 6), "right", "bottom"),
    ((-6, -6), "right", "top"),
)


def _halo(width: float) -> list[Any]:
    return [patheffects.withStroke(linewidth=width, foreground=PAPER)]


def _dots(size: float, colour: Any, marker: str = "o") -> dict[str, Any]:
    style = {"markerfacecolor": colour, "markeredgecolor": PAPER, "markeredgewidth": size / 7}
    return {"linestyle": "none", "marker": marker, "markersize": size, "zorder": 5, **style}


def mark_ends(ax: Axes, xs: Array, ys: Array, stops: Sequence[int], size: float) -> None:
    """A disc where a route starts, a diamond at each stop, and a square where it ends."""
    for steps, style in (
        (stops, _dots(0.7 * size, GOAL, "D")),
        ([-1], _dots(0.9 * size, GOAL, "s")),
        ([0], _dots(size, START)),
    ):
        ax.plot(xs[list(steps)], ys[list(steps)], clip_on=False, **style)


class Marks:
    """Draws on one set of axes, and gathers the keys for their legend."""

    def __init__(self, ax: Axes, landscape: Landscape, fit: Fit) -> None:
        self.ax = ax
        self._landscape = landscape
        self._fit = fit
        a, b, c, d, e, f = landscape.frame.transform
        self._to_map = Affine2D.from_values(a, d, b, e, c, f)
        self.keys: list[Any] = []
        self._name_boxes: list[Any] = []

    def _centres(self, xs: Any, ys: Any) -> Array:
        positions: Array = self._to_map.transform(np.stack([xs, ys], axis=1) + 0.5)
        return positions

    def picture(self, pixels: Bytes, **style: Any) -> Any:
        a, b, c, d, e, f = self._landscape.frame.transform
        width, height, _, _ = self._fit
        style |= {"origin": "upper", "aspect": self.ax.get_aspect()}
        if b or d:
            return self.ax.imshow(
                pixels,
                extent=(0, width, height, 0),
                transform=self._to_map + self.ax.transData,
                **style,
            )
        return self.ax.imshow(pixels, extent=(c, c + a * width, f + e * height, f), **style)

    def coordinates(self) -> None:
        """Set the limits and ticks. North is up, or row 0 if the map is not georeferenced."""
        kind = self._landscape.frame.kind
        width, height, _, _ = self._fit
        xs, ys = self._to_map.transform([(0, 0), (width, 0), (0, height), (width, height)]).T
        self.ax.set(
            xlim=(xs.min(), xs.max()),
            ylim=(ys.max(), ys.min()) if kind == "cells" else (ys.min(), ys.max()),
        )
        for axis, pixels in (self.ax.xaxis, self._fit.columns), (self.ax.yaxis, self._fit.rows):
            count = min(max(pixels // 115, 1), 6)
            axis.set_major_locator(
                ticker.MaxNLocator(
                    count, steps=[1, 2, 2.5, 5, 10], integer=kind == "cells", min_n_ticks=1
                )
            )
            axis.set_major_formatter("{x:.10g}°" if kind == "degrees" else "{x:,.10g}")

    def metres_per_unit(self) -> tuple[float, float]:
        """The metres in one unit of the map's x, and of its y."""
        a, b, _, d, e, _ = self._landscape.frame.transform
        across, down = math.hypot(a, d), math.hypot(b, e)
        return self._landscape.cell_width / across, self._landscape.cell_height / down

    def scale_bar(self) -> None:
        metres = self.metres_per_unit()[0]
        span = float(np.ptp(self.ax.get_xlim())) * metres
        if (
            not self._landscape.frame.has_metres
            or min(self._fit[2:]) < 80
            or not 1e-9 < span < 1e12
        ):
            return
        length = ticker.MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(0, span)[1]
        thickness = 3 * float(np.ptp(self.ax.get_ylim())) / self._fit.rows
        style = {
            "pad": 0.45,
            "borderpad": 0.7,
            "sep": 4,
            "label_top": True,
            "fontproperties": {"size": 11},
        }
        text = humanize.level(length, "m")
        bar = AnchoredSizeBar(
            self.ax.transData,
            length / metres,
            text,
            "lower left",
            color=INK,
            size_vertical=thickness,
            **style,
        )
        bar.patch.set(alpha=0.8, linewidth=0, facecolor=PAPER)
        bar.set_zorder(7)
        self.ax.add_artist(bar)

    def key(self, colour: colours.Colour, label: str) -> None:
        edge = INK if colour == colours.NO_DATA else None
        # A polygon's outline has been drawn as a line, and needs no key beside that of its area.
        self.keys = [key for key in self.keys if key.get_label() != label]
        self.keys.append(Patch(facecolor=as_floats(colour), edgecolor=edge, label=label))

    def lines(self, layer: LineLayer) -> None:
        """Draw roads or barriers. The more of the map they would cover, the thinner they are."""
        width, _, columns, rows = self._fit
        points = polyline(layer.rows, width / columns)
        length = np.nansum(np.hypot(*np.diff(points, axis=0).T)) * columns / width
        style: dict[str, Any] = {"color": as_floats(colours.LINES[layer.kind])}
        style["linestyle"] = (0, (2, 1.5)) if layer.kind == "tunnel or ferry" else "solid"
        thickness = float(np.clip(0.05 * columns * rows / (length + 1), 0.1, 1.5))
        if layer.kind == "water" and thickness >= 1:
            # Without a pale edge, a river would vanish among blue costs.
            edge = as_floats(colours.OPEN_WATER)
            style["path_effects"] = [patheffects.withStroke(linewidth=3.5, foreground=edge)]
        points = self._centres(*points.T)
        for first in range(0, len(points), _VERTICES_AT_ONCE):
            some = points[first : first + _VERTICES_AT_ONCE + 1]
            self.ax.add_artist(Line2D(*some.T, linewidth=thickness, zorder=2.5, **style))
        self.keys.append(Line2D([], [], label=layer.name, linewidth=2, **style))

    def route(self, line: Line) -> list[Line2D]:
        """Draw a route, and return its lines. They all have a vertex, or NaN, for each moment."""
        points = self._centres(line.xs, line.ys)
        xs, ys = points.T
        width = float(np.clip(self._fit.columns / self._fit.width * 0.4, 2.6, 6))
        walked = points[: round(line.share * len(xs))]
        flown = np.full_like(walked, np.nan)
        for step in reversed(line.jumps):
            arc = self._arc(points[step], points[step + 1])
            walked = np.insert(walked, step + 1, np.full_like(arc, np.nan), axis=0)
            flown = np.insert(flown, step + 1, arc, axis=0)
        style: dict[str, Any] = {"solid_joinstyle": "round", "solid_capstyle": "round", "zorder": 4}
        style |= {"color": ROUTE, "linewidth": width, "path_effects": _halo(width + 2.4)}
        drawn = self.ax.plot(*walked.T, **style)
        if line.jumps:
            style |= {"linewidth": 2.4, "path_effects": _halo(4.4), "dashes": (2, 2)}
            drawn += self.ax.plot(*flown.T, clip_on=False, **style)
        mark_ends(self.ax, xs, ys, [step for step, _ in line.stops[1:-1]], 2.3 * (width + 4))
        for step, label in line.stops:
            # An unnamed stop's label is its position, which the axes already show.
            if not label.startswith("("):
                self._name(xs[step], ys[step], label)
        return drawn

    def _arc(self, start: Array, end: Array) -> Array:
        """A parabola between two cells, which bends towards the middle of the map."""
        along = np.linspace(0, 1, _ARC_POINTS)[:, np.newaxis]
        length = math.dist(start, end)
        aside = (end - start)[::-1] * (1, -1) / length
        middle = self._to_map.transform([self._fit.width / 2, self._fit.height / 2])
        if aside @ (middle - start) < 0:
            aside = -aside
        rise = min(length / 4, 0.45 * min(self._fit.width, self._fit.height))
        arc: Array = start + (end - start) * along + aside * rise * 4 * along * (1 - along)
        return arc

    def letters(self, letters: Array, pixels: Bytes, route: Line | None) -> None:
        """Write each open tile except plain floor, in a colour that stands out from `pixels`."""
        size = self._fit.columns / self._fit.width
        if size < _SMALLEST_LETTERED_CELL:
            return
        texts = np.vectorize(printable)(letters.astype(str))
        is_shown = ~self._landscape.blocked & ~np.isin(texts, (".", " "))
        if route is not None:
            # The markers at its ends would half cover these.
            is_shown[route.ys[[0, -1]], route.xs[[0, -1]]] = False
        ys, xs = np.nonzero(is_shown)
        for x, y, position in zip(xs, ys, self._centres(xs, ys), strict=True):
            is_dark = pixels[int((y + 0.5) * size), int((x + 0.5) * size)].mean() < 120
            style: dict[str, Any] = {
                "fontsize": min(0.62 * size / len(texts[y, x]) ** 0.7, 36),
                "color": PAPER if is_dark else INK,
            }
            if route is not None and not is_dark:
                style |= {"zorder": 4.5, "path_effects": _halo(3)}
            self.ax.text(
                position[0], position[1], texts[y, x], ha="center", va="center", **TEXT | style
            )

    def network(self, lines: Sequence[Line]) -> None:
        """Routes that share cells add up to a stronger line."""
        parts = [
            np.insert(self._centres(line.xs, line.ys), [step + 1 for step in line.jumps], np.nan, 0)
            for line in lines
        ]
        alpha = float(np.clip(8 / math.sqrt(len(parts)), 0.25, 1))
        self.ax.add_collection(
            LineCollection(parts, colors=[ROUTE], linewidths=1.7, alpha=alpha, zorder=4),
            autolim=False,
        )
        self.keys.append(Line2D([], [], color=ROUTE, label="route"))

    def outline(self, lines: Sequence[Array]) -> None:
        style: dict[str, Any] = {"zorder": 3.5, "path_effects": _halo(2.6)}
        self.ax.add_collection(
            LineCollection(lines, colors=[INK], linewidths=1, **style), autolim=False
        )
        if points := [line[0] for line in lines if len(line) == 1]:
            self.ax.plot(*np.transpose(points), scalex=False, scaley=False, **_dots(6, INK))

    def labels(self, spots: Spots, are_areas: bool = True) -> None:
        """Write each place's name and note. Those of areas stand on them, and others beside."""
        places, firsts, sizes = np.unique(spots.owners, return_index=True, return_counts=True)
        if spots.names and 0 < len(places) <= _MOST_NAMES:
            middles = [np.add.reduceat(part, firsts) / sizes for part in (spots.xs, spots.ys)]
            for place, size, (x, y) in zip(places, sizes, self._centres(*middles), strict=True):
                name, note = printable(spots.names[place] or ""), spots.notes[place : place + 1]
                self._name(x, y, name, note, is_area=are_areas or size > 1)

    def spots(self, spots: Spots, is_highlighted: bool = False) -> None:
        colour, marker = (ROUTE, "D") if is_highlighted else (START, "o")
        sizes = np.unique(spots.owners, return_counts=True)[1]
        in_area = np.repeat(sizes > 1, sizes)
        if in_area.any():
            self._areas(spots.xs[in_area], spots.ys[in_area])
        points = self._centres(spots.xs[~in_area], spots.ys[~in_area])
        if len(points):
            size = float(np.clip(60 / math.sqrt(len(points)), 2.5, 13))
            self.ax.plot(
                *points.T,
                clip_on=False,
                **_dots(size * (0.85 if is_highlighted else 1), colour, marker),
            )
            self.keys.append(Line2D([], [], label=spots.label, **_dots(10, colour, marker)))
        elif in_area.any():
            self.keys.append(Patch(facecolor=(*START, 0.6), edgecolor=START, label=spots.label))
        self.labels(spots, are_areas=False)

    def _areas(self, xs: Array, ys: Array) -> None:
        width, height, columns, rows = self._fit
        mask = np.zeros((min(rows, height), min(columns, width)), bool)
        mask[ys * mask.shape[0] // height, xs * mask.shape[1] // width] = True
        mask = self._fit.enlarge(mask)
        self.picture(
            np.array((*colours.START, 170), np.uint8) * mask[..., np.newaxis],
            interpolation="nearest",
            zorder=3,
        )
        if mask.mean() > 0.001 and np.count_nonzero(np.diff(mask)) < 20_000:
            self.contours(
                np.pad(mask, 1).astype(np.float32),
                [0.5],
                padding=1,
                linewidths=1.2,
                alpha=1,
                zorder=3,
            )

    def _name(
        self, x: float, y: float, name: str, notes: Sequence[str] = (), is_area: bool = False
    ) -> None:
        """Write a name on the first side of its place where it fits and covers no other name."""
        lines = textwrap.wrap(name[:1000], _NAME_WIDTH, max_lines=_NAME_LINES, placeholder="…")
        text = self.ax.annotate(
            "\n".join([*lines, *notes]),
            (x, y),
            (0, 0),
            textcoords="offset points",
            path_effects=_halo(3),
            zorder=6,
            **TEXT,
        )
        for offset, across, up in _NAME_SIDES[0 if is_area else 1 :]:
            text.set(position=offset, horizontalalignment=across, verticalalignment=up)
            box = text.get_window_extent()
            is_inside = all(self.ax.bbox.contains(*corner) for corner in (box.min, box.max))
            if is_inside and not box.count_overlaps(self._name_boxes):
                self._name_boxes.append(box)
                return
        text.remove()

    def contours(
        self, values: Array, levels: Sequence[float], padding: int = 0, **style: Any
    ) -> Any:
        """Draw contours of values that cover the grid, and `padding` more on each side."""
        known = values[np.isfinite(values)]
        levels = [level for level in levels if known.size and known.min() < level < known.max()]
        if min(values.shape) < 2 or not levels:
            return None
        ys, xs = (
            (np.arange(count) + 0.5 - padding) * cells / (count - 2 * padding)
            for count, cells in zip(values.shape, (self._fit.height, self._fit.width), strict=True)
        )
        limits = self.ax.get_xlim(), self.ax.get_ylim()
        style = {"colors": [PAPER], "linewidths": 1, "alpha": 0.8, "linestyles": "solid", **style}
        lines = self.ax.contour(
            xs, ys, values, levels, transform=self._to_map + self.ax.transData, **style
        )
        self.ax.set(xlim=limits[0], ylim=limits[1])
        return lines
