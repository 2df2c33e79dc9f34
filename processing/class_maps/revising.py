"""From the classifier's map to the one that every output shows: specks removed, and the user's corrections made."""

from collections.abc import Iterator

import numpy as np
import shapely
from rasterio.windows import Window

from ...algorithms.classification.protocol import Labelling
from ...algorithms.kernel import Array
from ..framework.job import Job
from ..georeferencing.grid import Grid
from ..vector.legend import Legend
from ..vector.rasterize import Rasterizer
from ..vector.samples import Marks
from .corrections import apply_points, apply_shapes
from .outlining import pixel_polygons
from .sieving import sieve
from .stored_map import Chunks, stored_map


def revised(
    job: Job, cells: Chunks, grid: Grid, legend: Legend, corrections: Marks | None, min_area: float
) -> Iterator[tuple[Window, Labelling]]:
    """The cells without specks under `min_area`, then corrected by points, and then by polygons and lines.

    So a point meets the polygons that a run without corrections shows. With nothing to do, the cells just pass.
    """
    parts, labels = (corrections.parts, corrections.labels) if corrections else (np.empty(0, object), np.empty(0, int))
    if min_area <= 1 and not len(parts):
        yield from cells
        return
    colours = np.array([entry.rgb for entry in legend])
    is_point = shapely.get_dimensions(parts) == 0
    with stored_map(job.scratch / "revised.tif", grid, cells, not job.smoothing, job.pulse) as stored:

        def draw() -> tuple[Array, Array]:
            shown = ((window, cell.labels, cell.coverage) for window, cell in stored.cells())
            return pixel_polygons(job, shown, grid)

        if min_area > 1:
            sieve(stored, min_area, colours)
        if is_point.any():
            apply_points(stored, parts[is_point], labels[is_point], draw)
        if not is_point.all():
            shapes = Rasterizer(parts[~is_point])
            apply_shapes(stored, shapes, labels[~is_point])
            if min_area > 1:  # Of the slivers that they have cut off.
                sieve(stored, min_area, colours, spared=shapes)
        yield from stored.cells()
