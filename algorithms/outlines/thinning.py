"""Douglas and Peucker's thinning of lines that are held as arrays, which spares making geometries of them."""

import numpy as np

from ..kernel import Array, kernel


@kernel
def douglas_peucker(xy: Array, bounds: Array, tolerance: float) -> Array:
    """Which vertices to keep, so that none is further than `tolerance` from its line. Line i begins at `bounds[i]`."""
    is_kept = np.zeros(len(xy), np.bool_)
    for line in range(len(bounds) - 1):
        first, end = bounds[line], bounds[line + 1] - 1
        is_kept[first] = is_kept[end] = True
        last = end
        while first < end:
            dx, dy = xy[last, 0] - xy[first, 0], xy[last, 1] - xy[first, 1]
            furthest, most, scale = first, tolerance * tolerance, 1 / (dx * dx + dy * dy + 1e-300)
            for i in range(first + 1, last):
                u, v = xy[i, 0] - xy[first, 0], xy[i, 1] - xy[first, 1]
                along = min(max((u * dx + v * dy) * scale, 0.0), 1.0)
                squared = (u - along * dx) ** 2 + (v - along * dy) ** 2
                if squared > most:
                    furthest, most = i, squared
            if furthest > first:
                is_kept[furthest], last = True, furthest
            else:
                first, last = last, last + 1
                while last < end and not is_kept[last]:
                    last += 1
    return is_kept
