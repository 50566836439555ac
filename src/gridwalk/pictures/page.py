"""The page around a picture: a matplotlib figure that is laid out in pixels, and its file."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from matplotlib import colors, rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from gridwalk.arrays import Array
from gridwalk.locks import ProcessLock
from gridwalk.pictures import colours
from gridwalk.pictures.colours import Scale, as_floats, make_scale
from gridwalk.pictures.scenes import Profile

LEFT, RIGHT, TOP, BOTTOM = 56, 28, 54, 14
# These are the heights, in pixels, of the rows that may follow a picture.
TICKS, LEGEND, SCALE, PROFILE = 26, 28, 54, 156
# At this resolution a point is a pixel.
_DPI = 72
_NARROWEST = 480
_BLAS_BUFFER_BYTES = 40 << 20
INK, PAPER = as_floats(colours.INK), as_floats(colours.PAPER)
# Names are the user's text, in which a dollar sign begins no formula.
TEXT: dict[str, Any] = {"color": INK, "fontsize": 12, "parse_math": False, "usetex": False}
_LEGEND_STYLE: dict[str, Any] = {
    "frameon": False,
    "borderpad": 0,
    "borderaxespad": 0,
    "handlelength": 1.3,
    "handletextpad": 0.5,
    "columnspacing": 1.4,
    "fontsize": 12,
    "labelcolor": INK,
}
# Matplotlib's settings are global, so only one thread at a time may change and restore them.
_SETTINGS_LOCK = ProcessLock()


@contextmanager
def ready_to_draw() -> Iterator[None]:
    """Ignore the user's `text.usetex`, since TeX may be missing and would run names as code."""
    _reserve_blas_buffer()
    with _SETTINGS_LOCK(), rc_context({"text.usetex": False, "text.parse_math": False}):
        yield


@cache
def _reserve_blas_buffer() -> None:
    """OpenBLAS ends the process if it cannot get its buffer, which Matplotlib's first matrix needs.

    Asking for the room beforehand turns that into a MemoryError.
    """
    np.empty(_BLAS_BUFFER_BYTES, np.uint8)
    np.linalg.inv(np.eye(3))


def keys_a_row(columns: int, labels: Sequence[str]) -> int:
    """How many keys of a legend fit beside each other, and beside the note, under a picture."""
    room = max(columns, _NARROWEST) - 90
    widths = np.cumsum(sorted((42 + 6.6 * len(label) for label in labels), reverse=True))
    return max(int(np.count_nonzero(widths <= room)), 1)


