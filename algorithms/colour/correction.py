"""Correcting a photograph's colour from a chart. Colours are linear sRGB, with the channel first."""

import numpy as np

from ..kernel import Array
from .colorimetry import lab_of, mixed, srgb_to_xyz
from .difference import delta_e


def _terms(light: Array, roots: bool) -> Array:
    """Root-polynomial terms (Finlayson et al. 2015) scale with the light, so shade keeps its hue."""
    if not roots:
        return light
    positive = light.clip(0)
    return np.concatenate([light, np.sqrt(positive * np.roll(positive, 1, 0))])


def _toned(light: Array, tone: float) -> Array:
    """A colour outside sRGB has a negative channel, which keeps its sign."""
    return np.copysign(np.abs(light) ** np.float32(tone), light)


def corrected(light: Array, matrix: Array, tone: float) -> Array:
    """Undo the camera's contrast, a power of `tone`, and mix the channels."""
    return mixed(matrix, _terms(_toned(light, tone), matrix.shape[1] > 3))


def errors(found: Array, true: Array) -> Array:
    """ΔE 2000 between colours."""
    return delta_e(lab_of(srgb_to_xyz(), true), lab_of(srgb_to_xyz(), found))


def _fit(seen: Array, true: Array, tone: float, roots: bool) -> Array:
    weights = (true.mean(0) + 0.02) ** -0.67  # The eye minds an error more in a dark colour.
    return np.linalg.lstsq((_terms(_toned(seen, tone), roots) * weights).T, (true * weights).T)[0].T


def _left_out(seen: Array, true: Array, tone: float, roots: bool) -> Array:
    found = [
        corrected(seen[:, [i]], _fit(np.delete(seen, i, 1), np.delete(true, i, 1), tone, roots), tone)
        for i in range(seen.shape[1])
    ]
    return errors(np.concatenate(found, 1), true)


def fit_correction(seen: Array, true: Array) -> tuple[Array, float, Array]:
    """The matrix and tone that do best on patches left out one at a time, and those patches' errors."""
    choices = [
        (float(tone), roots)
        for tone in np.exp(np.linspace(-0.4, 0.4, 17))
        for roots in (False, True)[: 1 + (seen.shape[1] >= 16)]
    ]
    tone, roots = min(choices, key=lambda choice: _left_out(seen, true, *choice).mean() * (1.1 if choice[1] else 1))
    return _fit(seen, true, tone, roots), tone, _left_out(seen, true, tone, roots)
