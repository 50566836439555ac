"""True metres, positions, and files that other software reads back."""

import json
import sys

import gpxpy
import numpy as np
import pyproj
import pytest
import rasterio

import gridwalk as gw

GEOD = pyproj.Geod(ellps="WGS84")
HEIGHTS = np.arange(48.0).reshape(6, 8)


@pytest.mark.parametrize(
    ("crs", "transform", "tolerance"),
    [
        ("EPSG:4326", (0.5, 0, 10, 0, -0.25, 70), 1e-6),
        ("EPSG:4326", (0.01, 0, 10, 0, 0.01, -40), 1e-6),
        ("EPSG:4269", (0.001, 0, -100, 0, -0.001, 40), 1e-6),
        ("EPSG:3857", (500, 0, 1e6, 0, -500, 8.4e6), 1e-6),
        ("EPSG:3395", (500, 0, 1e6, 0, -500, 8.4e6), 1e-6),
        ("EPSG:2263", (100, 0, 1e6, 0, -100, 2e5), 1e-4),
        ("EPSG:32632", (24, 18, 5e5, 18, -24, 5e6), 1e-3),
        ("EPSG:32632", (30, 12, 5e5, 0, -20, 5e6), 1e-3),
    ],
)
def test_lengths_are_true_metres_and_routes_are_shortest(geotiff, crs, transform, tolerance):
    terrain = gw.Terrain.read(geotiff(HEIGHTS, transform, crs), z_scale=1)
    router = gw.Router(terrain, cost="distance", neighbors=16)
    field = router.field((0, 5))
    for goal in [(x, y) for x in range(8) for y in range(6)]:
        route = router.route((0, 5), goal)
        positions = np.array([terrain.position(point) for point in route.points])
        assert route.length == pytest.approx(GEOD.line_length(*positions.T), rel=tolerance)
        assert route.cost == pytest.approx(field[goal], rel=1e-9)
        assert terrain.locate(*positions[-1]) == goal


def test_cell_size_overrides_costs_but_not_positions(geotiff):
    terrain = gw.Terrain.read(geotiff(HEIGHTS), cell_size=(2, 3))
    assert gw.Router(terrain, cost="distance").route((0, 0), (4, 0)).cost == 8
    assert terrain.position((1, 0), crs=None) == (600045, 4999985)


def test_swapped_positions_get_a_hint(geotiff):
    terrain = gw.Terrain.read(geotiff(HEIGHTS))
    longitude, latitude = terrain.position((2, 2))
    with pytest.raises(gw.InputError, match=r"swapped.*longitude comes first"):
        terrain.locate(latitude, longitude)
    with pytest.raises(gw.InputError, match="coordinate system"):
        gw.Terrain(HEIGHTS).locate(7, 46)


def test_replace_keeps_the_place(geotiff):
    terrain = gw.Terrain.read(geotiff(HEIGHTS))
    rough = terrain.replace(friction=terrain.heights + 1)
    assert (rough.crs, rough.transform) == ("EPSG:32632", (30, 0, 6e5, 0, -30, 5e6))
    assert terrain.friction is None
    with pytest.raises(gw.InputError, match="do not line up"):
        terrain.replace(heights=HEIGHTS.T)


@pytest.mark.parametrize(
    "other",
    [
        {"transform": (30, 0, 600015, 0, -30, 5e6)},
        {"transform": (31, 0, 6e5, 0, -30, 5e6)},
        {"crs": "EPSG:32633"},
    ],
)
def test_layers_that_do_not_line_up_are_both_described(geotiff, other):
    with pytest.raises(gw.InputError, match=r"a\.tif has 8 x 6 .* but .*b\.tif has 8 x 6"):
        gw.Terrain.read(geotiff(HEIGHTS), friction=geotiff(HEIGHTS, name="b.tif", **other))


