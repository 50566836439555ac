"""The shortest-path forest of a search on the disk: every chunk's costs and predecessors.

They are kept in temporary files, which hold only the chunks that were reached. The files have no
names, so the system removes them however the process ends.
"""

import errno
import heapq
import math
import os
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any, NoReturn

import numpy as np

from gridwalk.arrays import Array, cell_typecode, cheapest_by_key, group_by, to_cells
from gridwalk.errors import InputError
from gridwalk.geo.window import Window
from gridwalk.geometry import MOVES
from gridwalk.locks import ProcessLock
from gridwalk.native.interrupts import report
from gridwalk.routing.chunks.layout import LINKED, SEED, SOURCE, Layout
from gridwalk.routing.chunks.visit import ChunkState
from gridwalk.search.engine import FieldQuery
from gridwalk.search.kernels.tree import restore
from gridwalk.search.links.graph import Numbering
from gridwalk.search.strategies import Path

# A route along a border goes back and forth between a few chunks, so those are cached.
_CACHED_CHUNKS = 4


@contextmanager
def _naming_the_folder() -> Iterator[str]:
    # Python would silently fall back on another folder if TMPDIR could not be used.
    folder = os.environ.get("TMPDIR") or tempfile.gettempdir()
    try:
        yield folder
    except OSError as error:
        if error.errno == errno.EMFILE:
            raise OSError(
                error.errno, f"{error.strerror} (each field on the disk keeps a few)"
            ) from None
        cause = f"{error.strerror} (TMPDIR says where temporary files go)"
        raise OSError(error.errno, cause, folder) from None


def _new_file() -> Any:
    with _naming_the_folder() as folder:
        return tempfile.TemporaryFile(buffering=0, prefix="gridwalk-", dir=folder)


def _write(file: Any, values: Array) -> None:
    rest = np.ravel(values).data.cast("B")
    with _naming_the_folder():
        while rest:
            rest = rest[file.write(rest) :]


