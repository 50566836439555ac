"""Features as roads: their classes, and what their tags say. This needs the geo extra to import."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from gridwalk.arrays import Array, Mask
from gridwalk.errors import InputError, argument, warn
from gridwalk.geo.distances import Runs
from gridwalk.geo.window import Window
from gridwalk.humanize import short_list
from gridwalk.io.selectors import find_title, list_titles
from gridwalk.io.table.speeds import Class, as_class
from gridwalk.io.vector.features import Features
from gridwalk.lines.junctions import join_roads
from gridwalk.lines.polylines import as_roads
from gridwalk.lines.roads import WAY, Level, Mode, Roads
from gridwalk.terrain.speeds import PACE, TravelModel

# AccessMod's tables add this to the class of a road, to keep it apart from those of land cover.
_ROAD_OFFSET = 1000
_NOT_BUILT = {"proposed", "planned", "construction", "no"}
_NOT_BUILT |= {"abandoned", "disused", "dismantled", "demolished", "razed", "removed"}
# Geofabrik writes F for false in most columns, but in `oneway` F and T for from and to.
_FALSE = {"", "no", "false", "f", 0}
_DIRECTIONS: dict[Class, int] = {
    **dict.fromkeys(("yes", "true", "f", 1), 1),
    **dict.fromkeys(("reverse", "t", -1), -1),
    **dict.fromkeys(("no", "false", "b", 0, "reversible", "alternating"), 0),
}
_SPEED = re.compile(r"([0-9]+(?:\.[0-9]+)?) *(mph|knots)?")
_KM_IN = {None: 1.0, "mph": 1.609344, "knots": 1.852}


class Tags:
    """The columns of some features, read as OpenStreetMap's tags are."""

    def __init__(self, features: Features) -> None:
        self._features = features
        # Where GDAL or QGIS has converted OpenStreetMap's data, most tags are in this one column.
        self.are_from_gdal = "other_tags" in features.columns.titles

    def judge(self, title: Any, judge: Callable[[Class], Any]) -> Array:
        """What `judge` makes of each feature's value. A missing one is empty text."""
        columns = self._features.columns
        if title is not None and find_title(columns.titles, title) is not None:
            column = columns.column(title)
        elif title is not None and self.are_from_gdal:
            column = columns.column("other_tags").astype("string")
            column = column.str.extract(f'"{re.escape(title)}"=>"([^"]*)"', expand=False)
        else:
            return np.full(self._features.count, judge(""))
        try:
            codes, values = column.factorize()
        except TypeError:
            raise InputError(
                f"{columns.name}: {title} holds lists (expected one value for each feature)"
            ) from None
        return np.take([*map(judge, map(as_class, values)), judge("")], np.asarray(codes))

    def has(self, title: Any, values: set[Any]) -> Mask:
        return self.judge(title, values.__contains__)

    def is_set(self, title: str) -> Mask:
        return ~self.has(title, _FALSE)


