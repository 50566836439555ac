"""The planning commands, their messages, and their maps."""

import json
import re

import geopandas
import numpy as np
import pandas
import pytest
from matplotlib.figure import Figure

import gridwalk as gw
from gridwalk.pictures import colours
from tests.land import CRS, ROUTER, TERRAIN, TRANSFORM, features

CLINICS = features((1, 1), (7, 3), name=["A", "=B"], capacity=[100, 500])
WEST, EAST = (f"POLYGON (({a} -1, {b} -1, {b} 5, {a} 5, {a} -1))" for a, b in [(-1, 3.6), (2, 9)])
PEOPLE = np.full((5, 9), 10.0)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TERRAIN.save_layer(TERRAIN.heights, "dem.tif")
    TERRAIN.save_layer(PEOPLE, "people.tif")
    CLINICS.to_file("clinics.gpkg")
    features(WEST, EAST, name=["West", "East"]).to_crs(4326).to_file("zones.geojson")


@pytest.fixture
def run(cli):
    def run(line, *outputs):
        status, out, error = cli(*line.split(), *(f"-o{name}" for name in outputs))
        assert (status, error) == (0, "")
        return json.loads(out) if "--json" in line else " ".join(out.split())

    return run


ALL = "a.csv", "a.gpkg", "a.geojson", "a.png", "a.pdf", "a.svg"


def saved(layer):
    table = pandas.read_csv("a.csv")
    assert list(geopandas.read_file("a.gpkg", layer=layer).columns) == [*table.columns, "geometry"]
    return table


@pytest.mark.parametrize("memory", ["", "--memory 50MB"])
def test_zones(run, memory):
    line = f"field dem.tif --from 0,0 --cost distance --isochrones 100,1km --limit 1km {memory}"
    line += " --population people.tif --zones zones.geojson"
    text = run(line, *ALL)
    assert (
        "Within 100 m: 30 people (6.7%)" in text
        and "Not reached within 1 km: 0 of 450 people" in text
    )
    assert "West 200 15.0% 100.0% East 250 0.0% 100.0%" in text
    assert saved("zones").unit.tolist() == ["m"] * 4
    record = run(f"{line} --json")
    assert record["zones"][0] == {
        "zone": 0, "name": "West", "cost": 100, "population": 30, "total": 200, "share": 0.15
    }  # fmt: skip
    assert record["population"] == {"total": 450, "unreached": 0}


@pytest.mark.parametrize("memory", ["", "--memory 50MB"])
def test_a_rectangular_matrix_and_referrals(run, memory):
    line = f"matrix dem.tif --cost distance --from 1,0 --from 7,0 --to clinics.gpkg {memory}"
    assert run(f"{line} --limit 300") == "name,A,'=B 0,100.0,inf 1,inf,300.0"
    run(line, "b.gpkg", "b.svg")
    assert len(geopandas.read_file("b.gpkg")) == 4
    text = run(f"{line} --nearest --limit 200", *ALL)
    assert "1 of 2 origins (50.0%)" in text and "0 A 100 m 100 m 1 no route" in text
    assert saved("referrals").cost.tolist() == [100, np.inf]


def test_allocate(run):
    line = "allocate dem.tif --from clinics.gpkg --population people.tif --limit 1h"
    text = run(f"{line} --unserved left.tif", *ALL)
    assert "450 of 450 people (100.0%)" in text and "=B 500 350 70.0%" in text
    assert saved("allocation").served.tolist() == [100, 350]
    assert gw.Terrain.read(friction="left.tif", toll=PEOPLE).friction.sum() == 0
    assert run(f"{line} --capacity 0 --json")["rows"][0]["cost"] is None


def test_site(run):
    line = "site dem.tif --cost distance --population people.tif --limit 100 --count 2"
    text = run(f"{line} --from clinics.gpkg", *ALL)
    assert "today: 100 of 450 people (22.2%)" in text and "2 new sites: 200 of 450" in text
    assert saved("sites").covered.tolist() == [150, 200]
    rows = run(f"{line} --candidates clinics.gpkg --json")["rows"]
    assert sorted((row["name"], row["x"], row["y"]) for row in rows) == [("=B", 7, 3), ("A", 1, 1)]


def test_network(run):
    line = "network dem.tif --cost distance --points clinics.gpkg --points 1,4"
    assert run(f"{line} --corridors c.tif", *ALL).startswith("3 links between 3 places")
    assert saved("links").to.tolist() == ["'=B", "2", "2"]
    assert gw.Terrain.read(friction="c.tif").friction[2, 1] == 0
    assert len(run(f"{line} --links tree --json")["rows"]) == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("allocate --from 1,1", "no columns .*--capacity"),
        ("allocate --from zones.geojson", r"no column named capacity .*\|capacity="),
        ("allocate --from 1,1 --capacity -1", r"capacity of \(1, 1; lon .*\) is negative"),
        ("allocate --from clinics.gpkg --memory 1GB", "--bounds"),
        ("site --count 0", "--count is 0"),
        ("site --count 1 --candidates 1,1 --blocked clinics.gpkg", r"\(1, 1; lon .*\) is blocked"),
        ("site --count 1 -o a.tif", "cannot save"),
        ("field --from 1,1 --isochrones 1h --zones clinics.gpkg", "expected polygons"),
    ],
)
def test_bad_input(cli, line, message):
    status, _, error = cli(*line.split(), "dem.tif", "--population", "people.tif", "--limit", "1h")
    assert status == 2 and re.search(message, error)


