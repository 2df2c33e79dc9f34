"""The symbols of a condition map as the operators of a PDF page."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.kernel import Array
from ..vector.legend import POLYGON, Entry
from .drawing import Drawing
from .hatching import hatch_lines, hatched_parts, motif, motif_centres
from .pdf_paths import STEPS, Paths, colour_operands, pen, polygon_paths, through


def _pattern(entry: Entry, motif_lines: list[list[complex]], bounds: Array) -> str:
    """The operators that stroke a pattern over a rectangle, which is in steps."""
    symbol, on_paper = entry.drawn_as, bounds / STEPS
    motifs: Iterable[Iterable[complex]] = (
        [centre + point for point in line] for centre in motif_centres(symbol, on_paper) for line in motif_lines
    )
    return through(motifs) + through(hatch_lines(symbol, on_paper))


class SymbolPaths(Paths):
    """Each area has its own border, and clips the strokes of its pattern. Nothing hides what lies under it."""

    def __init__(self, drawing: Drawing, per_unit: float) -> None:
        super().__init__(drawing, per_unit)
        self._polygons, self._labels = drawing.placed(POLYGON, self.to_steps)

    @cached_property
    def _hatched(self) -> list[tuple[Entry, list[str], Array]]:
        """For each class, the paths and the bounds of what its pattern fills. Solid ones come first."""
        found = []
        for label in np.unique(self._labels).tolist():
            entry = self.drawing.legend[label]
            parts = hatched_parts(self._polygons[self._labels == label], entry.drawn_as, STEPS)
            found.append((entry, polygon_paths(parts, Affine.identity()), shapely.bounds(parts).reshape(-1, 4)))
        return sorted(found, key=lambda one: one[0].drawn_as.pattern != "solid")

    def _edges(self) -> Iterator[tuple[Array, Array]]:
        drawing = self.drawing
        polygons, labels = drawing.polygons, drawing.labels[drawing.dimensions == POLYGON]
        pens = [pen(entry, entry.drawn_as.border_weight, entry.drawn_as.dashes) for entry in drawing.legend]
        paths = zip(labels.tolist(), polygon_paths(polygons, self.to_steps), strict=True)
        yield self._with_bounds(polygons, [f"{pens[label]} {path}S" for label, path in paths])

    def fills(self, window: Array) -> str:
        """The patterns, as far as they reach into a window, which is west, south, east and north in steps."""
        operators = []
        for entry, paths, bounds in self._hatched:
            shown = np.c_[np.maximum(bounds[:, :2], window[:2]), np.minimum(bounds[:, 2:], window[2:])]
            motif_lines = [line.tolist() for line in motif(entry.drawn_as)]
            operators.append(f"{pen(entry, entry.drawn_as.line_weight)} 1 j {colour_operands(entry)} rg")
            for i in np.flatnonzero((shown[:, :2] <= shown[:, 2:]).all(1)).tolist():
                if entry.drawn_as.pattern == "solid":
                    operators.append(f"{paths[i]}f*")
                elif traced := _pattern(entry, motif_lines, shown[i]):
                    operators.append(f"q {paths[i]}W* n {traced}S Q")
        return "\n".join(operators)
