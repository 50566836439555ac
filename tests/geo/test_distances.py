"""Searches on rasters in degrees, against geodesics."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridwalk as gw
from tests.oracles import GraphInDegrees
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
    transform = cell[0], 0, 7, 0, cell[1], north
    rules = {"cost": cost, "neighbors": neighbors, "max_slope": max_slope}
    terrain = gw.Terrain.read(geotiff(heights, transform, "EPSG:4326"), blocked=blocked)
    router = gw.Router(terrain, **rules)
    expected = GraphInDegrees(transform, heights=heights, blocked=blocked, **rules).costs(
        [(0, 0)], reverse
    )
    np.testing.assert_allclose(router.field((0, 0), reverse=reverse).costs, expected, rtol=1e-7)
    for y, x in np.argwhere(expected < np.inf)[-3:]:
        ends = [(x, y), (0, 0)] if reverse else [(0, 0), (x, y)]
        assert router.route(*ends).cost == pytest.approx(expected[y, x], rel=1e-7)
