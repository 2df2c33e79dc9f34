"""Parts of a class map that may be too large to hold, and the regions in them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, Protocol

import numpy as np

from ..kernel import Array
from ..regions import diagonal_links, label_regions

BLOCK = 1024


class Labels(Protocol):
    """An array of labels with -1 for no-data, or a file that is sliced like one."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Rows and columns."""

    def __getitem__(self, box: Box, /) -> Array: ...

    def __setitem__(self, box: Box, labels: Array, /) -> None: ...


class Box(NamedTuple):
    """A rectangle of pixels, with which an array can be indexed."""

    rows: slice
    columns: slice

    @classmethod
    def of(cls, top: int, bottom: int, left: int, right: int) -> Box:
        """Between these rows and columns."""
        return cls(slice(top, bottom), slice(left, right))

    @property
    def sides(self) -> Array:
        """Top, bottom, left and right."""
        return np.array([self.rows.start, self.rows.stop, self.columns.start, self.columns.stop])

    @property
    def corner(self) -> tuple[int, int]:
        """Row and column of its first pixel."""
        return self.rows.start, self.columns.start

    def grown(self, halo: int | Array, shape: tuple[int, ...]) -> Box:
        """With as much of a halo, on all sides or on each, as a map of this `shape` has."""
        sides = self.sides + halo * np.array([-1, 1, -1, 1])
        return Box.of(*sides.clip(0, np.repeat(shape, 2)).tolist())

    def within(self, outer: Box) -> Box:
        """As seen from the first pixel of another."""
        return Box.of(*(self.sides - np.repeat(outer.corner, 2)).tolist())


def blocks_of(shape: tuple[int, ...], side: int = BLOCK) -> Iterator[Box]:
    """The squares of a grid that starts at the first pixel, in reading order."""
    height, width = shape
    for top, left in product(range(0, height, side), range(0, width, side)):
        yield Box.of(top, min(top + side, height), left, min(left + side, width))


def regions_in(labels: Labels, box: Box, exact: bool) -> tuple[Array, Array, Array]:
    """A box's labels, each pixel's region, and each region's area within the box.

    The regions are those that become polygons. If these are `exact`, pixels that touch only at a corner are apart.
    """
    seen = box.grown(2, labels.shape)  # Whether a corner joins two pixels depends on those near it.
    around = np.ascontiguousarray(labels[seen])
    links = np.zeros(around.shape, np.uint8) if exact else diagonal_links(around, -1)
    core = box.within(seen)
    own = np.ascontiguousarray(around[core])
    regions, areas, _ = label_regions(own, np.ascontiguousarray(links[core]))
    return own, regions, areas
