"""Merging across scales: a region stays only if its colours argue for it more strongly than its outline costs."""

import numpy as np

from ..kernel import Array, int64, kernel, unsigned
from ..regions import regions_of
from .colour_density import NAT
from .mixed_pixels import PURE, dot

WIDEST = 128
"""Larger regions always stay. This bounds how far one pixel's influence reaches."""
SURE = 4.0
"""The most that one pixel can argue, in nats."""
INDEPENDENT = 60
"""Beyond this area pixels repeat one another, and their evidence grows only as fast as the outline."""
SOFT_EDGE = 14.0
"""Cost in nats of one pixel of outline across which the colour does not change."""


@kernel
def _members(regions: Array, areas: Array, largest: int) -> tuple[Array, Array]:
    """The flat indices of the pixels of small regions, grouped by region."""
    ends = np.zeros(len(areas) + 1, np.int64)
    ends[1:] = np.cumsum(np.where(areas <= largest, areas, 0))
    pixels, filled = np.empty(ends[-1], np.int32), ends.copy()
    for i, region in enumerate(regions.ravel()):
        if areas[region] <= largest:
            pixels[filled[region]] = i
            filled[region] += 1
    return pixels, ends


@kernel
def _merge(
    labels: Array, regions: Array, order: Array, pixels: Array, ends: Array, rgb: Array, mixed: Array, indices: Array,
    costs: Array, specks: Array, noise: float, flatness: float,
) -> None:  # fmt: skip
    width, classes, owners = labels.shape[1], labels.reshape(-1), regions.ravel()
    codes, rows, (red, green, blue) = mixed.ravel(), indices.ravel(), rgb.reshape(3, -1)
    border, softness, sure = np.zeros(costs.shape[1]), np.zeros(costs.shape[1]), int(SURE * NAT)
    across = np.empty((4 * np.diff(ends).max() + 1, 2), np.uint32)
    for region in order:
        first, end = ends[region], ends[region + 1]
        own, top = classes[pixels[first]], pixels[first] // width
        start, left, right, count = top * width, width, 0, 0
        for k in range(first, end):
            i = int64(pixels[k])
            start += width * (i - start >= width)  # A region skips no row.
            x = i - start
            left, right = min(left, x), max(right, x)
            up, down = width * (i >= width), width * (i + width < len(classes))
            for near in (i - up, i + down, i - (x > 0), i + (x + 1 < width)):
                across[count, 0], across[count, 1] = i, near
                count += (owners[unsigned(near)] != region) & (classes[unsigned(near)] >= 0)
        if own < 0 or start // width - top > WIDEST or right - left > WIDEST:
            continue
        border[:], softness[:] = 0, 0
        for k in range(count):
            i, near = across[k, 0], across[k, 1]
            step = float(red[i]) - red[near], float(green[i]) - green[near], float(blue[i]) - blue[near]
            border[unsigned(classes[near])] += 1
            softness[unsigned(classes[near])] += noise * noise / (noise * noise + dot(step, step))
        if border[own]:  # It has grown in this pass, and is judged whole in the next.
            continue
        cheapest, winner = np.inf, own
        for other in range(len(border)):
            if not border[other]:
                continue
            halves = 0
            for k in range(first, end):
                i = unsigned(pixels[k])
                row = unsigned(rows[i])
                lead = min(max(int64(costs[row, other]) - int64(costs[row, own]), -sure), sure)
                halves += 2 * lead + (sure - lead) * ((codes[i] != PURE) & (lead > 0))
            evidence = halves / (2 * NAT) * min(np.sqrt(INDEPENDENT / (end - first)), 1.0)
            loss = evidence - flatness * SOFT_EDGE * softness[other] ** 2 / count - SURE * specks[own]
            if loss < 0 and loss - SURE * border[other] < cheapest:
                cheapest, winner = loss - SURE * border[other], other
        for k in range(first, end if winner != own else first):
            classes[pixels[k]] = winner


def merge_regions(
    labels: Array, rgb: Array, mixed: Array, indices: Array, costs: Array, specks: Array, noise: float, flatness: float
) -> None:
    """Merge weak regions into their best neighbours, in place, smallest first.

    `specks` gives for each paint the area below which even a perfect match is taken for a fleck. `flatness`,
    up to 1, scales the cost of outlines that follow no edge.
    """
    regions, areas, _ = regions_of(labels)
    largest = WIDEST * WIDEST // 2
    order = np.argsort(areas, kind="stable")[: np.count_nonzero(areas <= largest)]
    members = _members(regions, areas, largest)
    _merge(labels, regions, order, *members, rgb, mixed, indices, costs, specks, noise, flatness)
