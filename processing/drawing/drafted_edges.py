"""A drawing's edges for the formats that have true arcs and splines."""

import numpy as np
from rasterio import Affine

from ...algorithms.kernel import Array
from ...algorithms.outlines.drafting import Drafted
from ..georeferencing.grid import moved
from ..vector.legend import LINE
from .drawing import Drawing


def drafted_edges(drawing: Drawing, drafted: Drafted, transform: Affine) -> tuple[list[Array], Array]:
    """The edges that the drawing's lines leave whole, as paths; and what they leave of the others, as lines.

    Its polygons were `drafted` under the `transform`.
    """
    if LINE not in drawing.dimensions or not drafted.edges:
        return drafted.edges, np.empty(0, object)
    lines, owners, whole = drawing.left_by_strokes(moved(drafted.edge_lines(), ~transform))
    return [drafted.edges[i] for i in owners[whole]], moved(lines[~whole], transform)
