"""The viewer's reach: its bands of cost, and the people within them."""

import math
from collections.abc import Sequence
from sys import float_info
from typing import NamedTuple, Self

import numpy as np

from gridwalk import humanize
from gridwalk.arrays import Bytes, Floats
from gridwalk.errors import COLLECTED_WARNINGS, InputError, quoted, set_context
from gridwalk.pictures import colours
from gridwalk.pictures.framing import View
from gridwalk.places.cells import PlaceSet
from gridwalk.routing.access import Census
from gridwalk.routing.field import Field
from gridwalk.search.rules import max_cost_within
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.population import Inhabited, Population
from gridwalk.terrain.scenes import picture_unit
from gridwalk.viewer.figures import Figure, Table, count_of
from gridwalk.viewer.messages import (
    MOST_BANDS,
    Bands,
    Question,
    Reply,
    Request,
    SettingError,
    extent_of,
    sampled,
)
from gridwalk.viewer.painting import Ground

_USUAL_BANDS = 8
_ROUND_SECONDS = [
    1,
    2,
    5,
    10,
    15,
    30,
    *(60 * n for n in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)),
]


class People(NamedTuple):
    """The inhabited cells of one ground, read once so that a count keeps up with a drag."""

    inhabited: list[Inhabited]
    # The page shows these warnings with every count.
    notes: list[str]

    @classmethod
    def read(cls, population: Population, grid: Grid) -> Self:
        notes: list[str] = []
        with set_context(COLLECTED_WARNINGS, notes):
            return cls(list(population.inhabited(grid, grid.windows())), notes)


def levels_for(request: Request, field: Field) -> tuple[list[float], Bands]:
    """The levels that were typed, or else those that the page has kept, or else new ones."""
    text, unit, bands = request.question.levels, field.unit, request.bands
    if bands.unit != unit:
        bands = Bands(unit, (), None)
    if text.strip():
        return _read_levels(text, unit), bands
    bands = bands._replace(fitted=bands.fitted or tuple(_round_levels(field.costs, unit)))
    return list(bands.fitted), bands


def reach_reply(
    request: Request, ground: Ground, field: Field, places: PlaceSet, people: People | None
) -> Reply:
    question, view, grid = request.question, request.view, ground.grid
    levels, bands = levels_for(request, field)
    # A cost too high for single precision would be drawn as out of reach.
    with np.errstate(over="ignore"):
        costs = sampled(field.costs, view).astype(np.float32)
    costs[(costs == math.inf) & (sampled(field.costs, view) < math.inf)] = 3e38
    shades = colours.ramp(colours.COST, np.linspace(0, 1, len(levels) + 1))
    labels = [humanize.level(level, picture_unit(field.unit, grid)) for level in levels]
    is_open = np.bincount(places.all_owners(), ~grid.blocked_at(places.cells), places.total)
    index, tables = _count_within(levels, labels, bands.chosen, question, field, places, people)
    reply: Reply = {
        "extent": extent_of(view),
        "costs": costs,
        "shade": ground.relief.shade(view),
        "levels": levels,
        "scale": bands._replace(chosen=levels[index])._asdict(),
        "isTime": field.unit in humanize.SECONDS_IN,
        "bands": list(zip(labels, map(max_cost_within, levels), strict=True)),
        "bandColours": colours.as_bytes(shades).tolist(),
        "blockedSources": [each.number for each in question.sources if not is_open[each.number]],
        "tables": tables,
        "notes": people.notes if people else [],
    }
    if len(places.cells) > len(question.sources):
        reply["areas"] = _areas_in(places, view, grid.placement.width)
    if question.shows_catchments:
        reply["nearest"] = sampled(field.nearest, view)
    return reply


