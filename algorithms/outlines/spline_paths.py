"""Paths and smooth lines as the single B-splines of CAD, and as the Bézier curves of SVG. Points are complex.

A path is an array of (x, y, bulge, mark), as `draft` gives it, whose last row is its end.
"""

import cmath
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..kernel import Array, kernel
from .spline_fitting import follow_line
from .splines import LEAST_SPANS, clamped_controls

WIDEST_SWEEP = np.pi / 4
"""A cubic then keeps to its arc within 5 millionths of the radius."""
CORNER = np.radians(45)
"""A line that turns more sharply at a vertex has a corner there."""
ZIGZAG = np.radians(12)
"""So has one that turns by this much, and as sharply back at the next vertex."""
BELLY = 0.008
"""And one whose sides a spline would leave by this share of the line's length."""
DIGITS = 4
"""Of the spacing of control points."""
_ONE_CUBIC = np.repeat([0.0, 3.0], 4)
_QUARTERS = np.array([(64, 27, 8, 1, 0), (0, 27, 24, 9, 0), (0, 9, 24, 27, 0), (0, 1, 8, 27, 64)]) / 64
"""From the four points of a Bézier curve to its ends and quarters."""


class Spline(NamedTuple):
    """A cubic B-spline that begins and ends on a control point. It has four knots more than control points."""

    controls: Array
    knots: Array


def _with_even_knots(controls: Array) -> Spline:
    return Spline(controls, np.arange(-3.0, len(controls) + 1).clip(0, len(controls) - 3))


def _rounded(controls: Array, keeps_ends: bool, digits: int = DIGITS) -> Array:
    """To so many `digits` of their spacing. Further ones would be half of the file."""
    rounded = controls.round(digits - int(np.floor(np.log10(np.abs(np.diff(controls)).mean()))))
    if keeps_ends:
        rounded[0], rounded[-1] = controls[0], controls[-1]
    return rounded


def segments(path: Array) -> Iterator[tuple[int, Spline | None]]:
    """The first row of each line, arc and spline of a path; and the spline, where it is one."""
    is_ring = bool(path[0, 3])
    for first, last in pairwise([0, *(1 + np.flatnonzero(path[1:-1, 3] == 0)).tolist(), len(path) - 1]):
        if last - first >= 2 * LEAST_SPANS and (last - first) % 2 == 0:
            controls = clamped_controls(path[first : last + 1, 0] + 1j * path[first : last + 1, 1], is_ring)
            yield first, _with_even_knots(_rounded(controls, keeps_ends=not is_ring))
        else:
            yield from ((row, None) for row in range(first, last))


def _cubics(start: complex, end: complex, bulge: float) -> Iterator[Spline]:
    """A line or an arc. Each cubic has three control points of its own, and as long a stretch of knots."""
    if start == end:  # Rounding has closed up a tiny side.
        return
    sweep = 4 * math.atan(bulge)
    count = max(math.ceil(abs(sweep) / WIDEST_SWEEP), 1)
    inner = [start + (end - start) * np.expm1(1j * sweep * k / count) / np.expm1(1j * sweep) for k in range(1, count)]
    lean, digits = cmath.exp(0.5j * sweep / count), DIGITS - math.floor(math.log10(abs(end - start) / (3 * count)))
    for first, last in pairwise([start, *inner, end]):
        handle = (last - first) / (3 * math.cos(sweep / count / 4) ** 2)
        handles = first + handle / lean, last - handle * lean
        short = (complex(round(point.real, digits), round(point.imag, digits)) for point in map(complex, handles))
        yield Spline(np.array([first, *short, last]), _ONE_CUBIC)


def _joined(parts: list[Spline]) -> Spline:
    """Splines that follow one another, as one. A triple knot makes each joint a corner."""
    if len(parts) == 1:
        return parts[0]
    offsets = np.cumsum([0, *(part.knots[-1] for part in parts)])
    knots = [part.knots[4:-1] + offset for part, offset in zip(parts, offsets[:-1], strict=True)]
    controls = np.concatenate([parts[0].controls[:1], *(part.controls[1:] for part in parts)])
    return Spline(controls, np.concatenate([np.zeros(4), *knots, offsets[-1:]]))


def path_spline(path: Array) -> Spline:
    """A whole path as one spline, since no outline in CAD can mix splines with lines and arcs."""
    points = (path[:, 0] + 1j * path[:, 1]).tolist()
    parts: list[Spline] = []
    for row, spline in segments(path):
        parts += [spline] if spline else _cubics(points[row], points[row + 1], path[row, 2])
    return _joined(parts)


