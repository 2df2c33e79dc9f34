"""The smooth shifts between two pictures that nearly lie on one another.

This is the combined local and global method of Bruhn, Weickert and Schnörr, from coarse to fine, on cells of 8 pixels.
It compares detail of equalised contrast, so light plays no part. A cell counts as far as the pictures agree in it, so
a surface that has changed moves with its surroundings.
"""

import numpy as np
from scipy import ndimage

from ..kernel import Array, fast_kernel
from .deformation import Deformation, deformed, middles
from .planes import blurred, cell_means, gaps_filled

CELL = 8
STIFFNESS = 60.0
"""What a difference of one pixel between the shifts of neighbouring cells costs."""
FAINT = 0.4
"""In L*. Fainter detail is not raised to full contrast, since it is mostly noise."""


def _detail(lightness: Array, valid: Array) -> tuple[Array, Array]:
    lightness = gaps_filled(lightness, valid)
    band = blurred(lightness, 0.9) - blurred(lightness, 3)
    inner = valid if valid.all() else ndimage.minimum_filter(valid, 5)
    return band / np.sqrt(blurred(band * band, 4) + np.float32(FAINT**2)), inner


@fast_kernel
def _normal_equations(first: Array, second: Array, valid: Array) -> Array:
    """Of Lucas and Kanade, weighted, for each cell: (rows, columns, 5) holds xx, xy, yy, xt and yt."""
    height, width = first.shape
    found = np.zeros((-(-height // CELL), -(-width // CELL), 5))
    for row in range(found.shape[0]):
        for column in range(found.shape[1]):
            xx = xy = yy = xt = yt = tt = energy = count = 0.0
            for i in range(max(row * CELL, 1), min((row + 1) * CELL, height - 1)):
                for j in range(max(column * CELL, 1), min((column + 1) * CELL, width - 1)):
                    if valid[i - 1, j] & valid[i + 1, j] & valid[i, j - 1] & valid[i, j + 1]:
                        x = (first[i, j + 1] - first[i, j - 1] + second[i, j + 1] - second[i, j - 1]) / 4
                        y = (first[i + 1, j] - first[i - 1, j] + second[i + 1, j] - second[i - 1, j]) / 4
                        t = second[i, j] - first[i, j]
                        xx, xy, yy, xt, yt, tt = xx + x * x, xy + x * y, yy + y * y, xt + x * t, yt + y * t, tt + t * t
                        energy += first[i, j] ** 2 + second[i, j] ** 2
                        count += 1
            if energy > 0:
                weight = max(1 - tt / energy, 0.0) ** 2 / (tt / count + 0.05)
                for k, term in enumerate((xx, xy, yy, xt, yt)):
                    found[row, column, k] = weight * term
    return found


@fast_kernel
def _relaxed(equations: Array, start: Array) -> Array:
    """The shifts that best suit the equations, which were set up at `start`, by successive over-relaxation."""
    shifts = start.copy()
    rows, columns = shifts.shape[1:]
    for _ in range(25):
        for i in range(rows):
            up, down = max(i - 1, 0), min(i + 1, rows - 1)
            for j in range(columns):
                left, right = max(j - 1, 0), min(j + 1, columns - 1)
                xx, xy, yy = equations[i, j, 0], equations[i, j, 1], equations[i, j, 2]
                x = STIFFNESS * (shifts[0, up, j] + shifts[0, down, j] + shifts[0, i, left] + shifts[0, i, right])
                y = STIFFNESS * (shifts[1, up, j] + shifts[1, down, j] + shifts[1, i, left] + shifts[1, i, right])
                x += xx * start[0, i, j] + xy * start[1, i, j] - equations[i, j, 3]
                y += xy * start[0, i, j] + yy * start[1, i, j] - equations[i, j, 4]
                xx, yy = xx + 4 * STIFFNESS, yy + 4 * STIFFNESS
                scale = 1 / (xx * yy - xy * xy)
                shifts[0, i, j] += 1.6 * ((yy * x - xy * y) * scale - shifts[0, i, j])
                shifts[1, i, j] += 1.6 * ((xx * y - xy * x) * scale - shifts[1, i, j])
    return shifts


def _halved(lightness: Array, valid: Array) -> tuple[Array, Array]:
    share = cell_means(valid, 2)
    return cell_means(lightness * valid, 2) / np.maximum(share, 0.25), share > 0.5


def optical_flow(first: tuple[Array, Array], second: tuple[Array, Array], levels: int, rounds: int = 2) -> Array:
    """Where the `second` picture shows each cell of the `first`, as shifts (2, rows, columns) in pixels.

    Both are L* and validity, of one shape. Shifts of up to about 2 ** `levels` pixels are found.
    """
    shape = first[0].shape
    xs, ys = (middles(0, -(-size // CELL), CELL) for size in shape[::-1])
    shifts = np.zeros((2, len(ys), len(xs)), np.float32)
    if levels > 1 and min(shape) >= 6 * CELL:
        coarse = optical_flow(_halved(*first), _halved(*second), levels - 1, 3)
        shifts = Deformation(np.eye(3), 2 * coarse, 2.0 * CELL).shifts_at(xs, ys)
    (ours, valid), (theirs, known) = _detail(*first), _detail(*second)
    for _ in range(rounds):
        laid, inside = deformed(theirs[None], known, Deformation(np.eye(3), shifts, float(CELL)), shape)
        shifts = _relaxed(_normal_equations(ours, laid[0], valid & inside), shifts)
    return shifts
