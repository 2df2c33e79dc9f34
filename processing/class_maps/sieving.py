"""Removing a class map's specks, cell by cell, so that the raster and its polygons have the same regions."""

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.outlines.specks import absorbed_classes
from ..georeferencing.grid import blocks, overlap, spanning, within
from ..vector.rasterize import Rasterizer
from .stored_map import StoredMap

HALO = 32
MOST_ROUNDS = 8


def _open_edges(regions: Array, seen: Window, whole: Window) -> list[Array]:
    """The regions along the top, bottom, left and right of a window, where the map goes on beyond it."""
    edges = regions[0], regions[-1], regions[:, 0], regions[:, -1]
    goes_on = np.ravel(seen.toranges()) != np.ravel(whole.toranges())
    return [edge if is_open else edge[:0] for edge, is_open in zip(edges, goes_on, strict=True)]


def _sieve_cell(stored: StoredMap, cell: Window, least: float, colours: Array, spared: Rasterizer | None) -> None:
    """Only regions that are seen whole are judged, so the view widens to the side where a small one leaves it."""
    whole = stored.grid.whole
    halo = np.full(4, HALO)
    rounds = 0
    # Absorbing a speck can part two pixels that were joined across a corner, and so leave another.
    while rounds < MOST_ROUNDS:
        top, bottom, left, right = np.ravel(cell.toranges()) + halo * (-1, 1, -1, 1)
        seen = overlap(spanning(top, left, bottom, right), whole) or cell
        labels, regions, areas = stored.regions(seen)
        small = areas < least
        if spared:
            small[regions[spared.rasterize(seen) >= 0]] = False
        classes = np.empty(len(areas), np.int16)
        classes[regions] = labels
        wanted = np.zeros_like(small)
        wanted[regions[within(cell, seen).toslices()]] = True
        wanted &= small & (classes >= 0)
        if not wanted.any():
            return
        edges = _open_edges(regions, seen, whole)
        cut_off = np.array([wanted[edge].any() for edge in edges])
        if cut_off.any():
            halo[cut_off] *= 2
            continue
        small[np.concatenate(edges)] = False
        new = absorbed_classes(regions, classes, np.where(small, areas, np.maximum(areas, least)), least, colours)
        if (new == classes).all():
            return
        stored.relabel(seen, np.where(new == classes, -1, new)[regions], sure=False)
        rounds += 1


def sieve(stored: StoredMap, least: float, colours: Array, spared: Rasterizer | None = None) -> None:
    """Give regions of fewer than `least` pixels to a neighbour, but for those under the `spared` shapes.

    `colours` is RGB for each class. Memory depends on `least`, and not on the size of the map.
    """
    for cell in blocks(stored.grid.whole):
        _sieve_cell(stored, cell, least, colours, spared)
