"""From the classifier's map to the one that every output shows: specks removed, and the user's corrections made."""

from collections.abc import Generator

import numpy as np
import shapely
from rasterio.windows import Window

from ...algorithms.classification.protocol import Labelling
from ...algorithms.kernel import Array
from ...algorithms.outlines.boxes import Box
from ...algorithms.outlines.sieve import sieve
from ..framework.workspace import Workspace
from ..georeferencing.grid import Grid
from ..vector.legend import Legend
from ..vector.rasterize import Rasterizer
from ..vector.samples import Marks
from .corrections import apply_points, apply_shapes
from .stored_map import Chunks, overwritten, stored_map


def revised(
    chunks: Chunks,
    grid: Grid,
    legend: Legend,
    corrections: Marks | None,
    min_area: float,
    smoothing: float,
    workspace: Workspace,
) -> Generator[tuple[Window, Labelling]]:
    """The map without specks under `min_area`, then corrected by points, and then by polygons and lines.

    So a point meets the polygons that a run without corrections shows. With nothing to do, the chunks just pass.
    """
    parts = corrections.parts if corrections else np.empty(0, object)
    labels = corrections.labels if corrections else np.empty(0, int)
    if min_area <= 1 and not len(parts):
        yield from chunks
        return
    colours = np.array([entry.rgb for entry in legend])
    is_point = shapely.get_dimensions(parts) == 0
    shapes = Rasterizer(parts[~is_point])

    def drawn_on(box: Box) -> Array:
        return shapes.rasterize(Window.from_slices(*box)) >= 0

    if min_area <= 1 and not is_point.any():  # Nothing reaches from one chunk into another.
        yield from ((window, overwritten(chunk, shapes.rasterize(window, labels))) for window, chunk in chunks)
        return
    with stored_map(chunks, grid, workspace) as stored:
        if min_area > 1:
            sieve(stored, min_area, colours, exact=not smoothing)
        if is_point.any():
            apply_points(stored, parts[is_point], labels[is_point], smoothing, workspace)
        if not is_point.all():
            apply_shapes(stored, shapes, labels[~is_point])
            if min_area > 1:  # Of the slivers that they have cut off.
                sieve(stored, min_area, colours, exact=not smoothing, spared=drawn_on)
        yield from stored.chunks()
