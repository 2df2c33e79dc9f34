"""The polygons of a class map, kept on disk so that their number does not matter to the memory."""

from collections.abc import Iterator

import numpy as np
from rasterio import Affine

from ...algorithms.kernel import Array
from ...algorithms.outlines.ragged import slices
from ...algorithms.outlines.rings import Rings
from ..framework.workspace import Workspace
from .spool import Spool

BATCH = 1_200_000
"""About so many vertices are held at a time, unless one polygon has more."""


def moved_rings(rings: Rings, transform: Affine) -> Rings:
    """Under an affine transform. Equal vertices stay equal to the last bit."""
    return rings._replace(xy=np.stack(transform @ (rings.xy[:, 0], rings.xy[:, 1]), 1))


class StoredPolygons:
    """Polygons on the map, with the `counts` and the `areas` of each class, their `extent`, and a `pixel`'s length."""

    def __init__(self, to_map: Affine, class_count: int, workspace: Workspace) -> None:
        self.counts, self.areas = np.zeros(class_count, np.int64), np.zeros(class_count)
        self.extent = np.array([np.inf, np.inf, -np.inf, -np.inf])
        self.pixel = float(min(np.hypot(to_map.a, to_map.d), np.hypot(to_map.b, to_map.e)))
        self.vertex_count = 0
        self._to_map, self._spool = to_map, Spool(workspace)

    def add(self, rings: Rings, labels: Array) -> None:
        """Whole polygons in pixel coordinates."""
        self.vertex_count += len(rings.xy)
        self.counts += np.bincount(labels, minlength=len(self.counts))
        self.areas += np.bincount(labels, rings.areas(), len(self.areas)) * abs(self._to_map.determinant)
        for first, end in slices(rings.bounds[rings.shells], BATCH):
            part = moved_rings(rings.part(rings.shells[first], rings.shells[end]), self._to_map)
            x, y = part.xy.T
            low, high = np.minimum(self.extent[:2], (x.min(), y.min())), np.maximum(self.extent[2:], (x.max(), y.max()))
            self.extent = np.r_[low, high]
            self._spool.append((labels[first:end], *part))

    def rings(self) -> Iterator[tuple[Rings, Array]]:
        """Batches of whole polygons, with their labels."""
        return ((Rings(*arrays), labels) for labels, *arrays in self._spool)

    def polygons(self) -> Iterator[tuple[Array, Array]]:
        """The same as geometries."""
        return ((rings.polygons(), labels) for rings, labels in self.rings())
