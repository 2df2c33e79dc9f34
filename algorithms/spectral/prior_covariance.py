"""The prior covariance of a pigment: how its spectrum may vary, beyond what a few samples of it show."""

import numpy as np

from ..kernel import Array
from .dust import dustier, thicker

LIGHT, THICKNESS, DUST, CAMERA = 0.15, 0.15, 0.1, 0.02
"""Standard deviations: of brightness, of absorbance, of the share that dust hides, and of a smooth error in gain."""


def prior_covariances(spectra: Array, labels: Array, axes: Array) -> tuple[Array, Array]:
    """Each class's covariances on the `axes`: from light; and from thickness, dust and another camera."""
    level = float(np.quantile(np.abs(spectra), 0.99)) + 1e-20
    along = np.linspace(0, 1, len(spectra))
    smooth = np.exp(-np.square((along - along[:, None]) / 0.3))
    light, paint = [], []
    for k in range(labels.max() + 1):
        mean = spectra[:, labels == k].mean(1, float)
        changes = axes @ np.c_[THICKNESS * thicker(mean, level), DUST * dustier(mean, level / 2)]
        gains = axes * CAMERA * (np.abs(mean) + 0.1 * level)
        light.append(LIGHT**2 * np.outer(axes @ mean, axes @ mean))
        paint.append(changes @ changes.T + gains @ smooth @ gains.T)
    return np.array(light), np.array(paint)
