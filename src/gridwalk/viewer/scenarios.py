"""What if: the user's terrain under the page's rules, speeds and barriers. No file is changed."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from gridwalk.errors import InputError, argument, quoted
from gridwalk.geo.window import Window
from gridwalk.humanize import int_if_whole
from gridwalk.io.table.delimited import csv_writer
from gridwalk.io.table.speeds import Row, as_class, read_speeds
from gridwalk.routing.router import Router
from gridwalk.search.costs import COST_MODELS
from gridwalk.search.engine import MemoryEngine
from gridwalk.search.roads.engine import RoadEngine
from gridwalk.terrain.grid import MemoryGrid
from gridwalk.terrain.terrain import Terrain
from gridwalk.viewer.commands import Attachment, attach
from gridwalk.viewer.messages import LIMITS, SettingError, Settings, Stroke
from gridwalk.viewer.painting import Ground, Painter
from gridwalk.viewer.scheduling import Cache, uninterrupted

# Caches keep fewer entries for a grid with more cells than this.
_LARGE_GRID = 16_000_000


class Original(NamedTuple):
    """A terrain as the command line gave it."""

    router: Router
    # The arguments of `Terrain.read`, and the flags that all of this came from.
    reading: Mapping[str, Any]
    flags: Mapping[str, Any]


def as_number(text: str, name: str) -> float | None:
    """What was typed into a box. An empty one sets no limit."""
    try:
        return float(text) if text.strip() else None
    except ValueError:
        raise SettingError(f"{name} is {quoted(text)} (expected a number, like 12.5)") from None


def as_text(number: float | None) -> str:
    return "" if number is None else str(int_if_whole(float(number)))


def cache_size(whole: Window) -> int:
    return 2 if whole.size > _LARGE_GRID else 6


class Scenario(NamedTuple):
    ground: Ground
    router: Router
    engine: MemoryEngine | RoadEngine
    # The flags of a command that searches the same ground under the same rules, and its files.
    flags: dict[str, Any]
    attachments: list[Attachment]


class Scenarios:
    """Makes the scenario for a page's settings and strokes, and keeps the latest few."""

    def __init__(self, original: Original) -> None:
        self._original = original
        self.grid = original.router.terrain._grid.in_memory("the viewer")
        given = original.reading.get("speeds")
        rows = () if given is None else read_speeds(given).rows
        # The table of speeds, with a row for each class.
        self.speeds = list({as_class(row.name): row for row in rows}.values())
        flags, rules = original.flags, original.router._engine.rules
        self.initial = Settings(
            cost=rules.cost.name,
            neighbors=rules.neighbors,
            cut_corners=flags["cut_corners"],
            speeds=tuple(as_text(row.km_per_hour) for row in self.speeds),
            **{name: as_text(flags[name]) for name in LIMITS},
        )
        size = cache_size(self.grid.placement.whole)
        self._grids: Cache[MemoryGrid] = Cache(size // 2)
        self._painter = Painter(self.grid.placement.whole, size)
        self._grounds: Cache[Ground] = Cache(size)
        self._scenarios: Cache[Scenario] = Cache(size)

    def ground(self, settings: Settings, stroke: Stroke | None) -> Ground:
        is_on_foot = settings.cost in COST_MODELS and COST_MODELS[settings.cost].keeps_off_cliffs

        def make() -> Ground:
            paint = self._painter.paint(stroke) if stroke else None
            try:
                return Ground(self._grid(settings), paint, self._original.flags, stroke, is_on_foot)
            except SettingError:
                raise
            except InputError as error:
                raise SettingError(str(error), "cost") from None

        key = settings.speeds, settings.max_ground_slope, stroke, is_on_foot
        return uninterrupted(lambda: self._grounds.get(key, make))

    def get(self, settings: Settings, stroke: Stroke | None) -> Scenario:
        key = settings, stroke
        return uninterrupted(lambda: self._scenarios.get(key, lambda: self._make(*key)))

    def peek(self, settings: Settings, stroke: Stroke | None) -> Scenario | None:
        return self._scenarios.peek((settings, stroke))

    def _make(self, settings: Settings, stroke: Stroke | None) -> Scenario:
        changed: dict[str, Any] = {
            name: as_number(getattr(settings, name), argument(name)) for name in LIMITS
        }
        changed |= {
            "neighbors": settings.neighbors,
            "cut_corners": settings.cut_corners,
            "cost": settings.cost,
        }
        ground = self.ground(settings, stroke)
        rules = {name: value for name, value in changed.items() if name != "max_ground_slope"}
        try:
            router = self._original.router.replace(terrain=ground.terrain, **rules)
        except InputError as error:
            raise SettingError(str(error)) from None
        # The command leaves out the flags that only repeat a default.
        if router._default_rules(cost=None).cost.name == settings.cost:
            changed["cost"] = None
        if router._default_rules(neighbors=None).neighbors == settings.neighbors:
            changed["neighbors"] = None
        engine = router._engine
        assert isinstance(engine, MemoryEngine | RoadEngine)
        engine.prepare()
        flags = {**self._original.flags, **changed, **ground.flags}
        attachments = list(ground.attachments)
        if settings.speeds != self.initial.speeds:
            table = self._speed_table(settings)
            attachments.append(attach("speeds", ".csv", table, lambda to: _save_speeds(to, table)))
            flags["speeds"] = attachments[-1].name
        return Scenario(ground, router, engine, flags, attachments)

    def _grid(self, settings: Settings) -> MemoryGrid:
        """Other speeds, or another limit on the ground's slope, take reading the files again."""
        key = settings.speeds, settings.max_ground_slope
        if key == (self.initial.speeds, self.initial.max_ground_slope):
            return self.grid

        def read() -> MemoryGrid:
            reading = dict(self._original.reading)
            name = argument("max_ground_slope")
            reading["max_ground_slope"] = as_number(settings.max_ground_slope, name)
            if self.speeds:
                reading["speeds"] = {
                    row.name: (row.km_per_hour, row.mode, row.wait)
                    for row in self._speed_table(settings)
                }
            try:
                grid = Terrain.read(**reading)._grid.in_memory("the viewer")
            except (InputError, OSError) as error:
                raise SettingError(str(error)) from None
            if grid.placement != self.grid.placement:
                raise SettingError("the map's files have changed (start the viewer again)")
            return grid

        return self._grids.get(key, read)

    def _speed_table(self, settings: Settings) -> list[Row]:
        table = []
        for index, (row, text) in enumerate(zip(self.speeds, settings.speeds, strict=True)):
            value = math.nan
            with suppress(ValueError):
                value = float(text)
            if not 0 <= value < math.inf:
                raise SettingError(
                    f"the speed of {class_name(row)} is {quoted(text)} "
                    "(expected km/h, like 4.5, or 0 for a barrier)",
                    f"speed-{index}",
                )
            table.append(row._replace(km_per_hour=int_if_whole(value)))
        return table


def class_name(row: Row) -> str:
    return f"{row.label} ({row.name})" if row.label else f"class {row.name}"


def _save_speeds(path: str, table: list[Row]) -> None:
    with csv_writer([path]) as write_row:
        write_row(("class", "label", "speed", "mode", "wait"))
        for row in table:
            write_row((row.name, row.label, row.km_per_hour, row.mode or "walking", row.wait))
