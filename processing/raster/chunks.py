"""The chunks of a raster, each with its halo."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, product, starmap
from math import prod
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.workspace import Workspace
from ..georeferencing.grid import BLOCK, grown, overlap, spanning, whole_block, within

if TYPE_CHECKING:
    import dask.array as da

T = TypeVar("T")
U = TypeVar("U")
Read = Callable[[Window], tuple[Array, Array]]
"""Gives a window's values (bands, rows, columns) and their validity."""
Sizes = tuple[tuple[int, ...], ...]
FEW = 64
"""The most chunks of a job that counts as small."""
SMALLEST = 32
"""The side below which giving a chunk out costs more than working on it."""


def chunk_side(tile_size: int, bands: int) -> int:
    """The tile size for a photograph. A cube's is halved until a chunk of the default size holds at most 40 MB."""
    if bands <= 4:
        return max(tile_size, SMALLEST)
    divisor = next((divisor for divisor in (2, 4, 8) if bands * (BLOCK // divisor) ** 2 <= 10**7), 16)
    return max(tile_size // divisor, SMALLEST)


@dataclass
class Chunk:
    """One piece of a raster. Its pixels are read when they are first asked for."""

    window: Window
    """Of the core, in the file."""
    seen: Window
    """Of the core and its halo, in the file."""
    _chunking: "Chunking"
    # In Python 3.11 a `cached_property` has one lock for all chunks, so the threads would take turns to read.
    _pixels: tuple[Array, Array] | None = None
    _wanted: Array | None = None

    def _read(self) -> tuple[Array, Array]:
        if self._pixels is None:
            self._pixels = self._chunking.read(self.seen)
        return self._pixels

    @property
    def values(self) -> Array:
        """(bands, rows, columns), with the halo."""
        return self._read()[0]

    @property
    def valid(self) -> Array:
        """(rows, columns), with the halo."""
        return self._read()[1]

    @property
    def core(self) -> tuple[slice, slice]:
        """The rows and columns that cut the halo off: `valid[core]`, `values[:, *core]`."""
        return within(self.window, self.seen).toslices()

    @property
    def wanted(self) -> Array:
        """Which pixels of the core are inside the extent and the mask."""
        if self._wanted is None:
            self._wanted = self._chunking.wanted(self.window)
        return self._wanted


@dataclass(frozen=True)
class Chunking:
    """How an `area` is cut up, along the fixed grid of this `side`, and what is read around each piece."""

    area: Window
    side: int
    read: Read
    wanted: Callable[[Window], Array]
    halo: int
    bounds: Window
    """No halo reaches past this."""
    whole_blocks: bool

    def _chunk_at(self, rows: slice, columns: slice) -> Chunk:
        top, left = self.area.row_off, self.area.col_off
        window = spanning(top + rows.start, left + columns.start, top + rows.stop, left + columns.stop)
        inner = whole_block(window, self.side) if self.whole_blocks else window
        return Chunk(window, overlap(grown(inner, self.halo), self.bounds), self)

    @property
    def sizes(self) -> Sizes:
        """The heights of the rows of chunks, and the widths of their columns."""
        sizes = []
        for start, end in self.area.toranges():
            edges = [start, *range((start // self.side + 1) * self.side, end, self.side), end]
            sizes.append(tuple(np.diff(edges).tolist()))
        return tuple(sizes)

    def as_dask(self) -> "da.Array":
        """The Dask array (y, x) of the area, with a `Chunk` for each of its blocks.

        Each halo is read with its chunk. Dask's own `overlap` takes it from the neighbours, and so would either hold
        three rows of chunks in memory or read every chunk nine times.
        """
        from .streaming import lazy_blocks

        return lazy_blocks(self._chunk_at, self.sizes)

    def map(self, function: Callable[[Chunk], T], workspace: Workspace) -> Iterator[T]:
        """Apply a function to each chunk, in reading order and with progress."""
        return _map_blocks(function, self._chunk_at, self.sizes, workspace)


def _map_blocks(
    function: Callable[[T], U], block_at: Callable[..., T], sizes: Sizes, workspace: Workspace
) -> Iterator[U]:
    """Dask streams a large job, and any on a cluster. Importing it would add much to a small job's time."""
    count = prod(map(len, sizes))
    if count > FEW or workspace.on_cluster:
        from .streaming import lazy_blocks, stream_blocks

        yield from stream_blocks(function, lazy_blocks(block_at, sizes), workspace)
        return
    slices = ([slice(*ends) for ends in pairwise(accumulate(axis, initial=0))] for axis in sizes)
    blocks = starmap(block_at, product(*slices))
    results = workspace.each(function, blocks) if workspace.scheduler == "threads" else map(function, blocks)
    for done, result in enumerate(results, 1):
        yield result
        workspace.progress.advance(done / count)


def map_windows(function: Callable[[T], U], windows: Sequence[T], workspace: Workspace) -> Iterator[U]:
    """Apply a function to windows that are no raster's chunks, in order and with progress."""
    if windows:
        yield from _map_blocks(function, lambda place: windows[place.start], ((1,) * len(windows),), workspace)
