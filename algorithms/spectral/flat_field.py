"""Flat-field correction, from a camera's counts to reflectance. The band is the first axis."""

import numpy as np

from ..kernel import Array


def flat_field(counts: Array, dark: Array, span: Array, white_reflectance: Array) -> tuple[Array, Array]:
    """The reflectance, and where it can be known. `span` is the white reference less the `dark`, or NaN for none."""
    lit = span > 0
    return (counts - dark) * white_reflectance / np.where(lit, span, 1), np.asarray(lit.all(0))
