"""Stills and animations of light in a cave."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from matplotlib.patches import Polygon
from PIL import Image, ImageDraw

from gridwalk.arrays import Bytes
from gridwalk.geometry import TILES
from gridwalk.pictures import colours
from gridwalk.pictures.colours import Scale, make_scale
from gridwalk.pictures.framing import ANIMATED_PIXELS, STILL_PIXELS, Fit, fit_picture
from gridwalk.pictures.page import PAPER, SCALE, Page, as_gif, as_png, ready_to_draw
from gridwalk.pictures.paint import paint_light
from gridwalk.pictures.scenes import SPREAD_FRAMES, Light, lit_sides

# The border around the tiles, which holds the entries.
RIM = 22
_BAND = 12
_SMALLEST_DRAWN_TILE = 4
_DEVICES = {"/": (1, -1), "\\": (1, 1), "|": (0, 1), "-": (1, 0)}


@lru_cache(maxsize=2)
def _sprites(size: int) -> Bytes:
    """A drawing of every tile under every light, at tile * 16 + headings."""
    return np.array([_sprite(tile, headings, size) for tile in TILES for headings in range(16)])


def _sprite(tile: str, headings: int, size: int) -> Bytes:
    fine = size * max(1, min(8, 512 // size))
    image = Image.new("RGB", (fine, fine), colours.GLOW if headings else colours.ROCK)
    pen = ImageDraw.Draw(image)
    # A whole number of pixels, with as many on each side, keeps the beam sharp.
    thickness = max(1, size // 10)
    thickness += (size - thickness) % 2 if size > 8 else 0
    near = (size - thickness) // 2 * fine // size
    far = near + thickness * fine // size - 1
    spans = {-1: (0, far), 0: (near, far), 1: (near, fine)}
    for dx, dy in lit_sides(tile, headings):
        pen.rectangle((spans[dx][0], spans[dy][0], spans[dx][1], spans[dy][1]), colours.BEAM)
    if tile in _DEVICES:
        middle, step = (near + far) / 2, np.array(_DEVICES[tile])
        reach = step * fine * (0.36 if step.all() else 0.42)
        colour = colours.MIRROR if step.all() else colours.SPLITTER
        width = round(fine * max(0.11 if step.all() else 0.17, 1.3 / size))
        pen.line([*(middle - reach), *(middle + reach)], colour, width)
    return np.asarray(image.reduce(fine // size))


def _tiles(light: Light, fit: Fit) -> Bytes:
    size = fit.columns // fit.width
    if size < _SMALLEST_DRAWN_TILE:
        return colours.as_bytes(paint_light(light, fit))
    drawn: Bytes = _sprites(size)[light.tiles * 16 + light.headings]
    return drawn.swapaxes(1, 2).reshape(fit.rows, fit.columns, 3)


def _count_scale(light: Light) -> Scale | None:
    counts = light.entry_counts
    return None if counts is None else make_scale(0, max(counts), "tiles")


def _rim(light: Light, fit: Fit) -> Bytes:
    """The border, with each entry in the colour of its count."""
    picture = np.full((fit.rows + 2 * RIM, fit.columns + 2 * RIM, 3), colours.ROCK, np.uint8)
    picture[RIM - 1 : 1 - RIM, RIM - 1 : 1 - RIM] = colours.WALL
    if (scale := _count_scale(light)) is not None:
        shares = np.asarray(light.entry_counts) / scale.high
        sides = np.split(shares, np.cumsum([fit.height, fit.height, fit.width]))
        bands = [slice(RIM - 4 - _BAND, RIM - 4), slice(4 - RIM, 4 + _BAND - RIM)] * 2
        for number, (side, band) in enumerate(zip(sides, bands, strict=True)):
            across = picture.swapaxes(0, 1) if number < 2 else picture
            strip = Fit(len(side), 1, across.shape[1] - 2 * RIM, 1)
            shown = strip.enlarge(strip.max(side[np.newaxis]))
            across[band, RIM:-RIM] = colours.as_bytes(colours.ramp(colours.COUNT, shown))
    return picture


def _arrow(light: Light, fit: Fit) -> Polygon:
    """An arrowhead on the side of the first tile through which the beam comes."""
    assert light.start is not None
    point, heading = light.start
    ahead, aside = np.array([heading.dx, heading.dy]), np.array([heading.dy, heading.dx])
    tip = np.array(fit.centres(*point)) + RIM - ahead * (fit.columns / fit.width / 2 + 1)
    corners = [tip, tip - 17 * ahead + 10 * aside, tip - 17 * ahead - 10 * aside]
    return Polygon(
        corners,
        facecolor=colours.as_floats(colours.ROUTE),
        edgecolor=PAPER,
        linewidth=1.6,
        clip_on=False,
    )


class _Stage:
    """A cave's page, on which only the tiles change from frame to frame."""

    def __init__(self, light: Light, title: str, longest: int) -> None:
        height, width = light.tiles.shape
        self.fit = fit = fit_picture(width, height, longest)
        self.rim = _rim(light, fit)
        scale = _count_scale(light)
        rows, columns, _ = self.rim.shape
        self.page = Page(columns, rows, title, SCALE if scale else 0)
        self.page.ax.set_axis_off()
        self.image = self.page.ax.imshow(
            self.rim,
            extent=(0, columns, rows, 0),
            origin="upper",
            aspect="auto",
            interpolation="nearest",
        )
        if light.start is not None:
            self.page.ax.add_patch(_arrow(light, fit))
        if scale is not None:
            self.page.add_scale(scale._replace(stops=colours.COUNT))

    def showing(self, light: Light) -> Image.Image:
        self.rim[RIM:-RIM, RIM:-RIM] = _tiles(light, self.fit)
        self.image.set_data(self.rim)
        return self.page.image()


@ready_to_draw()
def still(light: Light, title: str) -> bytes:
    return as_png(_Stage(light, title, STILL_PIXELS).showing(light))


@ready_to_draw()
def animation(light: Light, stages: Iterator[Bytes], title: str) -> bytes:
    stage = _Stage(light, title, ANIMATED_PIXELS)
    dark = light._replace(headings=np.zeros_like(light.headings))
    frames = (stage.showing(light._replace(headings=headings)) for headings in stages)
    return as_gif(frames, SPREAD_FRAMES, [stage.showing(dark), stage.showing(light)])
