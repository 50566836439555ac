"""The words and the scales of maps, on the sample valley."""

import numpy as np
import pytest
from matplotlib.text import Text

import gridwalk as gw
from gridwalk.lines.layers import names_water
from tests.land import ROUTER, TERRAIN

STUDY = "dem.tif --cover land.tif --roads roads.shp --blocked rivers.shp --speeds"


@pytest.fixture
def words(valley, cli, monkeypatch):
    """Run a command, and give each text of its map."""
    found, draw = [], Text.draw
    monkeypatch.setattr(
        Text, "draw", lambda text, on: (found.append(text.get_text()), draw(text, on))
    )

    def words(line):
        assert cli(*line.split(), "-o", "a.png")[0] == 0
        return found

    return words


def test_a_legend_has_the_names_of_the_layers(words):
    found = set(words(f"field {STUDY} speeds.xlsx --to clinics.gpkg"))
    assert {"clinics", "rivers", "roads", "ground over 45°", "Highfield"} <= found
    assert not {"blocked", "source"} & found


@pytest.mark.parametrize("name", ["rivers", "Lake_Malawi", "HydroRIVERS", "osm_waterways", "Río"])
def test_these_are_water(name):
    assert names_water([name])


@pytest.mark.parametrize("name", ["driver_ban", "upstream_fence", "watershed", "season", "walls"])
def test_these_are_no_water(name):
    assert not names_water([name])


def test_an_allocation_has_whole_labels_and_people_per_area(words):
    text = " ".join(
        words("allocate dem.tif --from clinics.gpkg --population people.tif --limit 1h")
    )
    assert "people unserved per km²" in text and "Stonegate" in text
    assert "…" not in text and "0.0" not in text


def test_a_network_names_its_places(words):
    assert "Northwood" in words("network dem.tif --points sites.gpkg")


def test_a_density_is_drawn_as_a_scale(words):
    assert {"routes", "no route"} <= set(
        words("matrix dem.tif --points clinics.gpkg --density d.tif")
    )


def test_a_profile_marks_steep_ground(words):
    assert "over 20°" in words("route dem.tif --from 30,296 --to 560,120")


def test_the_scale_of_a_change_is_centred_on_zero():
    slower = gw.Router(TERRAIN.replace(friction=np.full((5, 9), 2.0)), cost="distance", unit="m")
    ax = slower.field((0, 0)).plot(baseline=ROUTER.field((0, 0)))
    [bar] = ax.child_axes or ax.figure.axes[1:]
    low, high = bar.get_ylim()
    assert low == -high < 0
