"""Scenes as a colour for each pixel: shaded relief, walls and floor, light, and costs."""

from typing import NamedTuple

import numpy as np

from gridwalk import humanize
from gridwalk.arrays import Array
from gridwalk.pictures import colours
from gridwalk.pictures.colours import Scale, make_scale, scale_over
from gridwalk.pictures.framing import SPARSE_SHARE, WIDEST_CORRIDOR, Fit
from gridwalk.pictures.scenes import LOST, Costs, Landscape, Light


class Painted(NamedTuple):
    """Ground with a value for each pixel."""

    colour: Array
    # These run from 0 to 1: the friction or else the height, and the pixel's share that is
    # blocked, and that is wall.
    level: Array
    blocked: Array
    walls: Array
    # The hillshade, which is 1 on flat ground.
    sun: Array
    scale: Scale | None
    # The pixel's share that has no data, and that is water.
    no_data: Array
    water: Array

    @property
    def wall_among_costs(self) -> colours.Colour:
        """A maze has thick walls, which show in any colour."""
        return colours.WALL if self.scale is None else colours.WALL_AMONG_COSTS

    def grey(self) -> Array:
        """The ground without its tints, which would be mistaken for costs."""
        if self.scale is None:
            return self.colour
        relief = np.multiply(colours.RELIEF, self.sun[..., np.newaxis].clip(max=1.08) ** 0.8)
        return self.marked(relief, colours.WALL_AMONG_COSTS)

    def marked(self, colour: Array, wall: colours.Colour = colours.WALL) -> Array:
        """Draw the ground with no data, the water and the walls over other colours."""
        colour = colours.blend(colour, colours.NO_DATA, self.no_data)
        colour = colours.blend(colour, wall, self.walls)
        return colours.blend(colour, colours.OPEN_WATER, self.water)


def slopes_of(heights: Array, ys: Array | float, xs: Array | float) -> tuple[Array, Array]:
    """The rise to the east and to the south. `ys` and `xs` are positions, or spacings."""
    east, south = (
        np.nan_to_num(np.gradient(heights, positions, axis=axis))
        if heights.shape[axis] > 1
        else np.zeros_like(heights)
        for axis, positions in ((1, xs), (0, ys))
    )
    return east, south


def usual_steepness(east: Array, south: Array) -> float:
    steepness = np.hypot(east, south)
    return float(np.quantile(steepness[steepness > 0], 0.9)) if steepness.any() else 1


def hillshade(east: Array, south: Array, usual: float) -> Array:
    """Light from the north-west. Scaling by `usual` lets both plains and peaks show."""
    east, south = east * 0.75 / usual, south * 0.75 / usual
    facing = (1 + 0.707 * (east + south)) / np.hypot(1, np.hypot(east, south))
    sun: Array = 0.45 + 0.55 * facing.clip(0) - 0.25 * (facing - 1).clip(0)
    return sun


def _keep_thin_lines(shares: Array, is_touched: Array) -> Array:
    """A line one cell wide covers little of a pixel, and should still show."""
    return np.maximum(shares, 0.7 * is_touched) if is_touched.mean() < SPARSE_SHARE else shares


def paint_landscape(landscape: Landscape, fit: Fit) -> Painted:
    walls = blocked = fit.mean(landscape.blocked)
    has_wall = fit.max(landscape.blocked)
    no_data, water = (
        fit.mean(mask) if mask is not None and mask.any() else np.zeros_like(blocked)
        for mask in (landscape.no_data, landscape.water)
    )
    if no_data.any() or water.any():
        others = [mask for mask in (landscape.no_data, landscape.water) if mask is not None]
        is_wall = landscape.blocked & ~np.logical_or.reduce(others)
        walls, has_wall = fit.mean(is_wall), fit.max(is_wall)
    level = np.zeros_like(blocked)
    sun = np.ones_like(blocked)
    scale = None
    heights = None if landscape.heights is None else fit.mean(landscape.heights)
    if landscape.heights is not None and heights is not None:
        scale = scale_over(heights, landscape.height_name, colours.LAND)
        level = scale.shares(heights)
        ys, xs = fit.middles(landscape.heights)
        # Pixels cover different numbers of cells. Their true positions avoid a moiré pattern.
        slopes = slopes_of(heights, ys * (landscape.cell_height / landscape.cell_width), xs)
        sun = hillshade(*slopes, usual_steepness(*slopes))
    if landscape.surface is not None:
        values = fit.sample(landscape.surface)
        stops: tuple[colours.Colour, ...] = colours.ROUGHNESS
        if landscape.flat_speed is not None:
            values = landscape.flat_speed / np.where(values > 0, values, np.nan)
            stops = stops[::-1]
        values = fit.mean(values)
        scale = scale_over(values, landscape.surface_name, stops)
        level = scale.shares(values)
    level = np.nan_to_num(level)
    colour = colours.ramp(colours.ROUGHNESS if scale is None else scale.stops, level)
    # Shadows lean to blue, as they do under a clear sky.
    colour = colour * sun[..., np.newaxis] ** (1.1, 1, 0.78)
    walls = _keep_thin_lines(walls**0.6, has_wall)
    water = _keep_thin_lines(water**0.6, water > 0)
    colour, level, blocked, walls, sun, no_data, water = map(
        fit.enlarge, (colour, level, blocked, walls, sun, no_data, water)
    )
    painted = Painted(colour, level, blocked, walls, sun, scale, no_data, water)
    return painted._replace(colour=painted.marked(colour))


