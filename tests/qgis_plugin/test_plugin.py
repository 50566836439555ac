"""The plugin in the real QGIS. GRIDWALK_QGIS names the folder of its programs."""

import json
import os
import shlex
import subprocess
import zipfile
from pathlib import Path

import pytest

from gridwalk.cli.main import gridwalk as commands
from gridwalk.cli.main import run

PROGRAMS = Path(os.environ.get("GRIDWALK_QGIS", "/usr/bin"))
# Debian's wrapper of that name fails without a screen.
PROCESS = next(filter(Path.exists, (PROGRAMS / f"qgis_process{end}" for end in (".bin", ""))), None)
STUDY = shlex.split(
    "dem.tif --cover land.tif --roads roads.shp --speeds speeds.xlsx --blocked rivers.shp "
    "--population people.tif --isochrones 1h"
)
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        PROCESS is None,
        reason="these need QGIS: install qgis and python3-qgis, or set GRIDWALK_QGIS",
    ),
]


@pytest.fixture(scope="module")
def in_qgis(tmp_path_factory):
    """Run one of QGIS's programs, with a profile that has the plugin."""
    home = tmp_path_factory.mktemp("qgis")
    plugins = home / "profiles/default/python/plugins"
    assert run(["qgis", "-o", str(home / "plugin.zip")]) == 0
    zipfile.ZipFile(home / "plugin.zip").extractall(plugins)
    share = PROGRAMS.parent / "share"
    variables = os.environ | {
        "QGIS_PREFIX_PATH": str(PROGRAMS.parent),
        "PYTHONPATH": str(share / "qgis/python"),
        "PROJ_DATA": str(share / "proj"),
        "GDAL_DATA": str(share / "gdal"),
        "QT_QPA_PLATFORM": "offscreen",
        "QGIS_CUSTOM_CONFIG_PATH": str(home),
        "PLUGINS": str(plugins),
        "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
    }

    def in_qgis(*command):
        done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=200)
        assert done.returncode == 0, done.stderr + done.stdout
        return done.stdout

    return in_qgis


@pytest.fixture
def scenario(in_qgis, valley):
    script = Path(__file__).with_name("inside.py")
    return lambda name: json.loads(in_qgis(PROGRAMS / "python3", script, name).splitlines()[-1])


def test_each_flag_is_a_parameter_and_the_rare_ones_are_advanced(scenario):
    found = scenario("parameters")
    assert set(found) == {"route", "field", "matrix", "allocate", "site", "network"}
    for name, parameters in found.items():
        flags = {max(each.opts, key=len) for each in commands.commands[name].params[1:]}
        missing = {f for f in flags if f[2:].replace("-", "_").upper() not in parameters}
        assert missing <= {
            "path",
            "--output",
            "--demo",
            "--draw",
            "--json",
            "--reverse",
            "--scheduler",
        }
        assert parameters["CUT_CORNERS"] and not parameters["ROADS"] and not parameters["MAP"]


def test_filters_selections_edits_and_temporary_layers_count(scenario, cli):
    found = scenario("inputs")
    assert found.pop("whole") == cli("field", *STUDY, "--to", "clinics.gpkg")[1]
    one = cli("field", *STUDY, "--to", "clinics.gpkg|subset=name = 'Highfield'")[1]
    assert found == dict.fromkeys(["selected", "temporary", "filtered", "edited"], one)
    assert not Path("x").exists()


def test_sources_that_only_qgis_reads(scenario, cli):
    assert scenario("odd_sources") == 5 * [cli("field", "dem.tif", "--to", "clinics.gpkg")[1]]


def test_a_model_can_take_any_layer_of_a_result(scenario):
    assert scenario("model") == ["Lowbridge", "Highfield", "Stonegate"]


def test_clicked_points_and_a_title_that_stays_text(scenario, cli):
    expected = cli("route", "dem.tif", "--coords", "cell", "--from", "30,296", "--to", "170,60")[1]
    assert scenario("clicked").splitlines()[1:] == expected.splitlines()[1:]
    assert "-x $(touch x); `touch x` %PATH%" in Path("a.svg").read_text()
    assert not Path("x").exists()


def test_results_load_in_place_and_in_style(scenario):
    found = scenario("results")
    assert {(crs, is_in_place) for *_, crs, is_in_place in found} == {("EPSG:32632", True)}
    assert {name: renderer for name, renderer, *_ in found} == {
        **dict.fromkeys(["Costs", "Unserved", "Density", "Corridors"], "singlebandpseudocolor"),
        **dict.fromkeys(["Allocation", "Catchments", "Links", "Route", "Routes"], "singleSymbol"),
        "Sites": "singleSymbol",
        "Nearest": "paletted",
        "Isochrones": "categorizedSymbol",
        "Zones": "graduatedSymbol",
    }
    assert Path("times.xlsx").exists()


def test_warnings_progress_and_errors_reach_the_log(scenario):
    [warning], stages, error = scenario("messages")
    assert "people are on blocked cells with no open neighbour" in warning
    assert stages[:2] == ["Reading", "Searching"]
    assert error.startswith("--limit is 'soon', but the cost is in s")


def test_a_run_can_be_cancelled(scenario):
    assert scenario("cancelled") == ["Cancelled.", ["Reading", "Choosing"]]
    assert not list(Path().glob("*new*"))


def test_qgis_process(in_qgis, valley, cli):
    in_qgis(PROCESS, "plugins", "enable", "gridwalk")
    values = "MAP=dem.tif", "FROM=clinics.gpkg", "LIMIT=1h", f"OUTPUT_RASTER={Path.cwd()}/q.tif"
    assert "Time from the nearest of 3" in in_qgis(PROCESS, "run", "gridwalk:field", "--", *values)
    cli("field", "dem.tif", "--from", "clinics.gpkg", "--limit", "1h", "-o", "own.tif")
    assert Path("q.tif").read_bytes() == Path("own.tif").read_bytes()
