"""Student-t class models of pigments on one image's MNF components: fitting them to it, and labelling it."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..classification.protocol import Labelling
from ..classification.self_training import self_train
from ..classification.student_t import StudentClasses, fit_student_classes
from ..colour.colorimetry import mixed
from ..filters.bilateral import bilateral_filter, joint_bilateral
from ..kernel import Array
from .border_unmixing import endmember_pixels, pure_pixels, unmix_borders

VOTES = {False: ((1, 3), (2, 3)), True: ((1, 100), (1, 100), (2, 100))}
"""The step and tolerance of each pass of the vote: for sharp work, and for broad."""
ROUNDS = 3
OUTLYING = 6.0
"""The distance beyond which a pixel teaches no class."""
FADE = 0.04
"""What is left of the prior covariance of a paint, once the image has shown how it varies."""


class PigmentModel(NamedTuple):
    """Classes on an image's own `axes`. What is further from all than `limit` gets the label after the last class's.

    `broad` work votes across all but the strongest edges, and sharp work unmixes its borders. Distances are those of
    `StudentClasses.judge`.
    """

    axes: Array
    classes: StudentClasses
    broad: bool
    limit: float

    def voted(self, filtered: Array, valid: Array) -> tuple[Array, Array]:
        """Each class's probability, and the distance from the nearest, both shared with like neighbours."""
        shares, distance = self.classes.judge(filtered.reshape(len(filtered), -1), 16 if self.broad else 6)
        votes = np.r_[shares, np.log1p(distance)[None]].reshape(-1, *valid.shape)
        for step, tolerance in VOTES[self.broad]:
            votes = joint_bilateral(filtered, votes, valid, step, tolerance)
        return votes[:-1], np.expm1(votes[-1])

    def label(self, bands: Array, valid: Array) -> Labelling:
        """Classify (bands, rows, columns), which are 0 where they are not valid."""
        components, valid = mixed(self.axes, bands), np.ascontiguousarray(valid)
        filtered = bilateral_filter(components, valid)
        shares, distance = self.voted(filtered, valid)
        unknown = len(shares)
        known = 1 / (1 + np.minimum(distance / self.limit, 10) ** 4)
        labels = np.where(valid, np.where(known < 0.5, unknown, shares.argmax(0)), -1).astype(np.int16)
        confidence = np.where(known < 0.5, 0, shares.max(0) * known)
        coverage = None
        if not self.broad:
            pixels = np.ascontiguousarray(components.transpose(1, 2, 0))
            pure = endmember_pixels(filtered, labels, unknown)
            labels, coverage = unmix_borders(pixels, labels, pure, self.classes.means)
            confidence = np.where(coverage < 255, 0.5 + coverage / 510, confidence) * (labels < unknown)
        return Labelling(labels, (100 * confidence + 0.5).astype(np.uint8), coverage)

    def unknown_patches(self, bands: Array, valid: Array) -> Array:
        """Even patches of unknown pigment, which are sought at every third pixel and then claim what is like them."""
        coarse = np.ascontiguousarray(valid[::3, ::3])
        filtered = bilateral_filter(mixed(self.axes, bands[:, ::3, ::3]), coarse)
        outlying = coarse & (self.voted(filtered, coarse)[1] > self.limit)
        alike = 4 * len(self.axes)
        steps = ndimage.maximum_filter(filtered, 3, axes=(1, 2)) - ndimage.minimum_filter(filtered, 3, axes=(1, 2))
        even = np.square(steps).sum(0) < alike + 0.02 * np.square(filtered).sum(0)
        cores = ndimage.binary_erosion(outlying, np.ones((3, 3))) & even
        unknown = np.zeros(valid.shape, bool)
        if cores.any():
            far, nearest = ndimage.distance_transform_edt(~cores, return_indices=True)
            rows, columns = np.nonzero((far < 3).repeat(3, 0).repeat(3, 1)[: len(valid), : valid.shape[1]] & valid)
            core = filtered[:, *nearest[:, rows // 3, columns // 3]]
            pixels = mixed(self.axes, bands[:, rows, columns])
            to_classes = np.min([np.square(pixels.T - mean).sum(1) for mean in self.classes.means], 0)
            to_core = np.square(pixels - core).sum(0)
            unknown[rows, columns] = to_core < np.minimum(to_classes, alike + 0.05 * np.square(core).sum(0))
        return unknown


def self_trained(
    known: list[Array], filtered: Array, valid: Array, axes: Array, light: Array, paint: Array
) -> StudentClasses:
    """From each class's `known` samples (n, axes), the `filtered` components of an image, and the prior covariances.

    Classes as wide as the priors find each pigment in the image, and what they find replaces the prior for `paint`.
    Of the pixels that a class claims, those far beyond the bulk are left out, since they may be another pigment.
    """
    State = tuple[list[Array], StudentClasses]  # noqa: N806  Each class's points, and the tight fit to them.

    def probabilities(state: State) -> Array:
        wide = PigmentModel(axes, fit_student_classes(state[0], known, light + paint), False, 0)
        shares, distance = wide.voted(filtered, valid)
        return shares * (distance < OUTLYING)

    def refit(state: State, labels: Array) -> State:
        pure = pure_pixels(np.where(valid, labels + 1, -1))  # A doubtful neighbour counts as another class.
        groups, priors = [], []
        for k, samples in enumerate(known):
            points = filtered[:, pure & (labels == k)].T
            if len(points):
                far = state[1].mahalanobis(k, points)
                points = points[far < max(4 * np.quantile(far, 0.25), 2 * len(filtered))]
            groups.append(np.r_[samples, points])
            priors.append(light[k] + (1 if len(points) < 50 else FADE) * paint[k])
        return groups, fit_student_classes(groups, known, np.array(priors))

    first = known, fit_student_classes(known, known, light + FADE * paint)
    return self_train(first, probabilities, refit, ROUNDS)[1]
