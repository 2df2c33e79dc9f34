"""The strokes of a symbol. Lengths are millimetres on paper, and y points up."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from ...algorithms.kernel import Array
from ..vector.legend import Symbol
from ..vector.patterns import MARKER_MOTIF, PATTERNS, TICK, TICK_SPACING, Glyph

_OUTWARDS = np.array([-1, -1, 1, 1])
_QUARTER = np.array([1 + 0.25j, 0.75 + 0.75j, 0.25 + 1j])
_SHAPES = {
    "circle": [np.r_[_QUARTER, 1j * _QUARTER, -_QUARTER, -1j * _QUARTER, _QUARTER[0]]],
    "square": [[-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j, -1 - 1j]],
    "triangle": [[-1 - 1j, 1 - 1j, 1j, -1 - 1j]],
    "diamond": [[1, 1j, -1, -1j, 1]],
    "arrowhead": [[-1 - 1j, 0, -1 + 1j]],
    "cross": [[-1, 1], [-1j, 1j]],
    "cross2": [[-1 - 1j, 1 + 1j], [-1 + 1j, 1 - 1j]],
    "line": [[-1j, 1j]],
}
"""QGIS's markers at size 2, as lines through complex points. Every side has a slope that a CAD pattern can repeat."""


class Family(NamedTuple):
    """Parallel lines, as CAD defines a pattern: one passes through `base`, and the next lies an `offset` further."""

    angle: float
    base: complex
    offset: complex
    dashes: tuple[float, ...] = ()


def _glyph_lines(glyphs: tuple[Glyph, ...], size: float) -> list[Array]:
    return [
        np.array(line) * size / 2 * np.exp(-1j * math.radians(glyph.angle))
        for glyph in glyphs
        for line in _SHAPES[glyph.shape]
    ]


def motif(symbol: Symbol) -> list[Array]:
    """The lines of one motif about its centre, as complex points. A hatch has none."""
    return _glyph_lines(PATTERNS[symbol.pattern or "solid"].motif, symbol.size)


def marker(symbol: Symbol) -> list[Array]:
    """Likewise of a point: a ring around the motif, or crossed by the hatch."""
    pattern = PATTERNS[symbol.pattern or "solid"]
    ring = symbol.marker_size / 2 * np.exp(2j * np.pi * np.arange(25) / 24)
    hatches = tuple(Glyph("line", 90 - angle) for angle in pattern.hatches)
    inside = _glyph_lines(pattern.motif, min(symbol.size, MARKER_MOTIF * symbol.marker_size))
    return [ring, *inside, *_glyph_lines(hatches, symbol.marker_size)]


def period(symbol: Symbol) -> tuple[float, float]:
    """The width and the height of a tile that repeats."""
    pattern = PATTERNS[symbol.pattern or "solid"]
    if pattern.motif:
        return symbol.spacing, 2 * symbol.spacing
    side = symbol.spacing * (math.sqrt(2) if any(angle % 90 for angle in pattern.hatches) else 1)
    return side, side


def _whole_numbers(low: float, high: float) -> range:
    return range(math.ceil(low), math.floor(high) + 1)


def motif_centres(symbol: Symbol, bounds: Array) -> list[complex]:
    """Of the motifs that reach into a rectangle. Every other row is shifted by half the spacing."""
    if not PATTERNS[symbol.pattern or "solid"].motif:
        return []
    reach = (symbol.size + symbol.line_weight) / 2
    west, south, east, north = ((bounds + reach * _OUTWARDS) / symbol.spacing).tolist()
    return [
        complex(column + row % 2 / 2, row) * symbol.spacing
        for row in _whole_numbers(south, north)
        for column in _whole_numbers(west - row % 2 / 2, east - row % 2 / 2)
    ]


