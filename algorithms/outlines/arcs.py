"""Arcs as polygons hold them, and back. Both ways keep the area."""

import numpy as np

from ..kernel import Array, inline, kernel

SAG = 0.22
"""The most, in pixels, by which a side may sag from its arc."""
RULED_SAG = 0.28
"""The same for an arc that is `ruled`, which is itself further than this from its pixels."""
TURN = np.radians(28)
"""The sharpest turn between the sides of an arc."""


@inline
def cap_area(chord: float, bulge: float) -> float:
    """The signed area between an arc and its chord."""
    if abs(bulge) < 1e-4:
        return chord * chord * bulge / 3
    sweep, sine = 4 * np.arctan(bulge), 4 * bulge * (1 - bulge * bulge) / (1 + bulge * bulge) ** 2
    return chord * chord * (sweep - sine) * (1 + bulge * bulge) ** 2 / (32 * bulge * bulge)


@kernel
def flatten(places: Array, ends: Array, bulges: Array, ruled: Array | None = None) -> tuple[Array, Array]:
    """The vertices of all spans, both ends included, and where each span's begin."""
    starts = np.zeros(len(ends) + 1, np.int64)
    for i, bulge in enumerate(bulges):
        sides, sag = 1, SAG
        if ruled is not None:
            sag = RULED_SAG if ruled[i] else SAG
        if bulge:
            sweep = abs(4 * np.arctan(bulge))
            radius = np.hypot(
                places[ends[i, 1], 0] - places[ends[i, 0], 0], places[ends[i, 1], 1] - places[ends[i, 0], 1]
            ) / (2 * np.sin(sweep / 2))
            sides = max(int(np.ceil(sweep / min(np.sqrt(8 * sag / (radius + 1e-9)), TURN))), 3)
        starts[i + 1] = starts[i] + sides + 1
    vertices = np.empty((starts[-1], 2))
    for i, bulge in enumerate(bulges):
        first, sides = starts[i], starts[i + 1] - starts[i] - 1
        x0, y0, x1, y1 = places[ends[i, 0], 0], places[ends[i, 0], 1], places[ends[i, 1], 0], places[ends[i, 1], 1]
        vertices[first, 0], vertices[first, 1], vertices[first + sides, 0], vertices[first + sides, 1] = x0, y0, x1, y1
        if bulge:
            step, lean = 4 * np.arctan(bulge) / sides, (1 / bulge - bulge) / 4
            u, v = (x0 - x1) / 2 + (y1 - y0) * lean, (y0 - y1) / 2 - (x1 - x0) * lean
            # The inner vertices stand just outside the circle, by as much as the sides cut off.
            swell = (np.sqrt(1 + (sides - 2) * sides * step / np.sin(step)) - 1) / (sides - 2)
            for k in range(1, sides):
                cos, sin = swell * np.cos(k * step), swell * np.sin(k * step)
                vertices[first + k, 0], vertices[first + k, 1] = x0 - u + u * cos - v * sin, y0 - v + u * sin + v * cos
    return vertices, starts


@kernel
def _equal_bulge(path: Array) -> float:
    """The bulge of the arc that has the ends and the area of a path, or NaN if the path is not that arc."""
    own = path - path[0]
    chord, area = np.hypot(own[-1, 0], own[-1, 1]), (own[:-1, 0] * own[1:, 1] - own[:-1, 1] * own[1:, 0]).sum() / 2
    low, high = 0.0, 3.0
    for _ in range(50):
        low, high = (
            ((low + high) / 2, high) if cap_area(chord, (low + high) / 2) < abs(area) else (low, (low + high) / 2)
        )
    bulge = np.sign(area) * high
    lean = (1 / bulge - bulge) / 4
    x, y = own[-1, 0] / 2 - own[-1, 1] * lean, own[-1, 1] / 2 + own[-1, 0] * lean
    radius, side = np.hypot(x, y), np.hypot(own[1, 0], own[1, 1])
    return (
        bulge
        if np.abs(np.hypot(own[:, 0] - x, own[:, 1] - y) - radius).max() < 1.3 * side * side / (8 * radius)
        else np.nan
    )


@kernel
def find_arcs(path: Array, turns: Array, fixed: Array, names: Array) -> Array:
    """For each vertex, the bulge of the arc that starts there, 0 for a line, or NaN inside an arc.

    An arc is three or more equal sides with gentle turns between them, none at a `fixed` vertex. The test is the
    same in both directions (`names` break ties), so two polygons that share an edge get the same arcs.
    """
    bulges, begin = np.zeros(len(path)), 0
    for i in range(1, len(path)):
        if not fixed[i] and 1e-6 < abs(turns[i]) < 1.2 * TURN:
            before = np.hypot(path[i, 0] - path[i - 1, 0], path[i, 1] - path[i - 1, 1])
            after = np.hypot(path[i + 1, 0] - path[i, 0], path[i + 1, 1] - path[i, 1])
            if abs(after - before) < 0.01 * (after + before):
                continue
        pending, begin = [(begin, i)], i
        while pending:
            first, last = pending.pop()
            if last - first < 3:
                continue
            bulge = _equal_bulge(path[first : last + 1]) if abs(turns[first + 1 : last].sum()) < 4.5 else np.nan
            if not np.isnan(bulge):
                bulges[first], bulges[first + 1 : last] = bulge, np.nan
                continue
            # Two arcs that meet smoothly part where the turn is least like its neighbours'.
            cut, oddest = first, (-1.0, 0)
            for k in range(first + 1, last):
                inner = first + 2 < k < last - 2
                odd = (
                    abs(turns[k - 1] + turns[k + 1] - 2 * turns[k]) + abs(turns[k - 2] - turns[k + 2]) if inner else 0.0
                )
                score = round(odd, 4) - 1e-5 * abs(2 * k - first - last) / (last - first), names[k]
                cut, oddest = (k, score) if score > oddest else (cut, oddest)
            pending += [(first, cut), (cut, last)]
    return bulges
