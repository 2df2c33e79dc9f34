"""The line or circle that fits a stretch of boundary points best.

A curve is (x, y, a, b, c, d): the places where a(u² + v²) + bu + cv + d = 0, with u and v measured from (x, y)
and b² + c² - 4ad = 1. A line has a = 0. The left-hand side is positive.
"""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, inline, kernel
from .pixel_edges import STEP_X, STEP_Y

Curve = tuple[float, float, float, float, float, float]
Frame = tuple[complex, complex, float]


@inline
def distance(curve: Curve, x: float, y: float) -> tuple[float, float, float]:
    """The signed distance of a point from a curve, and the unit normal there."""
    u, v = x - curve[0], y - curve[1]
    value = curve[2] * (u * u + v * v) + curve[3] * u + curve[4] * v + curve[5]
    gx, gy = 2 * curve[2] * u + curve[3], 2 * curve[2] * v + curve[4]
    slope = np.sqrt(gx * gx + gy * gy) + 1e-12
    return 2 * value / (1 + slope), gx / slope, gy / slope


@kernel
def frame_at(curve: Curve, x: float, y: float) -> Frame:
    """The point of a curve that is nearest to (x, y), its heading there, and its curvature to the left."""
    off, nx, ny = distance(curve, x, y)
    return complex(x - off * nx, y - off * ny), complex(ny, -nx), -2 * curve[2]


@inline
def station(frame: Frame, x: float, y: float) -> float:
    """How far along a curve (x, y) lies from the point of a `frame_at`."""
    local, curvature = (complex(x, y) - frame[0]) * np.conj(frame[1]), frame[2]
    return np.arctan2(curvature * local.real, 1 - curvature * local.imag) / curvature if curvature else local.real


@kernel
def fit_curve(points: Array, edges: Array, bent: bool) -> Curve:
    """The total least squares line or, if `bent`, Taubin's circle, facing the way that the pixel edges run."""
    count = len(points)
    x, y = points[:, 0].sum() / count, points[:, 1].sum() / count
    uu = uv = vv = uz = vz = zz = along_x = along_y = turning = 0.0
    for i in range(count):
        u, v, dx, dy = points[i, 0] - x, points[i, 1] - y, STEP_X[edges[i] & 3], STEP_Y[edges[i] & 3]
        z = u * u + v * v
        uu, uv, vv, uz, vz, zz = uu + u * u, uv + u * v, vv + v * v, uz + u * z, vz + v * z, zz + z * z
        along_x, along_y, turning = along_x + dx, along_y + dy, turning + v * dx - u * dy
    spread = (uu + vv) / count
    if count == 1:
        return x, y, 0.0, -along_y, along_x, 0.0
    root = np.sqrt((uu - vv) ** 2 + 4 * uv * uv)
    a, b, c = (0.0, -2 * uv, root + uu - vv + 1e-30) if uu >= vv else (0.0, root + vv - uu, -2 * uv)
    scale = 2 * np.sqrt(spread) + 1e-30
    if bent and count > 2:
        uz, vz, zz = uz / scale, vz / scale, (zz - count * spread * spread) / scale**2
        least = 0.0
        for _ in range(6):  # Newton's method from 0 reaches the smallest eigenvalue of the moments.
            p, q, r = zz - least, uu - least, vv - least
            value = p * (q * r - uv * uv) - uz * (uz * r - uv * vz) + vz * (uz * uv - q * vz)
            least += value / (q * r - uv * uv + p * r - vz * vz + p * q - uz * uz + 1e-30)
        p, q, r = zz - least, uu - least, vv - least
        minors = q * r - uv * uv, p * r - vz * vz, p * q - uz * uz
        ab, ac, bc = uv * vz - uz * r, uz * uv - q * vz, uz * vz - p * uv
        if max(minors) > 1e-12:
            best = max(minors)
            a, b, c = (best, ab, ac) if best == minors[0] else (ab, best, bc) if best == minors[1] else (ac, bc, best)
    norm = np.sqrt(a * a + b * b + c * c)
    a, b, c = a / norm / scale, b / norm, c / norm
    sign = 1.0 if 2 * a * turning + c * along_x - b * along_y >= 0 else -1.0
    return x, y, sign * a, sign * b, sign * c, -sign * a * spread


@kernel
def misfit(curve: Curve, points: Array, edges: Array, blur: float) -> tuple[float, float]:
    """The sum of squared distances, and the same for only what the pixel grid cannot account for.

    The curve may pass anywhere within `blur` of a point, across its pixel edge. Running against it counts too, or
    one line would fit both sides of a thin stroke.
    """
    squares = excess = 0.0
    for i in range(len(points)):
        off, nx, ny = distance(curve, points[i, 0], points[i, 1])
        ahead = ny * STEP_X[edges[i] & 3] - nx * STEP_Y[edges[i] & 3]
        squares += off * off
        excess += max(abs(off) - blur * abs(ahead), 0.0) ** 2 + max(-ahead - 0.3, 0.0)
    return squares, excess


@kernel
def waviness(curve: Curve, points: Array) -> float:
    """The part of the squared distances that swings slowly along an arc, as when the true curvature changes.

    The pixel grid's own errors change from point to point, and add little to these two Legendre terms.
    """
    third = fourth = 0.0
    for i in range(len(points)):
        off, t = distance(curve, points[i, 0], points[i, 1])[0], (2 * i + 1) / len(points) - 1
        third, fourth = third + off * (2.5 * t * t - 1.5) * t, fourth + off * ((4.375 * t * t - 3.75) * t * t + 0.375)
    return (7 * third * third + 9 * fourth * fourth) / len(points)


@kernel
def crossing(first: Curve, second: Curve, x: float, y: float) -> tuple[float, float, float]:
    """Where two curves cross near (x, y), and the sine of their angle; 0 if they hardly do."""
    sine = 0.0
    for _ in range(3):
        (d0, x0, y0), (d1, x1, y1) = distance(first, x, y), distance(second, x, y)
        sine = x0 * y1 - y0 * x1
        if abs(sine) < 0.2:
            return x, y, 0.0
        x, y = x - (d0 * y1 - d1 * y0) / sine, y - (d1 * x0 - d0 * x1) / sine
    return x, y, abs(sine)


class Tolerance(NamedTuple):
    """The `blur` of `misfit`, the excess allowed for each span and each of its pixel edges, and an arc's `waviness`."""

    blur: float
    each_span: float
    each_edge: float
    wave: float


@kernel
def fits(points: Array, edges: Array, bent: bool, tolerance: Tolerance) -> bool:
    """Whether one line or, if `bent`, one arc can stand for all these points."""
    curve = fit_curve(points, edges, bent)
    if abs(curve[2]) > 0.15 and len(points) * abs(curve[2]) > 2 and np.abs(points[0] - points[-1]).sum() > 1.6:
        return False  # A small circle fits any bump, and would draw it as a knob.
    if bent and len(points) > 12 and waviness(curve, points) > tolerance.wave * (1 + len(points) / 100):
        return False
    excess = misfit(curve, points, edges, tolerance.blur)[1]
    return excess <= tolerance.each_span + tolerance.each_edge * len(points)
