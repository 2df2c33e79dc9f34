"""What has really changed between two aligned pictures of a wall.

The later picture is predicted from the earlier, with the same sharpness and shade. What is left over is measured
against its usual size on unchanged surface, which grows at edges. A change is a patch that stands far out of that.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.optimize import nnls

from ..colour.colorimetry import mixed
from ..kernel import Array, fast_kernel
from .evening import CLIPPED, shading
from .optical_flow import CELL
from .planes import blurred, cell_means, enlarged, gaps_filled

REACH = 48
"""In pixels, about how far around it a pixel's result depends on the pictures."""
_OPPONENT = np.array([[0.3, 0.59, 0.11], [0.5, -0.42, -0.08], [-0.17, -0.33, 0.5]])
"""Brightness and two colour differences, as in a JPEG, which keeps the last two less sharp."""
_BLURS = (0.0, 0.45, 0.6, 0.8, 1.0, 1.3, 1.7, 2.2, 3.0, 4.0)
GRAIN = 0.7
"""The blur, in pixels, that both pictures get."""
LEAST_NOISE = (0.005, 0.0025, 0.0025)
"""Between pictures with no noise at all, a change must still be one that an eye could see."""
SURE, LIKELY, LEAST_SURE = 6.0, 3.3, 6
"""In standard deviations: a change has `LEAST_SURE` pixels over the first, and reaches as far as the second."""
MISFIT = 0.1
"""In pixels, the standard error that is allowed to the alignment."""
SLIP = 4
"""In pixels, how far the edge of a relief may stay out of line."""


class Pair(NamedTuple):
    """sRGB (3, rows, columns) of the earlier picture under the later's broad lighting, and of the later; validity."""

    earlier: Array
    later: Array
    valid: Array
    burnt: Array
    """Where the earlier picture was too bright to be recorded."""


class Usual(NamedTuple):
    """How two pictures differ where nothing has changed."""

    blurs: tuple[float, float]
    """What makes the earlier as soft as the later, in brightness and in colour. If negative, the later is blurred."""
    variances: Array
    """(3, 4): what each of the `_causes` adds to the variance of each opponent channel."""


def _equally_sharp(planes: Array, blurs: tuple[float, float], sign: int) -> Array:
    opponent = mixed(_OPPONENT, planes)
    first, others = (float(np.hypot(GRAIN, max(sign * blur, 0))) for blur in blurs)
    return np.concatenate([blurred(opponent[:1], first), blurred(opponent[1:], others)])


def _closed(pair: Pair) -> Pair:
    return pair._replace(earlier=gaps_filled(pair.earlier, pair.valid), later=gaps_filled(pair.later, pair.valid))


def _residuals(pair: Pair, seen: Array, blurs: tuple[float, float], gain: Array) -> tuple[Array, Array]:
    """What is expected under this shade, and what is left of the `seen`, both in opponent channels."""
    lit = pair.earlier * gain
    lit = np.where((pair.later > CLIPPED) & (lit > pair.later) | pair.burnt & (lit < pair.later), pair.later, lit)
    expected = _equally_sharp(lit, blurs, 1)
    return expected, seen - expected


def _causes(expected: Array) -> Array:
    """Of differences (4, rows, columns): noise, brightness, and edges in brightness and in colour."""
    edges = (expected - blurred(expected, 1.5)) ** 2
    edges = blurred(np.stack([edges[0], edges[1] + edges[2]]), 1.5)
    return np.stack([np.ones_like(edges[0]), expected[0] ** 2, *edges])


def _squared_slopes(planes: Array) -> Array:
    found = np.zeros_like(planes)
    found[:, 1:-1] += (planes[:, 2:] - planes[:, :-2]) ** 2
    found[:, :, 1:-1] += (planes[:, :, 2:] - planes[:, :, :-2]) ** 2
    return found / 4


def _first_shading(pair: Pair) -> Array:
    """Before any change is known. A median keeps the soft edge of a shadow, and passes over spots."""
    weights = cell_means(pair.valid, 8)
    ratio = (cell_means(pair.later.mean(0) * pair.valid, 8) + 1e-3) / (
        cell_means(pair.earlier.mean(0) * pair.valid, 8) + 1e-3
    )
    ratio = gaps_filled(ratio, weights > 0.2)
    return enlarged(ndimage.median_filter(ratio, 7, mode="nearest"), 8, pair.valid.shape)