def hatch_lines(symbol: Symbol, bounds: Array) -> Iterator[tuple[complex, complex]]:
    """The two ends of each line of a hatch that crosses a rectangle. They lie outside it."""
    reach = symbol.line_weight
    west, south, east, north = (bounds + reach * _OUTWARDS).tolist()
    corners = (complex(west, south), complex(east, south), complex(east, north), complex(west, north))
    for angle in PATTERNS[symbol.pattern or "solid"].hatches:
        turn = complex(np.exp(1j * math.radians(angle)))
        along, across = zip(*(((corner / turn).real, (corner / turn).imag) for corner in corners), strict=True)
        for line in _whole_numbers(min(across) / symbol.spacing - 0.5, max(across) / symbol.spacing - 0.5):
            y = (line + 0.5) * symbol.spacing
            yield complex(min(along), y) * turn, complex(max(along), y) * turn


def strokes(symbol: Symbol, bounds: Array) -> list[Array]:
    """All of a pattern that reaches into a rectangle, as lines through complex points."""
    lines = motif(symbol)
    motifs = [line + centre for centre in motif_centres(symbol, bounds) for line in lines]
    return [*motifs, *map(np.array, hatch_lines(symbol, bounds))]


def _side_family(start: complex, end: complex, spacing: float) -> Family:
    """One side of a motif is a dash on a line, which next meets a motif a whole lattice vector further on."""
    side, along_row, to_next_row = end - start, complex(spacing), complex(spacing / 2, spacing)
    if abs(side.imag) < 1e-9 * abs(side):
        columns, rows = 1, 0
    else:
        columns, rows = Fraction(side.real / side.imag - 0.5).limit_denominator(20).as_integer_ratio()
    repeat = columns * along_row + rows * to_next_row
    # The two vectors span the lattice if their determinant is 1.
    rows_over = pow(columns, -1, rows) if rows else 1
    columns_over = (columns * rows_over - 1) // rows if rows else 0
    offset = columns_over * along_row + rows_over * to_next_row
    length = min(abs(side), abs(repeat))
    base = start if (side / repeat).real > 0 else end
    return Family(math.degrees(np.angle(repeat)), base, offset, (length, length - abs(repeat)))


def families(symbol: Symbol) -> list[Family]:
    """The same pattern as `strokes` draws, for a CAD hatch."""
    angles = PATTERNS[symbol.pattern or "solid"].hatches
    offsets = (complex(1j * symbol.spacing * np.exp(1j * math.radians(angle))) for angle in angles)
    sides = (side for line in motif(symbol) for side in pairwise(line.tolist()))
    return [
        *(Family(angle, offset / 2, offset) for angle, offset in zip(angles, offsets, strict=True)),
        *(_side_family(start, end, symbol.spacing) for start, end in sides),
    ]


def hatched_parts(polygons: Array, symbol: Symbol, millimetre: float) -> Array:
    """Single polygons that the pattern fills: these, or the band inside their borders. A `millimetre` is this long."""
    if symbol.pattern == "none":
        return polygons[:0]
    if symbol.pattern != "band":
        return polygons
    inner = shapely.buffer(polygons, -symbol.size * millimetre, quad_segs=4)
    return np.asarray(shapely.get_parts(shapely.difference(polygons, inner)))


def ticks(lines: Array, millimetre: float) -> Array:
    """The two ends of each stroke across these lines, (ticks, 2, 2). A line too short for one has none."""
    found = [np.empty((0, 2), complex)]
    for line in lines[shapely.length(lines) > TICK_SPACING / 2 * millimetre]:
        points = shapely.get_coordinates(line) @ (1, 1j)
        travelled = np.r_[0, np.abs(np.diff(points)).cumsum()] / millimetre
        places = np.arange(TICK_SPACING / 2, travelled[-1], TICK_SPACING)
        # A crack zigzags, so its direction is taken over the length of a tick.
        before, at, after = (np.interp(places + shift, travelled, points) for shift in (-TICK / 2, 0, TICK / 2))
        half = 1j * np.exp(1j * np.angle(after - before)) * TICK / 2 * millimetre
        found.append(np.stack([at - half, at + half], 1))
    ends = np.concatenate(found)
    return np.stack([ends.real, ends.imag], 2)
