"""Space resection: the camera that saw control points on a cylinder of known radius."""

import numpy as np
from scipy.spatial.transform import Rotation

from ..kernel import Array
from .adjustment import FINEST, LEAST_SPARE, POINTING, Adjustment, FocalPrior
from .homography import fit_transformation
from .surfaces import Cylinder

_TILTS = ((0, 0), (0.5, 0.6), (0.5, -0.6), (-0.5, 0.6), (-0.5, -0.6))
"""A view from above fits a few points nearly as well as one from below, so the search starts from each side."""


def _sees_its_points(fitted: Adjustment) -> bool:
    """A point that was marked on the very outline may come out a little behind it."""
    low, high = fitted.surface.band(np.radians(105))
    around = fitted.places[:, 1]
    return bool(low < around.min() and around.max() < high and (fitted.surface.depths(fitted.places) > 0).all())


def resections(places: Array, seen: Array, radius: float, prior: FocalPrior) -> list[Adjustment]:
    """Any cameras that fit points (n, 2) on the unrolled surface and in the picture, the best first."""
    (a, _, x), (b, _, y), _ = fit_transformation(places, seen, "similarity")
    found = []
    for tilt in _TILTS:
        rotation = Rotation.from_euler("xyz", (*tilt, np.arctan2(b, a))).as_rotvec()
        start = Cylinder(np.r_[rotation, x, y, np.log(np.hypot(a, b) + 1e-9), np.log(prior.value)], radius)
        found.append(Adjustment(start, places, seen, prior).solved())
    return sorted(filter(_sees_its_points, found), key=lambda fitted: fitted.cost)


def expected_error(fitted: Adjustment, rivals: list[Adjustment]) -> float:
    """The standard error between the control points, on the surface, with that of `rivals` that fit as well.

    Four corners do not show how far the surface bulges towards the camera, and residuals say nothing of that.
    """
    lattice = np.stack(np.meshgrid(*[np.linspace(0.05, 0.95, 7)] * 2), -1).reshape(-1, 2)
    places = fitted.places.min(0) + lattice * np.ptp(fitted.places, axis=0)
    seen = fitted.projected(places)

    def off(other: Adjustment) -> float:
        return float(np.sqrt(((other.located(seen) - places) ** 2).sum(1).mean()))

    scatter = max(np.sqrt(fitted.squares / fitted.spare), FINEST)
    scatter = scatter if fitted.spare >= LEAST_SPARE else max(scatter, POINTING / 2)
    weights = np.r_[np.full(fitted.seen.size, 1 / scatter), 1 / POINTING]
    _, strengths, directions = np.linalg.svd(fitted.jacobian * weights[:, None], full_matrices=False)
    errors = [off(fitted.with_terms(fitted.terms + step)) for step in directions / strengths.clip(1)[:, None]]
    alike = [off(rival) for rival in rivals if rival.cost < fitted.cost + 4 * scatter**2]
    return float(np.linalg.norm([*errors, max(alike, default=0) / 2]))


def likeliest_blunder_on_cylinder(places: Array, seen: Array, radius: float, prior: FocalPrior) -> int:
    """The point without which the others fit best, among the eight that lie furthest from an affine fit."""
    affine = np.c_[places, np.ones(len(places))]
    residuals = affine @ np.linalg.lstsq(affine, seen)[0] - seen
    suspects = np.argsort(-np.hypot(*residuals.T))[:8]
    costs = []
    for point in suspects:
        others = np.delete(places, point, 0)
        found = resections(others - others.mean(0), np.delete(seen, point, 0), radius, prior)
        costs.append(found[0].cost if found else np.inf)
    return int(suspects[np.argmin(costs)])
