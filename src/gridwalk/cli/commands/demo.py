"""`gridwalk demo`."""

import click

import gridwalk as gw
from gridwalk.cli import output
from gridwalk.cli.commands import beam, climb, route
from gridwalk.formats.puzzles import parse_cave


@click.command("demo")
def command() -> None:
    """Solve and draw a cave, a hill and a walk of our own."""
    from gridwalk import examples

    print("Beams: light in a cave of mirrors and splitters\n")
    grid = parse_cave(examples.text("cave"))
    cave = gw.Cave(grid)
    beam.draw_trace(grid, cave.trace())
    beam.print_answers(cave.trace(), cave.best())

    print("\nHills: the fewest steps to the top, never more than one letter up\n")
    hill = gw.Hill.parse(examples.text("hill"))
    climb.draw_climb(hill, hill.climb())
    climb.print_answers({1: hill.climb(), 2: hill.best_climb()})

    print("\nTerrain: the quickest walk over generated mountains\n")
    terrain = gw.Terrain(examples.mountains(), cell_size=examples.CELL_SIZE)
    walk = gw.Router(terrain, max_slope=30).route(*examples.WALK)
    output.draw(walk.__scene__())
    route.print_route(walk, walk.unit)
    print("\nNext, try your own file: gridwalk --help")
