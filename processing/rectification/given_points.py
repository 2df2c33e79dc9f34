"""The user's control points or corners, and where they lie on the input."""

import numpy as np
import shapely

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..framework.punctuation import typed_numbers
from ..georeferencing.control_points import ControlPoints, read_control_points
from ..georeferencing.grid import AS_SHOWN
from ..vector.layers import read_layer
from .options import ControlOptions
from .photograph import UNMOVED, Photograph

NARROWEST, WIDEST = 0.02, 20
"""In diagonals of the input: the span of points that were read in the right unit."""


def _typed_points(text: str) -> Array:
    """Pairs of numbers, however they are parted. There are none if anything else is in the text."""
    try:
        return np.array(typed_numbers(text)).reshape(-1, 2)
    except ValueError:
        return np.empty((0, 2))


def _corners(control: ControlOptions) -> ControlPoints:
    if not (control.width and control.height):
        raise UserError("With four corners, give the true 'width' and 'height' in metres as well.")
    if control.corner_layer:
        source = shapely.get_coordinates(read_layer(control.corner_layer).geometry)
    else:
        source = _typed_points(control.corners or "")
    source = source[:-1] if len(source) == 5 and (source[0] == source[-1]).all() else source
    if len(source) != 4 or not np.isfinite(source).all():
        raise UserError(
            "Give exactly four corners, as x,y x,y x,y x,y or as a layer: top left, top right, bottom right, bottom "
            "left."
        )
    target = np.array([(0, 1), (1, 1), (1, 0), (0, 0)]) * (control.width, control.height)
    return ControlPoints(source, target, in_pixels=False, crs=None, in_metres=True)


def given_points(control: ControlOptions) -> ControlPoints:
    """From a file, or from four corners and a size."""
    if sum(map(bool, (control.points, control.corners, control.corner_layer))) != 1:
        raise UserError("Give either a file of control points, or four corners with the width and height.")
    return read_control_points(control.points) if control.points else _corners(control)


def _diagonal(bounds: Array) -> float:
    return float(np.hypot(*(bounds[2:] - bounds[:2])))


def _span(places: Array) -> float:
    return float(np.hypot(*np.ptp(places, axis=0)))


def _near(places: Array, bounds: Array) -> int:
    """How many places lie on or near the input. None do if they dwarf it, since one is then there by chance."""
    reach = shapely.box(*bounds).buffer(0.25 * _diagonal(bounds))
    return int(shapely.intersects_xy(reach, places).sum()) if _span(places) <= WIDEST * _diagonal(bounds) else 0


def _in_order(corners: Array) -> bool:
    return not shapely.LinearRing(corners).is_ccw and bool(shapely.Polygon(corners).is_valid)


def _on_picture(points: ControlPoints, as_pixels: Array, under: Photograph, typed: bool, progress: Progress) -> Array:
    """Where both readings are on it, corners that were `typed` are read in the way that has them in order."""
    readings = [as_pixels, points.source] if points.in_pixels else [points.source, as_pixels]
    frame = shapely.box(*under.bounds)
    near = [_near(reading, under.bounds) for reading in readings]
    inside = [
        count and count + shapely.intersects_xy(frame, one).sum() for count, one in zip(near, readings, strict=True)
    ]
    is_open = typed and under.pixels != AS_SHOWN and inside[0] == inside[1] > 0
    if is_open and shapely.LinearRing(points.source).is_ccw and _in_order(as_pixels):
        progress.note("The corners were read as columns and rows, since as coordinates they are out of order.")
        return as_pixels
    return readings[int(inside[1] > inside[0])]


def _on_moved_drawing(
    points: ControlPoints, as_pixels: Array, under: Photograph, are_corners: bool, progress: Progress
) -> Array:
    """In a DXF whose coordinates are not its photograph's, places may be in either, or be columns and rows.

    A reading must be near the drawing, more than a speck on it, and have corners in order. Of those that are, a
    table's heading decides, and then the drawing's own coordinates come first.
    """
    on_map = np.stack(under.from_map @ tuple(points.source.T), 1)
    readings = [points.source, on_map, as_pixels]

    def merit(reading: Array) -> tuple[bool, float, bool]:
        near = _near(reading, under.bounds)
        is_headed = points.in_pixels and reading is as_pixels
        is_sized = near > 0 and _span(reading) > NARROWEST * _diagonal(under.bounds)
        return is_sized, near * (2.1 if is_headed else 1), not are_corners or _in_order(reading)

    merits = [merit(reading) for reading in readings]
    chosen = readings[merits.index(max(merits))]
    tolerance = 1e-6 * _diagonal(under.bounds)
    has_rival = any(
        is_sized and near >= len(chosen) and is_ordered and np.abs(reading - chosen).max() > tolerance
        for reading, (is_sized, near, is_ordered) in zip(readings, merits, strict=True)
    )
    if chosen is not points.source:
        progress.note("The points were read as places on the photograph, and not in the drawing's own coordinates.")
    elif has_rival or points.in_pixels:
        progress.note(
            "The points were read in the drawing's own coordinates. If they were marked on the photograph, give them "
            "as columns and rows, counted downwards from 0, and give the 'photograph'."
        )
    return chosen


def on_input(points: ControlPoints, under: Photograph, control: ControlOptions, progress: Progress) -> Array:
    """Read places as coordinates or as columns and rows, whichever puts them on the input."""
    x, y = points.source.T
    rows = -y if (y <= 0).all() else y  # The georeferencer counts rows downwards from 0.
    as_pixels = np.stack(under.pixels @ (x, rows), 1)
    if under.from_map == UNMOVED:
        places = _on_picture(points, as_pixels, under, bool(control.corners), progress)
    else:
        places = _on_moved_drawing(points, as_pixels, under, not control.points, progress)
    if _near(places, under.bounds):
        return places
    bounds = dict(zip(("west", "south", "east", "north"), under.bounds, strict=True))
    if under.guessed and _span(places) > WIDEST * _diagonal(under.bounds) > 0:
        raise UserError(
            "The control points reach far beyond the drawing, which spans x {west:.10g} to {east:.10g}, y "
            "{south:.10g} to {north:.10g}. Give them in those coordinates, or give the 'photograph'.",
            **bounds,
        )
    raise UserError(
        "None of the control points lies on the input, which spans x {west:.10g} to {east:.10g}, y {south:.10g} "
        "to {north:.10g}.",
        **bounds,
    )
