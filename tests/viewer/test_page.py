"""The viewer from end to end, in a browser. What the page shows is checked against its command."""

import os
import queue
import shlex
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np

from gridwalk.pictures import colours
from tests.viewer.pages import MAZE, STUDY, check_figures, colour_at, repeat


def test_a_route_follows_the_pointer_and_is_then_dragged(view, cli):
    tab = view()
    assert "set a start" in tab.text("#hint")
    tab.click((50, 70)).hover((600, 300))
    assert tab.command == "gridwalk route --demo --from 50,70 --to 600,300"
    assert tab.text("#readout").startswith("x 600, y 300 · height ")
    assert tab.text("#readout").endswith(tab.figures["Time"])
    tab.click((815, 325), (400, 60)).drag((50, 70), (100, 200))
    assert tab.command.endswith("--from 100,200 --via 400,60 --to 815,325")
    check_figures(tab, cli)
    assert "--via" not in tab.press("Remove Stop 1").command


def test_the_profile_is_linked_to_the_map(view):
    tab = view("--from", "50,70", "--to", "815,325")
    profile = tab.page.locator("#profile")
    tab.hover((50, 70))
    assert profile.get_attribute("aria-label").endswith("after 0 m")
    before = tab.page.locator("#marks").screenshot()
    profile.hover()
    assert " km" in tab.wait().page.get_attribute("#profile", "aria-label")
    assert tab.page.locator("#marks").screenshot() != before


def test_an_access_study_under_other_speeds_barriers_and_sources(valley, view, cli):
    originals = {path: path.read_bytes() for path in Path().iterdir()}
    tab = view(*STUDY)
    assert "--from clinics.gpkg" in tab.command
    tab.enter("Travel", "To the sources").enter("Limits", "30min, 1h")
    before = tab.enter("Count within", "1 h").figures["People within 1 h"]
    tab.page.get_by_text("Speeds, in km/h").click()
    tab.enter("Meadow", "2.5").drag((560, 120), (600, 200)).click((150, 100))
    tab.press("Paint").drag((300, 100), (320, 330))
    assert colour_at(tab, (310, 215)) == colours.BARRIER
    assert tab.page.locator("#attachments button").count() == 3
    people = tab.figures["People within 1 h"]
    assert people != before
    assert f"Within 1 h: {people} people" in repeat(tab, cli, "-o", "command.csv")
    name = tab.download(tab.page.get_by_label("Download .csv"))
    assert Path(name).read_text() == Path("command.csv").read_text()
    assert all(path.read_bytes() == content for path, content in originals.items())


def test_bands_and_catchments_have_their_colours(view):
    tab = view("maze.txt", "--from", "0,0", "--from", "8,0").enter("Limits", "1, 2")
    assert [colour_at(tab, cell) for cell in [(1, 0), (3, 2)]] == [
        colours.COST[0],
        colours.COST[-1],
    ]
    assert "within 2 cells" in tab.text("#legend")
    tab.enter("Show", "Catchments")
    assert colour_at(tab, (1, 0)) == colour_at(tab, (2, 1)) != colour_at(tab, (7, 0))
    name = tab.download(tab.page.get_by_label("Download catchments"))
    assert f"--nearest {name}" in tab.command


def test_painting_erasing_and_undo(view, cli):
    tab = view("maze.txt", "--from", "S", "--to", "E", "--neighbors", 4)
    assert tab.figures == {"Length": "10 cells"}
    tab.press("Paint").click((3, 2))
    assert "No route" in tab.text("#problem")
    tab.press("Erase").click((3, 0))
    assert tab.figures == {"Length": "10 cells"}
    assert "10 steps" in repeat(tab, cli)
    assert tab.press("Undo").press("Undo").figures == {"Length": "10 cells"}
    tab.page.keyboard.press("Control+Shift+Z")
    assert "No route" in tab.wait().text("#problem")


def test_paint_closes_a_road_and_erasing_opens_a_river(valley, view, cli):
    ends = "--from", "30,296", "--to", "170,60", "--coords", "cell"
    tab = view("dem.tif", "--roads", "roads.shp", "--blocked", "rivers.shp", *ends)
    by_bridge = tab.figures
    assert "rivers" in tab.text("#legend") and "tunnel or ferry" in tab.text("#legend")
    tab.press("Paint").drag((220, 110), (245, 105))
    assert "--closed closed-" in tab.command and tab.figures != by_bridge
    check_figures(tab, cli)
    around = tab.figures
    tab.press("Erase").drag((130, 130), (140, 160))
    assert "--blocked barriers-" in tab.command and tab.figures != around
    check_figures(tab, cli)


def test_a_source_that_was_a_letter_survives_erasing_a_wall(view, cli):
    tab = view("maze.txt", "--from", "S").press("Erase").click((3, 0))
    assert "Reached 25 of 36 cells" in repeat(tab, cli)


