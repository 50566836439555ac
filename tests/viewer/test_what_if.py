"""A change in the viewer: what stays, how the figures differ, and what is blamed for no route."""

import csv
import shlex
from pathlib import Path

import numpy as np
import pytest

from tests.viewer.pages import STUDY, check_figures, colour_at, repeat

MINUS = "\N{MINUS SIGN}"
PHONE = {"viewport": {"width": 380, "height": 700}, "has_touch": True}
WALK = "--from", "50,70", "--to", "815,325"


def number(text):
    return int(text.split()[0].replace(",", "").replace(MINUS, "-"))


def rows_of(path):
    with open(path, newline="") as stream:
        return list(csv.DictReader(stream))


def levels_of(tab):
    return tab.command.partition("--isochrones ")[2].split()[0]


def test_a_worse_case_has_the_same_bands_and_fewer_people(valley, view):
    tab = view(*STUDY)
    levels, (name, before) = levels_of(tab), next(iter(tab.figures.items()))
    assert not name.replace(" ", "").endswith(levels.rpartition(",")[2])
    assert tab.changes[name] == ""
    tab.drag((800, 300), (170, 60)).page.get_by_text("Speeds, in km/h").click()
    tab.enter("Main road", "20")
    assert levels_of(tab) == levels
    assert number(tab.figures[name]) - number(before) == number(tab.changes[name]) < 0
    assert tab.changes[name] in tab.text("#legend")
    tab.page.reload()
    assert levels_of(tab.wait()) == levels != levels_of(tab.press("Fit the bands"))


def test_changes_are_from_the_pinned_state(view):
    tab = view("maze.txt", "--from", "0,0", "--to", "2,0").drag((2, 0), (0, 1))
    assert tab.changes == {"Length": f"{MINUS}1 cell"}
    assert tab.press("Pin this").changes == {"Length": ""}
    assert tab.drag((0, 1), (0, 2)).changes == {"Length": "+1 cell"}
    assert tab.press("Unpin").changes == {"Length": "±0"}


def test_a_page_that_opened_empty_compares_with_the_opening_rules(view):
    tab = view().click((50, 70), (815, 325)).enter("Steepest move", "15")
    assert tab.changes["Time"].startswith("+") and tab.changes["Time"].endswith(" min")
    assert all(tab.changes.values())
    assert tab.enter("Cost", "Energy (Herzog)").changes["Cost"] == ""


def test_sources_keep_their_numbers_and_colours_in_the_page_and_its_files(valley, view, cli):
    tab = view(*STUDY).click((150, 100)).enter("Show", "Catchments").enter("Limits", "30, 60 min")
    assert levels_of(tab) == "30min,1h"
    colour = colour_at(tab, (140, 80))
    tab.press("Remove Lowbridge").enter("Count within", "1 h")
    assert (colour_at(tab, (140, 80)), tab.text("#notes")) == (colour, "")
    assert tab.text("#places-title").startswith("People within 1 h")
    names, counts = (
        tab.page.locator(f"#places .{kind}").all_inner_texts() for kind in ("name", "value")
    )
    assert names == ["Highfield", "Stonegate", "Source 3"]
    saved = tab.download(tab.page.get_by_label("Download .csv"))
    rows = [row for row in rows_of(saved) if float(row["cost"]) == 3600]
    assert [row["name"] for row in rows] == ["0", "Highfield", "Stonegate", "3"]
    assert [round(float(row["population"])) for row in rows] == [0, *map(number, counts)]
    repeat(tab, cli, "-o", "command.csv")
    assert Path(saved).read_text() == Path("command.csv").read_text()
    assert "Source 2" in tab.press("Renumber").text("#places")


def test_a_table_of_speeds_keeps_its_labels_modes_and_names(view, cli):
    import geopandas
    import shapely

    import gridwalk as gw

    terrain = gw.Terrain(np.zeros((9, 9)), transform=(30, 0, 5e5, 0, -30, 1e6), crs="EPSG:32632")
    terrain.save_layer(np.zeros((9, 9)) + 5, "dem.tif")
    road = shapely.LineString([(500_015, 999_985), (500_255, 999_985)])
    geopandas.GeoDataFrame({"class": ["+paved"]}, geometry=[road], crs=32632).to_file("roads.gpkg")
    Path("speeds.csv").write_text("class,label,speed,mode\nground,=grass,4,\n+paved,Canal,9,boat\n")
    flags = "dem.tif --roads roads.gpkg --speeds speeds.csv --coords cell --from 0,0 --to 8,0"
    tab = view(*shlex.split(flags))
    tab.page.get_by_text("Speeds, in km/h").click()
    assert "Canal (+paved), boat" in tab.enter("Canal", "18").text("#speeds")
    check_figures(tab, cli)
    [saved] = Path().glob("speeds-*.csv")
    assert saved.read_text().splitlines()[1:] == [
        "ground,'=grass,4,walking,0",
        "'+paved,Canal,18,boat,0",
    ]


