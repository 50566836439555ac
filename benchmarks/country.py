"""One field over more than 2^31 cells: `python -m benchmarks.country`. It needs 40 GB in TMPDIR.

The command is timed and its file checked. The search is then run again, to check its routes.
"""

import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import numpy as np
import rasterio
from pyproj import Geod, Transformer

import gridwalk as gw
from benchmarks.large import command, save_heights
from gridwalk.geometry import MOVES
from tests import workloads

TILE, REPEATS, MEMORY = 2000, 24, "2GB"
SIDE = TILE * REPEATS
SOURCE = SIDE // 2, SIDE // 2
PATCHES, PATCH, ROUTES = 400, 64, 40
TO_DEGREES = Transformer.from_crs(32632, 4326, always_xy=True)


def degrees(xs, ys):
    """So wide a map is not true to scale in UTM, so the runs are geodesics."""
    return TO_DEGREES.transform(5e5 + 30 * (xs + 0.5 - SIDE / 2), 30 * (SIDE / 2 - ys - 0.5))


def tobler(heights, xs, ys, dxs, dys):
    run = Geod(ellps="WGS84").inv(*degrees(xs, ys), *degrees(xs + dxs, ys + dys))[2]
    rise = heights[(ys + dys) % TILE, (xs + dxs) % TILE] - heights[ys % TILE, xs % TILE]
    return 0.6 * run * np.exp(3.5 * np.abs(rise / run + 0.05))


def check_patches(heights, rng):
    """Each cell costs just what its best neighbour offers. Half of the patches lie on borders."""
    corners = rng.integers(0, SIDE - PATCH, (PATCHES, 2))
    corners[::2] = np.maximum(corners[::2] // 1024 * 1024 - PATCH // 2, 0)
    corners[-1] = SIDE - PATCH
    with rasterio.open("time.tif") as file:
        for left, top in corners.tolist():
            costs = file.read(1, window=((top, top + PATCH), (left, left + PATCH)))
            ys, xs = np.mgrid[1 : PATCH - 1, 1 : PATCH - 1]
            offers = [
                costs[ys - dy, xs - dx] + tobler(heights, left + xs - dx, top + ys - dy, dx, dy)
                for dx, dy in MOVES[:8]
            ]
            is_source = (left + xs == SOURCE[0]) & (top + ys == SOURCE[1])
            np.testing.assert_allclose(costs[ys, xs], np.min(offers, axis=0) * ~is_source, 1e-9)


def check_routes(heights, rng):
    terrain = gw.Terrain.open("country.vrt", memory=MEMORY, max_ground_slope=90)
    field = gw.Router(terrain, neighbors=8, threads=2).field(SOURCE)
    with rasterio.open("time.tif") as file:
        for x, y in [(SIDE - 1, SIDE - 1), *rng.integers(0, SIDE, (ROUTES - 1, 2)).tolist()]:
            route = field.route((x, y))
            dxs, dys = np.diff(route.xs), np.diff(route.ys)
            assert (route.start, route.goal) == (SOURCE, (x, y))
            assert (np.maximum(abs(dxs), abs(dys)) == 1).all()
            total = tobler(heights, route.xs[:-1], route.ys[:-1], dxs, dys).sum()
            saved = file.read(1, window=((y, y + 1), (x, x + 1))).item()
            np.testing.assert_allclose([route.cost, saved], total, 1e-9)


def main():
    heights, rng = workloads.relief(TILE, 1), np.random.default_rng(1)
    save_heights("tile.tif", heights)
    Path("country.vrt").write_text(workloads.repeated_vrt("tile.tif", TILE, REPEATS))
    line = f"field country.vrt --memory {MEMORY} --from {SOURCE[0]},{SOURCE[1]} -o time.tif"
    line += " --coords cell --neighbors 8 --max-ground-slope 90"
    before = most = shutil.disk_usage(".").used
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(command, line)
        while not running.done():
            most = max(most, shutil.disk_usage(".").used)
            time.sleep(0.2)
    run, saved = running.result(), Path("time.tif").stat().st_size
    print(f"gridwalk {line}\n{run.answer['reached']:,} cells in {run.seconds:.0f} s")
    print(f"{run.peak / 1e6:,.0f} MB of memory")
    print(
        f"{(most - before) / 1e9:.1f} GB of disk, of which the result is {saved / 1e9:.1f} GB",
        flush=True,
    )
    check_patches(heights.astype(float), rng)
    print(f"No move improves a cell in {PATCHES} patches of {PATCH} x {PATCH}")
    check_routes(heights.astype(float), rng)
    print(f"The moves of {ROUTES} routes add up to their costs")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
