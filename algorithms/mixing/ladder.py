"""Swatches of known recipe."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from ..kernel import Array
from .kubelka_munk import layer, remission


class Ladder(NamedTuple):
    """Measured `spectra` (n, bands) and their `shares` (n, pigments).

    Paint that does not hide is measured over `grounds` (2, bands), and each row holds one spectrum after the other.
    """

    spectra: Array
    shares: Array
    grounds: Array

    def where(self, chosen: Array) -> "Ladder":
        """Some of the swatches."""
        return Ladder(self.spectra[chosen], self.shares[chosen], self.grounds)

    def steps(self) -> Array:
        """For each swatch, the number of its recipe."""
        return np.unique(self.shares.round(6), axis=0, return_inverse=True)[1].ravel()

    def pooled(self) -> "Ladder":
        """The mean of each step's replicates."""
        steps = self.steps()
        means = np.stack([self.spectra[steps == i].mean(0) for i in range(steps.max() + 1)])
        return Ladder(means, self.shares[np.unique(steps, return_index=True)[1]], self.grounds)

    def replicates(self) -> Array:
        """For each swatch, how many of its step come before it."""
        steps, turns = self.steps(), np.zeros(len(self.shares), int)
        for step in range(steps.max() + 1):
            turns[steps == step] = np.arange(np.count_nonzero(steps == step))
        return turns

    def replicate_folds(self) -> Array | None:
        """Up to three folds of whole replicates, each of which leaves every step to train on. -1 is in none."""
        steps = self.steps()
        spare = np.bincount(steps)[steps] > 1
        return np.where(spare, self.replicates() % 3, -1) if spare.mean() > 0.5 else None

    def step_folds(self) -> Array | None:
        """Up to three folds of whole steps. The ends are in none, and enough steps stay for the constants."""
        shares = self.pooled().shares
        inner = np.flatnonzero((shares < shares.max(0)).all(1))
        folds = np.full(len(shares), -1)
        for fold in range(3):
            if len(inner[fold::3]) < len(shares) - shares.shape[1]:
                folds[inner[fold::3]] = fold
        return folds[self.steps()] if folds.max() >= 0 else None

    def folds(self) -> Array | None:
        """For cross-validation: of replicates if there are any, or else of steps. None if no swatch can be spared."""
        replicates = self.replicate_folds()
        return self.step_folds() if replicates is None else replicates

    def interpolated(self) -> "Ladder":
        """With a swatch halfway between neighbouring steps, for each replicate: cubic in K/S, and so not linear."""
        steps, turns, recipes = self.steps(), self.replicates(), self.pooled().shares
        far = cdist(recipes, recipes) + np.diag(np.full(len(recipes), np.inf))
        between = (np.maximum(far[:, None], far[None]).min(2) >= far - 1e-9) if len(far) < 200 else far < 0
        halves = recipes[np.argwhere(np.triu(between, 1))].mean(1)
        members = [np.flatnonzero(steps == step) for step in range(len(recipes))]
        spectra, shares = [self.spectra], [self.shares]
        for turn in range(min(turns.max() + 1, 10) if len(halves) else 0):
            chosen = [own[turn % len(own)] for own in members]
            known = remission(self.spectra[chosen])
            curve = RBFInterpolator(recipes[:, :-1], known, kernel="cubic", smoothing=1e-9)
            spectra.append(layer(curve(halves[:, :-1]).clip(known.min(0), known.max(0)), np.ones(1)))
            shares.append(halves)
        return Ladder(np.concatenate(spectra), np.concatenate(shares), self.grounds)
