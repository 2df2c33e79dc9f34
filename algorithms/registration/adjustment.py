"""Least-squares adjustment of a surface and a lens to control points, with the tests that decide what is fitted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import least_squares
from scipy.special import fdtrc

from ..kernel import Array
from .lens import CENTRE, K1, K2, TERMS, Lens
from .surfaces import Cylinder, Surface

POINTING = 1e-3
"""The error that is assumed where the points are too few to show their own, in halves of the picture's diagonal."""
FINEST = 5e-5
"""No points are taken to be better than this, so that rounding is never significant."""
LEAST_SPARE = 3
"""The spare coordinates that a test needs."""
SIGNIFICANT, STILL_SIGNIFICANT = 0.002, 0.02
"""The chances below which a lens's terms are kept: with all the points, and with any one of them left out."""


@dataclass(frozen=True)
class FocalPrior:
    """What is known of a focal length beforehand: its value, and the standard deviation of its logarithm."""

    value: float
    spread: float

    def misfit(self, focal_length: float) -> float:
        """As Student's t weighs it, so that good points overrule a focal length that is plainly wrong."""
        off = np.log(focal_length / self.value) / self.spread
        return float(np.sign(off) * np.sqrt(5 * np.log1p(off**2 / 4)))


@dataclass(frozen=True)
class Adjustment:
    """A surface and a lens, the lens's `free` terms, and control points (n, 2) on the surface and in the picture."""

    surface: Surface
    places: Array
    seen: Array
    prior: FocalPrior | None = None
    lens: Lens = Lens(np.zeros(TERMS))  # noqa: RUF009  (it is frozen)
    free: tuple[int, ...] = ()

    @property
    def terms(self) -> Array:
        """All that is fitted."""
        return np.r_[self.surface.terms, self.lens.terms[list(self.free)]]

    def with_terms(self, terms: Array) -> "Adjustment":
        """With other values for all that is fitted."""
        own = len(self.surface.terms)
        of_lens = np.zeros(TERMS)
        of_lens[list(self.free)] = terms[own:]
        return replace(self, surface=replace(self.surface, terms=terms[:own]), lens=Lens(of_lens))

    def projected(self, places: Array) -> Array:
        """From the surface to the picture."""
        return self.lens.distorted(self.surface.projected(places))

    def located(self, seen: Array) -> Array:
        """From the picture to the surface."""
        return self.surface.located(self.lens.undistorted(seen))

    @cached_property
    def residuals(self) -> Array:
        """In the picture (n, 2)."""
        return np.asarray(self.projected(self.places) - self.seen)

    @property
    def misfits(self) -> Array:
        """The residuals in a row, and after them that of a focal length."""
        if self.prior and isinstance(self.surface, Cylinder):
            return np.r_[self.residuals.ravel(), POINTING * self.prior.misfit(self.surface.focal_length)]
        return self.residuals.ravel()

    @property
    def cost(self) -> float:
        """What the adjustment minimises."""
        return float(self.misfits @ self.misfits)

    @property
    def spare(self) -> int:
        """The degrees of freedom."""
        return self.seen.size - len(self.terms)

    @cached_property
    def jacobian(self) -> Array:
        """Of the `misfits`, by the `terms`."""
        steps = 1e-6 * np.eye(len(self.terms))
        return np.stack([self.with_terms(self.terms + step).misfits - self.misfits for step in steps], 1) / 1e-6

    @property
    def squares(self) -> float:
        """The sum of the squared residuals."""
        return float((self.residuals**2).sum())

    @cached_property
    def squares_without_each(self) -> Array:
        """What `squares` would be if each point in turn were left out of the fit, to first order."""
        basis = np.linalg.qr(self.jacobian)[0][: self.seen.size].reshape(len(self.seen), 2, -1)
        redundancy = np.eye(2) - basis @ basis.transpose(0, 2, 1)
        own = np.einsum("ni,nij,nj->n", self.residuals, np.linalg.pinv(redundancy, 1e-6), self.residuals)
        return np.asarray((self.squares - own).clip(0))

    def solved(self) -> "Adjustment":
        """At the nearest minimum of the cost."""
        found = least_squares(lambda terms: self.with_terms(terms).misfits, self.terms, method="lm", max_nfev=150)
        return self.with_terms(found.x)

    def without(self, point: int) -> "Adjustment":
        """Solved anew without a point."""
        return replace(self, places=np.delete(self.places, point, 0), seen=np.delete(self.seen, point, 0)).solved()


def chance_of_gain(before: Array | float, after: Array | float, terms: int, spare: int) -> Array:
    """The F-test: how likely it is that so many more `terms` lower a sum of squares so far by chance alone."""
    variance = np.maximum(after / spare, FINEST**2)
    return np.asarray(fdtrc(terms, spare, np.maximum(before - after, 0) / terms / variance))


def _is_supported(fuller: Adjustment, plainer: Adjustment) -> bool:
    """Whether the gain is significant, and rests on no single point. A lens would otherwise bend to a blunder."""
    more = plainer.spare - fuller.spare
    with_all = chance_of_gain(plainer.squares, fuller.squares, more, fuller.spare)
    without_each = chance_of_gain(plainer.squares_without_each, fuller.squares_without_each, more, fuller.spare - 2)
    return bool(with_all < SIGNIFICANT and without_each.max() < STILL_SIGNIFICANT)


def with_lens(plain: Adjustment) -> Adjustment:
    """A solved adjustment with as many of a lens's terms as its points support, which may be none."""
    # On a plane, a shift of the centre alone is only another homography.
    cropped = [CENTRE] if isinstance(plain.surface, Cylinder) else []
    best = plain
    for free in K1, K1 + K2, *cropped, K1 + CENTRE, K1 + K2 + CENTRE:
        if len(free) <= len(best.free) or plain.spare - len(free) - 2 < LEAST_SPARE:
            continue
        fuller = replace(best, free=free).solved()
        if fuller.lens.is_plausible and _is_supported(fuller, best):
            best = fuller
    return best


def outlier(fitted: Adjustment, lens: bool) -> tuple[int, Adjustment] | None:
    """A point that lies far outside the others' scatter (data snooping), and the adjustment without it.

    If a `lens` may be fitted, the points are judged with one, since a blunder and a lens can each hide the other.
    """
    judge = fitted
    if lens and not fitted.free and fitted.spare - 3 >= LEAST_SPARE:
        judge = replace(fitted, free=K1).solved()
    if judge.spare - 2 < LEAST_SPARE:
        return None
    point = int(judge.squares_without_each.argmin())
    others = judge.without(point)
    chance = chance_of_gain(judge.squares, others.squares, 2, others.spare) * len(judge.seen)
    return (point, others) if chance < 0.01 else None
