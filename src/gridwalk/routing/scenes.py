"""The maps of routes and fields."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gridwalk import humanize
from gridwalk.arrays import Array
from gridwalk.pictures.scenes import Costs, Line, Map, Profile, Spots
from gridwalk.places.cells import PlaceSet
from gridwalk.routing.course import Course
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.scenes import lines_of, picture_unit, scene_of, spots_of
from gridwalk.terrain.zones import Zones


def line_of(grid: Grid, course: Course) -> Line:
    xs = grid.wrapped(course.xs)
    return Line(xs, course.ys, jumps=np.flatnonzero(np.diff(xs - course.xs).round()).tolist())


def route_scene(grid: Grid, course: Course, title: str, stops: Sequence[tuple[int, str]]) -> Map:
    line = line_of(grid, course)._replace(stops=tuple(stops))
    if course.heights is not None:
        runs, rises, vertices = course.profile
        distances, heights = np.append(0, runs), np.append(float(course.heights[0]), rises)
        unit = picture_unit("m", grid)
        slopes = course.slopes if grid.is_real_ground else None
        profile = Profile(distances.cumsum(), heights.cumsum(), vertices, unit, slopes)
        line = line._replace(profile=profile)
    return scene_of(grid, title, line=line)


def field_title(grid: Grid, sources: PlaceSet, unit: str, is_reverse: bool) -> str:
    """Such as "Time to the nearest of 5 places"."""
    open_sources = np.unique(sources.all_owners()[~grid.blocked_at(sources.cells)])
    if len(open_sources) == 1:
        origin = sources.label_on(open_sources[0], grid.placement)
    else:
        origin = f"the nearest of {len(open_sources):,} {'cells' if sources.is_mask else 'places'}"
    quantity = {"m": "Distance", "km": "Distance", "steps": "Steps"}.get(unit, "Cost")
    if unit in humanize.SECONDS_IN:
        quantity = "Time"
    return f"{quantity} {'to' if is_reverse else 'from'} {origin}"


def change_scene(grid: Grid, sources: PlaceSet, change: Any, title: str, unit: str) -> Map:
    whole = grid.placement.whole
    rest = f"not reached{humanize.within(round(change.limit, 4), unit)} in either"
    values = change if grid.budget else change[whole.slices]
    costs = Costs(values, picture_unit(unit, grid), is_travel=False, rest=rest, is_change=True)
    title = f"Change in {title[0].lower()}{title[1:]}"
    return scene_of(grid, title, whole, costs=costs, spots=spots_of(sources, grid))


def zones_scene(grid: Grid, sources: PlaceSet, zones: Zones, shares: Array, what: str) -> Map:
    """Each zone in the colour of its share of people who are `what`, such as "within 1 h"."""
    xs, ys, shown = zones.middles(grid.windows())
    texts = [humanize.percent(share, 1) if share >= 0 else "nobody" for share in shares]
    values: Any = zones.painted(100 * shares)
    return scene_of(
        grid,
        f"People {what}, by zone",
        grid.placement.whole,
        costs=Costs(
            values if grid.budget else values[grid.placement.whole.slices],
            f"% {what}",
            is_travel=False,
            rest="no zone, or no people",
            are_shares=True,
        ),
        spots=spots_of(sources, grid)._replace(names=None),
        labels=Spots(xs, ys, shown, zones.names, notes=texts),
        outline=lines_of(zones.features, grid) if zones.features else (),
    )
