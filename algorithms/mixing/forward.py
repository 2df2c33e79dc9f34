"""From shares to the spectrum that they should give, and how far a real one may be from it."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from ..kernel import Array
from ..spectral.dust import veil
from .constants import THICKNESS, fit_paints
from .kubelka_munk import Paints, Surface
from .ladder import Ladder

USUAL_NOISE = np.array([0.002, 0.02, 0.003, 0.002, 0.005])
"""Deviations of a swatch: in each band, in gain, in offset, in smooth shape, and in its true shares."""
UNTESTED = np.array([0.003, 0.07, 0, 0, 0, 0.05, 0.2])
"""What is added to `Forward.noise` where too few steps were measured to put the physics to any test."""


def _nearness(shares: Array, steps: Array) -> Array:
    far = cdist(shares, steps) / 0.4
    return (1 + far) * np.exp(-far)


class Forward(NamedTuple):
    """Kubelka-Munk paint, plus what it misses at the measured `steps`, which `bends` spread between them.

    `noise` is as `USUAL_NOISE`, and then the errors in shape and in shares for each unit of distance from a step.
    """

    absorption: Array
    scattering: Array
    surface: Array
    grounds: Array
    steps: Array
    bends: Array
    noise: Array

    def spectra(self, shares: Array, thickness: float = 1) -> Array:
        """(n, bands), or both grounds' one after the other."""
        paints = Paints(self.absorption, self.scattering, Surface(*self.surface))
        return paints.reflectance(shares * thickness, self.grounds) + _nearness(shares, self.steps) @ self.bends

    def slopes(self, shares: Array) -> Array:
        """(n, pigments, bands): the change in the spectrum as one share grows at the even cost of the others."""
        here = self.spectra(shares)
        toward = np.stack(
            [self.spectra(shares + 1e-5 * (corner - shares)) - here for corner in np.eye(shares.shape[1])], 1
        )
        return (toward - toward.mean(1, keepdims=True)) / 1e-5

    def changes(self, shares: Array, noise: Array) -> Array:
        """(n, ways, bands): how a swatch may differ, each way by one deviation, noise in single bands aside."""
        _, gain, offset, shape, mixing, bent, astray = noise
        spectra = self.spectra(shares)
        gaps, bands = cdist(shares, self.steps).min(1) / 2**0.5, self.grounds.shape[1]
        waves = (
            np.cos(np.pi * np.arange(10)[:, None] * np.linspace(0, 1, bands))
            * np.exp(-(np.arange(10) ** 2) / 50)[:, None]
            / 1.7
        )
        waves = np.kron(np.array([[0.8, 0.8], [0.6, -0.6]]), waves) if len(self.grounds) else waves
        return np.concatenate(
            [
                gain * spectra[:, None],
                offset * veil(spectra)[:, None],
                np.hypot(shape, bent * gaps)[:, None, None] * waves * np.sqrt(2 * spectra.clip(0.02))[:, None],
                np.hypot(mixing * (shares.max(1) < 1), astray * gaps)[:, None, None] * self.slopes(shares),
                (THICKNESS * (self.spectra(shares, 1.01) - spectra) / 0.01)[:, None],
            ],
            1,
        )


def _covariances(forward: Forward, shares: Array, noise: Array) -> Array:
    changes = forward.changes(shares, noise)
    return changes.mT @ changes + noise[0] ** 2 * np.eye(changes.shape[2])


def _noise(forward: Forward, ladder: Ladder) -> Array:
    """The likeliest, from how replicates differ."""
    means, steps = ladder.pooled(), ladder.steps()
    counts, offs = np.bincount(steps), ladder.spectra - means.spectra[steps]
    some = np.flatnonzero(counts > 1)[:: len(counts) // 12 + 1]
    if not len(some):
        return USUAL_NOISE
    scatters = np.stack([offs[steps == i].T @ offs[steps == i] for i in some])

    def surprise(logs: Array) -> float:
        covariances = _covariances(forward, means.shares[some], np.r_[USUAL_NOISE * np.exp(logs), 0, 0])
        fit = np.trace(np.linalg.solve(covariances, scatters), 0, 1, 2).sum()
        return (
            float(fit + (counts[some] - 1) @ np.linalg.slogdet(covariances)[1] + logs**2 @ (0.5, 0.5, 0.5, 0.5, 6))
            / counts[some].sum()
        )

    return USUAL_NOISE * np.exp(minimize(surprise, np.zeros(5), bounds=[(-2, 4)] * 5, tol=1e-4).x)


def fit_forward(ladder: Ladder) -> Forward:
    """The physics first. It is bent towards the steps only as far as that predicts each of them from the others.

    Kernel ridge regression gives those leave-one-out errors in closed form, with no fold fitted.
    """
    paints = fit_paints(ladder)
    spectra, shares, grounds = ladder.pooled()
    forward = Forward(*paints[:2], np.array(paints.surface), grounds, shares, 0 * spectra, np.zeros(7))
    noise = _noise(forward, ladder)
    if len(shares) < 2 * shares.shape[1] + 2:
        return forward._replace(noise=np.hypot(np.r_[noise, 0, 0], UNTESTED))
    missed, nearness = spectra - forward.spectra(shares), _nearness(shares, shares)
    precisions = np.linalg.inv(_covariances(forward, shares, np.r_[noise, 0, 0]))
    trials = []
    for ridge in (1e6, 3, 0.3, 0.03, 0.001):
        inverse = np.linalg.inv(nearness + ridge * np.eye(len(shares)))
        unseen = inverse @ missed / inverse.diagonal()[:, None]
        trials.append((float(np.einsum("ni,nij,nj", unseen, precisions, unseen)), ridge, inverse @ missed, unseen))
    _, _, bends, unseen = min(trials, key=lambda trial: trial[0] * (1 if trial[1] > 100 else 1.3))
    nuisances = np.linalg.qr(np.stack([spectra, veil(spectra)], 2))[0]
    left = np.square(unseen - (nuisances @ (nuisances.mT @ unseen[..., None]))[..., 0]).mean()
    excess = max(left - (noise[0] ** 2 + noise[3] ** 2) / np.bincount(ladder.steps()).mean(), 0) ** 0.5
    return forward._replace(bends=bends, noise=np.r_[noise[:3], np.hypot(noise[3], excess), noise[4], 0, 0])
