"""Aligning two pictures of one surface, taken at different dates, by one plane transformation.

Patches are matched by the cross-correlation of their edges, which a change of light leaves in place. The
transformation is the simplest that the patches agree on, so those whose surface has changed are outvoted.
Matrices are 3 by 3. They take the first picture's (x, y) to the second's, with 0 at the corner of the first pixel.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage
from skimage.registration import phase_cross_correlation

from ..kernel import Array
from .bands import edges_of, shift_between
from .deformation import Deformation, deformed, middles, sampled
from .homography import POINTS_NEEDED, UnderdeterminedError, fit_transformation, transformed
from .optical_flow import CELL, optical_flow
from .warp import warp

Sample = Callable[[Array, int], tuple[Array, Array]]
"""Gives the second picture's lightness and validity in a square of this side, whose pixels this matrix takes there."""
PRECISION, TOLERANCE = 0.1, 1.0
"""In pixels: a smaller shift cannot be measured, and a patch that stays further off is not aligned."""
LEAST_PATCHES, ROUNDS = 3, 5
LEAST_DETAIL = 0.3
"""The curvature at a smoothed edge of about 3 in L*. The blocks of a JPEG of a blank wall stay under it."""


class Alignment(NamedTuple):
    """A transformation, and the evidence for it, in counts of patches."""

    matrix: Array
    compared: int
    """Both pictures have data there."""
    detailed: int
    """Both show more than noise."""
    matched: int
    """They show the same detail, at some shift."""
    aligned: int
    """That shift is within `TOLERANCE` of the transformation."""
    likeness: float
    """The mean correlation of the detailed patches."""
    misfits: Array
    """In pixels, the shift that is left in each matched patch."""

    @property
    def holds(self) -> bool:
        """Whether the transformation lays the pictures on one another, though much of the surface may have changed."""
        return self.aligned >= max(LEAST_PATCHES, self.detailed / 4, self.matched * 2 / 3)

    @property
    def exact(self) -> bool:
        """Whether it holds so well everywhere that the wall must be flat."""
        return self.holds and bool(self.misfits.max() < 2.5 * PRECISION) and self.matched >= 0.75 * self.detailed

    @property
    def testable(self) -> bool:
        """Whether the pictures have detail enough that a true match would have been found."""
        return self.detailed >= max(2 * LEAST_PATCHES, self.compared / 2)


def translation(x: float, y: float) -> Array:
    """The matrix of a shift."""
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def _has_detail(patch: Array, valid: Array) -> bool:
    """Noise is gone after smoothing, and a gradient of light is gone after taking off the broad shading."""
    inner = ndimage.minimum_filter(valid, 9)
    if inner.mean() < 0.25:
        return False
    patch = np.where(valid, patch, patch[valid].mean())
    fine = ndimage.gaussian_filter(patch, 1.5)
    detail = np.abs(ndimage.laplace(fine))[4:-4, 4:-4][inner[4:-4, 4:-4]]
    noise = np.median(np.abs(patch - fine)[inner])
    return bool(detail.size and np.quantile(detail, 0.95) > max(0.4 * noise, LEAST_DETAIL))


def _measurable(shift: Array, first: Array, second: Array) -> Array:
    """Only the part of a shift that lies across the lines, if parallel lines are all that two patches' edges share."""
    laid = ndimage.shift(second, -shift[::-1], order=1, mode="nearest")
    ours, theirs = (np.reshape(np.gradient(edges)[::-1], (2, -1)) for edges in (first, laid))
    strengths, directions = np.linalg.eigh(ours @ theirs.T + theirs @ ours.T)
    across = directions[:, 1]
    return across * (across @ shift) if strengths[0] < 0.02 * strengths[1] else shift


def _measure(first: Array, second: Array, valid: Array) -> tuple[float, ...]:
    """Of two patches of L*: the shift (x, y), the correlation, whether both have detail, and the valid share."""
    if valid.mean() < 0.25 or min(np.ptp(first[valid]), np.ptp(second[valid])) < LEAST_DETAIL:
        return 0, 0, 0, False, valid.mean()
    detailed = _has_detail(first, valid) and _has_detail(second, valid)
    edges = edges_of(first, valid), edges_of(second, valid)
    x, y, score = shift_between(*edges)
    return *_measurable(np.array([x, y]), *edges), score, detailed, valid.mean()


def _distances(matrix: Array, source: Array, target: Array) -> Array:
    return np.hypot(*(transformed(matrix, source) - target).T)


def _robust_fit(source: Array, target: Array, kind: str, matrix: Array) -> Array:
    for _ in range(4):
        off = _distances(matrix, source, target)
        near = off <= 2.5 * np.median(off) + PRECISION
        if near.sum() < 2 * POINTS_NEEDED[kind]:
            raise UnderdeterminedError
        matrix = fit_transformation(source[near], target[near], kind)
    return matrix


