"""How much each pixel looks like the middle of a crack, from a hairline to about 40 pixels wide.

A crack is darker than both its flanks, by more than is usual around it and in its direction. The second holds back
the joints of a wall and the grain of wood, which run side by side.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from ..kernel import Array, kernel
from .ridges import ORIENTATIONS, enlarged, valley_depth

_SCALES = ((1, 0, 2), (1, 1, 4), (2, 1, 8), (4, 1, 16), (8, 1, 28))
"""A reduction, one of the valleys of `valley_depth`, and the width in pixels that they suit."""
_WHOLE = 32
"""Images are padded to a multiple of this, so that every scale has whole cells."""
_FLARE = 32
"""Grey levels that are added before the logarithm, since the darkest are mostly noise."""
_GRAIN_SIDE, _PATTERN_SIDE, _GROUND_SIDE = 64, 160, 97
_LEAST_GRAIN, _ROUNDING = 0.01, 0.004
"""Depths that are added to the usual one: for the score, which wants a dark line, and for the clarity."""


class Evidence(NamedTuple):
    """Maps (rows, columns) of a picture."""

    score: Array
    """Above 0 where a crack is likelier than not."""
    clarity: Array
    """The depth of the valley, as a multiple of the usual depth around it."""
    crest: Array
    """The sum of the depths at all scales, which peaks along a crack's middle."""
    width: Array
    """Roughly, in pixels."""


@kernel
def _deepest(depths: Array, cell: int) -> tuple[Array, Array, Array, Array]:
    """The greatest depth, its orientation and the depth at right angles to it; and each one's means in cells."""
    _, height, width = depths.shape
    best, turns = np.zeros((height, width), np.int16), np.zeros((height, width), np.uint8)
    crosswise = np.empty((height, width), np.int16)
    cells = np.zeros((ORIENTATIONS, height // cell, width // cell), np.float32)
    columns = np.zeros((ORIENTATIONS, width), np.int32)
    for y in range(height):
        for k in range(ORIENTATIONS):
            row, most, turn, sums, own = depths[k, y], best[y], turns[y], columns[k], np.uint8(k)
            for x in range(width):
                # The orientations rise, so the maximum is the last that was deeper. This needs no branch.
                turn[x] = max(turn[x], own * (row[x] > most[x]))
                most[x] = max(most[x], row[x])
                sums[x] += row[x]
            if y % cell == cell - 1:
                for x in range(width // cell):
                    for i in range(cell):
                        cells[k, y // cell, x] += sums[x * cell + i]
                sums[:] = 0
        for x in range(width):
            crosswise[y, x] = depths[(turns[y, x] + ORIENTATIONS // 2) % ORIENTATIONS, y, x]
    return best, turns, crosswise, cells / np.float32(cell**2)


def _logarithm(grey: Array) -> Array:
    """Padded, so that every scale has whole cells."""
    padded = np.pad(grey.astype(np.float32), [(0, -side % _WHOLE) for side in grey.shape], "edge")
    darkest, middle = np.quantile(grey[::2, ::2], (0.001, 0.5)).tolist()
    # Haze or a light exposure lifts the black that a crack would have.
    return np.asarray(np.log((padded - min(darkest, middle / 2)).clip(0) + _FLARE))


def _depths(logarithm: Array, reduction: int, size: int) -> Array:
    small = ndimage.gaussian_filter(np.asarray(Image.fromarray(logarithm).reduce(reduction)), 0.6, radius=1)
    return valley_depth(small, size)


def valley_maps(grey: Array) -> tuple[Array, Array]:
    """The depth of the valleys at each scale (scales, rows, columns), and the widths that those suit."""
    logarithm, maps = _logarithm(grey), []
    for reduction, size, _ in _SCALES:
        depth = _depths(logarithm, reduction, size).max(0) * np.float32(1e-3 * reduction**-0.1)
        maps.append(enlarged(depth, logarithm.shape) if reduction > 1 else depth)
    return np.stack(maps)[:, : grey.shape[0], : grey.shape[1]], np.array([scale[2] for scale in _SCALES])


def _at_scale(logarithm: Array, reduction: int, size: int) -> list[Array]:
    """The valleys' depth; that less half of what a pit has too; the usual depth, in any and in its direction."""
    cell = max(8 // reduction, 1)
    depth, turns, crosswise, cells = _deepest(_depths(logarithm, reduction, size), cell)
    depth, crosswise = (one * np.float32(1e-3) for one in (depth, crosswise))
    grain = ndimage.uniform_filter(depth, int(_GRAIN_SIDE / reduction**0.5))
    rows, columns = np.ogrid[: len(depth), : depth.shape[1]]
    side = _PATTERN_SIDE // (reduction * cell)
    pattern = ndimage.uniform_filter(cells * 1e-3, (1, side, side))[turns, rows // cell, columns // cell]
    depth, lengthwise = (one * reduction**-0.1 for one in (depth, depth - crosswise / 2))
    maps = depth, lengthwise, grain, pattern
    return [enlarged(one, logarithm.shape) if reduction > 1 else one for one in maps]


def crack_evidence(grey: Array) -> Evidence:
    """For grey levels (rows, columns) from 0 to 255."""
    height, width = grey.shape
    logarithm = _logarithm(grey)
    crest, deepest, contrast, clarity, weights, log_widths = np.zeros((6, *logarithm.shape), np.float32)
    for reduction, size, suited in _SCALES:
        depth, lengthwise, grain, pattern = _at_scale(logarithm, reduction, size)
        crest += depth
        np.maximum(deepest, lengthwise, out=deepest)
        np.maximum(contrast, lengthwise / (grain / 4 + 1.5 * pattern + _LEAST_GRAIN), out=contrast)
        np.maximum(clarity, lengthwise / (grain + _ROUNDING), out=clarity)
        weight = np.square(np.square(lengthwise)) + 1e-12
        weights += weight
        log_widths += weight * np.float32(np.log(suited))
    darkness = ndimage.uniform_filter(logarithm, _GROUND_SIDE) - ndimage.gaussian_filter(logarithm, 0.7)
    score = np.log(contrast + 0.01) + 0.3 * np.log(deepest / 0.4 + 0.01) + 0.8 * darkness.clip(-1, 1.5) - 2.1
    return Evidence(*(one[:height, :width].copy() for one in (score, clarity, crest, np.exp(log_widths / weights))))
