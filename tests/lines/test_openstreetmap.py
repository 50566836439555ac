"""OpenStreetMap's ways as roads, from XML and from PBF."""

import numpy as np
import osmium
import pyogrio
import pytest

import gridwalk as gw
from tests.land import TERRAIN, warns

SPEEDS = {0: 0, "main": (36, "motorized")}
NODES = {1: (0, 2), 2: (4, 2), 3: (8, 2), 4: (4, 0), 5: (4, 4), 6: (4, 2), 7: (6, 2)}


@pytest.fixture(params=[".osm", ".osm.pbf"])
def extract(request, write):
    def extract(*ways, nodes=NODES):
        text = ['<osm version="0.6">']
        for number, cell in nodes.items():
            lon, lat = TERRAIN.position(cell)
            text.append(f'<node id="{number}" lon="{lon:.7f}" lat="{lat:.7f}"/>')
        for number, (refs, tags) in enumerate(ways, 1):
            text += [f'<way id="{number}">', *(f'<nd ref="{ref}"/>' for ref in refs)]
            text += [*(f'<tag k="{k}" v="{v}"/>' for k, v in tags.items()), "</way>"]
        path = write("a.osm", "\n".join([*text, "</osm>"]))
        if request.param != ".osm":
            with osmium.SimpleWriter(f"{path}.pbf", overwrite=True) as writer:
                for item in osmium.FileProcessor(path):
                    writer.add(item)
        return str(path).removesuffix(".osm") + request.param

    return extract


@pytest.fixture
def reached(raster):
    def reached(roads):
        terrain = gw.Terrain.read(cover=raster(np.zeros((5, 9))), roads=roads, speeds=SPEEDS)
        return gw.Router(terrain).field((0, 2))

    return reached


MAIN = {"highway": "main"}


@pytest.mark.parametrize(
    ("crossing", "joins"), [([4, 2, 5], True), ([4, 5], False), ([4, 6, 5], False)]
)
def test_ways_join_only_at_shared_nodes(extract, reached, crossing, joins):
    assert ((4, 4) in reached(extract(([1, 2, 3], MAIN), (crossing, MAIN)))) == joins


def test_a_way_is_broken_where_a_node_is_missing(extract, reached):
    with warns("lacks some nodes of way 1, which is broken there"):
        field = reached(extract(([1, 2, 99, 7, 3], MAIN)))
    assert (4, 2) in field and (8, 2) not in field


def test_a_subset_can_test_any_tag(extract, reached):
    path = extract(
        ([1, 2], MAIN | {"surface:kind": "good"}), ([2, 3], MAIN | {"surface:kind": "mud"})
    )
    field = reached(f"""{path}|subset="surface:kind" = 'good' OR toll IS NOT NULL""")
    assert (4, 2) in field and (8, 2) not in field


def test_a_subset_of_areas_can_test_any_tag(extract):
    corners = {1: (1, 0), 2: (7, 0), 3: (7, 4)}
    path = extract(([1, 2, 3, 1], {"natural": "water", "water": "lake"}), nodes=corners)
    assert TERRAIN.replace(blocked=f"{path}|layer=multipolygons|subset=water = 'lake'").blocked[
        1, 5
    ]


def test_a_way_that_an_editor_has_deleted_is_no_road(write, reached):
    nodes = "".join(
        f'<node id="-{n}" lon="{TERRAIN.position(cell)[0]}" lat="{TERRAIN.position(cell)[1]}"/>'
        for n, cell in NODES.items()
    )
    way = '<way id="-{0}" {1}><nd ref="-{0}"/><nd ref="-{2}"/><tag k="highway" v="main"/></way>'
    ways = way.format(1, "", 2) + way.format(2, 'action="delete"', 3)
    field = reached(write("a.osm", f'<osm version="0.6">{ways}{nodes}</osm>'))
    assert (4, 2) in field and (8, 2) not in field


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('<node id="1" lat="9"/>', "lacks its 'lon'"),
        ('<node id="1" lat="x" lon="1"/>', "bad number"),
        ("<way>", "not XML"),
    ],
)
def test_a_damaged_file_names_its_fault(write, reached, body, words):
    with pytest.raises(gw.InputError, match=f"a.osm: .*{words}"):
        reached(write("a.osm", f'<osm version="0.6">{body}</osm>'))


def test_a_tag_may_be_named_in_any_letter_case(extract, reached):
    path = extract(([1, 2], MAIN), ([2, 3], MAIN | {"surface": "mud"}))
    field = reached(f"{path}|subset=Surface IS NULL OR Surface <> 'mud'")
    assert (4, 2) in field and (8, 2) not in field


@pytest.mark.parametrize("is_converted", [False, True])
def test_the_layer_of_lines_keeps_its_tags_and_its_rivers_are_no_roads(
    extract, reached, is_converted
):
    against, river = MAIN | {"oneway": "-1"}, {"waterway": "river"}
    path = extract(([1, 2], MAIN), ([2, 3], against), ([2, 5], river))
    if is_converted:
        pyogrio.read_dataframe(path, "lines").to_file(path := f"{path}.gpkg", layer="lines")
    field = reached(f"{path}|layer=lines")
    assert (3, 2) in field and (8, 2) not in field and (4, 4) not in field


def test_negative_ids_are_read_or_named(extract, reached):
    path = extract(([-1, -2], MAIN), nodes={-1: (0, 2), -2: (4, 2)})
    if path.endswith(".osm"):
        assert (4, 2) in reached(path)
    else:
        with pytest.raises(gw.InputError, match="way 1 has a node with a negative id"):
            reached(path)


def test_positions_within_the_ways_of_a_pbf(extract, reached):
    ways = osmium.FileProcessor(path := extract(([1, 2], MAIN))).with_locations()
    target = osmium.io.File(f"{path}.low.pbf", "pbf,locations_on_ways=true")
    with osmium.SimpleWriter(target) as writer:
        for way in ways.with_filter(osmium.filter.EntityFilter(osmium.osm.WAY)):
            writer.add(way)
    assert (4, 2) in reached(f"{path}.low.pbf")
