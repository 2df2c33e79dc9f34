"""The sieve filter: a class map's specks are removed, so that the raster and its polygons have the same regions."""

from collections.abc import Callable

import numpy as np

from ..kernel import Array
from .boxes import Box, Labels, blocks_of, regions_in
from .specks import absorbed_classes

HALO = 32
MOST_ROUNDS = 8
Spared = Callable[[Box], Array]
"""Says which pixels of a box must keep their regions."""


def _open_rims(regions: Array, seen: Box, shape: tuple[int, ...]) -> list[Array]:
    """The regions along the top, bottom, left and right of a box, where the map goes on beyond it."""
    rims = regions[0], regions[-1], regions[:, 0], regions[:, -1]
    goes_on = seen.sides != (0, shape[0], 0, shape[1])
    return [rim if is_open else rim[:0] for rim, is_open in zip(rims, goes_on, strict=True)]


def _sieve_block(labels: Labels, block: Box, least: float, colours: Array, exact: bool, spared: Spared | None) -> None:
    """Only regions that are seen whole are judged, so the view widens to the side where a small one leaves it."""
    halo = np.full(4, HALO)
    rounds = 0
    # Absorbing a speck can part two pixels that were joined across a corner, and so leave another.
    while rounds < MOST_ROUNDS:
        seen = block.grown(halo, labels.shape)
        old, regions, areas = regions_in(labels, seen, exact)
        small = areas < least
        if spared:
            small[regions[spared(seen)]] = False
        classes = np.empty(len(areas), np.int16)
        classes[regions] = old
        wanted = np.zeros_like(small)
        wanted[regions[block.within(seen)]] = True
        wanted &= small & (classes >= 0)
        if not wanted.any():
            return
        rims = _open_rims(regions, seen, labels.shape)
        cut_off = np.array([wanted[rim].any() for rim in rims])
        if cut_off.any():
            halo[cut_off] *= 2
            continue
        small[np.concatenate(rims)] = False
        new = absorbed_classes(regions, classes, np.where(small, areas, np.maximum(areas, least)), least, colours)
        if (new == classes).all():
            return
        labels[seen] = new[regions]
        rounds += 1


def sieve(labels: Labels, least: float, colours: Array, *, exact: bool = False, spared: Spared | None = None) -> None:
    """Give regions of fewer than `least` pixels to a neighbour, in place, as `absorb_specks` does to outlines.

    `colours` is RGB for each class. Memory depends on `least`, and not on the size of the map.
    """
    for block in blocks_of(labels.shape):
        _sieve_block(labels, block, least, colours, exact, spared)
