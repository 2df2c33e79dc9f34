"""Reading a cube in other bands, with or without its noise."""

from collections.abc import Callable
from functools import partial

import numpy as np
from rasterio.windows import Window

from ...algorithms.classification.patches import stacked
from ...algorithms.colour.colorimetry import mixed
from ...algorithms.features.local_contrast import local_contrast
from ...algorithms.filters.bilateral import REACH, bilateral_filter
from ...algorithms.filters.mnf import noise_covariance
from ...algorithms.kernel import Array
from ..georeferencing.grid import grown
from ..raster.chunks import Read
from .cube import Cube

NOISE_LEFT = 1 / 3
"""The share of a band's noise that `bilateral_filtered` leaves."""


def band_noise(patches: Array, valid: Array) -> float:
    """The deviation in one band of a survey's patches of reflectance, from how neighbouring pixels differ."""
    return float(np.sqrt(noise_covariance(patches, valid, 0.1).diagonal().mean()))


def in_bands(cube: Cube, matrix: Array) -> Read:
    """Gives the bands that a matrix makes of the cube's."""
    return cube.read if np.array_equal(matrix, np.eye(cube.count)) else cube.through(lambda bands: mixed(matrix, bands))


def _filtered(read: Read, function: Callable[[Array, Array], Array], reach: int) -> Read:
    """Reads a function of values and validity that looks `reach` pixels each way. The window may be any."""
    core = np.s_[..., reach:-reach, reach:-reach]

    def filtered(window: Window) -> tuple[Array, Array]:
        values, valid = read(grown(window, reach))
        return function(values, valid)[core], valid[core]

    return filtered


def bilateral_filtered(cube: Cube, axes: Array, back: Array) -> Read:
    """Reads through a bilateral filter on `axes`, which are in units of noise, and takes the result `back` to bands."""
    read = _filtered(cube.through(partial(mixed, axes)), bilateral_filter, REACH)

    def in_bands_again(window: Window) -> tuple[Array, Array]:
        components, valid = read(window)
        return mixed(back, components), valid

    return in_bands_again


def with_contrast(read: Read) -> Read:
    """Adds a last band: each pixel's `local_contrast`."""
    return _filtered(read, lambda values, valid: np.concatenate([values, local_contrast(values, valid)[None]]), 1)


def filtered_sample(patches: Array, valid: Array, axes: Array, back: Array) -> Array:
    """The spectra (bands, n) of a survey's patches, as `bilateral_filtered` would read them."""
    inside = stacked(valid)
    return mixed(back, bilateral_filter(mixed(axes, stacked(patches)), inside))[:, inside]
