"""Registering bands to one another, to a fraction of a pixel."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy import ndimage
from skimage.registration import phase_cross_correlation

from ..kernel import Array
from .homography import UnderdeterminedError, fit_transformation, transformed


def edges_of(band: Array, valid: Array) -> Array:
    """Contrast may reverse from one band to the next, but edges stay where they are."""
    edges = ndimage.gaussian_gradient_magnitude(band.astype(np.float32), 1) * ndimage.minimum_filter(valid, 9)
    edges = np.sqrt(edges / (edges.mean() + 1e-30))
    return edges - ndimage.gaussian_filter(edges, 2)  # Broad features that two bands do not share would bias a match.


def shift_between(first: Array, second: Array) -> tuple[float, float, float]:
    """Where `second` shows what `first` does, as (x, y), and how alike they then are."""
    if not (first.any() and second.any()):
        return 0, 0, 0
    taper, shift = np.outer(*map(np.hanning, first.shape)).astype(np.float32), np.zeros(2)
    first, moved = first * taper, second * taper
    for _ in range(2):  # The taper pulls an estimate towards zero, so what is left is measured again.
        shift += phase_cross_correlation(first, moved, upsample_factor=50, normalization=None)[0]
        moved = ndimage.shift(second, shift, order=1) * taper
    return -shift[1], -shift[0], float((first * moved).sum() / (np.linalg.norm(first) * np.linalg.norm(moved) + 1e-30))


def _between(centres: Array, shifts: Array, side: int) -> Array | None:
    """The transformation that the trustworthy shifts agree on. A lens also magnifies each wavelength differently."""
    chance = 20 / side  # Well above the best match that two patches of noise find.
    good = (shifts[:, 2] > max(0.15, chance, 0.5 * shifts[:, 2].max())) & (np.abs(shifts[:, :2]).max(1) < side / 4)
    if not good.any():
        return None
    centres, shifts, matrix = centres[good], shifts[good, :2], np.eye(3)
    matrix[:2, 2] = np.median(shifts, 0)
    for _ in range(3):
        off = np.hypot(*(transformed(matrix, centres) - centres - shifts).T)
        if np.ptp(centres, axis=0).max() < 1.5 * side:  # Patches that overlap cannot show a turn or magnification.
            break
        near = off <= 3 * np.median(off) + 0.1
        try:
            matrix = (
                fit_transformation(centres[near], (centres + shifts)[near], "similarity") if near.sum() >= 4 else matrix
            )
        except UnderdeterminedError:
            break
    return matrix


def register(
    patches: Array, valid: Array, centres: Array, each: Callable[..., Iterable[Any]] = map
) -> tuple[list[Array], list[int]]:
    """For each band, the matrix from the middle band's pixels to its own; and the bands that matched no neighbour.

    `patches` is (bands, n, side, side), around `centres` (n, 2). Neighbours in wavelength look most alike,
    but errors add up along a chain. So bands are matched with one anchor until they grow unlike it.
    """
    middle, lost = len(patches) // 2, []
    matrices, first = [np.eye(3)] * len(patches), tuple(map(edges_of, patches[middle], valid))

    def matched(patch: tuple[Array, Array, Array]) -> tuple[Array, tuple[float, float, float]]:
        return (edges := edges_of(*patch[:2])), shift_between(patch[2], edges)

    for bands in (range(middle + 1, len(patches)), range(middle - 1, -1, -1)):
        anchor, known = middle, first
        for band in bands:
            edges, found = zip(*each(matched, zip(patches[band], valid, known, strict=True)), strict=True)
            shifts = np.array(found)
            step = _between(centres, shifts, valid.shape[-1])
            matrices[band] = matrices[anchor] if step is None else step @ matrices[anchor]
            if step is None:
                lost.append(band)
            elif np.median(shifts[:, 2]) < 0.6:
                anchor, known = band, edges
    return matrices, lost
