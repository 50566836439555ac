"""Scenes as a colour for each pixel: shaded relief, walls and floor, light, and contours."""

from typing import NamedTuple

import numpy as np

from gridwalk.arrays import Array
from gridwalk.pictures import colours
from gridwalk.pictures.fitting import Fit
from gridwalk.pictures.scales import Scale, make_scale
from gridwalk.pictures.scenes import Costs, Landscape, Light


class Painted(NamedTuple):
    """Ground with a value for each pixel."""

    colour: Array
    # From 0 to 1: the height or else the friction, and how much of the pixel is blocked, or wall.
    level: Array
    blocked: Array
    walls: Array
    # Around 1: how brightly the sun falls there.
    sun: Array

    def grey(self) -> Array:
        """The ground without its tints, which would be mistaken for costs."""
        if (self.sun == 1).all():
            return self.colour
        relief = np.multiply(colours.NO_DATA, self.sun[..., np.newaxis].clip(max=1.08) ** 0.8)
        return colours.blend(relief, colours.WALL, self.walls)


def shares(values: Array) -> Array:
    """Values from 0 for the least to 1 for the most."""
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if known.size else (0, 0)
    result: Array = np.nan_to_num((values - low) / (high - low or 1))
    return result


def _sunlight(heights: Array, across: float, down: float) -> Array:
    """Light from the north-west. Slopes are scaled, so that plains and peaks both show."""
    east, south = (
        np.nan_to_num(np.gradient(heights, axis=axis) / size)
        if heights.shape[axis] > 1
        else np.zeros_like(heights)
        for axis, size in ((1, across), (0, down))
    )
    steepness = np.hypot(east, south)
    usual = np.quantile(steepness[steepness > 0], 0.9) if steepness.any() else 1
    east, south = east * 0.75 / usual, south * 0.75 / usual
    facing = (1 + 0.707 * (east + south)) / np.hypot(1, np.hypot(east, south))
    sun: Array = 0.45 + 0.55 * facing.clip(0) - 0.25 * (facing - 1).clip(0)
    return sun


def paint_landscape(landscape: Landscape, fit: Fit) -> Painted:
    walls = blocked = fit.mean(landscape.blocked)
    level, sun = np.zeros_like(blocked), np.ones_like(blocked)
    if landscape.heights is not None:
        heights = fit.mean(landscape.heights)
        level = shares(heights)
        across = landscape.cell_width * fit.width / heights.shape[1]
        sun = _sunlight(heights, 1, landscape.cell_height * fit.height / len(heights) / across)
        # Shadows lean to blue, as they do under a clear sky.
        colour = colours.ramp(colours.LAND, level) * sun[..., np.newaxis] ** (1.1, 1, 0.78)
        # Cells with no height are blocked too, but they are not walls.
        walls = fit.mean(fit.sample(landscape.blocked) & np.isfinite(fit.sample(landscape.heights)))
        colour = colours.blend(colour, colours.WALL, walls)
        colour[np.isnan(heights)] = colours.NO_DATA
    else:
        if landscape.friction is not None:
            level = shares(np.log1p(fit.mean(landscape.friction).clip(0)))
        colour = colours.blend(colours.ramp(colours.ROUGHNESS, level), colours.WALL, blocked**0.6)
    return Painted(*map(fit.enlarge, (colour, level, blocked, walls, sun)))


def paint_light(light: Light, fit: Fit) -> Array:
    """A cave whose tiles are too small to draw. Any lit tile shows, and more of them show more."""
    devices = fit.mean(fit.sample(light.tiles) > 0)
    lit, glow = fit.most(light.arrivals) > 0, fit.mean(fit.sample(light.arrivals) > 0)
    dark = fit.enlarge(colours.blend(colours.ROCK, colours.SPLITTER, 0.5 * devices))
    return colours.blend(dark, colours.BEAM, fit.enlarge(lit) * (0.4 + 0.6 * fit.enlarge(glow)))


class CostLayer(NamedTuple):
    """Costs with a value for each pixel."""

    colour: Array
    # From 0 to 1 along the scale; NaN where out of reach.
    share: Array
    scale: Scale


def paint_costs(costs: Costs, painted: Painted, fit: Fit, *, contours: bool) -> CostLayer:
    values = fit.mean(costs.values)
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    # A few cells behind cliffs can cost more than all others together, and would flatten the scale.
    low = min(float(known.min()), 0)
    top = float(min(known.max(), low + (2 * np.quantile(known - low, 0.95) or np.inf)))
    scale = make_scale(low, top, costs.unit, bool(top < known.max()))
    share = fit.enlarge(((values - low) / (scale.high - low)).clip(0, 1))
    colour = colours.ramp(colours.COST, share) * (0.35 + 0.65 * painted.sun[..., np.newaxis])
    if contours:
        smooth = _smooth(values.clip(low, scale.high), fit)
        colour = colours.blend(colour, colours.PAPER, 0.75 * _edges(smooth / scale.step(), share))
    colour = colours.blend(colour, painted.grey(), np.where(np.isnan(share), 1, painted.walls))
    return CostLayer(colour, share, scale)


def _smooth(values: Array, fit: Fit) -> Array:
    """Enlarge by interpolating between the known values, so that contours are curves."""
    stack = np.stack([np.nan_to_num(values), np.isfinite(values)])
    for axis, pixels in ((1, fit.rows), (2, fit.columns)):
        count = stack.shape[axis]
        at = ((np.arange(pixels) + 0.5) * count / pixels - 0.5).clip(0, count - 1)
        before = at.astype(int)
        weight = np.expand_dims(at - before, 2 - axis)
        after = np.minimum(before + 1, count - 1)
        stack = stack.take(before, axis) * (1 - weight) + stack.take(after, axis) * weight
    smooth: Array = stack[0] / np.maximum(stack[1], 1e-9)
    return smooth


def _edges(levels: Array, share: Array) -> Array:
    """From 0 to 1: how much of each pixel a line covers where `levels` is a whole number."""
    levels = np.where(np.isnan(share) | (share >= 1), np.nan, levels)
    slope = np.zeros_like(levels)
    for axis in (0, 1):
        if levels.shape[axis] > 1:
            slope = np.hypot(slope, np.gradient(levels, axis=axis))
    nearest = np.round(levels)
    away = np.abs(levels - nearest) / np.maximum(slope, 1e-12)
    cover: Array = np.nan_to_num((1.15 - away).clip(0, 1)) * (nearest != 0) * (slope > 0)
    return cover
