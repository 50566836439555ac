"""Terrains, routes and fields as the plain arrays that the pictures take."""

import numpy as np

from gridwalk import words
from gridwalk.geometry import Point
from gridwalk.pictures import maps, terminal
from gridwalk.pictures.scenes import Costs, Ground, Line
from gridwalk.routing.field import Field
from gridwalk.routing.route import Route
from gridwalk.routing.terrain import Terrain


def _ground(terrain: Terrain) -> Ground:
    runs = terrain._measure_runs()
    across, _, down = runs[len(runs) // 2, :3]
    return Ground(terrain.blocked, terrain.heights, terrain.friction, across, down)


def _line(route: Route) -> Line:
    return Line(route.xs, route.ys, route._running_total("run"), route._heights())


def _costs(field: Field) -> Costs:
    ys, xs = np.divmod(field._sources, field._planner.width)
    is_open = ~field._planner.terrain.blocked[ys, xs]
    return Costs(field.costs, field.unit, xs[is_open], ys[is_open])


def _route_title(route: Route) -> str:
    facts = [words.cost(route.cost, route.unit)]
    if route.unit != "steps" and facts[0] != words.distance(route.length):
        facts = ["cost " * (route.unit != "s") + facts[0], f"{words.distance(route.length)} long"]
    if route._planner.terrain.heights is not None:
        facts.append(f"{words.metres(route.ascent)} up, {words.metres(route.descent)} down")
    return f"{tuple(route.start)} to {tuple(route.goal)}: {', '.join(facts)}"


def _field_title(field: Field) -> str:
    costs = _costs(field)
    figure = {"s": "Time", "m": "Distance", "steps": "Steps"}.get(field.unit, "Cost")
    sources = f"the nearest of {len(costs.xs):,} cells"
    if len(costs.xs) == 1:
        sources = f"({costs.xs[0]}, {costs.ys[0]})"
    return f"{figure} {'to' if field._reverse else 'from'} {sources}"


def terrain_png(terrain: Terrain, ends: tuple[Point, Point] | None = None) -> bytes:
    return maps.ground_png(_ground(terrain), f"{terrain.width} x {terrain.height} cells", ends)


def route_png(route: Route) -> bytes:
    return maps.route_png(_ground(route._planner.terrain), _line(route), _route_title(route))


def route_gif(route: Route) -> bytes:
    planner, start = route._planner, route._cells[:1]
    field = Field(planner, planner.field(start, False, route.cost * (1 + 1e-9)), start, False)
    return maps.route_gif(
        _ground(planner.terrain), _costs(field), _line(route), _route_title(route)
    )


def field_png(field: Field) -> bytes:
    return maps.field_png(_ground(field._planner.terrain), _costs(field), _field_title(field))


def field_gif(field: Field) -> bytes:
    return maps.field_gif(_ground(field._planner.terrain), _costs(field), _field_title(field))


def route_text(route: Route, screen: terminal.Screen) -> str:
    return terminal.ground_text(screen, _ground(route._planner.terrain), line=_line(route))


def climb_text(route: Route, screen: terminal.Screen) -> str:
    return terminal.hill_text(screen, _ground(route._planner.terrain), _line(route))


def field_text(field: Field, screen: terminal.Screen) -> str:
    return terminal.ground_text(screen, _ground(field._planner.terrain), costs=_costs(field))
