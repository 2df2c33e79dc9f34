"""Pixels that lie uncompressed in a file, read in place."""

from pathlib import Path
from typing import Any

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..raster.pixels import Pixels

_SLAB = 2**24
"""Bytes of the file that are mapped at once."""


def check_complete(file: Path, needed: int) -> None:
    """Refuse a data file that is shorter than its header says."""
    if file.stat().st_size < needed:
        raise UserError(
            "{path} has {size} bytes, but its header promises {needed}. The copy is incomplete.",
            path=file,
            size=file.stat().st_size,
            needed=needed,
        )


def raw_pixels(
    file: Path,
    stored: np.dtype[Any],
    shape: tuple[int, ...],
    order: tuple[int, ...] = (0, 1, 2),
    offset: int = 0,
    major: tuple[int, ...] = (0, 0),
    minor: tuple[int, ...] = (0, 0),
) -> Pixels:
    """An array of `shape` (band, y, x), whose axes the file holds in this `order`, the slowest first.

    `major` are the bytes before and after each step of the slowest axis, and `minor` those of the next.
    """
    frames, lines, items = (shape[axis] for axis in order)
    line_bytes = items * stored.itemsize + sum(minor)
    frame_bytes = lines * line_bytes + sum(major)
    strides = (frame_bytes, line_bytes, stored.itemsize)
    check_complete(file, offset + frames * frame_bytes)
    native = stored.newbyteorder("=")
    step = max(_SLAB // frame_bytes, 1)
    file = file.absolute()

    def read(rows: slice, columns: slice) -> Array:
        values = np.empty((shape[0], rows.stop - rows.start, columns.stop - columns.start), native)
        first, *rest = ((slice(0, shape[0]), rows, columns)[axis] for axis in order)
        for start in range(first.start, first.stop, step):
            count = min(step, first.stop - start)
            mapped = np.memmap(file, np.uint8, "r", offset + start * frame_bytes, count * frame_bytes)
            slab: Array = np.ndarray((count, lines, items), stored, mapped, major[0] + minor[0], strides)
            values.transpose(order)[start - first.start :][:count] = slab[:, *rest]
        return values

    return Pixels(shape, native, read)
