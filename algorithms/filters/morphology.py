"""Opening and closing by reconstruction: flecks go, and the outlines of all else stay where they are."""

import numpy as np

from ..kernel import Array, kernel

SWEEPS = 3
"""Down and up again. They settle nearly all pixels, and a queue then follows the few paths that wind."""


@kernel
def _sweep(level: Array, ceiling: Array, first: int, last: int, step: int, rose: Array) -> None:
    """Raise each row in turn to its pixels' highest neighbours, and flag the pixels that `rose`."""
    highest = np.empty(level.shape[1], level.dtype)
    for y in range(first, last + step, step):
        above, own, below, limits, flags = level[y - 1], level[y], level[y + 1], ceiling[y], rose[y]
        for x in range(len(own)):
            highest[x] = max(above[x], own[x], below[x])
        for x in range(len(own) - 2):
            raised = min(max(highest[x], highest[x + 1], highest[x + 2]), limits[x + 1])
            flags[x + 1] = raised > own[x + 1]
            own[x + 1] = raised


@kernel
def _flood(level: Array, ceiling: Array, width: int, queued: Array, seeds: Array) -> None:
    """Spread from the `seeds`, which are flagged as `queued`, until nothing changes. The arrays are flat."""
    queue, head, tail = np.empty(len(level), np.int32), 0, len(seeds)
    for place in range(tail):
        queue[place] = seeds[place]
    while head != tail:
        i, head = queue[head], head + 1 if head + 1 < len(queue) else 0
        queued[i] = False
        for k in (i - width - 1, i - width, i - width + 1, i - 1, i + 1, i + width - 1, i + width, i + width + 1):
            if level[k] < min(level[i], ceiling[k]):
                level[k] = min(level[i], ceiling[k])
                if not queued[k]:
                    queue[tail], queued[k], tail = k, True, tail + 1 if tail + 1 < len(queue) else 0


def reconstruct(marker: Array, mask: Array) -> Array:
    """Dilate `marker` under `mask` until nothing changes (Vincent 1993). Both have a rim of their lowest value."""
    level, rose, last = marker.copy(), np.zeros(mask.shape, bool), len(mask) - 2
    for _ in range(SWEEPS):
        _sweep(level, mask, 1, last, 1, rose)
        _sweep(level, mask, last, 1, -1, rose)
    _flood(level.ravel(), mask.ravel(), mask.shape[1], rose.ravel(), np.flatnonzero(rose))
    return level


def _eroded(band: Array, radius: int) -> Array:
    """By a disc, row by row of it. SciPy's filter takes five times as long on bytes."""
    (height, width), padded = band.shape, np.pad(band, radius, "edge")
    eroded, line, half = band.copy(), padded[:, radius : radius + width].copy(), 0
    for down in range(radius, -1, -1):
        while (half + 1) ** 2 + down**2 <= radius**2:
            half += 1
            for left in (radius - half, radius + half):
                np.minimum(line, padded[:, left : left + width], out=line)
        for top in (radius - down, radius + down):
            np.minimum(eroded, line[top : top + height], out=eroded)
    return eroded


def _opened(band: Array, valid: Array, radius: int) -> Array:
    lowest, highest = (0, 255) if band.dtype == np.uint8 else (-np.inf, np.inf)
    marker, mask = np.full((2, *np.add(band.shape, 2)), lowest, band.dtype)
    np.copyto(marker[1:-1, 1:-1], _eroded(band if valid.all() else np.where(valid, band, highest), radius), where=valid)
    np.copyto(mask[1:-1, 1:-1], band, where=valid)
    return reconstruct(marker, mask)[1:-1, 1:-1]


def remove_flecks(bands: Array, valid: Array, radius: int = 1) -> Array:
    """Remove from each band the bright, then the dark, spots into which a disc of `radius` does not fit."""
    clean = bands.copy()
    dtype, inverted = (np.uint8, np.invert) if bands.dtype == np.uint8 else (np.result_type(bands, "f4"), np.negative)
    for band in clean:
        opened = _opened(band.astype(dtype), valid, radius)
        np.copyto(band, inverted(_opened(inverted(opened), valid, radius)), "unsafe", valid)
    return clean
