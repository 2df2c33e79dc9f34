"""Colour differences between Lab arrays, whose first axis is the channel."""

import numpy as np

from ..kernel import Array, inline, kernel

GRADE_BREAKS = (0.5, 1.5, 3, 6, 12)
BLOCK = 8192
"""Pixels at a time, which stay in the processor's cache."""
_COS, _SIN = np.cos(np.radians(np.array([30.0, 6, 63]))), np.sin(np.radians(np.array([30.0, 6, 63])))


@inline
def _vividness(chroma: float) -> float:
    seventh = (chroma * chroma * chroma) ** 2 * chroma
    return np.sqrt(seventh / (seventh + 25.0**7))


@inline
def _ciede2000(l1: float, a1: float, b1: float, l2: float, a2: float, b2: float) -> tuple[float, float, float, float]:
    """As in Sharma, Wu and Dalal (2005), but with hues as unit vectors, which spares nearly all the trigonometry.

    Gives the sum of the three squares, the factor of the rotation term, and the mean hue (x, y).
    """
    stretch = 1.5 - _vividness((np.sqrt(a1 * a1 + b1 * b1) + np.sqrt(a2 * a2 + b2 * b2)) / 2) / 2
    a1, a2 = a1 * stretch, a2 * stretch
    c1, c2 = np.sqrt(a1 * a1 + b1 * b1), np.sqrt(a2 * a2 + b2 * b2)
    cross, dot = a1 * b2 - a2 * b1, a1 * a2 + b1 * b2
    sign = 1.0 if (cross > 0) | ((cross == 0) & ((b1 > 0) | ((b1 == 0) & (a1 > 0)))) else -1.0
    x, y = (
        (a1 * c2 + a2 * c1, b1 * c2 + b2 * c1) if dot > 0 else (sign * (b2 * c1 - b1 * c2), sign * (a1 * c2 - a2 * c1))
    )
    length = np.sqrt(x * x + y * y) + 1e-300
    x, y = x / length, y / length
    x2, y2 = x * x - y * y, 2 * x * y
    t = (
        1
        - 0.17 * (x * _COS[0] + y * _SIN[0])
        + 0.24 * x2
        + 0.32 * ((x2 * x - y2 * y) * _COS[1] - (x2 * y + y2 * x) * _SIN[1])
    )
    t -= 0.2 * ((x2 * x2 - y2 * y2) * _COS[2] + 2 * x2 * y2 * _SIN[2])
    middle, chroma = ((l1 + l2) / 2 - 50) ** 2, (c1 + c2) / 2
    dl, dc = (l2 - l1) / (1 + 0.015 * middle / np.sqrt(20 + middle)), (c2 - c1) / (1 + 0.045 * chroma)
    dh = sign * np.sqrt(max(2 * (c1 * c2 - dot), 0.0)) / (1 + 0.015 * chroma * t)
    return dl * dl + dc * dc + dh * dh, -2 * _vividness(chroma) * dc * dh, x, y


@kernel
def _differences_2000(first: Array, second: Array) -> Array:
    count = second.shape[1]
    squares, factors, xs, ys = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    for i in range(count):  # This loop has no branch, so it runs on several pixels at once.
        terms = _ciede2000(first[0, i], first[1, i], first[2, i], second[0, i], second[1, i], second[2, i])
        squares[i], factors[i], xs[i], ys[i] = terms
    for i in range(count):
        if ys[i] < 0:  # Only around blue is the rotation above 1e-6.
            turn = np.pi / 3 * np.exp(-(((np.degrees(np.arctan2(ys[i], xs[i])) + 85) / 25) ** 2))
            squares[i] += factors[i] * np.sin(turn)
    return np.sqrt(squares)


def _differences(first: Array, second: Array, formula: str) -> Array:
    if formula == "2000":
        return _differences_2000(first, second)
    light, across = (second[0] - first[0]) ** 2, ((second[1:] - first[1:]) ** 2).sum(0)
    if formula == "76":
        return np.sqrt(light + across)
    chroma = np.sqrt(first[1] ** 2 + first[2] ** 2)
    outward = (np.sqrt(second[1] ** 2 + second[2] ** 2) - chroma) ** 2
    return np.sqrt(light + outward / (1 + 0.045 * chroma) ** 2 + (across - outward).clip(0) / (1 + 0.015 * chroma) ** 2)


def delta_e(reference: Array, lab: Array, formula: str = "2000") -> Array:
    """ΔE 2000, 94 (graphic arts) or 76 from one reference colour, or from one for each pixel."""
    flat, found = lab.reshape(3, -1), np.empty(lab[0].size, lab.dtype)
    references = np.broadcast_to(reference.reshape(3, -1), flat.shape)
    for start in range(0, len(found), BLOCK):
        first, second = (np.array(part[:, start : start + BLOCK], float, order="C") for part in (references, flat))
        found[start : start + BLOCK] = _differences(first, second, formula)
    return found.reshape(lab.shape[1:])


def grade_of(differences: Array) -> Array:
    """How many of the `GRADE_BREAKS` each reaches."""
    grades = np.zeros(differences.shape, np.int16)
    for least in GRADE_BREAKS:
        grades += differences >= least
    return grades
