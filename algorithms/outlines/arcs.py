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
    x0, y0, area = path[0, 0], path[0, 1], 0.0
    for i in range(1, len(path) - 1):
        area += ((path[i, 0] - x0) * (path[i + 1, 1] - y0) - (path[i, 1] - y0) * (path[i + 1, 0] - x0)) / 2
    dx, dy = path[-1, 0] - x0, path[-1, 1] - y0
    chord = np.hypot(dx, dy)
    bulge = min(3 * abs(area) / (chord * chord), 3.0)
    for _ in range(8):  # Newton's method. The area is convex in the bulge, and this start is too large.
        cap, share = cap_area(chord, bulge), 1 / (1 + bulge * bulge)
        step = (cap - abs(area)) / (cap * (2 - 4 * share) / bulge + chord * chord * share)
        bulge = min(bulge - step, 3.0)
        if abs(step) < 1e-7 * bulge:
            break
    bulge *= np.sign(area)
    lean = (1 / bulge - bulge) / 4
    x, y = dx / 2 - dy * lean, dy / 2 + dx * lean
    radius = np.hypot(x, y)
    allowed = 1.3 * ((path[1, 0] - x0) ** 2 + (path[1, 1] - y0) ** 2) / (8 * radius)
    for i in range(len(path)):
        if not abs(np.sqrt((path[i, 0] - x0 - x) ** 2 + (path[i, 1] - y0 - y) ** 2) - radius) < allowed:
            return np.nan
    return bulge


@kernel
def find_arcs(path: Array, turns: Array, fixed: Array) -> Array:
    """For each vertex, the bulge of the arc that starts there, 0 for a line, or NaN inside an arc.

    An arc is three or more equal sides with gentle turns between them, none at a `fixed` vertex. The test is the
    same in both directions (coordinates break ties), so two polygons that share an edge get the same arcs.
    """
    bulges, begin = np.zeros(len(path)), 0
    for i in range(1, len(path)):
        if not fixed[i] and 1e-6 < abs(turns[i]) < 1.2 * TURN:
            before = np.hypot(path[i, 0] - path[i - 1, 0], path[i, 1] - path[i - 1, 1])
            after = np.hypot(path[i + 1, 0] - path[i, 0], path[i + 1, 1] - path[i, 1])
            if abs(after - before) < 0.01 * (after + before):
                continue
        if i - begin < 3:
            begin = i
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
            cut, oddest = first, (-1.0, 0.0, 0.0)
            for k in range(first + 1, last):
                inner = first + 2 < k < last - 2
                odd = (
                    abs(turns[k - 1] + turns[k + 1] - 2 * turns[k]) + abs(turns[k - 2] - turns[k + 2]) if inner else 0.0
                )
                score = round(odd, 4) - 1e-5 * abs(2 * k - first - last) / (last - first), path[k, 0], path[k, 1]
                cut, oddest = (k, score) if score > oddest else (cut, oddest)
            pending += [(first, cut), (cut, last)]
    return bulges
