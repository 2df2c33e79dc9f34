"""The coordinate system that control points are really in.

QGIS's georeferencer stamps its points with the project's system, which the user may never have chosen.
"""

import numpy as np
from rasterio.crs import CRS

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..georeferencing.control_points import ControlPoints
from ..georeferencing.scale import WALL, is_picture_crs, is_stand_in, is_wall_in_degrees
from ..images.opening import parsed_crs
from ..vector.layer_scale import can_be_degrees

LIKELY_DEGREES = 0.01
"""Points that span less, about 1 km, are in the degrees that they are said to be in."""
IMPOSSIBLE_DEGREES = 0.5
"""No photograph of a monument spans more, about 50 km."""


def _bounds(points: Array) -> Array:
    return np.r_[points.min(0), points.max(0)]


def _is_false_stamp(crs: CRS, points: ControlPoints) -> bool:
    """Whether the points are a wall's metres, whatever system their file names."""
    farthest = np.abs(points.target).max()
    if not crs.is_geographic:
        under_web_map = farthest < 1e4 and crs.to_epsg() == 3857  # Which has only sea so near its origin.
        return bool(under_web_map or is_picture_crs(crs) or is_stand_in(crs, farthest, 0))
    span = np.ptp(points.target, axis=0).max()
    bounds = _bounds(points.target)
    if points.in_metres or is_wall_in_degrees(crs, bounds) or span >= IMPOSSIBLE_DEGREES or not can_be_degrees(bounds):
        return True
    if span > LIKELY_DEGREES:
        raise UserError(
            "The control points are said to be in degrees, and would then span {length:.0f} km. If so, give that "
            "system as 'target_crs'. If they are in metres, delete the line of their file that begins with #CRS.",
            length=span * 111,
        )
    return False


def wall_system(points: ControlPoints, given: str | None, progress: Progress) -> tuple[CRS, Array]:
    """The system of the result, and the points' places on the wall in its unit. One that is `given` is believed."""
    crs = parsed_crs(given or points.crs or WALL)
    if not given and points.crs and _is_false_stamp(crs, points):
        progress.note(
            "The control points do not suit the coordinate system in their file, so they were read as wall metres."
        )
        crs = parsed_crs(WALL)
    if not crs.is_geographic:
        return crs, points.target / crs.units_factor[1] if points.in_metres else points.target
    if points.in_metres or not can_be_degrees(_bounds(points.target)):
        raise UserError(
            "The control points are lengths, but 'target_crs' is in degrees. Leave it out, or give another."
        )
    return crs, points.target
