"""A user's arrays, checked and copied into the forms that the kernels read."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridwalk.arrays import EXACT_IN_FLOAT64
from gridwalk.errors import InputError, OutOfMemoryError, argument, quoted
from gridwalk.limits import check_size
from gridwalk.terrain.kernels.friction import scan_friction


class Layers(NamedTuple):
    heights: NDArray[Any] | None
    friction: NDArray[np.float64] | None
    # What the user blocked, and that together with the cells that have no value.
    walls: NDArray[np.bool_] | None
    blocked: NDArray[np.bool_]
    least_friction: float = 1.0
    mean_friction: float = 1.0
    most_friction: float = 1.0
    toll: NDArray[np.float64] | None = None
    most_toll: float = 0.0

    @property
    def is_weighted(self) -> bool:
        return not self.least_friction == self.most_friction == 1 or self.most_toll > 0

    @property
    def is_even(self) -> bool:
        return self.least_friction == self.most_friction and self.toll is None

    def as_given(self) -> dict[str, NDArray[Any] | None]:
        """The layers that `combine` takes, by the names of a terrain's arguments."""
        return {
            "heights": self.heights,
            "friction": self.friction,
            "blocked": self.walls,
            "toll": self.toll,
        }

    def facts(self) -> list[str]:
        """What each layer holds, for people."""
        facts, blocked = [], int(np.count_nonzero(self.blocked))
        if self.heights is not None and blocked < self.blocked.size:
            known = self.heights[~self.blocked] if blocked else self.heights
            facts.append(f"heights {known.min():g} to {known.max():g} m")
        if self.friction is not None:
            facts.append(f"friction {self.least_friction:g} to {self.most_friction:g}")
        if self.toll is not None:
            facts.append(f"toll up to {self.most_toll:g}")
        return [*facts, f"{blocked:,} blocked"]

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, tuple(self.as_given().values())


def _unpickle(*layers: NDArray[Any] | None) -> Layers:
    # Arrays that come straight from a network buffer may not be aligned.
    return combine(*(None if a is None else np.require(a, None, ["C", "A"]) for a in layers))


def as_grid(values: Any, name: str, is_all_wanted: bool = True) -> NDArray[Any]:
    """`values` as a two-dimensional array of numbers, not yet copied. A mask is kept."""
    try:
        grid = values if type(values) is np.ndarray else _as_array(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths (expected a grid)") from None
    if grid.ndim == 3 and len(grid) == 1:
        grid = grid[0]
    if grid.ndim != 2 or not grid.size:
        what = f"has the shape {grid.shape}" if grid.ndim else f"is {quoted(values)}"
        raise InputError(f"{name} {what} (expected an array with two dimensions, neither empty)")
    if is_all_wanted:
        check_size(grid.shape[1], grid.shape[0])
    if grid.dtype.kind == "O":
        grid = _from_objects(grid, name)
    if grid.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {grid.dtype} (expected real numbers)")
    if grid.dtype.kind == "b" and name in ("heights", "friction", "toll"):
        raise InputError(
            f"{name} is boolean (expected numbers; for walls, use {argument('blocked', '=')})"
        )
    return grid


def _as_array(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        return values
    if isinstance(values, list | tuple) and any(map(np.ma.is_masked, values)):
        return np.ma.array(values)
    grid = np.asarray(values)
    # NumPy turns a list's integers into floats if one needs all 64 bits.
    if isinstance(values, list | tuple) and grid.dtype.kind == "f" and grid.size:
        if np.abs(grid[np.isfinite(grid)]).max(initial=0) > EXACT_IN_FLOAT64:
            return np.array(values, object)
    return grid


def _from_objects(grid: NDArray[Any], name: str) -> NDArray[Any]:
    numbers = np.ma.filled(grid, float("nan")).ravel().tolist()
    for index, number in enumerate(numbers):
        if not isinstance(number, Real):
            y, x = divmod(index, grid.shape[1])
            raise InputError(f"{name} at ({x}, {y}) is {quoted(number)} (expected a number)")
    if all(isinstance(number, int) for number in numbers):
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(numbers) and max(numbers) <= np.iinfo(dtype).max:
                return np.array(numbers, dtype).reshape(grid.shape)
    try:
        floats = np.array(numbers, np.float64)
    except OverflowError:
        raise _too_large(name) from None
    pairs = zip(numbers, floats.tolist(), strict=True)
    if name == "heights" and any(isinstance(a, int) and a != b for a, b in pairs):
        raise _too_large(name)
    return floats.reshape(grid.shape)


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name} has integers too large to hold exactly "
        "(expected 64 bits at most, or 53 beside floats)"
    )


def _copy(grid: NDArray[Any], dtype: Any) -> NDArray[Any]:
    if type(grid) is np.ndarray:
        return np.array(grid, dtype, order="C")
    copy = np.array(np.ma.getdata(grid), dtype, order="C")
    if np.ma.is_masked(grid):
        copy[np.ma.getmaskarray(grid)] = np.nan
    return copy