def _count_within(
    levels: list[float],
    labels: list[str],
    chosen: float | None,
    question: Question,
    field: Field,
    places: PlaceSet,
    people: People | None,
) -> tuple[int, dict[str, Table]]:
    """The index of the level that the figures are for, and the figures."""

    def cells_within(level: float) -> int:
        return int(np.count_nonzero(field.costs <= min(max_cost_within(level), float_info.max)))

    by_source = places if question.shows_catchments else None
    census = people and Census(field._tree, people.inhabited, levels, field.unit, by_source)
    reached = cells_within(math.inf)
    if chosen in levels:
        index = levels.index(chosen)
    else:
        # The outermost level holds nearly everyone in any case. One that holds half shows changes.
        counts = census.within if census else list(map(cells_within, levels))
        half = (census.everyone if census else reached) / 2
        index = int(np.abs(np.subtract(counts[:-1] or counts, half)).argmin())
    size = field.costs.size
    figures = {
        f"Cells within {labels[index]}": count_of(cells_within(levels[index])),
        "Cells reached": Figure(humanize.percent(reached, size), 100 * reached / size, "%"),
    }
    if not census:
        return index, {"figures": figures}

    def with_share(count: float) -> Figure:
        share = f" ({humanize.percent(count, census.everyone)})" if census.everyone else ""
        return Figure(f"{count:,.0f}{share}", round(count))

    in_bands = [*census.within, census.farther, census.unreached]
    tables: dict[str, Table] = {
        "figures": {f"People within {labels[index]}": count_of(census.within[index])} | figures,
        "bands": {str(band): with_share(count) for band, count in enumerate(in_bands)},
    }
    if by_source:
        sums = census.within_by_source[:, index]
        tables["sources"] = {each.id: with_share(sums[each.number]) for each in question.sources}
    return index, tables


def _read_levels(text: str, unit: str) -> list[float]:
    try:
        levels = sorted(set(humanize.parse_levels(text, unit, "--isochrones")))
    except InputError as error:
        raise SettingError(str(error), "levels") from None
    if len(levels) > MOST_BANDS or not all(0 < level < math.inf for level in levels):
        raise SettingError(
            f"--isochrones is {quoted(text)} (expected up to {MOST_BANDS} costs above 0)", "levels"
        )
    return levels


def _round_levels(costs: Floats, unit: str) -> list[float]:
    """Evenly spaced round costs that cover nearly all that is reached."""
    step = max(1, math.isqrt(costs.size // 40_000))
    sample = costs[::step, ::step]
    known = sample[sample < math.inf]
    if len(known) < 100:
        known = costs[costs < math.inf]
    least = (float(np.quantile(known, 0.97)) or 1) / _USUAL_BANDS
    factor = humanize.SECONDS_IN.get(unit, 0)
    if 1 <= least * factor <= _ROUND_SECONDS[-1]:
        width = next(seconds for seconds in _ROUND_SECONDS if seconds >= least * factor) / factor
    else:
        power = 10.0 ** math.floor(math.log10(least))
        width = next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)
        width = max(width, 1) if unit == "steps" else width
    bands = math.ceil(least * _USUAL_BANDS / width)
    return [float(f"{width * number:.12g}") for number in range(1, bands + 1)]


def level_words(levels: Sequence[float], unit: str) -> str:
    """Levels as `--isochrones` takes them: in their short form if that is exact."""
    if unit == "s" and all(level % 60 == 0 and level < 1e9 for level in levels):
        return ",".join(humanize.level(level, unit).replace(" ", "") for level in levels)
    return ",".join(repr(level).removesuffix(".0") for level in levels)


def _areas_in(places: PlaceSet, view: View, width: int) -> Bytes:
    """1 for each pixel of a view that holds a cell of a source."""
    extent = extent_of(view)
    pixels = np.zeros((extent["rows"], extent["columns"]), np.uint8)
    ys, xs = np.divmod(places.cells, width)
    rows, columns = (ys - view.window.top) // view.step, (xs - view.window.left) // view.step
    is_shown = (rows >= 0) & (rows < len(pixels)) & (columns >= 0) & (columns < pixels.shape[1])
    pixels[rows[is_shown], columns[is_shown]] = 1
    return pixels
