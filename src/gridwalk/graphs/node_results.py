"""What `AStar` finds: a NodePath, and a NodeReach."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any, Generic, TypeVar

from gridwalk.errors import InputError, NoRouteError, quoted
from gridwalk.graphs.kernels.best_first import is_tie, key_of
from gridwalk.humanize import pluralize, were_reached

Node = TypeVar("Node")


@dataclass(frozen=True)
class NodePath(Generic[Node]):
    """A cheapest path, from `AStar.best_path`.

    Parameters
    ----------
    nodes : tuple
        The nodes, both ends included.
    cost : float
        The total cost.

    Examples
    --------
    >>> NodePath(("a", "b"), 2).steps
    1
    """

    nodes: tuple[Node, ...]
    cost: float

    @property
    def steps(self) -> int:
        """The number of moves."""
        return len(self.nodes) - 1


class NodeReach(Mapping[Any, float], Generic[Node]):
    """The least cost of every node that was reached, from `AStar.explore`.

    It is a read-only mapping from each node's key to its cost, in rising order of cost.

    Examples
    --------
    >>> from gridwalk import AStar
    >>> dict(AStar(lambda n: [n + 1, 2 * n]).explore([1], limit=2))
    {1: 0, 2: 1, 3: 2, 4: 2}
    """

    __slots__ = ("_counts", "_identifier", "_ties", "_tree")

    def __init__(
        self,
        tree: dict[Any, tuple[Any, ...]],
        ties: dict[Any, list[tuple[float, Any]]],
        identifier: Callable[[Node], Hashable] | None,
    ) -> None:
        # By key: the cost, the node, and for any node but a start its predecessor's key.
        self._tree = tree
        # By key: the cost and the predecessor's key of each other path that was once as cheap.
        self._ties = ties
        self._identifier = identifier
        self._counts: dict[Any, int] = {}

    def __getitem__(self, key: Any) -> float:
        """The least cost of the node with this key. Raises KeyError if it was not reached."""
        cost: float = self._tree[key][0]
        return cost

    def __iter__(self) -> Iterator[Any]:
        return iter(self._tree)

    def __len__(self) -> int:
        return len(self._tree)

    def path(self, node: Node) -> NodePath[Node]:
        """Trace a cheapest path from a start to a node.

        Parameters
        ----------
        node : node
            Where the path ends.

        Returns
        -------
        NodePath

        Raises
        ------
        NoRouteError
            If the node was not reached.

        Examples
        --------
        >>> from gridwalk import AStar
        >>> AStar(lambda n: [n + 1, 2 * n]).explore([1], limit=5).path(10).nodes
        (1, 2, 4, 5, 10)
        """
        key = key_of(node, self._identifier)
        if key not in self._tree:
            raise NoRouteError(f"no route to {quoted(node)}: {were_reached(len(self), 'node')}")
        nodes = []
        before = [key]
        while before:
            _, step, *before = self._tree[before[0]]
            nodes.append(step)
        return NodePath(tuple(reversed(nodes)), self[key])

    def ways(self, node: Node) -> int:
        """Count the cheapest paths from any start to a node. Paths differ in their nodes' keys.

        Parameters
        ----------
        node : node
            Where the paths end.

        Returns
        -------
        int
            The count, which is 0 if the node was not reached.

        Raises
        ------
        InputError
            If a cycle of free moves makes the count endless.

        Examples
        --------
        >>> from gridwalk import AStar
        >>> AStar(lambda n: [n + 1, n + 2]).explore([0], limit=3).ways(5)
        3
        """
        end = key_of(node, self._identifier)
        if end not in self._tree:
            return 0
        counts = self._counts
        # These are the nodes on best paths whose counts are not known from an earlier call.
        origins: dict[Any, set[Any]] = {}
        waiting = [end]
        while waiting:
            key = waiting.pop()
            if key not in origins and key not in counts:
                origins[key] = self._origins(key)
                waiting += origins[key]
        try:
            order = list(TopologicalSorter(origins).static_order())
        except CycleError:
            raise InputError(
                "there are endless best paths, because one passes a cycle of free moves"
            ) from None
        for key in order:
            if key in origins:
                is_start = len(self._tree[key]) == 2
                counts[key] = is_start + sum(counts[origin] for origin in origins[key])
        return counts[end]

    def __repr__(self) -> str:
        return f"<NodeReach: {pluralize(len(self), 'node')} reached>"

    def _origins(self, key: Any) -> set[Any]:
        """The keys from which the last move of a best path comes."""
        least, _, *before = self._tree[key]
        tied = [origin for cost, origin in self._ties.get(key, ()) if is_tie(cost, least)]
        return {*before, *tied}
