"""From a class map of damage to polygons of each kind, which may overlap and leave sound surface bare."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import shapely

from ..drawing.drawing import Drawing
from ..framework.messages import UserError
from ..framework.options import OutlineOptions
from ..georeferencing.grid import Grid
from ..vector.damage import is_sound, kinds_in
from ..vector.legend import Legend
from ..vector.legend_files import spelling

Options = TypeVar("Options", bound=OutlineOptions)


def is_condition_legend(legend: Legend) -> bool:
    """Whether the classes are drawn by their patterns, as only those of damage are."""
    return any(entry.drawn_as.pattern for entry in legend)


def outline_of(drawing: Drawing) -> shapely.Geometry:
    """Of all the polygons of a class map, which is the surface that was looked at."""
    frame = shapely.box(*shapely.total_bounds(drawing.geometries)) if len(drawing.geometries) else shapely.Polygon()
    fills_frame = shapely.area(drawing.geometries).sum() >= (1 - 1e-6) * frame.area
    return frame if fills_frame else shapely.simplify(shapely.coverage_union_all(drawing.geometries), 0)


def by_kind(drawing: Drawing, surveyed_area: float) -> Drawing:
    """The damage, on the `surface` that was looked at.

    A kind that occurs only together with others takes the code and the symbol of that class.
    """
    legend = [entry for entry in drawing.legend if len(kinds_in(entry.name)) == 1 and not is_sound(entry.name)]
    members: dict[str, list[int]] = {spelling(entry.name): [] for entry in legend}
    for label, entry in enumerate(drawing.legend):
        for kind in () if is_sound(entry.name) else kinds_in(entry.name):
            if spelling(kind) not in members:
                taken = {one.code for one in legend}
                code = max(one.code for one in (*drawing.legend, *legend)) + 1 if entry.code in taken else entry.code
                legend.append(entry._replace(code=code, name=kind))
            members.setdefault(spelling(kind), []).append(label)
    polygons = []
    for labels in members.values():
        own = drawing.geometries[np.isin(drawing.labels, labels)]
        polygons.append(shapely.get_parts(shapely.coverage_union_all(own)) if len(labels) > 1 and len(own) else own)
    labels_of_kinds = np.repeat(np.arange(len(polygons)), list(map(len, polygons)))
    geometries = np.concatenate(polygons)
    surveyed = replace(drawing, surface=outline_of(drawing), surveyed_area=surveyed_area)
    return replace(surveyed, geometries=geometries, labels=labels_of_kinds, legend=legend)


def without_smaller(options: Options, millimetres: float | None, grid: Grid) -> Options:
    """With the `min_area` of a round patch that is so many `millimetres` across."""
    if not millimetres:
        return options
    if grid.scale.unit != "m":
        raise UserError("'smallest' is in millimetres, and the picture has no true scale. Give 'pixel_size' too.")
    area = np.pi * (millimetres / 2000) ** 2 / grid.pixel_area
    return type(options)(**vars(options) | {"min_area": max(options.min_area, area if area >= 1 else 0)})
