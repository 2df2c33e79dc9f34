"""From reflectance or sRGB to CIE XYZ and Lab. The channel is the first axis."""

import warnings
from itertools import pairwise
from types import ModuleType

import numpy as np
import scipy

from ..kernel import Array, kernel
from .daylight import D65_2, SEEN

OBSERVERS = {"2": "CIE 1931 2 Degree Standard Observer", "10": "CIE 1964 10 Degree Standard Observer"}
VISIBLE, WIDEST_GAP = (420, 680), 70
"""Bands must span this range, in nanometres, with no wider gap. The eye's response beyond it is under 2%."""
_SPRAGUE_ENDS = np.array([(884, -1960, 3033, -2648, 1080, -180), (508, -540, 488, -367, 144, -24)]) / 209
"""From the first six values, the two that are supposed before them."""
_SPRAGUE_POWERS = (
    np.array(
        [
            (0, 0, 24, 0, 0, 0),
            (2, -16, 0, 16, -2, 0),
            (-1, 16, -30, 16, -1, 0),
            (-9, 39, -70, 66, -33, 7),
            (13, -64, 126, -124, 61, -12),
            (-5, 25, -50, 50, -25, 5),
        ]
    )
    / 24
)
"""From six values, the coefficients of the polynomial between the third and the fourth."""


def science() -> ModuleType:
    """colour-science, which takes a second to import and warns of the optional packages that it lacks."""
    with warnings.catch_warnings(action="ignore"), np.printoptions():
        import colour

    return colour


def missing_ranges(wavelengths: Array) -> list[tuple[float, float]]:
    """The parts of the visible range that sorted wavelengths leave out."""
    (low, high), first, last = VISIBLE, wavelengths[0], wavelengths[-1]
    gaps = [(a, b) for a, b in pairwise(wavelengths) if b - a > WIDEST_GAP]
    return [(max(a, low), min(b, high)) for a, b in [(0, first), *gaps, (last, np.inf)] if a < high and b > low]


def resampling(source: Array, target: Array) -> Array:
    """The matrix (target, source) of linear interpolation between wavelengths, level beyond the ends."""
    places = np.interp(target, source, np.arange(len(source)))
    return (1 - np.abs(places[:, None] - np.arange(len(source)))).clip(0)


def _sprague(source: Array, target: Array) -> Array:
    """As `resampling`, by Sprague's quintic, for at least six evenly spaced wavelengths and targets between them."""
    count = len(source)
    padded = np.eye(count + 4, count, -2)
    padded[:2, :6], padded[-2:, -6:] = _SPRAGUE_ENDS, _SPRAGUE_ENDS[::-1, ::-1]
    steps, shares = np.divmod(np.interp(target, source, np.arange(count)).clip(max=count - 1 - 1e-12), 1)
    weights = np.vander(shares, 6, increasing=True) @ _SPRAGUE_POWERS
    return np.asarray(np.einsum("tk,tks->ts", weights, padded[steps.astype(int)[:, None] + np.arange(6)]))


def _lit_eye(illuminant: str, observer: str) -> Array:
    """(wavelengths, 3): the colour-matching functions times the light, at each nanometre of `SEEN`."""
    if (illuminant.upper(), observer) == ("D65", "2"):
        return D65_2
    colour = science()
    shape = colour.SpectralShape(SEEN[0], SEEN[-1], 1)
    with warnings.catch_warnings(action="ignore"):
        eye = colour.MSDS_CMFS[OBSERVERS[observer]].copy().align(shape).values
        return eye * colour.SDS_ILLUMINANTS[illuminant.upper()].copy().align(shape).values[:, None]


def xyz_weights(wavelengths: Array, illuminant: str = "D65", observer: str = "2") -> Array:
    """The matrix (3, bands) from reflectance to XYZ, with Y = 1 for white."""
    eye, steps, between = _lit_eye(illuminant, observer), np.diff(wavelengths), resampling(wavelengths, SEEN)
    if np.median(steps) > 4 and len(wavelengths) >= 6 and steps.max() < 2 * steps.min():  # As CIE 167 advises.
        inside = (wavelengths[0] < SEEN) & (wavelengths[-1] > SEEN)
        if np.ptp(steps) < 1e-6:
            between[inside] = _sprague(wavelengths, SEEN[inside])
        else:
            between[inside] = scipy.interpolate.CubicSpline(wavelengths, np.eye(len(wavelengths)))(SEEN[inside])
    return eye.T @ between / eye[:, 1].sum()


def srgb_to_xyz() -> Array:
    """The matrix from linear sRGB (IEC 61966-2-1)."""
    return np.array([(0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505)])


def linear(srgb: Array) -> Array:
    """Light from sRGB values of 0 to 1."""
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb.clip(0) + 0.055) / 1.055) ** 2.4)


def encoded(light: Array) -> Array:
    """sRGB values of 0 to 1 from light."""
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light.clip(0) ** (1 / 2.4) - 0.055).clip(0, 1)


def averaging(source: Array, target: Array) -> Array:
    """As `resampling`, but a spectrometer's fine, noisy channels are averaged over up to 6 nm."""
    width = min(np.median(np.diff(target)), 6) if len(target) > 1 else 6
    near = np.abs(target[:, None] - source) <= width / 2
    counts = near.sum(1, keepdims=True)
    return np.where(counts >= 4, near / np.maximum(counts, 1), resampling(source, target))


def colours_of(wavelengths: Array, spectra: Array) -> tuple[Array, Array] | None:
    """Lab and sRGB of 0 to 1, both (3, n), of `spectra` (bands, n); or None if they do not cover the visible."""
    if missing_ranges(wavelengths):
        return None
    weights = xyz_weights(wavelengths)
    return lab_of(weights, spectra), encoded(np.linalg.solve(srgb_to_xyz(), weights) @ spectra)


def mixed(matrix: Array, bands: Array) -> Array:
    """A matrix applied to every pixel's bands."""
    return (matrix.astype(np.float32) @ bands.reshape(len(bands), -1)).reshape(len(matrix), *bands.shape[1:])


@kernel
def _lab(relative: Array, roots: Array) -> Array:
    lab = np.empty_like(relative)
    for i in range(relative.shape[1]):
        x = roots[0, i] if relative[0, i] > 216 / 24389 else relative[0, i] * (841 / 108) + 4 / 29
        y = roots[1, i] if relative[1, i] > 216 / 24389 else relative[1, i] * (841 / 108) + 4 / 29
        z = roots[2, i] if relative[2, i] > 216 / 24389 else relative[2, i] * (841 / 108) + 4 / 29
        lab[0, i], lab[1, i], lab[2, i] = 116 * y - 16, 500 * (x - y), 200 * (y - z)
    return lab


def lab_of(weights: Array, bands: Array) -> Array:
    """Lab from bands that `weights` turn into XYZ, and that are all 1 for white."""
    relative = mixed(weights / weights.sum(1, keepdims=True), np.asarray(bands, np.float32)).reshape(3, -1)
    return _lab(relative, np.cbrt(relative)).reshape(3, *bands.shape[1:])
