"""Reading a cube in other bands, with or without its noise."""

import numpy as np
from rasterio.windows import Window
from scipy.ndimage import uniform_filter

from ...algorithms.colour.colorimetry import mixed
from ...algorithms.filters.bilateral import REACH, bilateral_filter, noise_of
from ...algorithms.kernel import Array
from ...algorithms.spectral.pigments import stacked
from ..georeferencing.grid import grown
from ..raster.raster import Read
from .cube import Cube

QUIETED = 1 / 3
"""The share of a band's noise that `quietly` leaves."""


def band_noise(patches: Array, valid: Array) -> float:
    """The deviation in one band of a survey's patches of reflectance, from how neighbouring pixels differ."""
    return float(np.sqrt(noise_of(patches, valid, 0.1).diagonal().mean()))


def in_bands(cube: Cube, matrix: Array) -> Read:
    """Gives the bands that a matrix makes of the cube's."""
    return cube.read if np.array_equal(matrix, np.eye(cube.count)) else cube.through(lambda bands: mixed(matrix, bands))


def quietly(cube: Cube, axes: Array, back: Array) -> Read:
    """Averages each pixel with like neighbours on `axes`, which are in units of noise, and takes it `back` to bands."""

    def read(window: Window) -> tuple[Array, Array]:
        values, valid = cube.read(grown(window, REACH))
        core = np.s_[..., REACH:-REACH, REACH:-REACH]
        return mixed(back, bilateral_filter(mixed(axes, values), valid)[core]), valid[core]

    return read


def with_contrast(read: Read) -> Read:
    """Adds a last band: the RMS by which a pixel differs from those around it, through noise or by lying on an edge."""

    def reading(window: Window) -> tuple[Array, Array]:
        values, valid = read(grown(window, 1))
        shares = uniform_filter(valid.astype(np.float32), 3).clip(0.1)
        squares = np.zeros(valid.shape, np.float32)
        for band in values:
            squares += np.square(band - uniform_filter(np.where(valid, band, 0), 3) / shares)
        contrast = np.sqrt(squares / len(values))
        return np.concatenate([values, contrast[None]])[:, 1:-1, 1:-1], valid[1:-1, 1:-1]

    return reading


def quiet_sample(patches: Array, valid: Array, axes: Array, back: Array) -> Array:
    """The spectra (bands, n) of a survey's patches, as `quietly` would read them."""
    return mixed(back, bilateral_filter(mixed(axes, stacked(patches)), inside := stacked(valid)))[:, inside]
