"""Caves, hills and ground as text for a terminal."""

import io
import os
import shutil
import sys
from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple, TextIO

import numpy as np

from gridwalk.arrays import Array
from gridwalk.geo.window import ceil_divide
from gridwalk.geometry import TILES
from gridwalk.pictures import colours
from gridwalk.pictures.colours import Scale, scale_over
from gridwalk.pictures.framing import Fit, cropped, fit_within
from gridwalk.pictures.lines import pixels_on
from gridwalk.pictures.paint import paint_costs, paint_landscape, paint_light, scale_of_costs
from gridwalk.pictures.scenes import STEPS, Light, Map, lit_sides

# Arrows are in the order of STEPS. Beams are in the order none, horizontal, vertical, both.
_ARROWS, _ASCII_ARROWS = "→←↓↑", "><v^"
_BEAMS, _ASCII_BEAMS = "·─│┼", ".=:+"
_HEAVY_SPLITTERS = {"|": "┃", "-": "━"}
_SHADES, _ASCII_SHADES = " ░▒▓", " .:-=+%"
_UPPER_HALF = "▀"
# This many lines are left for the text beneath a picture.
_SPARE_LINES = 7


class Screen(NamedTuple):
    columns: int
    lines: int
    colour: bool
    unicode: bool

    @classmethod
    def of(cls, stream: TextIO) -> "Screen":
        wants_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        glyphs = _ARROWS + _BEAMS + _SHADES + _UPPER_HALF + "".join(_HEAVY_SPLITTERS.values())
        encoding = getattr(stream, "encoding", None) or "ascii"
        unicode = b"?" not in glyphs.encode(encoding, "replace")
        columns, lines = shutil.get_terminal_size((80, 47))
        return cls(columns, lines, stream.isatty() and wants_colour, unicode)


_PLAIN = Screen(sys.maxsize, sys.maxsize, colour=False, unicode=True)


class _Glyph(NamedTuple):
    text: str
    ink: colours.Colour | None = None
    paper: colours.Colour | None = None


def _render(screen: Screen, rows: Iterable[Iterable[_Glyph]]) -> str:
    if not screen.colour:
        return "\n".join("".join(glyph.text for glyph in row).rstrip() for row in rows)
    from rich.console import Console
    from rich.style import Style
    from rich.text import Text

    text = Text()
    for row in rows:
        for pair, run in groupby(row, lambda glyph: glyph[1:]):
            ink, paper = (colour and "#{:02x}{:02x}{:02x}".format(*colour) for colour in pair)
            text.append("".join(glyph.text for glyph in run), Style(color=ink, bgcolor=paper))
        text.append("\n")
    console = Console(file=io.StringIO(), force_terminal=True)
    with console.capture() as capture:
        console.print(text[:-1], end="", soft_wrap=True)
    return capture.get()


def cave_text(screen: Screen, light: Light) -> str:
    height, width = light.tiles.shape
    if width > screen.columns:
        fit = _fit(screen, width, height, 1)
        level = 0.3 * fit.enlarge(fit.max(light.headings) > 0)
        level = level + 0.7 * fit.enlarge(fit.mean(fit.sample(light.headings) > 0))
        canvas = _Canvas(screen, fit, paint_light(light, fit), level)
        if light.start is not None:
            canvas.mark(*light.start.point, "S", colours.ROUTE)
        return _render(screen, canvas.rows())
    return _render(screen, _cave_rows(screen, light, wide=2 * width <= screen.columns))


def plain_cave(light: Light) -> str:
    return _render(_PLAIN, _cave_rows(_PLAIN, light, wide=False))


def _cave_rows(screen: Screen, light: Light, wide: bool) -> list[list[_Glyph]]:
    glyphs = [_tile_glyphs(screen, tile, bits, wide) for tile in TILES for bits in range(16)]
    rows = [[glyphs[code] for code in row] for row in (light.tiles * 16 + light.headings).tolist()]
    if light.start is not None and light.tiles[light.start.point.yx] == 0:
        (x, y), heading = light.start
        arrow = _arrow(screen, heading.dx, heading.dy)
        rows[y][x] = [_Glyph(arrow, colours.BEAM, colours.ROCK), *rows[y][x][1:]]
    return [[glyph for tile in row for glyph in tile] for row in rows]


