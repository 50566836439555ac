"""Stills and animations of ground, routes and fields."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from PIL import Image

from gridwalk.arrays import Array, Bytes
from gridwalk.geometry import Point
from gridwalk.pictures import colours
from gridwalk.pictures.fitting import ANIMATED_PIXELS, STILL_PIXELS, Fit, fit_picture
from gridwalk.pictures.page import PROFILE_HEIGHT, SCALE_HEIGHT, Overlay, Page, as_gif, as_png
from gridwalk.pictures.paint import CostLayer, paint_costs, paint_landscape
from gridwalk.pictures.scenes import SPREAD_FRAMES, Costs, Landscape, Line

_ROUTE_FRAMES = 16
_MOST_MARKS = 200


def _fit(landscape: Landscape, longest: int) -> Fit:
    height, width = landscape.blocked.shape
    return fit_picture(width, height, longest, landscape.cell_height / landscape.cell_width)


def _route_overlay(fit: Fit, line: Line, share: float = 1) -> Image.Image:
    points = np.stack(fit.centres(line.xs, line.ys), axis=1)
    shown = points[: round(share * len(points))]
    # On a huge grid most cells fall on the same pixel as the one before.
    moved = np.diff(shown.astype(int), axis=0, prepend=-1).any(axis=1)
    width = float(np.clip(fit.columns / fit.width * 0.4, 2.6, 6))
    overlay = Overlay(fit.columns, fit.rows)
    overlay.line(shown[moved], colours.PAPER, width + 2.4)
    overlay.line(shown[moved], colours.ROUTE, width)
    overlay.ends(points[0], points[-1], width + 4)
    return overlay.finish()


def _source_overlay(fit: Fit, costs: Costs) -> Image.Image:
    overlay = Overlay(fit.columns, fit.rows)
    # Many sources are a shape, which the scale's first colour shows better than marks would.
    if len(costs.xs) <= _MOST_MARKS:
        for centre in np.stack(fit.centres(costs.xs, costs.ys), axis=1):
            overlay.mark(centre, 6 if len(costs.xs) < 20 else 3, colours.START, True)
    return overlay.finish()


def _route_page(fit: Fit, line: Line, title: str) -> Page:
    page = Page(fit.columns, fit.rows, title, 0 if line.profile is None else PROFILE_HEIGHT)
    if line.profile is not None:
        page.add_profile(line.profile)
    return page


def _field_page(fit: Fit, layer: CostLayer, title: str) -> Page:
    page = Page(fit.columns, fit.rows, title, SCALE_HEIGHT)
    page.add_scale(layer.scale, colours.COST)
    return page


def _spreading(under: Bytes, over: Bytes, share: Array) -> Iterator[Bytes]:
    for frame in range(1, SPREAD_FRAMES + 1):
        yield np.where((share <= frame / SPREAD_FRAMES)[..., np.newaxis], over, under)


def landscape_png(landscape: Landscape, ends: tuple[Point, Point] | None = None) -> bytes:
    fit = _fit(landscape, STILL_PIXELS)
    title = f"{fit.width} x {fit.height} cells"
    overlay = Overlay(fit.columns, fit.rows)
    if ends is not None:
        overlay.ends(np.array(fit.centres(*ends[0])), np.array(fit.centres(*ends[1])), 7)
    picture = colours.as_bytes(paint_landscape(landscape, fit).colour)
    return as_png(Page(fit.columns, fit.rows, title).showing(picture, overlay.finish()))


def route_png(landscape: Landscape, line: Line, title: str) -> bytes:
    fit = _fit(landscape, STILL_PIXELS)
    picture = colours.as_bytes(paint_landscape(landscape, fit).colour)
    return as_png(_route_page(fit, line, title).showing(picture, _route_overlay(fit, line)))


def field_png(landscape: Landscape, costs: Costs, title: str) -> bytes:
    fit = _fit(landscape, STILL_PIXELS)
    layer = paint_costs(costs, paint_landscape(landscape, fit), fit, contours=True)
    page = _field_page(fit, layer, title)
    return as_png(page.showing(colours.as_bytes(layer.colour), _source_overlay(fit, costs)))


def route_gif(landscape: Landscape, costs: Costs, line: Line, title: str) -> bytes:
    fit = _fit(landscape, ANIMATED_PIXELS)
    painted = paint_landscape(landscape, fit)
    # On a handful of cells, contours would only cross the route.
    layer = paint_costs(costs, painted, fit, contours=fit.columns < 20 * fit.width)
    under, over = colours.as_bytes(painted.grey()), colours.as_bytes(layer.colour)
    page, ends = _route_page(fit, line, title), _route_overlay(fit, line, 0)
    frames = chain(
        (page.showing(picture, ends) for picture in _spreading(under, over, layer.share)),
        (
            page.showing(over, _route_overlay(fit, line, frame / _ROUTE_FRAMES))
            for frame in range(1, _ROUTE_FRAMES + 1)
        ),
    )
    samples = [page.showing(under), page.showing(over, _route_overlay(fit, line))]
    return as_gif(frames, SPREAD_FRAMES + _ROUTE_FRAMES, samples)


def walk_gif(landscape: Landscape, line: Line, title: str) -> bytes:
    """The route alone, where there are no costs to spread before it."""
    fit = _fit(landscape, ANIMATED_PIXELS)
    picture = colours.as_bytes(paint_landscape(landscape, fit).colour)
    page, count = _route_page(fit, line, title), SPREAD_FRAMES + _ROUTE_FRAMES
    overlays = (_route_overlay(fit, line, frame / count) for frame in range(1, count + 1))
    frames = (page.showing(picture, overlay) for overlay in overlays)
    return as_gif(frames, count, [page.showing(picture, _route_overlay(fit, line))])


def field_gif(landscape: Landscape, costs: Costs, title: str) -> bytes:
    fit = _fit(landscape, ANIMATED_PIXELS)
    painted = paint_landscape(landscape, fit)
    layer = paint_costs(costs, painted, fit, contours=True)
    under, over = colours.as_bytes(painted.grey()), colours.as_bytes(layer.colour)
    page, sources = _field_page(fit, layer, title), _source_overlay(fit, costs)
    frames = (page.showing(picture, sources) for picture in _spreading(under, over, layer.share))
    return as_gif(frames, SPREAD_FRAMES, [page.showing(under), page.showing(over, sources)])
