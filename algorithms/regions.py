"""Connected regions of a class map."""

import numpy as np

from .kernel import Array, inline, kernel

APART, FALLING, RISING = 0, 1, 2
"""What is joined at a pixel corner: nothing, upper left with lower right, or lower left with upper right."""


@inline
def _saddle(labels: Array, y: int, x: int) -> int:
    height, width = labels.shape
    a, b, c, d = labels[y - 1, x - 1], labels[y - 1, x], labels[y, x - 1], labels[y, x]
    if a != d or b != c:
        return FALLING if a == d else RISING
    lead = 0
    for row in range(max(y - 2, 0), min(y + 2, height)):
        for column in range(max(x - 2, 0), min(x + 2, width)):
            lead += int(labels[row, column] == a) - int(labels[row, column] == b)
    return FALLING if lead < 0 else RISING if lead > 0 else APART


@kernel
def diagonal_links(labels: Array, void: int) -> Array:
    """For the upper left corner of each pixel, which two pixels of one class are joined across it.

    A slanting line one pixel wide touches itself only at corners. Where two classes could both be joined, the
    one that is rarer nearby is the line. The class `void` is never joined.
    """
    height, width = labels.shape
    links = np.zeros((height, width), np.uint8)
    for y in range(1, height):
        above, below = labels[y - 1], labels[y]
        for x in range(1, width):
            a, b, c, d = above[x - 1], above[x], below[x - 1], below[x]
            if a != b and c != d and a != c and b != d and (a == d or b == c):
                link = _saddle(labels, y, x)
                links[y, x] = APART if (a if link == FALLING else b) == void else link
    return links


@inline
def root(parent: Array, i: int) -> int:
    """The representative of `i` in a union-find forest."""
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = parent[i]
    return i


@inline
def unite(parent: Array, i: int, j: int) -> None:
    """Join two sets under the lower of their representatives."""
    a, b = root(parent, i), root(parent, j)
    parent[max(a, b)] = min(a, b)


@kernel
def number_sets(parent: Array) -> Array:
    """Number the sets of a forest built by `unite` from 0, in the order of their first members."""
    numbers = np.empty(len(parent), np.int32)
    count = 0
    for i in range(len(parent)):
        if parent[i] == i:
            numbers[i] = count
            count += 1
        else:
            numbers[i] = numbers[parent[i]]
    return numbers


@kernel
def label_regions(labels: Array, links: Array) -> tuple[Array, Array, Array]:
    """Each pixel's region, and each region's area and first pixel (as a flat index), in reading order."""
    height, width = labels.shape
    regions = np.empty((height, width), np.int32)
    parent = np.empty(height * width, np.int32)
    starts = np.empty(height * width + 1, np.int32)
    runs = 0
    for y in range(height):
        for x in range(width):
            fresh = x == 0 or labels[y, x] != labels[y, x - 1]
            if fresh:
                parent[runs], starts[runs] = runs, y * width + x
                runs += 1
            regions[y, x] = runs - 1
            if y and labels[y - 1, x] == labels[y, x] and (fresh or labels[y - 1, x - 1] != labels[y, x]):
                unite(parent, runs - 1, regions[y - 1, x])
            if fresh and y and x:
                if links[y, x] == FALLING:
                    unite(parent, runs - 1, regions[y - 1, x - 1])
                elif links[y, x] == RISING:
                    unite(parent, runs - 2, regions[y - 1, x])
    starts[runs] = height * width
    numbers = number_sets(parent[:runs])
    areas = np.zeros(numbers.max() + 1, np.int64)
    first = np.zeros_like(areas)
    flat = regions.ravel()
    for run in range(runs - 1, -1, -1):
        flat[starts[run] : starts[run + 1]] = numbers[run]
        areas[numbers[run]] += starts[run + 1] - starts[run]
        first[numbers[run]] = starts[run]
    return regions, areas, first


def regions_of(labels: Array) -> tuple[Array, Array, Array]:
    """`label_regions` with thin slanting lines kept whole. Class -1 is no-data."""
    return label_regions(labels, diagonal_links(labels, -1))
