"""The terrain, the router, the places and the workers that a command's flags describe."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import click

import gridwalk as gw
from gridwalk import examples
from gridwalk.cli.options import PLACE, Place
from gridwalk.cli.workers import count_cores, open_cluster, start_threads
from gridwalk.errors import prefix_errors
from gridwalk.geo.coordinates import Coordinates, Pair
from gridwalk.io.classify import Expected, classify_file
from gridwalk.io.files import check_targets, split_name, suffix_of
from gridwalk.io.write import check_output
from gridwalk.limits import LAYER_BYTES_PER_CELL, SEARCH_BYTES_PER_CELL, as_budget
from gridwalk.pictures import MAP_SUFFIXES
from gridwalk.routing.baseline import Baseline
from gridwalk.terrain.population import Population
from gridwalk.terrain.scenes import read_outline
from gridwalk.terrain.zones import Zones

Flags = Mapping[str, Any]
_FILE_FLAGS: dict[str, Expected] = {
    **dict.fromkeys(("path", "friction", "toll", "cover"), "raster"),
    **dict.fromkeys(("blocked", "closed", "roads"), "layer"),
    "speeds": "table",
}
_READING_FLAGS = ("z_scale", "nodata", "threshold", "bounds", "align", "max_ground_slope")
_RULE_FLAGS = ("neighbors", "cost", "max_climb", "max_drop", "max_slope", "cut_corners", "unit")


def _files_of(flags: Flags, flag: str) -> list[str]:
    given = flags.get(flag) or ()
    return [given] if isinstance(given, str) else list(given)


def input_files(flags: Flags) -> list[str]:
    return [file for flag in _FILE_FLAGS for file in _files_of(flags, flag)]


def reading_arguments(flags: Flags) -> dict[str, Any]:
    """The arguments of `Terrain.read`."""
    reading = {name: flags[name] for name in _READING_FLAGS if name in flags}
    size, band = flags["cell_size"], flags["band"]
    reading["cell_size"] = size[0] if size and len(size) == 1 else size
    reading["band"] = int(band) if band and band.isdecimal() else band
    if (sea_level := flags.get("sea_level")) is not None:
        with suppress(ValueError):
            sea_level = float(sea_level)
        reading["sea_level"] = {"none": None, "auto": "auto"}.get(str(sea_level).lower(), sea_level)
    for flag, expected in _FILE_FLAGS.items():
        names = _files_of(flags, flag)
        if files := [classify_file(name, expected, flags.get("coords")) for name in names]:
            reading[flag] = files[0] if len(files) == 1 else files
    return reading


def _pairs_of_the_command() -> list[Pair]:
    """Every X,Y among the flags for places, which must all be read in one way."""
    context = click.get_current_context()
    flags = [flag.name or "" for flag in context.command.params if flag.type is PLACE]
    return [place for flag in flags for place in context.params[flag] if not isinstance(place, str)]


class Setting:
    """A terrain and a router, from the flags in `options.ground_options`.

    It reads all of a command's inputs, and refuses any output that would overwrite one.
    """

    def __init__(
        self,
        flags: Flags,
        outputs: Iterable[tuple[str | None, Collection[str]]] = (),
        layers: Iterable[str] = (),
        *,
        shares_one_search: bool = True,
    ) -> None:
        """Each of `outputs` comes with its allowed suffixes. A GeoPackage would get `layers`.

        With `shares_one_search`, `--jobs` is the threads of one search, and not of many.
        """
        self._outputs = [(path, suffixes) for path, suffixes in outputs if path is not None]
        self._flags = flags
        self.protect(split_name(name)[0] for name in input_files(flags))
        self._name = "the demo" if flags["demo"] else next(iter(input_files(flags)), "")
        # Dask's workers open the files for themselves, which takes a terrain on the disk.
        is_remote = shares_one_search and flags.get("scheduler") is not None
        self.terrain = self._open_terrain(flags["memory"] or ("1GB" if is_remote else None))
        grid = self.terrain._grid
        with prefix_errors(self._name):
            # Cells with no usable size are refused here, so that the error names the file.
            _ = grid.runs
        coords = flags["coords"]
        coordinates = Coordinates(grid.placement, self._name, coords, f"--coords {coords}")
        self.coordinates = coordinates.fitted_to(_pairs_of_the_command())
        self.check_outputs(layers)
        self._outline = flags.get("outline") and read_outline(self._layer(flags["outline"]), grid)
        jobs: int = flags["jobs"] or count_cores()
        threads, self._jobs = (jobs, 1) if shares_one_search else (1, jobs)
        rules = {name: flags[name] for name in (*_RULE_FLAGS, "snap", "charge")}
        self.router = gw.Router(self.terrain, threads=threads, **rules)
        self.unit = self.router.unit

    def _open_terrain(self, memory: str | None) -> gw.Terrain:
        if memory is not None:
            # Otherwise a slip such as `--memory 2 GB` would be reported as a missing MAP.
            as_budget(memory).chunk_side(SEARCH_BYTES_PER_CELL + LAYER_BYTES_PER_CELL)
        if self._flags["demo"] and self._flags["path"]:
            raise click.UsageError("--demo cannot be combined with a MAP")
        if not self._name:
            raise click.UsageError("give a MAP, or --friction, --toll, --cover or --blocked")
        self.reading = reading = reading_arguments(self._flags)
        if self._flags["demo"]:
            reading["path"] = examples.mountains()
            reading["cell_size"] = reading["cell_size"] or examples.CELL_SIZE
        return (
            gw.Terrain.read(**reading)
            if memory is None
            else gw.Terrain.open(**reading, memory=memory)
        )

    def protect(self, files: Iterable[str]) -> None:
        """Refuse an output that is one of these input files."""
        check_targets(self._outputs, list(files))

    def check_outputs(self, layers: Iterable[str]) -> None:
        """Refuse an output that cannot hold a result on this terrain."""
        for path, suffixes in self._outputs:
            check_output(path, suffixes, self.terrain._grid, layers=layers)

    def check_in_memory(self, purpose: str) -> None:
        self.terrain._grid.in_memory(purpose)

    def open_executor(self) -> AbstractContextManager[Executor | None]:
        if self._flags.get("scheduler") is not None:
            return open_cluster(self._flags["scheduler"])
        return start_threads(self._jobs) or nullcontext()

    def places(self, flag: str, given: Sequence[Place]) -> gw.Places:
        """All places that a flag has named, in order."""
        sources = [
            self.terrain._places(
                [place],
                flag if isinstance(place, str) else f"{self._name}: {flag}",
                self.coordinates,
            )
            for place in given
        ]
        places = self.terrain._places(sources, flag)
        self.protect(places._files)
        return places

    def _layer(self, name: str) -> object:
        self.protect([split_name(name)[0]])
        return classify_file(name, "layer", self.coordinates.given_kind)

    def population(self, names: Sequence[str]) -> Any:
        """The people of `--population`. Whatever takes a layer of people takes the result."""
        people = Population(list(map(self._layer, names)), self.terrain._grid)
        self.protect(people.files)
        return people

    def zones(self, name: str) -> Any:
        zones = Zones(self._layer(name), self.terrain._grid)
        self.protect(zones.files)
        return zones

    def baseline(self, name: str, reverse: bool, levels: Iterable[float]) -> Any:
        baseline = Baseline.read(classify_file(name, "raster"), self.terrain._grid)
        self.protect(baseline.files)
        baseline.check(self.terrain._grid, self.unit, reverse, levels)
        return baseline

    def picture_options(self, path: str) -> dict[str, Any]:
        """`--title` and `--outline` as the arguments of `save`, if the file is a picture."""
        options = {"title": self._flags["title"], "outline": self._outline}
        return options if suffix_of(path) in MAP_SUFFIXES else {}
