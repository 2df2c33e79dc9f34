"""A class map put aside on disk, for the steps that reach from one cell into others."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from ...algorithms.classification.protocol import Labelling
from ...algorithms.kernel import Array
from ...algorithms.regions import diagonal_links, label_regions
from ..georeferencing.grid import Grid, grown, overlap, within

Chunks = Iterable[tuple[Window, Labelling]]
LABELS, CONFIDENCE, FIRMNESS = 1, 2, 3


class StoredMap:
    """Labels that can be changed in place. Its regions are those that become polygons.

    If these are `exact`, pixels that touch only at a corner are apart. `pulse` is called now and then.
    """

    def __init__(self, file: DatasetWriter, grid: Grid, cells: Chunks, exact: bool, pulse: Callable[[], None]) -> None:
        self.file, self.grid, self.exact, self.pulse = file, grid, exact, pulse
        self.windows: list[Window] = []
        for window, (labels, confidence, coverage) in cells:
            coverage = np.full_like(confidence, 255) if coverage is None else coverage
            file.write(np.stack([labels, confidence, coverage], dtype=np.int16), window=window)
            self.windows.append(window)

    def around(self, window: Window, by: int) -> Window:
        """A window with as much of a halo as the map has."""
        return overlap(grown(window, by), self.grid.whole) or window

    def labels(self, window: Window) -> Array:
        """Indices into the legend, and -1 for no-data."""
        return np.asarray(self.file.read(LABELS, window=window))

    def regions(self, window: Window) -> tuple[Array, Array, Array]:
        """A window's labels, each pixel's region, and each region's area within the window."""
        self.pulse()
        seen = self.around(window, 2)  # Whether a corner joins two pixels depends on those near it.
        labels = self.labels(seen)
        links = np.zeros(labels.shape, np.uint8) if self.exact else diagonal_links(labels, -1)
        core = within(window, seen).toslices()
        labels = np.ascontiguousarray(labels[core])
        regions, areas, _ = label_regions(labels, np.ascontiguousarray(links[core]))
        return labels, regions, areas

    def relabel(self, window: Window, new: Array, sure: bool) -> None:
        """Give pixels a `new` label where that is not -1. No-data stays no-data.

        The user is `sure`. Otherwise the new label has at most the confidence that the old one left over.
        """
        labels, confidence = self.file.read((LABELS, CONFIDENCE), window=window)
        changed = (new >= 0) & (labels >= 0)
        if changed.any():
            old = confidence[changed]
            labels[changed] = new[changed]
            confidence[changed] = 100 if sure else np.minimum(old, 100 - old)
            self.file.write(np.stack([labels, confidence]), (LABELS, CONFIDENCE), window=window)

    def cells(self) -> Iterator[tuple[Window, Labelling]]:
        """The map as it now is, in the cells that it came in."""
        for window in self.windows:
            self.pulse()
            labels, confidence, coverage = self.file.read(window=window)
            yield window, Labelling(labels, confidence.astype(np.uint8), coverage.astype(np.uint8))


@contextmanager
def stored_map(path: Path, grid: Grid, cells: Chunks, exact: bool, pulse: Callable[[], None]) -> Iterator[StoredMap]:
    """Take in all the cells."""
    layout = {"tiled": True, "interleave": "band", "compress": "zstd", "zstd_level": 1, "bigtiff": "yes"}
    with rasterio.open(path, "w+", "GTiff", grid.width, grid.height, 3, dtype=np.int16, **layout) as file:
        yield StoredMap(file, grid, cells, exact, pulse)
