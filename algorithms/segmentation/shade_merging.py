"""Agglomerative clustering of shades into paints, by what light can and cannot do to a paint.

Shade scales a colour and leaves its chromaticity. Gloss and haze lower its saturation and leave its hue. Light changes
gradually, whereas two paints meet at an edge (the assumption of Retinex). So lightness tells two shades apart only as
far as it changes in one step where they meet, and that step stands out of their own roughness.
"""

from itertools import combinations

import numpy as np

from ..kernel import Array
from .shades import Shades

DISTINCT = 8.0
"""The distance, roughly in Lab, from which two groups of shades are two paints."""
MOST_PAINTS = 16
ROUGH = 2.0
"""The roughness from which a surface glints or is patterned more finely than the picture shows."""
RARE = 0.004
"""The share of the picture below which a colour must be ever more striking to be a paint of its own."""


def _sharpness(shades: Shades) -> Array:
    """For each pair, the share of their difference in colour that is made in one step where they meet."""
    difference = shades.means - shades.means[:, None]
    made = (shades.steps * difference).sum(2) / ((difference**2).sum(2) + 1e-6)
    # Of shades that hardly meet, those with a wide gap between their lightnesses are likelier to be two paints.
    gap = np.abs(difference[..., 0]) / (np.add.outer(shades.spreads, shades.spreads) + 0.1)
    likely = np.interp(gap, (2.5, 5), (0.6, 1))
    assumed = 0.02 * np.minimum.outer(shades.sizes, shades.sizes) + 1
    return np.asarray(((made + assumed * likely) / (shades.contacts + assumed)).clip(0, 1))


def _chromatic_distance(means: Array) -> Array:
    """For each pair, the difference in chroma and hue that is left once both are brought to one lightness."""
    # L* + 16, a* and b* all grow with the cube root of the light.
    brightness = means[:, 0] + 16
    chromaticity = means[:, 1:] / brightness[:, None]
    saturation = np.hypot(*chromaticity.T)
    common = np.sqrt(np.outer(brightness, brightness))
    chroma = common * np.add.outer(saturation, saturation) / 2
    in_chroma = common * np.subtract.outer(saturation, saturation)
    in_hue = common * np.sqrt(2 * (np.outer(saturation, saturation) - chromaticity @ chromaticity.T).clip(0))
    return np.asarray(np.hypot(in_chroma / (1 + 0.035 * chroma), 2 * in_hue / (1 + 0.02 * chroma)))


def _counted(shades: Shades) -> Array:
    """The sizes, but that one wide ground does not make all the rest look rare and colourless."""
    return np.asarray(np.minimum(shades.sizes, (shades.sizes.sum() - shades.sizes.max()) / 4 + 1))


def _chromatic_weight(shades: Shades) -> float:
    """Fading and dust bring all paints nearer in colour. But where there is hardly any, the tints are the light's."""
    tints = shades.means[:, 1:] - np.average(shades.means[:, 1:], 0, _counted(shades))
    spread = np.sqrt(np.average((tints**2).sum(1), weights=_counted(shades)))
    return float(np.interp(spread, (3, 6.5, 10, 20), (0.8, 1.6, 1.1, 0.85)))


def _distances(shades: Shades, chromatic_weight: float, total: float) -> Array:
    """How unlike one paint each pair is (k, k). Sizes count as shares of the `total`."""
    sharpness = _sharpness(shades)
    roughness = np.minimum(np.sqrt(np.outer(shades.roughness, shades.roughness)) / ROUGH, 2.5)
    in_colour = chromatic_weight * _chromatic_distance(shades.means) * (0.7 + 0.3 * sharpness)
    in_colour /= np.hypot(1, roughness / 2.1)
    in_lightness = np.subtract.outer(shades.means[:, 0], shades.means[:, 0])
    in_lightness *= np.hypot(0.1, sharpness**1.5 / (1 + roughness**2))

    smaller = np.minimum.outer(shades.sizes, shades.sizes) / total
    weight = np.sqrt(np.minimum(smaller / RARE, 1)) * (20 * smaller) ** 0.08
    distances: Array = weight * np.hypot(in_colour, in_lightness)
    np.fill_diagonal(distances, np.inf)
    return distances


def _blend(shades: Shades) -> int | None:
    """A group that is only a fine pattern of two others, if there is one.

    It is rough, has no fields of its own, borders on both, and lies between them in colour.
    """
    touching = shades.contacts / np.maximum(shades.contacts.sum(1, keepdims=True), 1)
    colours = shades.means * (0.4, 1, 1)
    for group in np.flatnonzero((touching.diagonal() < 0.5) & (shades.roughness > ROUGH)):
        beside = [other for other in np.flatnonzero(touching[group] > 0.05) if other != group]
        for a, b in combinations(beside, 2):
            span, own = colours[b] - colours[a], colours[group] - colours[a]
            share = own @ span / (span @ span)
            between = 0.25 < share < 0.75 and np.linalg.norm(own - share * span) < 0.2 * np.linalg.norm(span)
            if between and shades.roughness[group] > shades.roughness[[a, b]].min():
                return int(group)
    return None


def merge_shades(shades: Shades, count: int | None) -> Array:
    """The paint of each shade, the commonest first; or -1 for a blend of two paints.

    There are `count` paints, or as many as can be told apart but at least two; fewer if there are fewer shades.
    """
    chromatic_weight = _chromatic_weight(shades)
    total = _counted(shades).sum()
    paints = np.arange(len(shades.sizes))
    while len(shades.sizes) > (count or 2):
        distances = _distances(shades, chromatic_weight, total)
        kept, gone = sorted(np.unravel_index(distances.argmin(), distances.shape))
        distinct = distances[kept, gone] > DISTINCT
        blend = _blend(shades) if distinct else None
        if distinct and blend is None and count is None and len(shades.sizes) <= MOST_PAINTS:
            break
        if blend is not None:
            kept, gone = np.intp(-1), np.intp(blend)
        groups = np.insert(np.arange(len(shades.sizes) - 1), gone, kept)
        shades = shades.grouped(groups)
        paints = np.where(paints < 0, -1, groups[paints])
    ranks = np.argsort(np.argsort(-shades.sizes, kind="stable"))
    return np.where(paints < 0, -1, ranks[paints])
