"""A view as a raster, and what the workbench shows beside it."""

from typing import Any

import numpy as np

from ...algorithms.classification.uncertainty_sampling import spread_out, uncertain_places
from ..framework.output import Output
from ..georeferencing.grid import Grid
from ..raster.geotiff import code_table, new_class_raster
from ..vector.legend import Legend
from .lesson import Lesson
from .view import View


def _place(grid: Grid, row: float, column: float) -> dict[str, float]:
    x, y = grid.transform @ (column + 0.5, row + 0.5)
    return {"x": float(x), "y": float(y)}


def write_view(output: Output, view: View, doubts: int) -> list[dict[str, Any]]:
    """It gives up to so many places where the map is in doubt, the worst first."""
    codes, places = code_table(view.legend), [np.empty((0, 4))]
    with new_class_raster(output, view.grid, view.legend) as raster:
        for window, chunk in view.chunks:
            raster.write(codes.take(chunk.labels)[None], window=window)
            if doubts:
                corner = np.array([window.row_off, window.col_off, 0, 0])
                places.append(uncertain_places(chunk.labels, chunk.confidence, doubts) + corner)
    return [
        _place(view.grid, row, column) | {"name": view.legend[int(label)].name, "confidence": confidence}
        for row, column, label, confidence in spread_out(np.concatenate(places), doubts).tolist()
    ]


def listed_classes(legend: Legend, lesson: Lesson) -> list[dict[str, Any]]:
    """Each with the colour of its samples, if it has any."""
    sampled = dict(enumerate(lesson.colours))
    return [
        {"class": entry.code, "name": entry.name, "colour": entry.colour, "sampled_colour": sampled.get(label)}
        for label, entry in enumerate(legend)
    ]


def listed_contradictions(grid: Grid, legend: Legend, lesson: Lesson) -> list[dict[str, Any]]:
    """The samples that look like another class than their own."""
    return [
        _place(grid, row, column) | {"name": legend[label].name, "looks_like": legend[other].name}
        for row, column, label, other in lesson.odd.tolist()
    ]
