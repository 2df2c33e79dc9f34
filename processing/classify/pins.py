"""The samples that a model's map must agree with, on the very photographs that they were placed on."""

from typing import NamedTuple

import numpy as np

from ...algorithms.classification.protocol import check
from ...algorithms.kernel import Array
from ...algorithms.segmentation.pinning import RADIUS
from ..images.picture import Picture

SIDE = 5
"""Of the patch by which a sample knows its own photograph."""


class Pins(NamedTuple):
    """Map coordinates (n, 2), labels, and the sRGB bytes (n, 3, SIDE, SIDE) that were around each."""

    places: Array
    labels: Array
    patches: Array

    @classmethod
    def at(cls, picture: Picture, rows: Array, columns: Array, labels: Array) -> "Pins":
        """At some pixels of a photograph."""
        places = np.transpose(picture.raster.grid.transform @ (columns + 0.5, rows + 0.5))
        return cls(places, labels, _patches(picture, rows, columns))

    @classmethod
    def joined(cls, parts: "list[Pins]") -> "Pins":
        """All in one."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], classes: int) -> "Pins | None":
        """Those of a model file, if it has any."""
        if "pins/labels" not in arrays:
            return None
        pins = cls(*(arrays[f"pins/{name}"] for name in cls._fields))
        count = len(pins.labels)
        check(pins.places.shape == (count, 2) and pins.patches.shape == (count, 3, SIDE, SIDE))
        check(pins.labels.dtype.kind == "i" and ((pins.labels >= 0) & (pins.labels < classes)).all())
        return pins

    def arrays(self) -> dict[str, Array]:
        """For a model file."""
        return {f"pins/{name}": array for name, array in self._asdict().items()}

    def _found(self, picture: Picture) -> tuple[Array, Array, Array]:
        """The indices, rows and columns of those that find their own patch at their place in this photograph."""
        grid = picture.raster.grid
        columns, rows = np.floor(~grid.transform @ tuple(self.places.T))
        inside = (np.minimum(rows, columns) >= 0) & (rows < grid.height) & (columns < grid.width)
        rows, columns = rows[inside].astype(int), columns[inside].astype(int)
        same = (_patches(picture, rows, columns) == self.patches[inside]).all((1, 2, 3))
        return np.flatnonzero(inside)[same], rows[same], columns[same]

    def on(self, picture: Picture) -> tuple[Array, Array, Array]:
        """The rows, columns and labels of those that were placed on this very photograph."""
        found, rows, columns = self._found(picture)
        return rows, columns, self.labels[found]

    def apart_from(self, picture: Picture, rows: Array, columns: Array) -> "Pins":
        """Without those that newer samples, at these pixels of a photograph, lie on and so overrule."""
        found, *own = self._found(picture)
        overruled = np.hypot(own[0][:, None] - rows, own[1][:, None] - columns).min(1) <= RADIUS
        return Pins(*(np.delete(part, found[overruled], 0) for part in self))


def _patches(picture: Picture, rows: Array, columns: Array) -> Array:
    if not len(rows):
        return np.empty((0, 3, SIDE, SIDE), np.uint8)
    return np.asarray(picture.as_bytes(*picture.raster.around(rows, columns, SIDE))[0].swapaxes(0, 1))
