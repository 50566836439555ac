"""Points, directions and beams, and the checks that turn a user's values into them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from enum import StrEnum
from typing import Any, Literal, NamedTuple, Protocol, SupportsInt, TypeAlias

from gridwalk.errors import InputError, quoted

# A cave's tiles. Arrays hold each tile as its index in this string.
TILES = "./\\|-"
# Straight moves, diagonals, knight's moves, then those of three cells. Each is next to its reverse.
MOVES = (
    *((1, 0), (-1, 0), (0, 1), (0, -1)),
    *((1, 1), (-1, -1), (1, -1), (-1, 1)),
    *((2, 1), (-2, -1), (2, -1), (-2, 1), (1, 2), (-1, -2), (1, -2), (-1, 2)),
    *((3, 1), (-3, -1), (3, -1), (-3, 1), (1, 3), (-1, -3), (1, -3), (-1, 3)),
    *((3, 2), (-3, -2), (3, -2), (-3, 2), (2, 3), (-2, -3), (2, -3), (-2, 3)),
)


class Direction(StrEnum):
    """A heading on the grid. Up is towards smaller y.

    A heading may also be given as an arrow (`^ v < >`), an initial (`U D L R`) or a compass point
    (`N S W E`).

    Examples
    --------
    >>> Direction("Up").dy, Direction("<").dx
    (-1, -1)
    """

    UP = "up"
    DOWN = "down"
    LEFT = "left"
    RIGHT = "right"

    @property
    def dx(self) -> int:
        """The step in x: -1, 0 or 1."""
        return (self is Direction.RIGHT) - (self is Direction.LEFT)

    @property
    def dy(self) -> int:
        """The step in y: -1, 0 or 1."""
        return (self is Direction.DOWN) - (self is Direction.UP)

    @property
    def opposite(self) -> Direction:
        """The heading after turning round."""
        return _OPPOSITE[self]

    @property
    def clockwise(self) -> Direction:
        """The heading after a right turn."""
        return _CLOCKWISE[self]

    @property
    def counterclockwise(self) -> Direction:
        """The heading after a left turn."""
        return _CLOCKWISE[_OPPOSITE[self]]

    @classmethod
    def _missing_(cls, value: object) -> Direction:
        if isinstance(value, str) and value.lower() in _SPELLINGS:
            return _SPELLINGS[value.lower()]
        raise InputError(
            f"{quoted(value)} is not a heading "
            "(expected up, down, left or right, or one of ^ v < >, U D L R and N S W E)"
        )


_SPELLINGS = {
    spelling: direction
    for spellings in (list(Direction), "^v<>", "udlr", "nswe")
    for spelling, direction in zip(spellings, Direction, strict=True)
}
_AROUND = {
    4: ((0, -1), (-1, 0), (1, 0), (0, 1)),
    8: ((-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)),
}
_RING = (Direction.UP, Direction.RIGHT, Direction.DOWN, Direction.LEFT)
_CLOCKWISE = dict(zip(_RING, _RING[1:] + _RING[:1], strict=True))
_OPPOSITE = dict(zip(_RING, _RING[2:] + _RING[:2], strict=True))


class Point(NamedTuple):
    """A cell: x to the right and y down, both from 0.

    Parameters
    ----------
    x, y : int
        The column and the row.

    Examples
    --------
    >>> Point(3, 1).step("down", 2)
    Point(x=3, y=3)
    """

    x: int
    y: int

    @property
    def yx(self) -> tuple[int, int]:
        """The point as an index into an array."""
        return self.y, self.x

    def step(self, heading: Direction | str | PointLike, n: int = 1) -> Point:
        """Move the point in a straight line.

        Parameters
        ----------
        heading : Direction, str or (int, int)
            Which way to go, or an offset (dx, dy).
        n : int, default 1
            How many times to go that way.

        Returns
        -------
        Point

        Raises
        ------
        InputError
            If the heading is unknown, or `n` is not a whole number.

        Examples
        --------
        >>> Point(0, 0).step("right"), Point(0, 0).step((1, 2), 3)
        (Point(x=1, y=0), Point(x=3, y=6))
        """
        dx, dy = as_offset(heading)
        cells = _as_integer(n)
        if cells is None:
            raise InputError(f"cannot step {quoted(n)} cells (expected a whole number)")
        return Point(self.x + cells * dx, self.y + cells * dy)

    def neighbors(self, count: Literal[4, 8] = 4) -> tuple[Point, ...]:
        """List the points around this one, row by row. A point knows no grid, and so no edge.

        Parameters
        ----------
        count : {4, 8}, default 4
            With 8, the diagonal neighbours are included.

        Returns
        -------
        tuple of Point

        Raises
        ------
        InputError
            For another count.

        Examples
        --------
        >>> [tuple(point) for point in Point(1, 0).neighbors()]
        [(1, -1), (0, 0), (2, 0), (1, 1)]
        """
        offsets = _AROUND.get(_as_integer(count) or 0)
        if offsets is None:
            raise InputError(f"count is {quoted(count)} (expected 4 or 8)")
        x, y = self
        return tuple([Point(x + dx, y + dy) for dx, dy in offsets])


class Beam(NamedTuple):
    """Light that has entered a tile, before the tile reflects or splits it.

    Parameters
    ----------
    point : Point
        The tile.
    heading : Direction
        The way that the light travels.

    Examples
    --------
    >>> Beam(Point(0, 0), Direction.RIGHT).heading.dx
    1
    """

    point: Point
    heading: Direction


class HasArray(Protocol):
    """Any array. A protocol is used so that solving a cave does not import NumPy."""

    def __array__(self) -> Any: ...


# Two whole numbers, x and y: a Point, a tuple, a list or an array.
PointLike: TypeAlias = Sequence[SupportsInt] | HasArray


def _as_integer(value: Any) -> int | None:
    if type(value) is int:
        return value
    # NumPy's booleans are matched by name, so that this module need not import it.
    if isinstance(value, str | bytes) or type(value).__name__ == "bool":
        return None
    try:
        return int(value) if int(value) == value else None
    except (TypeError, ValueError, OverflowError):
        return None


def as_pair(point: Any) -> tuple[Any, Any]:
    try:
        if not isinstance(point, tuple) and isinstance(point, str | bytes | Set | Mapping):
            raise TypeError
        x, y = point
    except (TypeError, ValueError):
        raise InputError(f"{quoted(point)} is not a point (expected x and y)") from None
    return x, y


def as_offset(move: Any) -> tuple[int, int]:
    """A heading, or two whole numbers, as a step in x and y."""
    if isinstance(move, str) or not isinstance(move, Iterable):
        direction = Direction(move)
        return direction.dx, direction.dy
    dx, dy = map(_as_integer, as_pair(move))
    if dx is None or dy is None:
        raise InputError(f"{quoted(move)} is not a move (expected two whole numbers, dx and dy)")
    return dx, dy


def point_of(cell: int, width: int) -> Point:
    return Point(cell % width, cell // width)


def as_point(point: PointLike, width: int, height: int) -> Point:
    return point_of(as_cell(point, width, height), width)


def as_cell(point: PointLike, width: int, height: int) -> int:
    """The number of a point's cell: y * width + x. It never wraps or rounds."""
    x: Any
    y: Any
    x, y = point if isinstance(point, tuple) and len(point) == 2 else as_pair(point)
    if type(x) is not int or type(y) is not int:
        x, y = _as_integer(x), _as_integer(y)
    if x is None or y is None:
        raise InputError(f"{quoted(point)} is not a cell (expected two whole numbers, x and y)")
    if 0 <= x < width and 0 <= y < height:
        return int(y * width + x)
    hint = ""
    if is_cell(y, x, width, height):
        hint = f"; with x and y swapped, ({y}, {x}) would fit"
    raise InputError(
        f"({x}, {y}) is outside the {width} x {height} grid "
        f"(expected x from 0 to {width - 1} and y from 0 to {height - 1}){hint}"
    )


def is_cell(x: float, y: float, width: int, height: int) -> bool:
    """Whether these are the coordinates of a cell of the grid."""
    return x % 1 == y % 1 == 0 and 0 <= x < width and 0 <= y < height


def is_inside(point: PointLike, width: int, height: int) -> bool:
    """Whether a user's point is a cell of the grid. What is no point at all is an error."""
    x, y = map(_as_integer, as_pair(point))
    return x is not None and y is not None and is_cell(x, y, width, height)
