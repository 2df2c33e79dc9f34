"""The middle and the width of a line, from where its cross-sections are half as deep."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, inline, kernel
from .ridges import RELIEF, VALLEY
from .smoothing import smoothed, tangents

REACH = 13
_BLUR = 1.8
"""The width at half depth, in pixels, that a hairline has in a sharp photograph."""


def unenlarged(widths: Array, factor: float) -> Array:
    """Widths that were measured in a picture enlarged by a `factor`, which enlarged its blur too."""
    return np.asarray(np.cbrt(np.maximum(widths**3 + _BLUR**3 * (1 - factor**3), factor**3)))


class Middle(NamedTuple):
    """Of a line, with a row for each point."""

    xy: Array
    widths: Array
    solid: Array
    """Where there is a line, and not the fringe of a bolder one, nor the gap after a speck."""
    wander: Array
    """How far the line strays from a smooth curve: little for a brush, and much for a crack."""
    unevenness: Array
    """How its cross-section changes: about 0 along a brush line, and 1 along a row of specks."""


@inline
def _bilinear(image: Array, x: float, y: float) -> float:
    height, width = image.shape
    x, y = min(max(x - 0.5, 0.0), width - 1.0), min(max(y - 0.5, 0.0), height - 1.0)
    left, top = int(x), int(y)
    right, bottom = min(left + 1, width - 1), min(top + 1, height - 1)
    upper = image[top, left] + (x - left) * (image[top, right] - image[top, left])
    lower = image[bottom, left] + (x - left) * (image[bottom, right] - image[bottom, left])
    return float(upper + (y - top) * (lower - upper))


@kernel
def sections_along(image: Array, xy: Array, along: Array) -> Array:
    """(points, 2 `REACH` + 1), each averaged with its neighbours."""
    single = np.empty((len(xy), 2 * REACH + 1))
    for i in range(len(xy)):
        for far in range(-REACH, REACH + 1):
            single[i, far + REACH] = _bilinear(image, xy[i, 0] - far * along[i, 1], xy[i, 1] + far * along[i, 0])
    sections = np.empty_like(single)
    for i in range(len(xy)):
        for j in range(single.shape[1]):
            sections[i, j] = (single[max(i - 1, 0), j] + 2 * single[i, j] + single[min(i + 1, len(xy) - 1), j]) / 4
    return sections


@kernel
def _shoulder(side: Array, least: float) -> float:
    """How far one side of a valley rises before it levels off, having risen by `least`."""
    steepest = 0.0
    for i in range(1, len(side)):
        slope = side[i] - side[i - 1]
        steepest = max(steepest, slope)
        if slope < 0.2 * steepest and side[i - 1] - side[0] > least:
            return float(max(side[i], side[i - 1]) - side[0])
    return float(side.max() - side[0])


@kernel
def _crossing(side: Array, rise: float) -> float:
    """How far out one side of a valley has risen by so much."""
    for i in range(1, len(side)):
        if side[i] - side[0] >= rise:
            return float(i - (side[i] - side[0] - rise) / (side[i] - side[i - 1]))
    return float(len(side))


@kernel
def _at_half_depth(section: Array) -> tuple[float, float, float]:
    """The offset of a valley's middle, its width as it is seen, and its depth, which is 0 if there is no valley."""
    lowest = REACH - 2 + int(np.argmin(section[REACH - 2 : REACH + 3]))
    left, right = section[lowest::-1], section[lowest:]
    deepest = min(left.max(), right.max()) - section[lowest]
    is_slope = min(left[1:3].min(), right[1:3].min()) < section[lowest] - 0.1 * deepest
    if deepest <= 1e-4 or is_slope:
        return 0.0, 0.0, 0.0
    left_rise, right_rise = _shoulder(left, 0.3 * deepest), _shoulder(right, 0.3 * deepest)
    depth = min(left_rise, right_rise)
    # A much higher side is a flake, or another colour some way off.
    to_left = _crossing(left, min(left_rise, 1.5 * depth) / 2)
    to_right = _crossing(right, min(right_rise, 1.5 * depth) / 2)
    return lowest - REACH + (to_right - to_left) / 2, to_left + to_right, depth


@kernel
def _valley(section: Array) -> tuple[float, float, float]:
    """As `_at_half_depth`, with the blur taken from the width."""
    offset, width, depth = _at_half_depth(section)
    return offset, max(width**3 - _BLUR**3, 1.0) ** (1 / 3) if depth else 0.0, depth


