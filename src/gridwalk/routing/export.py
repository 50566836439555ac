"""Saving the results that only the commands offer: many routes at once, and a field's products."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import cache
from typing import Any

from gridwalk import humanize, pictures
from gridwalk.arrays import Floats
from gridwalk.io.delimited import csv_writer
from gridwalk.io.files import save_bytes, suffix_of
from gridwalk.io.places import PlaceSet
from gridwalk.io.tables import distinct_names
from gridwalk.io.write import VECTOR_SUFFIXES, as_frame, check_output, save_array, save_features
from gridwalk.pictures.scenes import PICTURE_SUFFIXES, Line, Map
from gridwalk.progress import show_progress
from gridwalk.routing.batch import Workers, find_network, new_matrix
from gridwalk.routing.field import Field, field_scene
from gridwalk.routing.route import Route, route_line
from gridwalk.search.engine import Engine
from gridwalk.terrain.grid import Grid, grid_of
from gridwalk.terrain.overlays import count_routes
from gridwalk.terrain.places import check_open, places_on
from gridwalk.terrain.scenes import scene_of, spots_of

# A GeoPackage keeps these column names for itself.
_RESERVED_COLUMNS = ("fid", "geom", "geometry", "")


def save_picture(path: str, scene: Map) -> None:
    save_bytes(path, pictures.render(scene, suffix_of(path)))


def save_field_products(
    field: Field, paths: Sequence[str], levels: list[float], coverage: Any
) -> None:
    """Save to each path what its suffix stands for: costs, polygons, coverage or a picture."""
    isochrones = cache(lambda: {"isochrones": field.isochrones(levels)} if levels else {})
    # Polygons come last. They may be too large for the budget, which must not cost other results.
    for path in sorted(paths, key=lambda path: suffix_of(path) in VECTOR_SUFFIXES):
        suffix = suffix_of(path)
        if suffix in VECTOR_SUFFIXES:
            catchments = {"catchments": field.catchments()} if suffix == ".gpkg" else {}
            save_features(path, isochrones() | catchments, grid_of(field))
        elif suffix == ".csv":
            with csv_writer([path]) as write_row:
                write_row(coverage.columns)
                for row in coverage.itertuples(index=False):
                    write_row(row)
        elif suffix in PICTURE_SUFFIXES:
            save_picture(path, field_scene(field, levels))
        else:
            field.save(path)


class RouteLines:
    """Collects a line and a row for each route, if any of `outputs` is a vector file."""

    def __init__(self, outputs: Sequence[str], columns: list[str], grid: Grid) -> None:
        self.paths = [path for path in outputs if suffix_of(path) in VECTOR_SUFFIXES]
        for path in self.paths:
            check_output(path, VECTOR_SUFFIXES, grid)
        self._columns = distinct_names(columns, _RESERVED_COLUMNS)
        self._grid = grid
        self._rows: list[list[Any]] = []
        self._lines: list[Any] = []

    def add(self, route: Route, row: list[Any]) -> None:
        if self.paths:
            self._rows.append(row)
            self._lines.append(route_line(route))

    def save(self) -> None:
        columns = {
            name: [row[index] for row in self._rows] for index, name in enumerate(self._columns)
        }
        for path in self.paths:
            save_features(path, {"routes": as_frame(columns, self._lines, self._grid)}, self._grid)


def save_all_routes(
    engine: Engine,
    places: PlaceSet,
    limit: float,
    executor: Executor | None,
    lines: RouteLines,
    density_path: str | None,
    picture_paths: Sequence[str],
) -> Floats:
    """Find the route between every two places, and save them. Returns the matrix of their costs."""
    grid = engine.grid
    matrix = new_matrix(places.total, places.total)
    drawn = []
    places = places_on(grid, places, places.origin, engine.rules.snap)
    check_open(places, grid, needs_one=False)

    def each_route() -> Iterator[Route]:
        with closing(find_network(engine, places, limit, Workers(executor, True))) as rows:
            for origin, routes in enumerate(rows):
                matrix[origin] = [route.cost if route else math.inf for route in routes]
                for destination, route in enumerate(routes):
                    if route and origin != destination:
                        lines.add(
                            route, [places.name(origin), places.name(destination), route.cost]
                        )
                        if picture_paths:
                            drawn.append(Line(route.xs, route.ys))
                        yield route

    if density_path:
        counts = count_routes(each_route(), grid)
    else:
        for _ in each_route():
            pass
    routes, ends = (
        humanize.pluralize(len(drawn), "route"),
        humanize.pluralize(places.total, "place"),
    )
    with show_progress("Saving"):
        lines.save()
        if density_path:
            save_array(density_path, counts, grid)
        for path in picture_paths:
            spots = spots_of(places, grid)
            save_picture(
                path, scene_of(grid, f"{routes} between {ends}", spots=spots, network=drawn)
            )
    return matrix
