"""How much each pixel differs from those around it, through noise or by lying on an edge."""

import numpy as np
from scipy.ndimage import uniform_filter

from ..kernel import Array


def local_contrast(bands: Array, valid: Array) -> Array:
    """The root mean square (rows, columns), over the bands, of the difference from the valid pixels in 3 by 3."""
    shares = uniform_filter(valid.astype(np.float32), 3).clip(0.1)
    squares = np.zeros(valid.shape, np.float32)
    for band in bands:
        squares += np.square(band - uniform_filter(np.where(valid, band, 0), 3) / shares)
    return np.sqrt(squares / len(bands))
