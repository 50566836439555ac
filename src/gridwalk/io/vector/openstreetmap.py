"""Reading the ways of an OpenStreetMap file as lines, with their tags as columns.

GDAL would draw a straight line past a node that the file lacks, keep the ways that an editor has
deleted, and not tell two nodes in one position apart.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

import geopandas
import numpy as np
import shapely

from gridwalk.errors import InputError, import_extra, one_line, warn
from gridwalk.humanize import short_list
from gridwalk.io.files import suffix_of
from gridwalk.io.selectors import Selector
from gridwalk.native.interrupts import report

_USUAL_TAGS = ["name", "highway", "waterway", "aerialway", "barrier", "man_made", "railway"]
_USUAL_TAGS += ["route", "oneway", "junction", "bridge", "tunnel", "maxspeed", "access"]
_ROAD_TAGS = ("highway", "route", "man_made")
# A closed way with one of these is an area, and not in the layer of lines.
_AREA_TAGS = {"aeroway", "amenity", "boundary", "building", "craft", "geological", "historic"}
_AREA_TAGS |= {"landuse", "leisure", "military", "natural", "office", "place", "shop", "sport"}
_AREA_TAGS |= {"tourism"}
_SQL_WORDS = {"and", "or", "not", "is", "null", "in", "like", "ilike", "between", "escape"}
_SQL_WORDS |= {"cast", "as", "integer", "float", "numeric", "character"}
# Of two nodes in one position, the second is moved by this many degrees, or about 0.01 mm.
_APART = 1e-10


class _Way(NamedTuple):
    number: int
    tags: dict[str, str]
    # Each node's number, longitude and latitude. A missing node has NaN.
    nodes: list[tuple[int, float, float]]


def tags_in(selector: Selector) -> list[str]:
    """The tags that a selector names."""
    subset = re.sub("'[^']*'", "", selector.get("subset", ""))
    names = [a or b for a, b in re.findall(r'"([^"]+)"|\b([^\W\d]\w*)', subset)]
    names += [selector[part] for part in ("class", "name") if part in selector]
    return [name for name in dict.fromkeys(names) if name.lower() not in _SQL_WORDS]


def read_ways(path: str, name: str, selector: Selector, only_roads: bool) -> Any:
    """A GeoDataFrame of the ways. Warnings call the file `name`."""
    read = _read_xml if suffix_of(path) == ".osm" else _read_pbf
    titles = dict.fromkeys(["osm_id", *_USUAL_TAGS, *tags_in(selector)])
    # Nearly all tags are in lower case, but a selector may name them in any.
    lowered = {title: title.lower() for title in titles if title != title.lower()}
    rows, counts = [], []
    nodes: list[tuple[int, float, float]] = []
    for number, tags, own in read(path, only_roads):
        report(0, 0)
        if "other_tags" in titles:
            tags["other_tags"] = ",".join(f'"{key}"=>"{value}"' for key, value in tags.items())
        tags["osm_id"] = str(number)
        for title, key in lowered.items():
            if key in tags:
                tags.setdefault(title, tags[key])
        rows.append(list(map(tags.get, titles)))
        counts.append(len(own))
        nodes += own
    numbers, xs, ys = np.array(nodes, np.float64).reshape(-1, 3).T
    owners, is_missing = np.arange(len(rows)).repeat(counts), np.isnan(xs)
    if is_missing.any():
        broken = [rows[way][0] for way in np.unique(owners[is_missing])]
        warn(
            f"{name} lacks some nodes of way {short_list(broken)}, which is broken there "
            "(for whole ways, cut the extract with the option to complete them)"
        )
    # Each unbroken run of two nodes or more is a line.
    lines = (is_missing | (np.diff(owners, prepend=-1) != 0)).cumsum()
    is_kept = ~is_missing & (np.bincount(lines, ~is_missing)[lines] > 1)
    positions = _told_apart(numbers[is_kept], xs[is_kept], ys[is_kept])
    _, firsts, lines = np.unique(lines[is_kept], return_index=True, return_inverse=True)
    table = [rows[way] for way in owners[is_kept][firsts].tolist()]
    geometries = shapely.linestrings(positions, indices=lines) if len(lines) else []
    return geopandas.GeoDataFrame(table, columns=list(titles), geometry=geometries, crs=4326)


def _told_apart(numbers: Any, xs: Any, ys: Any) -> Any:
    """Positions that are equal only for one and the same node."""
    order = np.lexsort((numbers, ys, xs))
    is_same_place = (np.diff(xs[order], prepend=np.nan) == 0) & (
        np.diff(ys[order], prepend=np.nan) == 0
    )
    others = (is_same_place & (np.diff(numbers[order], prepend=0) != 0)).cumsum()
    xs[order] += _APART * (others - np.maximum.accumulate(others * ~is_same_place))
    return np.stack([xs, ys], axis=1)


def _is_wanted(tags: Any, is_closed: bool, only_roads: bool) -> bool:
    if only_roads:
        return "highway" in tags or tags.get("route") == "ferry" or tags.get("man_made") == "pier"
    is_area = tags.get("area") == "yes" or any(key in tags for key in _AREA_TAGS)
    return len(tags) > 0 and not (is_closed and is_area and tags.get("area") != "no")


def _read_xml(path: str, only_roads: bool) -> Iterator[_Way]:
    positions: dict[str, tuple[float, float]] = {}
    ways = []
    try:
        for _, element in ElementTree.iterparse(path):
            given = element.attrib
            is_live = given.get("action") != "delete" and given.get("visible") != "false"
            if element.tag == "node" and is_live:
                positions[given["id"]] = float(given["lon"]), float(given["lat"])
            elif element.tag == "way" and is_live:
                tags = {tag.attrib["k"]: tag.attrib["v"] for tag in element.iter("tag")}
                nodes = [node.attrib for node in element.iter("nd")]
                if nodes and _is_wanted(tags, nodes[0] == nodes[-1], only_roads):
                    ways.append((int(given["id"]), tags, [node["ref"] for node in nodes]))
                    # Overpass may give a node's position within its way.
                    for node in nodes:
                        if "lat" in node:
                            positions[node["ref"]] = float(node["lon"]), float(node["lat"])
            if element.tag in ("node", "way", "relation"):
                element.clear()
        for number, tags, refs in ways:
            yield _Way(number, tags, [(int(n), *positions.get(n, (np.nan, np.nan))) for n in refs])
    except ElementTree.ParseError as error:
        raise InputError(f"it is not XML: {error}") from None
    except KeyError as error:
        raise InputError(f"a node, a way or a tag lacks its {error}") from None
    except ValueError as error:
        raise InputError(f"a node or a way has a bad number: {error}") from None


def _read_pbf(path: str, only_roads: bool) -> Iterator[_Way]:
    osmium = import_extra("osmium", "geo", "an OpenStreetMap file")
    ways = osmium.FileProcessor(path, osmium.osm.NODE | osmium.osm.WAY)
    ways.with_filter(osmium.filter.EntityFilter(osmium.osm.WAY))
    if only_roads:
        ways.with_filter(osmium.filter.KeyFilter(*_ROAD_TAGS))
    try:
        # Some files have the positions in their ways, which osmium's index would overwrite.
        features = (ways.header.get(f"pbf_optional_feature_{number}") for number in range(4))
        if "LocationsOnWays" not in features:
            ways.with_locations()
        for way in ways:
            if way.visible and len(way.nodes) and _is_wanted(way.tags, way.is_closed(), only_roads):
                nodes = [
                    (n.ref, n.lon, n.lat) if n.location.valid() else (n.ref, np.nan, np.nan)
                    for n in way.nodes
                ]
                if (lowest := min(nodes))[0] < 0 and np.isnan(lowest[1]):
                    raise InputError(
                        f"way {way.id} has a node with a negative id, as editors give "
                        "(expected such data as .osm, or after osmium renumber)"
                    )
                yield _Way(way.id, dict(way.tags), nodes)
    except RuntimeError as error:
        raise InputError(f"it cannot be read: {one_line(error)}") from None
