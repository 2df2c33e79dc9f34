"""The curves of a CAD entity, worked out near the origin.

To ezdxf, points within a billionth of their coordinates are the same. On a national grid that is several millimetres.
"""

from typing import Any

import numpy as np
from ezdxf import path
from ezdxf.entities.polygon import DXFPolygon

from ...algorithms.kernel import Array

_FAR = 1000
"""An entity is far away at so many times its own size from the origin."""


def _paths(entity: Any) -> list[path.Path]:
    return list(path.from_hatch(entity)) if isinstance(entity, DXFPolygon) else [path.make_path(entity)]


def local_paths(entity: Any) -> tuple[list[path.Path], Array]:
    """A curve, or the rings of a hatch; and the x and y from which they are counted."""
    rough = _paths(entity)
    corners = np.array([corner.vec2 for curve in rough for corner in curve.control_vertices() or [curve.start]])
    if not len(corners) or not _FAR * np.ptp(corners, axis=0).max() < np.abs(corners[0]).max():
        return rough, np.zeros(2)
    return _paths(entity.copy().translate(*-corners[0], 0)), corners[0]
