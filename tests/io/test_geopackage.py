"""Saving into a GeoPackage that exists changes only the layers that are written."""

import sqlite3
from contextlib import closing

import geopandas
import numpy as np
import pyogrio
import pytest
import rasterio
import shapely

import gridwalk as gw

TRANSFORM = (30, 0, 6e5, 0, -30, 5e6)
ROUTER = gw.Router(gw.Terrain(np.zeros((3, 4)), transform=TRANSFORM, crs=32632))
HUTS = geopandas.GeoDataFrame({"name": ["A"]}, geometry=[shapely.Point(7, 46)], crs=4326)


@pytest.fixture
def project(tmp_path):
    HUTS.to_file(path := tmp_path / "project.gpkg", layer="huts")
    return path


def test_other_layers_and_tables_stay(project):
    with closing(sqlite3.connect(project)) as database, database:
        database.execute("CREATE TABLE layer_styles AS SELECT CAST('red' AS TEXT) AS style")
    ROUTER.route((0, 0), (3, 2)).save(project)
    assert geopandas.read_file(project, layer="huts").equals(HUTS)
    assert pyogrio.read_dataframe(project, layer="layer_styles")["style"].tolist() == ["red"]
    assert [path.name for path in project.parent.iterdir()] == ["project.gpkg"]


@pytest.mark.parametrize("name", ["route", "Route"])
def test_a_layer_of_the_same_name_is_replaced(project, name):
    HUTS.to_file(project, layer=name)
    ROUTER.route((0, 0), (3, 0)).save(project)
    assert pyogrio.list_layers(project)[:, 0].tolist() == ["huts", "route"]
    assert geopandas.read_file(project, layer="route").steps.tolist() == [3]


def test_a_raster_stays(tmp_path):
    layout = {"width": 2, "height": 2, "count": 1, "dtype": "float32"}
    place = {"crs": 32632, "transform": rasterio.Affine(*TRANSFORM)}
    with rasterio.open(path := tmp_path / "dem.gpkg", "w", "GPKG", **layout, **place) as file:
        file.write(np.float32([[1, 2], [3, 4]]), 1)
    ROUTER.route((0, 0), (3, 0)).save(path)
    assert gw.Terrain.read(path).heights.tolist() == [[1, 2], [3, 4]]
    assert len(geopandas.read_file(path, layer="route")) == 1


def test_a_gis_that_has_the_file_open_keeps_its_rows_and_sees_the_route(project):
    with closing(sqlite3.connect(project, isolation_level=None)) as gis:
        gis.execute("PRAGMA journal_mode=WAL")
        gis.execute("CREATE TABLE notes AS SELECT 'new' AS note")
        ROUTER.route((0, 0), (3, 0)).save(project)
        assert gis.execute("SELECT note, steps FROM notes, route").fetchall() == [("new", 3)]


def test_a_locked_file_is_an_error_and_stays_as_it_was(project, monkeypatch):
    monkeypatch.setattr("gridwalk.io.databases._LOCK_TIMEOUT_SECONDS", 0)
    before = project.read_bytes()
    with closing(sqlite3.connect(project, isolation_level=None)) as gis:
        gis.execute("BEGIN IMMEDIATE")
        with pytest.raises(gw.InputError, match=r"project\.gpkg: another program has locked it"):
            ROUTER.route((0, 0), (3, 0)).save(project)
    assert project.read_bytes() == before


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("damage", ["cut off", "another database"])
def test_a_file_that_cannot_be_updated_stays_as_it_was(project, damage):
    if damage == "cut off":
        project.write_bytes(project.read_bytes()[:30_000])
    else:
        project.unlink()
        with closing(sqlite3.connect(project)) as database, database:
            database.execute("CREATE TABLE notes AS SELECT 'old' AS note")
    before = project.read_bytes()
    with pytest.raises(gw.InputError, match=r"project\.gpkg"):
        ROUTER.route((0, 0), (3, 0)).save(project)
    assert project.read_bytes() == before
