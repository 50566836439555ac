"""Routes on game maps. Every route is read out as a tuple of points."""

import math
from functools import partial

import numpy as np

import gridwalk as gw
from benchmarks import inputs
from benchmarks.peers import engines
from benchmarks.table import Peer, Row, each, growth, quickest, race, seconds, versus
from tests import workloads

TARGETS = {"the rooms": 100, "the game map": 20, "the noise": 4}
CUTTING_TARGETS = {"the rooms": 30, "the game map": 10}


def same_lengths(ours, theirs):
    return np.allclose([*map(engines.length, ours)], [*map(engines.length, theirs)], rtol=1e-4)


def same_ends(ours, theirs):
    return all(a[-1] == tuple(b[-1][::-1]) for a, b in zip(ours, theirs, strict=True))


def no_longer(ours, theirs):
    """tcod's A* works in single precision, and now and then misses the shortest route."""
    ratios = np.divide([*map(engines.length, theirs)], [*map(engines.length, ours)])
    return ratios.min() > 1 - 1e-9 and ratios.mean() < 1.01


def our_routes(walls, pairs, **rules):
    router = gw.Router(gw.Terrain(blocked=walls), **rules)
    router.route(*pairs[0])
    return each(lambda pair: router.route(*pair).points, pairs)


def without_corners(name, walls, pairs, at_least, searches=("AStar", "BiAStar")):
    peers = [
        Peer(
            f"w9-pathfinding `{search}`",
            each(engines.w9_router(walls, search), pairs),
            same_lengths,
            at_least,
        )
        for search in searches
    ]
    work, ours = f"query on {name}, prepared", our_routes(walls, pairs)
    return quickest(versus(work, ours, *peers, count=len(pairs), turns=3))


def cutting_corners(name, walls, pairs, at_least):
    tcod_route = engines.tcod_router(engines.tcod_costs(walls))
    return versus(
        f"query on {name}, prepared, corners cut",
        our_routes(walls, pairs, cut_corners=True),
        Peer("`tcod.path.AStar`", each(tcod_route, pairs), no_longer, at_least),
        Peer("pyastar2d (not optimal)", each(engines.pyastar_router(walls), pairs), same_ends),
        count=len(pairs),
        turns=3,
    )


def our_turn(level):
    walls, _, pair = level
    return gw.Router(gw.Terrain(blocked=walls), cut_corners=True).route(*pair).points


def tcod_turn(level):
    _, costs, pair = level
    return engines.tcod_router(costs)(pair)


def fights():
    """Monsters close in on a player, over mud and each other."""
    rng = np.random.default_rng(1)
    walls, friction = workloads.scatter(200, 1, 0.1), rng.choice([1, 1, 1, 4], (200, 200))
    near = np.add(workloads.open_points(walls[80:121, 80:121], 101, 1), 80).tolist()
    player = min(near, key=lambda point: math.dist(point, (100, 100)))
    pairs = [(tuple(monster), tuple(player)) for monster in near if monster != player]
    crowd = np.zeros(walls.shape, np.int8)
    crowd[*np.transpose(near)[::-1]] = 5
    for ground, base, extra in (
        ("a live array of extra costs", None, crowd),
        ("mud and a live array of extra costs", friction, crowd),
        ("mud", friction, None),
    ):
        router = gw.Router(
            gw.Terrain(friction=base, blocked=walls), cut_corners=True, charge="entered"
        )
        costs = ((1 if base is None else base) + (0 if extra is None else extra)) * ~walls
        tcod_route = engines.tcod_router(np.ascontiguousarray(costs.T, np.int8))
        ours = each(lambda pair, r=router, e=extra: r.route(*pair, extra=e).points, pairs)
        agrees = partial(
            no_dearer, np.ones_like(crowd) if base is None else base, crowd * (extra is not None)
        )
        peer = Peer("`tcod.path.AStar` on a live array", each(tcod_route, pairs), agrees, 1)
        work = f"a fight on 200 x 200: a route within 20 cells, over {ground}"
        yield from versus(work, ours, peer, count=len(pairs), turns=7)


def no_dearer(friction, extra, ours, theirs):
    """tcod multiplies all of a cell's cost by a diagonal's length, so its routes may differ."""

    def cost(points):
        xs, ys = np.transpose(points)
        return np.hypot(np.diff(xs), np.diff(ys)) @ friction[ys, xs][1:] + extra[ys, xs][1:].sum()

    ratios = np.divide([*map(cost, theirs)], [*map(cost, ours)])
    return ratios.min() > 1 - 1e-9 and ratios.mean() < 1.05


def parsing():
    for size in 50, 1000:
        text = workloads.as_text(workloads.scatter(size, 1, 0.3).view(np.uint8), ".#")
        times, answers = race(
            lambda text=text: gw.Terrain.parse(text).blocked,
            lambda text=text, size=size: (
                np.frombuffer(text.encode(), np.uint8).reshape(size, -1)[:, :-1] == ord("#")
            ),
        )
        assert np.array_equal(*answers)
        yield Row(
            f"`Terrain.parse`, {size} x {size}",
            "NumPy, with no checks",
            *map(seconds, times),
            times[1] / times[0],
        )


def crowds():
    """What the next steps of many units add to the field that they come from."""
    maps = [(name, walls) for name, walls, _ in inputs.moving_ai()]
    for name, walls in [("a dungeon of 80 x 50", inputs.dungeons()[0][0]), *maps]:
        goal, *units = workloads.open_points(walls, 1001, 1)
        xs, ys = np.transpose(units)
        field = partial(gw.Router(gw.Terrain(blocked=walls)).field, goal, reverse=True)
        (alone, both), _ = race(field, lambda f=field, xs=xs, ys=ys: f().flow[ys, xs], turns=9)
        work = f"the next step of 1,000 units on {name}, from `field.flow`"
        yield growth(work, "the field", (both - alone, alone), 1)


def rows():
    yield from crowds()
    yield from fights()
    yield from parsing()
    for name, walls, pairs in inputs.moving_ai():
        yield without_corners(name, walls, pairs, TARGETS[name])
        yield from cutting_corners(name, walls, pairs, CUTTING_TARGETS.get(name))
    for name, walls, pairs in inputs.generated_maps():
        # In a perfect maze there is only one route, so a search that counts steps finds it too.
        searches = ("AStar", "BiAStar", *(("BFS", "BiBFS") if "maze" in name else ()))
        yield without_corners(name, walls, pairs, 4, searches)

    levels = [(walls, engines.tcod_costs(walls), pair) for walls, pair in inputs.dungeons()]
    peer = Peer("`tcod.path.AStar`, built anew", each(tcod_turn, levels), no_longer, 1.5)
    work = "a game's turn on 80 x 50: new terrain, router and route"
    yield from versus(work, each(our_turn, levels), peer, count=len(levels), turns=9)
