"""The default method for pigments. It keeps the samples' spectra, and fits them to each image that it maps."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from ..classification.metrics import folds_of
from ..classification.protocol import Labelling
from ..classification.student_t import Clouds, fit_clouds
from ..colour.colorimetry import mixed
from ..filters.bilateral import averaged, bilateral_filter, mnf_axes
from ..kernel import Array
from .border_unmixing import anchors, pure_pixels, unmix_borders
from .prior_covariance import allowances

REACH = 16
VOTES = {False: ((1, 3), (2, 3)), True: ((1, 100), (1, 100), (2, 100))}
"""The step and tolerance of each pass of the vote: for sharp work, and for broad."""
ROUNDS = 3
STRANGE, FAR_OUT = 2.0, 6.0
"""The least strangeness of an unknown pigment, and the most from which a cloud may learn."""
FADE = 0.04
"""What is left of the guess at how paint varies, once the image has shown it."""


def stacked(patches: Array) -> Array:
    """Patches (..., n, side, side) one under another, with four rows of no-data below each."""
    parted = np.pad(patches, [(0, 0)] * (patches.ndim - 2) + [(0, 4), (0, 0)])
    return parted.reshape(*patches.shape[:-3], -1, patches.shape[-1])


def middles(image: Array) -> Array:
    """The middle pixels of `stacked` patches."""
    side = image.shape[-1]
    return image[..., side // 2 :: side + 4, side // 2]


class PigmentModel(NamedTuple):
    """Clouds on an image's own axes. What is stranger than `limit` gets the label after the last class's.

    `broad` work votes across all but the strongest edges, and sharp work unmixes its borders.
    """

    axes: Array
    clouds: Clouds
    broad: bool
    limit: float

    def voted(self, quiet: Array, valid: Array) -> tuple[Array, Array]:
        """Each class's probability, and the strangeness, both shared with like neighbours."""
        shares, strangeness = self.clouds.judge(quiet.reshape(len(quiet), -1), 16 if self.broad else 6)
        shares = np.r_[shares, np.log1p(strangeness)[None]].reshape(-1, *valid.shape)
        for step, tolerance in VOTES[self.broad]:
            shares = averaged(quiet, shares, valid, step, tolerance)
        return shares[:-1], np.expm1(shares[-1])

    def label(self, bands: Array, valid: Array) -> Labelling:
        """Classify (bands, rows, columns), which are 0 where they are not valid."""
        places, valid = mixed(self.axes, bands), np.ascontiguousarray(valid)
        shares, strangeness = self.voted(quiet := bilateral_filter(places, valid), valid)
        known = 1 / (1 + np.minimum(strangeness / self.limit, 10) ** 4)
        first = np.where(valid, np.where(known < 0.5, len(shares), shares.argmax(0)), -1).astype(np.int16)
        confidence = np.where(known < 0.5, 0, shares.max(0) * known)
        if self.broad:
            return Labelling(first, (100 * confidence + 0.5).astype(np.uint8))
        labels, coverage = unmix_borders(
            np.ascontiguousarray(places.transpose(1, 2, 0)),
            first,
            anchors(quiet, first, len(shares)),
            self.clouds.means,
        )
        confidence = np.where(coverage < 255, 0.5 + coverage / 510, confidence) * (labels < len(shares))
        return Labelling(labels, (100 * confidence + 0.5).astype(np.uint8), coverage)

    def unknown_patches(self, bands: Array, valid: Array) -> Array:
        """A quick look at every third pixel for even patches of unknown pigment, which then claim what is like them."""
        coarse, unknown = np.ascontiguousarray(valid[::3, ::3]), np.zeros(valid.shape, bool)
        quiet, alike = bilateral_filter(mixed(self.axes, bands[:, ::3, ::3]), coarse), 4 * len(self.axes)
        strange = coarse & (self.voted(quiet, coarse)[1] > self.limit)
        steps = ndimage.maximum_filter(quiet, 3, axes=(1, 2)) - ndimage.minimum_filter(quiet, 3, axes=(1, 2))
        even = np.square(steps).sum(0) < alike + 0.02 * np.square(quiet).sum(0)
        if (cores := ndimage.binary_erosion(strange, np.ones((3, 3))) & even).any():
            far, nearest = ndimage.distance_transform_edt(~cores, return_indices=True)
            rows, columns = np.nonzero((far < 3).repeat(3, 0).repeat(3, 1)[: len(valid), : valid.shape[1]] & valid)
            looks, places = quiet[:, *nearest[:, rows // 3, columns // 3]], mixed(self.axes, bands[:, rows, columns])
            others = cdist(places.T, self.clouds.means, "sqeuclidean").min(1)
            unknown[rows, columns] = np.square(places - looks).sum(0) < np.minimum(
                others, alike + 0.05 * np.square(looks).sum(0)
            )
        return unknown


class Swatches(NamedTuple):
    """The samples' spectra (bands, n) and labels, and `manner`: whether work is broad, and the strangeness limit."""

    spectra: Array
    labels: Array
    manner: Array

    def check(self, bands: int, classes: int) -> None:
        """Raise `ValueError` unless these, which may come from a file, are whole."""
        shapes = (self.spectra.shape, self.manner.shape) == ((bands, len(self.labels)), (2,))
        if not (shapes and self.manner[1] > 0 and np.array_equal(np.unique(self.labels), np.arange(classes))):
            raise ValueError

    def on(self, others: Array, usable: Array, axes: Array | None = None) -> PigmentModel:
        """Fitted to the image of which `others` (bands, n, side, side) are patches, on its `axes` if they are known."""
        axes, (broad, limit) = mnf_axes(others, usable, self.spectra)[0] if axes is None else axes, self.manner
        known = [(axes @ self.spectra[:, self.labels == k]).T for k in range(self.labels.max() + 1)]
        if broad:
            return PigmentModel(axes, fit_clouds(known, [mine[:0] for mine in known], None), True, limit)
        usable = stacked(usable)
        quiet = bilateral_filter(stacked(mixed(axes, others)), usable)
        return PigmentModel(axes, _self_taught(known, quiet, usable, axes, *allowances(*self[:2], axes)), False, limit)


def _self_taught(known: list[Array], quiet: Array, usable: Array, axes: Array, light: Array, paint: Array) -> Clouds:
    """Wide clouds find each pigment in the image, and what they find replaces the guess at how it varies.

    Of the pixels that a class claims, those far beyond the bulk are left out, since they may be another pigment.
    """
    found = [mine[:0] for mine in known]
    tight = fit_clouds(known, found, light + FADE * paint)
    for _ in range(ROUNDS):
        shares, strangeness = PigmentModel(axes, fit_clouds(known, found, light + paint), False, 0).voted(quiet, usable)
        labels = np.where((shares.max(0) > 0.8) & (strangeness < FAR_OUT), shares.argmax(0), len(known))
        pure, found = pure_pixels(np.where(usable, labels, -1)), []
        for k in range(len(known)):
            far = tight.far(k, points := quiet[:, pure & (labels == k)].T)
            found.append(points[far < max(4 * np.quantile(far, 0.25), 2 * len(quiet))] if len(far) else points)
        doubt = np.array([1 if len(points) < 50 else FADE for points in found])
        tight = fit_clouds(known, found, light + doubt[:, None, None] * paint)
    return tight


def fit_swatches(patches: Array, valid: Array, labels: Array, groups: Array, others: Array, usable: Array) -> Swatches:
    """Learn from the middles of `patches` (bands, n, side, side). Samples of one group are held out together.

    Half the samples try the other half. That shows how strange a known pigment can look, and whether the scene is one
    of broad, uneven fields.
    """
    side = valid.shape[-1]
    (axes, back), mask = mnf_axes(others, usable, patches[..., side // 2, side // 2]), stacked(valid)
    places = stacked(mixed(axes, patches))
    quiet = bilateral_filter(places, mask)
    spectra = back @ middles(quiet)
    test = folds_of(labels, groups, 2, 0) == 0
    if not test.any():
        test = folds_of(labels, np.arange(len(labels)), 2, 0) == 0
    if not test.any():
        return Swatches(spectra, labels, np.array([0, STRANGE]))
    rows, trials = np.repeat(test, side + 4), []
    for broad in (0, 1):
        model = Swatches(spectra[:, ~test], labels[~test], np.array([broad, 0])).on(others, usable, axes)
        shares, strangeness = map(middles, model.voted(np.ascontiguousarray(quiet[:, rows]), mask[rows]))
        trials.append((np.count_nonzero(shares.argmax(0) != labels[test]), strangeness))
        if trials[0][0] <= 0.06 * test.sum():
            break
    broad = int(trials[0][0] - trials[-1][0] > 4)
    strangeness = trials[broad][1]
    limit = 3 * np.quantile(strangeness, 0.99) if broad else 2 * np.quantile(strangeness, 0.9)
    return Swatches(spectra, labels, np.array([broad, max(STRANGE, limit)]))
