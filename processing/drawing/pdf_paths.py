"""A drawing's features as the operators of a PDF page. ReportLab's own paths are too slow for a busy painting."""

from itertools import pairwise

import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.kernel import Array
from ..vector.legend import LINE, POINT, POLYGON, Entry
from .drawing import DASH, EDGE_WEIGHT, HAIRLINE, Drawing

STEPS = 100
"""To the millimetre. Coordinates are whole numbers of these, which is finer than any printer."""
TOLERANCE = 1.5
"""In steps. A vertex that moves a line by less cannot be seen, and a busy painting has millions of those."""
_EDGE_GREY = 0.15


def _subpaths(lines: Array, to_steps: Affine) -> list[str]:
    """For each line or ring, the operators that trace it."""
    xy, owners = shapely.get_coordinates(lines, return_index=True)
    if not len(xy):
        return []
    placed = shapely.linestrings(np.stack(to_steps @ (xy[:, 0], xy[:, 1]), 1), indices=owners)
    xy, owners = shapely.get_coordinates(
        shapely.simplify(placed, TOLERANCE, preserve_topology=False), return_index=True
    )
    counts = np.bincount(owners, minlength=len(lines)).tolist()
    template = "\n".join("%d %d m " + "%d %d l " * (count - 1) for count in counts)
    return (template % tuple(np.rint(xy).astype(np.int64).ravel().tolist())).split("\n")


def _colour(entry: Entry) -> str:
    return " ".join(f"{part / 255:.4f}" for part in entry.rgb)


class Paths:
    """Each feature's operators are made once, and go to every view that shows some of it."""

    def __init__(self, drawing: Drawing, per_unit: float) -> None:
        """`per_unit` is the length on paper, in millimetres, of one true unit."""
        self.drawing = drawing
        self.to_steps = drawing.to_true_size(per_unit * STEPS)
        self._fills = self._filled_polygons()
        self._lines = [self._edges(), self._strokes(), self._points()]

    def _with_bounds(self, geometries: Array, operators: list[str]) -> tuple[Array, Array]:
        bounds = shapely.bounds(geometries).reshape(-1, 4).T
        corners = np.array([*(self.to_steps @ tuple(bounds[:2])), *(self.to_steps @ tuple(bounds[2:]))]).T
        return np.array(operators, object), corners

    def _filled_polygons(self) -> tuple[Array, Array]:
        drawing = self.drawing
        chosen = (drawing.dimensions == POLYGON) & drawing.filled
        polygons = drawing.geometries[chosen]
        rings, owners = shapely.get_rings(polygons, return_index=True)
        traced = _subpaths(rings, self.to_steps)
        bounds = np.searchsorted(owners, np.arange(len(polygons) + 1)).tolist()
        colours = list(map(_colour, drawing.legend))
        operators = [
            f"{colours[label]} rg {''.join(traced[start:end])}f*"
            for label, (start, end) in zip(drawing.labels[chosen].tolist(), pairwise(bounds), strict=True)
        ]
        return self._with_bounds(polygons, operators)

    def _edges(self) -> tuple[Array, Array]:
        edges = self.drawing.edges
        return self._with_bounds(edges, [f"{path}S" for path in _subpaths(edges, self.to_steps)])

    def _strokes(self) -> tuple[Array, Array]:
        drawing = self.drawing
        chosen = drawing.dimensions == LINE
        pens = [f"{_colour(entry)} RG {entry.drawn_as.line_weight * STEPS:g} w" for entry in drawing.legend]
        dashes = ("1 J [] 0 d", f"0 J [{DASH[0] * STEPS:g} {DASH[1] * STEPS:g}] 0 d")
        paths = _subpaths(drawing.geometries[chosen], self.to_steps)
        features = zip(drawing.labels[chosen].tolist(), drawing.inferred[chosen].tolist(), paths, strict=True)
        operators = [f"{pens[label]} {dashes[inferred]} {path}S" for label, inferred, path in features]
        return self._with_bounds(drawing.geometries[chosen], operators)

    def _points(self) -> tuple[Array, Array]:
        """A line of no length with round ends is a dot."""
        drawing = self.drawing
        points, labels = drawing.placed(POINT, self.to_steps)
        pens = [f"{_colour(entry)} RG {entry.drawn_as.marker_size * STEPS:g} w" for entry in drawing.legend]
        operators = [
            f"{pens[label]} 1 J [] 0 d {x:.0f} {y:.0f} m {x:.0f} {y:.0f} l S"
            for label, (x, y) in zip(labels.tolist(), shapely.get_coordinates(points).tolist(), strict=True)
        ]
        return self._with_bounds(drawing.geometries[drawing.dimensions == POINT], operators)

    @staticmethod
    def _within(features: tuple[Array, Array], window: Array) -> str:
        operators, bounds = features
        return "\n".join(operators[(bounds[:, :2] <= window[2:]).all(1) & (bounds[:, 2:] >= window[:2]).all(1)])

    def fills(self, window: Array) -> str:
        """The polygons that reach into a window, which is west, south, east and north in steps."""
        return self._within(self._fills, window)

    def lines(self, window: Array) -> str:
        """Likewise the polygons' edges, and over them the lines and the points."""
        grey, weight = (_EDGE_GREY, HAIRLINE) if self.drawing.filled else (0, EDGE_WEIGHT)
        pen = f"{grey} G {weight * STEPS:g} w 1 J 1 j"
        return "\n".join([pen, *(self._within(features, window) for features in self._lines)])
