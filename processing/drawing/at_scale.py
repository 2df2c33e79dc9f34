"""A drawing with only the detail that can be seen at the scale of its sheet."""

from dataclasses import replace

import numpy as np
import shapely

from ...algorithms.outlines.generalising import generalise
from ..framework.progress import Progress
from ..vector.legend import POLYGON
from .drawing import Drawing

SMALLEST_PATCH = 0.3
"""Millimetres on paper: the side of the smallest square of colour that can be made out."""
SMALLEST_BEND = 0.1
"""Millimetres on paper. A bend is left out if it encloses less than a square of this side."""


def generalised(drawing: Drawing, scale: float, progress: Progress) -> Drawing:
    """For a sheet at 1 to `scale`. The legend's amounts stay as measured, and a condition map keeps every patch."""
    if drawing.has_symbols or not drawing.polygon_count or drawing.scale.unit != "m":
        return drawing
    millimetre = scale / 1000 / np.sqrt(drawing.scale.x * drawing.scale.y)
    if drawing.stored and drawing.stored.pixel >= SMALLEST_PATCH * millimetre:
        return drawing
    whole = drawing.loaded()
    is_polygon = whole.dimensions == POLYGON
    colours = np.array([entry.rgb for entry in whole.legend])
    least, tolerance = (SMALLEST_PATCH * millimetre) ** 2, SMALLEST_BEND * millimetre
    try:
        result = generalise(whole.polygons, whole.labels[is_polygon], least, tolerance, colours)
    except shapely.errors.GEOSException:
        progress.note("Some polygons overlap, so the drawing keeps even the detail that is too small for its scale.")
        return drawing
    if not (result.speck_count or result.thinned):
        return drawing
    progress.note(
        "The drawing leaves out detail that is too small to see at 1:{scale:g}. Patches under {size:.3g} mm across "
        "that now belong to a neighbour: {count}. The areas in the legend and the tables are as measured.",
        scale=scale,
        size=SMALLEST_PATCH * scale,
        count=result.speck_count,
    )
    rows = np.r_[np.flatnonzero(is_polygon)[result.sources], np.flatnonzero(~is_polygon)]
    return replace(
        whole,
        geometries=np.concatenate([result.polygons, whole.geometries[~is_polygon]]),
        labels=np.r_[result.classes, whole.labels[~is_polygon]],
        attributes=None if whole.attributes is None else whole.attributes.iloc[rows],
        pixel=SMALLEST_PATCH * millimetre if result.thinned else whole.pixel,
        measured=drawing,
    )
