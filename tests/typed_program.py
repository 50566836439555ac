"""A user's program, for `test_types.py`. Each `type: ignore` is a mistake that must be caught."""

from pathlib import Path
from typing import assert_type

import numpy as np

import gridwalk as gw

terrain = gw.Terrain(np.zeros((4, 5)), friction=[[1.0] * 5] * 4, cell_size=30)
router = gw.Router(terrain, cost=lambda run, rise: run + np.abs(rise))
route = router.route((0, 0), [gw.Point(4, 3), (2, 2)], via=[[1, 1]], extra={(1, 0): 2})
assert_type(route.points[0].x, int)
assert_type(route.cost, float)
field = router.field(~terrain.blocked, reverse=True)
assert_type(field[np.array([1, 2])], float)
assert_type(field.route((np.int64(1), 2)), gw.Route)
assert_type(next(router.routes([((0, 0), (1, 1))])), gw.Route | None)
assert_type(gw.Cave.parse(".|.").trace((0, 0), gw.Direction.RIGHT).count, int)
assert_type(gw.Hill.parse("SmE").climb(max_climb=13).steps, int)


def turning(facing: gw.Direction, here: str, move: gw.Direction, there: str) -> gw.Step | bool:
    return there != "#" and gw.Step(move, 1 if move == facing else 5)


def keeping(count: int, here: str, move: gw.Direction, there: str) -> gw.Step[int] | None:
    return gw.Step(count)


def doubling(number: int) -> list[int]:
    return [number + 1, 2 * number]


assert_type(gw.Walker("S.E", turning, state=gw.Direction.UP).route("S", "E").steps, int)
assert_type(
    gw.Walker("S.E", keeping, state=0).explore("S", state=1).route("E").states, tuple[int, ...]
)
assert_type(gw.AStar(doubling).explore([1], limit=5).path(10).nodes, tuple[int, ...])
assert_type(gw.find(gw.tiles("S.E"), "SE")[0].step((1, 0)).neighbors(8)[0], gw.Point)
assert_type(gw.AStar(doubling).best_path(1, 10).nodes, tuple[int, ...])


def with_files(folder: Path) -> None:
    large = gw.Terrain.open(
        [folder / "a.tif", folder / "b.tif"], memory="2GB", blocked="rivers.shp"
    )
    gw.Router(large).field(folder / "clinics.gpkg").save(folder / "time.tif")


def mistakes() -> None:
    router.route(0, 0)  # type: ignore[arg-type]
    router.field(None)  # type: ignore[arg-type]
    router.field([("a", "b")])  # type: ignore[arg-type]
    field[1]  # type: ignore[index]
    field.route(3)  # type: ignore[arg-type]
    gw.Routr(terrain)  # type: ignore[attr-defined]
    gw.Router(terrain, cost="stpes")  # type: ignore[arg-type]
    gw.Router(terrain, neighbors=6)  # type: ignore[arg-type]
    gw.Router(terrain, charge="enter")  # type: ignore[arg-type]
    gw.Walker("S.E", keeping, state=0).route("S", "E", state="none")  # type: ignore[arg-type]