def _blur_between(earlier: Sequence[Array], later: Sequence[Array], inner: Sequence[Array]) -> float:
    """The blur of either that leaves the least of the earlier's edges in their difference. Noise has no say in it."""

    def left(blur: float) -> float:
        """Positive while the earlier is the sharper."""
        total = 0.0
        for ours, theirs, known in zip(earlier, later, inner, strict=True):
            first, second = blurred(ours, max(blur, 0)), blurred(theirs, max(-blur, 0))
            shared = blurred(first + second, 1)
            total += float(np.sum((first - second) * (shared - blurred(shared, 1.5)) * known))
        return total

    last, before = 0.0, left(0)
    for blur in np.sign(before) * np.array(_BLURS[1:]):
        if (now := left(blur)) * before <= 0:
            return float(last + (blur - last) * before / (before - now + 1e-30))
        last, before = blur, now
    return float(last)


def fit_usual(pairs: Sequence[Pair]) -> Usual:
    """From patches spread over the wall, most of which is unchanged."""
    pairs = [_closed(pair) for pair in pairs]
    gains = [shading(pair.earlier.mean(0), pair.later.mean(0), pair.valid, 4) for pair in pairs]
    earlier = [_equally_sharp(pair.earlier * gain, (0, 0), 1) for pair, gain in zip(pairs, gains, strict=True)]
    later = [_equally_sharp(pair.later, (0, 0), 1) for pair in pairs]
    inner = [pair.valid for pair in pairs]
    brightness, colour = (
        _blur_between([one[part] for one in earlier], [one[part] for one in later], inner)
        for part in (slice(1), slice(1, 3))
    )
    blurs = brightness, colour
    causes, squares = [], []
    for pair, gain in zip(pairs, gains, strict=True):
        expected, left = _residuals(pair, _equally_sharp(pair.later, blurs, -1), blurs, gain)
        causes.append(_causes(expected)[:, pair.valid][:, ::7])
        squares.append(left[:, pair.valid][:, ::7] ** 2)
    terms = np.concatenate(causes, 1).T.astype(float)
    variances = [
        _variance_terms(terms, *channel) for channel in zip(np.concatenate(squares, 1), LEAST_NOISE, strict=True)
    ]
    return Usual(blurs, np.array(variances))


def _variance_terms(causes: Array, squares: Array, least: float) -> Array:
    """Gamma regression of squared residuals on their causes (n, 4), without the outliers."""
    variance = np.full(len(squares), 2.2 * np.median(squares) + least**2)
    for _ in range(6):
        kept = squares <= 12 * variance
        scaled = causes[kept] / variance[kept, None]
        terms = nnls(scaled, squares[kept] / variance[kept])[0]
        terms[0] = max(terms[0], least**2)
        variance = causes @ terms
    return np.asarray(terms)


def _grown(mask: Array, sigma: float) -> Array:
    return blurred(mask, sigma) > 0.05


def changed(pair: Pair, usual: Usual, caution: float = 1.0) -> Array:
    """Which pixels have changed. `caution` multiplies the least difference that counts."""
    pair = _closed(pair)
    seen = _equally_sharp(pair.later, usual.blurs, -1)
    gain = _first_shading(pair)
    expected, left = _residuals(pair, seen, usual.blurs, gain)
    variances = mixed(usual.variances, _causes(expected)) + np.float32(MISFIT**2) * _squared_slopes(expected)
    precision = pair.valid / (variances * np.float32(caution**2))
    for _ in range(2):
        score = blurred((left * left * precision).sum(0), 1)
        sound = pair.valid & ~_grown(score > 1.5 * LIKELY**2, 1.5)
        step = shading(expected[0], expected[0] + left[0], sound * precision[0] * expected[0], 4)
        gain *= step
        left -= expected * (step - 1)
        expected *= step
    expected, left = _residuals(pair, seen, usual.blurs, gain)
    labels, count = ndimage.label(_candidates(expected, seen, precision))
    kept = _are_real(labels, count, expected, seen, precision, _inner(pair.valid))
    return np.asarray(_whole(kept[labels]) & pair.valid)


