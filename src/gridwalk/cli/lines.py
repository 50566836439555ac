"""Many routes as a vector file, for `batch` and `matrix`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gridwalk.routing.route import Route
    from gridwalk.terrain.grid import Grid


class Lines:
    """Gathers a line and some columns for each route, if there is a file to save them in."""

    def __init__(self, outputs: tuple[str, ...], columns: list[str], grid: "Grid") -> None:
        from gridwalk.terrain.saving import VECTOR_SUFFIXES, check_output

        self.paths = [path for path in outputs if path.lower().endswith(VECTOR_SUFFIXES)]
        for path in self.paths:
            check_output(path, VECTOR_SUFFIXES, grid)
        # A GeoPackage keeps these names for itself.
        self._columns = [
            f"input_{name}" if name.lower() in ("fid", "geom", "geometry", "") else name
            for name in columns
        ]
        self._grid = grid
        self._rows: list[list[Any]] = []
        self._lines: list[Any] = []

    def add(self, route: "Route", row: list[Any]) -> None:
        from gridwalk.routing.route import line_of

        if self.paths:
            self._rows.append(row)
            self._lines.append(line_of(route))

    def save(self) -> None:
        from gridwalk.formats.vectors.writing import as_frame
        from gridwalk.terrain.saving import save_features

        columns = {
            name: [row[index] for row in self._rows] for index, name in enumerate(self._columns)
        }
        for path in self.paths:
            save_features(
                path, {"routes": as_frame(columns, self._lines, self._grid.placement)}, self._grid
            )
