"""Timing two sides in turns, and the rows that report it."""

import gc
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Row(NamedTuple):
    work: str
    against: str
    ours: str
    theirs: str
    ratio: float
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        target = ""
        if self.at_least is not None:
            target = f"at least {self.at_least:,}" + " **missed**" * (self.ratio < self.at_least)
        if self.at_most is not None:
            target = f"at most {self.at_most:,}" + " **missed**" * (self.ratio > self.at_most)
        ratio = f"{self.ratio:,.0f}" if self.ratio >= 100 else f"{self.ratio:.3g}"
        return (
            f"| {self.work} | {self.ours} | {self.against} | {self.theirs} | {ratio} | {target} |"
        )


HEADER = "| work | gridwalk | against | theirs | ratio | target |\n|---|--:|---|--:|--:|---|"


def seconds(value: float) -> str:
    scale, unit = next(
        (s, u)
        for s, u in [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
        if value >= s * 0.9995 or u == "ns"
    )
    return f"{value / scale:.3g} {unit}"


def race(
    *sides: Callable[[], Any], turns: int = 5, seconds_a_turn: float = 0.15
) -> tuple[list[float], list[Any]]:
    """Each side's median time, and its answer. Sides take turns, so that noise hits all alike."""
    times: list[list[float]] = [[] for _ in sides]
    answers: list[Any] = [None] * len(sides)
    for _ in range(turns):
        for number, side in enumerate(sides):
            gc.collect()
            calls, began = 0, time.perf_counter()
            while (spent := time.perf_counter() - began) < seconds_a_turn or not calls:
                answers[number] = None
                answers[number] = side()
                calls += 1
            times[number].append(spent / calls)
    return [statistics.median(turn) for turn in times], answers


def each(solve: Callable[..., Any], inputs: Sequence[Any]) -> Callable[[], list[Any]]:
    """One side over many inputs, so that the processor cannot learn any one by heart."""
    return lambda: [solve(item) for item in inputs]


class Peer(NamedTuple):
    name: str
    solve: Callable[[], Any]
    # Takes our answer and theirs. A peer that solves another problem says so in its name.
    agrees: Callable[[Any, Any], bool]
    at_least: float | None = None


def versus(
    work: str, ours: Callable[[], Any], *peers: Peer, count: int = 1, turns: int = 5
) -> list[Row]:
    """A row for each peer. Times are for one of the `count` inputs."""
    times, answers = race(ours, *(peer.solve for peer in peers), turns=turns)
    rows = []
    for peer, spent, answer in zip(peers, times[1:], answers[1:], strict=True):
        if not peer.agrees(answers[0], answer):
            raise SystemExit(f"{work}: gridwalk and {peer.name} disagree")
        shown = seconds(times[0] / count), seconds(spent / count)
        rows.append(Row(work, peer.name, *shown, spent / times[0], peer.at_least))
    return rows


def quickest(rows: Sequence[Row]) -> Row:
    """Of several ways to use one peer, the one that does best against us."""
    return min(rows, key=lambda row: row.ratio)


def growth(work: str, against: str, times: Sequence[float], at_most: float) -> Row:
    """One of our times as a multiple of another."""
    return Row(
        work, against, seconds(times[0]), seconds(times[1]), times[0] / times[1], None, at_most
    )
