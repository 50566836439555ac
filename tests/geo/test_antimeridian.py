"""Features on rasters in degrees that run past 180."""

import geopandas
import numpy as np
import pytest
import shapely
from shapely import box

import gridwalk as gw


def ground(west, width, **layers):
    return gw.Terrain(np.zeros((10, width)), transform=(1, 0, west, 0, -1, 5), crs=4326, **layers)


def frame(*geometries, crs=4326, **columns):
    return geopandas.GeoDataFrame(columns, geometry=list(geometries), crs=crs)


def columns_of(mask):
    return np.flatnonzero(np.ma.filled(mask, 0).any(axis=0)).tolist()


@pytest.mark.parametrize(
    ("west", "width", "spans", "expected"),
    [
        (175, 10, [(-1.5, 1.5), (-178.5, -177.5)], [6, 7]),
        (0, 360, [(-1.5, 1.5)], [0, 1, 358, 359]),
        (-185, 10, [(178.5, 179.5)], [3, 4]),
        (-179, 10, [(182.5, 183.5)], [1, 2]),
        (175, 10, [(-180, 180)], list(range(10))),
    ],
)
def test_a_feature_covers_only_its_own_longitudes(west, width, spans, expected):
    walls = frame(*(box(left, -0.5, right, 0.5) for left, right in spans))
    assert columns_of(ground(west, width, blocked=walls).blocked) == expected


def test_a_projected_feature_across_180_stays_in_one_piece():
    feature = frame(box(178.5, -0.5, 181.5, 0.5)).to_crs(32660)
    assert columns_of(ground(175, 10).layer(feature)) == [3, 4, 5, 6]
    assert columns_of(ground(-180, 360).layer(feature)) == [0, 1, 358, 359]


def test_a_point_lies_in_one_cell():
    points = frame(shapely.Point(0.5, 0.5), shapely.Point(-2.5, 0.5))
    assert columns_of(ground(0, 362).layer(points)) == [0, 357]


def test_people_count_by_their_share_on_the_raster():
    areas = frame(box(-178.5, 0, -177.5, 1), box(-176, 0, -174, 1), people=[100, 10])
    assert ground(175, 10).layer(areas, column="people", resampling="sum").sum() == pytest.approx(
        105
    )


def test_a_window_past_180_keeps_its_walls(geotiff, tmp_path):
    path = geotiff(np.zeros((10, 10)), (1, 0, 175, 0, -1, 5), "EPSG:4326")
    frame(box(-178.5, 0, -177.5, 1), box(179.2, 0, 179.8, 1)).to_file(tmp_path / "a.gpkg")
    terrain = gw.Terrain.read(path, blocked=tmp_path / "a.gpkg", bounds=(179, -5, 184, 5))
    assert columns_of(terrain.blocked) == [0, 2, 3]


def test_an_edge_that_jumps_across_180_is_named():
    with pytest.warns(gw.GridwalkWarning, match="feature 0 has an edge from 179 to -179"):
        ground(175, 10).layer(frame(shapely.LineString([(179, 0.5), (-179, 0.5)])))
