"""Putting a layer on the wall, with its fields and its style."""

import geopandas as gpd
import numpy as np
import shapely

from ...algorithms.registration.homography import transformed
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.scale import scale_of
from ..vector.labels import field_named, read_labels
from ..vector.layer_scale import at_scale
from ..vector.layer_styles import stored_style
from ..vector.layers import read_layer, single_parts
from ..vector.qml import attach_style, layer_style
from ..vector.writing import write_layer
from .transformation import Transformation, fitted_transformation


def _within(layer: gpd.GeoDataFrame, extent: list[float] | None, mask: str | None) -> gpd.GeoDataFrame:
    """What lies inside the extent and the mask."""
    if not (extent or mask):
        return layer
    layer = layer.set_geometry(layer.make_valid(method="structure"))
    if extent:
        west, east, south, north = extent
        layer = layer.clip(shapely.box(west, south, east, north), keep_geom_type=True, sort=True)
    if mask:
        outline = read_layer(mask)
        if all(crs and not crs.is_engineering for crs in (layer.crs, outline.crs)):
            outline = outline.to_crs(layer.crs)
        parts = single_parts(outline.geometry.to_numpy())[0]
        if (shapely.get_dimensions(parts) < 2).any():
            raise UserError("The mask {path} must hold polygons.", path=mask)
        layer = layer.clip(shapely.union_all(parts), keep_geom_type=True, sort=True)
    if layer.empty:
        raise UserError("The extent and mask leave nothing of the layer. Check their coordinate systems.")
    return layer.reset_index(drop=True)


def _keep_style(job: Job, layer: gpd.GeoDataFrame) -> None:
    """The style that is saved with the input. A selection has none, so ours is then made anew from its fields."""
    style = stored_style(job.input)
    classes = field_named(layer, "class")
    ours = classes and field_named(layer, "colour") and layer[classes].notna().any()
    if style is None and ours and shapely.area(layer.geometry.to_numpy()).any():
        style = layer_style(read_labels(layer, None, job.input, key=str)[0])
    if style is not None:
        attach_style(job, "output", style)


def rectify_layer(job: Job) -> Transformation:
    """Move every vertex of the input. Straight sides stay straight under all three fits."""
    layer = read_layer(job.input)
    if not np.isfinite(layer.total_bounds).all():
        raise UserError("{path} has nothing drawn in it.", path=job.input)
    transformation = fitted_transformation(job, layer.total_bounds)
    layer = _within(layer, job.extent, job.mask)
    if (transformation.depth(shapely.get_coordinates(layer.geometry)) <= 0).any():
        raise UserError(
            "Part of the drawing lies beyond the horizon of this fit. Clip it, or check the control points."
        )
    placed = shapely.transform(layer.geometry.to_numpy(), lambda xy: transformed(transformation.matrix, xy))
    scale = scale_of(transformation.crs, *transformation.target.mean(0))
    layer = at_scale(layer.set_geometry(placed), transformation.crs, scale)
    area = field_named(layer, "area")
    # The field may as well name a part of the site.
    if area and layer[area].dtype.kind in "iuf" and shapely.area(placed).any():
        layer[area] = shapely.area(placed) * scale.x * scale.y
    write_layer(job, "output", layer)
    _keep_style(job, layer)
    return transformation
