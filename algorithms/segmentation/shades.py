"""A picture's colours as a few dozen shades, and how those shades lie beside one another."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from ..colour.spaces import lab
from ..kernel import Array
from .mixed_pixels import PURE, find_mixed_pixels, flatness_of, noise_level, sigma_filter

REACH = 5
"""Pixels this far apart are neighbours: far enough to span a blurred edge, too near for the light to change."""
_DIRECTIONS = ((0, 3), (3, 0), (2, 2), (2, -2))


@dataclass(frozen=True)
class Shades:
    """Sums over the pixels of each of k shades, so that joining shades is adding them.

    `contacts` (k, k) counts the pairs of neighbours, and `steps` (k, k, 3) sums their differences in Lab, from the
    row's shade to the column's.
    """

    sizes: Array
    lab_sums: Array
    lightness_squares: Array
    roughness_sums: Array
    contacts: Array
    steps: Array

    @property
    def means(self) -> Array:
        """Lab (k, 3)."""
        return np.asarray(self.lab_sums / self.sizes[:, None])

    @property
    def spreads(self) -> Array:
        """The standard deviation of L*."""
        return np.asarray(np.sqrt((self.lightness_squares / self.sizes - self.means[:, 0] ** 2).clip(0)))

    @property
    def roughness(self) -> Array:
        """The change of L* around a pixel in its calmest direction: low in fields and along lines, high in glints."""
        return np.asarray(self.roughness_sums / self.sizes)

    def grouped(self, groups: Array) -> "Shades":
        """With the shades of each of the `groups` (k,) joined. The group -1 is left out."""
        member = (np.arange(groups.max() + 1)[:, None] == groups).astype(float)
        return Shades(
            member @ self.sizes,
            member @ self.lab_sums,
            member @ self.lightness_squares,
            member @ self.roughness_sums,
            member @ self.contacts @ member.T,
            np.moveaxis(member @ np.moveaxis(self.steps, -1, 0) @ member.T, 0, -1),
        )


def _as_seen(colours: Array) -> Array:
    """Lab with chroma compressed as CIE94 weighs it: two dull colours look further apart than two vivid ones."""
    chroma = 0.045 * np.hypot(colours[:, 1], colours[:, 2])[:, None] + 1e-6
    return np.c_[0.5 * colours[:, 0], colours[:, 1:] * np.log1p(chroma) / chroma]


def _steady(colours: Array, valid: Array, pure: Array, noise: float) -> Array:
    """Pixels whose colour goes on for three pixels both ways in some direction: fields and lines, but not flecks."""
    steady = np.zeros_like(pure)
    for step in _DIRECTIONS:
        alike = np.abs(colours - np.roll(colours, step, (0, 1))).sum(-1) < 6 * noise + 0.05 * colours.sum(-1)
        alike &= valid & np.roll(valid, step, (0, 1))  # No-data is not more of a black paint.
        steady |= alike & np.roll(alike, (-step[0], -step[1]), (0, 1))
    return np.asarray(steady & pure)


def _roughness(lightness: Array) -> Array:
    least = np.full_like(lightness, np.inf)
    for step in _DIRECTIONS:
        change = np.abs(lightness - np.roll(lightness, step, (0, 1)))
        least = np.minimum(least, (change + np.roll(change, (-step[0], -step[1]), (0, 1))) / 2)
    return least


def _sums(groups: Array, colours: Array, count: int) -> Array:
    return np.stack([np.bincount(groups, channel, count) for channel in colours.T], -1)


def _borders(shade_map: Array, colours: Array, count: int) -> tuple[Array, Array]:
    """The `contacts` and `steps` of `Shades`."""
    contacts, steps = np.zeros((count, count)), np.zeros((count, count, 3))
    for here, there in (np.s_[:, :-REACH], np.s_[:, REACH:]), (np.s_[:-REACH, :], np.s_[REACH:, :]):
        both = (shade_map[here] >= 0) & (shade_map[there] >= 0)
        pairs = shade_map[here][both] * count + shade_map[there][both]
        contacts += np.bincount(pairs, minlength=count**2).reshape(contacts.shape)
        steps += _sums(pairs, (colours[there] - colours[here])[both], count**2).reshape(steps.shape)
    return contacts + contacts.T, steps - steps.transpose(1, 0, 2)


def _photographed(rgb: Array, valid: Array) -> Array:
    """Without an orthophoto's blank margin, which would pass for a flat painting with no noise."""
    blank = (rgb == np.roll(rgb, 1, 2)).all(0) & (rgb == np.roll(rgb, 3, 1)).all(0) & (rgb == np.roll(rgb, 7, 2)).all(0)
    return valid & ~blank if np.count_nonzero(valid & ~blank) > 0.1 * valid.sum() else valid


def pure_colours(rgb: Array, valid: Array) -> tuple[Array, Array]:
    """Lab (rows, columns, 3) of a picture (3, rows, columns) of bytes, less its noise; and where it shows one paint."""
    photographed = _photographed(rgb, valid)
    noise = noise_level(rgb, photographed)
    filtered = sigma_filter(rgb, valid, noise)
    pixels = np.moveaxis(filtered, 0, -1).astype(np.int16)
    pure = find_mixed_pixels(filtered, valid, noise) == PURE
    pure = _steady(pixels, valid, pure, noise) if flatness_of(filtered, photographed, noise) > 0.8 else pure
    return lab(pixels), pure if pure.sum() > 0.02 * valid.sum() else valid


def find_shades(colours: Array, pure: Array, most: int, seed: int) -> tuple[Shades, Array, Array]:
    """Cluster `pure_colours` by k-means.

    Returns at `most` so many shades, each pixel's shade or -1, and its distance in colour from that shade.
    """
    rng = np.random.default_rng(seed)
    chosen = colours[pure]
    seen = _as_seen(chosen)
    some = seen[rng.choice(len(seen), min(len(seen), 20_000), replace=False)]
    tries = min(most, len(np.unique(some.round(1), axis=0)))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Empty clusters are dropped below.
        centres = kmeans2(some, tries, minit="++", rng=rng)[0]
    shade_map, distances = np.full(pure.shape, -1), np.zeros(pure.shape, np.float32)
    nearest, distances[pure] = vq(seen, centres)
    shade_map[pure] = nearest = (np.cumsum(np.bincount(nearest) > 0) - 1)[nearest]

    sizes = np.bincount(nearest).astype(float)
    roughness = np.bincount(nearest, _roughness(colours[..., 0])[pure])
    squares = np.bincount(nearest, chosen[:, 0] ** 2)
    borders = _borders(shade_map, colours, len(sizes))
    return Shades(sizes, _sums(nearest, chosen, len(sizes)), squares, roughness, *borders), shade_map, distances
