"""How far a field's costs are from the truth, for each cell size and number of neighbours.

For neighbours, the ratio is the mean of each cell's cost over its reference cost, beyond 20 cells
from the source.
"""

import math
import tempfile
from itertools import pairwise, product

import geopandas
import numpy as np
import shapely
from scipy import ndimage, spatial
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import gridwalk as gw
from benchmarks import inputs
from benchmarks.table import Row
from tests import workloads

RADIUS = 150
NEAR = 20
CELL = 30
TILT = 0.2
# Moves of up to five cells have 80 directions.
LONGEST = 5
# The side in metres of the ground with roads.
ISLAND = 48_000
ROAD_SPEEDS = {
    1: 4,
    "track": (15, "motorized"),
    "minor": (30, "motorized"),
    "main": (50, "motorized"),
}
YS, XS = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1]


def tobler(run, rise):
    return 0.6 * run * np.exp(3.5 * np.abs(rise / run + 0.05))


def plane_heights(xs, ys):
    """A plane that rises along none of the grid's directions."""
    return TILT * CELL * (xs * math.cos(0.4) + ys * math.sin(0.4))


def plane_times():
    """With zigzags, one second reaches the convex hull of what straight walks reach."""
    angles = np.linspace(0, 2 * math.pi, 1440, endpoint=False)
    xs, ys = np.cos(angles), np.sin(angles)
    reach = np.stack([xs, ys], axis=1) / tobler(CELL, plane_heights(xs, ys))[:, np.newaxis]
    times = np.zeros(XS.shape)
    for a, b, offset in spatial.ConvexHull(reach).equations:
        times = np.maximum(times, (a * XS + b * YS) / -offset)
    return times


def times_in_80_directions(heights, cell_size):
    """SciPy's search, with each move cut wherever it crosses a line between cell centres."""
    numbers = np.arange(heights.size).reshape(heights.shape)
    edges = []
    for dx, dy in product(range(-LONGEST, LONGEST + 1), repeat=2):
        if math.gcd(dx, dy) != 1:
            continue
        ys, xs = np.nonzero(np.maximum(abs(XS + dx), abs(YS + dy)) <= RADIUS)
        cuts = sorted({0, 1, *(k / abs(n) for n in (dx, dy) for k in range(abs(n)))})
        along = [
            ndimage.map_coordinates(heights, [ys + t * dy, xs + t * dx], order=1) for t in cuts
        ]
        run = math.hypot(dx * cell_size[0], dy * cell_size[1])
        pieces = zip(np.diff(cuts), pairwise(along), strict=True)
        times = sum(tobler(run * share, high - low) for share, (low, high) in pieces)
        edges.append((times, numbers[ys, xs], numbers[ys + dy, xs + dx]))
    times, starts, ends = map(np.concatenate, zip(*edges, strict=True))
    graph = csr_array((times, (starts, ends)), (heights.size,) * 2)
    return dijkstra(graph, indices=numbers[RADIUS, RADIUS]).reshape(heights.shape)


def compare(work, against, terrain, reference):
    is_far = np.hypot(XS, YS) >= NEAR
    # This is the largest isochrone that stays on the grid.
    level = reference[np.maximum(abs(XS), abs(YS)) == RADIUS].min() * 0.9
    for neighbors in 4, 8, 16, 32:
        costs = gw.Router(terrain, neighbors=neighbors).field((RADIUS, RADIUS)).costs
        ratios = costs[is_far] / reference[is_far]
        area = np.count_nonzero(costs <= level) / np.count_nonzero(reference <= level)
        errors = f"{ratios.min() - 1:+.1%} to {ratios.max() - 1:+.1%}; area {area - 1:+.1%}"
        yield Row(
            f"{work}, {neighbors} neighbours",
            against,
            f"mean {ratios.mean() - 1:+.1%}; {errors}",
            "",
            ratios.mean(),
        )


