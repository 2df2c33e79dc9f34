"""Ridge strength: how well each pixel, in each orientation, looks like the middle of a line.

A line is darker than *both* its flanks, which the edge of a colour field is not. That contrast is divided by the local
grain, so that a faint line on a clean face counts for as much as a bold one on worn plaster.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from ..kernel import Array, fast_kernel, kernel

ORIENTATIONS = 12
LOST = 253
"""In place of a strength: paint has flaked off here, so that nothing speaks for or against a line."""
STRONGEST = 250
CELL = 16
"""Side of the squares in which the grain is measured."""
_MARGIN = 6
_PAD = 20
_PARTS = 32
"""Contrasts are kept as whole numbers, in these parts of the grain."""
_CEILING = np.float32(32000)
_HALF_WAY = 8.0
"""The contrast, in grains, that takes half of a byte's range."""
GRAINS = np.array([_HALF_WAY * byte / max(STRONGEST - byte, 1) * (byte <= STRONGEST) for byte in range(256)])
"""The contrast, as a multiple of the grain, that each byte of `ridge_strength` stands for. It is 0 for a code."""
_LEAST_GRAIN = 0.005
"""About one grey level. A smooth or denoised picture would otherwise have lines in its rounding."""
_FLAKE, _LIGHTEST_GRAIN, _LIGHTEST_FLANK = 0.12, 0.04, 0.004
"""In logarithms above the local median."""
_QUIET = 0.015
"""The grain of plain paint."""


class Difference(NamedTuple):
    """The mean at some distances across a line, less the mean at others. A distance may count twice."""

    lighter: tuple[float, ...]
    darker: tuple[float, ...]

    def mirrored(self) -> "Difference":
        """The same on the line's other side."""
        return Difference(tuple(-far for far in self.lighter), tuple(-far for far in self.darker))


Profile = tuple[Difference, Difference]
"""A cross-section, as two differences that must both be positive."""


def _valley(flank: tuple[float, ...], middle: tuple[float, ...]) -> Profile:
    side = Difference(flank, middle)
    return side, side.mirrored()


def _relief(near: tuple[float, ...], far: tuple[float, ...]) -> tuple[Profile, Profile]:
    lit, shaded = Difference(near, far), Difference(far, near).mirrored()
    return (lit, shaded), (lit.mirrored(), shaded.mirrored())


def _step(near: tuple[float, ...], far: tuple[float, ...]) -> tuple[Profile, Profile]:
    steep, lasting = (Difference(side, tuple(-distance for distance in side)) for side in (near, far))
    return (steep, lasting), (steep.mirrored(), lasting.mirrored())


VALLEY, RELIEF, BORDER = range(3)
"""Kinds of cross-section: a dark line; a raised one, with a lit side and a shaded one; the border of a colour field."""
_PROFILES = {
    VALLEY: (
        _valley((2, 3), (0,)),
        _valley((3.5, 4.5), (-1, 0, 1)),
        _valley((5.5, 6.5, 7.5), (-2, -1, 0, 0, 1, 2)),
        _valley((8, 9.5, 11), (-3, -1.5, -1.5, 0, 0, 0, 1.5, 1.5, 3)),
    ),
    RELIEF: (*_relief((1, 1.5), (4, 5)), *_relief((1.5, 2.5, 3.5), (7, 8, 9))),
    BORDER: _step((1.5, 2.5), (6, 8, 10)),
}
"""The valleys suit lines of about 2, 4, 6 and 9 pixels, and the reliefs of 4 and 8."""


class _Taps(NamedTuple):
    """A sparse filter, by its offsets in a flattened image."""

    offsets: Array
    weights: Array


def _flattened(kernel_2d: Array, stride: int) -> _Taps:
    """Filled up with taps of no weight to a multiple of four."""
    rows, columns = np.nonzero(kernel_2d)
    middle, spare = len(kernel_2d) // 2, [0] * (-len(rows) % 4)
    offsets = (rows - middle) * stride + columns - middle
    return _Taps(np.array([*offsets, *spare]), np.array([*kernel_2d[rows, columns], *spare], np.float32))


@cache
def _along(orientation: int) -> Array:
    """A Gaussian line, as a square kernel."""
    angle = orientation * np.pi / ORIENTATIONS
    y, x = np.mgrid[-_MARGIN : _MARGIN + 1, -_MARGIN : _MARGIN + 1]
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    weights = np.exp(-0.5 * (along / 2.3) ** 2) * (1 - np.abs(across)).clip(0)
    weights[weights < 0.1] = 0
    return np.asarray(weights / weights.sum())


@cache
def _across(orientation: int, difference: Difference) -> Array:
    """A difference, as a square kernel."""
    angle, reach = orientation * np.pi / ORIENTATIONS, _PAD - _MARGIN
    weights = np.zeros((2 * reach + 1, 2 * reach + 1))
    for distances, sign in ((difference.lighter, 1), (difference.darker, -1)):
        for far in distances:
            weights[reach + round(far * np.cos(angle)), reach - round(far * np.sin(angle))] += sign / len(distances)
    return weights


