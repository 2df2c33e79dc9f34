"""Lines so thin that the lens never shows their full colour."""

from ..kernel import Array, inline, kernel
from .colour_density import lookup_index
from .mixed_pixels import DX, DY, PURE, VOID

FAMILIAR = 12.5
"""Colours of less surprisal than this, in nats, are taken as seen."""


@inline
def _colour(index: int) -> tuple[int, int, int]:
    return index >> 12 << 2, (index >> 6 & 63) << 2, (index & 63) << 2


@kernel
def restore_crests(indices: Array, mixed: Array, surprisal: Array) -> Array:
    """Push the unlikely colour on the crest of a line away from its flanks, if a known paint lies that way.

    A white line on red looks pink. Pink is no paint, and beyond it, seen from red, lies white.
    """
    restored = indices.copy()
    for y in range(2, indices.shape[0] - 2):
        for x in range(2, indices.shape[1] - 2):
            least = surprisal[indices[y, x]]
            if least < FAMILIAR or mixed[y, x] != PURE:
                continue
            r, g, b = _colour(indices[y, x])
            highest, rise = 20**2, (0.0, 0.0, 0.0)
            for code in range(1, 5):
                y0, x0, y1, x1 = y - 2 * DY[code], x - 2 * DX[code], y + 2 * DY[code], x + 2 * DX[code]
                p, q = _colour(indices[y0, x0]), _colour(indices[y1, x1])
                height = (r - p[0]) * (r - q[0]) + (g - p[1]) * (g - q[1]) + (b - p[2]) * (b - q[2])
                if height > highest and mixed[y0, x0] != VOID and mixed[y1, x1] != VOID:
                    highest, rise = height, (r - (p[0] + q[0]) / 2, g - (p[1] + q[1]) / 2, b - (p[2] + q[2]) / 2)
            for push in (0.25, 0.5, 0.8, 1.2):
                red, green, blue = int(r + push * rise[0]), int(g + push * rise[1]), int(b + push * rise[2])
                index = lookup_index(min(max(red, 0), 255), min(max(green, 0), 255), min(max(blue, 0), 255))
                if surprisal[index] + 2.5 * push < least:
                    least, restored[y, x] = surprisal[index] + 2.5 * push, index
    return restored
