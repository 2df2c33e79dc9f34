"""From a spectrum back to shares: find the nearest of many recipes, then step by generalised least squares."""

from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..kernel import Array, fast_kernel
from .foreign import Gate
from .forward import Forward

AXES = 12
LEVELS = np.array([0, 0.003, 0.008, 0.02, 0.05])
"""Noise in single bands that a camera may add to the ladder's own. Each pixel's roughness picks its level."""
LIGHT = 0.07
"""The unevenness of light that is expected of any spectrum with a camera's noise."""
ON_A_WALL = np.array([0, 0.2, 0.015, 0.008, 0, 0, 0])
"""What shade, a `veil` of dust and another instrument add to `Forward.noise`, for a spectrum unlike the ladder's."""
DIMMEST = 2.2
"""The factor in brightness beyond which a spectrum is no longer the same paint in other light."""
UNLIKE, FOREIGN = 3.5, 4.0
"""Misfits for each degree of freedom: beyond which a spectrum is judged as on a wall, and then as other pigments."""


@fast_kernel
def _nearest(dots: Array, lengths: Array) -> Array:
    """The recipe of least distance, with a difference in brightness counting for little."""
    nodes, least = np.zeros(dots.shape[1], np.int32), np.full(dots.shape[1], np.inf, np.float32)
    for node in range(len(dots)):
        row, length, free = dots[node], lengths[node], np.float32(1 / (lengths[node] + 100))
        for x in range(len(row)):
            far = length - np.float32(2) * row[x] - free * (row[x] - length) * (row[x] - length)
            better = far < least[x]
            nodes[x], least[x] = node if better else nodes[x], far if better else least[x]
    return nodes


@fast_kernel
def _stepped(places: Array, starts: Array, levels: Array, tables: tuple[Array, Array, Array, Array, Array]) -> Array:
    """Shares and deviations. `starts` is left holding the recipe at which each answer was found."""
    nodes, neighbours, expected, matrices, deviations = tables
    pigments, depth = nodes.shape[1], places.shape[1]
    out, freedom = np.empty(matrices.shape[3], np.float32), max(depth - pigments + 1, 1)
    found = np.full((2 * pigments, len(places)), np.nan, np.float32)
    for x in range(len(places)):
        for wall in range(2):
            node, misfit = starts[x], 0.0
            for attempt in range(4):
                for i in range(len(out)):
                    total = np.float32(0)
                    for j in range(depth):
                        total += matrices[wall, levels[x], node, i, j] * (places[x, j] - expected[node, j])
                    out[i] = total
                misfit, whole = 0.0, 0.0
                for i in range(pigments, len(out)):
                    misfit += out[i] * out[i]
                for i in range(pigments):  # A recipe beyond the pure pigments is a misfit too.
                    share = nodes[node, i] + out[i]
                    misfit += (min(share + 0.02, 0) / deviations[wall, levels[x], node, i]) ** 2
                    out[i] = max(share, 0)
                    whole += out[i]
                best, least, before = node, np.inf, -1
                while best != before:
                    before = best
                    for k in range(neighbours.shape[1]):
                        other, far = neighbours[before, k], 0.0
                        for i in range(pigments):
                            far += (nodes[other, i] * whole - out[i]) ** 2
                        if far < least:
                            best, least = other, far
                if best == node or attempt == 3:
                    break
                node = best
            along, length = 0.0, 1e-12
            for j in range(depth):
                along, length = along + places[x, j] * expected[node, j], length + expected[node, j] ** 2
            if misfit < freedom * (FOREIGN if wall else UNLIKE) and 1 / DIMMEST < along / length < DIMMEST:
                for i in range(pigments):
                    found[i, x], found[pigments + i, x] = out[i] / whole, deviations[wall, levels[x], node, i]
                starts[x] = node
                break
    return found


def _recipes(pigments: int) -> Array:
    """A lattice over all mixtures, finer where a share is small, since there a spectrum changes fastest."""
    parts = max(n for n in range(2, 41) if comb(n + pigments - 1, pigments - 1) <= 1500)
    cuts = np.array(list(combinations(range(parts + pigments - 1), pigments - 1)))
    shares = (np.diff(cuts, prepend=-1, append=parts + pigments - 1) - 1) ** 1.5
    return shares / shares.sum(1, keepdims=True)


