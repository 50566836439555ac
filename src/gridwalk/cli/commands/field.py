"""`gridwalk field`."""

from collections.abc import Callable
from functools import cache
from typing import Any

import click

import gridwalk as gw
from gridwalk import humanize
from gridwalk.cli import output
from gridwalk.cli.inputs import FILE, PLACE, Place
from gridwalk.cli.jobs import cores, job_options, open_executor
from gridwalk.cli.setting import Setting, check_outputs, ground_options
from gridwalk.cli.units import parse_levels
from gridwalk.formats.sheets import as_text
from gridwalk.progress import working


@click.command(
    "field",
    epilog="Example: gridwalk field alps.tif --from huts.gpkg --isochrones 30min,1h -o reach.gpkg",
)
@click.option(
    "--from",
    "sources",
    type=PLACE,
    metavar="X,Y|FILE",
    multiple=True,
    required=True,
    help="May be repeated.",
)
@click.option("--reverse", is_flag=True, help="The cost of getting to the sources instead.")
@click.option(
    "--limit", metavar="COST", help="Go no further: a number, or like 90s, 1h30min or 5km."
)
@click.option(
    "--isochrones", metavar="COST,...", help="Levels for polygons, the picture and coverage."
)
@click.option(
    "--nearest", type=FILE, metavar="RASTER", help="Save the number of each cell's nearest source."
)
@click.option(
    "--population", type=FILE, metavar="RASTER", help="Count these people within each isochrone."
)
@ground_options
@job_options
@output.result_options(
    ".tif, .asc or .npy (costs), .gpkg (isochrones and catchments), .geojson (isochrones), "
    ".csv (coverage), .png or .gif"
)
def command(
    sources: tuple[Place, ...],
    reverse: bool,
    limit: str | None,
    isochrones: str | None,
    nearest: str | None,
    population: str | None,
    outputs: tuple[str, ...],
    draw: bool,
    as_json: bool,
    jobs: int | None,
    scheduler: str | None,
    **flags: Any,
) -> None:
    """Map the cost from the nearest source to every cell.

    MAP, and a FILE of places, are any that `gridwalk route` reads.
    """
    from gridwalk.routing.access import as_levels
    from gridwalk.routing.field import FIELD_SUFFIXES
    from gridwalk.search.rules import as_limit
    from gridwalk.terrain.population import Population
    from gridwalk.terrain.saving import RASTER_SUFFIXES, VECTOR_SUFFIXES, check_output

    output.check_json(as_json, draw)
    _check_needs(outputs, isochrones, population)
    known = (*FIELD_SUFFIXES, *VECTOR_SUFFIXES, ".csv")
    wanted = [
        *((path, known) for path in outputs),
        *([(nearest, RASTER_SUFFIXES)] if nearest else []),
    ]
    check_outputs(wanted, flags, *sources, population)
    if scheduler is not None and flags["memory"] is None:
        # Workers open the files for themselves, which is what a terrain on the disk lets them do.
        flags["memory"] = "1GB"
    with working("Reading"):
        setting = Setting(**flags, threads=jobs or cores())
        suffixes = [check_output(path, some, setting.grid) for path, some in wanted]
        most, unit, levels = setting.cost(limit, "--limit"), setting.rules.shown_unit, []
        if isochrones is not None:
            levels = as_levels(
                parse_levels(isochrones, unit, "--isochrones"), as_limit(most, False)
            )
        people: Any = population and Population(population, setting.grid)
        places: Any = setting.coordinates.places("--from", sources)
    with open_executor(1, scheduler) as executor, working("Searching"):
        field = setting.router.field(places, reverse=reverse, limit=most, executor=executor)
        reached, farthest, cost, _ = field.__extent__()
    with working("Counting people"):
        coverage = field.coverage(people, levels) if people else None
    with working("Saving"):
        save = _saver(setting, field, levels, coverage)
        if nearest:
            field.__save_nearest__(nearest)
        # Polygons may turn out too large for --memory, which should not cost the other results.
        for path, suffix in sorted(
            zip(outputs, suffixes, strict=False), key=lambda pair: pair[1] in VECTOR_SUFFIXES
        ):
            save(path, suffix)
    if draw:
        output.draw(field.__scene__())
    if as_json:
        record = {
            "unit": field.unit,
            "reached": reached,
            "farthest": {"x": farthest.x, "y": farthest.y, "cost": cost},
        }
        output.print_json(
            record if coverage is None else record | {"coverage": coverage.to_dict("records")}
        )
        return
    cells = humanize.counted(setting.terrain.width * setting.terrain.height, "cell")
    print(f"Reached {reached:,} of {cells}")
    print(f"Farthest is {setting.coordinates.show(farthest)}: {humanize.cost(cost, unit)}")
    if coverage is not None:
        for level, count in (
            coverage.drop_duplicates(["source", "cost"]).groupby("cost").population.sum().items()
        ):
            print(f"Within {humanize.level(level, unit)}: {count:,.0f} people")


def _check_needs(outputs: tuple[str, ...], isochrones: str | None, population: str | None) -> None:
    if population is not None and isochrones is None:
        raise gw.InputError("--population needs --isochrones, the levels to count people within")
    for path in outputs:
        if path.lower().endswith(".geojson") and isochrones is None:
            raise gw.InputError(f"{path} would hold the isochrones, which needs --isochrones")
        if path.lower().endswith(".csv") and population is None:
            raise gw.InputError(
                f"{path} would hold the coverage, which needs --population and --isochrones"
            )


def _saver(
    setting: Setting, field: "gw.Field", levels: list[float], coverage: Any
) -> Callable[[str, str], None]:
    from gridwalk.pictures.scenes import PICTURE_SUFFIXES
    from gridwalk.terrain.saving import VECTOR_SUFFIXES, save_features

    isochrones = cache(lambda: {"isochrones": field.isochrones(levels)} if levels else {})

    def save(path: str, suffix: str) -> None:
        if suffix in VECTOR_SUFFIXES:
            catchments = {"catchments": field.catchments()} if suffix == ".gpkg" else {}
            save_features(path, isochrones() | catchments, setting.grid)
        elif suffix == ".csv":
            with output.csv_output([path]) as write_row:
                write_row(coverage.columns)
                for source, name, cost, people in coverage.itertuples(index=False):
                    write_row([source, as_text(name), cost, people])
        elif suffix in PICTURE_SUFFIXES:
            scene = field.__scene__()
            output.save_picture(
                path, scene._replace(costs=scene.costs and scene.costs._replace(levels=levels))
            )
        else:
            field.save(path)

    return save