def area_by_road(cell, network, clinics, is_painted=False):
    """The square kilometres within 30 minutes, with walking at 4 km/h between the roads."""
    side = round(ISLAND / cell)
    terrain = gw.Terrain(
        np.zeros((side, side)),
        transform=(ISLAND / side, 0, 5e5, 0, -ISLAND / side, ISLAND),
        crs=32631,
    )
    cover, lines = np.ones((side, side), "u1"), {"roads": network, "speeds": ROAD_SPEEDS}
    if is_painted:
        # As other tools do, give each cell that a road touches the class of its fastest road.
        for number, name in list(enumerate(ROAD_SPEEDS, 1))[1:]:
            cover[~terrain.layer(network[network["class"] == name]).mask] = number
        lines = {"speeds": dict(enumerate(ROAD_SPEEDS.values(), 1))}
    with tempfile.TemporaryDirectory() as folder:
        terrain.save_layer(cover, path := f"{folder}/land.tif")
        router = gw.Router(gw.Terrain.read(cover=path, **lines))
    areas = [
        (router.field(clinics[n : n + 1], limit=1800).costs < np.inf).mean()
        for n in range(len(clinics))
    ]
    return np.array(areas) * (ISLAND / 1000) ** 2


def roads_between_villages():
    """Bending roads along most edges of a triangulation, with dead-end tracks; and some clinics."""
    rng = np.random.default_rng(1)
    villages = rng.uniform(0.02, 0.98, (120, 2)) * ISLAND + (5e5, 0)
    edges = shapely.get_parts(
        shapely.delaunay_triangles(shapely.multipoints(villages), only_edges=True)
    )
    edges = edges[(shapely.length(edges) < 8000) & (rng.random(len(edges)) < 0.55)]
    lines = []
    for start, end in shapely.get_coordinates(edges).reshape(-1, 2, 2):
        count = int(math.dist(start, end) / 60) + 2
        bends = ndimage.gaussian_filter1d(rng.normal(0, 60, (count, 2)), 2, axis=0).cumsum(0)
        lines.append(
            np.linspace(start, end, count) + bends - np.linspace(bends[0], bends[-1], count)
        )
    classes = [*rng.choice(["main", "minor"], len(lines), p=[0.3, 0.7]), *["track"] * 200]
    for track in workloads.winding_lines(200, 25, 60, 0, 2):
        lines.append(track - track[0] + rng.choice(lines[rng.integers(len(edges))]))
    network = geopandas.GeoDataFrame(
        {"class": classes}, geometry=list(map(shapely.LineString, lines)), crs=32631
    )
    beside = [lines[number][0] + rng.normal(0, 50, 2) for number in rng.choice(len(edges), 12)]
    return network, geopandas.GeoSeries(shapely.points(beside), crs=32631)


def cell_sizes():
    layers = roads_between_villages()
    reference = area_by_road(37, *layers)
    for cell, tolerance in (111, 0.03), (333, 0.06), (1000, 0.1):
        errors = area_by_road(cell, *layers) / reference - 1
        shown = f"mean {errors.mean():+.1%}; {errors.min():+.1%} to {errors.max():+.1%}"
        work = f"the area within 30 minutes by road, with cells of {cell:,} m"
        yield Row(work, "cells of 37 m", shown, "", float(np.abs(errors).max()), None, tolerance)
    reference = area_by_road(37, *layers, is_painted=True)
    for cell in 111, 333, 1000:
        errors = area_by_road(cell, *layers, is_painted=True) / reference - 1
        shown = f"mean {errors.mean():+.1%}; {errors.min():+.1%} to {errors.max():+.1%}"
        work = f"the same with the roads painted into cells of {cell:,} m"
        yield Row(work, "painted cells of 37 m", shown, "", float(np.abs(errors).max()))


def rows():
    yield from cell_sizes()
    flat = gw.Terrain(friction=np.ones(XS.shape))
    yield from compare("flat ground", "the straight line", flat, np.hypot(XS, YS))
    plane = gw.Terrain(plane_heights(XS, YS), cell_size=CELL)
    yield from compare(f"a plane of {TILT:.0%}", "any direction", plane, plane_times())
    if path := inputs.outside("zion/srtm.tif"):
        zion = gw.Terrain.read(path)
        top, left = (side // 2 - RADIUS for side in zion.heights.shape)
        heights = zion.heights[top : top + len(XS), left : left + len(XS)].astype(float)
        # These are the metres of three seconds of arc at that latitude.
        size = 73.9, 92.5
        reference = times_in_80_directions(heights, size)
        yield from compare(
            "Zion", "80 directions", gw.Terrain(**inputs.uncapped(heights, size)), reference
        )
