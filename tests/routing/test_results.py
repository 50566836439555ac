"""Results hold data, and never the search that made them."""

import pickle
import weakref

import numpy as np
import pytest
from PIL import Image

import gridwalk as gw

VALUES = np.random.default_rng(0).integers(0, 9, (5, 7))


def test_everything_can_be_pickled():
    router = gw.Router(gw.Terrain(VALUES, blocked=VALUES == 8, cell_size=(30, 40)), max_climb=4)
    route, field = router.route((1, 0), (6, 4)), router.field((6, 4), reverse=True)
    router2, route2, field2 = pickle.loads(pickle.dumps((router, route, field)))
    assert router2.route((1, 0), (6, 4)).points == route2.points == route.points
    assert (route2.cost, route2.length) == (route.cost, route.length)
    assert field2.route((1, 0)).points == field.route((1, 0)).points
    np.testing.assert_array_equal(field2.costs, field.costs)
    np.testing.assert_array_equal(field2.nearest, field.nearest)


def test_results_do_not_keep_their_routers_scratch_space():
    router = gw.Router(gw.Terrain.parse("..."))
    results = router.route((0, 0), (2, 0)), router.field((0, 0)), *router.routes([((0, 0), (1, 0))])
    engine = weakref.ref(router._engine)
    del router
    assert engine() is None
    assert [results[0].length, results[1].route((2, 0)).length, results[2].length] == [2, 2, 1]


@pytest.mark.slow
def test_saving_a_route_never_calls_its_cost_function(tmp_path):
    calls = []

    def cost(run, rise):
        calls.append(len(run))
        return run + np.abs(rise)

    router = gw.Router(gw.Terrain([[0, 1, 3], [9, 9, 9]], cell_size=2), cost=cost)
    routes = router.route((0, 0), (2, 0)), router.field((2, 0), reverse=True).route((0, 0))
    calls.clear()
    for route in routes:
        for suffix in "csv", "json", "png", "gif":
            route.save(tmp_path / f"a.{suffix}")
        assert np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1, usecols=3).tolist() == [
            0,
            3,
            7,
        ]
        assert Image.open(tmp_path / "a.gif").n_frames == 64
    assert calls == []


def test_a_climb_is_saved_with_whole_heights(tmp_path):
    gw.Hill.parse("SmE").climb(max_climb=13).save(path := tmp_path / "a.csv")
    assert (
        path.read_text()
        == "x,y,height,cost,unit\n0,0,0,0.0,steps\n1,0,12,1.0,steps\n2,0,25,2.0,steps\n"
    )


def test_a_given_unit_holds_with_extra():
    router = gw.Router(gw.Terrain.parse("..."), unit="m")
    assert router.route((0, 0), (2, 0), extra={(1, 0): 1}).unit == "m"
