"""Putting a layer on the wall, with its fields and its style."""

from contextlib import suppress

import geopandas as gpd
import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.registration.homography import transformed
from ..framework.messages import UserError
from ..framework.output import Output
from ..framework.progress import Progress
from ..georeferencing.grid import moved
from ..vector.labels import field_named, read_labels
from ..vector.layer_scale import at_scale
from ..vector.layer_styles import stored_style
from ..vector.layers import read_layer, single_parts
from ..vector.legend import LINE
from ..vector.qml import attach_style, layer_style
from ..vector.writing import write_layer
from .options import ControlOptions
from .transformation import Transformation, fitted_transformation

Extent = tuple[float, float, float, float]


def _within(layer: gpd.GeoDataFrame, extent: Extent | None, mask: str | None) -> gpd.GeoDataFrame:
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
    return layer


def _keep_style(source: str, layer: gpd.GeoDataFrame, output: Output) -> None:
    """The style that is saved with the input. A selection has none, so ours is then made anew from its fields."""
    style = stored_style(source)
    classes = field_named(layer, "class")
    ours = classes and field_named(layer, "colour") and layer[classes].notna().any()
    if style is None and ours and shapely.area(layer.geometry.to_numpy()).any():
        with suppress(UserError):  # Classes that are in doubt need not be settled to move the layer.
            style = layer_style(read_labels(layer, None, source, key=str)[0])
    if style is not None:
        attach_style(output, style)


def rectify_layer(
    source: str, output: Output, control: ControlOptions, extent: Extent | None, mask: str | None, progress: Progress
) -> Transformation:
    """Move every vertex of the input. Straight sides stay straight under all three fits."""
    layer = read_layer(source, keyed=True)
    if not np.isfinite(layer.total_bounds).all():
        raise UserError("{path} has nothing drawn in it.", path=source)
    transformation = fitted_transformation(control, layer.total_bounds, progress)
    layer = _within(layer, extent, mask)
    if transformation.folds(shapely.get_coordinates(layer.geometry)):
        raise UserError(
            "Part of the drawing lies beyond the horizon of this fit. Clip it, or check the control points."
        )
    placed = shapely.transform(layer.geometry.to_numpy(), lambda xy: transformed(transformation.matrix, xy))
    scale = transformation.scale
    layer = at_scale(layer.set_geometry(placed), transformation.crs, scale)
    area = field_named(layer, "area")
    # The field may as well name a part of the site.
    if area and layer[area].dtype.kind in "iuf" and shapely.area(placed).any():
        layer[area] = shapely.area(placed) * scale.x * scale.y
    length = field_named(layer, "length")
    is_line = shapely.get_dimensions(placed) == LINE
    if length and field_named(layer, "colour") and layer[length].dtype.kind == "f" and is_line.any():
        layer[length] = shapely.length(moved(placed, Affine.scale(scale.x, scale.y))) * is_line
    write_layer(output, layer, progress)
    _keep_style(source, layer, output)
    return transformation
