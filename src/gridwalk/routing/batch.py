"""Many queries: which of them share a search, and their results back in order.

Sharing is decided from the queries alone, a fixed window at a time, because it can change which of
two equally cheap routes is found. How searches are then packed into tasks changes nothing.
"""

from array import array
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from itertools import islice
from operator import length_hint
from typing import Any, NamedTuple

from gridwalk.arrays import Cells
from gridwalk.errors import InputError, quoted
from gridwalk.geometry import Point
from gridwalk.native.interrupts import report
from gridwalk.parallel.runner import TaskRunner
from gridwalk.progress import Progress
from gridwalk.routing.route import Route
from gridwalk.routing.workers import start_runner
from gridwalk.search.searches import Searches
from gridwalk.search.strategies import Path
from gridwalk.terrain.place_sets import check_open, read_places, snapped
from gridwalk.terrain.places import as_cells, point_of

_WINDOW = 1024
# A task is worth sending if its searches may cover this many cells.
_CELLS_A_TASK = 1 << 24


class _Search(NamedTuple):
    starts: Cells
    goals: Cells
    # Each goal is a query of its own. In reverse, `starts` holds their one goal instead.
    shared: bool = False
    reverse: bool = False


def find_routes(
    engine: Searches, pairs: Iterable[Any], executor: Executor | None, progress: bool
) -> Generator[Route | None, None, None]:
    if not isinstance(pairs, Iterable):
        raise InputError(f"pairs is {quoted(pairs)} (expected an iterable of start and goal)")
    meter = Progress("Routing", length_hint(pairs) or None, unit="routes", enabled=progress)
    return _routes_in_order(engine, iter(pairs), start_runner(engine, executor), meter)


def _routes_in_order(
    engine: Searches, pairs: Iterator[Any], runner: TaskRunner, meter: Progress
) -> Generator[Route | None, None, None]:
    # For each task that is out, the numbers of the queries that it answers.
    numbers: deque[list[int]] = deque()
    faults: list[Exception] = []

    def tasks() -> Iterator[tuple[list[_Search]]]:
        first = 0
        while not faults and (window := _read_window(engine, pairs, first, faults)):
            searches = _share(engine, window, first)
            for pack in packs(searches, engine, runner):
                numbers.append([number for _, answered in pack for number in answered])
                yield ([search for search, _ in pack],)
            first += len(window)

    ready: dict[int, Path | None] = {}
    turn = 0
    with meter, closing(runner.run(_run_searches, tasks())) as results:
        for found in results:
            ready.update(zip(numbers.popleft(), found, strict=True))
            while turn in ready:
                path = ready.pop(turn)
                meter.done = turn = turn + 1
                yield path and Route(engine.grid, engine.rules, path)
    if faults:
        raise faults[0]


def _read_window(
    engine: Searches, pairs: Iterator[Any], first: int, faults: list[Exception]
) -> list[_Search]:
    """The next queries. An error goes into `faults`, to be raised when its turn comes."""
    window: list[_Search] = []
    try:
        for pair in islice(pairs, _WINDOW):
            name = f"pair {first + len(window)}"
            try:
                start, goal = pair
            except (TypeError, ValueError):
                raise InputError(f"{name} is {quoted(pair)} (expected start and goal)") from None
            ends = _end(engine, start, f"{name}, start"), _end(engine, goal, f"{name}, goal")
            window.append(_Search(*ends))
    except Exception as error:
        faults.append(error)
    return window


def _end(engine: Searches, places: Any, name: str) -> Cells:
    """A query with no open start or goal has no route, which needs no warning beside it."""
    grid = engine.grid
    if type(places) in (tuple, Point) and not engine.rules.snap:
        if len(cells := as_cells(places, *grid.placement[:2], name)) < 2:
            return cells
    found = snapped(read_places(places, grid, name, False), grid, engine.rules.snap)
    if not grid.blocked_at(found.cells).all():
        check_open(found, grid)
    return found.cells


def _share(engine: Searches, window: list[_Search], first: int) -> list[tuple[_Search, list[int]]]:
    """The searches for a window, each with the numbers of its queries, earliest first.

    Queries with one start may share a search. Of the rest, those with one goal may share one that
    runs backwards.
    """
    alone = dict(enumerate(window))
    searches = []
    for reverse in False, True:
        groups: dict[int, list[int]] = {}
        for number, query in alone.items():
            if len(query.starts) == len(query.goals) == 1:
                groups.setdefault(query.goals[0] if reverse else query.starts[0], []).append(number)
        for hub, numbers in groups.items():
            kind = window[numbers[0]].starts.typecode
            ends = array(
                kind, (window[n].starts[0] if reverse else window[n].goals[0] for n in numbers)
            )
            if len(ends) > 1 and _sharing_pays(engine, hub, ends):
                searches.append(
                    (
                        _Search(array(kind, (hub,)), ends, True, reverse),
                        [first + n for n in numbers],
                    )
                )
                for number in numbers:
                    del alone[number]
    searches += [(query, [first + number]) for number, query in alone.items()]
    return sorted(searches, key=lambda search: search[1][0])


def _sharing_pays(engine: Searches, start: int, goals: Cells) -> bool:
    width = engine.grid.placement.width
    x0, y0 = point_of(start, width)
    areas = [(x - x0) ** 2 + (y - y0) ** 2 for x, y in (point_of(g, width) for g in goals)]
    return sum(areas) * engine.route_effort >= max(areas)


def packs(items: Any, engine: Searches, runner: TaskRunner) -> Iterator[Any]:
    """Slices large enough to be worth a task, and small enough to keep every worker busy."""
    worthwhile = _CELLS_A_TASK // (engine.grid.placement.width * engine.grid.placement.height)
    size = max(1, min(worthwhile, len(items) // (8 * runner.size)))
    return (items[start : start + size] for start in range(0, len(items), size))


def _run_searches(engine: Searches, searches: list[_Search]) -> list[Path | None]:
    found: list[Path | None] = []
    for starts, goals, shared, reverse in searches:
        report(0, 0)
        if shared:
            found += engine.routes_from(
                starts, [goals[n : n + 1] for n in range(len(goals))], reverse
            )
        elif engine.grid.has_open(starts) and engine.grid.has_open(goals):
            found.append(engine.route(starts, goals))
        else:
            found.append(None)
    return found
