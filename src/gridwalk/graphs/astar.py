"""A* on any graph that callbacks describe."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from gridwalk.errors import InputError, NoRouteError, quoted
from gridwalk.graphs.kernels.best_first import search

Node = TypeVar("Node")


@dataclass(frozen=True)
class NodePath(Generic[Node]):
    """A cheapest path: its nodes, both ends included, and what it costs."""

    nodes: tuple[Node, ...]
    cost: float

    @property
    def steps(self) -> int:
        """The number of moves."""
        return len(self.nodes) - 1


class AStar(Generic[Node]):
    """A search over the graph in which `successors(node)` gives a node's neighbours.

    `distance(node, neighbour)` is a move's cost, by default 1. `heuristic(node, goal)` is a lower
    bound of the remaining cost, by default 0. `identifier(node)` is a hashable key, by default
    the node.

    >>> AStar(lambda n: [n + 1, 2 * n]).best_path(1, 10).nodes
    (1, 2, 4, 5, 10)
    """

    __slots__ = ("_distance", "_expand", "_heuristic", "_identifier", "_yields_costs")

    def __init__(
        self,
        successors: Callable[[Node], Iterable[Node]],
        *,
        distance: Callable[[Node, Node], float] | None = None,
        heuristic: Callable[[Node, Any], float] | None = None,
        identifier: Callable[[Node], Hashable] | None = None,
    ) -> None:
        given = {"distance": distance, "heuristic": heuristic, "identifier": identifier}
        for name, function in {"successors": successors, **given}.items():
            if not callable(function) and not (function is None and name in given):
                raise InputError(f"{name} is {quoted(function)} (expected a function)")
        self._expand, self._yields_costs = successors, False
        self._distance, self._heuristic, self._identifier = distance, heuristic, identifier

    @classmethod
    def from_edges(
        cls,
        edges: Callable[[Node], Iterable[tuple[Node, float]]],
        *,
        heuristic: Callable[[Node, Any], float] | None = None,
        identifier: Callable[[Node], Hashable] | None = None,
    ) -> "AStar[Node]":
        """A search in which `edges(node)` gives each neighbour with the cost of moving to it.

        `heuristic` and `identifier` are as for `AStar`. Raises InputError if one is no function.

        >>> roads = {"a": {"b": 2, "c": 9}, "b": {"c": 3}}
        >>> AStar.from_edges(lambda town: roads[town].items()).best_path("a", "c").cost
        5
        """
        expand: Any = edges
        astar = cls(expand, heuristic=heuristic, identifier=identifier)
        astar._yields_costs = True
        return astar

    def best_path(
        self, start: Node, goal: Node | Callable[[Node], bool], *, max_nodes: int | None = None
    ) -> NodePath[Node]:
        """A cheapest path from `start` to `goal`, which is a node or a test for one.

        Raises NoRouteError if there is none, InputError for a negative or NaN cost, and LimitError
        rather than expand more than `max_nodes` nodes.

        >>> AStar(lambda n: [n + 3]).best_path(1, lambda n: n % 5 == 0).nodes
        (1, 4, 7, 10)
        """
        found = search(
            start,
            goal,
            goal if callable(goal) else None,
            self._expand,
            self._yields_costs,
            self._distance,
            self._heuristic,
            self._identifier,
            -1 if max_nodes is None else _as_count(max_nodes),
        )
        if found is None:
            target = "a goal" if callable(goal) else quoted(goal)
            raise NoRouteError(f"no route from {quoted(start)} to {target}")
        return NodePath(tuple(found[0]), found[1])


def _as_count(max_nodes: Any) -> int:
    try:
        if max_nodes >= 0 and (count := min(max_nodes, 2**62)) == int(count):
            return int(count)
    except (TypeError, ValueError):
        pass
    raise InputError(f"max_nodes is {quoted(max_nodes)} (expected a whole number, 0 or more)")