class Page:
    """A white page with axes of exactly `columns` x `rows` pixels, and room for `below` more."""

    def __init__(self, columns: int, rows: int, title: str, below: int = 0) -> None:
        self._inner = max(columns, _NARROWEST)
        self._width = LEFT + self._inner + RIGHT
        self._height = TOP + rows + below + BOTTOM
        self._used = TOP + rows
        # The size is rounded down to pixels, so a tiny amount is added.
        size = (self._width + 1e-6) / _DPI, (self._height + 1e-6) / _DPI
        self.figure = Figure(size, _DPI, facecolor=PAPER)
        self.figure.set_layout_engine("none")
        self._canvas: Any = FigureCanvasAgg(self.figure)
        self._background: Any = None
        self.ax = self._axes(LEFT + (self._inner - columns) // 2, TOP, columns, rows)
        heading = self._write(LEFT, TOP / 2 + 2, title, fontsize=17)
        heading.set_fontsize(
            max(8, min(17, 17 * self._inner / max(heading.get_window_extent().width, 1)))
        )

    def _axes(self, left: float, top: float, width: float, height: float) -> Axes:
        box = (
            left / self._width,
            1 - (top + height) / self._height,
            width / self._width,
            height / self._height,
        )
        ax = self.figure.add_axes(box, facecolor=PAPER)
        ax.tick_params(colors=INK, labelsize=11, length=4, pad=3)
        return ax

    def _write(self, x: float, y: float, text: str, **style: Any) -> Any:
        return self.figure.text(
            x / self._width, 1 - y / self._height, text, va="center", **TEXT | style
        )

    def skip(self, height: int) -> None:
        self._used += height

    def add_legend(self, handles: list[Any], count: int, note: str | None) -> None:
        """Rows of `count` keys, with a note at the right end of the last."""
        for first in range(0, max(len(handles), 1), count):
            middle = self._used + LEGEND / 2 + 2
            if row := handles[first : first + count]:
                anchor = LEFT / self._width, 1 - middle / self._height
                where: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": anchor}
                self.figure.legend(handles=row, ncols=len(row), **where, **_LEGEND_STYLE)
            self.skip(LEGEND)
        if note:
            self._write(LEFT + self._inner, middle, note[:40], ha="right", fontsize=11, alpha=0.7)

    def add_scale(self, scale: Scale) -> None:
        label = self._write(LEFT + self._inner, self._used + 21, scale.label(), ha="right")
        length = self._inner - (label.get_window_extent().width + 24 if scale.label() else 0)
        add_colour_bar(
            scale, cax=self._axes(LEFT, self._used + 14, length, 14), orientation="horizontal"
        )
        self.skip(SCALE)

    def add_profile(self, profile: Profile) -> Any:
        """Returns the axes, and the positions of the route's points on them."""
        ax = self._axes(LEFT + 8, self._used + 18, self._inner - 8, PROFILE - 44)
        heights = profile.heights.astype(np.float64).clip(-1e100, 1e100)
        along = make_scale(0, min(profile.distances[-1], 1e100), profile.unit)
        distances = profile.distances.clip(max=1e100) / along.factor
        spare = max(0.08 * np.ptp(heights), 1e-6 * np.abs(heights).max()) or 1
        ax.set(
            xlim=(0, along.high / along.factor),
            ylim=(heights.min() - spare, heights.max() + spare),
            axisbelow=True,
        )
        ax.fill_between(
            distances, heights.min() - spare, heights, color=as_floats(colours.PROFILE), linewidth=0
        )
        if profile.slopes is not None:
            _mark_steep_ground(ax, distances, heights, profile.slopes)
        ax.plot(distances, heights, color=as_floats(colours.ROUTE), linewidth=2)
        ax.grid(axis="y", color=as_floats(colours.FAINT))
        ax.spines[["left", "top", "right"]].set_visible(False)
        ax.tick_params(axis="y", length=0)
        in_cells = profile.unit == "cells"
        for axis, count, unit in (ax.xaxis, 6, along.unit), (ax.yaxis, 4, "" if in_cells else "m"):
            axis.set_major_locator(ticker.MaxNLocator(count, steps=[1, 2, 5, 10], integer=in_cells))
            axis.set_major_formatter(f"{{x:,.7g}} {unit}".strip())
        self.skip(PROFILE)
        return ax, distances, heights

    def as_vector_graphic(self, suffix: str) -> bytes:
        """A PDF or SVG with no date and no random ids, so that it is the same on every run."""
        file = io.BytesIO()
        metadata = {"CreationDate" if suffix == ".pdf" else "Date": None}
        with rc_context({"svg.hashsalt": "gridwalk", "savefig.bbox": "standard"}):
            self.figure.savefig(
                file, format=suffix[1:], dpi=2 * _DPI, metadata=metadata, facecolor=PAPER
            )
        return file.getvalue()

    def image(self) -> Image.Image:
        """Render the page. After the first call, only the main axes are drawn again."""
        if self._background is None:
            self.ax.set_visible(False)
            self._canvas.draw()
            self._background = self._canvas.copy_from_bbox(self.figure.bbox)
            self.ax.set_visible(True)
        self._canvas.restore_region(self._background)
        self.figure.draw_artist(self.ax)
        return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")


def _mark_steep_ground(ax: Axes, distances: Array, heights: Array, slopes: Array) -> None:
    # Each piece gets both of its ends, so that one alone has an area.
    xs, ys = (np.repeat(values, 2)[1:-1] for values in (distances, heights))
    for least, colour in colours.STEEP.items():
        if (is_steep := np.repeat(slopes > least, 2)).any():
            style = {"color": as_floats(colour), "linewidth": 0, "label": f"over {least}°"}
            ax.fill_between(xs, ax.get_ylim()[0], ys, where=is_steep, **style)  # type: ignore[arg-type]
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, **_LEGEND_STYLE)


