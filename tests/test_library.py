"""Python can compute and save all that a command can."""

import math
import pickle

import geopandas
import numpy as np
import pyogrio
import pytest
import rioxarray
import shapely
from hypothesis import given
from hypothesis import strategies as st

import gridwalk as gw
from tests.land import CRS, ROUTER, TERRAIN, TRANSFORM, features, lonlat, places

CLINICS = features((1, 1), (7, 3), name=["A", "B"], capacity=[10, 20])
PEOPLE = np.ones((5, 9))
HALVES = features(shapely.box(-0.5, -0.5, 4.5, 4.5).wkt, shapely.box(4.5, -0.5, 8.5, 4.5).wkt)


def test_places_keep_their_names_and_columns():
    clinics = TERRAIN.places(CLINICS)
    assert (len(clinics), clinics.names) == (2, ["A", "B"])
    assert clinics.table.to_dict("list") == {"name": ["A", "B"], "capacity": [10, 20]}


def test_places_are_read_once(write):
    path = write("a.csv", f"name,lon,lat,capacity\nA,{lonlat(1, 1)},7")
    clinics = TERRAIN.places(path)
    path.unlink()
    assert gw.allocate(ROUTER, clinics, PEOPLE, limit="1km").table.served.tolist() == [7]
    assert ROUTER.route(clinics, (3, 1)).start == (1, 1)


def test_several_sources_are_numbered_in_order():
    joined = TERRAIN.places([(0, 0), CLINICS])
    assert joined.names == ["0", "A", "B"]
    assert joined.table.capacity.tolist()[1:] == [10, 20]


@pytest.mark.parametrize("convert", [list, np.array, shapely.points])
def test_with_a_crs_pairs_are_positions(convert):
    pairs = convert([TERRAIN.position((1, 1)), TERRAIN.position((7, 3))])
    assert places(TERRAIN.places(pairs, crs=4326)) == {"0": [(1, 1)], "1": [(7, 3)]}


def test_a_position_off_the_terrain_is_refused():
    with pytest.raises(gw.InputError, match="outside"):
        TERRAIN.places((0, 0), crs=4326)


def test_places_belong_to_one_grid():
    clinics = TERRAIN.places(CLINICS)
    assert gw.Router(TERRAIN.replace(friction=PEOPLE)).field(clinics)[1, 1] == 0
    with pytest.raises(gw.InputError, match="its own terrain"):
        gw.Router(gw.Terrain(friction=PEOPLE)).field(clinics)


def test_places_can_be_pickled():
    assert places(pickle.loads(pickle.dumps(TERRAIN.places(CLINICS)))).keys() == {"A", "B"}


def test_results_know_their_terrain():
    field = ROUTER.field((0, 0))
    results = ROUTER, ROUTER.route((0, 0), (1, 1)), field, field.route((1, 1))
    assert all(result.terrain is TERRAIN for result in results)


def test_cell_size():
    assert TERRAIN.cell_size == (100, 100)
    assert gw.Terrain(friction=PEOPLE).cell_size is None


def test_a_replaced_router_keeps_the_other_rules():
    router = gw.Router(TERRAIN, neighbors=4, unit="paces").replace(cost="steps")
    assert (router.route((0, 0), (2, 2)).cost, router.unit) == (4, "paces")


def test_a_replaced_router_works_out_its_defaults_again():
    assert ROUTER.replace(cost="steps").route((0, 0), (3, 1)).steps == 3


def test_a_routes_geometry():
    line = ROUTER.route((0, 0), (1, 0)).geometry
    assert line.equals(shapely.LineString([(500_050, 999_950), (500_150, 999_950)]))


@pytest.mark.parametrize(
    ("text", "levels"),
    [("15, 30, 60 min", [900, 1800, 3600]), ("600,1h", [600, 3600]), ("5min,400", [300, 400])],
)
def test_rising_levels_share_the_unit_that_follows_them(text, levels):
    field = gw.Router(gw.Terrain(np.zeros((2, 2)), cell_size=30)).field((0, 0))
    assert field.coverage(np.ones((2, 2)), text).cost.tolist() == levels


@pytest.mark.parametrize("text", ["1h", "60 min", "1 hour", "0.5 hrs 30 minutes", "3600"])
def test_costs_as_text(text):
    field = gw.Router(gw.Terrain(np.zeros((1, 9)), cell_size=1000)).field((0, 0), limit=text)
    assert np.isfinite(field.costs).sum() == 6
    assert field.isochrones([text]).cost.tolist() == field.isochrones(text).cost.tolist() == [3600]