def test_bad_arguments():
    field = ROUTER.field((0, 0))
    sliver = features("POLYGON ((0.1 0.1, 0.2 0.1, 0.2 0.2, 0.1 0.1))")
    far = features("POLYGON ((90 0, 99 0, 99 9, 90 0))")
    for call, message in {
        lambda: gw.allocate(
            ROUTER, CLINICS.assign(capacity=[1, None]), PEOPLE, limit=9
        ): "=B is missing",
        lambda: gw.allocate(ROUTER, CLINICS, PEOPLE, capacity=[1], limit=9): "each of the 2",
        lambda: gw.best_sites(ROUTER, PEOPLE, 1, limit=9, candidates=[]): "there is none",
        lambda: gw.allocate(ROUTER, CLINICS, PEOPLE, capacity={0: 5, 1: 9}, limit=9): "each of",
        lambda: gw.best_sites(ROUTER, PEOPLE, 1.5, limit=9): "a whole number",
        lambda: gw.network(ROUTER, CLINICS, links="all"): "adjacent or tree",
        lambda: gw.referrals(TERRAIN, CLINICS, CLINICS): "expected a Router",
        lambda: field.coverage(PEOPLE, [1], zones=far): "does not overlap",
        lambda: field.coverage(PEOPLE, [1], zones=sliver): "centre of no cell",
        lambda: field.save("a.tif", title="x"): "no picture",
    }.items():
        with pytest.raises(gw.InputError, match=message):
            call()


@pytest.mark.parametrize("load", [gw.Terrain, gw.Terrain.open])
def test_referrals_are_straight(load):
    router = gw.Router(load(friction=np.ones((60, 150))))
    line = gw.referrals(router, (0, 0), (149, 59)).geometry[0]
    assert line.hausdorff_distance(line.simplify(99)) < 1


def test_siting_may_begin_with_no_sites():
    assert gw.best_sites(ROUTER, PEOPLE, 1, limit=100, existing=[]).covered.tolist() == [50]


def test_what_planning_leaves_out_gets_a_warning():
    with pytest.warns(gw.GridwalkWarning, match="only 1 of 3 sites"):
        assert len(gw.best_sites(ROUTER, PEOPLE, 3, limit=1e9)) == 1
    with pytest.warns(gw.GridwalkWarning, match="250 people are in no zone"):
        ROUTER.field((0, 0)).coverage(PEOPLE, [1], zones=features(WEST))
    islands = gw.Router(TERRAIN.replace(blocked=features("LINESTRING (4 0, 4 4)")))
    with pytest.warns(gw.GridwalkWarning, match="no link to A, =B"):
        assert gw.network(islands, CLINICS).empty


def test_a_map_tells_walls_from_missing_and_unreached_ground():
    cover = np.ones((5, 9))
    cover[:, 0], cover[:, 6] = np.nan, 0
    custom = "+proj=tmerc +lon_0=33.5 +x_0=500000 +ellps=WGS84"
    gw.Terrain(cover, transform=TRANSFORM, crs=custom).save_layer(cover, "cover.tif")
    terrain = gw.Terrain.read(cover="cover.tif", speeds={0: 0, 1: 5})
    ax = gw.Router(terrain).field((1, 1)).plot(Figure().subplots(), levels=[120, 600, 3600, 7200])
    keys = {key.get_text() for key in ax.get_legend().get_texts()}
    assert keys == {"water", "not reached", "no data", "place"}
    assert [tick.get_text() for tick in ax.figure.axes[1].get_yticklabels()] == ["2 min", "10 min"]
    pixels = ax.images[0].get_array()
    assert tuple(pixels[0, 0]) == colours.NO_DATA
    assert tuple(pixels[0, pixels.shape[1] * 13 // 18]) == colours.OPEN_WATER
    gw.Router(terrain).field((1, 1)).save("a.svg")
    assert "<!-- Transverse Mercator -->" in open_text("a.svg")


def open_text(name):
    with open(name, encoding="utf-8") as file:
        return file.read()


def test_titles_outlines_and_vector_graphics(run):
    router = gw.Router(gw.Terrain(friction=PEOPLE / 900, transform=TRANSFORM, crs=CRS), unit="min")
    router.field((0, 0)).save("a.svg")
    assert "<!-- Time from (0, 0; lon 33.00046, lat 9.04611) -->" in open_text("a.svg")
    for result in router.field((0, 0)), router.route((0, 0), (8, 4)):
        ax = result.plot(Figure().subplots(), title="$5 <b>", outline="zones.geojson")
        assert ax.get_title() == "$5 <b>"
        [west, _] = ax.collections[-1].get_segments()
        assert west[:, 0].max() == pytest.approx(500_410)
        for name in "a.pdf", "a.gif":
            result.save(name, title="Dry season", outline=CLINICS)
    run("route dem.tif --from 0,0 --to 8,4 --title Walk --outline zones.geojson", "b.svg", "c.svg")
    assert "<!-- Walk -->" in open_text("b.svg") == open_text("c.svg")
