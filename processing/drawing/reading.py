"""A layer of classed polygons as a drawing."""

import geopandas as gpd
import numpy as np
import shapely
from rasterio.crs import CRS

from ...algorithms.outlines.drafting import with_shared_vertices
from ..framework.job import Job
from ..framework.messages import UserError, tr
from ..georeferencing.scale import Scale, is_wall_in_degrees
from ..vector.labels import read_labels
from ..vector.layer_scale import areas_confirm, crs_of, layer_scale
from ..vector.layers import read_layer, single_parts
from ..vector.legend import Entry
from .drawing import Drawing

WIDEST_DEGREES = 0.2
"""About 20 km. No site is drawn so large, but many a wall is 0.2 m."""


def _placed(layer: gpd.GeoDataFrame, unit_size: float | None, source: str) -> tuple[CRS | None, Scale]:
    """The coordinate system and the scale. `unit_size`, in metres, overrules what the layer states."""
    crs = crs_of(layer)
    in_degrees = bool(crs and crs.is_geographic)
    if unit_size:
        return None if in_degrees else crs, Scale(unit_size, unit_size, "m")
    scale = layer_scale(layer)
    west, south, east, north = layer.total_bounds
    span = max(east - west, north - south)
    too_large = (in_degrees and span > WIDEST_DEGREES) or is_wall_in_degrees(crs, layer.total_bounds)
    if too_large and not areas_confirm(layer, scale):
        raise UserError(
            "{path} is said to be in degrees, which would make it {length:.0f} km long. If it is in metres, give "
            "'pixel_size' as 1. If it really is in degrees, reproject it first.",
            path=source,
            length=max((east - west) * scale.x, (north - south) * scale.y) / 1000,
        )
    return crs, scale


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
    crs, scale = _placed(layer, job.pixel_size, job.input)
    labels = np.mod(labels, len(legend))[owners[polygons]]
    return Drawing(with_shared_vertices(parts[polygons]), labels, legend, crs, scale)
