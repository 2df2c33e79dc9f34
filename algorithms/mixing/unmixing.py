"""The few pigments of a palette that explain each spectrum, by Kubelka-Munk."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array
from .kubelka_munk import DARKEST, Paints, remission
from .subsets import all_subsets, best_subsets, pair_rows

NOISE, LIGHT = 0.005, 0.04
"""How far a spectrum is trusted: in one band, and in its brightness."""
WORTH = 0.6
"""One more pigment must cut the squared misfit to this share, and by more than noise would."""


class Problem(NamedTuple):
    """Least squares on the columns `absorbing` * K + `scattering` * S, each (bands, n), and a free `shade`.

    With a `target` the amounts are free. Without, they sum to 1 and the columns should cancel.
    """

    absorbing: Array
    scattering: Array
    shade: Array
    target: Array | None = None

    def normal(self, paints: Paints) -> tuple[Array, Array, Array]:
        """The packed Gram matrix, the pulls, and the target's own square, with the shade fitted out of each."""
        (k, s, _), (a, b, shade, target) = paints, self
        i, j = np.triu_indices(len(k))
        gram = (k[i] * k[j]) @ (a * a) + (k[i] * s[j] + s[i] * k[j]) @ (a * b) if (s != 1).any() else None
        if gram is None:  # Single-constant paint needs a third of the work.
            cross = k @ (a * b)
            gram = (k[i] * k[j]) @ (a * a) + cross[i] + cross[j] + np.einsum("ij,ij->j", b, b)
        else:
            gram += (s[i] * s[j]) @ (b * b)
        unit = shade / np.sqrt(np.einsum("ij,ij->j", shade, shade) + (NOISE / LIGHT) ** 2)
        along = k @ (a * unit) + s @ (b * unit)
        gram -= along[i] * along[j]
        if target is None:
            return gram, np.ones_like(along), np.zeros(0)
        # A film's thickness is held loosely to the swatches'.
        own, held = np.einsum("ij,ij->j", target, unit), NOISE**2
        pulls = k @ (a * target) + s @ (b * target) - along * own + held
        return gram + held, pulls, np.einsum("ij,ij->j", target, target) - own**2 + held

    def columns(self, paints: Paints) -> Array:
        """(bands, pigments) of the first spectrum."""
        return self.absorbing[:, :1] * paints.absorption.T + self.scattering[:, :1] * paints.scattering.T


def _fewest(problem: Problem, paints: Paints, most: int) -> Array:
    """Amounts (pigments, n)."""
    gram, pulls, own = problem.normal(paints)
    (count, total), floor = pulls.shape, 4 * (NOISE / 4) ** 2
    amounts, least = np.zeros((count, total)), np.full(total, np.inf)
    for size in range(1, min(most, count) + 1):
        gains, chosen, found = best_subsets(gram, pair_rows(count), pulls, all_subsets(count, size))
        misfit = own - gains if len(own) else 1 / (gains + 1e-300)
        better = np.flatnonzero((misfit + floor < WORTH * least) & ((gains > 0) | (size == 1)))
        amounts[:, better], least[better] = 0, misfit[better]
        amounts[all_subsets(count, size)[chosen[better]].T, better] = found[:, better] + 1e-12
    return amounts if len(own) else amounts / amounts.sum(0)


class Unmixer(NamedTuple):
    """Opaque paint if there are no `grounds`, and otherwise a film over each in turn. At `most` so many pigments."""

    paints: Paints
    grounds: Array
    most: int

    def opaque(self, spectra: Array, scattering: Array | float = 1) -> Problem:
        """Σ c (K - θ S) = 0, weighted so that its errors are those of reflectance."""
        surface = self.paints.surface
        body = (surface.body(spectra) if any(surface) else spectra).clip(5 * DARKEST, 0.95)
        weights = body * body / (0.5 * scattering * (1 - body * body))
        if any(surface):
            weights *= (1 - surface.outer) * (1 - surface.inner) / (1 - surface.inner * body) ** 2
        return Problem(weights, -weights * remission(surface.body(spectra) if any(surface) else spectra), spectra)

    def film(self, spectra: Array, amounts: Array) -> tuple[Problem, Paints]:
        """The problem near these amounts, and the paints with their bands repeated for each ground."""
        paints, seen = self.paints, self.paints.seen
        absorbed, scattered = amounts.T @ paints.absorption, amounts.T @ paints.scattering
        here = seen(absorbed, scattered, self.grounds)
        by_k, by_s = (
            (seen(absorbed * (1 + 1e-6 * dk), scattered * (1 + 1e-6 * (1 - dk)), self.grounds) - here) / 1e-6
            for dk in (1, 0)
        )
        k, s, absorbed, scattered = (np.tile(part, len(self.grounds)) for part in (*paints[:2], absorbed, scattered))
        target = spectra - (here - by_k - by_s).T
        return Problem((by_k / absorbed).T, (by_s / scattered).T, spectra, target), Paints(k, s, paints.surface)

    def amounts(self, spectra: Array) -> Array:
        """(pigments, n) from (bands, n)."""
        paints, last = self.paints, spectra[-self.paints.absorption.shape[1] :]
        amounts = _fewest(self.opaque(last, paints.scattering.mean(0)[:, None]), paints, self.most)
        if len(self.grounds):
            for pace in (0.5, 0.5, 0.5, 0.5, 0.7, 0.7, 0.7, 0.7, 1, 1):
                fresh = _fewest(*self.film(spectra, amounts), self.most)
                amounts += pace * (fresh * (fresh.sum(0).clip(0.02, 50) / fresh.sum(0)) - amounts)
        elif (paints.scattering != 1).any():
            for _ in range(2):
                amounts = _fewest(self.opaque(last, paints.scattering.T @ amounts), paints, self.most)
        return amounts

    def __call__(self, spectra: Array) -> Array:
        """From (bands, n): each pigment's share, then the RMS misfit in reflectance, then the film's thickness."""
        found = np.empty((len(self.paints.absorption) + 2, spectra.shape[1]), np.float32)
        for start in range(0, spectra.shape[1], run := max(32_768 // len(spectra), 128)):
            part, out = spectra[:, start : start + run].astype(float), found[:, start : start + run]
            amounts = self.amounts(part)
            misses = self.paints.reflectance(amounts.T, self.grounds) - part.T
            out[-1] = amounts.sum(0)
            out[:-2], out[-2] = amounts / out[-1], np.sqrt(np.einsum("ij,ij->i", misses, misses) / len(part))
        return found

    def among(self, chosen: Array) -> "Unmixer":
        """With only some of the pigments."""
        return self._replace(paints=self.paints.where(chosen))
