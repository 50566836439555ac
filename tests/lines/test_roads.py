"""What journeys do on roads: tags, waits, grades, junctions and positions."""

import json
import math

import gpxpy
import numpy as np
import pytest
import shapely

import gridwalk as gw
from tests.land import TERRAIN, features, on_map, warns

SPEEDS = {0: 0, 1: 3.6, "main": (36, "motorized"), "path": 3.6, "lane": (18, "bicycling")}
SPEEDS |= {"motorway": (72, "motorized"), "ferry": (18, "boat", 5)}
ACROSS = "LINESTRING (0 1, 8 1)"
WEST, EAST = (0, 1), (8, 1)


@pytest.fixture
def router(raster):
    """A router on ground that is all walked at a metre a second, or with 0 is all blocked."""

    def router(roads, ground=1, heights=None, speeds=SPEEDS, **more):
        cover = raster(np.broadcast_to(ground, (5, 9)), "land.tif")
        heights = heights if heights is None else raster(np.broadcast_to(heights, (5, 9)))
        return gw.Router(gw.Terrain.read(heights, cover=cover, roads=roads, speeds=speeds, **more))

    return router


def times(router):
    """The seconds eastwards and westwards."""
    costs = router.matrix([WEST, EAST], [WEST, EAST])
    return costs[0, 1].round(2), costs[1, 0].round(2)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({}, (80, 80)),
        ({"oneway": "yes"}, (80, math.inf)),
        ({"oneway": True}, (80, math.inf)),
        ({"oneway": -1}, (math.inf, 80)),
        ({"oneway": "F"}, (80, math.inf)),
        ({"oneway": "T"}, (math.inf, 80)),
        ({"oneway": "B"}, (80, 80)),
        ({"junction": "roundabout"}, (80, math.inf)),
        ({"highway": "motorway"}, (40, math.inf)),
        ({"highway": "motorway", "oneway": "no"}, (40, 40)),
        ({"highway": "path", "oneway": "yes"}, (800, 800)),
        ({"highway": "lane", "oneway": "yes", "maxspeed": 9}, (160, math.inf)),
        ({"maxspeed": "18"}, (160, 160)),
        ({"maxspeed": "10 mph"}, (178.95, 178.95)),
        ({"maxspeed": 0}, (80, 80)),
        ({"maxspeed": "DE:urban"}, (80, 80)),
        ({"maxspeed": 100}, (80, 80)),
    ],
)
def test_tags(router, tags, expected):
    columns = {name: [value] for name, value in ({"highway": "main"} | tags).items()}
    assert times(router(features(ACROSS, **columns), ground=0)) == expected


@pytest.mark.parametrize("tags", [{"access": ["private"]}, {"highway": ["construction"]}])
def test_what_is_no_road_needs_no_speed(router, tags):
    assert times(router(features(ACROSS, **{"highway": ["unlisted"]} | tags))) == (800, 800)


def test_a_road_of_speed_0_is_left_out_and_is_no_wall(router):
    roads = features("LINESTRING (4 -1, 4 5)", highway=["shut"])
    assert times(router(roads, speeds=SPEEDS | {"shut": 0})) == (800, 800)


def test_a_wait_is_paid_once_for_a_ferry_of_several_ways(router):
    lines = [
        "LINESTRING (0 1, 2 1)",
        "LINESTRING (2 1, 4 1)",
        "LINESTRING (4 1, 6 1)",
        "LINESTRING (6 1, 8 1)",
    ]
    found = router(features(*lines, highway=["main", "ferry", "ferry", "main"]), ground=0)
    assert times(found) == (420, 420)
    assert found.route(WEST, EAST).costs[[2, 3]].round().tolist() == [20, 340]


def test_people_walk_from_a_ferry_to_a_road_nearby(router):
    roads = features("LINESTRING (0 1, 4 1)", "LINESTRING (4.4 1, 8 1)", highway=["ferry", "main"])
    assert times(router(roads, ground=0))[0] == pytest.approx(300 + 80 + 28.6 + 36, abs=0.1)


