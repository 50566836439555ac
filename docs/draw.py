"""Redraw the pictures of the README and the guides: `make picture`."""

import re
import shlex
import tempfile
from contextlib import chdir
from pathlib import Path

import sample
from PIL import Image

import gridwalk as gw
from gridwalk import examples
from gridwalk.cli.main import run

DOCS = Path(__file__).resolve().parent

terrain = gw.Terrain(examples.mountains(), cell_size=examples.CELL_SIZE)
gw.Router(terrain, max_slope=30).route(*examples.WALK).save(DOCS / "walk.png")

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    sample.write(folder)
    for guide in DOCS.glob("guides/*.md"):
        for command in re.findall(
            r"^\$ gridwalk (.*)", guide.read_text().replace("\\\n", ""), re.M
        ):
            run(shlex.split(command))
    for picture in Path().glob("*.png"):
        # A palette makes the file a third as large.
        Image.open(picture).quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2).save(
            DOCS / "guides" / picture
        )
