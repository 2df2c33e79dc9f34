"""SLIC superpixels (Achanta et al. 2012), and the search for their step and compactness."""

from collections.abc import Callable, Iterable
from itertools import product

import numpy as np
from scipy import ndimage

from ..kernel import Array, kernel
from ..regions import label_regions, number_sets, root, unite

STEPS = (4, 6, 8, 11, 15, 20)
COMPACTNESSES = (5.0, 10.0, 20.0)
ROUNDS = 10
STRIP = 8
"""Rows whose pixels are held together. One row of a superpixel is too short for vector instructions."""


def _in_strips(planes: Array) -> Array:
    """(..., rows, columns) as (..., strips, a strip's pixels column by column), filled up with zeros."""
    *others, height, width = planes.shape
    if height % STRIP:
        planes = np.pad(planes, [*[(0, 0)] * len(others), (0, -height % STRIP), (0, 0)])
    return planes.reshape(*others, -1, STRIP, width).swapaxes(-1, -2).copy().reshape(*others, -1, STRIP * width)


@kernel
def _recount(lab: Array, clusters: Array, usable: Array, counted: Array, sums: Array) -> None:
    """Bring each cluster's `sums` of 1, y, x, L, a and b up to date, for the pixels that moved since `counted`."""
    moved = np.empty(clusters.shape[1] + 1, np.uint32)
    for strip in range(len(clusters)):
        count = np.uint64(0)
        for k in range(clusters.shape[1]):
            moved[count] = k
            count += np.uint64((clusters[strip, k] != counted[strip, k]) & usable[strip, k])
        for k in moved[:count]:
            new, old = clusters[strip, k], counted[strip, k]
            counted[strip, k] = new
            for row, sign in ((new, 1.0), (old, -1.0)):
                sums[row, 0] += sign
                sums[row, 1] += sign * (strip * STRIP + k % STRIP)
                sums[row, 2] += sign * (k // STRIP)
                for band in range(3):
                    sums[row, 3 + band] += sign * lab[band, strip, k]


@kernel
def _assign(
    lab: Array, places: Array, numbers: Array, centres: Array, step: int, weight: np.float32, clusters: Array
) -> None:
    """Give each pixel the number of the nearest of the `centres` (y, x, L, a, b) that lie within a `step` of it.

    `places` are the rows and columns of the pixels of the first strip. One strip is done at a time, in the cache.
    """
    nearest, winners = np.empty(clusters.shape[1], np.float32), np.empty(clusters.shape[1], np.int32)
    middles, reach = np.floor(centres[:, 0]), np.float32(step)
    rows, columns = places[0], places[1]
    for strip in range(len(clusters)):
        top, own, light, a, b = np.float32(strip * STRIP), clusters[strip], lab[0, strip], lab[1, strip], lab[2, strip]
        nearest[:], winners[:] = np.inf, -1
        for i in np.flatnonzero((middles + reach >= top) & (middles - reach < top + np.float32(STRIP))):
            cy, cx, cl, ca, cb = centres[i, 0], centres[i, 1], centres[i, 2], centres[i, 3], centres[i, 4]
            number, middle = numbers[i], middles[i]
            start, stop = max(int(cx) - step, 0) * STRIP, min((int(cx) + step + 1) * STRIP, len(own))
            for k in range(np.uint64(start), np.uint64(stop)):
                y = top + rows[k]
                far = weight * ((y - cy) ** 2 + (columns[k] - cx) ** 2)
                far += (light[k] - cl) ** 2 + (a[k] - ca) ** 2 + (b[k] - cb) ** 2
                far = far if abs(y - middle) <= reach else np.float32(np.inf)
                # The numbers rise. A store that hangs on a condition would be slow on AMD's processors.
                winners[k] = max(winners[k], number if far < nearest[k] else np.int32(-1))
                nearest[k] = min(far, nearest[k])
        for k in range(len(own)):
            own[k] = own[k] if winners[k] < 0 else winners[k]


def _cluster(lab: Array, valid: Array, step: int, compactness: float) -> Array:
    """k-means in colour and place, from a grid of squares."""
    height, width = valid.shape
    rows, columns = (np.arange(size, dtype=np.int32) // step for size in valid.shape)
    clusters = _in_strips(rows[:, None] * (columns[-1] + 1) + columns)
    colours, usable = _in_strips(lab), _in_strips(valid)
    places = _in_strips(np.indices((STRIP, width), np.float32)).reshape(2, -1)
    counted = np.full_like(clusters, -1)
    sums = np.zeros((clusters.max() + 2, 6))  # The last row is for the cluster -1.
    for _ in range(ROUNDS):
        _recount(colours, clusters, usable, counted, sums)
        numbers = np.flatnonzero(sums[:-1, 0]).astype(np.int32)
        centres = (sums[numbers, 1:] / sums[numbers, :1]).astype(np.float32)
        _assign(colours, places, numbers, centres, step, np.float32((compactness / step) ** 2), clusters)
    in_rows = clusters.reshape(-1, width, STRIP).swapaxes(1, 2).reshape(-1, width)[:height]
    return np.ascontiguousarray(np.where(valid, in_rows, np.int32(-1)))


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
    lab: Array,
    valid: Array,
    steps: tuple[int, ...] = STEPS,
    compactnesses: tuple[float, ...] = COMPACTNESSES,
    each: Callable[..., Iterable[float]] = map,
) -> tuple[int, float]:
    """The step and compactness whose boundaries overlap the picture's edges most, beyond what chance would give."""
    edges = np.concatenate([part.ravel() for part in _strong_edges(lab, valid)])

    def overlap(choice: tuple[int, float]) -> float:
        superpixels = slic(lab, valid, *choice)
        cuts = np.concatenate([np.diff(superpixels, axis=axis).ravel() != 0 for axis in (0, 1)])
        return float(cuts[edges].sum() / max(edges.sum(), 1) - cuts.mean())

    choices = list(product(steps, compactnesses))
    return choices[np.argmax(list(each(overlap, choices)))]
