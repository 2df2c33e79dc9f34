"""The homography between two views of a wall, however they are turned and magnified: SIFT keypoints and RANSAC."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..kernel import Array
from .homography import UnderdeterminedError, fit_transformation, transformed
from .planes import blurred, gaps_filled

LEAST_MATCHES, MOST_KEYPOINTS = 10, 3000
REACH = 4.0
"""In pixels: how far relief may take a true match from the plane."""


def _keypoints(lightness: Array, valid: Array) -> tuple[Array, Array]:
    """Places (n, 2) and RootSIFT descriptors. Contrast is equalised, so that shaded parts have their share."""
    from skimage.feature import SIFT

    lightness = gaps_filled(lightness, valid)
    detail = lightness - blurred(lightness, 12)
    sift: Any = SIFT(upsampling=1 if min(valid.shape) > 200 else 2)
    sift.detect_and_extract(0.15 * detail / np.sqrt(blurred(detail**2, 12) + 1))
    largest = np.argsort(-sift.sigmas, kind="stable")[:MOST_KEYPOINTS]
    descriptors = sift.descriptors[largest].astype(np.float32)
    return sift.positions[largest, ::-1].astype(float) + 0.5, np.sqrt(descriptors / descriptors.sum(1, keepdims=True))


def matched_view(
    first: tuple[Array, Array], second: tuple[Array, Array], each: Callable[..., Iterable[Any]] = map
) -> Array | None:
    """The matrix from the first picture's (x, y) to the second's, if they show one wall. Each is L* and validity."""
    from skimage.measure import ransac
    from skimage.transform import AffineTransform

    if min(*first[0].shape, *second[0].shape) < 32:
        return None
    try:
        (source, ours), (target, theirs) = each(lambda picture: _keypoints(*picture), (first, second))
    except RuntimeError:  # It has found no keypoint.
        return None
    if min(len(source), len(target)) < LEAST_MATCHES:
        return None
    squared = 2 - 2 * ours @ theirs.T
    nearest, best = squared.argmin(1), np.partition(squared, 1, axis=1)
    clear = (best[:, 0] < 0.8**2 * best[:, 1]) & (squared.argmin(0)[nearest] == np.arange(len(ours)))
    source, target = source[clear], target[nearest[clear]]
    if len(source) < LEAST_MATCHES:
        return None
    with warnings.catch_warnings(action="ignore"):  # Of finding no inliers.
        _, near = ransac(
            (source, target), AffineTransform, 3, 2 * REACH, max_trials=1000, stop_probability=0.999, rng=0
        )
    try:
        for reach in (3 * REACH, 2 * REACH, 2 * REACH, REACH, REACH):
            if near is None or near.sum() < LEAST_MATCHES:
                return None
            matrix = fit_transformation(source[near], target[near], "projective")
            near = np.hypot(*(transformed(matrix, source) - target).T) < reach
    except UnderdeterminedError:
        return None
    return matrix
