"""Results that others can use: positions beside cells, workbooks, and zones of an allocation."""

import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas
import pyogrio
import pyproj
import pytest

import gridwalk as gw
from tests.land import CRS, ROUTER, TERRAIN, features, warns

WEST, EAST = (f"POLYGON (({a} -1, {b} -1, {b} 5, {a} 5, {a} -1))" for a, b in [(-1, 3.6), (3.6, 9)])
PEOPLE = np.full((5, 9), 10.04)
STUDY = "dem.tif --from clinics.gpkg --population people.tif"


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TERRAIN.save_layer(TERRAIN.heights, "dem.tif")
    TERRAIN.save_layer(PEOPLE, "people.tif")
    features((1, 1), (7, 3), name=["A", "=1+1"], capacity=[100, 500]).to_file("clinics.gpkg")
    features(WEST, EAST, name=["West", "East"]).to_file("zones.gpkg")
    (tmp_path / "pairs.csv").write_text("id,from_x,from_y,to_x,to_y\n007,0,0,8,0\n")

    def run(line):
        status, out, error = cli(*line.split())
        assert (status, error) == (0, "")
        return json.loads(out) if "--json" in line else out

    return run


def lonlat(x, y):
    to_degrees = pyproj.Transformer.from_crs(CRS, 4326, always_xy=True)
    return pytest.approx(to_degrees.transform(500_050 + 100 * x, 999_950 - 100 * y), abs=1e-5)


def sheets(name):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(name)}


def test_each_cell_in_a_text_has_its_position(run):
    text = run("route dem.tif --from 0,0 --to 8,4") + run("field dem.tif --from 2,1")
    found = re.findall(r"\((\d+), (\d+); lon ([\d.]+), lat ([\d.]+)\)", text)
    assert len(found) == 4
    for x, y, lon, lat in found:
        assert (float(lon), float(lat)) == lonlat(int(x), int(y))


def test_each_cell_in_a_table_has_its_position(run):
    rows = [run("field dem.tif --from 2,1 --json")["farthest"]]
    rows += run(f"site {STUDY} --limit 2min --count 2 --json")["rows"]
    run("route dem.tif --from 0,0 --to 8,4 -o a.csv")
    table = pandas.read_csv("a.csv")
    assert list(table) == ["x", "y", "height", "cost", "lon", "lat", "unit"]
    for row in *rows, *table.to_dict("records"):
        assert (row["lon"], row["lat"]) == lonlat(row["x"], row["y"])


def test_a_batch_gains_its_unit_and_the_positions_of_its_cells(run):
    run("batch dem.tif --queries pairs.csv -o a.csv -o a.xlsx")
    [row] = pandas.read_csv("a.csv").to_dict("records")
    assert list(row)[5:9] == ["status", "cost", "steps", "unit"]
    assert (row["to_lon"], row["to_lat"]) == lonlat(8, 0)
    header, shown = sheets("a.xlsx")["Routes"]
    assert shown[0] == "007"
    assert shown[header.index("Time (minutes)")] == round(row["cost"] / 60, 1)


def test_a_workbook_has_minutes_whole_people_and_its_command(run):
    run(command := f"field {STUDY} --isochrones 90s --zones zones.gpkg -o a.xlsx")
    book = sheets("a.xlsx")
    assert list(book) == ["In all", "By zone", "By nearest place", "About"]
    assert book["By nearest place"] == [
        ("Number", "Name", "Within (minutes)", "People"),
        (0, "A", 1.5, 50),
        (1, "=1+1", 1.5, 50),
    ]
    assert book["About"][1:] == [("Command", f"gridwalk {command}"), ("Version", gw.__version__)]
    assert openpyxl.load_workbook("a.xlsx")["By nearest place"]["B3"].data_type == "s"


