"""A drawing's polygons, part by part, for the formats that have true arcs and splines."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rasterio import Affine

from ...algorithms.kernel import Array
from ...algorithms.outlines.drafting import Drafted, Paths, draft, draft_rings, rounded
from ...algorithms.outlines.ragged import slices
from ...algorithms.outlines.rings import Rings
from ..framework.workspace import Workspace
from ..georeferencing.grid import moved
from ..vector.legend import LINE, POLYGON
from .drawing import Drawing
from .stored_polygons import StoredPolygons, moved_rings

PART = 100_000
"""Vertices. A polygon that has more is spread over several parts."""
FEW = 100_000
"""A drawing with fewer vertices is a small file anyway, and keeps one more digit."""


class Part(NamedTuple):
    """Rounded `outlines` of rings. Of each ring: its label, the `sizes` of its polygon in rings if it is the shell
    and else 0, and whether it `is_last` in its polygon.

    The `edges` are those that the drawing's lines leave whole, and `cut_edges` is what they leave of the others.
    `circles` has those of the outlines and of the edges. `pixel` is 0 if nothing was rounded.
    """

    outlines: Paths
    labels: Array
    sizes: Array
    is_last: Array
    edges: Paths
    cut_edges: Array
    circles: tuple[Array, Array]
    pixel: float


def _of_rings(shells: Array, labels: Array) -> Array:
    """The label, the size and `is_last` of each ring, (3, rings)."""
    table = np.zeros((3, shells[-1]), np.int64)
    table[0], table[1, shells[:-1]], table[2, shells[1:] - 1] = np.repeat(labels, np.diff(shells)), np.diff(shells), 1
    return table


def _part(drafted: Drafted, of_rings: Array, pixel: float | None, count: int, whole: Array, cut_edges: Array) -> Part:
    """Of a drawing that has `count` vertices in all."""
    circles = drafted.outlines.circles(), drafted.edges.circles()[whole]
    drafted = rounded(drafted, (pixel or drafted.pixel) / (10 if count < FEW else 1), is_all_ours=bool(pixel))
    labels, sizes, is_last = of_rings
    return Part(drafted.outlines, labels, sizes, is_last, drafted.edges.only(whole), cut_edges, circles, drafted.pixel)


def _stored_parts(stored: StoredPolygons, transform: Affine, pixel: float, workspace: Workspace) -> Iterator[Part]:
    def pieces() -> Iterator[tuple[Rings, Array]]:
        for rings, labels in stored.rings():
            of_rings = _of_rings(rings.shells, labels)
            for first, end in slices(rings.bounds, PART):
                workspace.progress.pulse()
                yield moved_rings(rings.part(first, end), transform), of_rings[:, first:end]

    def drafted_part(piece: tuple[Rings, Array]) -> Part:
        drafted = draft_rings(piece[0], joined=True)
        return _part(drafted, piece[1], pixel, stored.vertex_count, np.arange(len(drafted.edges)), np.empty(0, object))

    return workspace.each(drafted_part, pieces())


def drafted_parts(drawing: Drawing, transform: Affine, workspace: Workspace, with_edges: bool = True) -> Iterator[Part]:
    """Under a transform that does not turn. Without `with_edges`, nobody asks what the lines leave of the edges."""
    stretch = min(abs(transform.a), abs(transform.e))
    if drawing.stored:
        yield from _stored_parts(drawing.stored, transform, drawing.stored.pixel * stretch, workspace)
    elif drawing.polygon_count:
        polygons, labels = drawing.placed(POLYGON, transform)
        has_lines = with_edges and LINE in drawing.dimensions
        drafted = draft(polygons, joined=not has_lines)
        whole, cut = np.arange(len(drafted.edges)), np.empty(0, object)
        if has_lines:
            lines, owners, is_whole = drawing.left_by_strokes(moved(drafted.edge_lines(), ~transform))
            whole, cut = owners[is_whole], moved(lines[~is_whole], transform)
        pixel = drawing.pixel and drawing.pixel * stretch
        yield _part(drafted, _of_rings(drafted.shells, labels), pixel, len(drafted.sides.table), whole, cut)
