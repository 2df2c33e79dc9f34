"""The few pigments of a palette that explain each spectrum, by Kubelka-Munk."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, kernel
from ..spectral.dust import left_on_a_wall
from .kubelka_munk import DARKEST, Paints, Surface, remission
from .lattice import film_distances, film_lattice
from .subsets import all_subsets, best_subsets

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
        k, s, _ = paints
        a, b, shade, target = self
        i, j = np.triu_indices(len(k))
        gram = (k[i] * k[j]) @ (a * a)
        if (s == 1).all():  # Single-constant paint needs a third of the work.
            cross = k @ (a * b) + np.einsum("ij,ij->j", b, b) / 2
            gram += cross[i]
            gram += cross[j]
        else:
            gram += (k[i] * s[j] + s[i] * k[j]) @ (a * b) + (s[i] * s[j]) @ (b * b)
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


@kernel
def _take(
    amounts: Array, least: Array, misfit: Array, floor: float, subsets: Array, chosen: Array, found: Array
) -> None:
    for x in range(len(least)):
        if misfit[x] + floor < WORTH * least[x] and (found[0, x] + found[-1, x] > 0 or subsets.shape[1] == 1):
            amounts[:, x], least[x] = 0, misfit[x]
            for i in range(subsets.shape[1]):
                amounts[subsets[chosen[x], i], x] = found[i, x] + 1e-12


def _fewest(problem: Problem, paints: Paints, most: int) -> Array:
    """Amounts (pigments, n)."""
    gram, pulls, own = problem.normal(paints)
    count, total = pulls.shape
    floor = 4 * (NOISE / 4) ** 2
    amounts, least = np.zeros((count, total), np.float32), np.full(total, np.inf, np.float32)
    for size, (gains, chosen, found) in enumerate(best_subsets(gram, pulls, most), 1):
        misfit = own - gains if len(own) else 1 / (gains + np.float32(1e-30))
        _take(amounts, least, misfit.astype(np.float32), floor, all_subsets(count, size), chosen, found)
    return amounts if len(own) else amounts / amounts.sum(0)


class Unmixer(NamedTuple):
    """Opaque paint if there are no `grounds`, and otherwise a film over each in turn. At `most` so many pigments."""

    paints: Paints
    grounds: Array
    most: int

    def opaque(self, spectra: Array, scattering: Array | float = 1) -> Problem:
        """Σ c (K - θ S) = 0, weighted so that its errors are those of reflectance."""
        surface = self.paints.surface
        under = surface.body(spectra) if any(surface) else spectra
        body = under.clip(5 * DARKEST, 0.95)
        weights = body * body / (0.5 * scattering * (1 - body * body))
        if any(surface):
            weights *= (1 - surface.outer) * (1 - surface.inner) / (1 - surface.inner * body) ** 2
        return Problem(weights, -weights * remission(under), spectra)

    def film(self, spectra: Array, amounts: Array) -> tuple[Problem, Paints]:
        """The problem near these amounts, and the paints with their bands repeated for each ground."""
        paints, seen = self.paints, self.paints.seen
        absorbed, scattered = (amounts.T.astype(float) @ part for part in paints[:2])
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
        if len(self.grounds):
            return self._film_amounts(spectra)
        paints = self.paints
        amounts = _fewest(self.opaque(spectra, paints.scattering.mean(0)[:, None]), paints, self.most)
        if (paints.scattering != 1).any():
            for _ in range(2):
                amounts = _fewest(self.opaque(spectra, paints.scattering.T @ amounts), paints, self.most)
        return amounts

    def _film_amounts(self, spectra: Array) -> Array:
        """By damped Gauss-Newton steps from the nearest film of a lattice, which is kept where they lead astray."""
        lattice = film_lattice(len(self.paints.absorption)).astype(np.float32)
        lattice = lattice[np.count_nonzero(lattice, 1) <= self.most]
        start = lattice[film_distances(self.paints, self.grounds, lattice, spectra).argmin(0)].T
        amounts = start.copy()
        for pace in (0.5, 0.5, 0.5, 0.5, 0.7, 0.7, 0.7, 0.7, 1, 1):
            fresh = _fewest(*self.film(spectra, amounts), self.most)
            amounts += pace * (fresh * (fresh.sum(0).clip(0.02, 50) / fresh.sum(0)) - amounts)
        fits = (self.paints.reflectance(tried.T, self.grounds) for tried in (start, amounts))
        before, after = (left_on_a_wall(fitted - spectra.T, fitted) for fitted in fits)
        return np.where(after <= 2 * before + NOISE**2, amounts, start)

    def __call__(self, spectra: Array, wall: bool = False) -> Array:
        """From (bands, n): each pigment's share, then the RMS misfit in reflectance, then the film's thickness.

        On a `wall`, what shade and dust can explain counts for little in that misfit.
        """
        found = np.empty((len(self.paints.absorption) + 2, spectra.shape[1]), np.float32)
        k, s, surface = self.paints
        single = self._replace(paints=Paints(k.astype(np.float32), s.astype(np.float32), Surface(*map(float, surface))))
        run = max(65_536 // len(spectra), 256)
        for start in range(0, spectra.shape[1], run):
            part, out = spectra[:, start : start + run].astype(np.float32), found[:, start : start + run]
            amounts = single.amounts(part)
            fitted = single.paints.reflectance(amounts.T, self.grounds)
            misses = fitted - part.T
            squares = left_on_a_wall(misses, fitted) if wall else np.einsum("ij,ij->i", misses, misses) / len(part)
            out[-1] = amounts.sum(0)
            out[:-2], out[-2] = amounts / out[-1], np.sqrt(squares)
        return found

    def among(self, chosen: Array) -> "Unmixer":
        """With only some of the pigments."""
        return self._replace(paints=self.paints.where(chosen))
