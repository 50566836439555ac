"""Layers, people and places that are partly left out, and the messages that say so."""

import numpy as np
import pytest

import gridwalk as gw
from tests.land import ROUTER, TERRAIN, features, warns


def people(population, terrain=TERRAIN, sources=(0, 0)):
    return gw.Router(terrain).field(sources).coverage(population, [1e9]).population.sum()


@pytest.mark.parametrize("size", [100, 50])
def test_a_layer_that_covers_a_part_of_the_map(raster, size):
    part = raster(np.ones((500 // size, 400 // size)), "part.tif", size=size)
    heights = np.zeros((5, 9))
    heights[:, 8] = np.nan
    with warns(r"part.tif covers only a part .* 20 cells \(the first at 4,0; lon 33.00409, "):
        gw.Terrain.read(raster(heights), friction=part, align=True)
    with warns("part.tif covers only a part .* 25 open cells"):
        assert people(part) == pytest.approx(20 * (100 / size) ** 2)
    with warns("misses 25 cells .*, which are left open"):
        gw.Terrain.read(raster(TERRAIN.heights, "flat.tif"), blocked=part, align=True)
    heights[:, 4:] = np.nan
    assert gw.Terrain.read(raster(heights), cover=part, speeds={1: 5}).blocked.sum() == 25


def test_a_missing_tile_is_reported_but_nodata_is_not(raster):
    values = np.ones((5, 3))
    values[0, 0] = 9
    tiles = [raster(values, f"{left}.tif", left, nodata=9) for left in (0, 6)]
    with warns("misses 15 cells"):
        gw.Terrain.read(raster(TERRAIN.heights), toll=tiles)


def test_tiles_of_two_resolutions(raster):
    tiles = [raster(np.full((2, 2), 1), "a.tif", size=200), raster(np.full((4, 3), 2), "b.tif", 4)]
    with pytest.raises(gw.InputError, match=r"different resolutions.*align=True resamples them"):
        gw.Terrain.read(friction=tiles)
    assert (
        gw.Terrain.read(friction=tiles, align=True).friction.tolist() == [[1, 1, 1, 1, 2, 2, 2]] * 4
    )


def test_people_who_cannot_be_counted(raster):
    fine = np.ones((10, 18))
    fine[0, :2] = -200
    with warns("2 negative values"):
        assert people(raster(fine, size=50)) == pytest.approx(178)
    with warns("no population in feature 1"), warns("a negative population in feature 2"):
        assert people(features((1, 1), (2, 2), (3, 3), POP=["7", None, "-1"])) == 7
    with warns("40 people in feature 1 are outside"):
        assert people(features((1, 1), (99, 1), pop=[7, 40])) == 7


def test_sources_that_share_a_cell():
    clinics = features((1, 1), (5, 1), (1.2, 1), name=["A", "B", "C"])
    with warns(r"nearest to C \(in the cell of A\)"):
        assert people(np.ones((5, 9)), sources=clinics) == 45
    with warns(r"nearest to A \(in the cell of C\)"):
        ROUTER.field(clinics, initial=[5, 0, 0]).catchments()


def test_friction_that_is_given_as_heights(raster):
    path = raster(np.full((5, 9), 0.012))
    with pytest.raises(gw.InputError, match=r"look like costs.*friction="):
        gw.Terrain.read(path)
    assert gw.Terrain.read(path, z_scale=1).heights is not None
