"""`gridwalk info`, `gridwalk route` and `gridwalk field`, which ask one question about a map."""

import warnings
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import click

import gridwalk as gw
from gridwalk import humanize
from gridwalk.cli import options, output
from gridwalk.cli.help import command
from gridwalk.cli.options import Place
from gridwalk.errors import printable
from gridwalk.io.files import suffix_of
from gridwalk.progress import show_progress


@command("info", "alps.tif")
@options.map_options
@options.json_option
def info_command(as_json: bool, **flags: Any) -> None:
    """Describe a map's size, place and heights, or a vector file's layers.

    MAP is any that `gridwalk route` reads, of any size, or a vector file.
    """
    from gridwalk.cli.setting import reading_arguments
    from gridwalk.terrain.info import describe_features, describe_map

    if not flags["path"]:
        raise click.UsageError("give a MAP")
    with show_progress("Reading"):
        layers = describe_features(flags["path"][0])
    if layers is not None:
        if len(flags.pop("path")) > 1 or any(value is not None for value in flags.values()):
            raise click.UsageError(
                "a vector file is described alone, with no other flag than --json"
            )
        _print_layers(layers, as_json)
        return
    with show_progress("Reading"):
        facts = describe_map(**reading_arguments(flags))
    if as_json:
        output.print_json(facts)
        return
    size, heights, bounds = facts["cell_size"], facts["heights"], facts["bounds"]
    lines = {
        "Size": f"{facts['width']:,} x {facts['height']:,} cells, {facts['blocked']:,} blocked",
        "Cell size": " x ".join(f"{side:.4g}" for side in size) + " m" if size else "not given",
        "Coordinate system": facts["crs_name"] or "none",
        "Bounds": bounds
        and f"{','.join(f'{side:.9g}' for side in bounds)} (west, south, east, north)",
    }
    if heights and facts["unit"]:
        lines["Heights"] = " to ".join(map(humanize.metres, heights))
    elif heights:
        lines["Values"] = " to ".join(f"{value:,.6g}" for value in heights)
    _print_facts(lines)


