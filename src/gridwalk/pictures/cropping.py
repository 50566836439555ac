"""Cutting a large map down to the part on which something happens."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array
from gridwalk.geo.polygons import window_around
from gridwalk.geo.window import Window
from gridwalk.native.interrupts import report
from gridwalk.pictures.fitting import SPARSE_SHARE
from gridwalk.pictures.scenes import Map

# A corridor is shown up to this much above the cheapest route.
WIDEST_CORRIDOR = 1.1
# A smaller grid is always shown whole, and so is one that would lose less than half of its area.
_LARGE = 200
_LEAST_MARGIN, _MARGIN_SHARE, _NARROWEST_SHARE = 20, 0.18, 0.55
# Along the longer side of a grid that is too large to hold.
_MOST_SAMPLES = 1000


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


class View(NamedTuple):
    """The window of a grid that a map shows, with one cell for each `step` along both sides."""

    window: Window
    step: int = 1

    @classmethod
    def around(
        cls,
        whole: Window,
        *subjects: Window | None,
        line: Any = None,
        spots: Any = None,
        network: Any = (),
    ) -> "View":
        marks = [mark for mark in (line, spots, *network) if mark and len(mark.xs)]
        boxes = [*filter(None, subjects), *(box_around(mark.xs, mark.ys) for mark in marks)]
        window = surroundings(subject, whole) if (subject := Window.around(boxes)) else whole
        return cls(window, -(-max(window.shape) // _MOST_SAMPLES))

    def sample(self, read: Callable[[Window], dict[str, Array]], side: int) -> dict[str, Array]:
        """The layers that `read` gives, in squares of about `side`. Masks keep their thin lines."""
        step, shape = self.step, [-(-length // self.step) for length in self.window.shape]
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
        """A scene whose layers are already this view's, with its frame and marks moved to match."""
        (left, top, _, _), step, land = self.window, self.step, scene.landscape

        def moved(mark: Any) -> Any:
            return mark and mark._replace(xs=(mark.xs - left) // step, ys=(mark.ys - top) // step)

        return scene._replace(
            landscape=land._replace(
                frame=land.frame.moved(left, top, step),
                cell_width=land.cell_width * step,
                cell_height=land.cell_height * step,
            ),
            line=moved(scene.line),
            spots=moved(scene.spots),
            network=list(map(moved, scene.network)),
        )


def cropped(scene: Map) -> Map:
    land, subjects = scene.landscape, []
    whole = Window(0, 0, *land.blocked.shape[::-1])
    if scene.costs is not None and scene.line is None:
        subjects.append(window_around(np.isfinite(scene.costs.values)))
    if scene.corridor is not None:
        subjects.append(window_around(scene.corridor <= scene.corridor.min() * WIDEST_CORRIDOR))
    marks = {"line": scene.line, "spots": scene.spots, "network": scene.network}
    if (window := View.around(whole, *subjects, **marks).window) == whole:
        return scene

    def cut(layer: Any) -> Any:
        return None if layer is None else layer[window.slices]

    names = ("blocked", "heights", "surface", "roads", "letters")
    return View(window).place(
        scene._replace(
            landscape=land._replace(**{name: cut(getattr(land, name)) for name in names}),
            costs=scene.costs and scene.costs._replace(values=cut(scene.costs.values)),
            corridor=cut(scene.corridor),
        )
    )
