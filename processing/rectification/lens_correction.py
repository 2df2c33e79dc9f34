"""Removing a lens's distortion from the picture of a flat wall, where the control points show it."""

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.registration.adjustment import Adjustment, with_lens
from ...algorithms.registration.homography import transformed
from ...algorithms.registration.projection import Projection
from ...algorithms.registration.surfaces import Plane
from ..georeferencing.scale import Scale
from .photograph import Photograph


def surface_matrix(target: Array, scale: Scale) -> tuple[Array, float]:
    """From the wall's coordinates to true lengths counted from amid the points; and the metres in their unit."""
    centre = target.mean(0)
    unit = float(np.hypot(*((target - centre) * (scale.x, scale.y)).T).max())
    linear = np.diag([scale.x, scale.y]) / unit
    return np.r_[np.c_[linear, -linear @ centre], [(0, 0, 1)]], unit


def on_plane(
    homography: Array, source: Array, target: Array, scale: Scale, photograph: Photograph, lens: bool
) -> Projection:
    """A `homography` from the input to the wall, adjusted; and with a `lens` if that is wanted and supported."""
    to_surface, _ = surface_matrix(target, scale)
    start = photograph.to_picture @ np.linalg.pinv(to_surface @ homography)
    plane = Plane(start.ravel()[:8] / (start[2, 2] or 1))
    fitted = Adjustment(plane, transformed(to_surface, target), transformed(photograph.to_picture, source)).solved()
    return Projection(with_lens(fitted) if lens else fitted, photograph.to_picture, to_surface)
