"""Framing a grid: cropping it to where something happens, and scaling it to pixels."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array
from gridwalk.geo.window import Window, ceil_divide
from gridwalk.native.interrupts import report
from gridwalk.pictures.scenes import LineLayer, Map

STILL_PIXELS = 720
ANIMATED_PIXELS = 500
# Averages read at most this many cells along each side.
_MAX_AVERAGED = 2400
# Walls that touch less than this share of the pixels are lines, and are kept visible.
SPARSE_SHARE = 0.1
# A corridor is shown up to this much above the cheapest route.
WIDEST_CORRIDOR = 1.1
# A grid with no longer side than this is never cropped.
_SMALL_SIDE = 200
# The margin around a subject is this share of its longer side, and at least this many cells.
_MARGIN_SHARE = 0.18
_MIN_MARGIN = 20
# A narrow subject is widened to this share of its longer side.
_MIN_ASPECT = 0.55
# A grid on the disk is downsampled to this many cells along its longer side.
_MAX_SAMPLES = 1000


class Fit(NamedTuple):
    """A grid of width x height cells, shown as columns x rows pixels."""

    width: int
    height: int
    columns: int
    rows: int

    def centres(self, xs: Any, ys: Any) -> tuple[Array, Array]:
        """Where the centres of cells are, in pixels from the corner."""
        across, down = self.columns / self.width, self.rows / self.height
        return np.add(xs, 0.5) * across, np.add(ys, 0.5) * down

    def sample(self, grid: Array) -> Array:
        """Every nth row and column of a huge grid, or all of a smaller one."""
        height, width = grid.shape
        return grid[:: ceil_divide(height, _MAX_AVERAGED), :: ceil_divide(width, _MAX_AVERAGED)]

    def mean(self, grid: Array) -> Array:
        """Reduce a grid to at most a value a pixel: the mean of its finite cells, or NaN."""
        values = np.ma.filled(self.sample(grid).astype(np.float64), np.nan)
        known = np.isfinite(values)
        # This bound is far beyond any real figure, and keeps sums and squares finite.
        np.clip(values, -1e100, 1e100, out=values)
        values[~known] = 0
        counts = self._reduce(np.add, known.astype(np.int32))
        means: Array = np.divide(
            self._reduce(np.add, values),
            counts,
            out=np.full(counts.shape, np.nan),
            where=counts > 0,
        )
        return means

    def max(self, grid: Array) -> Array:
        """Like `mean`, but the largest of all cells, so that no thin line is lost."""
        return self._reduce(np.maximum, grid)

    def middles(self, grid: Array) -> list[Array]:
        """The row and the column, in cells, at the middle of each value of `mean`."""
        middles = []
        for cells, count, pixels in zip(
            grid.shape, self.sample(grid).shape, (self.rows, self.columns), strict=True
        ):
            edges = np.append(_spread(count, min(count, pixels)), count)
            middles.append((edges[1:] + edges[:-1]) / 2 * cells / count)
        return middles

    def enlarge(self, reduced: Array) -> Array:
        """Repeat values, so that each pixel has one."""
        rows = _spread(reduced.shape[0], self.rows)
        columns = _spread(reduced.shape[1], self.columns)
        return reduced[rows][:, columns]

    def _reduce(self, operation: np.ufunc, grid: Array) -> Array:
        for axis, pixels in ((1, self.columns), (0, self.rows)):
            if grid.shape[axis] > pixels:
                grid = operation.reduceat(grid, _spread(grid.shape[axis], pixels), axis, grid.dtype)
        return grid


def _spread(count: int, pixels: int) -> Array:
    return np.arange(pixels) * count // pixels


def fit_picture(width: int, height: int, longest: int, aspect: float = 1) -> Fit:
    """At least `longest` pixels on the longer side, and a whole number for each enlarged cell."""
    aspect = min(max(aspect, 1 / 4), 4)
    scale = longest / max(width, height * aspect)

    def pixels(cells: int, scale: float) -> int:
        return cells * math.ceil(scale - 1e-9) if scale > 0.7 else math.ceil(cells * scale * 1.4)

    if abs(aspect - 1) < 0.05:
        return Fit(width, height, pixels(width, scale), pixels(height, scale))
    return Fit(width, height, math.ceil(width * scale), math.ceil(height * scale * aspect))


def fit_within(width: int, height: int, columns: int, rows: int, aspect: float) -> Fit:
    """As large as fits, up to 4 columns a cell."""
    scale = min(columns / width, rows / (height * aspect), 4)
    if scale >= 2:
        scale = scale // 2 * 2
    elif scale >= 1 and abs(aspect - 1) < 0.05:
        scale = 1
    return Fit(width, height, max(1, round(width * scale)), max(1, round(height * scale * aspect)))


def _surroundings(subject: Window, whole: Window) -> Window:
    """The window to show around a subject. It is the whole grid unless cropping saves half."""
    longer = max(subject.shape)
    dx = max(0, round(_MIN_ASPECT * longer) - subject.width) // 2
    dy = max(0, round(_MIN_ASPECT * longer) - subject.height) // 2
    widened = Window(
        subject.left - dx, subject.top - dy, subject.width + 2 * dx, subject.height + 2 * dy
    )
    margin = max(_MIN_MARGIN, round(_MARGIN_SHARE * longer))
    window = widened.grown(margin).overlap(whole) or whole
    return window if max(whole.shape) > _SMALL_SIDE and 2 * window.size < whole.size else whole


def _window_around(xs: Any, ys: Any) -> Window:
    return Window(int(np.min(xs)), int(np.min(ys)), int(np.ptp(xs)) + 1, int(np.ptp(ys)) + 1)


class View(NamedTuple):
    """The window of a grid that a map shows, with one cell for each `step` along both sides."""

    window: Window
    step: int = 1

    @classmethod
    def around(cls, whole: Window, subjects: list[Window | None], **scene: Any) -> "View":
        """The view of some windows, and of a scene's `line`, `spots` and `network`."""
        marks = [
            scene.get("line"),
            scene.get("spots"),
            scene.get("highlights"),
            *scene.get("network", ()),
        ]
        shown = [mark for mark in marks if mark and len(mark.xs)]
        windows = [*filter(None, subjects), *(_window_around(mark.xs, mark.ys) for mark in shown)]
        subject = Window.around(windows)
        window = _surroundings(subject, whole) if subject else whole
        return cls(window, ceil_divide(max(window.shape), _MAX_SAMPLES))

    def sample(self, read: Callable[[Window], dict[str, Array]], side: int) -> dict[str, Array]:
        """Downsample layers that `read` gives in squares of about `side`. Thin lines stay."""
        step = self.step
        shape = [ceil_divide(length, step) for length in self.window.shape]
        layers: dict[str, Array] = {}
        touched: dict[str, Array] = defaultdict(lambda: np.empty(shape, bool))
        for piece in self.window.squares(max(side // step, 1) * step):
            left, top = (offset // step for offset in piece.within(self.window)[:2])
            rows, columns = (range(0, length, step) for length in piece.shape)
            place = Window(left, top, len(columns), len(rows)).slices
            report(top, shape[0])
            for name, values in read(piece).items():
                if name not in layers:
                    layers[name] = np.empty(shape, bool if values.dtype == bool else np.float64)
                layers[name][place] = values[::step, ::step]
                if values.dtype == bool:
                    touched[name][place] = np.maximum.reduceat(
                        np.maximum.reduceat(values, rows), columns, 1
                    )
        return layers | {name: mask for name, mask in touched.items() if mask.mean() < SPARSE_SHARE}

    def place(self, scene: Map) -> Map:
        """Move a scene's frame and marks into this view. Its layers must be cropped already."""
        left, top, _, _ = self.window
        step = self.step
        land = scene.landscape

        def moved(mark: Any) -> Any:
            if mark and mark.xs.dtype.kind == "f":
                xs, ys = (mark.xs + 0.5 - left) / step - 0.5, (mark.ys + 0.5 - top) / step - 0.5
                return mark._replace(xs=xs, ys=ys)
            return mark and mark._replace(xs=(mark.xs - left) // step, ys=(mark.ys - top) // step)

        def shown(layer: LineLayer) -> LineLayer:
            rows = (layer.rows + 0.5 - np.tile([left, top], 2)) / step - 0.5
            is_before = np.maximum(rows[:, :2], rows[:, 2:]) < -1
            is_after = np.minimum(rows[:, :2], rows[:, 2:]) > np.divide(self.window[2:], step)
            return layer._replace(rows=rows[~(is_before | is_after).any(axis=1)])

        return scene._replace(
            landscape=land._replace(
                frame=land.frame.moved(left, top, step),
                cell_width=land.cell_width * step,
                cell_height=land.cell_height * step,
                lines=[layer for layer in map(shown, land.lines) if len(layer.rows)],
            ),
            line=moved(scene.line),
            spots=moved(scene.spots),
            highlights=moved(scene.highlights),
            labels=moved(scene.labels),
            network=list(map(moved, scene.network)),
        )


def cropped(scene: Map) -> Map:
    land = scene.landscape
    subjects: list[Window | None] = []
    whole = Window(0, 0, *land.blocked.shape[::-1])
    if scene.costs is not None and scene.line is None:
        subjects.append(Window.around_mask(np.isfinite(scene.costs.values)))
    if scene.corridor is not None:
        subjects.append(
            Window.around_mask(scene.corridor <= scene.corridor.min() * WIDEST_CORRIDOR)
        )
    window = View.around(whole, subjects, **scene._asdict()).window
    if window == whole:
        return scene

    def cut(layer: Any) -> Any:
        return None if layer is None else layer[window.slices]

    names = ("blocked", "heights", "surface", "letters", "no_data", "water")
    return View(window).place(
        scene._replace(
            landscape=land._replace(**{name: cut(getattr(land, name)) for name in names}),
            costs=scene.costs and scene.costs._replace(values=cut(scene.costs.values)),
            corridor=cut(scene.corridor),
        )
    )
