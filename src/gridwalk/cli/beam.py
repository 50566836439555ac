"""`gridwalk beam`."""

import click

import gridwalk as gw
from gridwalk import words
from gridwalk.beams.exports import TRACE_SUFFIXES, save_trace
from gridwalk.beams.trace import Trace, beam_record
from gridwalk.cli import output
from gridwalk.cli.inputs import POINT, display_name, is_typed, read_puzzle
from gridwalk.errors import naming
from gridwalk.geometry import Beam, Direction
from gridwalk.progress import working
from gridwalk.saving import check_target


def _describe(beam: Beam, count: int) -> str:
    return f"{tuple(beam.point)} heading {beam.heading}: {words.counted(count, 'tile')} energized"


def print_answers(first: Trace, best: Trace) -> None:
    print(f"From {_describe(first.start, first.count)}")
    print(f"Best entry is {_describe(best.start, best.count)}")


def draw_trace(trace: Trace) -> None:
    from gridwalk.beams.views import trace_text

    output.print_drawing(trace_text, trace)


@click.command("beam", epilog="Example: gridwalk beam cave.txt --all -o cave.png")
@click.argument("file")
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
        cave = read_puzzle(file, gw.Cave.parse)
        with naming(display_name(file)):
            first = cave.trace(point, heading)
        best = first if part == 1 else cave.best()
        survey = cave.survey() if every_entry else {}
        shown = best if part == 2 else first
        for path in outputs:
            save_trace(shown, path, list(survey.values()) or None)
    if draw:
        draw_trace(shown)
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
