"""What a plane transformation (3 by 3) does to a picture: its horizon, footprint, magnification and stretch."""

import numpy as np

from ..kernel import Array
from .homography import transformed

NEAREST_HORIZON = 0.4
"""What lies nearer to the horizon than this share of the control points' distance is too stretched to keep."""


def depths(matrix: Array, points: Array, centre: Array) -> Array:
    """How far points (n, 2) are from the horizon of a homography, as a share of the distance of `centre`."""
    of_centre = centre @ matrix[2, :2] + matrix[2, 2]
    return np.asarray((points @ matrix[2, :2] + matrix[2, 2]) / (of_centre or 1e-30))


def mirrors(matrix: Array, centre: Array) -> bool:
    """Whether what lies around `centre` is turned over."""
    return bool(np.linalg.det(matrix) * (centre @ matrix[2, :2] + matrix[2, 2]) < 0)


def footprint(matrix: Array, rim: Array, control: Array) -> Array:
    """Where a picture's `rim` of points lands, but for those much nearer to the horizon than the `control` points."""
    centre = control.mean(0)
    nearest = min(NEAREST_HORIZON, depths(matrix, control, centre).min())
    return transformed(matrix, rim[depths(matrix, rim, centre) > nearest])


def landed_size(matrix: Array, centre: Array, sides: Array) -> float:
    """The side of the square that is as large as a pixel becomes, which lies at `centre` and has two `sides` (2, 2)."""
    landed = transformed(matrix, np.r_[[(0, 0)], sides] + centre)
    return float(abs(np.linalg.det(landed[1:] - landed[0])) ** 0.5)


def stretch_of(matrix: Array) -> float:
    """The share by which the larger scale of an affine transformation exceeds the smaller."""
    larger, smaller = np.linalg.svd(matrix[:2, :2], compute_uv=False)
    return float(larger / smaller - 1)


def unstretched(matrix: Array, centre: Array) -> Array:
    """The nearest affine transformation with exactly equal scales that puts `centre` in the same place."""
    left, scales, right = np.linalg.svd(matrix[:2, :2])
    linear = scales.mean() * left @ right
    shift = matrix[:2, 2] + (matrix[:2, :2] - linear) @ centre
    return np.r_[np.c_[linear, shift], [(0, 0, 1)]]