def _tile_glyphs(screen: Screen, tile: str, headings: int, wide: bool) -> list[_Glyph]:
    """The characters for a tile. With `wide` there are two, which makes the tile look square."""
    beams = _BEAMS if screen.unicode else _ASCII_BEAMS
    if tile == ".":
        kind = bool(headings & 3) + 2 * bool(headings & 12)
        first = _Glyph(beams[kind], colours.BEAM if kind else colours.WALL, colours.ROCK)
    elif tile in _HEAVY_SPLITTERS:
        first = _Glyph(
            _HEAVY_SPLITTERS[tile] if screen.unicode else tile, colours.SPLITTER, colours.ROCK
        )
    else:
        first = _Glyph(tile, colours.MIRROR, colours.ROCK)
    gap = beams[1] if (1, 0) in lit_sides(tile, headings) else " "
    return [first, _Glyph(gap, colours.BEAM, colours.ROCK)][: 2 if wide else 1]


def _arrow(screen: Screen, dx: int, dy: int) -> str:
    return (_ARROWS if screen.unicode else _ASCII_ARROWS)[STEPS.index((dx, dy))]


def hill_text(screen: Screen, scene: Map) -> str:
    """The hill's letters, with an arrow on each cell of the route."""
    landscape, line = scene.landscape, scene.line
    assert landscape.heights is not None and landscape.letters is not None and line is not None
    width = landscape.heights.shape[1]
    if width > screen.columns:
        return map_text(screen, scene)
    gap = " " if 2 * width <= screen.columns else ""
    tints = _as_colours(colours.ramp(colours.LAND, np.arange(26) / 25))
    # Without colour or arrows of their own, "v" would be lost among the letters.
    letters = "abcdefghijklmnopqrstuvwxyz" if screen.colour or screen.unicode else "." * 26
    glyphs = [
        _Glyph(letter + gap, colours.WALL, tint)
        for letter, tint in zip(letters, tints, strict=True)
    ]
    rows = [[glyphs[level] for level in row] for row in landscape.heights.astype(int).tolist()]
    for y, x in np.argwhere(landscape.letters == "E"):
        rows[y][x] = rows[y][x]._replace(text="E" + gap)
    for x, y, dx, dy in zip(line.xs, line.ys, np.diff(line.xs), np.diff(line.ys), strict=False):
        rows[y][x] = _Glyph(_arrow(screen, dx, dy) + gap, colours.PAPER, colours.ROUTE)
    rows[line.ys[0]][line.xs[0]] = rows[line.ys[0]][line.xs[0]]._replace(paper=colours.START)
    end = "E" if landscape.letters[line.ys[-1], line.xs[-1]] == "E" else "G"
    rows[line.ys[-1]][line.xs[-1]] = _Glyph(end + gap, colours.PAPER, colours.GOAL)
    return _render(screen, rows)


def plain_map(scene: Map) -> str:
    """The whole map with one character for each cell, and no colour."""
    land, _, line, costs, spots, *_ = scene
    if land.letters is not None:
        cells = _one_character_each(land.letters)
    else:
        ground = land.heights if land.surface is None else land.surface
        values = np.ma.filled((land.blocked if ground is None else ground).astype(float), np.nan)
        cells = _shades(_PLAIN, scale_over(values, "", colours.LAND).shares(values))
    if costs is not None:
        shares = scale_of_costs(costs, costs.values).shares(costs.values)
        rest = " " if land.letters is None else cells
        cells = np.where(costs.values < np.inf, _shades(_PLAIN, _above_blank(shares)), rest)
    is_wall = land.blocked
    if land.letters is not None:
        # A wall keeps its own character, unless that also stands for open ground.
        is_wall = is_wall & np.isin(land.letters, land.letters[~is_wall])
    cells[is_wall] = "#"
    if spots is not None and len(spots.xs) <= cells.shape[1]:
        cells[spots.ys, spots.xs] = "S"
    if line is not None:
        steps = list(zip(np.diff(line.xs), np.diff(line.ys), strict=True))
        is_hill = land.heights is not None and land.letters is not None and "E" in land.letters
        if is_hill and set(steps) <= set(STEPS):
            end = "E" if cells[line.ys[-1], line.xs[-1]] == "E" else "G"
            cells[line.ys, line.xs] = [*(_arrow(_PLAIN, *step) for step in steps), end]
        else:
            cells[line.ys, line.xs] = "*"
            cells[line.ys[-1], line.xs[-1]] = "G"
            cells[line.ys[0], line.xs[0]] = "S"
    return "\n".join(map("".join, cells.tolist()))


def _one_character_each(tiles: Array) -> Array:
    """Tiles as printable characters. A longer number, or a control character, becomes "?"."""
    distinct, numbers = np.unique(tiles, return_inverse=True)
    texts = map(str, distinct.tolist())
    shown = [text if len(text) == 1 and text.isprintable() else "?" for text in texts]
    characters: Array = np.array(shown)[numbers]
    return characters


