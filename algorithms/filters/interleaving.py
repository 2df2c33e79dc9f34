"""From pixel-interleaved values to bands. NumPy's transposing copy takes twice as long on a cube."""

import numpy as np

from ..kernel import Array, kernel

RUN = 256
"""Pixels at a time, which stay in the processor's cache."""


@kernel
def deinterleave(pixels: Array, start: int, stop: int, bands: Array, top: int, left: int) -> None:
    """Copy columns of `pixels` (rows, columns, at least four bands) into `bands` (bands, rows, columns) at a corner."""
    count = len(bands)
    near = np.empty(RUN * count, bands.dtype)
    for row in range(len(pixels)):
        line, y = pixels[row].ravel(), np.uint64(top + row)
        for column in range(start, stop, RUN):
            run = line[column * count : min(column + RUN, stop) * count]
            for i in range(len(run)):  # Memory gives values far sooner in order than band by band.
                near[i] = run[i]
            for first in range(0, count, 4):
                band = min(first, count - 4)
                a, b, c, d = np.uint64(band), np.uint64(band + 1), np.uint64(band + 2), np.uint64(band + 3)
                for i in range(len(run) // count):
                    x, at = np.uint64(left + column - start + i), np.uint64(i * count)
                    bands[a, y, x], bands[b, y, x] = near[at + a], near[at + b]
                    bands[c, y, x], bands[d, y, x] = near[at + c], near[at + d]