def _copy_heights(grid: NDArray[Any]) -> NDArray[Any]:
    """The narrowest of float32, float64 and 64-bit integers that holds every height exactly."""
    if grid.dtype.kind == "f":
        return _copy(grid, np.float32 if grid.itemsize <= 4 else np.float64)
    if grid.itemsize <= 2:
        return _copy(grid, np.float32)
    if grid.itemsize <= 4 or np.ma.count(grid) == 0:
        return _copy(grid, np.float64)
    if max(int(grid.max()), -int(grid.min())) <= EXACT_IN_FLOAT64:
        return _copy(grid, np.float64)
    exact = np.array(np.ma.getdata(grid), grid.dtype.newbyteorder("="), order="C")
    # Integers have no NaN, so these keep their mask.
    return (
        np.ma.MaskedArray(exact, np.ma.getmaskarray(grid).copy())
        if np.ma.is_masked(grid)
        else exact
    )


def _copy_floats(grid: NDArray[Any]) -> NDArray[np.float64]:
    return _copy(grid, np.float64)


def copy_walls(grid: NDArray[Any]) -> NDArray[np.bool_]:
    values = grid if type(grid) is np.ndarray else np.ma.filled(grid, 0)
    if values.dtype.kind == "b":
        # A boolean view of other bytes may hold more than 0 and 1.
        values = values.view(np.uint8)
    walls: NDArray[np.bool_] = values.astype(bool, order="C")
    if values.dtype.kind == "f":
        walls &= ~np.isnan(values)
    return walls


def friction_by_character(codes: NDArray[Any], friction: Any) -> NDArray[np.float64]:
    if not isinstance(friction, Mapping):
        raise InputError(f"friction is {quoted(friction)} (expected a mapping, such as {{'~': 4}})")
    table = np.ones(int(codes.max()) + 1)
    for character, value in friction.items():
        if not isinstance(character, str) or len(character) != 1:
            raise InputError(f"friction has the key {quoted(character)} (expected one character)")
        if not isinstance(value, Real) or not float(value) >= 0:
            raise InputError(
                f"the friction of {character!r} is {quoted(value)} (expected zero or more)"
            )
        table[ord(character) : ord(character) + 1] = value
    return table.take(codes)


_COPIERS = {
    "heights": _copy_heights,
    "friction": _copy_floats,
    "toll": _copy_floats,
    "blocked": copy_walls,
}


def build_layers(grids: dict[str, Any], kept: dict[str, Any]) -> Layers:
    """Checked copies of `grids`, joined with the layers that are `kept` from another terrain."""
    layers = dict(kept)
    try:
        for name, grid in grids.items():
            if grid is not None:
                layers[name] = _COPIERS[name](as_grid(grid, name))
        return combine(
            layers.get("heights"), layers.get("friction"), layers.get("blocked"), layers.get("toll")
        )
    except MemoryError:
        raise OutOfMemoryError("the terrain does not fit within the memory limit") from None


def combine(
    heights: NDArray[Any] | None,
    friction: NDArray[np.float64] | None,
    walls: NDArray[np.bool_] | None,
    toll: NDArray[np.float64] | None = None,
) -> Layers:
    """Join layers that are already copies, and freeze them."""
    if heights is None and friction is None and toll is None:
        if walls is None:
            raise InputError("a terrain needs at least one of heights, friction, toll and blocked")
        walls.setflags(write=False)
        return Layers(None, None, walls, walls)
    named = {"heights": heights, "friction": friction, "toll": toll, "blocked": walls}
    given = {name: layer for name, layer in named.items() if layer is not None}
    if len({layer.shape for layer in given.values()}) > 1:
        sizes = (f"{name} is {a.shape[1]} x {a.shape[0]}" for name, a in given.items())
        raise InputError(f"the layers do not line up: {', '.join(sizes)} (expected one size)")
    if heights is not None and heights.dtype.kind == "f":
        blocked = np.isfinite(heights)
        np.logical_not(blocked, out=blocked)
    else:
        blocked = np.ma.getmaskarray(next(iter(given.values()))).copy()
    if walls is not None:
        blocked |= walls
    most_toll = 0.0 if toll is None else _scan(toll, blocked, "toll")[2]
    spread = (1.0, 1.0, 1.0) if friction is None else _scan(friction, blocked, "friction")
    for layer in (*given.values(), blocked):
        layer.flags.writeable = False
    if isinstance(heights, np.ma.MaskedArray):
        np.ma.getmaskarray(heights).flags.writeable = False
    return Layers(heights, friction, walls, blocked, *spread, toll, most_toll)


def _scan(
    layer: NDArray[np.float64], blocked: NDArray[np.bool_], name: str
) -> tuple[float, float, float]:
    """Block the cells with no value. Returns the least, mean and most of the open ones."""
    spread: tuple[float, float, float] = scan_friction(layer, blocked)
    if spread[0] < 0:
        refuse_negative(layer, name)
    return spread


def refuse_negative(layer: NDArray[Any], name: str, left: int = 0, top: int = 0) -> None:
    """`left` and `top` are where the layer's first cell is in the terrain."""
    if (negative := np.ma.filled((layer < 0) & np.isfinite(layer), False)).any():
        y, x = divmod(int(negative.argmax()), layer.shape[1])
        raise InputError(
            f"{name} at ({left + x}, {top + y}) is {layer[y, x]:g} "
            f"(expected zero or more; for a file's missing values, give {argument('nodata')})"
        )