def _above_blank(shares: Array) -> Array:
    """The levels for costs. They leave the lightest shade to the cells that are out of reach."""
    return 0.26 + 0.74 * shares


def _shades(screen: Screen, level: Array) -> Array:
    """A character for each level from 0 to 1. NaN counts as 0."""
    shades = np.array(list(_SHADES if screen.unicode else _ASCII_SHADES))
    indices = (np.nan_to_num(level) * len(shades)).astype(int).clip(0, len(shades) - 1)
    characters: Array = shades[indices]
    return characters


def map_text(screen: Screen, scene: Map) -> str:
    landscape, _, line, costs, spots, *_ = cropped(scene)
    height, width = landscape.blocked.shape
    fit = _fit(screen, width, height, landscape.cell_height / landscape.cell_width)
    painted = paint_landscape(landscape, fit)
    colour, level = painted.colour, painted.level
    legend = []
    if costs is not None:
        layer = paint_costs(costs, painted, fit)
        colour, level = layer.colour, np.nan_to_num(_above_blank(layer.share))
        legend = [_legend(screen, layer.scale)]
    canvas = _Canvas(screen, fit, colour, level)
    canvas.letters[np.maximum(painted.walls, painted.water) >= 0.5**0.6] = "#"
    for lines in landscape.lines:
        is_on = pixels_on(lines.rows, fit)
        canvas.colour[is_on] = colours.LINES[lines.kind]
        if lines.kind in ("water", "barrier"):
            canvas.letters[is_on] = "#"
    if spots is not None and len(spots.xs) <= fit.columns:
        canvas.mark(spots.xs, spots.ys, "S", colours.ROUTE)
    if line is not None:
        canvas.mark(line.xs, line.ys, "*", colours.ROUTE)
        canvas.mark(line.xs[-1], line.ys[-1], "G", colours.GOAL)
        canvas.mark(line.xs[0], line.ys[0], "S", colours.START)
    return _render(screen, [*canvas.rows(), *legend])


def _legend(screen: Screen, scale: Scale) -> list[_Glyph]:
    shares = np.linspace(0, 1, 12)[np.newaxis]
    flat = screen._replace(unicode=screen.unicode and not screen.colour)
    bar = _Canvas(flat, Fit(12, 1, 12, 1), colours.ramp(colours.COST, shares), _above_blank(shares))
    end = f" {scale.high / scale.factor:,.4g} {scale.label()}"
    return [_Glyph("0 "), *bar.rows()[0], _Glyph(end)]


def _fit(screen: Screen, width: int, height: int, aspect: float) -> Fit:
    """A character is twice as high as it is wide, and holds two pixels where it can."""
    lines = max(screen.lines - _SPARE_LINES, 12)
    if screen.colour and screen.unicode:
        return fit_within(width, height, screen.columns, 2 * lines, aspect)
    return fit_within(width, height, screen.columns, lines, aspect / 2)


def _as_colours(values: Array) -> list[colours.Colour]:
    return [(red, green, blue) for red, green, blue in colours.as_bytes(values).tolist()]


class _Canvas:
    """Pixels, each with a colour, and with a letter for screens that have no colours."""

    def __init__(self, screen: Screen, fit: Fit, colour: Array, level: Array) -> None:
        self.screen = screen
        self.fit = fit
        self.colour = colour
        self.letters = _shades(screen, level)

    def mark(self, xs: Any, ys: Any, letter: str, colour: colours.Colour) -> None:
        width, height, columns, rows = self.fit
        xs, ys = (np.rint(part).astype(np.intp).clip(0) for part in (xs, ys))
        for down in range(ceil_divide(rows, height)):
            for across in range(ceil_divide(columns, width)):
                y = np.minimum(np.multiply(ys, rows) // height + down, rows - 1)
                x = np.minimum(np.multiply(xs, columns) // width + across, columns - 1)
                self.letters[y, x], self.colour[y, x] = letter, colour

    def rows(self) -> list[list[_Glyph]]:
        if not self.screen.colour:
            return [list(map(_Glyph, row)) for row in self.letters.tolist()]
        pixels = [_as_colours(row) for row in self.colour]
        if not self.screen.unicode:
            return [[_Glyph(" ", None, colour) for colour in row] for row in pixels]
        lower: list[Any] = [*pixels[1::2], [None] * self.fit.columns]
        return [
            [_Glyph(_UPPER_HALF, *pair) for pair in zip(top, bottom, strict=True)]
            for top, bottom in zip(pixels[::2], lower, strict=False)
        ]
