"""Opening and closing by reconstruction: flecks go, and the outlines of all else stay where they are."""

import numpy as np
from scipy import ndimage

from ..kernel import Array, kernel


@kernel
def reconstruct(marker: Array, mask: Array) -> Array:
    """Dilate `marker` under `mask` until nothing changes (Vincent 1993). The outermost pixels stay as they are."""
    height, width = mask.shape
    level, ceiling = marker.ravel().copy(), mask.ravel()
    for y in range(1, height - 1):
        for i in range(y * width + 1, y * width + width - 1):
            above = max(level[i - width - 1], level[i - width], level[i - width + 1])
            level[i] = min(max(level[i], level[i - 1], above), ceiling[i])
    queue, queued, head, tail = np.empty(len(level), np.int32), np.zeros(len(level), np.bool_), 0, 0
    for y in range(height - 2, 0, -1):
        for i in range(y * width + width - 2, y * width, -1):
            below = max(level[i + width - 1], level[i + width], level[i + width + 1])
            level[i] = own = min(max(level[i], level[i + 1], below), ceiling[i])
            for k in (i + 1, i + width - 1, i + width, i + width + 1):
                queued[i] |= level[k] < min(own, ceiling[k])
            queue[tail] = i
            tail += queued[i]
    while head != tail:
        i, head = queue[head], (head + 1) % len(queue)
        queued[i] = False
        for k in (i - width - 1, i - width, i - width + 1, i - 1, i + 1, i + width - 1, i + width, i + width + 1):
            if level[k] < min(level[i], ceiling[k]):
                level[k] = min(level[i], ceiling[k])
                if not queued[k]:
                    queue[tail], queued[k], tail = k, True, (tail + 1) % len(queue)
    return level.reshape(height, width)


def _opened(band: Array, valid: Array, radius: int) -> Array:
    disc = np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius
    eroded = ndimage.minimum_filter(np.where(valid, band, np.inf), footprint=disc, mode="nearest")
    marker, mask = (np.pad(np.where(valid, part, -np.inf), 1, constant_values=-np.inf) for part in (eroded, band))
    return reconstruct(marker, mask)[1:-1, 1:-1]


def remove_flecks(bands: Array, valid: Array, radius: int = 1) -> Array:
    """Remove from each band the bright, then the dark, spots into which a disc of `radius` does not fit."""
    clean = bands.copy()
    for band in clean:
        values = band.astype(np.result_type(band, np.float32))
        np.copyto(band, -_opened(-_opened(values, valid, radius), valid, radius), "unsafe", valid)
    return clean
