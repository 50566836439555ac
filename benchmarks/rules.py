"""Puzzles as a rule for a Walker, from text to answer, with the rule's table included."""

import math
import operator
from functools import partial

import numpy as np

import gridwalk as gw
from benchmarks.peers import plain
from benchmarks.table import Peer, each, versus
from tests import workloads


def reindeer(facing, here, move, there):
    if there == "#":
        return False
    return gw.Step(move, 1 if move == facing else 2001 if move == facing.opposite else 1001)


def turning_maze(text):
    reach = gw.Walker(text, reindeer, state=gw.Direction.RIGHT).explore("S")
    return reach.cost("E"), reach.on_best("E").sum()


def straight_runs(text, least, most):
    def rule(state, here, move, there):
        facing, run = state
        if move == facing:
            return run < most and gw.Step((move, run + 1), int(there))
        return (facing is None or (run >= least and move != facing.opposite)) and gw.Step(
            (move, 1), int(there)
        )

    walker = gw.Walker(text, rule, state=(None, 0))
    height, width = walker.tiles.shape
    return walker.route((0, 0), (width - 1, height - 1), where=lambda state: state[1] >= least).cost


def guard(facing, here, move, there):
    if move != facing or here == "O":
        return False
    return gw.Step(facing.clockwise, stay=True) if there == "#" else True


def with_exit(text):
    return gw.Walker(
        np.pad([*map(list, text.split())], 1, constant_values="O"), guard, state=gw.Direction.UP
    )


def guard_loops(text, added):
    walker = with_exit(text)
    return sum(
        walker.explore("^", changes={(x + 1, y + 1): "#"}).cost("O") == math.inf for x, y in added
    )


def rows():
    mazes = [workloads.race_track(141, seed) for seed in range(6)]
    peer = Peer("`heapq` in plain Python", each(plain.turning_maze, mazes), operator.eq, 30)
    work = "141 x 141 maze with turning costs: the cost, and all cells on best walks"
    yield from versus(work, each(turning_maze, mazes), peer, count=len(mazes))

    text, runs = workloads.digits(141, 1), [(1, 3), (4, 10)]
    theirs = each(lambda run: plain.straight_runs(text, *run), runs)
    peer = Peer("the same, moving whole runs at once", theirs, operator.eq, 8)
    work = "141 x 141 digits, straight runs of 1 to 3 and of 4 to 10"
    yield from versus(work, each(lambda run: straight_runs(text, *run), runs), peer)

    walker = with_exit(text := workloads.patrol(130, 1))
    added = np.argwhere((walker.explore("^").mask & (walker.tiles == "."))[1:-1, 1:-1].T)[
        :5000
    ].tolist()
    peer = Peer(
        "a plain loop from the start", partial(plain.guard_loops, text, added), operator.eq, 10
    )
    work = f"a guard on 130 x 130, with each of {len(added):,} added walls"
    yield from versus(work, partial(guard_loops, text, added), peer, turns=3)