def test_a_blocked_point_and_a_bad_number_lose_nothing(view):
    tab = view("maze.txt").click((3, 0))
    assert tab.text("#problem").startswith("The start is on a blocked cell")
    tab.press("Clear").click((0, 0), (3, 0))
    assert tab.text("#problem").startswith("The goal is on a blocked cell")
    tab.drag((3, 0), (2, 0))
    assert (tab.text("#problem"), tab.figures) == ("", {"Length": "2 cells"})
    tab = view("--from", "50,70", "--to", "815,325").enter("Steepest move", "30")
    figures, command = tab.figures, tab.command
    for text in "steep", "-5", "100":
        tab.enter("Steepest move", text)
        assert tab.text("#problem").startswith("“Steepest move” is ")
        assert tab.page.locator("[aria-invalid=true]").input_value() == text
        assert (tab.figures, tab.command) == (figures, command)
    assert "--max-slope 25" in tab.enter("Steepest move", "25").command
    assert tab.text("#problem") == ""


def test_a_download_waits_for_what_was_just_typed(view, cli):
    tab = view("--from", "50,70", "--to", "400,60")
    tab.page.locator("[name=max_climb]").fill("6")
    name = tab.download(tab.page.get_by_label("Download .csv"))
    assert "--max-climb 6" in tab.wait().command
    repeat(tab, cli, "-o", "command.csv")
    assert Path(name).read_text() == Path("command.csv").read_text()


def test_only_the_refused_value_is_taken_back(view):
    tab = view("--from", "50,70").enter("Limits", "1h")
    tab.page.evaluate(
        """() => Object.entries({ max_climb: "up", max_drop: "9" }).forEach(([name, value]) => {
          const box = Object.assign(document.querySelector(`[name=${name}]`), { value });
          box.dispatchEvent(new Event("change"));
        })"""
    )
    assert tab.wait().command.endswith("--max-drop 9 --from 50,70 --isochrones 1h")
    assert tab.page.locator("[aria-invalid=true]").input_value() == "up"
    assert "--cost distance" in tab.enter("Cost", "Distance").command
    assert "automatic again" in tab.text("#problem")


def test_a_slow_answer_is_announced_and_never_the_last_word(view):
    tab = view("maze.txt").click((0, 0), (6, 2))
    held = []
    tab.page.route("**/api/answer", lambda route: held.append(route), times=1)
    tab.page.mouse.click(*tab.at(2, 0))
    tab.page.get_by_text("Working…").wait_for()
    tab.drag((6, 2), (8, 0))
    held[0].continue_()
    time.sleep(0.2)
    assert tab.wait().command.endswith("--via 2,0 --to 8,0")


def test_the_keyboard_alone(view):
    tab = view("maze.txt")
    keys = "Tab Shift+ArrowLeft Shift+ArrowUp Enter ArrowRight Enter Enter ArrowRight Enter"
    for key in keys.split():
        tab.page.keyboard.press(key)
    assert tab.wait().command == "gridwalk route maze.txt --from 0,0 --to 2,0"
    tab.page.keyboard.press("Delete")
    assert tab.wait().command == "gridwalk field maze.txt --from 0,0"


def test_touch_on_a_narrow_sharp_screen(view):
    phone = {"viewport": {"width": 380, "height": 780}, "device_scale_factor": 3, "has_touch": True}
    tab = view("maze.txt", **phone)
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 380
    assert tab.page.locator("#map").evaluate("map => map.width") == 3 * 380
    for cell in (0, 0), (6, 2):
        tab.page.touchscreen.tap(*tab.at(*cell))
    session = tab.page.context.new_cdp_session(tab.page)

    def touch(*frames):
        for kind, cells in zip(("touchStart", "touchMove", "touchEnd"), (*frames, ()), strict=True):
            points = [dict(zip("xy", tab.at(*cell), strict=True)) for cell in cells]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        return tab.wait()

    assert touch([(6, 2)], [(8, 0)]).command.endswith("--from 0,0 --to 8,0")
    before = tab.text("#scale")
    assert touch([(3, 3), (5, 3)], [(1, 3), (7, 3)]).text("#scale") != before


def test_names_stay_text_and_nothing_comes_from_elsewhere(view):
    name = "<img src=x onerror=alert(1)>"
    np.save(f"{name[1:4]} & $x.npy", np.arange(12.0).reshape(3, 4))
    Path("places.csv").write_text(f"name,x,y\n{name},1,1\n")
    tab = view("img & $x.npy", "--cell-size", 9, "--from", "places.csv")
    assert (tab.text("#places .name"), tab.page.locator("img").count()) == (name, 1)
    assert shlex.split(tab.command)[2] == tab.text("h1") == "img & $x.npy"
    loaded = tab.page.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
    assert all(address.startswith(tab.server.address.partition("?")[0]) for address in loaded)


def test_the_browser_gets_the_token_from_a_private_file(browser, cli, write, monkeypatch):
    opened = queue.Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setenv("DISPLAY", ":0")

    def use_the_page(server):
        argument = opened.get(timeout=30)
        assert server._token not in argument
        folder = Path(url2pathname(urlsplit(argument).path)).parent
        assert os.name == "nt" or folder.stat().st_mode & 0o077 == 0
        with browser.new_context() as context:
            (page := context.new_page()).goto(argument)
            page.wait_for_selector("body[aria-busy=false]")
            assert page.url == server.address
        server._server.should_exit = True

    monkeypatch.setattr("gridwalk.viewer.server.Server.wait", use_the_page)
    assert cli("view", write("maze.txt", MAZE))[0] == 0
