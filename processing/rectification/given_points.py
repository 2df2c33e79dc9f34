"""The user's control points or corners, and where they lie on the input."""

import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..framework.punctuation import typed_numbers
from ..georeferencing.control_points import ControlPoints, read_control_points
from ..georeferencing.grid import AS_SHOWN
from ..vector.layers import read_layer
from .options import ControlOptions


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


def on_input(points: ControlPoints, bounds: Array, pixels: Affine, typed: bool, progress: Progress) -> Array:
    """Read places as coordinates or as columns and rows, whichever puts them on the input.

    Where both do, corners that were `typed` are read in the way that has them in order, which is clockwise.
    """
    x, y = points.source.T
    rows = -y if (y <= 0).all() else y  # The georeferencer counts rows downwards from 0.
    as_pixels = np.stack(pixels @ (x, rows), 1)
    reach = shapely.box(*bounds).buffer(0.25 * np.hypot(*(bounds[2:] - bounds[:2])))
    readings = [as_pixels, points.source] if points.in_pixels else [points.source, as_pixels]
    inside = [
        shapely.intersects_xy(shapely.box(*bounds), reading).sum() + shapely.intersects_xy(reach, reading).sum()
        for reading in readings
    ]
    if not max(inside):
        raise UserError(
            "None of the control points lies on the input, which spans x {west:.10g} to {east:.10g}, y {south:.10g} "
            "to {north:.10g}.",
            **dict(zip(("west", "south", "east", "north"), bounds, strict=True)),
        )
    if typed and pixels != AS_SHOWN and inside[0] == inside[1]:
        in_order = [not shapely.LinearRing(reading).is_ccw for reading in (points.source, as_pixels)]
        if in_order == [False, True] and shapely.Polygon(as_pixels).is_valid:
            progress.note("The corners were read as columns and rows, since as coordinates they are out of order.")
            return as_pixels
    return readings[int(inside[1] > inside[0])]
