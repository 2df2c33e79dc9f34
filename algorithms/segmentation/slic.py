"""SLIC superpixels (Achanta et al. 2012), and the search for their step and compactness."""

from itertools import product

import numpy as np
from scipy import ndimage

from ..kernel import Array, kernel
from ..regions import label_regions, number_sets, root, unite

STEPS = (4, 6, 8, 11, 15, 20)
COMPACTNESSES = (5.0, 10.0, 20.0)
ROUNDS = 10


@kernel
def _cluster(lab: Array, valid: Array, step: int, compactness: float) -> Array:
    height, width = valid.shape
    across = -(-width // step)
    clusters = np.empty((height, width), np.int32)
    for y in range(height):
        clusters[y] = y // step * across + np.arange(width) // step
    sums, nearest = np.empty((clusters[-1, -1] + 1, 6)), np.empty((height, width), np.float32)
    weight = np.float32((compactness / step) ** 2)
    for _ in range(ROUNDS):
        sums[:], nearest[:] = 0, np.inf
        for y in range(height):
            for x in range(width):
                if valid[y, x]:
                    i = clusters[y, x]
                    sums[i, 0], sums[i, 1], sums[i, 2] = sums[i, 0] + 1, sums[i, 1] + y, sums[i, 2] + x
                    for band in range(3):
                        sums[i, 3 + band] += lab[band, y, x]
        for i in np.flatnonzero(sums[:, 0]):
            cy, cx = np.float32(sums[i, 1] / sums[i, 0]), np.float32(sums[i, 2] / sums[i, 0])
            light = np.float32(sums[i, 3] / sums[i, 0])
            a, b = np.float32(sums[i, 4] / sums[i, 0]), np.float32(sums[i, 5] / sums[i, 0])
            for y in range(max(int(cy) - step, 0), min(int(cy) + step + 1, height)):
                for x in range(np.uint64(max(int(cx) - step, 0)), np.uint64(min(int(cx) + step + 1, width))):
                    far = weight * ((np.float32(y) - cy) ** 2 + (np.float32(x) - cx) ** 2)
                    far += (lab[0, y, x] - light) ** 2 + (lab[1, y, x] - a) ** 2 + (lab[2, y, x] - b) ** 2
                    clusters[y, x] = i if far < nearest[y, x] else clusters[y, x]
                    nearest[y, x] = min(far, nearest[y, x])
    return np.where(valid, clusters, np.int32(-1))


@kernel
def _adopt_strays(lab: Array, valid: Array, regions: Array, areas: Array, least: int) -> Array:
    """Join each fragment of fewer than `least` pixels to a neighbour, across its gentlest step in colour."""
    height, width = regions.shape
    host, gentlest = np.arange(len(areas)), np.full(len(areas), np.inf)
    for y in range(height):
        for x in range(width):
            own = regions[y, x]
            if areas[own] < least and valid[y, x]:
                for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    if 0 <= row < height and 0 <= column < width and valid[row, column] and regions[row, column] != own:
                        step = 0.0
                        for band in range(3):
                            step += (lab[band, y, x] - lab[band, row, column]) ** 2
                        if step < gentlest[own]:
                            host[own], gentlest[own] = regions[row, column], step
    parent = np.arange(len(areas))
    for region in range(len(areas)):
        unite(parent, region, root(parent, host[region]))
    return number_sets(parent)


def slic(lab: Array, valid: Array, step: int, compactness: float) -> Array:
    """Number the connected superpixels of a Lab picture (3, rows, columns) from 0. No-data is -1."""
    lab, valid = np.ascontiguousarray(lab, np.float32), np.ascontiguousarray(valid)
    regions, areas, first = label_regions(
        _cluster(lab, valid, step, float(compactness)), np.zeros(valid.shape, np.uint8)
    )
    numbers = np.where(valid.flat[first], _adopt_strays(lab, valid, regions, areas, step * step // 4), -1)
    return (np.unique(np.r_[-1, numbers], return_inverse=True)[1][1:] - 1).astype(np.int32)[regions]


def _strong_edges(lab: Array, valid: Array) -> list[Array]:
    """For each axis, the pairs of neighbours between which colour changes most, and clearly."""
    edges = []
    for axis in (0, 1):
        steps = np.linalg.norm(np.diff(ndimage.gaussian_filter1d(lab, 1, 2 - axis), axis=axis + 1), axis=0)
        inside = np.delete(ndimage.minimum_filter(valid, 5), 0, axis)
        edges.append(
            inside & (steps > max(5, 3 * np.median(steps))) & (steps == ndimage.maximum_filter1d(steps, 3, axis))
        )
    return edges


def search_slic(
    lab: Array, valid: Array, steps: tuple[int, ...] = STEPS, compactnesses: tuple[float, ...] = COMPACTNESSES
) -> tuple[int, float]:
    """The step and compactness whose boundaries overlap the picture's edges most, beyond what chance would give."""
    edges = np.concatenate([part.ravel() for part in _strong_edges(lab, valid)])

    def overlap(choice: tuple[int, float]) -> float:
        superpixels = slic(lab, valid, *choice)
        cuts = np.concatenate([np.diff(superpixels, axis=axis).ravel() != 0 for axis in (0, 1)])
        return float(cuts[edges].sum() / max(edges.sum(), 1) - cuts.mean())

    return max(product(steps, compactnesses), key=overlap)
