"""Giving regions that are too small to the neighbour that suits them best."""

import heapq

import numpy as np

from ..kernel import Array, kernel
from ..regions import root
from .pixel_edges import RUN, Boundaries, region_areas, swept_areas
from .tracing import join_pairs, renumbered


@kernel
def _absorb(runs: Array, classes: Array, areas: Array, least: float, likeness: Array) -> Array:
    """The class of each region afterwards."""
    parent = np.arange(len(classes))
    # Each region keeps a linked list of the sides of runs that face it, so merging two lists is one step.
    first, last, following = np.full(len(classes), -1), np.full(len(classes), -1), np.full(2 * len(runs), -1)
    for side in range(2 * len(runs)):
        region = runs[side // 2].right if side % 2 else runs[side // 2].left
        following[side], first[region] = first[region], side
        last[region] = side if last[region] < 0 else last[region]
    queue = [
        (areas[region], region) for region in range(len(classes)) if classes[region] >= 0 and areas[region] < least
    ]
    heapq.heapify(queue)
    suit = np.zeros(len(classes))
    while queue:
        area, speck = heapq.heappop(queue)
        if parent[speck] != speck or area != areas[speck]:
            continue
        neighbours, side = [], first[speck]
        while side >= 0:
            run = runs[side // 2]
            other = root(parent, run.left if side % 2 else run.right)
            if other != speck and classes[other] >= 0:
                suit[other] += run.count * (
                    1e9 if classes[other] == classes[speck] else likeness[classes[speck], classes[other]]
                )
                neighbours.append(other)
            side = following[side]
        if not neighbours:
            continue
        host = neighbours[0]
        for other in neighbours:
            host = other if (suit[other], areas[other], other) > (suit[host], areas[host], host) else host
        for other in neighbours:
            suit[other] = 0
        parent[speck], areas[host] = host, areas[host] + area
        following[last[host]], last[host] = first[speck], last[speck]
        if areas[host] < least:
            heapq.heappush(queue, (areas[host], host))
    return np.array([classes[root(parent, region)] for region in range(len(classes))])


def _likeness(colours: Array) -> Array:
    return np.asarray(1 / (1 + np.linalg.norm(colours[:, None].astype(float) - colours, axis=2) / 110))


def absorbed_classes(regions: Array, classes: Array, areas: Array, least: float, colours: Array) -> Array:
    """Each region's class after `absorb_specks`, from a raster of `regions` and their `classes` and `areas`."""
    small = (areas < least)[regions]
    pairs = []
    for one, other in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])):
        parted = (regions[one] != regions[other]) & (small[one] | small[other])
        pairs.append(regions[one][parted].astype(np.int64) << 32 | regions[other][parted])
    neighbours, lengths = np.unique(np.concatenate(pairs), return_counts=True)
    return absorbed_among(np.stack(np.divmod(neighbours, 1 << 32), 1), lengths, classes, areas, least, colours)


def absorbed_among(pairs: Array, lengths: Array, classes: Array, areas: Array, least: float, colours: Array) -> Array:
    """The same from the `pairs` (n, 2) of regions that touch, and the `lengths` of their edges in whole numbers."""
    runs = np.zeros(len(pairs), RUN)
    runs["left"], runs["right"] = pairs.T
    runs["count"] = lengths
    return np.asarray(_absorb(runs, classes, areas.astype(float), float(least), _likeness(colours)))


def absorb_specks(boundaries: Boundaries, least: float, colours: Array) -> Boundaries:
    """Merge regions of fewer than `least` pixels into a neighbour, smallest first.

    The neighbour with the longest shared edge wins, and one of a like colour (`colours` is RGB for each class)
    counts up to five times as much. A speck with nothing but no-data around it stays.
    """
    runs, edges, classes = boundaries
    areas = region_areas(boundaries, swept_areas(runs, edges)[0])
    classes = _absorb(runs, classes, areas, least, _likeness(colours))
    sides = np.c_[runs["left"], runs["right"]]
    alike = classes[sides[:, 0]] == classes[sides[:, 1]]
    return renumbered(Boundaries(runs, edges, classes), join_pairs(len(classes), sides[alike]))
