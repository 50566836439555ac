"""Outside data with known answers."""

import csv
import io
import json
import re
import shlex

import numpy as np
import pyproj
import pytest
import rasterio

import gridwalk as gw


def as_rasterio_reads(path):
    with rasterio.open(path) as file:
        return file.read(1, masked=True).astype(float).filled(np.nan), file.transform, file.crs


def test_the_cave(cases):
    cave = gw.Cave.read(cases / "puzzles/cave.txt")
    assert (cave.trace().count, cave.best().count) == (46, 51)
    assert cave.best().start == ((3, 0), "down")


def test_the_hill(cases):
    hill = gw.Hill.read(cases / "puzzles/hill.txt")
    assert (hill.climb().steps, hill.best_climb().steps) == (31, 29)


@pytest.mark.parametrize("neighbors", [8, 16])
def test_fields_equal_r_walk(cases, neighbors):
    terrain = gw.Terrain.read(cases / "terrain/vinschgau.tif")
    source = terrain.locate(628375, 5167875, crs=None)
    assert source == (120, 100)
    router = gw.Router(terrain, cost="naismith", cut_corners=True, neighbors=neighbors)
    expected = as_rasterio_reads(cases / f"terrain/vinschgau_rwalk{neighbors}.tif")[0]
    np.testing.assert_allclose(
        router.field(source).costs, np.nan_to_num(expected, nan=np.inf), rtol=1e-6
    )


@pytest.mark.parametrize("name", ["64room_000", "lak304d", "random512-10-0"])
def test_every_moving_ai_query(cases, cli, name):
    path = cases / f"movingai/{name}.map"
    status, out, _ = cli("batch", path, "--queries", f"{path}.scen")
    rows = list(csv.DictReader(io.StringIO(out)))
    assert status == 0
    assert len(rows) == len(path.with_suffix(".map.scen").read_text().strip().splitlines()) - 1
    assert max(abs(float(row["cost"]) - float(row["optimal"])) for row in rows) < 0.001


@pytest.mark.parametrize("goal", [(40, 85), (60, 60), (50, 70), (20, 20), (25, 45)])
def test_distances_in_degrees_are_the_ellipsoids(cases, goal):
    terrain = gw.Terrain.read(cases / "terrain/luxembourg.tif")
    route = gw.Router(terrain, cost="distance", neighbors=16).route((40, 60), goal)
    positions = np.array([terrain.position(point) for point in route.points])
    assert route.cost == pytest.approx(
        pyproj.Geod(ellps="WGS84").line_length(*positions.T), rel=1e-6
    )


@pytest.mark.parametrize(
    "name", ["vinschgau.tif", "luxembourg.tif", "delta_feet.tif", "kootenai.asc"]
)
def test_rasters_are_as_rasterio_reads_them(cases, name):
    heights, transform, crs = as_rasterio_reads(cases / "terrain" / name)
    terrain = gw.Terrain.read(cases / "terrain" / name, z_scale=0.3048)
    np.testing.assert_allclose(terrain.heights, heights * 0.3048, rtol=1e-7)
    np.testing.assert_array_equal(terrain.blocked, np.isnan(heights))
    assert rasterio.Affine(*terrain.transform).almost_equals(transform)
    assert crs == terrain.crs


def test_the_volcano_is_as_numpy_reads_it(cases):
    path = cases / "terrain/volcano.csv"
    np.testing.assert_array_equal(
        gw.Terrain.read(path).heights, np.loadtxt(path, delimiter=",", skiprows=1)
    )


def vector_case_fault(case, status, out, err):
    """What is wrong with a command's outcome, if anything."""
    if status != case.get("status", 0):
        return f"status {status}"
    if not re.search(case.get("warns", ""), err) or (err and not case.keys() & {"warns", "status"}):
        return "standard error"
    result = json.loads(out or "{}")
    figures = {
        "cost": result.get("cost"),
        "reached": result.get("reached"),
        "farthest": result.get("farthest", {}).get("cost"),
        "people": sum(row["population"] for row in result.get("coverage", ())),
    }
    for name in case.keys() & figures:
        if figures[name] != pytest.approx(case[name], rel=0.002):
            return f"{name} {figures[name]}"
    if "cost_at_most" in case and result["cost"] > case["cost_at_most"]:
        return f"cost {result['cost']}"
    return None


def test_vector_files_and_tables(cases, cli, monkeypatch):
    faults = []
    for case in json.loads((cases / "vectors/cases.json").read_text()):
        monkeypatch.chdir(cases / "vectors" / case["folder"])
        status, out, err = cli(*shlex.split(case["command"]), "--json")
        if fault := vector_case_fault(case, status, out, err):
            faults.append(f"{case['folder']}: {case['command']}: {fault}: {err}")
    assert not faults, "\n".join(faults)
