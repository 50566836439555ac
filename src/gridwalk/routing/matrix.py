"""The costs, or the routes, between every origin and every destination: one search for each row."""

from collections.abc import Generator
from concurrent.futures import Executor
from contextlib import closing
from typing import Any

import numpy as np

from gridwalk.arrays import Array, Cells, Floats
from gridwalk.errors import prefix_errors
from gridwalk.limits import max_cells, over_limit
from gridwalk.native.interrupts import report
from gridwalk.progress import Progress
from gridwalk.routing.batch import packs
from gridwalk.routing.route import Route
from gridwalk.routing.workers import start_runner
from gridwalk.search.searches import Searches
from gridwalk.terrain.place_sets import PlaceSet


def new_matrix(rows: int, columns: int) -> Floats:
    if rows * columns > max_cells():
        raise over_limit(f"a matrix of {rows:,} x {columns:,}")
    with prefix_errors("the matrix"):
        return np.full((rows, columns), np.inf)


def find_matrix(
    engine: Searches,
    origins: PlaceSet,
    destinations: PlaceSet,
    limit: float,
    executor: Executor | None,
    progress: bool,
) -> Floats:
    matrix = new_matrix(origins.total, destinations.total)
    reverse = destinations.total < origins.total
    sources, targets = (destinations, origins) if reverse else (origins, destinations)
    rows = matrix.T if reverse else matrix
    arguments = targets.cells, targets.owners, targets.total, reverse, limit
    with closing(_each_row(engine, sources, _find_costs, arguments, executor, progress)) as results:
        for number, row in enumerate(results):
            rows[number] = row
    matrix.flags.writeable = False
    return matrix


def find_network(
    engine: Searches, places: PlaceSet, limit: float, executor: Executor | None, progress: bool
) -> Generator[list[Route | None], None, None]:
    """For each place, its route to each place; None where there is none within the limit."""
    with closing(
        _each_row(engine, places, _find_paths, (places.groups(), limit), executor, progress)
    ) as results:
        for paths in results:
            yield [path and Route(engine.grid, engine.rules, path) for path in paths]


def _each_row(
    engine: Searches,
    sources: PlaceSet,
    work: Any,
    arguments: tuple[Any, ...],
    executor: Executor | None,
    progress: bool,
) -> Generator[Any, None, None]:
    runner = start_runner(engine, executor)
    tasks = ((pack, *arguments) for pack in packs(sources.groups(), engine, runner))
    meter = Progress("Searching", sources.total, unit="places", enabled=progress)
    with meter, closing(runner.run(work, tasks)) as results:
        for pack in results:
            yield from pack
            meter.done += len(pack)


def _find_costs(
    engine: Searches,
    sources: list[Cells],
    targets: Cells,
    owners: Array | None,
    total: int,
    reverse: bool,
    limit: float,
) -> list[Floats]:
    rows = []
    for source in sources:
        report(0, 0)
        rows.append(costs := engine.costs_from(source, targets, reverse, limit))
        if owners is not None:
            rows[-1] = np.full(total, np.inf)
            np.minimum.at(rows[-1], owners, costs)
    return rows


def _find_paths(
    engine: Searches, sources: list[Cells], areas: list[Cells], limit: float
) -> list[Any]:
    rows = []
    for source in sources:
        report(0, 0)
        rows.append(engine.routes_from(source, areas, False, limit))
    return rows
