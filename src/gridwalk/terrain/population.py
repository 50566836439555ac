"""People in each cell, from any layer."""

from typing import Any

import numpy as np

from gridwalk.arrays import Floats
from gridwalk.errors import InputError, argument, warn
from gridwalk.formats.vectors.reading import is_vector
from gridwalk.geo.window import Window
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.overlays import RasterOverlay, open_vector, share_out
from gridwalk.terrain.sources import Meaning, open_source


class Population:
    """It is checked against the grid at once, and read a window at a time."""

    def __init__(self, source: Any, grid: Grid) -> None:
        placement, self._raster = grid.placement, None
        self._width = placement.width
        if is_vector(source):
            features, shapes = open_vector(source, "population", placement, placement.whole)
            column = "population" if features.column("population") is not None else None
            if column is None:
                warn(
                    f"{features.name} has no column named population, so each feature counts as one"
                )
            self.name, self.files = features.name, features.files
            self._cells, self._people = share_out(features, shapes, column)
        else:
            raster = open_source(source, Meaning("population", grid.nodata))
            self.name, self.files = raster.name, raster.files
            self._raster = RasterOverlay(raster, "the terrain", placement, placement.whole, "sum")

    def read(self, window: Window) -> Floats:
        """Cells with no value have nobody."""
        if self._raster is None:
            people = np.zeros(window.shape)
            ys, xs = np.divmod(self._cells, self._width)
            ys, xs = ys - window.top, xs - window.left
            inside = (xs >= 0) & (xs < window.width) & (ys >= 0) & (ys < window.height)
            np.add.at(people, (ys[inside], xs[inside]), self._people[inside])
        else:
            people = np.ma.filled(self._raster.read(window), 0).astype(np.float64)
            people[np.isnan(people)] = 0
        if not 0 <= people.min() <= people.max() < np.inf:
            raise InputError(
                f"{self.name} has a negative or infinite population "
                f"(expected zero or more; for a file's missing values, give {argument('nodata')})"
            )
        return people
