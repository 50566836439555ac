"""Record the README's animation of the viewer. `make picture` runs this, and it needs Chromium."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from tests import browser

SIZE = {"width": 1140, "height": 690}
SHOWN = 912, 552
frames, milliseconds = [], []


def record(tab, duration=110):
    image = Image.open(io.BytesIO(tab.wait().page.screenshot())).convert("RGB")
    frames.append(image.resize(SHOWN, Image.Resampling.LANCZOS))
    milliseconds.append(duration)


def glide(tab, corners, count):
    """Move the pointer through some cells, with a frame at each of `count` even steps."""
    moments = np.linspace(0, len(corners) - 1, count)
    xs, ys = (np.interp(moments, range(len(corners)), part) for part in np.transpose(corners))
    for cell in zip(xs, ys, strict=True):
        tab.page.mouse.move(*tab.at(*cell))
        record(tab)


with browser.serving() as server, browser.chromium() as chromium:
    tab = browser.Tab(chromium.new_page(viewport=SIZE), server.address).click((50, 70))
    glide(tab, [(200, 120), (380, 330), (600, 60), (815, 325)], 28)
    record(tab.click((815, 325)), 1300)
    record(tab.press("Reach").click((180, 220), (460, 200)), 700)
    tab.page.mouse.down()
    glide(tab, [(490, 195), (720, 150)], 9)
    milliseconds[-1] = 1500

# One palette for all frames lets each store only what has changed.
samples = Image.fromarray(np.concatenate([frames[20], frames[-1]]))
palette = samples.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=3)
first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
target = Path(__file__).with_name("viewer.gif")
first.save(target, save_all=True, append_images=rest, duration=milliseconds, loop=0)
