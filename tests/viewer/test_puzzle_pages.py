"""Caves and hills in the viewer."""

import shutil
from pathlib import Path

import pytest

from tests import workloads
from tests.viewer.pages import EXAMPLES, colour_at, repeat


@pytest.fixture
def cave(view):
    shutil.copy(EXAMPLES / "cave.txt", ".")
    return view("cave.txt")


def test_a_cave(cave, cli):
    tab = cave.hover((17, -1))
    assert tab.command == "gridwalk beam cave.txt --from 17,0 --heading down"
    assert tab.figures["This beam"] == tab.figures["The best beam"] == "243 tiles"
    tab.click((17, -1), (17, 3))
    assert tab.figures["This beam"] == repeat(tab, cli, "--part", 1).strip() + " tiles"
    assert tab.figures["This beam"] != "243 tiles"


def test_a_hill(view, cli):
    Path("input").write_text(workloads.hill(1))
    tab = view("input").hover((30, 5))
    assert tab.figures["This climb"] == repeat(tab, cli, "--part", 1).strip() + " steps"
    assert tab.figures["From the best start"] == repeat(tab, cli, "--part", 2).strip() + " steps"
    assert "No route" in tab.enter("Most up", "0").text("#problem")


def test_a_kept_entry_survives_the_pointer_that_crosses_the_edge(cave):
    cave.press("Use the best entry")
    for cell in (-1, 3), (0, 3), (4, 3):
        cave.hover(cell)
    assert cave.click((4, 3)).command.endswith(".txt --from 17,0 --heading down")
    assert "cave-" in cave.command


def test_the_keyboard_keeps_an_entry_and_then_changes_its_tile(cave):
    cave.hover((1, 3)).type("ArrowLeft Enter Escape")
    assert cave.command == "gridwalk beam cave.txt --from 0,3 --heading right"
    assert "cave-" in cave.hover((1, 3)).type("ArrowLeft Enter").command
    # A corner has two entries, which the rim tells apart.
    cave.hover((0, 1)).type("ArrowUp ArrowUp Enter Escape")
    assert cave.command.endswith("--from 0,0 --heading down")


def test_a_changed_tile_is_marked_and_downloaded(cave):
    original = Path("cave.txt").read_text()
    before = colour_at(cave, (3.5, 3))
    cave.click((4, 3)).hover((9, 9))
    assert colour_at(cave, (3.5, 3)) == (240, 110, 220) != before
    text = Path(cave.download(cave.page.get_by_label("Download cave.txt"))).read_text()
    assert sum(old != new for old, new in zip(original, text, strict=True)) == 1


def test_a_large_cave_says_to_zoom_in_and_its_star_is_easy_to_hit(view):
    Path("cave.txt").write_text(workloads.cave(300, 1))
    tab = view("cave.txt")
    assert "Zoom in" in tab.text("#hint")
    assert "cave-" not in tab.click((150, 150)).command
    best = tab.press("Use the best entry").command
    x, y = map(int, best.split()[-3].split(","))
    dx, dy = {"right": (1, 0), "left": (-1, 0), "down": (0, 1), "up": (0, -1)}[best.split()[-1]]
    # This is on the star, and three tiles along the rim from its entry.
    assert tab.press("Undo").click((x - 6 * dx + 3 * dy, y - 6 * dy + 3 * dx)).command == best


def test_the_best_start_is_a_button_and_an_easy_star(view):
    Path("input").write_text(workloads.hill(1))
    tab = view("input").press("Use the best start")
    assert tab.figures["Start"] == tab.figures["The best start"]
    x, y = map(int, tab.figures["Start"].strip("()").split(","))
    assert tab.click((40, 5), (x + 2, y)).figures["Start"] == f"({x}, {y})"


def test_the_end_is_where_the_climb_to_a_letter_ends(view):
    Path("input").write_text("cbSbaabc\nzzzzzzzE\n")
    tab = view("input", "--to", "c")
    for start, end in ((2, 0), "0, 0"), ((5, 0), "7, 0"):
        tab.click(start)
        assert tab.page.locator("#places li", has_text="End").inner_text().endswith(end)
