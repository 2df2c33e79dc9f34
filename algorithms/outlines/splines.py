"""Cubic B-splines as polygons hold them, and back. Points are complex.

A polygon holds a uniform spline as two vertices for each span, set just outside the curve by as much as the sides cut
off. The vertices are then twice as many as the control points, so every other one obeys an equation with its six
neighbours. That marks them, in a way that outlives any affine transformation and that no drawn polygon shows.
"""

import numpy as np

from ..kernel import Array, inline, kernel

AT_KNOT = np.array([14, 68, 14]) / 96
BETWEEN_KNOTS = np.array([1, 47, 47, 1]) / 96
"""The weights of the control points in a vertex."""
LEAST_SPANS = 4
SHARPEST = 1.55
"""No spline turns by so many radians at a vertex. The steps of pixels do."""
END, KNOT, BETWEEN = -1, 1, 2
_FROM_FIVE = np.linalg.inv(
    np.array([[14, 68, 14, 0, 0], [1, 47, 47, 1, 0], [0, 14, 68, 14, 0], [0, 1, 47, 47, 1], [0, 0, 14, 68, 14]]) / 96
)
"""Five control points from the five vertices that begin at a knot."""


@kernel
def spline_vertices(controls: Array, closed: bool) -> Array:
    """The 2n + 1 vertices of n spans. These have n control points if they are `closed`, and else n + 3."""
    count = len(controls)
    spans = count if closed else count - 3
    vertices = np.zeros(2 * spans + 1, np.complex128)
    for k in range(len(vertices)):
        weights = BETWEEN_KNOTS if k % 2 else AT_KNOT
        for j in range(len(weights)):
            vertices[k] += weights[j] * controls[(k // 2 + j) % count]
    return vertices


@inline
def _mismatch(ring: Array, at: int) -> float:
    """How far the seven vertices around one are from the equation that holds between two knots."""
    count, total = len(ring), 0j
    for step, weight in ((1, 47.0), (2, -14.0), (3, 1.0)):
        total += weight * (ring[at + step - count] + ring[at - step] - 2 * ring[at])
    return np.sqrt(total.real**2 + total.imag**2)


@kernel
def spline_marks(points: Array, turns: Array, fixed: Array, bounds: Array) -> Array:
    """Each vertex's mark: `END`, `KNOT` or `BETWEEN` on a spline, and else 0. It is the same in both directions.

    The closed rings begin at `bounds`. No spline passes through a `fixed` vertex.
    """
    marks = np.zeros(len(points), np.int8)
    for index in range(len(bounds) - 1):
        first = bounds[index]
        count = bounds[index + 1] - 1 - first
        if count < 2 * LEAST_SPANS:
            continue
        ring, mismatches = points[first : first + count], np.empty(count)
        for at in range(count):
            mismatches[at] = _mismatch(ring, at)
        for at in range(count):
            # Any finely drawn curve nearly obeys the equation, but it does so at every vertex alike.
            is_knot = max(mismatches[at - 1], mismatches[at + 1 - count]) < 0.005 * mismatches[at]
            turning = 0.0
            for step in range(-3, 4 if is_knot else -3):
                near = first + (at + step) % count
                is_knot = is_knot and not fixed[near] and abs(turns[near]) < SHARPEST
                turning += abs(turns[near])
            is_knot = is_knot and turning > 1e-3  # Along a straight line, the mismatches are rounding errors.
            for step in range(-4, 5 if is_knot else -4):
                near = first + (at + step) % count
                marks[near] = (marks[near] or END) if abs(step) == 4 else BETWEEN if step % 2 else KNOT
        marks[first + count] = marks[first]
    return marks


@kernel
def clamped_controls(vertices: Array, closed: bool) -> Array:
    """The n + 3 control points, for knots 0, 0, 0, 0, 1, ..., n, n, n, n, of the spline that 2n + 1 vertices hold."""
    spans = len(vertices) // 2
    controls = np.zeros(spans + 3, np.complex128)
    for j in range(spans + 3):
        first = j - 2 if closed else min(max(j - 2, 0), spans - 2)
        for k in range(5):
            at = (2 * first + k) % (2 * spans) if closed else 2 * first + k
            controls[j] += _FROM_FIVE[j - first, k] * (vertices[at] - vertices[0])
    controls += vertices[0]
    for outer, middle, inner in ((0, 1, 2), (-1, -2, -3)):
        end = (controls[outer] + 4 * controls[middle] + controls[inner]) / 6
        # An open spline must end on its vertex. The next control point gives back the area that this takes.
        pull = 0j if closed else vertices[outer] - end
        controls[middle] = (2 * controls[middle] + controls[inner]) / 3 - pull / 2
        controls[outer] = end if closed else vertices[outer]
    if closed:
        controls[-1] = controls[0]
    return controls