@pytest.mark.parametrize(
    ("name", "up", "down"),
    [
        ("lane", 160 * math.exp(0.35), 160 / math.exp(0.35)),
        ("path", 800 * math.exp(0.35), 800),
        ("main", 80, 80),
    ],
)
def test_the_grade_along_a_road(router, name, up, down):
    found = router(features(ACROSS, highway=[name]), ground=0, heights=10 * np.arange(9))
    assert times(found) == pytest.approx((up, down), abs=0.01)


def test_a_road_climbs_a_cliff_and_a_bicycle_gains_at_most_twice(router):
    found = router(features(ACROSS, highway=["lane"]), heights=150 * np.arange(9))
    route = found.route(EAST, WEST)
    assert (route.cost, route.descent, route.steepest_ground) == (
        pytest.approx(80),
        pytest.approx(1200, 1e-5),
        None,
    )


def test_a_row_of_tunnels_joins_the_ground_only_at_its_ends(router):
    lines = ["LINESTRING (0 1, 2 1)", "LINESTRING (2 1, 5 1)", "LINESTRING (5 1, 8 1)"]
    roads = features(*lines, highway=["path"] * 3, tunnel=["yes"] * 3)
    found = router(roads, heights=[0, 40, 80, 120, 160, 130, 100, 60, 16])
    route = found.route(WEST, EAST)
    assert (route.ascent, route.descent) == pytest.approx((16, 0), abs=1e-3)
    assert route.cost == pytest.approx(800 * math.exp(0.07), 1e-5)
    assert found.route(WEST, (2, 1)).ascent > 79


@pytest.mark.parametrize(("end", "joins"), [(2, True), (2.04, True), (2.06, False)])
def test_a_loose_end_joins_a_road_within_5_m(router, end, joins):
    roads = features(
        "LINESTRING (0 2, 8 2)", f"LINESTRING (4.3 4, 4.3 {end})", highway=["main"] * 2
    )
    assert ((4, 4) in router(roads, ground=0).field((0, 2))) == joins


@pytest.mark.parametrize(("bridge", "joins"), [("no", True), ("viaduct", False)])
def test_roads_join_where_they_cross_on_the_ground(router, bridge, joins):
    lines = "LINESTRING (0 2, 4 2, 8 2)", "LINESTRING (4 0, 4 2, 4 4)"
    roads = features(*lines, highway=["main"] * 2, bridge=["no", bridge])
    assert ((4, 4) in router(roads, ground=0).field((0, 2))) == joins


def test_a_road_that_leaves_the_map_keeps_its_direction(router):
    roads = features("LINESTRING (20 1, -20 1)", highway=["main"], oneway=["yes"])
    assert times(router(roads, ground=0)) == (math.inf, 80)


def test_a_point_walks_straight_to_the_road(router):
    found = router(features(ACROSS, highway=["main"]))
    start, goal = features((0.2, 1.4)), features((7.7, 0.8))
    route = found.route(start, goal)
    assert (route.cost, route.length) == pytest.approx((40 + 75 + 20, 810), abs=1e-3)
    line = on_map(shapely.from_wkt("LINESTRING (0.2 1.4, 0.2 1, 7.7 1, 7.7 0.8)"))
    assert route.geometry.hausdorff_distance(line) < 1e-3
    assert route.points == tuple((x, 1) for x in range(9))
    assert gw.referrals(found, start, goal).cost[0] == pytest.approx(route.cost)
    assert found.route(start, start).cost == 0


@pytest.mark.parametrize(
    ("ends", "cost"), [([(3.1, 1), (3.4, 1)], 3), ([(3.1, 1.4), (3.4, 1.4)], 30)]
)
def test_two_points_between_the_same_nodes(router, ends, cost):
    found = router(features(ACROSS, highway=["main"]))
    route = found.route(*map(features, ends))
    assert (route.cost, route.length, route.steps) == pytest.approx((cost, 30, 0), abs=1e-3)