def test_a_cost_in_the_wrong_unit_is_refused():
    with pytest.raises(gw.InputError, match="limit is '1h', but the cost is in m"):
        ROUTER.matrix((0, 0), (1, 1), limit="1h")


def test_all_results_give_one_unit():
    router = gw.Router(gw.Terrain(friction=2 * PEOPLE))
    units = {router.unit, router.route((0, 0), (1, 1)).unit, router.field((0, 0)).unit}
    assert units | {gw.network(router, [(0, 0), (3, 3)]).attrs["unit"]} == {"weighted cost"}


@pytest.mark.parametrize("suffix", [".csv", ".geojson", ".png"])
def test_a_field_is_saved_as_the_command_saves_it(cli, geotiff, tmp_path, suffix):
    ones, zones = geotiff(PEOPLE, TRANSFORM, CRS), tmp_path / "zones.gpkg"
    HALVES.to_file(zones)
    flags = "--isochrones", "5min", "--population", ones, "--zones", zones
    cli("field", ones, "--from", "1,1", *flags, "-o", tmp_path / f"a{suffix}")
    field = gw.Router(gw.Terrain.read(ones)).field((1, 1))
    field.save(tmp_path / f"b{suffix}", levels=["5 min"], population=ones, zones=zones)
    assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()


def test_a_fields_geopackage_has_the_layers_that_its_arguments_allow(tmp_path):
    field = ROUTER.field(CLINICS)
    field.save(path := tmp_path / "a.gpkg")
    assert pyogrio.list_layers(path)[:, 0].tolist() == ["catchments"]
    field.save(path, levels=[200], population=PEOPLE, zones=HALVES)
    assert geopandas.read_file(path, layer="zones").total.tolist() == [25, 20]


def test_a_table_of_coverage_needs_people(tmp_path):
    with pytest.raises(gw.InputError, match="needs population and levels"):
        ROUTER.field(CLINICS).save(tmp_path / "a.csv")


def test_a_plan_does_not_overwrite_its_places(tmp_path):
    CLINICS.to_file(path := tmp_path / "a.geojson")
    with pytest.raises(gw.InputError, match="also an input"):
        gw.Network(ROUTER, path).save(path)


def test_field_to_places_runs_backwards(cli, geotiff):
    slope = geotiff(np.arange(9.0)[np.newaxis] * 20 + 1, TRANSFORM, CRS)
    out = cli("field", slope, "--to", "0,0")[1]
    assert out.startswith("Time to (0, 0; lon 33.00046, lat 9.04611)\n")
    assert out == cli("field", slope, "--from", "0,0", "--reverse")[1]


CELLS = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 4)), min_size=1, max_size=5)


@given(st.integers(0, 99), CELLS, CELLS, CELLS, st.sampled_from([4, 8, 32]), st.booleans())
def test_batches_under_changes_equal_single_routes(seed, starts, goals, avoid, moves, on_disk):
    heights, extra = np.random.default_rng(seed).random((2, 5, 9)) * 20
    terrain = (gw.Terrain.open if on_disk else gw.Terrain.read)(heights, cell_size=100)
    router, changes = gw.Router(terrain, neighbors=moves), {"avoid": avoid, "extra": extra}

    def cost(start, goal):
        try:
            return router.route(start, goal, **changes).cost
        except gw.NoRouteError:
            return math.inf

    pairs = [(start, goal) for start in starts for goal in goals]
    expected = pytest.approx([cost(*pair) for pair in pairs])
    assert router.matrix(starts, goals, **changes).ravel().tolist() == expected
    assert [r.cost if r else math.inf for r in router.routes(pairs, **changes)] == expected


def test_a_lazy_data_array_works_as_a_loaded_one(geotiff):
    path = geotiff(PEOPLE, TRANSFORM, CRS, nodata=-1)

    def lazy():
        return rioxarray.open_rasterio(path, masked=True)

    assert ROUTER.field((0, 0)).coverage(lazy(), [3600]).population.tolist() == [45]
    assert gw.Terrain.read(path, cover=lazy(), speeds={1: 5}).friction.shape == (5, 9)
    bounds = (*TERRAIN.position((1, 3)), *TERRAIN.position((4, 1)))
    assert gw.Terrain.read(lazy(), bounds=bounds).width == 4
