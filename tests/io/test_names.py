"""Names of files, which Windows reads in its own way."""

import zipfile
from pathlib import Path

import pyproj
import pytest

import gridwalk as gw
from gridwalk.io.archives import place_in

GRID = "ncols 2\nnrows 1\nxllcorner 600000\nyllcorner 5000000\ncellsize 30\n1 2\n"
PRJ = pyproj.CRS(32632).to_wkt("WKT1_ESRI")


@pytest.mark.parametrize("name", ["D:a.prj", "x/D:a.prj", "..\\a.prj", "a.prj:b", "a?.prj"])
def test_a_member_is_unpacked_under_a_plain_name(tmp_path, name):
    (path := Path(place_in(str(tmp_path), name))).touch()
    assert list(tmp_path.iterdir()) == [path]
    assert not set(path.name) & set(":?\\")


@pytest.mark.parametrize("stem", ["x/dem 12:30", "x/Q:dem", "dem?"])
def test_an_archive_with_names_that_windows_forbids(tmp_path, stem):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr(f"{stem}.asc", GRID)
        archive.writestr(f"{stem}.prj", PRJ)
    assert gw.Terrain.read(path).position((0, 0)) == pytest.approx((10.27, 45.15), abs=0.01)


def test_sidecars_follow_the_file_systems_rule_for_letter_case(write, tmp_path):
    write("DEM.prj", PRJ)
    path = write("dem.asc", GRID)
    assert (gw.Terrain.read(path).crs is not None) == (tmp_path / "dem.prj").exists()


@pytest.mark.parametrize("flag", ["--friction", "--blocked", "--to"])
def test_a_folder_is_named_as_one(cli, write, tmp_path, flag):
    (folder := tmp_path / "a.csv").mkdir()
    status, _, error = cli(
        "route", write("m.txt", "..#"), "--from", "0,0", "--to", "1,0", flag, folder
    )
    assert (status, error) == (2, f"gridwalk: {folder}: Is a directory\n")
