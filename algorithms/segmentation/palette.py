"""Finding the paints of a picture that has no samples."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from ..colour.spaces import lab
from ..kernel import Array
from .mixed_pixels import PURE, find_mixed_pixels, flatness_of, noise_level, sigma_filter

LIGHTNESS = 0.45
"""Weight of lightness against chroma in flat fields of paint, where light and dust change it most."""
HUE = 3.0
"""Extra weight of the squared difference in hue, which light and dust change least."""
DISTINCT = 9.0
"""Distance in Lab from which two colours that shade into each other count as two paints."""
MOST_PAINTS = 16
SAMPLES = 15


def _as_seen(rgb: Array, flatness: float) -> Array:
    """Lab with chroma compressed as CIE94 weighs it: two dull colours look further apart than two vivid ones."""
    colours = lab(rgb)
    chroma = 0.045 * np.hypot(colours[:, 1], colours[:, 2])[:, None] + 1e-6
    return np.c_[(LIGHTNESS + 0.2 * (1 - flatness)) * colours[:, 0], colours[:, 1:] * np.log1p(chroma) / chroma]


def _steady(colours: Array, pure: Array, noise: float) -> Array:
    """Pixels whose colour goes on for three pixels both ways in some direction: fields and lines, but not flecks."""
    steady = np.zeros_like(pure)
    for step in ((0, 3), (3, 0), (2, 2), (2, -2)):
        alike = np.abs(colours - np.roll(colours, step, (0, 1))).sum(-1) < 6 * noise + 0.05 * colours.sum(-1)
        steady |= alike & np.roll(alike, (-step[0], -step[1]), (0, 1))
    return np.asarray(steady & pure)


def _contacts(shades: Array, count: int) -> Array:
    """How often two shades lie side by side with no edge between them."""
    pairs = np.concatenate(
        [np.c_[shades[:, 1:].ravel(), shades[:, :-1].ravel()], np.c_[shades[1:].ravel(), shades[:-1].ravel()]]
    )
    pairs = pairs[(pairs >= 0).all(1)]
    contacts = np.bincount(pairs[:, 0] * count + pairs[:, 1], minlength=count**2).reshape(count, count)
    return np.asarray(contacts + contacts.T, float)


def _join_shades(means: Array, sizes: Array, contacts: Array, count: int | None, flatness: float) -> Array:
    """The paint of each shade. One paint's shades run into each other, while two paints meet at an edge."""
    paint = np.arange(len(sizes))
    while np.count_nonzero(sizes) > (count or 2):
        smaller = np.minimum.outer(sizes, sizes)
        chroma = np.hypot(means[:, 1], means[:, 2])
        hue = 2 * (np.outer(chroma, chroma) - means[:, 1:] @ means[:, 1:].T).clip(0)
        apart = np.sqrt(((means[:, None] - means) ** 2).sum(2) + HUE * hue)
        apart *= 1 + flatness * 2 * np.exp(-contacts / (0.03 * smaller + 1))
        rare = np.minimum(smaller / (0.002 * sizes.sum()), 1) ** 0.5
        apart *= rare * (20 * smaller / sizes.sum()) ** (0.1 + 0.15 * flatness)
        apart[(smaller == 0) | np.eye(len(sizes), dtype=bool)] = np.inf
        a, b = np.unravel_index(apart.argmin(), apart.shape)
        if count is None and apart[a, b] > DISTINCT and np.count_nonzero(sizes) <= MOST_PAINTS:
            break
        means[a] = np.average(means[[a, b]], 0, sizes[[a, b]])
        contacts[a] += contacts[b]
        contacts[:, a] += contacts[:, b]
        sizes[a], sizes[b] = sizes[a] + sizes[b], 0
        paint[paint == b] = a
    return np.argsort(np.argsort(-sizes, kind="stable"))[paint]


def find_palette(rgb: Array, valid: Array, count: int | None, seed: int) -> tuple[Array, Array, Array]:
    """Rows, columns and paints (the commonest first) of typical points on each paint of a picture.

    There are `count` paints, or as many as can be told apart; fewer if the picture has fewer colours.
    """
    rng = np.random.default_rng(seed)
    noise = noise_level(rgb, valid)
    filtered = sigma_filter(rgb, valid, noise)
    pixels = np.moveaxis(filtered, 0, -1).astype(np.int16)
    flatness = flatness_of(filtered, valid, noise)
    usable = find_mixed_pixels(filtered, valid, noise) == PURE
    usable = _steady(pixels, usable, noise) if flatness > 0.8 else usable
    usable = usable if usable.sum() > 0.02 * valid.sum() else valid
    colours = _as_seen(pixels[usable], flatness)
    some = colours[rng.choice(len(colours), min(len(colours), 20_000), replace=False)]
    tries = min(max(40, 3 * (count or 0)), len(np.unique(some.round(1), axis=0)))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # An empty cluster is harmless here.
        means = kmeans2(some, tries, minit="++", rng=rng)[0]
    shades = np.full(valid.shape, -1)
    shades[usable] = vq(colours, means)[0]
    sizes = np.bincount(shades[usable], minlength=tries).astype(float)
    paints = _join_shades(means, sizes, _contacts(shades, tries), count, flatness)[shades[usable]]
    picked = []
    for paint in range(paints.max() + 1):
        members = np.flatnonzero(paints == paint)
        off = np.linalg.norm(colours[members] - means[shades[usable][members]], axis=1)
        typical = members[np.argsort(off, kind="stable")[: max(int(0.8 * len(members)), 1)]]
        picked.append(typical[np.linspace(0, len(typical) - 1, min(SAMPLES, len(typical))).astype(int)])
    chosen = np.concatenate(picked)
    rows, columns = np.nonzero(usable)
    return rows[chosen], columns[chosen], paints[chosen]
