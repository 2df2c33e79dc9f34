"""Fitting a similarity, an affine transformation or a homography to control points. Each is a 3 by 3 matrix."""

from contextlib import suppress

import numpy as np

from ..kernel import Array

POINTS_NEEDED = {"similarity": 2, "affine": 3, "projective": 4}


class UnderdeterminedError(ValueError):
    """The points do not fix the transformation."""


def transformed(matrix: Array, points: Array) -> Array:
    """Apply a transformation to points (n, 2)."""
    x, y, w = (points[:, 0] * a + points[:, 1] * b + c for a, b, c in matrix)
    return np.stack([x / w, y / w], 1)


def _normaliser(points: Array) -> Array:
    centre = points.mean(0)
    size = np.sqrt(((points - centre) ** 2).sum(1).mean())
    if size <= 1e-13 * np.abs(centre).max():
        raise UnderdeterminedError
    return np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, size]]) / size


def _are_collinear(points: Array, kind: str) -> bool:
    """Whether the direct linear transformation is nearly singular on these normalised points.

    scikit-image would fit them without a word.
    """
    x, y = points.T
    own = np.c_[points, np.ones(len(points))]
    equations = np.c_[np.kron(np.eye(2), own), -np.r_[x, y][:, None] * np.r_[points, points]]
    unknowns = 2 * POINTS_NEEDED[kind]
    return bool(np.linalg.matrix_rank(equations[:, :unknowns], rtol=0.002) < unknowns)


def _refined(matrix: Array, source: Array, target: Array, kind: str) -> Array:
    """By least squares at the target. scikit-image minimises an algebraic error, which leaves larger residuals."""
    from scipy.optimize import least_squares

    free = 2 * POINTS_NEEDED[kind]

    def matrix_of(terms: Array) -> Array:
        return np.r_[terms, matrix.flat[free:]].reshape(3, 3)

    return matrix_of(
        least_squares(lambda terms: (transformed(matrix_of(terms), source) - target).ravel(), matrix.flat[:free]).x
    )


def fit_transformation(source: Array, target: Array, kind: str) -> Array:
    """The transformation of this `kind` with the least squared residuals at the target.

    Raises `UnderdeterminedError` when, on either side, too many of the points lie on one line or one spot.
    """
    from skimage.transform import estimate_transform

    before, after = _normaliser(source), _normaliser(target)
    source, target = transformed(before, source), transformed(after, target)
    if kind != "similarity" and (_are_collinear(source, kind) or _are_collinear(target, kind)):
        raise UnderdeterminedError
    estimate = estimate_transform(kind, source, target)
    # Corners that cross can put their very middle on the horizon, and then there is no estimate.
    matrix = estimate.params if estimate else np.eye(3)
    if kind != "similarity":  # Umeyama's method is least squares already.
        matrix = _refined(matrix, source, target, kind)
    return np.asarray(np.linalg.inv(after) @ matrix @ before)


def likeliest_blunder(source: Array, target: Array, kind: str) -> int:
    """The index of the point without which the others fit best. A blunder need not have the largest residual.

    Where the others would fit this `kind` exactly, the fullest kind that they do test stands in.
    """
    others = len(source) - 1
    tested = [name for name, needed in POINTS_NEEDED.items() if needed < others and needed <= POINTS_NEEDED[kind]]
    if not tested:
        residuals = transformed(fit_transformation(source, target, kind), source) - target
        return int(np.hypot(*residuals.T).argmax())
    misfits = np.full(len(source), np.inf)
    for i in range(len(source)):
        kept, wanted = np.delete(source, i, 0), np.delete(target, i, 0)
        with suppress(UnderdeterminedError):
            misfits[i] = np.linalg.norm(transformed(fit_transformation(kept, wanted, tested[-1]), kept) - wanted)
    return int(misfits.argmin())
