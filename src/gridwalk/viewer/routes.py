"""A route as the page shows it, on terrain or on a hill; or else what is in its way."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import numpy as np

from gridwalk.errors import COLLECTED_WARNINGS, GridwalkError, argument, set_context
from gridwalk.routing.route import Route
from gridwalk.viewer.figures import Figure
from gridwalk.viewer.messages import LIMITS, Question, Reply, Settings


def route_reply(route: Route) -> Reply:
    """Its figures, its stops, and at each vertex of its line the height and the distance so far."""
    grid, course = route._grid, route._course
    metres = "cells" if grid.is_tile_map else "m"
    cost = route.cost, metres if route.unit == "m" else route.unit
    amounts: dict[str, tuple[float, str]] = {
        "Time": cost,
        "Cost": cost,
        "Length": (route.length, metres),
        "Ascent": (route.ascent, "" if grid.is_tile_map else "m"),
        "Descent": (route.descent, "" if grid.is_tile_map else "m"),
        "Ground": (round(route.steepest_ground or 0), "°"),
    }
    texts = route._figures(in_cells=grid.is_tile_map)
    reply: Reply = {
        "tables": {"figures": {name: Figure(text, *amounts[name]) for name, text in texts.items()}},
        "stops": [stop.step for stop in route._stops[1:-1]],
        "xs": grid.wrapped(course.xs).astype(np.float64),
        "ys": course.ys.astype(np.float64),
        "distances": np.append(0, course.runs).cumsum(),
    }
    if course.heights is not None:
        reply["heights"] = np.asarray(course.heights, np.float64)
    return reply


class _Suspect(NamedTuple):
    """Something that the page can change, and that may be in the way."""

    words: str
    # The name of its box on the page.
    setting: str | None
    lift: Callable[[Question], Question]


def explain(
    failure: str,
    question: Question,
    works: Callable[[Question], object],
    initial: Settings | None = None,
    max_ground_slope: float | None = None,
) -> Reply:
    """Add to `failure` its cause, which is found by trying the question without each suspect."""

    def works_without(suspects: list[_Suspect]) -> bool:
        with suppress(GridwalkError), set_context(COLLECTED_WARNINGS, []):
            return bool(works(reduce(lambda asked, each: each.lift(asked), suspects, question)))
        return False

    causes = list(_suspects(question, initial or question.settings, max_ground_slope))
    if not causes or not works_without(causes):
        return {"problem": f"{failure}, because of the map's own barriers."}
    for suspect in tuple(causes):
        others = [each for each in causes if each is not suspect]
        if others and works_without(others):
            causes = others
    return {
        "problem": f"{failure}, because of {' and '.join(each.words for each in causes)}.",
        "culprit": next((each.setting for each in causes if each.setting), None),
    }


def _suspects(
    question: Question, initial: Settings, max_ground_slope: float | None
) -> Iterator[_Suspect]:
    """If either of two would open a way, the later one is named."""
    settings = question.settings

    def with_settings(**changes: object) -> Callable[[Question], Question]:
        return lambda asked: asked._replace(settings=asked.settings._replace(**changes))  # type: ignore[arg-type]

    if max_ground_slope is not None and max_ground_slope < 90:
        words = f"{argument('max_ground_slope')} ({max_ground_slope:g})"
        yield _Suspect(words, "max_ground_slope", with_settings(max_ground_slope="90"))
    for name in LIMITS:
        if name != "max_ground_slope" and (text := getattr(settings, name).strip()):
            yield _Suspect(f"{argument(name)} ({text})", name, with_settings(**{name: ""}))
    for index, (text, given) in enumerate(zip(settings.speeds, initial.speeds, strict=True)):
        if float(text) == 0 != float(given):
            yield _Suspect("a speed of 0", f"speed-{index}", with_settings(speeds=initial.speeds))
            break
    if question.paint:
        yield _Suspect("your barriers", None, lambda asked: asked._replace(paint=None))
