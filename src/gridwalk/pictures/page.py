"""The page around a picture: its title, a colour scale or a profile beneath, and the file."""

import io
from collections.abc import Iterable
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gridwalk.arrays import Array, Bytes
from gridwalk.pictures import colours
from gridwalk.pictures.scales import Scale, make_scale
from gridwalk.pictures.scenes import Profile

MARGIN, TOP = 20, 52
SCALE_HEIGHT, PROFILE_HEIGHT = 56, 150
_NARROWEST = 480
# Shapes are drawn this much larger and then reduced, which smooths their edges.
OVERSAMPLE = 3


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


class Page:
    """A white page with room for a picture, and for `below` pixels beneath it."""

    def __init__(self, columns: int, rows: int, title: str, below: int = 0) -> None:
        self.inner = max(columns, _NARROWEST)
        self.left, self.bottom = MARGIN + (self.inner - columns) // 2, TOP + rows
        size = self.inner + 2 * MARGIN, self.bottom + below + MARGIN
        self.image = Image.new("RGB", size, colours.PAPER)
        self._pen = ImageDraw.Draw(self.image)
        fitting = (size for size in range(19, 9, -1) if _font(size).getlength(title) <= self.inner)
        self._write(MARGIN, TOP / 2 + 2, title, "lm", next(fitting, 9))

    def _write(self, x: float, y: float, text: str, anchor: str, size: int = 13) -> None:
        self._pen.text((x, y), text, colours.INK, _font(size), anchor)

    def showing(self, picture: Bytes, *overlays: Image.Image) -> Image.Image:
        """A copy of the page with the picture on it. Overlays are centred on the picture."""
        page = self.image.copy()
        page.paste(Image.fromarray(picture), (self.left, TOP))
        for overlay in overlays:
            border = (overlay.width - picture.shape[1]) // 2
            page.paste(overlay, (self.left - border, TOP - border), overlay)
        return page

    def add_scale(self, scale: Scale, stops: tuple[colours.Colour, ...]) -> None:
        label = scale.label()
        length = self.inner - round(_font(13).getlength(label)) - 24
        top = self.bottom + 20
        bar = colours.as_bytes(colours.ramp(stops, np.linspace(0, 1, length)))
        self.image.paste(Image.fromarray(np.tile(bar, (14, 1, 1))), (MARGIN, top))
        self._write(MARGIN + self.inner, top + 7, label, "rm")
        for share, text in scale.ticks(12 if scale.high / scale.factor < 1e5 else 4):
            x = MARGIN + round(share * (length - 1))
            self._pen.line((x, top, x, top + 13), colours.PAPER)
            self._pen.line((x, top + 14, x, top + 18), colours.INK)
            self._write(x, top + 22, text, "mt")

    def add_profile(self, profile: Profile) -> None:
        heights = profile.heights.astype(np.float64).clip(-1e100, 1e100)
        spare = 0.08 * np.ptp(heights) or 1
        up = make_scale(heights.min() - spare, heights.max() + spare, "")
        along = make_scale(0, min(profile.distances[-1], 1e100), "m")
        labels = [(share, f"{text} m") for share, text in up.ticks(4)]
        left = MARGIN + 8 + round(max((_font(13).getlength(text) for _, text in labels), default=0))
        top, width, height = self.bottom + 22, MARGIN + self.inner - left, PROFILE_HEIGHT - 44

        across = np.linspace(0, width, width)
        rise = np.interp(across / width * along.high, profile.distances, heights) - up.low
        curve = np.stack([across, height * (1 - rise / (up.high - up.low))], axis=1)
        for share, text in labels:
            y = top + round(height * (1 - share))
            self._pen.line((left, y, left + width, y), colours.FAINT)
            self._write(left - 8, y, text, "rm")
        sketch = Overlay(width, height)
        sketch.area([(0, height), *map(tuple, curve), (width, height)], colours.PROFILE)
        sketch.line(curve, colours.ROUTE, 2)
        sketch.ends(curve[0], curve[-1], 4.5)
        drawn = sketch.finish()
        self._pen.line((left, top + height, left + width, top + height), colours.INK)
        self.image.paste(drawn, (left - Overlay.BORDER, top - Overlay.BORDER), drawn)
        for share, text in along.ticks(6):
            x = left + round(share * width)
            self._pen.line((x, top + height, x, top + height + 4), colours.INK)
            self._write(x, top + height + 8, f"{text} {along.unit}", "rt" if share > 0.98 else "mt")


class Overlay:
    """Smooth marks over a picture, in its pixels. They may reach a little beyond its edge."""

    BORDER = 14

    def __init__(self, columns: int, rows: int) -> None:
        size = [(side + 2 * self.BORDER) * OVERSAMPLE for side in (columns, rows)]
        self._image = Image.new("RGBA", (size[0], size[1]))
        self._pen = ImageDraw.Draw(self._image)

    def _scaled(self, points: object) -> list[float]:
        scaled = (np.asarray(points, float) + self.BORDER) * OVERSAMPLE
        flat: list[float] = scaled.ravel().tolist()
        return flat

    def line(self, points: Array, colour: colours.Colour, width: float) -> None:
        if len(points) > 1:
            self._pen.line(self._scaled(points), colour, round(width * OVERSAMPLE), "curve")

    def area(self, points: object, colour: colours.Colour) -> None:
        self._pen.polygon(self._scaled(points), colour)

    def mark(self, centre: Array, radius: float, colour: colours.Colour, round_: bool) -> None:
        shape = self._pen.ellipse if round_ else self._pen.rectangle
        shape(self._scaled([centre - radius * 1.3, centre + radius * 1.3]), colours.PAPER)
        shape(self._scaled([centre - radius, centre + radius]), colour)

    def ends(self, start: Array, goal: Array, radius: float) -> None:
        """A disc where a route starts, and a square where it ends."""
        self.mark(goal, radius * 0.9, colours.GOAL, False)
        self.mark(start, radius, colours.START, True)

    def finish(self) -> Image.Image:
        return self._image.reduce(OVERSAMPLE)


def as_png(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def as_gif(frames: Iterable[Image.Image], count: int, samples: list[Image.Image]) -> bytes:
    """An animation of `count` frames, in the colours of `samples`. The last frame stays a while."""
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
        # A clock along the edge. It also keeps equal frames from being merged.
        clock = (0, frame.height - 3, frame.width * number // count - 1, frame.height)
        ImageDraw.Draw(frame).rectangle(clock, colours.START)
        images.append(frame.quantize(palette=palette, dither=Image.Dither.NONE))
    durations = [70] * (count - 1) + [2500]
    file = io.BytesIO()
    images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
    return file.getvalue()
