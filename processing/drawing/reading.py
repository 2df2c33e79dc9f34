"""A layer of classed features as a drawing."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio import Affine
from rasterio.crs import CRS

from ...algorithms.kernel import Array
from ...algorithms.outlines.sharing import with_shared_vertices
from ..framework.messages import UserError, tr
from ..framework.progress import Progress
from ..georeferencing.scale import Scale, is_wall_in_degrees
from ..vector.kind_field import kind_field
from ..vector.labels import class_field, field_named, read_labels
from ..vector.layer_scale import areas_confirm, crs_of, layer_scale
from ..vector.layer_styles import recorded_area, stated_symbols
from ..vector.layers import read_layer, single_parts
from ..vector.legend import POLYGON, Entry, is_colour
from .cad_coordinates import on_its_map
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


def _drawn_parts(layer: gpd.GeoDataFrame) -> tuple[Array, Array]:
    """The `single_parts`, less the lines and points that faulty geometries have collapsed to."""
    geometries = layer.geometry.to_numpy()
    parts, owners = single_parts(geometries)
    dimensions = shapely.get_dimensions(parts)
    is_collection = shapely.get_type_id(geometries) == shapely.GeometryType.GEOMETRYCOLLECTION
    kept = is_collection[owners] | (dimensions == shapely.get_dimensions(geometries)[owners])
    return parts[kept], owners[kept]


def _own_fields(layer: gpd.GeoDataFrame) -> list[str]:
    """Those by which our layers give the class. A user's may have the same names, but hold other things."""
    fields = [field for name in ("class", "name", "colour") if (field := field_named(layer, name))]
    return fields if len(fields) == 3 and any(map(is_colour, layer[fields[2]].unique())) else []


def _attributes(layer: gpd.GeoDataFrame, field: str) -> pd.DataFrame:
    """The fields, less those by which our own layers give the class. Edits leave some of them out of date."""
    ours = _own_fields(layer)
    restated = ours if field in ours else []
    return pd.DataFrame(layer.drop(columns=[layer.geometry.name, *restated]))


def as_coverage(drawing: Drawing) -> Drawing:
    """With the vertices that neighbours must share for their edge to be drawn once. A condition map needs none."""
    if drawing.has_symbols:
        return drawing
    geometries = drawing.geometries.copy()
    geometries[drawing.dimensions == POLYGON] = with_shared_vertices(drawing.polygons)
    return replace(drawing, geometries=geometries)


def read_drawing(
    source: str, field: str | None, unit_size: float | None, progress: Progress, square: bool = False
) -> Drawing:
    """A layer, classed by `field`. Features without a class are kept, in a class of their own.

    A DXF of ours goes back on its map, unless units must be `square` and the map's are not, as degrees are not.
    """
    layer = read_layer(source, keyed=True)
    field = field or (None if _own_fields(layer) else kind_field(layer))
    legend, labels, _ = read_labels(layer, field, source, key=str, note=progress.note)
    parts, owners = _drawn_parts(layer)
    if not len(parts):
        raise UserError("{path} has nothing drawn in it.", path=source)
    if skipped := len(layer) - len(set(owners)):
        progress.note("Features left out because they have no geometry: {count}.", count=skipped)
    symbols = stated_symbols(source)
    if (shapely.get_dimensions(parts) < POLYGON).any() or any(symbol.pattern for symbol in symbols.values()):
        legend = [entry._replace(symbol=symbols.get(entry.name)) for entry in legend]
    if (labels < 0).any():
        legend = [*legend, Entry(max(entry.code for entry in legend) + 1, tr("no class"), "#999999")]
        labels = np.where(labels < 0, len(legend) - 1, labels)
    crs, scale = _placed(layer, unit_size, source)
    if unit_size and (own := layer_scale(layer)).unit == "m" and crs and not np.isclose(own.x, unit_size, rtol=1e-3):
        progress.note(
            "One unit of {path} is {size:.6g} m by its coordinate system, and 'pixel_size' has overruled that. Leave "
            "'pixel_size' out unless the coordinate system is wrong.",
            path=source,
            size=own.x,
        )
    attributes = _attributes(layer, class_field(layer, field, source))
    drawing = Drawing(
        parts, labels[owners], legend, crs, scale, attributes.iloc[owners], surveyed_area=recorded_area(source, scale)
    )
    to_cad = Affine(*layer.attrs["from_map"]) if "from_map" in layer.attrs else None
    return on_its_map(drawing, to_cad) if to_cad and not (square and to_cad.a != to_cad.e) else drawing
