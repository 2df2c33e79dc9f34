"""Strokes as a drawing, and as a layer."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from ...algorithms.kernel import Array
from ...algorithms.lines.cross_sections import unenlarged
from ...algorithms.lines.inks import FIELDS
from ...algorithms.lines.strokes import Stroke, runs
from ..drawing.drawing import Drawing
from ..drawing.formats import write_drawing
from ..framework.declaration import Results
from ..framework.parameters import LAYERS
from ..georeferencing.grid import moved
from ..images.picture import Picture
from .canvas import Canvas
from .options import LineOptions
from .settings import Settings

_TOLERANCE = 0.04
"""Pixels of the canvas, within which vertices are left out."""


def _stretches(stroke: Stroke, seen: Array) -> list[tuple[Array, bool]]:
    """The points of each stretch that is seen or inferred, and which it is. Neighbours share a point."""
    inferred = np.zeros(len(seen) - 1, bool)
    for run in runs(~seen):
        # A single faint point is no loss.
        inferred[max(run.start - 1, 0) : run.stop] = run.stop - run.start > 1
    xy = stroke.xy
    return [(xy[run.start : run.stop + 1], state) for state in (False, True) for run in runs(inferred == state)]


def narrowing(stroke: Stroke, canvas: Canvas) -> float:
    """1 on square pixels. On oblong ones a stroke keeps its area, so it is as much narrower as it is longer."""
    grid, sides = canvas.picture.raster.grid, np.diff(stroke.xy, axis=0)
    true_sides = sides @ np.array(canvas.transform.column_vectors[:2]) * (grid.scale.x, grid.scale.y)
    as_square = canvas.reduction * grid.pixel_area**0.5 * np.hypot(*sides.T).sum()
    return float(as_square / np.hypot(*true_sides.T).sum()) if sides.any() else 1.0


def as_drawing(strokes: list[Stroke], settings: Settings) -> Drawing:
    """Each stretch is a line with the `stroke` that it is of, that stroke's `width`, and whether it is `inferred`."""
    canvas, rows, lines = settings.canvas, [], []
    grid = canvas.picture.raster.grid
    pixel = canvas.reduction * grid.pixel_area**0.5
    for number, stroke in enumerate(strokes, 1):
        kind = settings.kinds[stroke.kind]
        seen = stroke.seen(kind.demands.faintest)
        widths = stroke.points["width"][seen]
        widths = (unenlarged(widths, 1 / canvas.reduction) if canvas.reduction < 1 else widths) * pixel
        width = widths.mean() * narrowing(stroke, canvas) if len(widths) and kind.ink != FIELDS else np.nan
        for xy, inferred in _stretches(stroke, seen):
            lines.append(shapely.linestrings(xy))
            rows.append((stroke.kind, number, width, inferred))
    types = {"kind": int, "stroke": np.int32, "width": float, "inferred": bool}
    table = pd.DataFrame(rows, columns=list(types)).astype(types)
    geometries = moved(shapely.simplify(np.array(lines, object), _TOLERANCE), canvas.transform)
    legend = [kind.entry for kind in settings.kinds]
    return Drawing(geometries, table.pop("kind").to_numpy(), legend, grid.crs, grid.scale, table)


def _by_stroke(drawing: Drawing) -> Drawing:
    """With one feature for all that is seen of a stroke, and one for all that is inferred of it."""
    if drawing.attributes is None or not len(drawing.geometries):
        return drawing
    features = drawing.attributes.groupby(["stroke", "inferred"]).ngroup().to_numpy()
    firsts = np.unique(features, return_index=True)[1]
    geometries = np.asarray(shapely.multilinestrings(drawing.geometries, indices=features))
    attributes = drawing.attributes.iloc[firsts].reset_index(drop=True)
    return replace(drawing, geometries=geometries, labels=drawing.labels[firsts], attributes=attributes)


def write_lines(drawing: Drawing, picture: Picture, options: LineOptions) -> Results:
    """Write the outputs, and give the figures."""
    workspace = picture.raster.workspace
    if layers := [output for output in options.outputs if output.suffix in LAYERS]:
        write_drawing(layers, _by_stroke(drawing), options, workspace, picture)
    if others := [output for output in options.outputs if output.suffix not in LAYERS]:
        write_drawing(others, drawing, options, workspace, picture)
    return {
        "line_count": 0 if drawing.attributes is None else drawing.attributes["stroke"].nunique(),
        "total_length": float(drawing.lengths.sum()),
        "inferred_length": float(drawing.lengths[drawing.inferred].sum()),
        "length_unit": drawing.scale.unit,
    }
