"""Putting a layer on the wall, with its fields and its style."""

from contextlib import suppress

import geopandas as gpd
import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.registration.bending import bent
from ..framework.messages import UserError
from ..framework.output import Output
from ..framework.progress import Progress
from ..georeferencing.grid import moved
from ..raster.raster import Raster
from ..vector.labels import field_named, read_labels
from ..vector.layer_scale import at_scale, layer_scale
from ..vector.layer_styles import stored_style
from ..vector.layers import read_layer, single_parts
from ..vector.legend import LINE
from ..vector.qml import attach_style, layer_style
from ..vector.writing import write_layer
from .fitting import fitted_transformation
from .line_widths import widening
from .options import ControlOptions
from .photograph import photograph_under
from .transformation import Transformation, nothing_on_the_surface

Extent = tuple[float, float, float, float]


def _clipped(layer: gpd.GeoDataFrame, area: shapely.Geometry) -> gpd.GeoDataFrame:
    """Each feature keeps its kind. GeoPandas cannot see to that where polygons and lines share a layer."""
    whole = layer.make_valid(method="structure").to_numpy()
    shapely.prepare(area)
    cut, crossing = whole.copy(), ~shapely.covers(area, whole)
    cut[crossing] = shapely.intersection(whole[crossing], area)
    dimensions = shapely.get_dimensions(whole)
    for i in np.flatnonzero(crossing & (shapely.get_type_id(cut) == shapely.GeometryType.GEOMETRYCOLLECTION)):
        parts = shapely.get_parts(cut[i])
        cut[i] = shapely.union_all(parts[shapely.get_dimensions(parts) == dimensions[i]])
    kept = shapely.is_geometry(cut) & ~shapely.is_empty(cut) & (shapely.get_dimensions(cut) == dimensions)
    return layer.set_geometry(cut, crs=layer.crs)[kept]


def _within(layer: gpd.GeoDataFrame, extent: Extent | None, mask: str | None) -> gpd.GeoDataFrame:
    """What lies inside the extent and the mask."""
    if not (extent or mask):
        return layer
    if extent:
        west, east, south, north = extent
        layer = _clipped(layer, shapely.box(west, south, east, north))
    if mask:
        outline = read_layer(mask)
        if all(crs and not crs.is_engineering for crs in (layer.crs, outline.crs)):
            outline = outline.to_crs(layer.crs)
        parts = single_parts(outline.geometry.to_numpy())[0]
        if (shapely.get_dimensions(parts) < 2).any():
            raise UserError("The mask {path} must hold polygons.", path=mask)
        layer = _clipped(layer, shapely.union_all(parts))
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


def _on_the_surface(layer: gpd.GeoDataFrame, transformation: Transformation, progress: Progress) -> gpd.GeoDataFrame:
    kept = transformation.kept_of(layer.geometry.to_numpy(), progress)
    if kept is None:
        return layer
    layer = _clipped(layer, kept)
    if layer.empty:
        raise nothing_on_the_surface()
    return layer


def rectify_layer(
    source: str,
    output: Output,
    control: ControlOptions,
    photograph: Raster | None,
    extent: Extent | None,
    mask: str | None,
    progress: Progress,
) -> Transformation:
    """Move every vertex of the input. A straight side that a lens or a cylinder bends gets more of them."""
    layer = read_layer(source, keyed=True)
    if not np.isfinite(layer.total_bounds).all():
        raise UserError("{path} has nothing drawn in it.", path=source)
    transformation = fitted_transformation(control, photograph_under(layer.total_bounds, photograph), progress)
    before = layer_scale(layer)
    layer = _on_the_surface(_within(layer, extent, mask), transformation, progress)
    drawn = layer.geometry.to_numpy()
    if transformation.projection:
        placed = bent(drawn, transformation.to_wall, transformation.tolerance)
    else:
        placed = shapely.transform(drawn, transformation.to_wall)
    scale = transformation.scale
    layer = at_scale(layer.set_geometry(placed), transformation.crs, scale)
    area = field_named(layer, "area")
    # The field may as well name a part of the site.
    if area and layer[area].dtype.kind in "iuf" and shapely.area(placed).any():
        layer[area] = shapely.area(placed) * scale.x * scale.y
    length = field_named(layer, "length")
    is_line = shapely.get_dimensions(placed) == LINE
    if length and field_named(layer, "colour") and layer[length].dtype.kind == "f" and is_line.any():
        lengths = shapely.length(moved(placed, Affine.scale(scale.x, scale.y))) * is_line
        width = field_named(layer, "width")
        if width and layer[width].dtype.kind == "f":
            layer[width] = layer[width].astype(float)  # Single precision would refuse the new values.
            layer.loc[is_line, width] *= widening(drawn[is_line], transformation.to_wall, before, scale)
        layer[length] = lengths
    write_layer(output, layer, progress)
    _keep_style(source, layer, output)
    return transformation