def _inner(valid: Array) -> Array:
    """Without the rim, which may be blended with what lies beyond either picture."""
    return blurred(np.pad(valid, 4), 1.5)[4:-4, 4:-4] > 0.98


def _candidates(expected: Array, seen: Array, precision: Array) -> Array:
    """Where the residuals are unusual. Blur spreads a strong change, so its outline is put where they fall off."""
    left = seen - expected
    squares = left * left
    likely = blurred(np.minimum((squares * precision).sum(0), 2 * LIKELY**2), 1) > LIKELY**2
    sizes = np.sqrt(squares.sum(0))
    weights = sizes * likely
    inside = blurred(sizes * weights, 1.5) / (blurred(weights, 1.5) + np.float32(1e-9))
    body = likely & (sizes > 0.75 * inside)
    # Where the old paint was nearly of the new colour, the residual is small though the pixel has wholly changed.
    core = blurred(body, 1) ** 4
    new = blurred(seen * core, 2) / (blurred(core, 2) + np.float32(1e-9))
    body |= likely & (((seen - new) ** 2).sum(0) < 0.5 * sizes**2)
    return blurred(body, 0.8) > 0.5


@fast_kernel
def _slipped_misfits(inside: Array, expected: Array, seen: Array, precision: Array) -> Array:
    """Squared Mahalanobis distances, once each cell that has a pixel `inside` has its best shift of up to `SLIP`."""
    height, width = inside.shape
    found = np.zeros(inside.shape, np.float32)
    misfits = np.zeros((CELL, CELL), np.float32)
    for top in range(0, height, CELL):
        for left in range(0, width, CELL):
            bottom, right = min(top + CELL, height), min(left + CELL, width)
            if not inside[top:bottom, left:right].any():
                continue
            least = np.inf
            for down in range(-SLIP, SLIP + 1):
                for across in range(-SLIP, SLIP + 1):
                    total = 0.0
                    for i in range(top, bottom):
                        row = min(max(i + down, 0), height - 1)
                        for j in range(left, right):
                            column, misfit = min(max(j + across, 0), width - 1), 0.0
                            for band in range(3):
                                misfit += (seen[band, i, j] - expected[band, row, column]) ** 2 * precision[band, i, j]
                            misfits[i - top, j - left] = misfit
                            total += misfit
                        if total > least:
                            break
                    if total < least:
                        least = total
                        found[top:bottom, left:right] = misfits[: bottom - top, : right - left]
    return found


def _are_real(labels: Array, count: int, expected: Array, seen: Array, precision: Array, inner: Array) -> Array:
    """For each label, whether its patch is more than noise, a shadow, or relief that is seen from another side."""
    inside = labels > 0
    members = labels[inside]

    def total(values: Array) -> Array:
        return np.bincount(members, values[inside], count + 1)

    def unexplained(gain: Array) -> Array:
        return np.asarray(((seen - expected * gain) ** 2 * precision).sum(0))

    areas = total(inside)
    soft = blurred(seen[0], 3) / (blurred(expected[0], 3) + np.float32(1e-6))
    sure = total(inner & (unexplained(soft) > SURE**2)) >= np.maximum(LEAST_SURE, 0.03 * areas)

    # Under a shadow with a sharp edge, the hue stays and so does the grain.
    same_hue = total(unexplained(seen[0] / (expected[0] + np.float32(1e-6))) < LIKELY**2) > 0.8 * areas
    ours, theirs = (plane - blurred(plane, 1) for plane in (expected[0], seen[0]))
    products = blurred(np.stack([ours * theirs, ours * ours, theirs * theirs]), 1.5)
    same_grain = total(products[0] > 0.6 * np.sqrt(products[1] * products[2])) > 0.5 * areas

    misfits = total(_slipped_misfits(inside, expected, seen, precision))
    slipped = misfits < np.minimum(0.25 * total(unexplained(np.ones(1, np.float32))), LIKELY**2 * areas)
    return np.asarray(sure & ~(same_hue & same_grain) & ~slipped)


def _whole(found: Array) -> Array:
    """Without small bays and holes: a loss may have the very colour of some of the paint that it took."""
    if not found.any():
        return found
    found = found | (blurred(found, 2.5) > 0.62)
    holes, _ = ndimage.label(~found)
    return np.asarray(found | (np.bincount(holes.ravel()) < 60)[holes])
