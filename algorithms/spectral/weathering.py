"""The default method for weathering: the shape of the spectrum, which shade does not change, and its surroundings."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.linalg import eigh

from ..classification.protocol import Labelling
from ..colour.colorimetry import mixed
from ..kernel import Array

QUIETING, VOTING = 0.7, 3.2
"""Gaussian widths, in pixels, over which spectra and then class probabilities are averaged."""
REACH = 12
FREEDOM = 16
"""Degrees of freedom of the bumps."""
ROUNDS = 4


def _blurred(bands: Array, sigma: float) -> Array:
    return ndimage.gaussian_filter(bands, sigma, mode="constant", truncate=3, axes=(-2, -1))


def _features(bands: Array, valid: Array, floor: float, axes: Array | None = None) -> Array:
    """Each spectrum over its mean, and the log of that mean; on `axes` if given; and then quietened.

    Blurring first would let the brighter side of every edge spread.
    """
    brightness = np.maximum(bands.mean(0), np.float32(floor))
    features = np.concatenate([bands / brightness, np.log(brightness)[None]])
    features = features if axes is None else mixed(axes, features)
    return _blurred(features * valid, QUIETING) / np.maximum(_blurred(valid.astype(np.float32), QUIETING), 1e-6)


class ShapeModel(NamedTuple):
    """Discriminant axes over a spectrum's shape and log brightness, and each class as a Student bump on those axes.

    Brightness is a feature like any other, so it counts only as far as it is steady within the classes.
    """

    axes: Array
    centres: Array
    whitening: Array
    floor: Array
    importance: Array

    def arrays(self) -> dict[str, Array]:
        """The weights, for a model file."""
        return self._asdict()

    def shares(self, bands: Array, valid: Array) -> Array:
        """Each class's probability (classes, ..., rows, columns), averaged with the neighbours'."""
        places = _features(bands, valid, self.floor.item(), self.axes)
        logs = np.empty((len(self.centres), *valid.shape), np.float32)
        for k, (centre, whitening) in enumerate(zip(self.centres.astype(np.float32), self.whitening, strict=True)):
            far = np.square(mixed(whitening, (places.T - centre).T)).sum(0)
            logs[k] = np.linalg.slogdet(whitening)[1] - (FREEDOM + len(centre)) / 2 * np.log1p(far / FREEDOM)
        shares = np.exp(logs - logs.max(0))
        shares = _blurred(shares * (valid / shares.sum(0)), VOTING)
        shares *= np.exp(0.1 * (logs - logs.max(0)))  # A pixel that is quite sure holds a sharp edge in its place.
        return shares / np.maximum(shares.sum(0), 1e-9)

    def label(self, bands: Array, valid: Array) -> Labelling:
        """Classify (bands, rows, columns), which are 0 where they are not valid."""
        shares = self.shares(bands, valid)
        labels, top = shares.argmax(0), shares.max(0)
        np.put_along_axis(shares, labels[None], 0, 0)
        coverage = (255 * (top - shares.max(0))).astype(np.uint8)
        return Labelling(np.where(valid, labels, -1).astype(np.int16), (100 * top + 0.5).astype(np.uint8), coverage)


def _fit(features: Array, labels: Array, floor: float) -> ShapeModel:
    """Fisher's discriminant on (n, features), with covariances shrunk as far as their sample is small."""
    groups = [features[labels == k].astype(float) for k in range(labels.max() + 1)]
    means, size = np.stack([group.mean(0) for group in groups]), features.shape[1]
    spreads = [np.cov(group.T, bias=True) for group in groups]
    within, shrink = np.mean(spreads, 0), size / (size + len(features) / 2)
    within = (1 - shrink) * within + np.diag(shrink * within.diagonal() + 1e-6 * features.var(0).mean() + 1e-12)
    within[-1, -1] += 0.05**2  # Light varies over any carving, whatever a few samples show.
    axes = eigh(np.cov(means.T), within)[1][:, -min(len(groups) - 1, size) :].T
    pooled = [min(0.1 + 30 / len(group), 1) for group in groups]
    own = [
        (1 - share) * axes @ spread @ axes.T + share * np.eye(len(axes))
        for share, spread in zip(pooled, spreads, strict=True)
    ]
    pull = (axes.T @ (axes @ (means - means.mean(0)).T)).std(1) * np.sqrt(within.diagonal())
    whitening = np.linalg.inv(np.linalg.cholesky(np.stack(own)))
    return ShapeModel(axes, means @ axes.T, whitening, np.array([floor]), pull / (pull.sum() + 1e-300))


def fit_shape_model(patches: Array, valid: Array, labels: Array, others: Array, others_valid: Array) -> ShapeModel:
    """Learn from the centres of `patches` (bands, n, side, side), and then from unlabelled `others` like them.

    A few spots do not show how the stone varies. So the pixels that the model is sure of teach it in turn, for as
    long as that leaves it as right about the samples as before.
    """
    centre = np.s_[..., valid.shape[1] // 2, valid.shape[2] // 2]
    floor = 0.02 * float(np.abs(patches[centre]).mean()) + 1e-20
    known, unknown = _features(patches, valid, floor)[centre].T, _features(others, others_valid, floor)
    model = _fit(known, labels, floor)
    least = (model.shares(patches, valid)[centre].argmax(0) == labels).mean() - 0.03
    for _ in range(ROUNDS):
        shares = model.shares(others, others_valid)
        sure = (shares.max(0) > 0.8) & others_valid
        wider = _fit(np.r_[known, unknown[:, sure].T], np.r_[labels, shares.argmax(0)[sure]], floor)
        if (wider.shares(patches, valid)[centre].argmax(0) == labels).mean() < least:
            break
        model = wider
    return model
