"""How much a place looks like a crack to a pretrained network, with no samples.

Cracks are drawn into a few parts of the picture itself. The mean change that they make to the network's features is a
direction, and a place is like a crack as far as its own features point that way. Joints and painted lines do so little.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from ..features.tokens import TOKEN, Extractor, interpolated
from ..kernel import Array

_WIDTHS = 1.3, 2.5, 4.0, 7.0
"""Of the drawn cracks, in pixels. Each runs another way."""
_FINER, _STEP = 3, 4
"""They are drawn so many times too large, in steps of so many pixels."""
_GAIN, _EVEN, _MOST_AGAINST, _MOST_FOR = 6.0, 0.22, 3.0, 0.7
"""What a likeness adds to a crack's score: the gain, the likeness that adds nothing, and the bounds."""


class Patch(NamedTuple):
    """sRGB bytes (rows, columns, 3), and the rows and columns of tokens that they are seen as."""

    rgb: Array
    tokens: tuple[int, int]

    def features(self, extract: Extractor) -> Array:
        """(rows, columns, n) of its tokens."""
        size = TOKEN * self.tokens[1], TOKEN * self.tokens[0]
        return np.asarray(extract(np.asarray(Image.fromarray(self.rgb).resize(size, Image.Resampling.BICUBIC))), "f4")


def _with_cracks(patch: Patch, seed: int) -> tuple[Patch, Array]:
    """With a crack of each of the `_WIDTHS` drawn in; and their rows and columns (points, 2)."""
    rng, size = np.random.default_rng(seed), np.array(patch.rgb.shape[1::-1])
    cover = Image.new("L", (_FINER * size).tolist())
    pen, count, places = ImageDraw.Draw(cover), size.min() // 5, []
    for number, width in enumerate(_WIDTHS):
        bends = ndimage.gaussian_filter1d(rng.normal(0, 1, count), 3) + rng.normal(0, 0.45, count)
        headings = (number + seed) * np.pi / 4 + rng.normal(0, 0.2) + bends
        xy = np.cumsum(_STEP * np.c_[np.cos(headings), np.sin(headings)], 0)
        xy += (0.3 + 0.4 * np.array(divmod(number, 2))) * size - xy.mean(0)
        widths = width * np.exp(ndimage.gaussian_filter1d(rng.normal(0, 1, count), 2))
        for ends, own in zip(_FINER * np.c_[xy[:-1], xy[1:]], _FINER * widths[1:], strict=True):
            pen.line(ends.tolist(), int(rng.uniform(180, 245)), max(int(own), 1))
        places.append(xy[((xy > 0) & (xy < size)).all(1), ::-1])
    darkening = ndimage.gaussian_filter(np.asarray(cover.reduce(_FINER)) / 255, 0.6)
    return patch._replace(rgb=(patch.rgb * (1 - darkening[..., None])).astype(np.uint8)), np.concatenate(places)


class Probe(NamedTuple):
    """The `mean` and `spread` of a picture's features, and the unit `direction` in which a crack then changes them."""

    mean: Array
    spread: Array
    direction: Array

    def unit(self, features: Array) -> Array:
        """Features (..., n), scaled and of length 1."""
        scaled = (features - self.mean) / self.spread
        return np.asarray(scaled / (np.linalg.norm(scaled, axis=-1, keepdims=True) + 1e-6))

    def scores(self, features: Array) -> Array:
        """What features (..., n) add to the score of a crack: up to 0.7 on one, and about -1 on other surface."""
        return np.asarray((_GAIN * (self.unit(features) @ self.direction - _EVEN)).clip(-_MOST_AGAINST, _MOST_FOR))


def learn_probe(
    patches: Sequence[Patch],
    extract: Extractor,
    each: Callable[[Callable[[Patch], Array], list[Patch]], Iterable[Array]] = map,
) -> Probe:
    """From patches of a picture. `each` may run the network on them side by side."""
    cracked, places = zip(*(_with_cracks(patch, seed) for seed, patch in enumerate(patches)), strict=True)
    features = list(each(lambda patch: patch.features(extract), [*patches, *cracked]))
    before, after = features[: len(patches)], features[len(patches) :]
    usual = np.concatenate([own.reshape(-1, own.shape[-1]) for own in before])
    probe = Probe(usual.mean(0), usual.std(0) + 1e-3, np.zeros(usual.shape[1], np.float32))
    for patch, where, plain, drawn in zip(patches, places, before, after, strict=True):
        was, now = (
            probe.unit(interpolated(own, where[:, 0], where[:, 1], patch.rgb.shape[:2])) for own in (plain, drawn)
        )
        probe.direction[:] += (now - was).sum(0)
    return probe._replace(direction=probe.direction / (np.linalg.norm(probe.direction) + 1e-6))
