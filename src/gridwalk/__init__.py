"""Exact, very fast search on grids.

>>> import gridwalk as gw
>>> gw.Cave.parse(".|.").trace().count
2
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

import gridwalk.native as _native  # noqa: F401  (This refuses to run uncompiled.)
from gridwalk.errors import GridwalkError, GridwalkWarning, InputError, LimitError, NoRouteError
from gridwalk.geometry import Beam, Direction, Point
from gridwalk.version import __version__ as __version__

__all__ = [
    "AStar",
    "Allocation",
    "Beam",
    "Cave",
    "Direction",
    "Field",
    "GridwalkError",
    "GridwalkWarning",
    "Hill",
    "InputError",
    "LimitError",
    "Network",
    "NoRouteError",
    "NodePath",
    "NodeReach",
    "Places",
    "Plan",
    "Point",
    "Reach",
    "Referrals",
    "Route",
    "Router",
    "Siting",
    "Step",
    "Terrain",
    "Trace",
    "Walk",
    "Walker",
    "allocate",
    "best_sites",
    "corridor_mosaic",
    "find",
    "network",
    "referrals",
    "tiles",
]

# These load on first use, so that a cave or an A* search does not wait for NumPy.
_HOMES = {
    "AStar": "graphs.astar",
    "NodePath": "graphs.node_results",
    "NodeReach": "graphs.node_results",
    "find": "io.tile_maps",
    "tiles": "io.tile_maps",
    "Reach": "graphs.walker.results",
    "Step": "graphs.walker.step",
    "Walk": "graphs.walker.results",
    "Walker": "graphs.walker.walker",
    "Cave": "puzzles.beams.cave",
    "Trace": "puzzles.beams.trace",
    "Field": "routing.field",
    "Hill": "puzzles.hill",
    "Route": "routing.route",
    "Router": "routing.router",
    "Terrain": "terrain.terrain",
    "Allocation": "planning.allocation",
    "Places": "places.places",
    "Plan": "planning.plans",
    "Network": "planning.networks",
    "Siting": "planning.sites",
    "Referrals": "planning.referrals",
    "allocate": "planning.allocation",
    "best_sites": "planning.sites",
    "corridor_mosaic": "planning.networks",
    "network": "planning.networks",
    "referrals": "planning.referrals",
}

if TYPE_CHECKING:
    from gridwalk.graphs.astar import AStar
    from gridwalk.graphs.node_results import NodePath, NodeReach
    from gridwalk.graphs.walker.results import Reach, Walk
    from gridwalk.graphs.walker.step import Step
    from gridwalk.graphs.walker.walker import Walker
    from gridwalk.io.tile_maps import find, tiles
    from gridwalk.places.places import Places
    from gridwalk.planning.allocation import Allocation, allocate
    from gridwalk.planning.networks import Network, corridor_mosaic, network
    from gridwalk.planning.plans import Plan
    from gridwalk.planning.referrals import Referrals, referrals
    from gridwalk.planning.sites import Siting, best_sites
    from gridwalk.puzzles.beams.cave import Cave
    from gridwalk.puzzles.beams.trace import Trace
    from gridwalk.puzzles.hill import Hill
    from gridwalk.routing.field import Field
    from gridwalk.routing.route import Route
    from gridwalk.routing.router import Router
    from gridwalk.terrain.terrain import Terrain
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'gridwalk' has no attribute {name!r}")
        globals()[name] = value = getattr(_import_module(f"gridwalk.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