class RoadReader:
    """Joins the features of all files of roads into one network."""

    def __init__(
        self, layers: list[Features], model: TravelModel, runs: Runs, whole: Window
    ) -> None:
        self.name = short_list([features.name for features in layers])
        self._layers = layers
        self._model = model
        parts, ways = map(np.concatenate, zip(*map(self._read, layers), strict=True))
        self._ranks = np.unique(ways["rank"])
        lines, sources = as_roads(parts, whole)
        self.roads: Roads = join_roads(lines, ways[sources], model.ways[0], runs, whole)

    def __getstate__(self) -> dict[str, Any]:
        """A worker needs only the network."""
        return vars(self) | {"_layers": []}

    def check_no_shared_classes(self, cover_ranks: Array, cover_name: str) -> None:
        if shared := self._model.classes_among(self._ranks, cover_ranks):
            raise InputError(
                f"{self.name} and {cover_name} both have class {short_list(shared)}, which would "
                "give the road and the land one speed (expected a row of its own for the road, "
                f"such as {_ROAD_OFFSET + 1} for 1)"
            )

    def _read(self, features: Features) -> tuple[Array, Array]:
        """The shapely lines of a file's roads, and a row of `WAY` for each."""
        parts, owners = features.shapes.parts, features.shapes.owners
        _check_are_lines(features, owners[shapely.get_dimensions(parts) != 1], parts)
        tags, title = Tags(features), features.columns.title_of("class")
        is_ferry = tags.has("route", {"ferry"}) | tags.has(title, {"ferry"})
        is_road = features.shapes.are_on_grid() & ~tags.has("access", {"no", "private"})
        is_road &= ~tags.has("highway", _NOT_BUILT) & ~tags.has(title, _NOT_BUILT)
        if tags.are_from_gdal and title == "highway":
            # That layer also has the rivers, the railways and the fences.
            is_road &= tags.is_set("highway") | is_ferry | tags.has("man_made", {"pier"})
        ways = np.zeros(features.count, WAY)
        if self._model.has_table:
            ways = self._model.ways[self._rank(features, title, is_road, is_ferry)]
        else:
            ways[is_road & ~is_ferry] = self._model.ways[0]
            if (is_road & is_ferry).any():
                where = features.columns.describe(is_road & is_ferry)
                warn(
                    f"{features.name}: the ferry in {where} is "
                    f"left out, since all is walked ({argument('speeds')} can give it a speed)"
                )
        is_road &= (ways["pace"] > 0) & (ways["pace"] < np.inf)
        for level, is_on in (
            (Level.BRIDGE, tags.is_set("bridge")),
            (Level.TUNNEL, tags.is_set("tunnel")),
        ):
            ways["level"][is_on] = level
        ways["level"][is_ferry] = Level.FERRY
        is_implied = tags.has("junction", {"roundabout", "circular"})
        is_implied |= tags.has("highway", {"motorway"}) | tags.has(title, {"motorway"})
        directions = tags.judge("oneway", lambda value: _DIRECTIONS.get(value, np.nan))
        ways["direction"] = np.where(np.isnan(directions), is_implied, directions)
        least_paces = tags.judge("maxspeed", _least_pace) * (ways["mode"] == Mode.MOTORIZED)
        ways["pace"] = np.maximum(ways["pace"], least_paces)
        ways["is_noded"] = features.is_noded
        return parts[is_road[owners]], ways[owners[is_road[owners]]]

    @cached_property
    def _used_classes(self) -> set[Class]:
        """The classes of all roads, so that `bounds` does not change any road's speed."""
        layers = (features.uncropped().columns for features in self._layers)
        columns = (each.column(title) for each in layers if (title := each.title_of("class")))
        return {as_class(value) for column in columns for value in column.dropna().unique()}

    def _rank(self, features: Features, title: Any, is_road: Mask, is_ferry: Mask) -> Array:
        """The rank of each road's class. Those that have none are taken out of `is_road`."""
        tags, columns = Tags(features), features.columns
        ranks = np.zeros(features.count, self._model.dtype)
        if (is_road & is_ferry).any():
            ranks[is_ferry] = self._model.look_up(["ferry"], features.name, " (add a row for it)")
        # A pier leads to a ferry, and is walked.
        lacks_class = tags.has(title, {""})
        is_classed = is_road & ~is_ferry & ~(lacks_class & tags.has("man_made", {"pier"}))
        if not is_classed.any():
            return ranks
        if title is None:
            raise InputError(
                f"{features.name} has no column named class, fclass or highway "
                f"(it has {list_titles(columns.titles)}{columns.hint('class')})"
            )
        if (lacking := is_classed & lacks_class).any():
            warn(
                f"{features.name}: there is no class in {columns.describe(lacking)}, "
                "so that road is passed over (give every road a class)"
            )
            is_road &= ~lacking
        codes, found = columns.column(title)[is_classed & ~lacking].factorize()
        classes = found.tolist()
        for index, key in enumerate(map(as_class, classes)):
            if not isinstance(key, str) and key < _ROAD_OFFSET:
                row = key + _ROAD_OFFSET
                if row in self._model.classes and row not in self._used_classes:
                    classes[index] = row
        hint = columns.hint("subset", f"{title} IN (...)", ", or give")
        hint = hint and f" (add a row for each{hint})"
        ranks[is_classed & ~lacking] = self._model.look_up(classes, features.name, hint)[codes]
        return ranks


def _check_are_lines(features: Features, faulty: Array, parts: Array) -> None:
    if len(faulty):
        kinds = set(shapely.get_dimensions(parts).tolist())
        what = " and ".join(
            name for kind, name in ((0, "points"), (2, "polygons")) if kind in kinds
        )
        where = features.columns.describe(np.isin(np.arange(features.count), faulty))
        hint = features.columns.hint("subset", "...", "; to choose some, give")
        raise InputError(f"{features.name} has {what}, in {where} (expected roads as lines{hint})")


def _least_pace(limit: Class) -> float:
    """The pace at a speed limit. Zero, "none" and zones such as "DE:urban" set none."""
    found = _SPEED.match(str(limit))
    return PACE / (float(found[1]) * _KM_IN[found[2]]) if found and float(found[1]) else 0.0
