"""People count in the zone where they live, however coarse the cells are."""

import geopandas
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import gridwalk as gw
from tests.land import CRS, ROUTER, TERRAIN, on_map

EVERYWHERE = shapely.box(-0.5, -0.5, 8.5, 4.5)


def random_zones(rng):
    """Triangles that may overlap, and then the rest of the map."""
    triangles = shapely.polygons(rng.uniform(-0.5, (8.5, 4.5), (3, 3, 2)))
    return [*shapely.buffer(triangles, 0.4) & EVERYWHERE, EVERYWHERE]


def frame(geometries, **columns):
    return geopandas.GeoDataFrame(columns, geometry=list(map(on_map, geometries)), crs=CRS)


def check(router, people, zones, xs, ys, counts):
    """Each person's zone is found by a plain test, and their cost is that of their cell."""
    homes = np.argmax([shapely.contains_xy(zone, xs, ys) for zone in zones], axis=0)
    field = router.field((0, 0))
    is_near = np.asarray(field.costs)[ys.round().astype(int), xs.round().astype(int)] <= 450
    table = field.coverage(people, [450], zones=frame(zones))
    np.testing.assert_allclose(table.total, np.bincount(homes, counts, 4), 1e-6)
    np.testing.assert_allclose(table.population, np.bincount(homes, counts * is_near, 4), 1e-6)
    return table


@pytest.mark.filterwarnings("ignore:.*has no cell of its own")
@given(st.integers(0, 2**32))
@settings(max_examples=15)
def test_points(seed):
    rng = np.random.default_rng(seed)
    positions, counts = rng.uniform(-0.5, (8.5, 4.5), (60, 2)), rng.integers(1, 99, 60)
    people, zones = frame(shapely.points(positions), population=counts), random_zones(rng)
    table = check(ROUTER, people, zones, *positions.T, counts)
    served = gw.allocate(ROUTER, (0, 0), people, capacity=1e9, limit=450).by_zone(frame(zones))
    np.testing.assert_allclose(served[["people", "served"]], table[["total", "population"]])


@pytest.mark.parametrize("is_on_disk", [False, True])
@pytest.mark.parametrize("scale", [2, 5])
def test_a_finer_raster(raster, scale, is_on_disk):
    rng = np.random.default_rng(scale)
    counts = rng.integers(0, 9, (5 * scale, 9 * scale))
    ys, xs = (np.indices(counts.shape).reshape(2, -1) + 0.5) / scale - 0.5
    load = gw.Terrain.open if is_on_disk else gw.Terrain.read
    router = gw.Router(load(raster(TERRAIN.heights, "dem.tif")), cost="distance")
    check(router, raster(counts, size=100 / scale), random_zones(rng), xs, ys, counts.ravel())
