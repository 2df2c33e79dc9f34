"""A colour chart in a picture: where its patches lie, and whether they look as their spectra say."""

from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from ..colour.colorimetry import srgb_to_xyz, xyz_weights
from ..kernel import Array
from ..registration.homography import fit_transformation, transformed


class Chart(NamedTuple):
    """Each patch's values in the picture (patches, bands), and its spectrum (patches, wavelengths)."""

    seen: Array
    wavelengths: Array
    spectra: Array

    @property
    def light(self) -> Array:
        """The patches' true colours (3, patches), as linear sRGB."""
        return np.linalg.solve(srgb_to_xyz(), xyz_weights(self.wavelengths) @ self.spectra.T)

    @property
    def likeness(self) -> float:
        """The correlation of seen and true brightness: light patches must look light. It is -1 for too few."""
        if len(self.seen) < 6 or not np.ptp(self.seen.mean(1)):
            return -1.0
        return float(np.corrcoef(self.seen.mean(1), self.spectra.mean(1))[0, 1])

    def thinned(self) -> "Chart":
        """With wavelengths about 10 nm apart."""
        step = max(round(10 / float(np.median(np.diff(self.wavelengths)))), 1)
        return Chart(self.seen, self.wavelengths[::step], self.spectra[:, ::step])


def patch_layouts(corners: Array, margin: float) -> list[Array]:
    """The middles of 6 by 4 patches as polygons, row by row, for each of the four ways up that a chart may lie.

    The `corners` (4, 2) are in order, and lie a `margin` of so many patches outside the corner patches' centres.
    """
    frame = np.array([(-margin, -margin), (5 + margin, -margin), (5 + margin, 3 + margin), (-margin, 3 + margin)])
    rows, columns = np.divmod(np.arange(24), 6)
    patches = shapely.box(columns - 0.22, rows - 0.22, columns + 0.22, rows + 0.22)
    matrices = [fit_transformation(frame, np.roll(corners, turn, 0), "projective") for turn in range(4)]
    return [shapely.transform(patches, partial(transformed, matrix)) for matrix in matrices]


def trimmed_mean(values: Array) -> Array:
    """Of pixels (bands, n), without the darkest and the brightest fifth."""
    order = np.argsort(values.mean(0), kind="stable")
    fifth = len(order) // 5
    return values[:, order[fifth : len(order) - fifth]].mean(1)
