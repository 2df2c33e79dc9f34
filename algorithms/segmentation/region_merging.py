"""Merging across scales: a region stays only if its colours argue for it more strongly than its outline costs."""

import numpy as np

from ..kernel import Array, kernel
from ..regions import regions_of
from .colour_density import NAT
from .mixed_pixels import PURE, difference, dot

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
    labels: Array, order: Array, pixels: Array, ends: Array, rgb: Array, mixed: Array, indices: Array, costs: Array,
    specks: Array, noise: float, flatness: float,
) -> None:  # fmt: skip
    height, width = labels.shape
    border, softness = np.zeros(costs.shape[1]), np.zeros(costs.shape[1])
    inside = np.zeros(labels.shape, np.int32)
    for region in order:
        members = pixels[ends[region] : ends[region + 1]]
        own = labels.flat[members[0]]
        if own < 0 or members[-1] // width - members[0] // width > WIDEST or np.ptp(members % width) > WIDEST:
            continue
        for i in members:
            inside.flat[i] = region + 1
        border[:], softness[:] = 0, 0
        for i in members:
            y, x = divmod(i, width)
            for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                if 0 <= row < height and 0 <= column < width and inside[row, column] != region + 1:
                    other = labels[row, column]
                    if other >= 0:
                        step = difference(rgb, y, x, row, column)
                        border[other] += 1
                        softness[other] += 1 / (1 + dot(step, step) / (noise * noise))
        if border[own]:  # It has grown in this pass, and is judged whole in the next.
            continue
        cheapest, winner = np.inf, own
        for other in np.flatnonzero(border):
            evidence = 0.0
            for i in members:
                index = indices.flat[i]
                lead = min(max((np.float32(costs[index, other]) - costs[index, own]) / NAT, -SURE), SURE)
                evidence += lead if mixed.flat[i] == PURE else (lead + SURE) / 2 if lead > 0 else lead
            evidence *= min(np.sqrt(INDEPENDENT / len(members)), 1.0)
            loss = evidence - flatness * SOFT_EDGE * softness[other] ** 2 / border.sum() - SURE * specks[own]
            if loss < 0 and loss - SURE * border[other] < cheapest:
                cheapest, winner = loss - SURE * border[other], other
        for i in members:
            labels.flat[i] = winner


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
    _merge(labels, order, *_members(regions, areas, largest), rgb, mixed, indices, costs, specks, noise, flatness)
