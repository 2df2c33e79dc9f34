"""Registering bands to one another by the cross-correlation of their edges, to a fraction of a pixel."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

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
    taper = np.outer(*map(np.hanning, first.shape)).astype(np.float32)
    shift = np.zeros(2)
    first, moved = first * taper, second * taper
    for _ in range(2):  # The taper pulls an estimate towards zero, so what is left is measured again.
        shift += phase_cross_correlation(first, moved, upsample_factor=50, normalization=None)[0]
        moved = ndimage.shift(second, shift, order=1) * taper
    correlation = (first * moved).sum() / (np.linalg.norm(first) * np.linalg.norm(moved) + 1e-30)
    return -shift[1], -shift[0], float(correlation)


def _trustworthy(shifts: Array, side: int) -> Array:
    chance = 20 / side  # Well above the best match that two patches of noise find.
    return (shifts[:, 2] > max(0.15, chance, 0.5 * shifts[:, 2].max())) & (np.abs(shifts[:, :2]).max(1) < side / 4)


def _has_parallax(matrix: Array, centres: Array, shifts: Array, side: int) -> bool:
    """Whether patches that match well stay out of line, as on a relief that is seen through several lenses."""
    off = np.hypot(*(transformed(matrix, centres) - centres - shifts[:, :2]).T)
    return bool(np.sum(_trustworthy(shifts, side) & (shifts[:, 2] > 0.5) & (off > 0.6)) >= 2)


def _between(centres: Array, shifts: Array, side: int) -> Array | None:
    """The transformation that the trustworthy shifts agree on. A lens also magnifies each wavelength differently."""
    good = _trustworthy(shifts, side)
    if not good.any():
        return None
    centres, shifts = centres[good], shifts[good, :2]
    matrix = np.eye(3)
    matrix[:2, 2] = np.median(shifts, 0)
    if np.ptp(centres, axis=0).max() < 1.5 * side:  # Patches that overlap cannot show a turn or magnification.
        return matrix
    with suppress(UnderdeterminedError):
        for _ in range(3):
            off = np.hypot(*(transformed(matrix, centres) - centres - shifts).T)
            near = off <= 3 * np.median(off) + 0.1
            if near.sum() >= 4:
                matrix = fit_transformation(centres[near], (centres + shifts)[near], "similarity")
    return matrix


def patch_centres(shape: tuple[int, int], bands: int) -> tuple[Array, int]:
    """The middle pixels (x, y) of up to 16 patches to `register` a picture by, and their side."""
    side = min(max(min(shape) // 3, 64), 256 if bands <= 64 else 96)
    rows, columns = (np.unique(np.linspace(side // 2, size - side + side // 2, 4).astype(int)) for size in shape)
    return np.array([(x, y) for y in rows for x in columns]), side


class Registration(NamedTuple):
    """How the bands lie on the middle one."""

    matrices: list[Array]
    """For each band, from the middle band's pixels to its own."""
    lost: list[int]
    """The bands that matched no neighbour."""
    bent: dict[int, int]
    """The bands that no matrix suits, each with the band that it was matched with, which comes before it."""


def register(patches: Array, valid: Array, centres: Array, each: Callable[..., Iterable[Any]] = map) -> Registration:
    """Register each band to the middle one.

    `patches` is (bands, n, side, side), around `centres` (n, 2). Neighbours in wavelength look most alike,
    but errors add up along a chain. So bands are matched with one anchor until they grow unlike it.
    """
    middle = len(patches) // 2
    middle_edges = tuple(map(edges_of, patches[middle], valid))
    matrices, lost = [np.eye(3)] * len(patches), []
    bent: dict[int, int] = {}

    def matched(patch: tuple[Array, Array, Array]) -> tuple[Array, tuple[float, float, float]]:
        values, usable, anchor_edges = patch
        edges = edges_of(values, usable)
        return edges, shift_between(anchor_edges, edges)

    for bands in (range(middle + 1, len(patches)), range(middle - 1, -1, -1)):
        anchor, known = middle, middle_edges
        for band in bands:
            edges, found = zip(*each(matched, zip(patches[band], valid, known, strict=True)), strict=True)
            shifts = np.array(found)
            step = _between(centres, shifts, valid.shape[-1])
            matrices[band] = matrices[anchor] if step is None else step @ matrices[anchor]
            if anchor in bent or (step is not None and _has_parallax(step, centres, shifts, valid.shape[-1])):
                bent[band] = anchor
            if step is None:
                lost.append(band)
            elif np.median(shifts[:, 2]) < 0.6:
                anchor, known = band, edges
    return Registration(matrices, lost, bent)
