"""The best paths along the crests of a map: maximum-sum paths in its maximum spanning forest.

The forest joins any two places by way of the highest pass between them, so it follows a crest round every corner and
across its gaps. No smoothness is asked for, which suits a crack.
"""

import numpy as np

from ..kernel import Array, inline, kernel

_MOST_ROUNDS = 24


@inline
def _root(sets: Array, node: int) -> int:
    while sets[node] != node:
        sets[node] = sets[sets[node]]
        node = sets[node]
    return node


@kernel
def _forest(pixels: Array, height: int, width: int) -> tuple[Array, Array]:
    """Kruskal's method on flat `pixels`, the highest first. Gives each one's parent, and an order with leaves first."""
    count = len(pixels)
    nodes = np.full(height * width, count, np.int32)
    sets, degrees, links = np.arange(count).astype(np.int32), np.zeros(count, np.uint8), np.zeros(count, np.int32)
    steps = (-width - 1, -width, 1 - width, -1, 1, width - 1, width, width + 1)
    for node in range(count):
        nodes[pixels[node]] = node
        while True:
            own, highest = _root(sets, node), count
            for step in steps:
                other = nodes[pixels[node] + step]
                if other < highest and _root(sets, other) != own:
                    highest = other
            if highest == count:
                break
            other = _root(sets, highest)
            sets[max(own, other)] = min(own, other)
            for one, two in ((node, highest), (highest, node)):
                degrees[one] += 1
                links[one] ^= two
    # A leaf's one link is its parent, so plucking the leaves roots each tree with no lists of neighbours.
    parents, order, done = np.full(count, -1, np.int32), np.empty(count, np.int32), 0
    for first in range(count):
        node = first
        while degrees[node] == 1:
            parent = links[node]
            parents[node], degrees[node], order[done] = parent, 0, node
            degrees[parent] -= 1
            links[parent] ^= node
            node, done = parent, done + 1
    order[done:] = np.flatnonzero(parents < 0)
    return parents, order


@kernel
def _claim(claimed: Array, pixel: int, radius: float) -> None:
    height, width = claimed.shape
    row, column, reach = pixel // width, pixel % width, int(radius)
    for y in range(max(row - reach, 0), min(row + reach + 1, height)):
        half = int(np.sqrt(radius**2 - (y - row) ** 2))
        claimed[y, max(column - half, 0) : column + half + 1] = True


@kernel
def _best_arms(parents: Array, gains: Array, steps: Array, free: Array) -> tuple[Array, Array]:
    """The sums of the two best paths down from each node, and the children that they start at. Leaves come first."""
    sums, children = np.zeros((len(parents), 2), np.float32), np.full((len(parents), 2), -1, np.int32)
    for node in range(len(parents)):
        parent = parents[node]
        if parent < 0 or not free[node] or not free[parent]:
            continue
        total = sums[node, 0] + gains[node] * steps[node]
        if total > sums[parent, 0]:
            sums[parent, 1], children[parent, 1] = sums[parent, 0], children[parent, 0]
            sums[parent, 0], children[parent, 0] = total, node
        elif total > sums[parent, 1]:
            sums[parent, 1], children[parent, 1] = total, node
    return sums, children


@kernel
def _arm(children: Array, node: int, pixels: Array, claimed: Array, path: Array, length: int) -> int:
    """Add the best path down from a node to `path`. Gives its new length, or -1 if it runs into what is claimed."""
    while node >= 0 and length >= 0:
        path[length] = pixels[node]
        length = -1 if claimed[pixels[node]] else length + 1
        node = children[node, 0]
    return length


@kernel
def _paths(pixels: Array, parents: Array, steps: Array, gains: Array, radii: Array, least: float) -> list[Array]:
    """Each round takes the best paths that keep clear of one another."""
    claimed = np.zeros(radii.shape, np.bool_)
    flat, path, paths = claimed.ravel(), np.empty(len(pixels), np.int64), []
    for _ in range(_MOST_ROUNDS):
        free = ~flat[pixels]
        sums, children = _best_arms(parents, gains, steps, free)
        totals = sums[:, 0] + sums[:, 1] + gains
        tops = np.flatnonzero(free & (totals > least))
        if not len(tops):
            break
        for top in tops[np.argsort(-totals[tops])]:
            length = _arm(children, top, pixels, flat, path, 0)
            path[: max(length, 0)] = path[: max(length, 0)][::-1].copy()
            length = _arm(children, children[top, 1], pixels, flat, path, length)
            if length > 0:
                paths.append(path[:length].copy())
                for pixel in path[:length]:
                    _claim(claimed, pixel, radii.ravel()[pixel])
    return paths


def best_paths(heights: Array, gains: Array, radii: Array, least: float) -> list[Array]:
    """Paths (points, 2) of rows and columns, over the pixels whose `heights` (uint16) are not 0.

    Along each, the `gains` per pixel of length sum to more than `least`. No later path comes within its `radii`.
    """
    height, width = heights.shape
    heights = np.pad(heights, 1).ravel()
    pixels = np.flatnonzero(heights)
    pixels = pixels[np.argsort(~heights[pixels], kind="stable")]
    parents, order = _forest(pixels, height + 2, width + 2)
    places = np.empty(len(order) + 1, np.int32)
    places[order], places[-1] = np.arange(len(order)), -1
    pixels, parents = pixels[order], places[parents[order]]
    apart = np.abs(pixels - pixels[parents])
    steps = np.where((apart == 1) | (apart == width + 2), np.float32(1), np.float32(2**0.5))
    gains, radii = (np.pad(one.astype(np.float32), 1) for one in (gains, radii))
    paths = _paths(pixels, parents, steps, gains.ravel()[pixels], radii, float(least))
    return [np.stack(np.divmod(path, width + 2), 1) - 1 for path in paths]
