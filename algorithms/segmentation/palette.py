"""Finding the paints of a picture that has no samples."""

from itertools import product

import numpy as np

from ..classification.protocol import PATCH
from ..kernel import Array
from .colour_density import MOST_SAMPLES
from .shade_merging import merge_shades
from .shades import REACH, find_shades, pure_colours

SHADES = 64
LEAST_SAMPLES = 15


def _evenly_lit(colours: Array, paint_map: Array) -> Array:
    """Lab with each patch's light divided out: the median of how much lighter its pixels are than their paints."""
    black = np.array([-16, 0, 0], np.float32)
    known = paint_map >= 0
    brightness = np.log(colours[..., 0] + 16)
    usual = np.bincount(paint_map[known], brightness[known]) / np.bincount(paint_map[known])
    lighter = brightness - usual[paint_map]
    evened = colours - black
    for top, left in product(range(0, len(known), PATCH + REACH), range(0, known.shape[1], PATCH)):
        patch = np.s_[top : top + PATCH + REACH, left : left + PATCH]
        if known[patch].any():
            evened[patch] /= np.exp(np.median(lighter[patch][known[patch]]))
    return np.asarray(evened + black)


def _shares(sizes: Array) -> Array:
    """How many points each shade of a paint gets. Rare looks, such as glints, get more than their area would give."""
    total = np.clip(3 * len(sizes), LEAST_SAMPLES, MOST_SAMPLES)
    reached = np.cumsum(np.sqrt(sizes))
    return np.diff(np.round(total * reached / reached[-1]), prepend=0).astype(int)


def _typical(members: Array, distances: Array, count: int) -> Array:
    """Up to `count` of a shade's pixels, from its very middle out to all but its furthest fifth."""
    typical = members[np.argsort(distances[members], kind="stable")[: max(int(0.8 * len(members)), 1)]]
    return np.asarray(typical[np.linspace(0, len(typical) - 1, min(count, len(typical))).astype(int)])


def find_palette(rgb: Array, valid: Array, count: int | None, seed: int) -> tuple[Array, Array, Array]:
    """Rows, columns and paints (the commonest first) of typical points on every look of each paint of a picture.

    There are `count` paints, or as many as can be told apart; fewer if the picture has fewer colours.
    """
    colours, pure = pure_colours(rgb, valid)
    most = max(SHADES, 3 * (count or 0))
    shades, shade_map, _ = find_shades(colours, pure, most, seed)
    draft = np.where(pure, merge_shades(shades, count)[shade_map], -1)
    # A pale paint in shade looks like a deep one in light, until the draft has shown where the light falls.
    shades, shade_map, distances = find_shades(_evenly_lit(colours, draft), pure, most, seed)
    paints = merge_shades(shades, count)

    dark_to_light = np.argsort(shades.means[:, 0])
    picked = []
    for paint in range(paints.max() + 1):
        own = dark_to_light[paints[dark_to_light] == paint]
        for shade, share in zip(own, _shares(shades.sizes[own]), strict=True):
            picked.append(_typical(np.flatnonzero(shade_map == shade), distances.ravel(), share))
    rows, columns = np.unravel_index(np.concatenate(picked), valid.shape)
    return rows, columns, paints[shade_map[rows, columns]]