@fast_kernel
def _filter_row(flat: Array, start: int, taps: _Taps, row: Array) -> None:
    """Four taps at a time, which spares most of the writing."""
    at, weights = taps
    row[:] = 0
    for i in range(0, len(at), 4):
        a, b = flat[start + at[i] :], flat[start + at[i + 1] :]
        c, d = flat[start + at[i + 2] :], flat[start + at[i + 3] :]
        of_a, of_b, of_c, of_d = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for x in range(len(row)):
            row[x] += of_a * a[x] + of_b * b[x] + of_c * c[x] + of_d * d[x]


@fast_kernel
def _smooth(padded: Array, taps: _Taps, smoothed: Array) -> None:
    height, width = padded.shape
    for y in range(_MARGIN, height - _MARGIN):
        _filter_row(padded.ravel(), y * width + _MARGIN, taps, smoothed[y, _MARGIN : width - _MARGIN])


@fast_kernel
def _add_roughness(smoothed: Array, taps: _Taps, cells: Array) -> None:
    """The mean square root of a filter's size in each cell, on every fourth row. A few lines hardly raise it."""
    stride = smoothed.shape[1]
    row = np.empty(stride - 2 * _PAD, np.float32)
    for y in range(1, smoothed.shape[0] - 2 * _PAD, 4):
        _filter_row(smoothed.ravel(), (y + _PAD) * stride + _PAD, taps, row)
        for x in range(len(row)):
            row[x] = np.sqrt(abs(row[x]))
        for cell in range(cells.shape[1]):
            cells[y // CELL, cell] += row[cell * CELL : (cell + 1) * CELL].sum() * 4 / CELL**2


@fast_kernel
def _raise_to_contrast(smoothed: Array, one: _Taps, other: _Taps, gain: Array, contrast: Array) -> None:
    height, width = contrast.shape
    stride = smoothed.shape[1]
    first, second = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(height):
        _filter_row(smoothed.ravel(), (y + _PAD) * stride + _PAD, one, first)
        _filter_row(smoothed.ravel(), (y + _PAD) * stride + _PAD, other, second)
        gains, row = gain[y // 4], contrast[y]
        for x in range(width):
            row[x] = max(row[x], np.int16(min(max(min(first[x], second[x]) * gains[x], np.float32(0)), _CEILING)))


@kernel
def _sharpen(contrast: Array, lost: Array, strength: Array) -> None:
    """Hold back what is beside a line or askew to it, and what is as strong crosswise, as a speck is."""
    _, height, width = contrast.shape
    half_way, weak = np.float32(_HALF_WAY * _PARTS), np.float32(2 * _PARTS)
    for k in range(ORIENTATIONS):
        angle = k * np.pi / ORIENTATIONS
        step = round(1.5 * np.cos(angle)) * width - round(1.5 * np.sin(angle))
        start, end = abs(step), height * width - abs(step)
        plane = contrast[k].ravel()
        own, left, right = plane[start:end], plane[start - step :], plane[start + step :]
        before = contrast[(k - 2) % ORIENTATIONS].ravel()[start:]
        after = contrast[(k + 2) % ORIENTATIONS].ravel()[start:]
        crosswise = contrast[(k + ORIENTATIONS // 2) % ORIENTATIONS].ravel()[start:]
        flaked, out = lost.ravel()[start:], strength[k].ravel()[start:]
        for i in range(len(own)):
            beside = np.float32(max(left[i], right[i], own[i]))
            askew = np.float32(max(before[i], after[i], own[i]))
            value = np.float32(3) * np.float32(own[i]) - beside - askew - np.float32(0.8) * np.float32(crosswise[i])
            value = max(value, np.float32(0))
            byte = np.uint8(np.float32(STRONGEST) * value / (value + half_way) + np.float32(0.5))
            out[i] = np.uint8(LOST) if flaked[i] & (value < weak) else byte


def enlarged(small: Array, shape: tuple[int, ...]) -> Array:
    """Bilinearly, to this shape."""
    return np.asarray(Image.fromarray(small.astype(np.float32)).resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def _ground(brightness: Array) -> Array:
    """The median within about 14 pixels, from a sparse sample."""
    every_other = np.indices((7, 7)).sum(0) % 2 == 0
    return enlarged(ndimage.median_filter(brightness[2::4, 2::4], footprint=every_other), brightness.shape)


def widened(mask: Array, by: int = 1) -> Array:
    """By so many pixels all round, in place."""
    for view in (mask, mask.T) * by:
        view[1:] |= view[:-1]
        view[:-1] |= view[1:]
    return mask


def filled(values: Array, valid: Array) -> Array:
    """Values (..., rows, columns), with the nearest valid one in place of each that is not."""
    if valid.all() or not valid.any():
        return values
    rows, columns = ndimage.distance_transform_edt(~valid, return_distances=False, return_indices=True)
    return np.asarray(values[..., rows, columns])


def _grain(brightness: Array, valid: Array, profiles: tuple[Profile, ...]) -> Array:
    """Each profile's usual response (profiles, cells down, cells across), leaving out the liveliest orientations."""
    padded = np.pad(brightness, _PAD, "edge")
    stride, smoothed = padded.shape[1], np.zeros_like(padded)
    cells = valid.shape[0] // CELL, valid.shape[1] // CELL
    orientations = range(0, ORIENTATIONS, 2)
    roughness = np.zeros((len(profiles), len(orientations), *cells), np.float32)
    for turn, k in enumerate(orientations):
        _smooth(padded, _flattened(_along(k), stride), smoothed)
        for own, (one, other) in zip(roughness, profiles, strict=True):
            _add_roughness(smoothed, _flattened((_across(k, one) + _across(k, other)) / 2, stride), own[turn])
    grain = 1.2 * np.sort(roughness, 1)[:, :4].mean(1) ** 2
    grain = filled(grain, valid.reshape(cells[0], CELL, cells[1], CELL).mean((1, 3)) > 0.7)
    return np.asarray(ndimage.uniform_filter(ndimage.median_filter(grain, (1, 5, 5)), (1, 3, 3)))


def _without_flakes(brightness: Array, valid: Array) -> tuple[Array, Array, Array]:
    """A brightness with nothing much lighter than its ground, its grain for valleys, and where its flakes were.

    The paint between two pale flakes would otherwise pass for a line. In busy ornament there is no one ground, and
    what is light is no flake.
    """
    ground = _ground(brightness)
    grain = _grain(np.minimum(brightness, ground + _LIGHTEST_GRAIN), valid, _PROFILES[VALLEY])
    allowance = enlarged(_LIGHTEST_FLANK + 2 * (grain[1] - _QUIET).clip(0), brightness.shape)
    lost = widened((brightness - ground > _FLAKE) & (allowance < _LIGHTEST_FLANK + _QUIET * 1.2))
    return np.minimum(brightness, ground + allowance), grain, lost & valid


def _contrast(brightness: Array, grain: Array, profiles: tuple[Profile, ...], shape: tuple[int, ...]) -> Array:
    """The best profile's contrast (orientations, rows, columns), in parts of the grain."""
    every_fourth_row = brightness.shape[0] // 4, brightness.shape[1]
    gains = [enlarged(_PARTS / np.hypot(own, _LEAST_GRAIN), every_fourth_row) for own in grain]
    padded = np.pad(brightness, _PAD, "edge")
    stride, smoothed = padded.shape[1], np.zeros_like(padded)
    contrast = np.zeros((ORIENTATIONS, *shape), np.int16)
    for k in range(ORIENTATIONS):
        _smooth(padded, _flattened(_along(k), stride), smoothed)
        for (one, other), gain in zip(profiles, gains, strict=True):
            taps = _flattened(_across(k, one), stride), _flattened(_across(k, other), stride)
            _raise_to_contrast(smoothed, *taps, gain, contrast[k])
    return contrast


def ridge_strength(brightness: Array, valid: Array, section: int = VALLEY) -> Array:
    """Bytes (orientations, rows, columns) for the logarithm of an image whose lines are dark. See `GRAINS`.

    Orientation k runs at k / `ORIENTATIONS` of a half turn from x towards y. Where it is not `valid` the image must
    be `filled`, and the strength is 0.
    """
    height, width = valid.shape
    to_whole_cells = (0, -height % CELL), (0, -width % CELL)
    brightness = ndimage.gaussian_filter(np.pad(brightness, to_whole_cells, "edge"), 0.6, radius=1)
    if section == VALLEY:
        brightness, grain, lost = _without_flakes(brightness, np.pad(valid, to_whole_cells))
    else:
        grain, lost = _grain(brightness, np.pad(valid, to_whole_cells), _PROFILES[section]), np.zeros_like(valid)
    strength = np.zeros((ORIENTATIONS, height, width), np.uint8)
    _sharpen(_contrast(brightness, grain, _PROFILES[section], valid.shape), lost[:height, :width].copy(), strength)
    strength *= valid
    return strength


def valley_depth(brightness: Array, size: int) -> Array:
    """How much darker than both its flanks each pixel is (orientations, rows, columns), in thousandths.

    `size` chooses one of the four valleys, from the narrowest. The sides of the image are multiples of four.
    """
    grain = np.full((1, 1, 1), _PARTS / 1000)
    return _contrast(brightness, grain, _PROFILES[VALLEY][size : size + 1], brightness.shape)
