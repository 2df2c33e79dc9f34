"""Telling pixels of one paint from mixed pixels, which hold two.

Between ink and white lies a grey that a classifier takes for some third paint. Such pixels are found by their
surroundings, not by their colour, and given to one side or the other.
"""

import numpy as np

from ..kernel import Array, inline, kernel

PURE, VOID = 0, 5
DY, DX = np.array([0, 0, 1, 1, 1]), np.array([0, 1, 0, 1, -1])
"""The direction across the edge for the codes 1 to 4 of mixed pixels."""
WIDEST_EDGE = 7
BUSIEST = 0.2
"""The least `flatness_of` any picture."""
LUMA = 5.0
"""Extra weight of brightness in colour distances: cameras and JPEG keep it sharper than hue."""


def noise_level(rgb: Array, valid: Array) -> float:
    """The camera's noise in grey levels: the usual step over two columns in the flatter stretches of the picture."""
    steps = np.abs(rgb[:, :, 2:].astype(np.int16) - rgb[:, :, :-2]).sum(0, np.int16)[valid[:, 2:] & valid[:, :-2]]
    stretches = steps[: len(steps) // 16 * 16].reshape(-1, 16)
    return max(float(np.quantile(stretches.mean(1), 0.1)) / 2.4, 1.5) if stretches.size else 1.5


@kernel
def sigma_filter(rgb: Array, valid: Array, noise: float) -> Array:
    """Lee's sigma filter: each pixel is averaged with those of its neighbours that differ by no more than noise."""
    height, width = valid.shape
    filtered = rgb.copy()
    limit = np.int16(min(7 * noise, 60))
    sums = np.empty((4, max(width - 2, 0)), np.int16)
    for y in range(1, height - 1):
        sums[:] = 0
        red, green, blue = rgb[0, y, 1:], rgb[1, y, 1:], rgb[2, y, 1:]
        for row in range(y - 1, y + 2):
            for shift in range(3):
                r, g, b, ok = rgb[0, row, shift:], rgb[1, row, shift:], rgb[2, row, shift:], valid[row, shift:]
                for x in range(width - 2):
                    apart = abs(np.int16(r[x]) - red[x]) + abs(np.int16(g[x]) - green[x])
                    take = np.int16((apart + abs(np.int16(b[x]) - blue[x]) <= limit) & ok[x])
                    sums[0, x] += take * r[x]
                    sums[1, x] += take * g[x]
                    sums[2, x] += take * b[x]
                    sums[3, x] += take
        for band in range(3):
            out = filtered[band, y, 1:]
            for x in range(width - 2):
                out[x] = np.uint8(np.float32(sums[band, x]) / max(np.float32(sums[3, x]), np.float32(1)) + 0.5)
    return filtered


def flatness_of(filtered: Array, valid: Array, noise: float) -> float:
    """A measure of texture: 1 where paint lies in flat fields, and less where the pattern is a few pixels wide.

    In a photograph taken from afar small regions are the painting itself, and must not be tidied away.
    """
    steps = np.abs(np.diff(filtered.astype(np.int16), axis=2)).sum(0, np.int16)[valid[:, 1:] & valid[:, :-1]]
    busy = float((steps > 4 * min(noise, 4.0)).mean()) if steps.size else 0.0
    return float(np.interp(busy, (0.23, 0.36), (1, BUSIEST)))


@inline
def difference(rgb: Array, y: int, x: int, row: int, column: int) -> tuple[float, float, float]:
    """The colour at (y, x) less that at (row, column)."""
    return (
        np.float32(rgb[0, y, x]) - np.float32(rgb[0, row, column]),
        np.float32(rgb[1, y, x]) - np.float32(rgb[1, row, column]),
        np.float32(rgb[2, y, x]) - np.float32(rgb[2, row, column]),
    )  # type: ignore[return-value]


@inline
def dot(u: tuple[float, float, float], v: tuple[float, float, float]) -> float:
    """Product of two colour differences, scaled so that a grey step of 1 has a length of 1."""
    luma = (0.299 * u[0] + 0.587 * u[1] + 0.114 * u[2]) * (0.299 * v[0] + 0.587 * v[1] + 0.114 * v[2])
    return (LUMA * luma + (u[0] * v[0] + u[1] * v[1] + u[2] * v[2]) / 3) / (LUMA + 1)


@inline
def unmix_pair(span: float, along: float, off: float) -> tuple[float, float]:
    """Linear unmixing of a pixel p into endmembers a and b: the share of b, from 0 to 1, and the squared residual.

    The arguments are the products (b - a)·(b - a), (p - a)·(b - a) and (p - a)·(p - a).
    """
    share = min(max(along / span, 0.0), 1.0)
    return share, off - 2 * share * along + share * share * span


@kernel
def _steepest(rgb: Array) -> tuple[Array, Array]:
    """The code of the direction in which colour changes most, and by how much."""
    height, width = rgb.shape[1:]
    codes, slopes = np.zeros((height, width), np.uint8), np.zeros((height, width), np.int16)
    for y in range(1, height - 1):
        code_row, slope_row = codes[y, 1:], slopes[y, 1:]
        for code in range(1, 5):
            up, down, left, right = y - DY[code], y + DY[code], 1 - DX[code], 1 + DX[code]
            r0, g0, b0 = rgb[0, up, left:], rgb[1, up, left:], rgb[2, up, left:]
            r1, g1, b1 = rgb[0, down, right:], rgb[1, down, right:], rgb[2, down, right:]
            per_step = np.int16(8 if code < 3 else 7)
            for x in range(width - 2):
                change = abs(np.int16(r1[x]) - r0[x]) + abs(np.int16(g1[x]) - g0[x]) + abs(np.int16(b1[x]) - b0[x])
                slope = np.int16(change * per_step >> 3)
                code_row[x] = code if slope > slope_row[x] else code_row[x]
                slope_row[x] = max(slope, slope_row[x])
    return codes, slopes


@kernel
def find_mixed_pixels(rgb: Array, valid: Array, noise: float) -> Array:
    """`PURE`, `VOID`, or the direction along which a pixel lies part way between its two neighbours.

    The crest of a thin line is pure, and so is a narrow band where the slope eases between two edges.
    """
    codes, slopes = _steepest(rgb)
    least = min(noise, 5.0)
    for y in range(valid.shape[0]):
        for x in range(valid.shape[1]):
            code, slope = codes[y, x], slopes[y, x]
            codes[y, x] = PURE if valid[y, x] else VOID
            if slope <= 6 * least or not valid[y, x]:
                continue
            y0, x0, y1, x1 = y - DY[code], x - DX[code], y + DY[code], x + DX[code]
            if slope < min(slopes[y0, x0], slopes[y1, x1]) or not (valid[y0, x0] and valid[y1, x1]):
                continue
            whole = difference(rgb, y1, x1, y0, x0)
            span = dot(whole, whole)
            part = dot(difference(rgb, y, x, y0, x0), whole)
            if min(part, span - part) > max(0.12 * span, 0.8 * least * np.sqrt(span)):
                codes[y, x] = code
    return codes


@inline
def _walk(mixed: Array, y: int, x: int, dy: int, dx: int) -> tuple[int, int]:
    """The first pixel that is not mixed. The outermost pixels never are, so a walk stays inside."""
    for _ in range(WIDEST_EDGE):
        y, x = y + dy, x + dx
        if mixed[y, x] == PURE or mixed[y, x] == VOID:
            break
    return y, x


@kernel
def first_labels(rgb: Array, mixed: Array, indices: Array, best: Array) -> Array:
    """The likeliest paint of each pure pixel; for a mixed one, that of the side which it is nearer to in colour."""
    labels = np.empty(mixed.shape, np.int16)
    for y in range(mixed.shape[0]):
        for x in range(mixed.shape[1]):
            code = mixed[y, x]
            labels[y, x] = -1 if code == VOID else best[indices[y, x]]
            if code in (PURE, VOID):
                continue
            nearest = np.inf
            for side in (-1, 1):
                row, column = _walk(mixed, y, x, side * DY[code], side * DX[code])
                apart = difference(rgb, y, x, row, column)
                if mixed[row, column] != VOID and dot(apart, apart) < nearest:
                    nearest, labels[y, x] = dot(apart, apart), best[indices[row, column]]
    return labels