def _consensus(source: Array, target: Array, shift_only: bool) -> Array:
    """A shift or, only where it leaves clearly less error, a similarity, an affine transformation or a homography."""
    best = translation(*np.median(target - source, 0))
    for kind in ("similarity", "affine", "projective"):
        error = np.quantile(_distances(best, source, target), 0.75)
        if shift_only or error < 1.5 * PRECISION:
            break
        with suppress(UnderdeterminedError):
            fuller = _robust_fit(source, target, kind, best)
            if np.quantile(_distances(fuller, source, target), 0.75) < 0.7 * error:
                best = fuller
    return best


def align(
    patches: Array,
    valid: Array,
    corners: Array,
    sample: Sample,
    start: Array,
    each: Callable[..., Iterable[Any]] = map,
    rounds: int = ROUNDS,
) -> Alignment:
    """Refine the transformation `start`, which must be right to within a quarter of a patch in much of the picture.

    `patches` (n, side, side) are the first picture's L*, with their top left `corners` (n, 2). Pictures that are
    aligned already keep `start` exactly, and a shift of whole pixels comes out whole, so that neither is resampled.
    With one round, `start` is only checked.
    """
    side, matrix = patches.shape[-1], start
    centres = corners + side / 2

    def measured(index: int) -> tuple[float, ...]:
        other, known = sample(matrix @ translation(*corners[index]), side)
        return _measure(patches[index], other, valid[index] & known)

    for rounds_left in reversed(range(rounds)):
        found = np.array(list(each(measured, range(len(patches)))))
        shifts, scores = found[:, :2], found[:, 2]
        chance = min(max(0.25, 20 / side), 0.5)  # Well above the best match that two unrelated patches find.
        least = np.where(found[:, 3], chance, 0.6)  # What looks like noise is a fine texture if it matches well.
        matched = (scores > least) & (np.abs(shifts).max(1) < side / 4)
        detailed, compared = matched | (found[:, 3] > 0), found[:, 4] > 0.5
        if not rounds_left or matched.sum() < LEAST_PATCHES:
            break
        landed = centres[matched] + shifts[matched]
        # On a blank wall, a lone stain that has grown looks just like a magnification.
        step = _consensus(centres[matched], landed, shift_only=detailed.sum() <= compared.sum() / 2)
        if _distances(step, centres, centres).max() < PRECISION:
            break
        matrix = matrix @ step
    whole = translation(*np.round((transformed(np.linalg.inv(start) @ matrix, centres) - centres).mean(0)))
    if _distances(np.linalg.inv(start) @ matrix, centres, transformed(whole, centres)).max() < 1.5 * PRECISION:
        matrix = start @ whole
    return Alignment(
        matrix,
        compared=int(compared.sum()),
        detailed=int(detailed.sum()),
        matched=int(matched.sum()),
        aligned=int((matched & (np.hypot(*shifts.T) < TOLERANCE)).sum()),
        likeness=float(scores[detailed].mean()) if detailed.any() else 0.0,
        misfits=np.hypot(*shifts[matched].T),
    )


def patch_side(shape: tuple[int, int]) -> int:
    """Of the patches that suit a picture of this shape."""
    return int(np.clip(min(shape) // 4, 32, 128))


def align_whole(first: tuple[Array, Array], second: tuple[Array, Array], start: Array) -> Alignment:
    """As `align`, for two small pictures in memory, each L* and validity, that may be half their size apart."""
    (lightness, valid), (other, known) = first, second

    def resampled(matrix: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
        values, inside = warp(
            other[None], known, translation(-0.5, -0.5) @ matrix @ translation(0.5, 0.5), shape, False
        )
        return values[0], inside

    laid, inside = resampled(start, lightness.shape)
    edges = edges_of(lightness, valid), edges_of(laid, inside)
    if all(part.any() for part in edges):
        start = start @ translation(*-phase_cross_correlation(*edges, normalization=None)[0][::-1])
    return align(*_patches(first), lambda matrix, side: resampled(matrix, (side, side)), start)


def _patches(picture: tuple[Array, Array]) -> tuple[Array, Array, Array]:
    """Up to 36 of a small picture, their validity and their corners."""
    shape = picture[0].shape
    side = min(patch_side(shape), 64, *shape)
    rows, columns = (np.unique(np.linspace(0, size - side, 6).astype(int)) for size in shape)
    corners = np.array([(x, y) for y in rows for x in columns])
    patches, usable = (np.stack([part[y : y + side, x : x + side] for x, y in corners]) for part in picture)
    return patches, usable, corners


def bend_whole(first: tuple[Array, Array], second: tuple[Array, Array], start: Array) -> tuple[Deformation, Alignment]:
    """For two small pictures: `start` with the optical flow that it leaves, and the evidence that they then match."""
    shape = first[0].shape
    laid, inside = deformed(second[0][None], second[1], Deformation(start), shape)
    bent = Deformation(start, optical_flow(first, (laid[0], inside), levels=4, rounds=3), float(CELL))

    def sample(corner: Array, side: int) -> tuple[Array, Array]:
        places = bent.places(middles(corner[0, 2], side), middles(corner[1, 2], side))
        values, known = sampled(second[0][None], second[1], places)
        return values[0], known

    return bent, align(*_patches(first), sample, np.eye(3), rounds=1)
