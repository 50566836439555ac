"""The record behind `Terrain.open`: layers that stay on the disk, and are read by the window."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from gridwalk.arrays import Array, Cells, Mask, group_by
from gridwalk.budget import BUDGET, LAYER_BYTES, SEARCH_BYTES, Budget
from gridwalk.errors import ALREADY_WARNED, SPEAKS_OF_FLAGS, InputError, holding
from gridwalk.geo.window import Window
from gridwalk.native.interrupts import report
from gridwalk.pictures.cropping import View
from gridwalk.pictures.scenes import Map
from gridwalk.terrain.grid import Grid, Part
from gridwalk.terrain.layers import Layers, build_layers
from gridwalk.terrain.reading import LayerReader
from gridwalk.terrain.recent import Recent

# Single cells are looked up in squares of this side, which is that of most files' tiles.
_PAGE = 256


def needs_all(purpose: str) -> InputError:
    advice = (
        "the terrain from Terrain.open stays on the disk (Terrain.read(bounds=...) loads a part)"
    )
    if SPEAKS_OF_FLAGS.get():
        advice = "--memory keeps them on the disk (use --bounds instead, to load a part)"
    return InputError(f"{purpose} needs all cells at once, but {advice}")


class Unread:
    """Stands in for the layers, so that whatever reaches for a whole one is refused."""

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise needs_all(name if name in Layers._fields else "this")


@dataclass(frozen=True, eq=False, kw_only=True)
class OpenGrid(Grid):
    reader: LayerReader
    budget: Budget
    warned: set[str] = field(default_factory=set)

    @property
    def has_heights(self) -> bool:
        return "heights" in self.reader.roles

    @property
    def is_weighted(self) -> bool:
        return self.has_speeds or not {"friction", "toll"}.isdisjoint(self.reader.roles)

    @property
    def blocked_in_memory(self) -> None:
        return None

    @property
    def bytes_a_cell(self) -> int:
        """To read and search a window. Speeds make friction and toll of their own."""
        return SEARCH_BYTES + LAYER_BYTES * (len(self.reader.roles) + self.has_speeds)

    @property
    def side(self) -> int:
        """Of the pieces in which to go over the layers."""
        return self.budget.side(self.bytes_a_cell)

    @cached_property
    def _recent(self) -> Recent:
        return Recent(self.budget.for_recent_layers)

    def check_whole(self, purpose: str) -> None:
        raise needs_all(purpose)

    @contextmanager
    def in_parts(self) -> Iterator[None]:
        """Readers and writers that run inside keep to the budget, and give each warning once."""
        with holding(BUDGET, self.budget), holding(ALREADY_WARNED, self.warned):
            yield

    def part(self, window: Window) -> Part:
        part: Part | None = self._recent.get(window)
        if part is None:
            with self.in_parts():
                grids, made, roads = self.reader.read(window)
                layers = build_layers(grids, made)
            part = self._as_part(window, layers, roads)
            held = (layers.blocked, roads, *layers.as_given().values())
            self._recent.put(window, part, sum(a.nbytes for a in held if a is not None))
        return part

    def blocked_at(self, cells: Any) -> Mask:
        return self._look_up(cells, "blocked").astype(bool)

    def has_open(self, cells: Cells) -> bool:
        return not self.blocked_at(cells).all()

    def blocked_in(self, window: Window) -> Mask:
        return self.part(window).layers.blocked

    def heights_at(self, xs: Array, ys: Array) -> Array | None:
        return (
            self._look_up(ys * self.placement.width + xs, "heights") if self.has_heights else None
        )

    def scene(self, title: str = "", subject: Window | None = None, **marks: Any) -> Map:
        """Only the surroundings of the marks are read, and of those only every few cells kept."""
        costs = marks.pop("costs", None)
        view = View.around(self.placement.whole, subject, **marks)
        sampled = view.sample(self._layers_in, self.side)
        roads = sampled.pop("roads", None)
        # The window's own corner stands in the frame, so the part is given as the whole.
        land = self._as_part(
            view.window, build_layers({}, sampled), roads, is_cropped=False
        ).landscape()
        if costs is not None:
            values = view.sample(lambda piece: {"": costs.values[piece.slices]}, self.side)
            costs = costs._replace(values=values[""])
        return view.place(Map(land, title, costs=costs, **marks))

    def _layers_in(self, window: Window) -> dict[str, Any]:
        part = self.part(window)
        layers = {**part.layers.as_given(), "roads": part.roads}
        return {name: np.asarray(layer) for name, layer in layers.items() if layer is not None}

    def _as_part(
        self, window: Window, layers: Layers, roads: Mask | None, is_cropped: bool = True
    ) -> Part:
        placement = self.placement.cropped(window) if is_cropped else self.placement
        return Part(
            layers,
            placement,
            self.cell_size,
            has_speeds=self.has_speeds,
            roads=roads,
            window=window,
            whole_runs=self.runs,
        )

    def _look_up(self, cells: Any, layer: str) -> Array:
        """A layer's values at some cells. One query asks for the same ones several times."""
        cells = np.asarray(cells, np.int64)
        if (known := self._recent.get(key := (layer, cells.tobytes()))) is not None:
            return np.array(known)
        side, values = min(self.side, _PAGE), np.zeros(len(cells), bool)
        ys, xs = np.divmod(cells, self.placement.width)
        for done, (_, some) in enumerate(group_by(ys // side * self.placement.width + xs // side)):
            report(done, 0)
            page = Window(int(xs[some[0]]), int(ys[some[0]]), 1, 1).aligned(side, side)
            found = np.asarray(
                getattr(self.part(page.overlap(self.placement.whole) or page).layers, layer)
            )
            values = values.astype(np.result_type(values, found), copy=False)
            values[some] = found[ys[some] - page.top, xs[some] - page.left]
        self._recent.put(key, values, cells.nbytes + values.nbytes)
        return np.array(values)
