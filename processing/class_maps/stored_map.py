"""A class map put aside on disk, for the steps that reach from one chunk into others."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import rasterio
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from ...algorithms.classification.protocol import Labelling
from ...algorithms.kernel import Array
from ...algorithms.outlines.boxes import Box
from ..framework.workspace import Workspace
from ..georeferencing.grid import Grid, blocks

Chunks = Iterable[tuple[Window, Labelling]]
LABELS, CONFIDENCE = 1, 2


def overwritten(chunk: Labelling, new: Array) -> Labelling:
    """With the user's `new` labels, at full confidence, where those are not -1. No-data stays no-data."""
    changed = (new >= 0) & (chunk.labels >= 0)
    labels = np.where(changed, new.astype(chunk.labels.dtype), chunk.labels)
    return chunk._replace(labels=labels, confidence=np.where(changed, 100, chunk.confidence))


class StoredMap:
    """Labels that are sliced and changed as an array's are. `pulse` is called at every reading."""

    def __init__(self, file: DatasetWriter, grid: Grid, pulse: Callable[[], None]) -> None:
        self.file = file
        self.grid = grid
        self.shape = grid.shape
        self.pulse = pulse

    def __getitem__(self, box: Box) -> Array:
        self.pulse()
        return np.asarray(self.file.read(LABELS, window=Window.from_slices(*box)))

    def __setitem__(self, box: Box, new: Array) -> None:
        """A label that changes has at most the confidence that the old one left over."""
        window = Window.from_slices(*box)
        labels, confidence = self.file.read((LABELS, CONFIDENCE), window=window)
        changed = new != labels
        confidence[changed] = np.minimum(confidence[changed], 100 - confidence[changed])
        self.file.write(np.stack([new, confidence]), (LABELS, CONFIDENCE), window=window)

    def correct(self, window: Window, new: Array) -> None:
        """As `overwritten`."""
        if (new >= 0).any():
            old = Labelling(*self.file.read((LABELS, CONFIDENCE), window=window))
            self.file.write(np.stack(overwritten(old, new)[:2]), (LABELS, CONFIDENCE), window=window)

    def chunks(self) -> Iterator[tuple[Window, Labelling]]:
        """The map as it now is, in blocks."""
        for window in blocks(self.grid.whole):
            self.pulse()
            labels, confidence, coverage = self.file.read(window=window)
            yield window, Labelling(labels, confidence.astype(np.uint8), coverage.astype(np.uint8))


@contextmanager
def stored_map(chunks: Chunks, grid: Grid, workspace: Workspace) -> Iterator[StoredMap]:
    """Take in all the chunks. Nothing that follows can tell what size they had."""
    path = workspace.scratch / "revised.tif"
    layout = {"tiled": True, "interleave": "band", "compress": "zstd", "zstd_level": 1, "bigtiff": "yes"}
    with rasterio.open(path, "w+", "GTiff", grid.width, grid.height, 3, dtype=np.int16, **layout) as file:
        for window, chunk in chunks:
            coverage = np.full_like(chunk.confidence, 255) if chunk.coverage is None else chunk.coverage
            file.write(np.stack([chunk.labels, chunk.confidence, coverage], dtype=np.int16), window=window)
        yield StoredMap(file, grid, workspace.progress.pulse)
