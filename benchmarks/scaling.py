"""How time and memory grow: gridwalk against itself."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import gridwalk as gw
from benchmarks import rasters
from benchmarks.table import Row, each, growth, race
from tests import workloads

# Linux reports the peak in kibibytes. `ru_maxrss` would start from the parent's.
PEAK_SCRIPT = """
import re, sys, numpy, gridwalk as gw
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
heights = numpy.load(sys.argv[1])
before = peak()
costs = gw.Router(gw.Terrain(heights, cell_size=30)).field((5000, 5000)).costs
print(peak() - before, costs.max())
"""


def survey(text):
    return gw.Cave.parse(text).survey()


def rows():
    works = {
        "survey of a cave": (survey, workloads.cave),
        "field of steps": (rasters.steps_field, workloads.relief),
        "Tobler field": (rasters.tobler_field, workloads.relief),
        "friction field": (rasters.friction_field, workloads.friction),
    }
    for name, (solve, make) in works.items():
        (large, small), _ = race(partial(solve, make(4000, 1)), partial(solve, make(1000, 1)))
        yield growth(
            f"{name}, a cell at 4000 x 4000", "at 1000 x 1000", (large / 16e6, small / 1e6), 3
        )

    densities = (0.001, 0.002, 0.003, 0.005, 0.01, 0.03, 0.3, 0.6, 1)
    hard = {f"{share:.1%} devices": workloads.cave(1000, 1, share) for share in densities}
    for name, devices in ("mirrors", "/\\"), ("splitters", "|-"):
        hard |= {f"{s:.0%} {name} only": workloads.cave(1000, 1, s, devices) for s in (0.1, 1)}
    hard["a winding chain of splitters"] = workloads.chain(1000)
    hard["a staircase of splitters"] = workloads.staircase(1000)
    hard["a lattice of splitters"] = workloads.lattice(1000)
    usual = partial(survey, workloads.cave(1000, 1))
    for name, text in hard.items():
        times, _ = race(partial(survey, text), usual, turns=3)
        yield growth(f"survey at 1000 x 1000, {name}", "10% devices", times, 10)

    grounds = {
        "Tobler": lambda size: gw.Terrain(
            workloads.relief(100, 1)
            .take(range(size), 0, mode="wrap")
            .take(range(size), 1, mode="wrap"),
            cell_size=30,
        ),
        "open ground": lambda size: gw.Terrain(blocked=np.zeros((size, size), bool)),
    }
    pairs = [((x, 30), (x + 10, 34)) for x in range(20, 70)]
    for name, make in grounds.items():
        routers = [gw.Router(make(size)) for size in (4000, 100)]
        sides = [each(lambda pair, r=router: r.route(*pair), pairs) for router in routers]
        sides[0]()
        times = [spent / len(pairs) for spent in race(*sides)[0]]
        yield growth(f"ten-step route, {name}, prepared 4000 x 4000", "100 x 100", times, 2)

    if sys.platform == "linux":
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "heights.npy"), workloads.relief(10_000, 1))
            answer = subprocess.check_output([sys.executable, "-c", PEAK_SCRIPT, path]).split()
        assert float(answer[1]) < np.inf
        peak = int(answer[0])
        work = "peak memory above the input, Tobler field, 10,000 x 10,000"
        yield Row(
            work,
            "cells (the ratio is bytes a cell)",
            f"{peak / 1e6:,.0f} MB",
            "100 million",
            peak / 1e8,
            None,
            24,
        )
