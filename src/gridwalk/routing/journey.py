"""One route from any start, through stops in order, to any goal."""

from array import array
from collections.abc import Sequence
from itertools import pairwise

from gridwalk.errors import InputError, NoRouteError
from gridwalk.routing.closest import closest_path
from gridwalk.routing.route import Route, Stop
from gridwalk.search.changes import Changes
from gridwalk.search.searches import Searches
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.place_sets import PlaceSet, check_open


def as_stops(via: PlaceSet, grid: Grid) -> list[PlaceSet]:
    """Each stop as a place of its own. None may be passed over."""
    if via.is_mask:
        raise InputError(f"{via.origin} is a mask, which has no order (expected points)")
    stops = []
    for number, cells in enumerate(via.groups()):
        label = via.label(number, grid.placement.width)
        if len(cells) != 1:
            fault = "covers several cells" if cells else "is outside the terrain"
            raise InputError(f"{via.origin}: {label} {fault} (expected a point to pass through)")
        stops.append(PlaceSet(via.origin, cells, 1, labels=[label]))
        check_open(stops[-1], grid)
    return stops


def no_route(starts: PlaceSet, goals: PlaceSet, width: int) -> NoRouteError:
    return NoRouteError(
        f"no route from {starts.describe(width, 'starts')} to {goals.describe(width, 'goals')}"
    )


def find_journey(
    engine: Searches, places: Sequence[PlaceSet], changes: Changes | None, closest: bool
) -> Route:
    """With `closest`, the last leg ends as near to its goal as it can."""
    grid, width = engine.grid, engine.grid.placement.width
    cells, costs, stops = places[0].cells[:0], array("d"), []
    for number, (starts, goals) in enumerate(pairwise(places), 2):
        is_open = not closest or not grid.blocked_at(goals.cells).all()
        leg = engine.route(starts.cells, goals.cells, changes) if is_open else None
        if leg is None:
            if not closest or number < len(places):
                raise no_route(starts, goals, width)
            leg = closest_path(engine, starts.cells, goals.cells, changes)
            goals = PlaceSet(goals.origin, leg[0][-1:], 1)
        if cells:
            so_far = costs[-1]
            cells += leg[0][1:]
            costs.extend(so_far + cost for cost in leg[1][1:])
        else:
            cells, costs = leg
            stops.append(Stop(0, starts.label_at(cells[0], width)))
        stops.append(Stop(len(cells) - 1, goals.label_at(cells[-1], width)))
    return Route(grid, engine.rules_under(changes), (cells, costs), tuple(stops))