@pytest.mark.parametrize(
    ("command", "heading"),
    [
        ("route dem.tif --from 0,0 --to 8,4", "Time (minutes)"),
        ("matrix dem.tif --points clinics.gpkg", "Time (minutes) from"),
        ("matrix dem.tif --from 0,0 --to clinics.gpkg --nearest", "Length (km)"),
        (f"allocate {STUDY} --limit 5min", "Farthest (minutes)"),
        (f"site {STUDY} --limit 2min --count 1", "People added"),
        ("network dem.tif --points clinics.gpkg", "Back (minutes)"),
    ],
)
def test_every_table_can_be_a_workbook(run, command, heading):
    run(f"{command} -o a.xlsx")
    header, *rows = next(iter(sheets("a.xlsx").values()))
    assert heading in header and rows


def test_an_allocation_by_zone():
    found = gw.allocate(ROUTER, [(1, 1), (7, 3)], PEOPLE, capacity=[100, 500], limit=250)
    table = found.by_zone(features(WEST, EAST, name=["West", "East"]))
    served = PEOPLE - found.unserved
    assert table.people.tolist() == pytest.approx([PEOPLE[:, :4].sum(), PEOPLE[:, 4:].sum()])
    assert table.served.tolist() == pytest.approx([served[:, :4].sum(), served[:, 4:].sum()])
    assert table.share.tolist() == (table.served / table.people).tolist()


def test_one_geopackage_keeps_a_whole_study_however_often_it_is_saved(run):
    run("field dem.tif --from 0,0 -o old.tif")
    for _ in range(2):
        run(f"field {STUDY} --isochrones 90s --zones zones.gpkg --baseline old.tif -o a.gpkg")
        run(f"allocate {STUDY} --limit 5min -o a.gpkg")
        run(f"allocate {STUDY} --limit 5min --zones zones.gpkg -o a.gpkg")
        run(f"site {STUDY} --limit 2min --count 1 -o a.gpkg")
        run("network dem.tif --points clinics.gpkg -o a.gpkg")
        run("route dem.tif --from 0,0 --to 8,4 -o a.gpkg")
        run("batch dem.tif --queries pairs.csv -o a.gpkg")
        run("matrix dem.tif --from 0,0 --to clinics.gpkg --nearest -o a.gpkg")
    assert " ".join(sorted(pyogrio.list_layers("a.gpkg")[:, 0])) == (
        "allocation catchments isochrones links referrals route routes served_zones sites zones"
    )


def test_the_plugin_is_written_without_qgis(run):
    run("qgis -o plugin.zip")
    with zipfile.ZipFile("plugin.zip") as archive:
        assert f"version={gw.__version__}" in archive.read("gridwalk/metadata.txt").decode()
        assert {"gridwalk/__init__.py", "gridwalk/installation.json"} < set(archive.namelist())


def test_a_route_of_no_length_is_saved_as_geojson(run):
    run("matrix dem.tif --from clinics.gpkg --to clinics.gpkg --nearest -o a.geojson")
    assert pyogrio.read_dataframe("a.geojson").cost.tolist() == [0, 0]


def test_a_zone_with_people_beyond_the_map_gets_a_warning(raster):
    wide = raster(np.ones((5, 14)))
    zones = features("POLYGON ((-0.5 -0.5, 12 -0.5, 12 4.5, -0.5 4.5, -0.5 -0.5))", name=["Wide"])
    with warns("zone Wide lies partly beyond the map"):
        ROUTER.field((0, 0)).coverage(wide, [100], zones=zones)
    with warns("zone Wide lies partly beyond the map"):
        gw.allocate(ROUTER, (0, 0), wide, capacity=5, limit=100).by_zone(zones)


def test_a_zone_with_no_cell_gets_a_warning():
    town = "POLYGON ((1.1 1.1, 1.9 1.1, 1.9 1.9, 1.1 1.1))"
    zones = features(town, WEST, EAST, name=["Town", "West", "East"])
    with warns("zone Town has no cell of its own"):
        ROUTER.field((0, 0)).coverage(PEOPLE, [100], zones=zones)
