"""Tracing a class map whose chunks go by only once, and without a halo."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..kernel import Array
from .tracing import MARGIN, Traced, trace_tile

LAG = 2 * MARGIN
Corner = tuple[int, int]
Padded = tuple[Corner, Array]
"""Row and column of a tile's first pixel, and its labels and coverage (2, rows, columns) with their margins."""


def with_margins(chunks: Iterable[tuple[Corner, Array, Array | None]], shape: tuple[int, ...]) -> Iterator[Padded]:
    """Tiles from chunks of any size in reading order: a corner, labels, and sub-pixel coverage if it is known.

    The tiles lag behind the chunks by their margin, so they need nothing of a chunk that is yet to come.
    """
    above = np.full((2, LAG, shape[1]), -1, np.int16)
    beside = np.empty(0, np.int16)
    for (top, left), labels, coverage in chunks:
        height, width = labels.shape
        below = MARGIN if top + height == shape[0] else 0
        after = MARGIN if left + width == shape[1] else 0
        rows = slice(LAG, LAG + height)
        columns = slice(LAG, LAG + width)
        tile = np.full((2, LAG + height + below, LAG + width + after), -1, np.int16)
        tile[0, rows, columns] = labels
        tile[1, rows, columns] = 255 if coverage is None else coverage
        tile[:, :LAG, columns] = above[:, :, left : left + width]
        if left:
            tile[:, :, :LAG] = beside
        above[:, :, left : left + width] = tile[:, height : height + LAG, columns]
        beside = tile[:, :, width : width + LAG]
        tile = tile[:, max(MARGIN - top, 0) :, max(MARGIN - left, 0) :]
        if min(tile.shape[1:]) > LAG:
            yield (max(top - MARGIN, 0), max(left - MARGIN, 0)), tile


def trace_padded(padded: Padded, shape: tuple[int, int], exact: bool) -> Traced:
    """`trace_tile` on one tile of `with_margins`."""
    corner, (labels, coverage) = padded
    return trace_tile(labels, corner, shape, coverage=coverage.astype(np.uint8), exact=exact)
