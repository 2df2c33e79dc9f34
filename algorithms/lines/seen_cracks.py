"""Whether there is a crack where the user has drawn a rough path. The cheapest way along one always leads somewhere."""

import numpy as np
import shapely
from scipy import ndimage

from ..kernel import Array
from .strokes import Stroke, runs

_FAINTEST, _SHARE_OF_CLEAREST = 4.0, 0.3
"""The clarity that is seen, and the share of the path's own that it must also have."""
_LONGEST_GAP, _SHORTEST = 8, 5
"""Points, which are three pixels apart: of a gap that is bridged, and of a stretch that is a crack."""
_MISS = 15.0
"""Pixels by which a rough path may miss its crack."""
_DETOUR = 0.2
"""The length over blank wall, as a share of that along cracks, from which a way that misses one end has strayed."""


def _seen(crack: Stroke) -> Array:
    clarity = ndimage.median_filter(crack.points["clarity"], 3, mode="nearest")
    seen = np.asarray(clarity > max(_FAINTEST, _SHARE_OF_CLEAREST * np.quantile(clarity, 0.75)))
    for run in runs(seen):
        seen[run] = run.stop - run.start >= min(_SHORTEST, len(seen) / 2)
    for gap in runs(~seen):
        seen[gap] = gap.start > 0 and gap.stop < len(seen) and gap.stop - gap.start <= _LONGEST_GAP
    return seen


def seen_along(rough: shapely.LineString, followed: list[Stroke]) -> tuple[list[Stroke], bool]:
    """The stretches of what was followed that are cracks, and whether a fair length was not.

    A crack may bend far from a path whose ends are on it. One that is far from the path, and is reached over
    blank wall, is a neighbour to which the way has strayed.
    """
    cracks = [part for crack in followed for part in crack.parts(_seen(crack))]
    if not cracks:
        return [], True
    places = shapely.points(np.concatenate([crack.xy for crack in cracks]))
    misses = shapely.distance(shapely.get_point(rough, [0, -1]), shapely.multipoints(places))
    unseen = sum(len(crack.points) for crack in followed) - len(places)
    is_detour = misses.min() > _MISS or (misses.max() > _MISS and unseen > _DETOUR * len(places))
    if is_detour and np.median(shapely.distance(places, rough)) > _MISS:
        return [], True
    return cracks, unseen > _LONGEST_GAP
