"""Giving an engine to an executor's workers."""

from concurrent.futures import Executor

from gridwalk.parallel.runner import TaskRunner
from gridwalk.search.searches import Searches
from gridwalk.terrain.open_grid import OpenGrid


def start_runner(engine: Searches, executor: Executor | None) -> TaskRunner:
    """Raises InputError for what the workers could not be sent."""
    runner = TaskRunner(engine, executor)
    if engine.rules.cost.function is not None:
        expected = "one at the top level of a module that the workers can import"
        runner.check_sendable(engine.rules.cost.function, "the cost function", expected)
    if isinstance(engine.grid, OpenGrid):
        runner.check_sendable(
            engine.grid.reader, "the terrain", "layers that are given by their paths"
        )
    return runner