def _print_layers(layers: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        output.print_json({"layers": layers})
        return
    for number, layer in enumerate(layers):
        if number:
            print()
        facts = {
            "Layer": layer["name"],
            "Geometry": layer["geometry"],
            "Features": f"{layer['count']:,}",
            "Coordinate system": layer["crs_name"] or "none",
            "Columns": ", ".join(layer["columns"]) or "none",
        }
        _print_facts(facts)


def _print_facts(facts: dict[str, str | None]) -> None:
    for name, text in facts.items():
        if text:
            print(f"{name:<18} {printable(text)}")


def print_route(route: "gw.Route") -> None:
    labels = route._labels()
    via = "".join(f" via {label}" for label in labels[1:-1])
    print(f"Route from {labels[0]}{via} to {labels[-1]}, {humanize.pluralize(route.steps, 'step')}")
    for name, value in route._figures().items():
        print(f"  {name:<8} {value}")


@command("route", "alps.tif --from 10,20 --to 300,150 -o walk.gpx")
@options.places_option("--from", "starts", "The start. A second is an alternative start.")
@options.places_option(
    "--to",
    "goals",
    "The goal. A second is an alternative goal, not a stop: the cheaper one is taken.",
)
@options.places_option(
    "--via", "via", "A stop on the way. May be repeated, in order.", required=False
)
@click.option(
    "--start-time", metavar="ISO", help="Give a .gpx times, as from 2027-07-01T07:00+02:00."
)
@options.raster_option("--corridor", "Save the cost of the best route through each cell.")
@options.ground_options
@options.jobs_option
@options.picture_options
@options.result_options(".gpx, .geojson, .gpkg, .csv, .xlsx, .json, .png, .pdf, .svg or .gif")
def route_command(
    starts: tuple[Place, ...],
    goals: tuple[Place, ...],
    via: tuple[Place, ...],
    start_time: str | None,
    corridor: str | None,
    outputs: tuple[str, ...],
    draw: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Find the cheapest route over a raster or a game map.

    MAP is a raster (GeoTIFF, .asc, .hgt, NetCDF and others), a picture, .npy, .csv, a Moving AI
    .map, or a maze, hill or digits as .txt. Several are tiles, which are joined.

    A FILE of places is a vector file, a raster of numbered patches, or a table with x and y or lon
    and lat. A selector after its name chooses a part, as in "sites.gpkg|layer=huts". On a map
    that is drawn in characters, one character stands for all of its cells, as in --from S.
    """
    from gridwalk.cli.setting import Setting
    from gridwalk.io.write import RASTER_SUFFIXES

    options.check_json(as_json, draw)
    if corridor and via:
        raise click.UsageError("--corridor cannot be combined with --via")
    departure = None if start_time is None else _parse_time(start_time)
    targets = [(path, gw.Route._SUFFIXES) for path in outputs]
    with show_progress("Reading"):
        setting = Setting(flags, [*targets, (corridor, RASTER_SUFFIXES)], ["route"])
        if corridor:
            setting.check_in_memory("--corridor")
        departure = departure and gw.Route._check_start_time(departure, setting.unit)
        start_places = setting.places("--from", starts)
        goal_places = setting.places("--to", goals)
        stops = setting.places("--via", via) if via else None
    with show_progress("Routing"):
        route = _find_route(setting.router, start_places, goal_places, stops)
        through = setting.router.corridor(start_places, goal_places) if corridor else None
    with show_progress("Saving"):
        if corridor and through is not None:
            setting.terrain.save_layer(through, corridor, unit=setting.unit)
        for path in outputs:
            if picture := setting.picture_options(path):
                route.save(path, corridor=through, **picture)
            else:
                route.save(path, start_time=departure if suffix_of(path) == ".gpx" else None)
    if draw:
        output.draw(route)
    if as_json:
        output.print_json(route._as_json())
        return
    print_route(route)
    if departure is not None:
        with suppress(OverflowError):
            # The half minute rounds the time that is shown.
            arrival = departure + timedelta(seconds=route.cost + 30)
            print(f"  {'Arrival':<8} {arrival.isoformat(' ', 'minutes')}")


def _find_route(router: "gw.Router", starts: Any, goals: Any, via: Any) -> "gw.Route":
    """If there is no route, the error says whether `--cut-corners` helps."""
    try:
        return router.route(starts, goals, via=via)
    except gw.NoRouteError as error:
        rules = router._engine.rules
        if rules.cut_corners or rules.neighbors == 4:
            raise
        try:
            with warnings.catch_warnings(action="ignore"):
                router.replace(cut_corners=True).route(starts, goals, via=via)
        except gw.NoRouteError:
            raise error from None
        raise gw.NoRouteError(f"{error}; --cut-corners would find one") from None


def _parse_time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise gw.InputError(
            f"--start-time is {text!r} (expected one like 2027-07-01T07:00+02:00)"
        ) from None


@command("field", "alps.tif --from huts.gpkg --isochrones 30min,1h -o reach.gpkg")
@options.places_option(
    "--from", "sources", "Map the cost from these places. May be repeated.", required=False
)
@options.places_option(
    "--to", "goals", "Or map the cost to these. May be repeated.", required=False
)
@click.option("--reverse", is_flag=True, help="Read --from as --to.")
@options.limit_option
@click.option(
    "--isochrones", metavar="COST,...", help="Levels for polygons, the picture and coverage."
)
@options.raster_option("--nearest", "Save the number of each cell's nearest source.")
@options.files_option("--population", "Count these people within each isochrone.")
@options.file_option("--zones", "Count them by these polygons, or by a raster of numbers.")
@options.file_option("--baseline", "Compare with the costs that an earlier run has saved.")
@options.ground_options
@options.job_options
@options.picture_options
@options.result_options(
    ".tif, .asc or .npy (costs), .gpkg (isochrones and catchments), .geojson (isochrones), "
    ".csv or .xlsx (coverage), .png, .pdf, .svg or .gif"
)
def field_command(
    sources: tuple[Place, ...],
    goals: tuple[Place, ...],
    reverse: bool,
    limit: str | None,
    isochrones: str | None,
    nearest: str | None,
    population: tuple[str, ...],
    zones: str | None,
    baseline: str | None,
    outputs: tuple[str, ...],
    draw: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Map the cost between every cell and the nearest of some places.

    MAP, and a FILE of places, are any that `gridwalk route` reads.
    """
    from gridwalk.cli.setting import Setting
    from gridwalk.io.write import RASTER_SUFFIXES, VECTOR_SUFFIXES

    options.check_json(as_json, draw)
    if bool(sources) == bool(goals) or (goals and reverse):
        raise click.UsageError("give either --from, with or without --reverse, or --to")
    gw.Field._check_needs(outputs, isochrones, population or None, zones)
    targets = [(path, gw.Field._SUFFIXES) for path in outputs]
    with show_progress("Reading"):
        setting = Setting(flags, [*targets, (nearest, RASTER_SUFFIXES)])
        router, unit = setting.router, setting.unit
        max_cost = router._as_limit(limit)
        levels = None if isochrones is None else router._as_levels(isochrones, limit)
        people = setting.population(population) if population else None
        areas = setting.zones(zones) if zones else None
        reverse, counted = reverse or bool(goals), (people and levels) or ()
        earlier = setting.baseline(baseline, reverse, counted) if baseline else None
        places = setting.places("--to" if goals else "--from", sources or goals)
        setting.check_outputs(gw.Field._layers(levels, areas))
    with setting.open_executor() as executor, show_progress("Searching"):
        field = router.field(places, reverse=reverse, limit=limit, executor=executor)
        reached, farthest, cost, _ = field._measure()
    with show_progress("Counting people"):
        census = field._census(people, levels, areas, earlier) if people and levels else None
        changed = earlier and field._change(earlier).count_cells(field._grid.windows())
    with show_progress("Saving"):
        if nearest:
            field.save_nearest(nearest)
        # Polygons come last. They may be too large for --memory, which must not cost other results.
        for path in sorted(outputs, key=lambda path: suffix_of(path) in VECTOR_SUFFIXES):
            if suffix_of(path) in RASTER_SUFFIXES:
                field.save(path)
            else:
                picture = setting.picture_options(path)
                field.save(
                    path, levels=levels, population=people, zones=areas, baseline=earlier, **picture
                )
    if draw:
        output.draw(field)
    placement = setting.coordinates.placement
    if as_json:
        position = {axis: float(value) for axis, value in placement.lonlat(*farthest).items()}
        record = {
            "unit": unit,
            "reached": reached,
            "farthest": {"x": farthest.x, "y": farthest.y, "cost": cost, **position},
        }
        if changed:
            record["changed_cells"] = changed
        if census:
            record["coverage"] = census.by_source.to_dict("records")
            record["population"] = {"total": census.everyone, "unreached": census.unreached}
            if areas:
                record["zones"] = output.records_of(census.by_zone)
        output.print_json(record)
        return
    size = field.terrain.width * field.terrain.height
    print(field._title())
    print(f"Reached {reached:,} of {humanize.pluralize(size, 'cell')}")
    print(f"Farthest is {placement.located(farthest)}: {humanize.cost(cost, unit)}")
    if earlier and changed:
        counts = (
            "{higher:,} cost more, {lower:,} less; {lost:,} no longer reached, {gained:,} newly"
        )
        within = humanize.within(round(min(max_cost, earlier.limit), 4), unit)
        print(f"Cells{within} against {printable(str(baseline))}: {counts.format(**changed)}")
    if census:
        _print_census(census, unit, max_cost)
        if areas:
            _print_zones(census.by_zone, unit)


def _print_census(census: Any, unit: str, limit: float) -> None:
    before = dict(zip(census.levels, census.before, strict=False))
    for level, count in sorted(set(zip(census.levels, census.within, strict=True))):
        words = f" ({humanize.percent(count, census.everyone)})" if census.everyone else ""
        if before:
            words += f", before {before[level]:,.0f}, change {_change(count, before[level])}"
        print(f"Within {humanize.level(level, unit)}: {count:,.0f} people{words}")
    unreached = humanize.share_of(census.unreached, census.everyone, "people")
    print(f"Not reached{humanize.within(limit, unit)}: {unreached}")


def _change(count: float, before: float) -> str:
    return f"{change:+,}" if (change := round(count) - round(before)) else "0"


def _print_zones(table: Any, unit: str) -> None:
    has_change = "change" in table
    rows = []
    for _, zone in table.drop_duplicates(["zone", "cost"]).groupby("zone", sort=False):
        rows.append([zone["name"].iloc[0], f"{zone.total.iloc[0]:,.0f}"])
        for row in zone.sort_values("cost").itertuples():
            rows[-1].append(humanize.percent(row.population, row.total))
            if has_change:
                rows[-1] += (
                    humanize.percent(row.before, row.total),
                    _change(row.population, row.before),
                )
    header = ["Zone", "People"]
    for level in sorted(set(table.cost)):
        header += [humanize.level(level, unit), *["Before", "Change"] * has_change]
    output.print_table(header, rows)
