"""What the numbers of a place mean, what it is called, and where it goes from a blocked cell."""

import json

import numpy as np
import pytest

import gridwalk as gw
from tests import workloads
from tests.land import CRS, TERRAIN, TRANSFORM, features, lonlat, places

RIVER = TERRAIN.replace(blocked=np.tile(np.arange(9) == 4, (5, 1)))


@pytest.mark.parametrize(("x", "expected"), [(3.8, (3, 2)), (4.2, (5, 2))])
def test_a_feature_on_a_blocked_cell_moves_to_its_own_bank(x, expected):
    assert np.argwhere(gw.Router(RIVER).field(features((x, 2))).costs == 0).tolist() == [
        list(expected[::-1])
    ]


def test_an_area_moves_only_if_it_has_no_open_cell():
    hut = features("POLYGON ((3.8 2, 4.1 2, 4 2.2, 3.8 2))")
    assert gw.Router(RIVER).route(hut, (0, 2)).start == (3, 2)
    assert (gw.Router(RIVER).field(features("LINESTRING (4 2, 5 2)")).costs == 0).sum() == 1


@pytest.mark.parametrize(("place", "snap"), [((4, 2), None), (features((4, 2)), 0)])
def test_a_cell_moves_only_with_snap_and_nothing_with_snap_0(place, snap):
    with pytest.raises(gw.InputError, match="is blocked"):
        gw.Router(RIVER, snap=snap).field(place)


def test_snap_reaches_further_than_the_neighbours():
    lake = TERRAIN.replace(blocked=np.tile(np.arange(9) > 1, (5, 1)))
    with pytest.raises(gw.InputError, match="snap moves a point"):
        gw.Router(lake).field(features((4, 2)))
    assert gw.Router(lake, snap=300).route(features((4, 2)), (0, 2)).start == (1, 2)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"id": [7], "Name": ["A"], "name_fr": ["B"]}, "A"),
        ({"id": [7], "FacilityName": ["A"]}, "A"),
        ({"osm_id": [7], "name_en": ["A"], "name_fr": ["B"]}, "7"),
        ({"osm_id": [7], "old id": [8], "valid": ["A"]}, "0"),
    ],
)
def test_the_column_of_names(columns, expected, write):
    table = write(
        "a.csv", f"x,y,{','.join(columns)}\n1,1,{','.join(str(v[0]) for v in columns.values())}"
    )
    assert list(places(features((1, 1), **columns))) == list(places(table)) == [expected]


@pytest.fixture
def dem(geotiff):
    return geotiff(np.ones((5, 9)), TRANSFORM, CRS)


@pytest.mark.parametrize(
    "pair", ["3,2", "500350,999750", lonlat(3, 2), ",".join(lonlat(3, 2).split(",")[::-1])]
)
def test_a_pair_is_read_in_the_one_way_that_fits(cli, dem, pair):
    assert json.loads(cli("route", dem, "--from", pair, "--to", pair, "--json")[1])["start"] == [
        3,
        2,
    ]


def test_all_pairs_of_a_command_are_read_in_one_way(cli, dem):
    status, _, error = cli("route", dem, "--from", lonlat(3, 2), "--to", "3,2")
    assert (status, "expected" in error) == (2, True)


def test_a_pair_that_fits_in_two_ways_is_refused(cli, geotiff):
    path = geotiff(np.ones((9, 9)), (1, 0, 0, 0, -1, 9), 4326)
    status, _, error = cli("field", path, "--from", "2.5,6.5")
    assert (status, "--coords lonlat or --coords latlon" in error) == (2, True)


@pytest.mark.parametrize("pair", ["3,2", "500350,999750", lonlat(3, 2)])
def test_a_tables_x_and_y_are_read_in_the_way_that_fits(cli, dem, write, pair):
    table = write("a.csv", f"name,x,y,pop\nA,{pair},7")
    _, out, error = cli("field", dem, "--from", table, "--population", table, "--isochrones", 0)
    assert ("Within 0 s: 7 people" in out, error) == (True, "")
    queries = write("q.csv", f"from_x,from_y,to_x,to_y\n{pair},{pair}")
    assert ",ok,0.0,0,s" in cli("batch", dem, "--queries", queries)[1]


@pytest.mark.parametrize("dtype", [float, np.int32])
def test_a_continuous_raster_is_refused_as_places(geotiff, dtype):
    path = geotiff((workloads.relief(60, 1) * 30).astype(dtype))
    with pytest.raises(gw.InputError, match="change from cell to cell"):
        gw.Router(gw.Terrain.read(path, z_scale=0.01, sea_level=None)).matrix(path, path)


def test_snap_and_closest_measure_along_sheared_cells():
    walls = [[0, 1, 0], [1, 1, 1], [1, 1, 0]]
    terrain = gw.Terrain(blocked=walls, transform=(30, 12, 5e5, 0, -30, 5e6), crs=CRS)
    assert gw.Router(terrain, snap=99).field((1, 1)).costs[0, 2] == 0
    found = gw.Router(terrain).route([(0, 0), (2, 0)], (1, 1), closest=True)
    assert found.points[-1] == (2, 0)
