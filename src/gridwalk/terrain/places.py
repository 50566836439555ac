"""Places on a terrain: snapping them to open cells, and reporting those that are passed over."""

import math

import numpy as np

from gridwalk.arrays import Array
from gridwalk.errors import InputError, argument, warn
from gridwalk.geo.window import Window
from gridwalk.geometry import point_of
from gridwalk.humanize import MOST_LISTED, short_list
from gridwalk.io import inputs
from gridwalk.io.places import PlaceSet, read_places
from gridwalk.native.interrupts import report
from gridwalk.terrain.grid import Grid

# The search for an open cell begins within this many cells.
_FIRST_RADIUS = 4
# A terrain on the disk cannot read a wide window in one piece.
_WINDOW_SIDE = 512
# Distances within this factor of each other count as equal.
TIE = 1 + 1e-12


def places_on(
    grid: Grid, places: object, name: str, snap: float = 0, *, keep_shared: bool = True
) -> PlaceSet:
    """Read the argument `name`, and move its blocked points by up to `snap` metres.

    Without `keep_shared`, a cell that several features share may be listed for only the first.
    """
    if not isinstance(places, PlaceSet):
        given = inputs.classify(places, name, "places")
        places = read_places(given, name, grid.placement, None if keep_shared else grid.blocked_at)
    if not snap or places.is_mask:
        return places
    is_point = np.broadcast_to(places.are_points, places.total)[places.all_owners()]
    cells = places.cells[:]
    for index in np.flatnonzero(is_point & grid.blocked_at(cells)).tolist():
        cells[index] = min(nearest_open(cells[index], grid, snap), default=cells[index])
    return places._replace(cells=cells)


def nearest_open(cell: int, grid: Grid, metres: float) -> list[int]:
    """The open cells that are equally nearest to a cell, if they are within `metres`."""
    whole = grid.placement.whole
    x, y = point_of(cell, whole.width)
    across, down, diagonal = grid.metres_apart(np.array([1, 0, 1]), np.array([0, 1, 1]), y)
    # The area of a sheared cell tells how many columns and rows a circle spans.
    area = math.sqrt((across * down) ** 2 - ((diagonal**2 - across**2 - down**2) / 2) ** 2)
    # The search widens step by step, so that a generous bound costs nothing.
    radius = _FIRST_RADIUS * max(across, down)
    while True:
        radius = min(radius, metres)
        columns, rows = (int(min(radius * side / area + 1e-6, 2**31)) for side in (down, across))
        window = (
            Window(x - columns, y - rows, 2 * columns + 1, 2 * rows + 1).overlap(whole) or whole
        )
        found: list[tuple[float, int]] = []
        for square in window.squares(_WINDOW_SIDE):
            report(0, 0)
            ys, xs = np.nonzero(~grid.blocked_in(square))
            ys, xs = ys + square.top, xs + square.left
            distances = grid.metres_apart(xs - x, ys - y, y)
            is_nearest = distances <= distances.min(initial=math.inf) * TIE
            found += zip(
                distances[is_nearest], (ys * whole.width + xs)[is_nearest].tolist(), strict=True
            )
        least = min(found, default=(math.inf,))[0]
        if found and least <= (metres if window == whole else radius):
            return [cell for distance, cell in found if distance <= least * TIE]
        if radius >= metres or window == whole:
            return []
        radius *= 4


def check_open(places: PlaceSet, grid: Grid, needs_one: bool = True) -> None:
    """Warn of the places that are passed over. With `needs_one`, having none left is an error."""
    if places.is_mask and grid.has_open(places.cells):
        return
    owners = places.all_owners()
    has_cell = np.bincount(owners, minlength=places.total) > 0
    has_open = np.bincount(owners[~grid.blocked_at(places.cells)], minlength=places.total) > 0
    blocked = np.flatnonzero(has_cell & ~has_open)
    outside = np.flatnonzero(~has_cell)
    width = grid.placement.width
    hint = ""
    if np.broadcast_to(places.are_points, places.total)[blocked].any() and grid.has_metres:
        hint = f"; {argument('snap')} moves a point to an open cell nearby"
    if needs_one and not has_open.any():
        what = f"all {places.total:,} places are blocked" if places.total else "there is none"
        if places.total == 1:
            what = f"{places.label(0, width)} is blocked"
        if len(outside):
            what += " or outside the terrain"
        raise InputError(f"{places.origin}: {what} (expected at least one open cell{hint})")
    if not places.is_mask:
        _warn_of_passed_over(places, blocked, width, "blocked", hint)
        _warn_of_passed_over(places, outside, width, "outside the terrain")


def _warn_of_passed_over(
    places: PlaceSet, numbers: Array, width: int, cause: str, hint: str = ""
) -> None:
    if len(numbers):
        labels = [places.label(place, width) for place in numbers[:MOST_LISTED].tolist()]
        state = f"is {cause}, and was" if len(numbers) == 1 else f"are {cause}, and were"
        warn(f"{places.origin}: {short_list(labels, len(numbers))} {state} passed over{hint}")
