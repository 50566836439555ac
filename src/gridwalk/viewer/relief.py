"""The ground as the page draws it: a byte for each pixel's tint, its shade and what lies on it."""

import numpy as np

from gridwalk.arrays import Array, Bytes, Mask
from gridwalk.geo.window import ceil_divide
from gridwalk.lines.segments import Segments
from gridwalk.pictures import colours
from gridwalk.pictures.colours import Scale, scale_over
from gridwalk.pictures.framing import View
from gridwalk.pictures.lines import polyline
from gridwalk.pictures.paint import hillshade, slopes_of, usual_steepness
from gridwalk.terrain.grid import MemoryGrid
from gridwalk.terrain.scenes import scene_of
from gridwalk.viewer.messages import Reply, extent_of, sampled
from gridwalk.viewer.scheduling import Cache

# What may lie on the ground. A pixel shows the last that applies, by its number counted from 1.
_OVERLAYS = {
    "no data": colours.NO_DATA,
    "blocked": colours.WALL,
    "water": colours.OPEN_WATER,
    "your barrier": colours.BARRIER,
}
# Scales are taken from an overview with about this many cells along its longer side.
_OVERVIEW_SIDE = 1000
_CELLS_AT_ONCE = 2048
# The shade of flat ground, as in raster.js. Sunlit slopes have more.
_FLAT = 200
# Letters are sent only for a view so small that they could be read.
_MOST_LETTERS = 40_000


class Relief:
    """Paints any view of one grid, on scales that do not change from view to view."""

    def __init__(self, grid: MemoryGrid, barriers: Mask | None = None) -> None:
        self._land = land = scene_of(grid).landscape
        self._letters = grid.letters
        others = [mask for mask in (land.no_data, land.water, barriers) if mask is not None]
        masks = land.no_data, land.blocked & ~np.logical_or.reduce(others), land.water, barriers
        self._overlays = {
            name: mask
            for name, mask in zip(_OVERLAYS, masks, strict=True)
            if mask is not None and mask.any()
        }
        # The page keeps north up, which mirrors a grid whose rows or columns run the other way.
        transform = grid.placement.transform
        self.cell_shape = [
            -1.0 if transform and transform.a < 0 else 1.0,
            float(land.cell_height / land.cell_width)
            * (-1 if transform and transform.e > 0 else 1),
        ]
        whole = grid.placement.whole
        overview = View(whole, ceil_divide(max(whole.shape), _OVERVIEW_SIDE))
        self._scale: Scale | None = None
        self._steepness = 1.0
        if land.heights is not None:
            self._steepness = usual_steepness(*self._slopes(overview))
            self._scale = scale_over(self._values(overview), land.height_name, colours.LAND)
        if land.surface is not None:
            stops = colours.ROUGHNESS[:: -1 if land.flat_speed else 1]
            self._scale = scale_over(self._values(overview), land.surface_name, stops)
        # Every field that is dragged over a view is shaded alike.
        self._shades: Cache[Bytes] = Cache(3)

    def picture(self, view: View) -> Reply:
        shape = sampled(self._land.blocked, view).shape
        tint, overlay = np.zeros((2, *shape), np.uint8)
        if self._scale is not None:
            tint = colours.as_bytes(255 * np.nan_to_num(self._scale.shares(self._values(view))))
        masks = view.sample(
            lambda part: {name: mask[part.slices] for name, mask in self._overlays.items()},
            _CELLS_AT_ONCE,
        )
        for number, name in enumerate(_OVERLAYS, 1):
            if name in masks:
                overlay[masks[name]] = number
        reply = {"extent": extent_of(view), "tint": tint, "overlay": overlay}
        reply["shade"] = self.shade(view)
        if self._letters is not None and view.step == 1 and view.window.size <= _MOST_LETTERS:
            reply["letters"] = sampled(self._letters, view).astype(np.uint32)
        return reply | self._lines(view) | self._legend()

    def _lines(self, view: View) -> Reply:
        """The vertices of all roads and barriers in a view, and where each layer's end."""
        layers = [
            (layer.kind, polyline(Segments(layer.rows).around(view.window).rows, view.step / 2))
            for layer in self._land.lines
        ]
        ends = np.cumsum([2 * len(points) for _, points in layers]).tolist()
        return {
            "vertices": np.concatenate(
                [np.empty((0, 2)), *(points for _, points in layers)], dtype=np.float32
            ),
            "lines": [
                {"end": end, "colour": colours.LINES[kind], "isDashed": kind == "tunnel or ferry"}
                for (kind, _), end in zip(layers, ends, strict=True)
            ],
        }

    def shade(self, view: View) -> Bytes:
        """The hillshade, in which flat ground is `_FLAT`."""
        if self._land.heights is None:
            return np.full(sampled(self._land.blocked, view).shape, _FLAT, np.uint8)

        def make() -> Bytes:
            return colours.as_bytes(_FLAT * hillshade(*self._slopes(view), self._steepness))

        return self._shades.get(view, make)

    def _legend(self) -> Reply:
        names = {"blocked": self._land.wall_name, "water": self._land.water_name}
        keys = [(names.get(name, name), _OVERLAYS[name]) for name in self._overlays]
        keys += [(layer.name, colours.LINES[layer.kind]) for layer in self._land.lines]
        scale = self._scale
        return {
            "overlays": list(_OVERLAYS.values()),
            "keys": keys if scale else [("open", colours.FLOOR), *keys],
            "ramp": scale.stops if scale else [colours.FLOOR] * 2,
            "scale": scale and [scale.unit, _short(scale.low), _short(scale.high)],
        }

    def _values(self, view: View) -> Array:
        """What the tint stands for: friction, a toll or a speed if there is one, else height."""
        land = self._land
        values = _as_floats(sampled(land.heights if land.surface is None else land.surface, view))
        if land.surface is not None and land.flat_speed is not None:
            values = land.flat_speed / np.where(values > 0, values, np.nan)
        return values

    def _slopes(self, view: View) -> tuple[Array, Array]:
        heights = _as_floats(sampled(self._land.heights, view))
        across, down = (side * view.step for side in self.cell_shape)
        return slopes_of(heights, down, across)


def _as_floats(values: Array) -> Array:
    """Single precision, with NaN for no value. The bound keeps squares finite."""
    floats = np.ma.filled(values.astype(np.result_type(values, np.float32)), np.nan)
    return np.where(np.isfinite(floats), floats.clip(-1e18, 1e18), np.nan).astype(np.float32)


def _short(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
