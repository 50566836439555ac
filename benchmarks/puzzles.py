"""Both puzzles from text to both answers, and the command's start-up."""

import operator
import subprocess
import sys
import tempfile
from pathlib import Path

import gridwalk as gw
from benchmarks import inputs
from benchmarks.peers import plain
from benchmarks.table import Peer, each, growth, race, versus


def solve_cave(text):
    cave = gw.Cave.parse(text)
    return cave.trace().count, cave.best().count


def solve_hill(text):
    hill = gw.Hill.parse(text)
    return hill.climb(), hill.best_climb()


def same_steps(ours, theirs):
    pairs = zip(sum(ours, ()), sum(theirs, ()), strict=True)
    return all(route.steps == len(path) - 1 for route, path in pairs)


def rows():
    caves = inputs.caves()
    name = "brute force in plain Python: a set of seen beams for each entry"
    peer = Peer(name, each(plain.solve_cave, caves), operator.eq, 15_000)
    work = "110 x 110 cave, text to both answers"
    yield from versus(work, each(solve_cave, caves), peer, count=len(caves), turns=3)

    hills = inputs.hills()
    name = "plain Python, a deque search for each answer"
    peer = Peer(name, each(plain.solve_hill, hills), same_steps, 200)
    work = "160 x 41 hill, text to both routes"
    yield from versus(work, each(solve_hill, hills), peer, count=len(hills), turns=15)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cave.txt")
        path.write_text(caves[0])
        commands = [
            [Path(sys.executable).with_name("gridwalk"), "beam", path],
            [sys.executable, "-c", "import numpy"],
        ]
        sides = (lambda c=c: subprocess.run(c, check=True, capture_output=True) for c in commands)
        times, _ = race(*sides, turns=9)
    yield growth("the whole process `gridwalk beam FILE`", '`python -c "import numpy"`', times, 1.5)