def paint_light(light: Light, fit: Fit) -> Array:
    """A cave whose tiles are too small to draw. Any lit tile shows, and more of them show more."""
    devices = fit.mean(fit.sample(light.tiles) > 0)
    lit, glow = fit.max(light.headings) > 0, fit.mean(fit.sample(light.headings) > 0)
    dark = fit.enlarge(colours.blend(colours.ROCK, colours.SPLITTER, 0.5 * devices))
    return colours.blend(dark, colours.BEAM, fit.enlarge(lit) * (0.4 + 0.6 * fit.enlarge(glow)))


class CostLayer(NamedTuple):
    """Costs with a value for each pixel."""

    colour: Array
    # From 0 to 1 along the scale; NaN where out of reach.
    share: Array
    scale: Scale
    # The costs at no more than a value a pixel, for contours.
    values: Array


def paint_costs(costs: Costs, painted: Painted, fit: Fit) -> CostLayer:
    values = fit.mean(costs.values)
    layer = _tint(values, scale_of_costs(costs, values), painted, fit)
    for colour, _, is_shown in reach_changes(values) if costs.is_change else ():
        layer.colour[fit.enlarge(is_shown) & (painted.blocked < 0.5)] = colour
    return layer


def reach_changes(values: Array) -> list[tuple[colours.Colour, str, Array]]:
    """On a map of change: the colour, the name and the pixels of those that have no figure."""
    # A pixel is the mean of many cells.
    least = LOST / 1e12
    return [
        (colours.NO_LONGER_REACHED, "no longer reached", values > least),
        (colours.NEWLY_REACHED, "newly reached", values < -least),
    ]


def scale_of_costs(costs: Costs, values: Array) -> Scale:
    """`values` are the costs as they are shown."""
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    # A few cells behind cliffs can cost more than all others together, and would flatten the scale.
    low = min(float(known.min()), 0)
    top = float(min(known.max(), low + (2 * np.quantile(known - low, 0.95) or np.inf)))
    scale = make_scale(low, top, costs.unit, bool(top < known.max()))
    if costs.classes:
        scale = Scale(1, 2, 1, "", stops=colours.CLASSES)
    elif costs.is_change:
        (*_, is_lost), (*_, is_gained) = reach_changes(known)
        sizes = np.abs(known[~is_lost & ~is_gained & (known != 0)])
        span = float(min(sizes.max(), 2 * np.quantile(sizes, 0.95))) if sizes.size else 0
        scale = make_scale(0, span, costs.unit, bool(sizes.max(initial=0) > span))
        scale = scale._replace(
            low=-scale.high, stops=colours.CHANGE, unit=f"change in {scale.unit}"
        )
    elif costs.are_shares:
        scale = Scale(0, 100, 1, costs.unit, stops=colours.COUNT)
    elif levels := sorted({level for level in costs.levels if low < level < np.inf}):
        texts = [humanize.level(level, costs.unit) for level in levels]
        first, last = np.searchsorted(np.multiply(levels, 1 + 1e-9), [known.min(), known.max()])
        scale = Scale(
            low, levels[-1], 1, "", True, colours.BANDS, False, levels, texts, (first, last)
        )
    elif not costs.is_travel:
        scale = make_scale(0, float(known.max()), costs.unit)._replace(stops=colours.CORRIDOR)
        if not costs.prefix:
            # These are counts, so a logarithmic scale begins at 1 or more, and any other at 0.
            ends = np.array([max(known.min(), 1), known.max()])
            scale = scale_over(ends, costs.unit, colours.UNSERVED)
            if not scale.is_logarithmic:
                scale = scale_over(np.array([0, known.max()]), costs.unit, colours.UNSERVED)
    return scale._replace(unit=costs.prefix + scale.unit)


def paint_corridor(costs: Array, painted: Painted, fit: Fit) -> CostLayer:
    """Paint how much more than the best route a route through each cell costs, in per cent."""
    least, widest = float(costs.min()), 100 * (WIDEST_CORRIDOR - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = 100 * (fit.mean(costs) / least - 1)
    scale = Scale(0, widest, 1, "% above the cheapest", stops=colours.CORRIDOR)
    return _tint(np.where(values <= widest, values, np.nan), scale, painted, fit)


def _tint(values: Array, scale: Scale, painted: Painted, fit: Fit) -> CostLayer:
    share = fit.enlarge(scale.shares(values))
    colour = colours.ramp(scale.stops, share) * (0.35 + 0.65 * painted.sun[..., np.newaxis])
    colour = painted.marked(colour, painted.wall_among_costs)
    colour = np.where(np.isnan(share)[..., np.newaxis], painted.grey(), colour)
    return CostLayer(colour, share, scale, values)