def test_layers_apply_in_the_cells_that_a_road_passes(router):
    friction = np.ones((5, 9))
    friction[1, 3] = 5
    found = router(features(ACROSS, highway=["main"]), ground=0, friction=friction)
    assert times(found) == (120, 120)
    assert found.route(WEST, EAST, extra={(5, 1): 7, (5, 2): 9}).cost == pytest.approx(127)
    with pytest.raises(gw.NoRouteError):
        found.route(WEST, EAST, avoid=[(5, 1)])
    with pytest.raises(gw.InputError, match=r"extra at \(5, 1\) is -1"):
        found.route(WEST, EAST, extra=np.where(np.arange(9) == 5, -1, 0 * friction))


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("layer", ["friction", "toll"])
def test_a_layer_with_no_value_closes_a_road(router, layer, value):
    values = np.ones((5, 9))
    values[1, 3] = value
    with pytest.raises(gw.NoRouteError):
        router(features(ACROSS, highway=["main"]), ground=0, **{layer: values}).route(WEST, EAST)


def test_the_row_ground_needs_no_cover(raster):
    layers = {"roads": features(ACROSS, highway=["main"]), "speeds": SPEEDS | {"ground": 1.8}}
    terrain = gw.Terrain.read(raster(TERRAIN.heights), **layers)
    assert gw.Router(terrain).route(WEST, (8, 3)).cost == pytest.approx(80 + 400)


def test_a_hikers_track_follows_the_trail(cli, raster, tmp_path):
    trail = features("LINESTRING (0 1, 3.3 2.2, 4.6 0.7, 8 1)")
    trail.to_file(tmp_path / "trail.gpkg")
    dem, gpx = raster(np.full((5, 9), 50)), tmp_path / "a.gpx"
    ends = "--from", "0,1", "--to", "8,1"
    status, out, _ = cli(
        "route", dem, "--roads", tmp_path / "trail.gpkg", *ends, "-o", gpx, "--json"
    )
    assert (status, json.loads(out)["length"]) == (0, pytest.approx(trail.length[0]))
    points = gpxpy.parse(gpx.read_text()).tracks[0].segments[0].points
    line = shapely.LineString([(point.longitude, point.latitude) for point in points])
    assert line.hausdorff_distance(trail.to_crs(4326).geometry[0]) < 1e-7


def test_planning_among_roads(router):
    found = router(features(ACROSS, highway=["main"]))
    places = features((0.2, 1.1), (4.1, 0.8), (7.9, 1.2))
    links = gw.Network(found, places)
    assert links.table.cost.round(2).tolist() == [69, 78]
    assert links.corridors[1, 2] == pytest.approx(0, abs=1e-3)
    people = np.ones((5, 9))
    assert gw.allocate(found, places[:1], people, capacity=99, limit=60).table.served[0] == 6
    assert gw.best_sites(found, people, 1, limit=45, candidates=places).name[0] == "1"
    assert found.field(places[:1]).flow[1, 5].tolist() == [-1, 0]


@pytest.mark.parametrize(
    ("roads", "speeds", "words"),
    [
        (
            features("POLYGON ((1 1, 3 1, 3 3, 1 1))", highway=["main"]),
            SPEEDS,
            "has polygons, in feature 0",
        ),
        (features(ACROSS, (1, 1), highway=["main"] * 2), SPEEDS, "has points, in feature 1"),
        (features(ACROSS, route=["ferry"]), {1: 5}, "class ferry, for which speeds gives no speed"),
        (features(ACROSS, highway=["main"]), {"main": (9, "boat", -1)}, "wait of class main is -1"),
    ],
)
def test_bad_input_names_its_cause(router, roads, speeds, words):
    with pytest.raises(gw.InputError, match=words):
        router(roads, speeds=speeds)


def test_without_speeds_a_ferry_is_not_walked(raster):
    with warns("the ferry in feature 0 is left out"):
        terrain = gw.Terrain.read(raster(TERRAIN.heights), roads=features(ACROSS, route=["ferry"]))
    assert times(gw.Router(terrain))[0] == pytest.approx(800 * math.exp(0.175), abs=0.01)
