"""`gridwalk view`, the live map in a browser."""

from contextlib import nullcontext
from typing import Any

import click
from click.core import ParameterSource

import gridwalk as gw
from gridwalk.cli import options
from gridwalk.cli.help import command
from gridwalk.cli.options import Place
from gridwalk.errors import (
    COLLECTED_WARNINGS,
    InputError,
    prefix_errors,
    printable,
    set_context,
    warn,
)
from gridwalk.progress import show_progress

_PUZZLE_FLAGS = {"path", "starts", "port", "no_browser", "jobs"}
_HILL_FLAGS = {*_PUZZLE_FLAGS, "goals", "max_climb", "max_drop"}


@command("view", "alps.tif --from huts.gpkg")
@options.places_option("--from", "starts", "Sources, or with --to the start.", required=False)
@options.places_option("--to", "goals", "The goal, or alone, places to reach.", required=False)
@options.files_option("--population", "Count these people within reach.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: any free one]"
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.ground_options
@options.jobs_option
def view_command(
    starts: tuple[Place, ...],
    goals: tuple[Place, ...],
    population: tuple[str, ...],
    port: int,
    no_browser: bool,
    **flags: Any,
) -> None:
    """Open a live map in the browser: drag a point, and watch the answer move.

    MAP is any that `gridwalk route` reads, or a cave or a hill. With none, it is the demo's
    mountains. The page is served to this computer alone, until Ctrl-C.
    """
    from gridwalk.viewer.server import Server, can_show_a_page

    if flags["memory"] is not None:
        raise InputError("the viewer needs all cells at once, not --memory (--bounds loads a part)")
    notes: list[str] = []
    try:
        with show_progress("Reading"), set_context(COLLECTED_WARNINGS, notes):
            subject = _open_puzzle(starts, goals, flags)
            subject = subject or _open_terrain(starts, goals, population, flags)
    finally:
        notes = list(dict.fromkeys(map(printable, notes)))
        for note in notes:
            warn(note)
    server = Server(subject, port, notes)
    server.start()
    print(server.address, flush=True)
    click.echo("Open that address in a browser. Ctrl-C stops the server.", err=True)
    with server.opened_in_browser() if can_show_a_page() and not no_browser else nullcontext():
        server.wait()


# The viewer accepts --memory only to say what to use instead.
for _option in view_command.params:
    if isinstance(_option, click.Option) and _option.name == "memory":
        _option.hidden = True


def _open_puzzle(starts: tuple[Any, ...], goals: tuple[Any, ...], flags: dict[str, Any]) -> Any:
    """A cave or a hill. A hill with flags for other ground or rules is left to be terrain."""
    from gridwalk.viewer.puzzles import CaveSubject, HillSubject, puzzle_in

    context = click.get_current_context()
    given = {
        name
        for name in context.params
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    if len(flags["path"]) != 1:
        return None
    [path] = flags["path"]
    puzzle = puzzle_in(path)
    start, goal = (next(iter(places), None) for places in (starts, goals))
    has_single_ends = len(starts) <= 1 and len(goals) <= 1
    if puzzle is gw.Cave:
        if given - _PUZZLE_FLAGS or not has_single_ends or isinstance(start, str):
            raise click.UsageError("a cave takes only one --from X,Y, --port and --no-browser")
        cave = gw.Cave.read(path)
        with prefix_errors(path):
            return CaveSubject(path, cave, start or gw.Point(0, 0))
    has_file = any(isinstance(end, str) and len(end) > 1 for end in (start, goal))
    if puzzle is gw.Hill and given <= _HILL_FLAGS and has_single_ends and not has_file:
        hill = gw.Hill.read(path)
        with prefix_errors(path):
            return HillSubject(path, hill, start, goal, flags)
    return None


def _open_terrain(
    starts: tuple[Place, ...],
    goals: tuple[Place, ...],
    population: tuple[str, ...],
    flags: dict[str, Any],
) -> Any:
    from gridwalk.cli.setting import Setting, input_files
    from gridwalk.cli.workers import count_cores
    from gridwalk.viewer.terrain import TerrainSubject

    typed = {name: value for name, value in flags.items() if name != "jobs"}
    typed["demo"] = flags["demo"] or not input_files(flags)
    # The browser would hold up all threads of a search, so it gets a core if there are three.
    cores = count_cores()
    setting = Setting(typed | {"jobs": flags["jobs"] or cores - (cores > 2)})
    given = {"from": starts, "to": goals}
    ends = {
        name: (words, setting.places(f"--{name}", words)) for name, words in given.items() if words
    }
    people = (population, setting.population(population)) if population else None
    return TerrainSubject(setting.router, setting.reading, typed, setting.coordinates, ends, people)
