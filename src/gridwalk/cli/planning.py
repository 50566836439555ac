"""`gridwalk allocate`, `gridwalk site` and `gridwalk network`, and the referrals of `matrix`."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import click

import gridwalk as gw
from gridwalk import humanize
from gridwalk.cli import options, output
from gridwalk.cli.help import command
from gridwalk.cli.options import Place
from gridwalk.progress import show_progress

if TYPE_CHECKING:
    from gridwalk.cli.setting import Setting

_common_options = options.combine(
    options.ground_options,
    options.jobs_option,
    options.picture_options,
    options.output_option("a table (.csv, .xlsx, .gpkg or .geojson) or a map (.png, .pdf or .svg)"),
    options.json_option,
)
_population_option = options.files_option("--population", "The people.", required=True)
_limit_option = click.option(
    "--limit", metavar="COST", required=True, help="The farthest that people travel, like 1h."
)


def open_setting(
    flags: dict[str, Any], outputs: Sequence[str], layer: str, raster: str | None, **options: bool
) -> "Setting":
    """For a command that saves a table as `layer`, and perhaps a raster."""
    from gridwalk.cli.setting import Setting
    from gridwalk.io.write import RASTER_SUFFIXES

    targets = [(path, gw.Plan._SUFFIXES) for path in outputs]
    return Setting(flags, [*targets, (raster, RASTER_SUFFIXES)], [layer], **options)


def save(setting: "Setting", outputs: Sequence[str], plan: "gw.Plan", **more: Any) -> None:
    with show_progress("Saving"):
        for path in outputs:
            plan.save(path, **setting.picture_options(path), **more)


def _print_json(plan: "gw.Plan", **more: Any) -> None:
    tables = {"rows": plan.table} | {name: t for name, t in more.items() if t is not None}
    records = {name: output.records_of(table) for name, table in tables.items()}
    output.print_json({"unit": plan.table.attrs["unit"], **records})


@command("allocate", "dem.tif --from huts.gpkg --population pop.tif --limit 1h")
@options.places_option("--from", "facilities", "The facilities. May be repeated.")
@_population_option
@_limit_option
@click.option(
    "--capacity", type=float, metavar="N", help="People for each.  [default: the column capacity]"
)
@options.file_option("--zones", "Count the people by these polygons, or by a raster of numbers.")
@options.raster_option("--unserved", "Save the people who are left in each cell.")
@_common_options
def allocate_command(
    facilities: tuple[Place, ...],
    population: tuple[str, ...],
    limit: str,
    capacity: float | None,
    zones: str | None,
    unserved: str | None,
    outputs: tuple[str, ...],
    as_json: bool,
    **flags: Any,
) -> None:
    """Share people out among facilities that have a capacity.

    The cheapest journeys come first, until a facility is full.
    """
    with show_progress("Reading"):
        setting = open_setting(flags, outputs, "allocation", unserved)
        setting.check_in_memory("allocate")
        unit, max_cost = setting.unit, setting.router._as_limit(limit)
        places, people = setting.places("--from", facilities), setting.population(population)
        areas = setting.zones(zones) if zones else None
        setting.check_outputs(["served_zones"] if areas and areas.features else [])
    with show_progress("Allocating"):
        found = gw.allocate(setting.router, places, people, capacity=capacity, limit=limit)
        by_zone = found.by_zone(areas) if areas else None
    save(setting, outputs, found, zones=areas)
    if unserved:
        setting.terrain.save_layer(found.unserved, unserved, unit="people")
    if as_json:
        _print_json(found, zones=by_zone)
        return
    table = found.table
    served, left = table.served.sum(), found.unserved.sum()
    within = humanize.level(max_cost, unit)
    print(f"Served within {within}: {humanize.share_of(served, served + left, 'people')}")
    print(f"Unserved: {left:,.0f}")
    rows = [
        (
            name,
            f"{size:,.0f}",
            f"{used:,.0f}",
            humanize.percent(used, size),
            "" if math.isnan(cost) else humanize.cost(cost, unit),
        )
        for name, size, used, cost in zip(
            table.name, table.capacity, table.served, table.cost, strict=True
        )
    ]
    output.print_table(("Facility", "Capacity", "Served", "Used", "Farthest"), rows)
    if by_zone is not None:
        shares = [
            (name, f"{count:,.0f}", f"{used:,.0f}", humanize.percent(used, count))
            for _, name, count, used, _ in by_zone.itertuples(index=False)
        ]
        output.print_table(("Zone", "People", "Served", "Share"), shares)


@command("site", "dem.tif --population people.tif --limit 1h --count 3 -o new.png")
@_population_option
@_limit_option
@click.option("--count", type=int, metavar="N", required=True, help="How many sites to choose.")
@options.places_option("--from", "existing", "The facilities that exist.", required=False)
@options.places_option(
    "--candidates", "candidates", "Where a site may be.  [default: anywhere]", required=False
)
@_common_options
def site_command(
    population: tuple[str, ...],
    limit: str,
    count: int,
    existing: tuple[Place, ...],
    candidates: tuple[Place, ...],
    outputs: tuple[str, ...],
    as_json: bool,
    **flags: Any,
) -> None:
    """Choose the new sites that bring the most people within a limit."""
    with show_progress("Reading"):
        setting = open_setting(flags, outputs, "sites", None)
        setting.check_in_memory("site")
        within = f"Within {humanize.level(setting.router._as_limit(limit), setting.unit)}"
        old = setting.places("--from", existing) if existing else None
        allowed = setting.places("--candidates", candidates) if candidates else None
        people = setting.population(population)
    with show_progress("Choosing"):
        found = gw.Siting(
            setting.router, people, count, limit=limit, existing=old, candidates=allowed
        )
    save(setting, outputs, found)
    if as_json:
        _print_json(found)
        return
    table = found.table
    if old:
        print(
            f"{within} today: {humanize.share_of(found.covered_before, found.everyone, 'people')}"
        )
    covered = humanize.share_of(found.covered_before + table.gain.sum(), found.everyone, "people")
    print(f"{within} with {humanize.pluralize(len(table), 'new site')}: {covered}")
    axes = [axis for axis in ("lon", "lat") if axis in table]
    rows = [
        (
            site["name"],
            f"({site['x']}, {site['y']})",
            *(f"{site[axis]:.5f}" for axis in axes),
            f"+{site['gain']:,.0f}",
            humanize.percent(site["covered"], found.everyone),
        )
        for site in output.records_of(table)
    ]
    output.print_table(("Site", "Cell", *map(str.title, axes), "Gain", "Covered"), rows)


@command("network", "--friction resistance.tif --points patches.gpkg -o links.png")
@options.places_option("--points", "points", "The places. May be repeated.")
@click.option(
    "--links",
    type=click.Choice(["adjacent", "tree"], case_sensitive=False),
    default="adjacent",
    help="All neighbours, or the minimum spanning tree of those links.  [default: adjacent]",
)
@click.option("--limit", metavar="COST", help="Leave out the links that cost more.")
@options.raster_option("--corridors", "Save the least detour through each cell.")
@_common_options
def network_command(
    points: tuple[Place, ...],
    links: Literal["adjacent", "tree"],
    limit: str | None,
    corridors: str | None,
    outputs: tuple[str, ...],
    as_json: bool,
    **flags: Any,
) -> None:
    """Link places to their neighbours, and map the corridors between them."""
    with show_progress("Reading"):
        setting = open_setting(flags, outputs, "links", corridors)
        places = setting.places("--points", points)
    with show_progress("Linking"):
        found = gw.Network(setting.router, places, links=links, limit=limit)
        if corridors:
            setting.terrain.save_layer(found.corridors, corridors, unit=setting.unit)
    save(setting, outputs, found)
    if as_json:
        _print_json(found)
        return
    table, unit = found.table, setting.unit
    length = humanize.distance(table["length"].sum())
    print(f"{humanize.between(len(table), 'link', len(places))}, {length} in all")
    rows = [
        (
            start,
            goal,
            humanize.short_cost(cost, unit),
            humanize.short_cost(back, unit),
            humanize.distance(length),
        )
        for start, goal, cost, back, length, _ in table.itertuples(index=False)
    ]
    output.print_table(("From", "To", "Cost", "Back", "Length"), rows, names=2)


def run_referrals(
    setting: "Setting",
    origins: "gw.Places",
    goals: "gw.Places",
    limit: str | None,
    outputs: Sequence[str],
) -> None:
    """This is `gridwalk matrix --nearest`."""
    with show_progress("Searching"):
        found = gw.Referrals(setting.router, origins, goals, limit=limit)
    save(setting, outputs, found)
    unit = setting.unit
    count = humanize.share_of((found.table.cost < math.inf).sum(), len(origins), "origins")
    print(f"With a route{humanize.within(setting.router._as_limit(limit), unit)}: {count}")
    rows = [
        (start, goal, humanize.short_cost(cost, unit), humanize.distance(length))
        if cost < math.inf
        else (start, "no route", "", "")
        for start, goal, cost, length, _ in found.table.itertuples(index=False)
    ]
    output.print_table(("From", "To", "Cost", "Length"), rows, names=2)
