"""The width of a crack that is so fine that blur hides its edges."""

from functools import cache

import numpy as np
from scipy.special import erf

from ..kernel import Array
from .cross_sections import REACH, sections_along
from .smoothing import tangents

_OPACITY = 0.75
"""The share of its flanks' light that a crack is taken to lack, unless its cross-section shows that it is paler."""
_BLURRED, _RESOLVED = 2.7, 3.9
"""Pixels. A valley as narrow as the first is all blur, and one as wide as the second shows its true width."""
_SPACING, _FEWEST_SECTIONS = 0.5, 12
_PRIOR, _LEAST_MISFIT = 2.0, 2e-6
"""How much an unusual opacity counts against the logarithm of a misfit, and the misfit that is as good as none."""


@cache
def _blurred_gaps() -> Array:
    """Cross-sections (shapes, places) of gaps of many widths under Gaussian blurs of many sizes. They are at most 1."""
    x = np.arange(-REACH, REACH + 1) * _SPACING
    widths, blurs = (one.reshape(-1, 1) for one in np.meshgrid(np.arange(0.5, 5, 0.05), np.arange(0.4, 1.6, 0.02)))
    return np.asarray(erf((x + widths / 2) / blurs / 2**0.5) - erf((x - widths / 2) / blurs / 2**0.5)) / 2


def _opacity(grey: Array, xy: Array) -> float:
    """By the blurred gap that best fits the mean cross-section at some middles. A pale, wide one has steeper sides."""
    section = sections_along(grey, xy, tangents(xy) * _SPACING).mean(0)
    section, gaps = (section + section[::-1]) / 2, _blurred_gaps()
    shapes, own = gaps - gaps.mean(1, keepdims=True), section - section.mean()
    depths = -(shapes @ own) / (shapes**2).sum(1)
    opacities = (depths / (section.mean() + depths * gaps.mean(1)).clip(1e-6)).clip(0.01)
    misfits = ((own + depths[:, None] * shapes) ** 2).mean(1) / max(np.ptp(section), 1e-6) ** 2
    best = np.argmin(np.log(misfits + _LEAST_MISFIT) + _PRIOR * np.log(opacities / _OPACITY) ** 2)
    return min(float(opacities[best]), _OPACITY)


def true_widths(grey: Array, middles: Array, seen: Array, depths: Array, floors: Array) -> Array:
    """From the widths that are `seen` at half depth, which may be NaN, at the `middles` (points, 2) of a crack.

    Blur widens a hairline and makes it paler, but leaves the product of the two as it was.
    """
    is_fine = seen < _RESOLVED
    opacity = _opacity(grey, middles[is_fine]) if is_fine.sum() >= _FEWEST_SECTIONS else _OPACITY
    by_darkness = seen * depths / np.maximum(opacity * (depths + floors), depths).clip(1e-6)
    return np.asarray(np.maximum(by_darkness, np.interp(seen, (_BLURRED, _RESOLVED), (0, 1)) * seen))