def path_arcs(path: Array) -> Array:
    """A path as (x, y, bulge), less its end. Each span of a spline becomes two arcs, about 0.02 pixels from it."""
    parts = []
    for row, spline in segments(path):
        if spline:
            cubics = beziers(*spline)
            points = np.c_[np.r_[spline.controls[0], cubics[:-1, 2]], cubics] @ _QUARTERS
            turns = np.angle((points[:, 2::2] - points[:, 1::2]) / (points[:, 1::2] - points[:, :-1:2]))
            starts = _rounded(np.r_[points[:, :-1:2].ravel(), spline.controls[-1]], keeps_ends=True, digits=3)[:-1]
            parts.append(np.c_[starts.real, starts.imag, np.tan(turns.ravel() / 2).round(3)])
        else:
            parts.append(path[row : row + 1, :3])
    return np.concatenate(parts)


@kernel
def _corners(sides: Array) -> tuple[Array, Array]:
    """For each inner vertex of a line: whether it is a corner, and how far a curve through it would leave its sides."""
    lengths, turns, bellies = np.abs(sides), np.empty(len(sides) - 1), np.empty(len(sides) - 1)
    for i in range(len(turns)):
        turns[i] = np.angle(sides[i + 1] * np.conj(sides[i]))
        bellies[i] = abs(turns[i]) * max(lengths[i], lengths[i + 1]) ** 2 / (4 * (lengths[i] + lengths[i + 1]))
    # The sides of a curve sag about equally, however it was cut up. A corner between straight legs stands out.
    allowed = min(BELLY * lengths.sum(), 6 * np.median(bellies) + 1e-6 * lengths.mean())
    is_corner = np.zeros(len(turns), np.bool_)
    for i, turn in enumerate(turns):
        is_corner[i] = abs(turn) > CORNER or bellies[i] > allowed
        if i and turn * turns[i - 1] < 0 and min(abs(turn), abs(turns[i - 1])) > ZIGZAG:
            is_corner[i - 1] = is_corner[i] = True
    return is_corner, bellies


def _following(points: Array, leeway: float) -> list[Spline]:
    """A spline of few spans within `leeway` of the sides between points; or else those sides."""
    unit, count = np.abs(np.diff(points)).mean(), len(points) - 1
    for spans in sorted({max(round(count / sides), 2) for sides in (4, 2.5, 1.5, 1)}) if count > 1 else ():
        vertices, greatest = follow_line((points - points[0]) / unit, spans)
        if greatest * unit <= leeway:
            controls = points[0] + unit * clamped_controls(vertices, False)
            controls[0], controls[-1] = points[0], points[-1]
            return [_with_even_knots(_rounded(controls, keeps_ends=True))]
    return [cubic for start, end in pairwise(points) for cubic in _cubics(start, end, 0.0)]


def line_spline(xy: Array) -> Spline | None:
    """The spline along the vertices (n, 2) of a smooth line, with its few corners; None for any other line."""
    points = xy[:, 0] + 1j * xy[:, 1]
    points = points[np.diff(points, prepend=np.inf) != 0]
    if len(points) < 5:
        return None
    is_corner, bellies = _corners(np.diff(points))
    smooth = bellies[~is_corner]
    if len(smooth) < 0.75 * len(bellies) or smooth.max() < 1e-5 * np.abs(points - points[0]).max() / len(points):
        return None
    cuts, leeway = [0, *(1 + np.flatnonzero(is_corner)), len(points) - 1], max(4 * smooth.mean(), smooth.max())
    return _joined([part for first, last in pairwise(cuts) for part in _following(points[first : last + 1], leeway)])


@kernel
def beziers(controls: Array, knots: Array) -> Array:
    """The two handles and the end (n, 3) of each cubic of a spline, by blossoming."""
    cubics, made = np.empty((len(controls) - 3, 3), np.complex128), 0
    work = np.empty(4, np.complex128)
    for span in range(3, len(controls)):
        if knots[span] < knots[span + 1]:
            for point in range(3):
                for k in range(4):
                    work[k] = controls[span - 3 + k]
                for level in range(1, 4):
                    at = knots[span + 1] if level <= point + 1 else knots[span]
                    for k in range(3, level - 1, -1):
                        low, high = knots[span - 3 + k], knots[span + 1 + k - level]
                        work[k] = work[k - 1] + (work[k] - work[k - 1]) * ((at - low) / (high - low))
                cubics[made, point] = work[3]
            made += 1
    return cubics[:made]
