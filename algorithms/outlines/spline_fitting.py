"""The uniform cubic B-spline that fits a stretch of boundary points, by squared distance minimisation.

Distances are measured along the normal, so the control points are free to gather where the curve needs them.
Points are complex.
"""

import numpy as np

from ..kernel import Array, fast_kernel, inline, kernel
from .splines import AT_KNOT, BETWEEN_KNOTS, LEAST_SPANS, spline_vertices

SAG = 0.285
"""How far, in pixels, the sides of a spline's polygon sag from it. The curvature then gives the number of spans."""
STRAIGHTEST = 0.01
"""Added to the curvature, so that no span is longer than about 30 pixels."""
DAMPING = 0.025
"""The weight of a step along the curve, beside 1 for a step across it."""
FIRMNESS = 20.0
"""The extra weight of a point whose pixels the curve would put on the wrong side."""
END_WEIGHT = 10.0
STEPS = 3
BAND = 14
"""The width of half the band of the normal equations, with the unknowns in the order of `_row`."""


@kernel
def _smoothed(values: Array, radius: int, closed: bool) -> Array:
    """Three moving averages, which are nearly a Gaussian. The ends of an open stretch stay."""
    count = len(values)
    radius = min(radius, count // 2)
    values, sums = values.copy(), np.zeros(count + 2 * radius + 1, values.dtype)
    for _ in range(3):
        for k in range(count + 2 * radius):
            sums[k + 1] = sums[k] + values[k - radius if k - radius < count else k - radius - count]
        for i in range(count):
            reach = radius if closed else min(radius, i, count - 1 - i)
            values[i] = (sums[i + radius + reach + 1] - sums[i + radius - reach]) * (1 / (2 * reach + 1))
    return values


@kernel
def spread_parameters(points: Array, closed: bool) -> tuple[Array, int]:
    """A parameter for each point, and the number of spans, such that all sides sag alike."""
    count, smooth = len(points), _smoothed(points, 2, closed)
    lengths, curvatures = np.empty(count), np.zeros(count)
    for i in range(count):
        before, after = smooth[i] - smooth[i - 1], smooth[(i + 1) % count] - smooth[i]
        lengths[i] = np.sqrt(after.real**2 + after.imag**2) + 1e-9 if closed or i < count - 1 else lengths[i - 1]
        if closed or 2 < i < count - 3:
            curvatures[i] = abs((after * np.conj(before)).imag) / lengths[i] ** 3
    shares = np.sqrt((_smoothed(curvatures, 9, closed) + STRAIGHTEST) / (32 * SAG)) * lengths
    spans = max(int(np.ceil(min(shares.sum(), count))), LEAST_SPANS + closed)
    return (np.cumsum(shares) - shares / 2) * (spans / shares.sum()), spans


@inline
def _row(control: int, count: int) -> int:
    """Where a control point's x is among the unknowns. Taking from both ends in turn keeps a ring's matrix banded."""
    control = control if control < count else control - count
    return 4 * control if 2 * control < count else 4 * (count - control) - 2


@inline
def _basis(u: float) -> tuple[float, float, float, float]:
    v = 1 - u
    return v * v * v / 6, (u / 2 - 1) * u * u + 2 / 3, (v / 2 - 1) * v * v + 2 / 3, u * u * u / 6


@kernel
def _powers(controls: Array, spans: int) -> Array:
    """Each span as a polynomial: (spans, 4) coefficients, the constant first."""
    powers, count = np.empty((spans, 4), np.complex128), len(controls)
    for j in range(spans):
        a, b, c, d = controls[j], controls[j + 1 - count], controls[j + 2 - count], controls[j + 3 - count]
        powers[j, 0], powers[j, 1] = (a + 4 * b + c) * (1 / 6), (c - a) * 0.5
        powers[j, 2], powers[j, 3] = (a + c) * 0.5 - b, (d - a + 3 * (b - c)) * (1 / 6)
    return powers


@inline
def _evaluate(powers: Array, span: int, u: float) -> tuple[complex, complex]:
    """The point and the velocity. Numba would multiply by `u` as by a complex number, at twice the cost."""
    a, b, c, d = powers[span, 0], powers[span, 1], powers[span, 2], powers[span, 3]
    point = complex(
        ((d.real * u + c.real) * u + b.real) * u + a.real, ((d.imag * u + c.imag) * u + b.imag) * u + a.imag
    )
    return point, complex((3 * d.real * u + 2 * c.real) * u + b.real, (3 * d.imag * u + 2 * c.imag) * u + b.imag)


@inline
def _span_of(parameter: float, spans: int, closed: bool) -> tuple[int, float]:
    parameter = parameter + spans * ((parameter < 0) - (parameter >= spans)) if closed else parameter
    parameter = min(max(parameter, 0.0), spans - 1e-9) if np.isfinite(parameter) else 0.0
    return int(parameter), parameter - int(parameter)


@fast_kernel
def _factorise(matrix: Array) -> None:
    """Cholesky's method, in place. `matrix[i, k]` is the element k columns left of the diagonal."""
    for i in range(len(matrix)):
        for k in range(min(i, BAND - 1), -1, -1):
            rest = matrix[i, k]
            for far in range(k + 1, min(i + 1, BAND)):
                rest -= matrix[i, far] * matrix[i - k, far - k]
            matrix[i, k] = rest / matrix[i - k, 0] if k else np.sqrt(rest)


@kernel
def _solve(factor: Array, forces: Array) -> Array:
    """The step of each control point under a force on each."""
    count = len(forces)
    unknowns = np.empty(2 * count)
    for j in range(count):
        unknowns[_row(j, count)], unknowns[_row(j, count) + 1] = forces[j].real, forces[j].imag
    for i in range(2 * count):
        for k in range(1, min(i + 1, BAND)):
            unknowns[i] -= factor[i, k] * unknowns[i - k]
        unknowns[i] /= factor[i, 0]
    for i in range(2 * count - 1, -1, -1):
        unknowns[i] /= factor[i, 0]
        for k in range(1, min(i + 1, BAND)):
            unknowns[i - k] -= factor[i, k] * unknowns[i]
    return np.array([complex(unknowns[_row(j, count)], unknowns[_row(j, count) + 1]) for j in range(count)])


@kernel
def _normal_equations(sums: Array, count: int) -> tuple[Array, Array]:
    """The banded matrix and the forces on `count` control points, from what `_add` has summed for each span."""
    matrix, forces = np.zeros((2 * count, BAND)), np.zeros(count, np.complex128)
    for span in range(len(sums)):
        at = 8
        for a in range(4):
            forces[span + a - count] += complex(sums[span, 2 * a], sums[span, 2 * a + 1])
            for b in range(a, 4):
                one, other = _row(span + a, count), _row(span + b, count)
                row, apart = max(one, other), abs(one - other)
                matrix[row, apart] += sums[span, at]
                matrix[row + 1, apart + 1] += sums[span, at + 1]
                matrix[row + 1, apart] += sums[span, at + 2]
                if apart:
                    matrix[row, apart - 1] += sums[span, at + 1]
                at += 3
    for row in range(2 * count):
        matrix[row, 0] += 1e-6
    return matrix, forces


@inline
def _add(sums: Array, span: int, basis: tuple[float, ...], force: complex, metric: tuple[float, ...]) -> None:
    """Add a point's force on each of its four control points, and the xx, xy and yy that tie each pair of them."""
    at = 8
    for a in range(4):
        sums[span, 2 * a] += basis[a] * force.real
        sums[span, 2 * a + 1] += basis[a] * force.imag
        for b in range(a, 4):
            for k in range(3):
                sums[span, at + k] += basis[a] * basis[b] * metric[k]
            at += 3


@kernel
def _move(controls: Array, steps: Array, factor: float) -> None:
    for j in range(len(controls)):
        controls[j] += factor * steps[j]


@fast_kernel
def _step(
    controls: Array, points: Array, headings: Array, parameters: Array, ends: Array, blur: float, stage: int
) -> Array:
    """Move the `controls` by one Gauss-Newton step, and give its factorised matrix.

    Stage 0 is plain least squares. From stage 2 on, points that are further off than `blur` allows pull harder.
    """
    closed = len(ends) == 0
    spans = len(controls) if closed else len(controls) - 3
    powers, sums = _powers(controls, spans), np.zeros((spans, 8 + 30))
    for i in range(0, len(points), 1 if stage or len(points) < 8 * spans else 2):
        span, u = _span_of(parameters[i], spans, closed)
        point, velocity = _evaluate(powers, span, u)
        force, metric = points[i] - point, (1.0, 0.0, 1.0)
        if stage:
            slowness = 1 / np.sqrt(velocity.real**2 + velocity.imag**2 + 1e-12)
            x, y = -velocity.imag * slowness, velocity.real * slowness
            parameters[i] += min(max((force.real * y - force.imag * x) * slowness, -0.3), 0.3)
            span, u = _span_of(parameters[i], spans, closed)
            force = points[i] - _evaluate(powers, span, u)[0]
            off, ahead = force.real * x + force.imag * y, headings[i].real * y - headings[i].imag * x
            excess = max(abs(off) - 0.7 * blur * max(ahead, 0.0), 0.0)
            extra = FIRMNESS * ((excess > 0) & (stage > 1))
            pull = off + extra * np.copysign(excess, off)
            force = complex(pull * x, pull * y)
            metric = (1 + extra) * x * x + DAMPING, (1 + extra) * x * y, (1 + extra) * y * y + DAMPING
        _add(sums, span, _basis(u), force, metric)
    for k in range(2 * len(ends)):
        # The end vertex is fixed, and the curve's own end is held near it, or it would slide along the points.
        end, span = k % 2, k % 2 * (spans - 1)
        outer, weight = (AT_KNOT[0], 1e8) if k < 2 else (1 / 6, END_WEIGHT)
        basis = (0.0, outer, 1 - 2 * outer, outer) if end else (outer, 1 - 2 * outer, outer, 0.0)
        miss = (
            ends[end]
            - outer * (controls[span + end] + controls[span + end + 2])
            - (1 - 2 * outer) * controls[span + end + 1]
        )
        _add(sums, span, basis, weight * miss, (weight, 0.0, weight))
    matrix, forces = _normal_equations(sums, len(controls))
    _factorise(matrix)
    _move(controls, _solve(matrix, forces), 1.0)
    return matrix


@kernel
def swept_area(vertices: Array) -> float:
    """What a path adds to the area on its left."""
    area = 0.0
    for i in range(len(vertices) - 1):
        area += (vertices[i].real + vertices[i + 1].real) * (vertices[i + 1].imag - vertices[i].imag) / 2
    return area


@kernel
def _keep_area(controls: Array, factor: Array, area: float, closed: bool) -> None:
    """Swell or shrink the spline in the way that spoils the fit least."""
    vertices, forces = spline_vertices(controls, closed), np.zeros_like(controls)
    for k in range(1, len(vertices) if closed else len(vertices) - 1):
        normal = 1j * (vertices[k + 1 if k + 1 < len(vertices) else 1] - vertices[k - 1])
        for j, weight in enumerate(BETWEEN_KNOTS if k % 2 else AT_KNOT):
            forces[(k // 2 + j) % len(forces)] += weight * normal
    swelling, step = _solve(factor, forces), 0.001
    lack = area - swept_area(spline_vertices(controls, closed))
    for _ in range(6):  # The secant method.
        if abs(lack) > 1e-5:
            _move(controls, swelling, step)
            before, lack = lack, area - swept_area(spline_vertices(controls, closed))
            step *= lack / (before - lack)


@kernel
def _excess(powers: Array, points: Array, headings: Array, parameters: Array, closed: bool, blur: float) -> float:
    """As `curves.misfit` has it; but a point that is a pixel off is a feature, which no spline may cut off."""
    total, spans = 0.0, len(powers)
    for i in range(len(points)):
        span, u = _span_of(parameters[i], spans, closed)
        point, velocity = _evaluate(powers, span, u)
        back = np.conj(velocity) * (1 / np.sqrt(velocity.real**2 + velocity.imag**2 + 1e-12))
        ahead = (headings[i] * back).real
        excess = max(abs(((points[i] - point) * back).imag) - blur * abs(ahead), 0.0)
        total += (excess**2 if excess < 1 else np.inf) + max(-ahead - 0.3, 0.0)
    return total


@kernel
def fit_spline(
    points: Array, headings: Array, parameters: Array, spans: int, ends: Array, area: float, blur: float
) -> tuple[Array, float]:
    """The vertices of the spline that has the given `ends` and `swept_area`, and its excess misfit.

    A closed one has no ends. `headings` are those of the points' pixel edges. `parameters` and `spans` are from
    `spread_parameters`.
    """
    closed = len(ends) == 0
    controls = np.full(spans if closed else spans + 3, points[0])
    for stage in range(STEPS + 1):
        factor = _step(controls, points, headings, parameters, ends, blur, stage)
    _keep_area(controls, factor, area, closed)
    vertices = spline_vertices(controls, closed)
    if not closed:
        vertices[0], vertices[-1] = ends[0], ends[1]
    powers = _powers(controls, spans)
    last = _evaluate(powers, spans - 1, 1.0)[0]
    overshoot = max(abs(_evaluate(powers, 0, 0.0)[0] - vertices[0]), abs(last - vertices[-1]))
    if not (abs(swept_area(vertices) - area) < 1e-3 and (closed or overshoot < 2 * SAG)):
        return vertices, np.inf
    return vertices, _excess(powers, points, headings, parameters, closed, blur)


@kernel
def follow_line(line: Array, spans: int) -> tuple[Array, float]:
    """The vertices of the spline that is nearest to a line and has its ends, and its greatest distance from the line.

    The line's sides should be about 1 long. Where they are shorter, so are the spans.
    """
    points, parameters = np.empty(3 * len(line) - 2, np.complex128), np.empty(3 * len(line) - 2)
    for k in range(len(points)):
        points[k] = line[k // 3] + (line[(k + 2) // 3] - line[k // 3]) * (k % 3 / 3)
        parameters[k] = spans * k / (len(points) - 1)
    controls, ends, greatest = np.full(spans + 3, line[0]), np.array([line[0], line[-1]]), 0.0
    for stage in range(STEPS + 1):
        _step(controls, points, points, parameters, ends, 0.0, min(stage, 1))  # Stage 1 needs no headings.
    parameters[0], parameters[-1], powers = 0, spans, _powers(controls, spans)
    for k in range(2 * len(points) - 1):  # Between the points too, where a spline might loop.
        before, after = k // 2, (k + 1) // 2
        span, u = _span_of((parameters[before] + parameters[after]) / 2, spans, False)
        miss, side = _evaluate(powers, span, u)[0] - points[before], points[after] - points[before]
        off = abs(miss - side * min(max((miss / side).real, 0.0), 1.0)) if side else abs(miss)
        greatest = max(greatest, off) if np.isfinite(off) else np.inf
    return spline_vertices(controls, False), greatest
