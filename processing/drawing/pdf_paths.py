"""A drawing's features as the operators of a PDF page. ReportLab's own paths are too slow for a busy painting."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.kernel import Array
from ...algorithms.outlines.numerals import spelt
from ...algorithms.outlines.ragged import bounds_of
from ...algorithms.outlines.thinning import douglas_peucker
from ..vector.legend import LINE, POINT, POLYGON, Entry
from .drawing import DASH, EDGE_WEIGHT, HAIRLINE, Drawing
from .hatching import marker, ticks

STEPS = 100
"""To the millimetre. Coordinates are whole numbers of these, which is finer than any printer."""
TOLERANCE = 1.5
"""In steps. A vertex that moves a line by less cannot be seen, and a busy painting has millions of those."""
_EDGE_GREY = 0.15


def _subpaths(lines: Array, to_steps: Affine) -> list[str]:
    """For each line or ring, the operators that trace it."""
    if not len(lines):
        return []
    xy, owners = shapely.get_coordinates(lines, return_index=True)
    xy, bounds = np.stack(to_steps @ (xy[:, 0], xy[:, 1]), 1), bounds_of(np.bincount(owners, minlength=len(lines)))
    is_kept = douglas_peucker(xy, bounds, TOLERANCE)
    xy, bounds = xy.compress(is_kept, axis=0), bounds_of(is_kept)[bounds]
    # An operator follows its operands, so it leads the next vertex.
    columns = np.full(len(xy), 2)
    columns[bounds[:-1] + 1], columns[bounds[:-1]] = 1, 0
    cells = np.full((len(xy), 4), np.nan)
    cells[np.arange(len(xy)), columns], cells[:, 3] = xy.T
    text, _ = spelt(cells, (b" l \n", b" m ", b" l ", b" "), (0, 0, 0, 0))
    return f"{text.decode()} l ".split("\n")[1:]


def polygon_paths(polygons: Array, to_steps: Affine) -> list[str]:
    """For each polygon, the operators that trace its rings."""
    rings, owners = shapely.get_rings(polygons, return_index=True)
    traced = _subpaths(rings, to_steps)
    bounds = np.searchsorted(owners, np.arange(len(polygons) + 1)).tolist()
    return ["".join(traced[start:end]) for start, end in pairwise(bounds)]


def through(lines: Iterable[Iterable[complex]]) -> str:
    """The operators that trace lines through complex points, which are in millimetres."""
    return "".join(
        f"{point.real * STEPS:.0f} {point.imag * STEPS:.0f} {'l' if i else 'm'} "
        for line in lines
        for i, point in enumerate(line)
    )


def colour_operands(entry: Entry) -> str:
    """Red, green and blue, from 0 to 1."""
    return " ".join(f"{part / 255:.4f}" for part in entry.rgb)


def pen(entry: Entry, weight: float, dashes: tuple[float, ...] = ()) -> str:
    """The operators that set a line's colour, weight and dashes. Round ends would close up its gaps."""
    lengths = " ".join(f"{length * STEPS:g}" for length in dashes)
    return f"{colour_operands(entry)} RG {weight * STEPS:g} w {0 if dashes else 1} J [{lengths}] 0 d"


def _marker(entry: Entry) -> str:
    """A line of no length with round ends is a dot."""
    symbol = entry.drawn_as
    if symbol.pattern in (None, "solid"):
        return f"{pen(entry, symbol.marker_size)} 0 0 m 0 0 l S"
    return f"{pen(entry, symbol.line_weight)} {through(marker(symbol))}S"


class Paths:
    """Each feature's operators are made once, and go to every view that shows some of it."""

    def __init__(self, drawing: Drawing, per_unit: float) -> None:
        """`per_unit` is the length on paper, in millimetres, of one true unit."""
        self.drawing = drawing
        self.to_steps = drawing.to_true_size(per_unit * STEPS)
        self._fills = list(map(self._filled_polygons, drawing.batches())) if drawing.filled else []
        self._lines = [*self._edges(), self._strokes(), *self._ticks(), self._points()]

    def _with_bounds(self, geometries: Array, operators: list[str]) -> tuple[Array, Array]:
        bounds = shapely.bounds(geometries).reshape(-1, 4).T
        corners = np.array([*(self.to_steps @ tuple(bounds[:2])), *(self.to_steps @ tuple(bounds[2:]))]).T
        return np.array(operators, object), corners

    def _filled_polygons(self, drawing: Drawing) -> tuple[Array, Array]:
        chosen = drawing.dimensions == POLYGON
        polygons = drawing.geometries[chosen]
        colours = list(map(colour_operands, drawing.legend))
        paths = zip(drawing.labels[chosen].tolist(), polygon_paths(polygons, self.to_steps), strict=True)
        return self._with_bounds(polygons, [f"{colours[label]} rg {path}f*" for label, path in paths])

    def _edges(self) -> Iterator[tuple[Array, Array]]:
        for edges in self.drawing.edge_batches():
            yield self._with_bounds(edges, [f"{path}S" for path in _subpaths(edges, self.to_steps)])

    def _strokes(self) -> tuple[Array, Array]:
        drawing = self.drawing
        chosen = drawing.dimensions == LINE
        pens = [
            [pen(entry, entry.drawn_as.line_weight, dashes) for dashes in (entry.drawn_as.dashes, DASH)]
            for entry in drawing.legend
        ]
        paths = _subpaths(drawing.geometries[chosen], self.to_steps)
        features = zip(drawing.labels[chosen].tolist(), drawing.inferred[chosen].tolist(), paths, strict=True)
        operators = [f"{pens[label][inferred]} {path}S" for label, inferred, path in features]
        return self._with_bounds(drawing.geometries[chosen], operators)

    def _ticks(self) -> Iterator[tuple[Array, Array]]:
        lines, labels = self.drawing.placed(LINE, self.to_steps)
        for label, entry in enumerate(self.drawing.legend):
            if entry.drawn_as.line == "ticks":
                ends, own = ticks(lines[labels == label], STEPS), pen(entry, entry.drawn_as.line_weight)
                operators = [f"{own} {through([tick])}S" for tick in (ends @ (1, 1j) / STEPS).tolist()]
                yield np.array(operators, object), np.c_[ends.min(1), ends.max(1)]

    def _points(self) -> tuple[Array, Array]:
        drawing = self.drawing
        points, labels = drawing.placed(POINT, self.to_steps)
        markers = list(map(_marker, drawing.legend))
        operators = [
            f"q 1 0 0 1 {x:.0f} {y:.0f} cm {markers[label]} Q"
            for label, (x, y) in zip(labels.tolist(), shapely.get_coordinates(points).tolist(), strict=True)
        ]
        return self._with_bounds(drawing.geometries[drawing.dimensions == POINT], operators)

    @staticmethod
    def _within(features: tuple[Array, Array], window: Array) -> str:
        operators, bounds = features
        return "\n".join(operators[(bounds[:, :2] <= window[2:]).all(1) & (bounds[:, 2:] >= window[:2]).all(1)])

    def fills(self, window: Array) -> str:
        """The polygons that reach into a window, which is west, south, east and north in steps."""
        return "\n".join(self._within(features, window) for features in self._fills)

    def lines(self, window: Array) -> str:
        """Likewise the polygons' edges, and over them the lines and the points."""
        grey, weight = (_EDGE_GREY, HAIRLINE) if self.drawing.filled else (0, EDGE_WEIGHT)
        pen = f"{grey} G {weight * STEPS:g} w 1 J 1 j"
        return "\n".join([pen, *(self._within(features, window) for features in self._lines)])