def test_erased_paint_does_not_erase_a_later_limit(view, cases):
    zion = cases / "zion/srtm.tif", "--coords", "cell", "--from", "200,100", "--to", "420,300"
    fresh = view(*zion).enter("Steepest ground", "20")
    tab = view(*zion).press("Paint").drag((100, 300), (380, 120)).press("Erase")
    tab.page.locator("#brush-size").fill("40")
    tab.drag((100, 300), (380, 120), (200, 100), (420, 300)).enter("Steepest ground", "20")
    assert tab.figures == fresh.figures and number(tab.figures["Ground"][6:-1]) <= 20


def test_a_stop_joins_the_leg_that_is_drawn_there_and_can_be_reordered(view):
    Path("bend.txt").write_text(".........\n########.\n.........\n.########\n.........\n")
    tab = view("bend.txt").click((0, 0), (8, 4), (0, 2))
    assert tab.click((8, 2)).command.endswith("--via 8,2 --via 0,2 --to 8,4")
    assert tab.press("Move Stop 1 later").command.endswith("--via 0,2 --via 8,2 --to 8,4")
    assert "--from 0,2 --via 0,0" in tab.press("Move Stop 1 earlier").command


@pytest.mark.parametrize("end", [(400, 460), (400, 399)])
def test_one_quick_stroke_from_beside_the_map_leaves_no_gap(view, end):
    tab = view(*WALK).press("Paint")
    tab.page.mouse.move(*tab.at(400, -40))
    tab.page.mouse.down()
    tab.page.mouse.move(*tab.at(*end))
    tab.page.mouse.up()
    assert tab.wait().text("#problem").endswith("to the goal, because of your barriers.")


def test_a_stroke_is_sent_once(view):
    tab = view("maze.txt", "--from", "S", "--to", "E").press("Paint").click((8, 0), (8, 1), (7, 0))
    with tab.page.expect_request("**/api/answer") as asked:
        tab.click((6, 0))
    assert [stroke["points"] for stroke in asked.value.post_data_json["strokes"]] == [[[6, 0]]]


def test_no_route_names_its_limit_beside_the_box_and_nothing_jumps(view):
    tab = view(*WALK, **PHONE).enter("Most down", "90")
    box = tab.page.locator("[name=max_slope]")
    top = "box => box.getBoundingClientRect().top + scrollY"
    before = box.evaluate(top)
    tab.enter("Steepest move", "0.1")
    assert tab.text("#fault") == (
        "No route from the start to the goal, because of “Steepest move” (0.1)."
    )
    assert box.evaluate(top) == before
    assert 0 < tab.page.locator("#fault").evaluate(top) - before < 60
    assert tab.page.locator("#fault").bounding_box()["y"] < 660


def test_no_route_names_the_stop_at_fault(view):
    Path("cell.txt").write_text("....#.\n....##\n")
    tab = view("cell.txt").click((0, 0), (3, 1), (1, 1), (5, 0))
    assert tab.text("#problem").startswith("No route from stop 1 to stop 2, because of the map's")


def test_a_point_on_steep_ground_names_the_limit(view):
    tab = view(*WALK).enter("Steepest ground", "0.01")
    assert (
        tab.text("#fault") == "The start is on a blocked cell, because of “Steepest ground” (0.01)."
    )


def test_enter_acts_on_the_cell_in_the_readout_after_fitting(view):
    tab = view().hover((100, 100)).type("+ + ArrowRight 0")
    x, y = tab.text("#readout").split(" ·")[0].replace("x ", "").split(", y ")
    assert tab.type("Enter").command.endswith(f"--from {x},{y.strip()}")


def test_the_map_fills_a_phone_on_its_side(view):
    for width in 667, 844:
        tab = view(*WALK, viewport={"width": width, "height": 375}, has_touch=True)
        frame = tab.page.locator("#frame").bounding_box()
        assert frame["height"] > 300 and frame["width"] >= width - 400
        assert tab.page.evaluate("document.documentElement.scrollWidth") == width


def test_copy_writes_within_the_click_what_was_just_typed(view):
    tab = view("--from", "50,70", permissions=["clipboard-read", "clipboard-write"])
    # Safari refuses a write that comes after the click has been handled.
    tab.page.evaluate(
        """() => {
          const write = navigator.clipboard.write.bind(navigator.clipboard);
          navigator.clipboard.write = (items) =>
            event?.type === "click" ? write(items) : Promise.reject();
          navigator.clipboard.writeText = () => Promise.reject();
        }"""
    )
    tab.page.get_by_label("Limits of the bands").fill("1 hour")
    tab.press("Copy").page.get_by_text("Copied").wait_for()
    assert tab.page.evaluate("navigator.clipboard.readText()").endswith("--isochrones 1h")
    assert "from the nearest source: " in tab.hover((90, 90)).text("#readout")