def ticks_of(scale: Scale) -> list[float]:
    """Round values along a linear scale, or its own levels."""
    if scale.levels:
        return list(scale.levels)
    low, high = scale.low / scale.factor, scale.high / scale.factor
    count = 10 if max(abs(low), abs(high)) < 1e5 else 4
    locator = ticker.MaxNLocator(
        count,
        steps=[1, 2, 5, 10],
        integer=scale.unit in ("steps", "tiles", "tile", "cells", "height", "routes"),
    )
    return [tick * scale.factor for tick in locator.tick_values(low, high) if low <= tick <= high]


def add_colour_bar(scale: Scale, **where: Any) -> Any:
    figure = (where.get("cax") or where["ax"]).figure
    ramp = colors.LinearSegmentedColormap.from_list("ramp", list(map(as_floats, scale.stops)))
    if scale.levels:
        count = len(scale.levels)
        first, last = scale.occurring
        bands = colors.ListedColormap(ramp(np.linspace(0, 1, count + 1))[first : last + 1])
        bar = figure.colorbar(ScalarMappable(colors.Normalize(first, last + 1), bands), **where)
        ticks: Any = range(max(first, 1), min(last + 1, count) + 1)
        bar.set_ticks(ticks, labels=[scale.texts[tick - 1] for tick in ticks], parse_math=False)
    elif scale.is_logarithmic:
        bar = figure.colorbar(
            ScalarMappable(colors.LogNorm(scale.low, scale.high), ramp), format="{x:,.7g}", **where
        )
        bar.locator = ticker.LogLocator(subs=(1, 2, 5) if scale.high < 1000 * scale.low else (1,))
        bar.minorticks_off()
    else:
        bar = figure.colorbar(
            ScalarMappable(colors.Normalize(scale.low, scale.high), ramp), **where
        )
        ticks = ticks_of(scale)
        sign = "+" if scale.stops == colours.CHANGE else ""
        texts = [f"{tick / scale.factor:{sign},.7g}" if tick else "0" for tick in ticks]
        bar.set_ticks(ticks, labels=texts)
    bar.outline.set_visible(False)
    return bar


def as_png(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


def as_gif(frames: Iterable[Image.Image], count: int, samples: list[Image.Image]) -> bytes:
    """An animation of `count` frames, in the colours of `samples`. The last frame lingers."""
    sheet = Image.fromarray(np.concatenate([np.asarray(sample) for sample in samples]))
    # One entry stays free, for the pixels that a frame leaves as they were.
    exact = [colours.PAPER, colours.INK, colours.ROUTE, colours.START, colours.GOAL, colours.BEAM]
    found = (
        sheet.quantize(254 - len(exact), Image.Quantize.MAXCOVERAGE, kmeans=1).getpalette() or []
    )
    palette = Image.new("P", (1, 1))
    palette.putpalette([*np.ravel(exact).tolist(), *found])
    images = []
    for number, frame in enumerate(frames, 1):
        # A progress bar runs along the bottom. It also keeps Pillow from merging equal frames.
        bar = (0, frame.height - 3, frame.width * number // count - 1, frame.height)
        ImageDraw.Draw(frame).rectangle(bar, colours.START)
        images.append(frame.quantize(palette=palette, dither=Image.Dither.NONE))
    durations = [70] * (count - 1) + [2500]
    file = io.BytesIO()
    images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
    return file.getvalue()