@kernel
def valleys(image: Array, xy: Array, steps: Array) -> Array:
    """Rows of offset, width at half depth, depth and floor, across a path, sampled `steps` pixels apart."""
    sections = sections_along(image, xy, tangents(xy) * steps.reshape(-1, 1))
    measured = np.empty((len(xy), 4))
    for i in range(len(xy)):
        offset, width, depth = _at_half_depth(sections[i])
        measured[i] = offset * steps[i], width * steps[i], depth, sections[i, REACH - 2 : REACH + 3].min()
    return measured


@kernel
def _relief(section: Array) -> tuple[float, float, float]:
    """As `_valley`, for a raised line, whose crest lies between its highlight and its shadow."""
    near = section[REACH - 5 : REACH + 6]
    light, dark = np.argmax(near), np.argmin(near)
    return (light + dark) / 2 - 5, 1.7 * abs(light - dark), near[light] - near[dark]


@kernel
def _border(section: Array) -> tuple[float, float, float]:
    """As `_valley`, for a border, which lies where the section is steepest."""
    slopes = (section[REACH - 2 : REACH + 5] - section[REACH - 4 : REACH + 3]) ** 4
    return (slopes * np.arange(-3, 4)).sum() / (slopes.sum() + 1e-30), 3.0, slopes.max()


@kernel
def _measured(values: Array, section: int) -> tuple[float, float, float]:
    if section == VALLEY:
        return _valley(values)
    return _relief(values) if section == RELIEF else _border(values)


@kernel
def _unevenness(sections: Array, width: float) -> Array:
    """The squared difference between sections three steps apart, as a share of their variance."""
    reach = min(int(width) + 3, REACH)
    near = sections[:, REACH - reach : REACH + reach + 1].copy()
    for section in near:
        section -= section.mean()
    unevenness = np.empty(len(near))
    for i in range(len(near)):
        later = min(max(i + 2, 3), len(near) - 1)
        earlier = max(later - 3, 0)
        difference = total = 1e-12
        for j in range(near.shape[1]):
            difference += (near[earlier, j] - near[later, j]) ** 2
            total += near[earlier, j] ** 2 + near[later, j] ** 2
        unevenness[i] = difference / total
    return unevenness


@kernel
def _strays(xy: Array, curve: Array) -> Array:
    """How far each point lies to the side of a curve through them."""
    along, strays = tangents(curve), np.empty(len(xy))
    for i in range(len(xy)):
        strays[i] = abs((xy[i, 0] - curve[i, 0]) * along[i, 1] - (xy[i, 1] - curve[i, 1]) * along[i, 0])
    return strays


@kernel
def _fitted(xy: Array, weights: Array, width: float, smoothness: float) -> tuple[Array, Array]:
    """A curve through the middles of a line, the smoother the more they scatter, and their wander."""
    scatter = np.median(_strays(xy, smoothed(xy, weights, 1.0)))
    stiffness = smoothness * min(max((scatter / 0.08) ** 2, 0.1), max(width / 3, 1) ** 3)
    strays = _strays(xy, smoothed(xy, weights, stiffness))
    wander = _strays(xy, smoothed(xy, weights, 30.0))
    for i in range(len(xy)):
        # Where the curve has left the line, as at a tight bend, the points pull harder.
        weights[i] *= 1 + min(strays[i] / max(width / 3, 0.7), 2.0) ** 4
    return smoothed(xy, weights, stiffness), wander


@kernel
def centred(image: Array, xy: Array, seen: Array, section: int, smoothness: float) -> Middle:
    """A rough path (points, 2), moved to the middle of its line and smoothed.

    Only points where the line is `seen` count, and not those at which it is far wider than usual, as at a crossing.
    """
    count = len(xy)
    xy = smoothed(xy, np.ones(count), min(smoothness, 1.0))
    along = tangents(xy)
    sections = sections_along(image, xy, along)
    offsets, widths, depths, solid = np.empty(count), np.empty(count), np.empty(count), np.empty(count, np.bool_)
    for i in range(count):
        offsets[i], widths[i], depths[i] = _measured(sections[i], section)
    for i in range(count):
        solid[i] = depths[i] > 0.4 * depths[max(i - 3, 0) : i + 4].max()
    measured = widths[seen & solid]
    usual, weights = np.median(measured) if len(measured) else 1.0, np.ones(count)
    for i in range(count):
        if seen[i] and solid[i] and widths[i] < 1.6 * usual + 0.5 and abs(offsets[i]) < 1.5 + usual / 3:
            xy[i, 0] -= offsets[i] * along[i, 1]
            xy[i, 1] += offsets[i] * along[i, 0]
        else:
            widths[i], weights[i] = usual, 0.1
    curve, wander = _fitted(xy, weights, usual, smoothness)
    return Middle(curve, widths, solid, wander, _unevenness(sections, usual))