class Inverse(NamedTuple):
    """Orthonormal `axes` that hold the smooth part of a spectrum, and what `_nearest` and `_stepped` need on them.

    `rough` is the ladder's noise in one band, and `usual` that of a camera whose bands are too few to show their own.
    """

    axes: Array
    rough: float
    probes: Array
    lengths: Array
    tables: tuple[Array, Array, Array, Array, Array]
    gate: Gate
    usual: float

    @classmethod
    def of(cls, forward: Forward, camera: Array, noise: float) -> "Inverse":
        """For spectra that the matrix `camera` gives from the forward model's, with about this `noise` in each band."""
        pigments = forward.steps.shape[1]
        nodes = _recipes(pigments)
        spectra, slopes = forward.spectra(nodes) @ camera.T, forward.slopes(nodes) @ camera.T
        changes = [
            forward.changes(nodes, way) @ camera.T for way in (forward.noise, np.hypot(forward.noise, ON_A_WALL))
        ]
        units = slopes / (np.linalg.norm(slopes, axis=2, keepdims=True) + 1e-9)
        every = np.concatenate([part.reshape(-1, spectra.shape[1]) for part in (3 * changes[1], units)])
        grounds_seen = camera.reshape(len(camera), -1, forward.grounds.shape[1]).any((0, 2)).sum()
        depth = (AXES + 2 * (pigments - 2)) * grounds_seen
        axes = np.linalg.eigh(every.T @ every)[1][:, ::-1][:, :depth].T
        expected, slopes, eye = spectra @ axes.T, slopes @ axes.T, np.eye(len(axes))
        # With few bands a pixel's noise cannot be told from its shape, and the camera's usual noise is taken.
        levels = LEVELS if len(camera) - len(axes) > 2 else np.array([max(noise, LEVELS[1])])
        whites = (forward.noise[0] ** 2 + levels**2)[:, None, None, None] * eye
        ways = np.stack(changes) @ axes.T
        lit = (LIGHT * (levels > 0))[:, None, None, None] ** 2 * expected[..., None] * expected[:, None]
        whitening = np.linalg.inv(np.linalg.cholesky((ways.mT @ ways)[:, None] + whites + lit))
        lines = whitening @ slopes.mT
        centring = np.eye(pigments) - 1 / pigments
        posteriors = centring @ np.linalg.inv(lines.mT @ lines + 4 * np.eye(pigments)) @ centring
        steps = posteriors @ lines.mT
        matrices = np.concatenate([steps, eye - lines @ steps], -2) @ whitening
        nuisances = ways[1, :, 1 : -pigments - 1]
        metric = np.linalg.inv((nuisances.mT @ nuisances).mean(0) + (forward.noise[0] ** 2 + LEVELS[1] ** 2) * eye)
        if pigments == 2:
            neighbours = (np.arange(len(nodes))[:, None] + [-1, 0, 1]).clip(0, len(nodes) - 1)
        else:
            neighbours = KDTree(nodes).query(nodes, min(3 * pigments**2, len(nodes)))[1]
        gate = Gate.of(forward, nodes, axes @ camera, forward.noise[0] ** 2 + levels**2)
        deviations = np.sqrt(posteriors.diagonal(0, -2, -1).clip(1e-8))
        nodes, expected, matrices, deviations, axes, probes = (
            np.ascontiguousarray(part, np.float32)
            for part in (nodes, expected, matrices, deviations, axes, expected @ metric)
        )
        tables = nodes, neighbours.astype(np.int32), expected, matrices, deviations
        return cls(axes, float(forward.noise[0]), probes, (probes * expected).sum(1), tables, gate, float(levels[0]))

    def __call__(self, spectra: Array) -> Array:
        """From (bands, n): each pigment's share, and then each one's deviation. NaN where they are other pigments."""
        spectra, spare = np.asarray(spectra, np.float32), self.axes.shape[1] - len(self.axes)
        found = np.empty((2 * self.tables[0].shape[1], spectra.shape[1]), np.float32)
        limits = (2 * self.rough**2 + LEVELS[1:] * np.maximum(LEVELS[:-1], 0.0003)) * max(spare, 1)
        run = max(160_000 // len(self.probes), 256)
        for start in range(0, spectra.shape[1], run):
            part = spectra[:, start : start + run]
            places = part.T @ self.axes.T
            roughness = np.einsum("ij,ij->j", part, part) - np.einsum("ij,ij->i", places, places)
            levels = np.searchsorted(limits, roughness) * (spare > 2)
            nodes = _nearest(self.probes @ places.T, self.lengths)
            answers = _stepped(places, nodes, levels, self.tables)
            variances = np.maximum(roughness / spare, self.rough**2) if spare > 2 else self.usual**2 + self.rough**2
            answers[:, self.gate.foreign(places, nodes, levels, variances)] = np.nan
            found[:, start : start + run] = answers
        return found
