"""A layer of classed polygons as a drawing."""

import numpy as np
import shapely
from rasterio.crs import CRS

from ...algorithms.outlines.drafting import with_shared_vertices
from ..job import Job
from ..messages import UserError, tr
from ..writing.drawing import Drawing
from .grid import Scale, is_stand_in, scale_of
from .labels import read_labels
from .layers import read_layer, single_parts
from .legend import Entry


def read_drawing(job: Job) -> Drawing:
    """The job's `input`, classed by its `class_field`. Polygons without a class are kept, in a class of their own."""
    layer = read_layer(job.input)
    legend, labels, _ = read_labels(layer, job.class_field, job.input, key=str)
    parts, owners = single_parts(layer.geometry.to_numpy())
    polygons = shapely.area(parts) > 0
    if not polygons.any():
        raise UserError("{path} holds no polygons.", path=job.input)
    if skipped := len(layer) - len(set(owners[polygons])):
        job.note("Features left out because they are not polygons: {count}.", count=skipped)
    if (labels < 0).any():
        legend = [*legend, Entry(max(entry.code for entry in legend) + 1, tr("no class"), "#999999")]
    crs, (west, south, east, north) = (
        CRS.from_wkt(layer.crs.to_wkt()) if layer.crs else None,
        shapely.total_bounds(parts),
    )
    if job.pixel_size:
        scale = Scale(job.pixel_size, job.pixel_size, "m")
    else:
        scale = scale_of(None if is_stand_in(crs, west, north) else crs, (west + east) / 2, (south + north) / 2)
    return Drawing(
        with_shared_vertices(parts[polygons]), np.mod(labels, len(legend))[owners[polygons]], legend, crs, scale
    )
