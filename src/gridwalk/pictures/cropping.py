"""Cutting a large map down to the part on which something happens."""

from typing import Any

import numpy as np

from gridwalk.geo.polygons import window_around
from gridwalk.geo.window import Window
from gridwalk.pictures.scenes import Map

# A corridor is shown up to this much above the cheapest route.
WIDEST_CORRIDOR = 1.1
# A smaller grid is always shown whole, and so is one that would lose less than half of its area.
_LARGE = 200
_LEAST_MARGIN, _MARGIN_SHARE, _NARROWEST_SHARE = 20, 0.18, 0.55


def surroundings(subject: Window, whole: Window) -> Window:
    """The window to show around what there is to see."""
    longer = max(subject.shape)
    across, down = (
        max(0, round(_NARROWEST_SHARE * longer) - side) // 2
        for side in (subject.width, subject.height)
    )
    widened = Window(
        subject.left - across,
        subject.top - down,
        subject.width + 2 * across,
        subject.height + 2 * down,
    )
    window = (
        widened.grown(max(_LEAST_MARGIN, round(_MARGIN_SHARE * longer))).overlap(whole) or whole
    )
    is_worthwhile = (
        max(whole.shape) > _LARGE and 2 * window.width * window.height < whole.width * whole.height
    )
    return window if is_worthwhile else whole


def box_around(xs: Any, ys: Any) -> Window:
    return Window(int(np.min(xs)), int(np.min(ys)), int(np.ptp(xs)) + 1, int(np.ptp(ys)) + 1)


def cropped(scene: Map) -> Map:
    land = scene.landscape
    whole = Window(0, 0, *land.blocked.shape[::-1])
    marks = [mark for mark in (scene.line, scene.spots, *scene.network) if mark and len(mark.xs)]
    boxes: list[Window | None] = [box_around(mark.xs, mark.ys) for mark in marks]
    if scene.costs is not None and scene.line is None:
        boxes.append(window_around(np.isfinite(scene.costs.values)))
    if scene.corridor is not None:
        boxes.append(window_around(scene.corridor <= scene.corridor.min() * WIDEST_CORRIDOR))
    corners = [
        (x, y)
        for box in boxes
        if box
        for x, y in (box[:2], (box.left + box.width - 1, box.top + box.height - 1))
    ]
    if not corners or (window := surroundings(box_around(*np.transpose(corners)), whole)) == whole:
        return scene

    def cut(layer: Any) -> Any:
        return None if layer is None else layer[window.slices]

    def moved(mark: Any) -> Any:
        return mark and mark._replace(xs=mark.xs - window.left, ys=mark.ys - window.top)

    layers = {
        name: cut(getattr(land, name))
        for name in ("blocked", "heights", "surface", "roads", "letters")
    }
    return Map(
        land._replace(frame=land.frame.moved(window.left, window.top), **layers),
        scene.title,
        moved(scene.line),
        scene.costs and scene.costs._replace(values=cut(scene.costs.values)),
        moved(scene.spots),
        cut(scene.corridor),
        list(map(moved, scene.network)),
    )
