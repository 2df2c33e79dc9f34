"""All the boundary points of a map, indexed so that those along a line or a circle are quickly found."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, inline, int64, kernel
from .curves import Curve, Frame, distance, station
from .pixel_edges import STEP_X, STEP_Y, Boundaries, boundary_points

CELL = 8
"""The side, in pixels, of the index's cells, and the length of the steps in which a curve is followed."""
ANY_CLASS = -2
ALIGNED = 0.72
"""The least cosine between a boundary and a curve that it follows."""
POINT = np.dtype(
    [("x", "f8"), ("y", "f8"), ("heading", "c8"), ("run", "i4"), ("left", "i2"), ("right", "i2"), ("direction", "u1")]
)
"""Of a pixel edge: its boundary point, the boundary's smoothed heading, its run, the two classes, and its direction."""


class EdgePoints(NamedTuple):
    """A `POINT` for each pixel edge, and each run's length. Cell i has the points `order[starts[i]:starts[i + 1]]`."""

    points: Array
    lengths: Array
    columns: int
    starts: Array
    order: Array


@kernel
def _along_runs(runs: Array, edges: Array, classes: Array) -> Array:
    points = np.empty(len(edges), POINT)
    for index, run in enumerate(runs):
        own = edges[run.begin : run.begin + run.count]
        places = boundary_points(own, run.x, run.y)
        for i in range(run.count):
            heading, point = 0j, points[run.begin + i]
            for k in range(max(i - 3, 0), min(i + 4, run.count)):
                heading += complex(STEP_X[own[k] & 3], STEP_Y[own[k] & 3]) * (4 - abs(k - i))
            point.x, point.y, point.heading = places[i, 0], places[i, 1], heading / (abs(heading) + 1e-9)
            point.run, point.left, point.right, point.direction = (
                index,
                classes[run.left],
                classes[run.right],
                own[i] & 3,
            )
    return points


def edge_points(boundaries: Boundaries, framed: Array, shape: tuple[int, int]) -> EdgePoints:
    """The runs that are `framed` lie on the raster's frame. They get no heading, so that they follow no curve."""
    points = _along_runs(*boundaries)
    points["heading"][framed[points["run"]]] = 0
    rows, columns = (side // CELL + 1 for side in shape)
    cells = (points["y"] // CELL * columns + points["x"] // CELL).astype(np.int64)
    starts = np.r_[0, np.cumsum(np.bincount(cells, minlength=rows * columns))]
    return EdgePoints(points, boundaries.runs["count"].copy(), columns, starts, np.argsort(cells, kind="stable"))


@inline
def oval_distance(curve: Curve, oval: complex, x: float, y: float) -> tuple[float, float, float]:
    """As `curves.distance`, from a circle that is squashed a little: `oval` is the second harmonic of its radius."""
    off, nx, ny = distance(curve, x, y)
    return off - oval.real * (nx * nx - ny * ny) - oval.imag * 2 * nx * ny, nx, ny


@inline
def cells_around(cloud: EdgePoints, x: float, y: float, reach: float) -> tuple[range, int, int]:
    """The first cell of each row that is near a place, and the first and the end column."""
    columns = cloud.columns
    top, end = max(int(y - reach) // CELL, 0), min(int(y + reach) // CELL + 1, (len(cloud.starts) - 1) // columns)
    west, east = min(max(int(x - reach) // CELL, 0), columns), min(max(int(x + reach) // CELL + 1, 0), columns)
    return range(top * columns, end * columns, columns), west, east


@kernel
def in_band(
    cloud: EdgePoints, curve: Curve, oval: complex, frame: Frame, kind: int, band: float, first: int, last: int
) -> Array:
    """The points within `band` of a curve that run along it with the class `kind` on its left, in no order.

    They lie `first` to `last` steps from the point of the `frame`. Each is given as a member: 2i for the pixel edge i,
    or 2i + 1 if that runs against the curve.
    """
    points, _, _, starts, order = cloud
    origin, heading, curvature = frame
    width, found = band + abs(oval), []
    reach, bound = width + 0.55 * CELL, width * (1 + abs(curve[2]) * width)
    for step in range(first, last):
        along = (step + 0.5) * CELL
        middle = origin + heading * along * np.sinc(curvature * along / (2 * np.pi)) * np.exp(0.5j * curvature * along)
        rows, west, east = cells_around(cloud, middle.real, middle.imag, reach)
        for row in rows:
            for k in range(starts[row + west], starts[row + east]):
                point = points[order[k]]
                u, v = point.x - curve[0], point.y - curve[1]
                is_far = abs(curve[2] * (u * u + v * v) + curve[3] * u + curve[4] * v + curve[5]) > bound
                if is_far or (point.x - middle.real) ** 2 + (point.y - middle.imag) ** 2 > reach * reach:
                    continue
                off, nx, ny = oval_distance(curve, oval, point.x, point.y)
                ahead = point.heading.real * ny - point.heading.imag * nx
                is_of_kind = kind in (ANY_CLASS, int64(point.left if ahead > 0 else point.right))
                follows = abs(off) < band and abs(ahead) > ALIGNED and is_of_kind
                if follows and step * CELL <= station(frame, point.x, point.y) < (step + 1) * CELL:
                    found.append(2 * order[k] + (ahead < 0))
    return np.array(found)


@kernel
def piece_bounds(members: Array, points: Array) -> list[int]:
    """Where each piece begins among sorted members, and where the last ends. A piece is of one run, and unbroken."""
    bounds = [0]
    for k in range(1, len(members)):
        apart = members[k] - members[k - 1]
        if apart > 8 or apart % 2 or points[members[k] // 2].run != points[members[k - 1] // 2].run:
            bounds.append(k)
    if len(members):
        bounds.append(len(members))
    return bounds


@kernel
def in_pieces(cloud: EdgePoints, members: Array, band: float) -> Array:
    """The members in order, less the scraps: any motif beside a curve runs along it for a few pixels."""
    members = np.sort(members)
    bounds, kept = piece_bounds(members, cloud.points), 0
    for k in range(len(bounds) - 1):
        if bounds[k + 1] - bounds[k] >= min(
            4 + 3 * band, 0.7 * cloud.lengths[cloud.points[members[bounds[k]] // 2].run]
        ):
            for i in range(bounds[k], bounds[k + 1]):
                members[kept], kept = members[i], kept + 1
    return members[:kept]
