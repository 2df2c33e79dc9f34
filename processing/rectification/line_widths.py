"""The width of painted lines on the wall."""

import numpy as np
import shapely

from ...algorithms.kernel import Array
from ...algorithms.registration.bending import Mapping
from ..georeferencing.scale import Scale

_SAMPLES = 16
_STEP = 1e-4
"""Of the finite differences, as a share of a line's length."""


def widening(lines: Array, to_wall: Mapping, before: Scale, after: Scale) -> Array:
    """The factor on each line's true width: a stroke is a ribbon, so that on its area over that on its length.

    It is 1 for a line of no length.
    """
    factors = np.ones(len(lines))
    drawn = np.flatnonzero(shapely.length(lines) > 0)
    if not len(drawn):
        return factors
    lengths = shapely.length(lines[drawn])
    parts, features = shapely.get_parts(shapely.segmentize(lines[drawn], lengths / _SAMPLES), return_index=True)
    xy, part = shapely.get_coordinates(parts, return_index=True)
    starts = np.flatnonzero(np.diff(part) == 0)
    owners = features[part[starts]]
    sides, middles = xy[starts + 1] - xy[starts], (xy[starts + 1] + xy[starts]) / 2
    step = _STEP * lengths[owners, None]
    along_x, along_y = (
        (to_wall(middles + step * axis) - to_wall(middles - step * axis)) / (2 * step) * (after.x, after.y)
        for axis in np.eye(2)
    )
    growth = np.abs(along_x[:, 0] * along_y[:, 1] - along_x[:, 1] * along_y[:, 0]) / (before.x * before.y)
    areas = growth * np.hypot(*(sides * (before.x, before.y)).T)
    new_lengths = np.hypot(*(along_x * sides[:, :1] + along_y * sides[:, 1:]).T)
    known = np.isfinite(areas + new_lengths)
    area, length = (np.bincount(owners[known], each[known], len(drawn)) for each in (areas, new_lengths))
    factors[drawn] = np.divide(area, length, out=np.full(len(drawn), np.nan), where=length > 0)
    return factors
