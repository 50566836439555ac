"""Searches on rasters in degrees, against geodesics."""

import numpy as np
import pyproj
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gridwalk as gw
from gridwalk.geo.crs import as_crs
from gridwalk.geo.distances import CurvedRuns, EvenRuns
from gridwalk.geo.placement import Placement, Transform
from gridwalk.geo.window import Window
from tests.oracles import Graph, GraphInDegrees
from tests.scenes import choose, uphill_squared

pytestmark = pytest.mark.kernels


@given(
    seed=st.integers(0, 2**32),
    north=choose([-80, -33.3, 0.002, 47, 89.9]),
    cell=choose([(1e-3, -1e-3), (4e-3, -1e-3), (1e-3, 2e-3)]),
    cost=choose(["distance", "tobler", "naismith", uphill_squared]),
    neighbors=choose([4, 8, 16, 32]),
    max_slope=choose([None, 1]),
    reverse=st.booleans(),
)
def test_fields_and_routes_in_degrees(
    geotiff, seed, north, cell, cost, neighbors, max_slope, reverse
):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 8, 2)
    heights, blocked = rng.normal(0, 1.5, shape), rng.random(shape) < 0.15
    blocked[0, 0] = False
    steepest = 90 if north > 89 else None
    transform = cell[0], 0, 7, 0, cell[1], north
    rules = {"cost": cost, "neighbors": neighbors, "max_slope": max_slope}
    terrain = gw.Terrain.read(
        geotiff(heights, transform, "EPSG:4326"), blocked=blocked, max_ground_slope=steepest
    )
    router = gw.Router(terrain, **rules)
    graph = GraphInDegrees(
        transform, heights=heights, blocked=blocked, max_ground_slope=steepest, **rules
    )
    expected, tolerance = graph.costs([(0, 0)], reverse), max(graph.tolerance, 1e-7)
    np.testing.assert_allclose(router.field((0, 0), reverse=reverse).costs, expected, tolerance)
    for y, x in np.argwhere(expected < np.inf)[-3:]:
        ends = [(x, y), (0, 0)] if reverse else [(0, 0), (x, y)]
        assert router.route(*ends).cost == pytest.approx(expected[y, x], tolerance)


# Each has its coordinate system, the position of its corner, and the size of a cell.
PROJECTED = [
    ("ESRI:54009", 9e6, 6e6, 1000),
    ("ESRI:54009", 6e6, 7.5e6, 1e5),
    ("ESRI:54008", 6.4e6, 6.1e6, 30),
    ("ESRI:54008", 6.4e6, 6.1e6, 2e5),
    ("EPSG:3031", -3e5, 3e5, 1e5),
    ("EPSG:3413", 3e6, 3e6, 5e4),
    ("EPSG:5070", -2e6, 3e6, 1e5),
    ("EPSG:3035", 2e6, 5.4e6, 100),
    ("EPSG:8857", 1e7, -4e6, 2e4),
    ("EPSG:32632", 6e5, 5e6, 30),
]


class GraphOnTheEarth(Graph):
    """A move's run is the geodesic between its cells' centres."""

    def __init__(self, transform, crs, **arguments):
        a, _, c, _, e, f = transform
        ys, xs = np.mgrid[-3:20, -3:20] + 0.5
        to_degrees = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
        self.positions = np.stack(to_degrees(c + a * xs, f + e * ys), axis=-1)
        self.geod = pyproj.Geod(ellps="WGS84")
        super().__init__(cell_size=1, **arguments)

    def run(self, x, y, dx, dy):
        start, end = self.positions[y + 3, x + 3], self.positions[y + 3 + dy, x + 3 + dx]
        return self.geod.inv(*start, *end)[2]


