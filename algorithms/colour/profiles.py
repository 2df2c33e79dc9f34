"""ICC profiles, applied by LittleCMS. The channel is the first axis.

Colours come out as light: linear sRGB that is not clipped, so a colour outside sRGB has a value under 0 or over 1.
The intent is relative colorimetric, under which every profile's white is sRGB's.
"""

from functools import lru_cache
from itertools import product

import imagecodecs
import numpy as np

from ..kernel import Array
from .colorimetry import mixed

D50, D65 = (0.3457, 0.3585), (0.3127, 0.3290)
SRGB_PRIMARIES = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
CHANNELS = {b"GRAY": 1, b"RGB ": 3, b"CMYK": 4}
_SPACES = {1: "gray", 3: "rgb", 4: "cmyk"}
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def rgb_profile(white: tuple[float, ...], primaries: tuple[float, ...], gamma: float) -> bytes:
    """A profile from the chromaticities (x, y) of white and of red, green and blue, and the power that gives light."""
    xyy = np.c_[np.reshape(primaries, (3, 2)), np.ones(3)].ravel().tolist()
    return _undated(imagecodecs.cms_profile("rgb", whitepoint=[*white, 1], primaries=xyy, gamma=gamma))


def srgb_profile() -> bytes:
    """The profile of sRGB."""
    return _undated(imagecodecs.cms_profile("srgb"))


def adobe_rgb_profile() -> bytes:
    """The profile of Adobe RGB (1998)."""
    return rgb_profile(D65, (0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256)


def prophoto_profile() -> bytes:
    """The profile of ProPhoto RGB, which holds the colour of any paint."""
    return rgb_profile(D50, (0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001), 1.8)


def _undated(profile: bytes) -> bytes:
    """LittleCMS stamps a new profile with the time, which would make equal profiles, and so equal outputs, differ."""
    return bytes(profile[:24]) + bytes((7, 208, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0)) + bytes(profile[36:])


def channels_of(profile: bytes) -> int:
    """How many channels a profile describes, or 0 if it is not of grey, RGB or CMYK."""
    return CHANNELS.get(profile[16:20], 0)


def _transformed(values: Array, source: bytes, space: str, target: bytes, target_space: str) -> Array:
    pixels = np.ascontiguousarray(values.reshape(len(values), -1).T[None], np.float32)
    found = imagecodecs.cms_transform(
        pixels[..., 0] if space == "gray" else pixels,
        source,
        target,
        colorspace=space,
        outcolorspace=target_space,
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
    )
    return np.asarray(found).reshape(-1, 3).T.reshape(3, *values.shape[1:])


def _connected(fractions: Array, profile: bytes, space: str) -> Array:
    """Device values of 0 to 1 in a connection space, "xyz" or "lab"."""
    values = fractions * 100 if len(fractions) == 4 else fractions  # LittleCMS takes inks in percent.
    target = imagecodecs.cms_profile("xyz" if space == "xyz" else "lab4")
    return _transformed(values, profile, _SPACES[len(values)], target, space)


@lru_cache(1)
def _light_to_xyz() -> Array:
    """The matrix to XYZ under D50, in which profiles meet."""
    return _connected(np.eye(3), srgb_profile(), "xyz").astype(float)


def light_of(fractions: Array, profile: bytes) -> Array:
    """Light (3, ...) from a profile's device values of 0 to 1."""
    return mixed(np.linalg.inv(_light_to_xyz()), _connected(fractions, profile, "xyz"))


def fractions_of(light: Array, profile: bytes) -> Array:
    """An RGB profile's device values of 0 to 1 from light."""
    xyz = mixed(_light_to_xyz(), light)
    return _transformed(xyz, imagecodecs.cms_profile("xyz"), "xyz", profile, "rgb").clip(0, 1)


def _lattice(channels: int, steps: int) -> Array:
    return np.array(list(product(np.linspace(0, 1, steps), repeat=channels))).T


@lru_cache(16)
def is_usable(profile: bytes) -> bool:
    """Whether a profile is whole, and gives colours that differ."""
    channels = channels_of(profile)
    if not channels or int.from_bytes(profile[:4]) > len(profile):
        return False
    try:
        light = light_of(_lattice(channels, 3), profile)
    except (imagecodecs.CmsError, ValueError):
        return False
    return bool(np.isfinite(light).all() and 0.2 < np.ptp(light.mean(0)) < 20)


@lru_cache(16)
def is_srgb(profile: bytes) -> bool:
    """Whether a profile is one of the many that stand for sRGB or its grey: no colour is ΔE 1976 of 1 from sRGB's."""
    channels = channels_of(profile)
    if channels == 4:
        return False
    greys = np.linspace(0, 1, 64)[None].repeat(3, 0)
    rgb = greys if channels == 1 else np.c_[greys, _lattice(3, 6)]
    apart = _connected(rgb[:channels], profile, "lab") - _connected(rgb, srgb_profile(), "lab")
    return bool(np.linalg.norm(apart, axis=0).max() < 1)


@lru_cache(8)
def _curves_and_matrix(profile: bytes, white: int) -> tuple[Array, Array] | None:
    """A profile as a curve (white + 1) for each channel and a matrix to light, or None if it is not of that form."""
    channels = channels_of(profile)
    alone = np.eye(channels)[:, :, None] * np.linspace(0, 1, white + 1)
    ramps = light_of(alone, profile)
    matrix = ramps[:, :, -1]
    curves = (np.einsum("ic,icv->cv", matrix, ramps) / ((matrix**2).sum(0)[:, None] + 1e-30)).astype(np.float32)
    probe = (_lattice(channels, 6) * white).round().astype(int)
    error = matrix @ np.take_along_axis(curves, probe, 1) - light_of(probe / white, profile)
    return (curves, matrix) if np.abs(error).max() < 1e-4 else None


def light_of_stored(values: Array, white: float, profile: bytes) -> Array:
    """As `light_of`, for values of 0 to `white`. Most profiles can be tabulated, which is several times faster."""
    tabulated = values.dtype.kind == "u" and white < 2**16 and _curves_and_matrix(profile, int(white))
    if not tabulated:
        return light_of(values.astype(np.float32) / np.float32(white), profile)
    curves, matrix = tabulated
    return mixed(matrix, np.stack([curve.take(band, mode="clip") for curve, band in zip(curves, values, strict=True)]))


def light_of_lab(lab: Array, white: tuple[float, float] = D50) -> Array:
    """Light from CIE Lab under a white of this chromaticity, which is adapted by Bradford's method as in a profile."""
    middle = (lab[0] + 16) / 116
    roots = np.stack([middle + lab[1] / 500, middle, middle - lab[2] / 200])
    relative = np.where(roots > 6 / 29, roots * roots * roots, (roots - 4 / 29) * (108 / 841))
    x, y = white
    own, connecting = np.array([x / y, 1, (1 - x - y) / y]), _light_to_xyz().sum(1)
    gains = (_BRADFORD @ connecting) / (_BRADFORD @ own)
    adaptation = np.linalg.solve(_BRADFORD, gains[:, None] * _BRADFORD)
    return mixed(np.linalg.solve(_light_to_xyz(), adaptation * own), relative)
