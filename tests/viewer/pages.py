"""The maps and the checks that the tests of the viewer's page share."""

import io
import shlex
from pathlib import Path

from PIL import Image

import gridwalk as gw

EXAMPLES = Path(gw.__file__).parent / "examples"
MAZE = "S..#.....\n.#.#.###.\n.#...#E..\n####.....\n"
STUDY = shlex.split(
    "dem.tif --cover land.tif --roads roads.shp --speeds speeds.xlsx --blocked rivers.shp "
    "--from clinics.gpkg --snap 100 --population people.tif"
)


def repeat(tab, cli, *more):
    """Download the files that the page's command names, run it, and give its output."""
    for button in tab.page.locator("#attachments button").all():
        assert tab.download(button) in tab.command
    status, out, error = cli(*shlex.split(tab.command)[1:], *more)
    assert status == 0, error
    return out


def check_figures(tab, cli):
    lines = repeat(tab, cli).splitlines()[1:]
    assert tab.figures == dict(line.split(maxsplit=1) for line in lines)


def colour_at(tab, cell):
    image = Image.open(io.BytesIO(tab.page.screenshot(scale="css")))
    return image.getpixel(tuple(map(int, tab.at(*cell))))[:3]