@settings(max_examples=settings().max_examples // 3)
@given(
    place=choose(PROJECTED),
    seed=st.integers(0, 2**32),
    cost=choose(["distance", "naismith", uphill_squared]),
    neighbors=choose([4, 8, 32]),
    reverse=st.booleans(),
)
def test_costs_are_true_in_any_projection(place, seed, cost, neighbors, reverse):
    (crs, left, top, size), rng = place, np.random.default_rng(seed)
    layers = {"heights": rng.random((7, 9)), "friction": rng.uniform(1, 1.2, (7, 9))}
    layers["blocked"] = (rng.random((7, 9)) < 0.1) & (np.arange(9) > 0)
    transform, rules = (size, 0, left, 0, -size, top), {"cost": cost, "neighbors": neighbors}
    router = gw.Router(gw.Terrain(**layers, transform=transform, crs=crs), **rules)
    expected = GraphOnTheEarth(transform, crs, **layers, **rules).costs([(0, 3)], reverse)
    field = router.field((0, 3), reverse=reverse)
    np.testing.assert_allclose(field.costs, expected, rtol=0.005)
    y, x = np.argwhere(expected < np.inf)[-1]
    ends = [(0, 3), (x, y)][:: -1 if reverse else 1]
    assert router.route(*ends).cost == pytest.approx(field[x, y], rel=1e-9)


def test_the_plane_of_utm_stays():
    terrain = gw.Terrain(np.zeros((9, 9)), transform=(30, 0, 2e5, 0, -30, 5e6), crs=32632)
    assert gw.Router(terrain, cost="distance").route((0, 0), (8, 0)).cost == 240


@pytest.fixture
def mollweide(geotiff):
    """The whole world, with hills of which some are too steep, and cells off the Earth."""
    heights = np.random.default_rng(1).normal(0, 8e4, (90, 180))
    return f"{geotiff(heights, (2e5, 0, -18e6, 0, -2e5, 9e6), 'ESRI:54009')}|z_scale=1"


def test_a_route_is_as_long_as_the_geodesics_and_stays_on_the_earth(mollweide):
    terrain = gw.Terrain.read(mollweide)
    field = gw.Router(terrain, cost="distance").field((90, 45))
    route = field.route((150, 15))
    positions = np.array([terrain.position(point) for point in route.points])
    assert route.length == pytest.approx(pyproj.Geod(ellps="WGS84").line_length(*positions.T), 1e-4)
    assert route.cost == pytest.approx(route.length, rel=1e-12)
    assert (0, 0) not in field


def test_a_curved_map_on_the_disk_has_the_costs_of_one_in_memory(mollweide):
    in_memory, on_disk = (
        gw.Router(terrain, cost="naismith").field((90, 45)).costs
        for terrain in (
            gw.Terrain.read(mollweide, sea_level=None, max_ground_slope=25),
            gw.Terrain.open(mollweide, sea_level=None, max_ground_slope=25, memory="1MB"),
        )
    )
    assert 0.3 < np.isfinite(in_memory).mean() < 0.75
    np.testing.assert_allclose(on_disk, in_memory, rtol=1e-12)


def test_a_bound_on_slope_holds_for_each_moves_true_run(mollweide):
    terrain, transform = gw.Terrain.read(mollweide), (2e5, 0, 6e6, 0, -2e5, 6e6)
    layers, rules = {"heights": terrain.heights[:9, :9]}, {"cost": "distance", "max_slope": 20}
    field = gw.Router(gw.Terrain(**layers, transform=transform, crs="ESRI:54009"), **rules).field(
        (4, 4)
    )
    expected = GraphOnTheEarth(transform, "ESRI:54009", **layers, **rules).costs([(4, 4)])
    np.testing.assert_allclose(field.costs, expected, rtol=1e-4)


@given(
    place=choose(
        [
            ("EPSG:32632", -2e5, 7e5),
            ("EPSG:3035", 2e6, 5e6),
            # These have a pole, the edge of the Earth, and an interruption.
            ("EPSG:3031", -2e4, 2e4),
            ("ESRI:54009", 1.802e7, 2e4),
            ("+proj=igh +datum=WGS84", -4.47e6, 1e5),
        ]
    ),
    cell=choose([1, 30, 400, 1500]),
    corner=st.tuples(st.integers(0, 50), st.integers(0, 50)),
)
def test_interpolated_centres_are_the_projected_ones_in_any_window(place, cell, corner):
    crs, west, north = place
    placement = Placement(140, 120, Transform(cell, 0, west, 0, -cell, north), as_crs(crs))
    runs = CurvedRuns(placement, Window(*corner, 90, 70), EvenRuns(cell, 0, 0, -cell))
    ys, xs = np.mgrid[:70, :90] + np.reshape(corner[::-1], (2, 1, 1)) + 0.5
    to_degrees = pyproj.Transformer.from_crs(crs, pyproj.CRS(crs).geodetic_crs, always_xy=True)
    lon, lat = to_degrees.transform(west + cell * xs, north - cell * ys)
    ellipsoid = pyproj.CRS(crs).ellipsoid
    to_space = f"+proj=cart +a={ellipsoid.semi_major_metre} +b={ellipsoid.semi_minor_metre}"
    expected = np.dstack(pyproj.Transformer.from_pipeline(to_space).transform(lon, lat, 0 * xs))
    expected[np.isinf(expected)] = np.nan
    np.testing.assert_allclose(runs.all_centres, expected, 0, 1e-8 * cell + 1e-7)
