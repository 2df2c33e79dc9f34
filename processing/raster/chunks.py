"""The chunks of a raster, each with its halo."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.workspace import Workspace
from ..georeferencing.grid import within

T = TypeVar("T")
U = TypeVar("U")
Read = Callable[[Window], tuple[Array, Array]]
"""Gives a window's values (bands, rows, columns) and their validity."""
SMALLEST = 32
"""The side below which giving a chunk out costs more than working on it."""


def chunk_side(tile_size: int, bands: int) -> int:
    """Halved for every fourfold of bands above nine, so that a chunk of the default size holds at most 40 MB."""
    divisor = next((divisor for divisor in (1, 2, 4, 8) if bands <= 9.5367 * divisor**2), 16)
    return max(tile_size // divisor, SMALLEST)


@dataclass
class Chunk:
    """One piece of a raster. Its pixels are read when they are first asked for."""

    window: Window
    """Of the core, in the file."""
    seen: Window
    """Of the core and its halo, in the file."""
    _read: Read
    _wanted: Callable[[Window], Array]

    @cached_property
    def _pixels(self) -> tuple[Array, Array]:
        return self._read(self.seen)

    @property
    def values(self) -> Array:
        """(bands, rows, columns), with the halo."""
        return self._pixels[0]

    @property
    def valid(self) -> Array:
        """(rows, columns), with the halo."""
        return self._pixels[1]

    @property
    def core(self) -> tuple[slice, slice]:
        """The rows and columns that cut the halo off: `valid[core]`, `values[:, *core]`."""
        return within(self.window, self.seen).toslices()

    @cached_property
    def wanted(self) -> Array:
        """Which pixels of the core are inside the extent and the mask."""
        return self._wanted(self.window)


def map_windows(function: Callable[[T], U], windows: Sequence[T], workspace: Workspace) -> Iterator[U]:
    """Apply a function to windows that are no raster's chunks, in order and with progress."""
    for done, result in enumerate(workspace.each(function, windows), 1):
        yield result
        workspace.progress.advance(done / len(windows))
