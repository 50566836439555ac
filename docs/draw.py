"""Redraw the README's picture from the demo's data: `make picture`."""

from pathlib import Path

import gridwalk as gw
from gridwalk import examples

terrain = gw.Terrain(examples.mountains(), cell_size=examples.CELL_SIZE)
gw.Router(terrain, max_slope=30).route(*examples.WALK).save(Path(__file__).with_name("walk.png"))
