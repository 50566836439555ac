"""`gridwalk beam`."""

import click

from gridwalk import humanize
from gridwalk.cli import output
from gridwalk.cli.inputs import FILE, POINT, display_name, is_typed, read_puzzle
from gridwalk.errors import prefix_errors
from gridwalk.formats.files import check_target
from gridwalk.formats.letters import LetterGrid
from gridwalk.formats.puzzles import parse_cave
from gridwalk.geometry import Beam, Direction
from gridwalk.progress import working
from gridwalk.puzzles.beams.cave import Cave
from gridwalk.puzzles.beams.trace import TRACE_SUFFIXES, Trace, beam_record, save_trace


def _parse(text: str) -> tuple[LetterGrid, Cave]:
    grid = parse_cave(text)
    return grid, Cave(grid)


def _describe(beam: Beam, count: int) -> str:
    return (
        f"{tuple(beam.point)} heading {beam.heading}: {humanize.counted(count, 'tile')} energized"
    )


def print_answers(first: Trace, best: Trace) -> None:
    print(f"From {_describe(first.start, first.count)}")
    print(f"Best entry is {_describe(best.start, best.count)}")


def draw_trace(grid: LetterGrid, trace: Trace) -> None:
    from gridwalk.pictures.terminal import cave_text
    from gridwalk.puzzles.beams.light import shine

    print(cave_text(output.screen(), shine(grid, trace.start)))


@click.command("beam", epilog="Example: gridwalk beam cave.txt --all -o cave.png")
@click.argument("file", type=FILE)
@click.option("--from", "point", type=POINT, default="0,0", help="The tile on which it starts.")
@click.option(
    "--heading",
    type=click.Choice([str(direction) for direction in Direction], case_sensitive=False),
    default="right",
    help="Which way it starts.  [default: right]",
)
@click.option("--all", "every_entry", is_flag=True, help="Give the count of every entry too.")
@output.part_option
@output.result_options(".png, .gif, .npy or .json")
def command(
    file: str,
    point: tuple[int, int],
    heading: str,
    every_entry: bool,
    part: int | None,
    outputs: tuple[str, ...],
    draw: bool,
    as_json: bool,
) -> None:
    """Trace light through mirrors and splitters.

    Counts the tiles that one beam lights, and finds the best way in. FILE may be - for standard
    input.
    """
    output.check_json(as_json, draw, part)
    for path in outputs:
        check_target(path, TRACE_SUFFIXES, [file])
    with working("Tracing", enabled=not is_typed(file)):
        grid, cave = read_puzzle(file, _parse)
        with prefix_errors(display_name(file)):
            first = cave.trace(point, heading)
        best = first if part == 1 else cave.best()
        survey = cave.survey() if every_entry else {}
        shown = best if part == 2 else first
        for path in outputs:
            save_trace(grid, shown, path, list(survey.values()) or None)
    if draw:
        draw_trace(grid, shown)
    if as_json:
        record: dict[str, object] = {
            "beam": beam_record(first.start, first.count),
            "best": beam_record(best.start, best.count),
        }
        if every_entry:
            record["entries"] = [beam_record(*entry) for entry in survey.items()]
        output.print_json(record)
    elif part:
        print(shown.count)
    else:
        print_answers(first, best)
        for entry in survey.items():
            print(f"  {_describe(*entry)}")