def test_routes_are_read_back_in_the_right_place(geotiff, tmp_path):
    route = gw.Router(gw.Terrain.read(geotiff(HEIGHTS))).route((0, 0), (7, 5))
    for suffix in "GPX", "geojson", "csv", "json":
        route.save(tmp_path / f"r.{suffix}")
    to_degrees = pyproj.Transformer.from_crs(32632, 4326, always_xy=True).transform
    expected = np.transpose(to_degrees(600015 + 30 * route.xs, 4999985 - 30 * route.ys))

    [track] = gpxpy.parse((tmp_path / "r.GPX").read_text()).tracks
    [segment] = track.segments
    np.testing.assert_allclose(
        [(p.longitude, p.latitude) for p in segment.points], expected, atol=1e-8, rtol=0
    )
    assert [point.elevation for point in segment.points] == HEIGHTS[route.ys, route.xs].tolist()
    feature = json.loads((tmp_path / "r.geojson").read_text())
    assert (feature["type"], feature["geometry"]) == ("Feature", route.__geo_interface__)
    np.testing.assert_allclose(feature["geometry"]["coordinates"], expected)
    table = np.genfromtxt(tmp_path / "r.csv", delimiter=",", names=True)
    assert table.dtype.names == ("x", "y", "height", "cost", "lon", "lat", "unit")
    assert (tuple(table[0])[:4], tuple(table[-1])[:4]) == ((0, 0, 0, 0), (7, 5, 47, route.cost))
    assert json.loads((tmp_path / "r.json").read_text())["points"] == [
        list(p) for p in route.points
    ]


def test_the_antimeridian_and_a_route_of_one_cell(geotiff):
    terrain = gw.Terrain.read(geotiff(np.zeros((1, 4)), (1, 0, 178, 0, -1, 1), "EPSG:4326"))
    router = gw.Router(terrain)
    assert terrain.locate(-178.5, 0.5) == (3, 0)
    assert router.route((1, 0), (2, 0)).__geo_interface__ == {
        "type": "MultiLineString",
        "coordinates": [[[179.5, 0.5], [180, 0.5]], [[-180, 0.5], [-179.5, 0.5]]],
    }
    assert router.route((0, 0), (0, 0)).__geo_interface__["coordinates"] == [[178.5, 0.5]] * 2


@pytest.mark.parametrize("suffix", ["tif", "asc"])
@pytest.mark.parametrize("transform", [(30, 0, 6e5, 0, -30, 5e6), (30, 0, 6e5, 0, 20, 5e6)])
def test_fields_are_read_back_in_the_right_place(geotiff, tmp_path, suffix, transform):
    terrain = gw.Terrain.read(geotiff(HEIGHTS, transform, nodata=9))
    field = gw.Router(terrain).field((7, 0), limit=200)
    field.save(path := tmp_path / f"f.{suffix}")
    with rasterio.open(path) as file:
        costs = file.read(1, masked=True).filled(np.inf)
        assert file.crs.to_epsg() == 32632
        for y, x in np.ndindex(6, 8):
            at = file.index(*terrain.position((x, y), crs=None))
            assert costs[at] == pytest.approx(field[x, y], rel=1e-6)
    assert 2 < np.isinf(costs).sum() < 46
    assert gw.Terrain.read(friction=path).locate(*terrain.position((7, 3)))[0] == 7


def test_no_geo_formats_without_a_coordinate_system(tmp_path):
    route = gw.Router(gw.Terrain.parse("..")).route((0, 0), (1, 0))
    assert not hasattr(route, "__geo_interface__")
    for name in "r.gpx", "r.geojson":
        with pytest.raises(gw.InputError, match="coordinate system"):
            route.save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_without_the_geo_extra_srtm_works_and_geotiff_names_it(
    geotiff, write, monkeypatch, tmp_path
):
    path = geotiff(HEIGHTS)
    samples = np.full((1201, 1201), 500, ">i2")
    samples[0, 1] = -32768
    monkeypatch.setitem(sys.modules, "rasterio", None)
    monkeypatch.setitem(sys.modules, "pyproj", None)
    terrain = gw.Terrain.read(write("s12w071.HGT", samples.tobytes()))
    assert terrain.position((0, 1200)) == pytest.approx((-71, -12))
    assert np.argwhere(terrain.blocked).tolist() == [[0, 1]]
    route = gw.Router(terrain).route(terrain.locate(-70.5, -11.5), terrain.locate(-70.5, -11.4))
    assert route.length == pytest.approx(GEOD.inv(-70.5, -11.5, -70.5, -11.4)[2])
    route.save(tmp_path / "r.gpx")
    with pytest.raises(gw.InputError, match=r"pip install 'gridwalk\[geo\]'"):
        gw.Terrain.read(path)


def test_a_prj_keeps_axes_that_point_south_and_west(geotiff, tmp_path):
    terrain = gw.Terrain.read(geotiff(HEIGHTS, (30, 0, 1.06e6, 0, -30, 7e5), "EPSG:5513"))
    gw.Router(terrain).field((0, 0)).save(path := tmp_path / "f.asc")
    assert gw.Terrain.read(friction=path).position((1, 1)) == pytest.approx(
        terrain.position((1, 1))
    )