class StoredLayer:
    """A `WindowedArray` of the grid's shape. Chunks that were never stored read as `fill`."""

    def __init__(self, layout: Layout, dtype: Any, fill: float) -> None:
        self.layout = layout
        self.dtype = np.dtype(dtype)
        self._fill = fill
        self._file = _new_file()
        self._lock = ProcessLock()
        weakref.finalize(self, self._file.close)
        # Where each chunk's rows begin in the file, and their shape.
        self._offsets: dict[int, int] = {}
        self._shapes: dict[int, tuple[int, int]] = {}
        self._mapped: Array | None = None

    def chunks(self) -> list[int]:
        return sorted(self._offsets)

    def put(self, chunk: int, values: Array) -> None:
        with self._lock():
            self._shapes[chunk] = values.shape
            self._file.seek(self._offsets.setdefault(chunk, self._file.seek(0, os.SEEK_END)))
            _write(self._file, values)

    def __contains__(self, chunk: int) -> bool:
        return chunk in self._offsets

    def get(self, chunk: int) -> Array:
        """All that has been put for a chunk."""
        return self._read(chunk, 0, self._shapes[chunk])

    def at(self, chunk: int, vertex: int) -> Any:
        return self._read(chunk, vertex, (1, 1)).item()

    def __getitem__(self, slices: tuple[slice, slice]) -> Array:
        window = Window.from_slices(slices)
        values = np.full(window.shape, self._fill, self.dtype)
        for chunk in self.layout.under(window):
            part = self.layout.core(chunk).overlap(window)
            if part and chunk in self._offsets:
                stored = self.layout.window(chunk)
                strip = self._read(
                    chunk, (part.top - stored.top) * stored.width, (part.height, stored.width)
                )
                values[part.within(window).slices] = strip[:, part.within(stored).slices[1]]
        return values

    def min(self) -> Any:
        return min(
            (self[self.layout.core(chunk).slices].min() for chunk in self._offsets),
            default=self._fill,
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """The whole layer as a read-only memory map. That takes a second file, in row order."""
        if self._mapped is None:
            whole = Window(0, 0, self.layout.width, self.layout.height)
            with _new_file() as file:
                for strip in whole.strips(self.layout.side**2):
                    report(strip.top, whole.height)
                    _write(file, self[strip.slices])
                self._mapped = np.memmap(file, self.dtype, "r", shape=whole.shape)
        return self._mapped

    def _read(self, chunk: int, first: int, shape: tuple[int, int]) -> Array:
        values = np.empty(shape, self.dtype)
        offset = self._offsets[chunk] + first * self.dtype.itemsize
        with _naming_the_folder():
            if self._read_into(values.ravel().data.cast("B"), offset) != values.nbytes:
                raise OSError(errno.EIO, "A temporary file is cut off")
        return values

    def _read_into(self, buffer: memoryview, offset: int) -> int:
        # Forked processes share the file's position but not the lock, so reads must not seek.
        if hasattr(os, "preadv"):
            return int(os.preadv(self._file.fileno(), [buffer], offset))
        # Windows has no positioned read, and no fork either.
        with self._lock():
            self._file.seek(offset)
            return int(self._file.readinto(buffer))


class Forest:
    """A `PathTree` in temporary files, which are gone when it and its arrays are."""

    def __init__(self, layout: Layout, query: FieldQuery) -> None:
        self.layout = layout
        self._query = query
        self._costs = StoredLayer(layout, np.float64, np.inf)
        self._predecessors = StoredLayer(layout, np.uint8, 0)
        # With links, these hold the `parents` and the `names` of the states.
        self._links: tuple[StoredLayer, StoredLayer] | None = None
        self._nearest: StoredLayer | None = None
        # The order in which the chunks were first reached.
        self.ranks: dict[int, int] = {}

    def __reduce__(self) -> NoReturn:
        raise InputError("a field in temporary files cannot be pickled or copied (save it instead)")

    def get(self, chunk: int) -> ChunkState | None:
        if chunk not in self._costs:
            return None
        layers = self._costs, self._predecessors, *(self._links or ())
        return ChunkState(*(layer.get(chunk) for layer in layers))

    def put(self, chunk: int, state: ChunkState) -> None:
        self._costs.put(chunk, state.costs)
        self._predecessors.put(chunk, state.predecessors)
        if state.parents is not None and state.names is not None:
            self._links = self._links or (
                StoredLayer(self.layout, np.int32, -1),
                StoredLayer(self.layout, np.int64, -1),
            )
            self._links[0].put(chunk, state.parents)
            self._links[1].put(chunk, state.names)
        self.ranks.setdefault(chunk, len(self.ranks))

    def cost_at(self, cell: int) -> float:
        chunk = self.layout.owners(cell)
        if chunk not in self._costs:
            return math.inf
        [vertex] = self._numbering(chunk).to_local(np.array([cell]))
        return float(self._costs.at(chunk, vertex))

    def _numbering(self, chunk: int) -> Numbering:
        return self.layout.numbering(chunk, self._links and self._links[1].get(chunk))

    def _parents(self, chunk: int) -> Array | None:
        return self._links and self._links[0].get(chunk).ravel()

    def costs(self) -> StoredLayer:
        return self._costs

    def nearest(self) -> StoredLayer:
        if self._nearest is None:
            self._nearest = self._label_by_source()
        return self._nearest

    def windows(self) -> Iterable[Window]:
        return map(self.layout.core, self._costs.chunks())

    def path(self, cell: int) -> Path:
        cells, chunks = self._trace(cell)
        costs = np.empty(len(cells))
        for chunk, some in group_by(chunks):
            costs[some] = self._costs.get(chunk).take(self._numbering(chunk).to_local(cells[some]))
        if self._query.reverse:
            # A source's starting cost is paid where the source is.
            costs = np.append(costs[0] - costs[:-1], costs[0])
        else:
            cells, costs = cells[::-1], costs[::-1]
        typecode = "q" if self._links else cell_typecode(self.layout.width, self.layout.height)
        return to_cells(cells, typecode), array("d", costs.tobytes())

    def _trace(self, cell: int) -> tuple[Array, Array]:
        """The cells from one back to its source, and the chunk whose state led to each."""
        layout = self.layout

        @lru_cache(_CACHED_CHUNKS)
        def load(chunk: int) -> tuple[memoryview, Any, Numbering]:
            predecessors = self._predecessors.get(chunk).ravel().data
            return predecessors, self._parents(chunk), self._numbering(chunk)

        chunk = layout.owners(cell)
        cells = []
        chunks = []
        while True:
            report(0, 0)
            predecessors, parents, numbering = load(chunk)
            width = layout.window(chunk).width
            offsets = [0, *(dy * width + dx for dx, dy in MOVES)]
            here = int(numbering.to_local(np.array([cell]))[0])
            passed = array("q")
            while 0 < (code := predecessors[here]) < SEED or code == LINKED:
                passed.append(here)
                here = int(parents[here]) if code == LINKED else here - offsets[code]
            # Any other seed is listed as the first cell of the next chunk's part.
            if code == SOURCE:
                passed.append(here)
            cells.append(numbering.to_global(np.array(passed, np.int64)))
            chunks.append(np.full(len(passed), chunk))
            if code == SOURCE:
                return np.concatenate(cells), np.concatenate(chunks)
            [cell] = numbering.to_global(np.array([here]))
            chunk = layout.neighbours(chunk)[code]

    def _label_by_source(self) -> StoredLayer:
        """Label each cell with the number of its source, or -1.

        A chunk's seeds take their labels from the neighbours that sent them. A chunk is labelled
        again whenever a neighbour has gained labels, until all of its seeds have one.
        """
        labels = StoredLayer(self.layout, np.int32, -1)
        # The number of unlabelled seeds in each unfinished chunk, or -1 if it has not been seen.
        unlabelled = dict.fromkeys(self.ranks, -1)
        heap = sorted((rank, chunk) for chunk, rank in self.ranks.items())
        queued = set(self.ranks)
        while heap:
            report(len(self.ranks) - len(unlabelled), len(self.ranks))
            _, chunk = heapq.heappop(heap)
            queued.remove(chunk)
            predecessors = np.ravel(self._predecessors.get(chunk))
            seeds = np.flatnonzero((predecessors >= SEED) & (predecessors != LINKED))
            found = self._label_seeds(chunk, seeds, predecessors[seeds], labels)
            count = int(np.count_nonzero(found < 0))
            if count == unlabelled[chunk]:
                continue
            unlabelled[chunk] = count
            if not count:
                del unlabelled[chunk]
            width = self.layout.window(chunk).width
            predecessors[seeds] = SEED
            tree = restore(width, None, predecessors, True, self._parents(chunk))
            roots = np.frombuffer(tree.nearest(to_cells(seeds)), np.int32)
            # A cell that is out of reach has the root -1, which picks the appended label.
            labels.put(chunk, np.append(found, np.int32(-1))[roots].reshape(-1, width))
            for other in self.layout.neighbours(chunk).values():
                if other in unlabelled and other not in queued:
                    queued.add(other)
                    heapq.heappush(heap, (self.ranks[other], other))
        return labels

    def _label_seeds(self, chunk: int, seeds: Array, codes: Array, labels: StoredLayer) -> Array:
        source_cells, source_numbers = self._distinct_sources
        cells = self._numbering(chunk).to_global(seeds)
        found = np.full(len(seeds), -1, np.int32)
        for code, some in group_by(codes):
            if code == SOURCE:
                found[some] = source_numbers[np.searchsorted(source_cells, cells[some])]
                continue
            sender = self.layout.neighbours(chunk)[code]
            if sender in labels:
                found[some] = labels.get(sender).take(self._numbering(sender).to_local(cells[some]))
        return found

    @cached_property
    def _distinct_sources(self) -> tuple[Array, Array]:
        """The source cells in rising order, each with the first of its cheapest sources."""
        sources, owners, _, _, initial = self._query
        cells = np.array(sources, np.int64)
        firsts = cheapest_by_key(cells, np.zeros(len(cells)) if initial is None else initial)
        return cells[firsts], firsts if owners is None else owners[firsts]
