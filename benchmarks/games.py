"""Routes on game maps. Every route is read out as a tuple of points."""

import os
import sys
from pathlib import Path

import numpy as np

import gridwalk as gw
from benchmarks import workloads
from benchmarks.peers import engines
from benchmarks.table import Peer, each, versus

QUERIES = 200
MOVING_AI = {
    "64room_000": ("rooms", 100),
    "lak304d": ("game map", 20),
    "random512-10-0": ("noise", 4),
}


def same_lengths(ours, theirs):
    return np.allclose([*map(engines.length, ours)], [*map(engines.length, theirs)], rtol=1e-4)


def same_ends(ours, theirs):
    return all(a[-1] == tuple(b[-1][::-1]) for a, b in zip(ours, theirs, strict=True))


def prepared(name, walls, pairs, at_least, with_others=False):
    router = gw.Router(gw.Terrain(blocked=walls))
    router.route(*pairs[0])
    peers = [
        Peer(
            "w9-pathfinding A*, prepared",
            each(engines.w9_router(walls), pairs),
            same_lengths,
            at_least,
        )
    ]
    if with_others:
        tcod_route = engines.tcod_router((~walls).astype(np.int8))
        peers += [
            Peer(
                "tcod `Pathfinder` (another problem: cuts corners)",
                each(tcod_route, pairs),
                same_ends,
            ),
            Peer(
                "pyastar2d (not optimal, cuts corners)",
                each(engines.pyastar_router(walls), pairs),
                same_ends,
            ),
        ]
    ours = each(lambda pair: router.route(*pair).points, pairs)
    return versus(f"query on {name}, prepared", ours, *peers, count=len(pairs), turns=3)


def our_turn(level):
    walls, _, pair = level
    return gw.Router(gw.Terrain(blocked=walls), cut_corners=True).route(*pair).points


def tcod_turn(level):
    _, costs, pair = level
    return engines.tcod_router(costs)(pair)


def rows():
    folder = Path(os.environ.get("GRIDWALK_CASES", ""), "movingai")
    for stem, (kind, at_least) in MOVING_AI.items():
        if not (path := folder / f"{stem}.map").exists():
            print(f"skipped {path}: set GRIDWALK_CASES", file=sys.stderr)
            continue
        lines = np.loadtxt(f"{path}.scen", int, skiprows=1, usecols=range(4, 8))
        lines = lines[np.linspace(0, len(lines) - 1, QUERIES).astype(int)].tolist()
        pairs = [((x0, y0), (x1, y1)) for x0, y0, x1, y1 in lines]
        walls = gw.Terrain.read(path).blocked
        yield from prepared(f"the {kind} ({stem})", walls, pairs, at_least, with_others=True)

    others = {
        f"{share:.0%} noise": workloads.scatter(256, 1, share) for share in (0, 0.01, 0.2, 0.35)
    }
    for name, walls in (others | {"maze": workloads.maze(257, 1)}).items():
        points = workloads.open_points(walls, 2 * QUERIES, 2)
        pairs = [pair for pair in zip(points[::2], points[1::2], strict=True) if pair[0] != pair[1]]
        yield from prepared(f"{len(walls)} x {len(walls)}, {name}", walls, pairs, 4)

    dungeons = map(workloads.dungeon, range(40))
    levels = [(walls, (~walls).astype(np.int8), tuple(pair)) for walls, *pair in dungeons]
    peer = Peer("tcod `Pathfinder`, built anew", each(tcod_turn, levels), same_lengths, 2)
    work = "a game's turn on 80 x 50: new terrain, router and route"
    yield from versus(work, each(our_turn, levels), peer, count=len(levels), turns=9)
