"""Correcting a photograph's colour from a chart. Colours are linear sRGB, with the channel first."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..classification.cross_validation import cross_validate
from ..colour.colorimetry import lab_of, mixed, srgb_to_xyz
from ..colour.difference import delta_e
from ..kernel import Array

TONES = np.exp(np.linspace(-0.4, 0.4, 17)).tolist()


def _terms(light: Array, tone: float, roots: bool) -> Array:
    """Root-polynomial terms (Finlayson et al. 2015) scale with the light, so shade keeps its hue."""
    # A colour outside sRGB has a negative channel, which keeps its sign.
    toned = np.copysign(np.abs(light) ** np.float32(tone), light)
    if not roots:
        return toned
    positive = toned.clip(0)
    return np.concatenate([toned, np.sqrt(positive * np.roll(positive, 1, 0))])


class Correction(NamedTuple):
    """The power that undoes the camera's contrast, and the matrix that mixes the channels and maybe their roots."""

    tone: float
    roots: bool
    matrix: Array

    def apply(self, light: Array) -> Array:
        """The corrected colours."""
        return mixed(self.matrix, _terms(light, self.tone, self.roots))


def errors(found: Array, true: Array) -> Array:
    """ΔE 2000 between colours."""
    return delta_e(lab_of(srgb_to_xyz(), true), lab_of(srgb_to_xyz(), found))


def _fit(seen: Array, true: Array, tone: float, roots: bool) -> Correction:
    weights = (true.mean(0) + 0.02) ** -0.67  # The eye minds an error more in a dark colour.
    matrix = np.linalg.lstsq((_terms(seen, tone, roots) * weights).T, (true * weights).T)[0].T
    return Correction(tone, roots, matrix)


def _leave_one_out_errors(seen: Array, true: Array, tone: float, roots: bool) -> Array:
    def predict(train: Array, test: Array) -> Array:
        return _fit(seen[:, train], true[:, train], tone, roots).apply(seen[:, test]).T

    return errors(cross_validate(predict, np.arange(seen.shape[1])).T, true)


def fit_correction(seen: Array, true: Array) -> tuple[Correction, Array]:
    """The correction that does best in leave-one-out cross-validation of patches (3, n), and their errors in that."""

    def cost(setting: tuple[float, bool]) -> float:
        tone, roots = setting
        return float(_leave_one_out_errors(seen, true, tone, roots).mean() * (1.1 if roots else 1))

    tone, roots = min(product(TONES, (False, True) if seen.shape[1] >= 16 else (False,)), key=cost)
    return _fit(seen, true, tone, roots), _leave_one_out_errors(seen, true, tone, roots)
