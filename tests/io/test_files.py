"""Files are written whole or not at all."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.warp

import gridwalk as gw
from gridwalk.io.files import atomic_write
from tests.systems import needs_posix, symlink


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(write, tmp_path):
    path = write("a.csv", "old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_saving_keeps_links_and_permissions(write, tmp_path):
    source, target = write("in.csv", "0,0"), write("out.csv", "old")
    target.chmod(0o600)
    mode = target.stat().st_mode
    link = symlink(tmp_path / "link.csv", target)
    route = gw.Router(gw.Terrain.read(source), cost="steps").route((0, 0), (1, 0))
    route.save(link)
    assert (link.is_symlink(), target.stat().st_mode) == (True, mode)
    assert target.read_text() == "x,y,height,cost,unit\n0,0,0.0,0.0,steps\n1,0,0.0,1.0,steps\n"


def test_saving_never_replaces_an_input(write):
    source = write("in.csv", "0,0")
    route = gw.Router(gw.Terrain.read(source), cost="steps").route((0, 0), (1, 0))
    with pytest.raises(gw.InputError, match="also an input"):
        route.save(source)


@contextmanager
def disk_with_room_for(size):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def router(geotiff):
    return gw.Router(gw.Terrain.read(geotiff(np.random.default_rng(1).random((40, 40)))))


@pytest.mark.parametrize(
    "name",
    [
        *(f"field.{suffix}" for suffix in ("npy", "tif", "asc", "png")),
        *(f"route.{suffix}" for suffix in ("gpx", "geojson", "csv", "json", "png", "gif")),
        *(f"trace.{suffix}" for suffix in ("npy", "json")),
    ],
)
@pytest.mark.slow
@needs_posix("limit on a file's size")
def test_a_disk_that_fills_at_any_of_the_last_bytes(router, tmp_path, name):
    results = {
        "field": router.field((0, 0)),
        "route": router.route((0, 0), (39, 39)),
        "trace": gw.Cave.parse("." * 9000).trace(),
    }
    (folder := tmp_path / "out").mkdir()
    result, path = results[name.partition(".")[0]], folder / name
    result.save(path)
    size = path.stat().st_size
    for file in folder.iterdir():
        file.write_text("old")
    before = dict.fromkeys(folder.iterdir(), "old")
    # Pictures are slow to draw, and are written in one piece.
    lacking = [1, 5000] if name.endswith(("png", "gif")) else [*range(1, 40), 511, 513, 4095, 4097]
    for room in (size - count for count in lacking if count < size):
        with pytest.raises(OSError, match=name), disk_with_room_for(room):
            result.save(path)
        assert {file: file.read_text() for file in folder.iterdir()} == before


@needs_posix("SIGHUP, and no SIGTERM that a process can catch")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_terminating_the_command_leaves_no_temporary_file(write, tmp_path, name):
    number = getattr(signal, name)
    script = (
        "import os, signal\n"
        f"signal.signal({number:d}, signal.SIG_DFL)\n"
        f"os.fsync = lambda _: os.kill(os.getpid(), {number:d})\n"
        "from gridwalk.cli.main import main; main()"
    )
    command = [sys.executable, "-c", script, "beam", "-", "-o", write("a.json", "old")]
    assert subprocess.run(command, input=b"..").returncode == -number
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_overwriting_a_raster_removes_its_stale_sidecars(router, write, tmp_path):
    for name in "f.tif", "f.tif.aux.xml", "f.tif.ovr", "f.tif.msk", "f.tfw", "g.asc", "g.prj":
        write(name, "old")
    router.field((0, 0)).save(tmp_path / "f.tif")
    gw.Router(gw.Terrain.parse("..")).field((0, 0)).save(tmp_path / "g.asc")
    assert {file.name for file in tmp_path.iterdir()} == {
        "a.tif",
        "f.tif",
        "g.asc",
        "g.asc.aux.xml",
    }


def test_a_shapefiles_prj_is_never_touched(router, write):
    write("f.shp", "")
    prj = write("f.prj", theirs := pyproj.CRS(4326).to_wkt("WKT1_ESRI"))
    router.field((0, 0)).save(write("f.tif", "old"))
    with pytest.raises(gw.InputError, match=r"f\.prj belongs to .*f\.shp"):
        router.field((0, 0)).save(write("f.asc", "old"))
    with pytest.raises(gw.InputError, match="would give it a coordinate system"):
        gw.Router(gw.Terrain.parse("..")).field((0, 0)).save(write("f.asc", "old"))
    assert prj.read_text() == theirs
    prj.write_text(same := pyproj.CRS(32632).to_wkt("WKT1_ESRI"))
    router.field((0, 0)).save(write("f.asc", "old"))
    assert prj.read_text() == same


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4979", (1e-3, 0, 7, 0, -1e-3 * (1 + 1e-12), 46)),
        ("EPSG:5513", (30, 0, 1.06e6, 0, -30, 7e5)),
        ("EPSG:3035", (30, 0, 4.3e6, 0, -30, 3.2e6)),
    ],
)
def test_an_asc_opens_in_gdal_with_its_system_and_unit(geotiff, tmp_path, crs, transform):
    terrain = gw.Terrain.read(friction=geotiff(np.full((2, 3), 2), transform, crs))
    gw.Router(terrain, unit="min").field((0, 0)).save(path := tmp_path / "f.asc")
    assert "cellsize" in path.read_text()
    with rasterio.open(path) as file:
        [[longitude], [latitude]] = rasterio.warp.transform(
            file.crs, 4326, *np.array([file.xy(1, 1)]).T
        )
        assert file.units == ("min",)
    assert (longitude, latitude) == pytest.approx(terrain.position((1, 1)), abs=2e-3)


@pytest.mark.parametrize(
    "theirs", [("f.sdat", "f.prj"), ("f.tiff", "f.tfw"), ("f.png", "f.wld", "f.prj")]
)
def test_the_sidecars_of_another_raster_stay(router, write, theirs):
    files = [write(name, "theirs") for name in theirs]
    router.field((0, 0)).save(write("f.tif", "old"))
    assert {file.read_text() for file in files} == {"theirs"}
