"""Between a map and a DXF of it that has a scale, a unit or an origin of its own."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import shapely
from rasterio import Affine

from ..georeferencing.grid import moved
from ..georeferencing.scale import Scale
from ..vector.layer_scale import at_scale
from .drawing import Drawing

_FAR_BETTER = 20
"""So many times better must a layer fit in a DXF's coordinates than in the map's, unless it was drawn in CAD."""


def on_its_map(drawing: Drawing, to_cad: Affine) -> Drawing:
    """A drawing in the coordinates of a DXF, put back where that was drawn from."""
    x, y, unit = drawing.scale.x * to_cad.a, drawing.scale.y * to_cad.e, drawing.scale.unit
    return replace(drawing, geometries=moved(drawing.geometries, ~to_cad), scale=Scale(x, y, unit), to_cad=to_cad)


def _fit(bounds: shapely.Geometry, frame: shapely.Geometry) -> float:
    """Intersection over union. A single straight line gets some breadth."""
    bounds = bounds.buffer(bounds.length / 100)
    return float((bounds & frame).area / (bounds | frame).area)


def on_map_under(layer: gpd.GeoDataFrame, drawing: Drawing) -> gpd.GeoDataFrame:
    """A layer that goes with a drawing. If it was drawn over the drawing's DXF, it is put on the map too."""
    if drawing.to_cad is None or "from_map" in layer.attrs or not np.isfinite(layer.total_bounds).all():
        return layer
    bounds = np.array([shapely.box(*layer.total_bounds)])
    as_it_is, from_cad = (_fit(own[0], drawing.frame[0]) for own in (bounds, moved(bounds, ~drawing.to_cad)))
    if from_cad <= as_it_is * (1 / _FAR_BETTER if "Layer" in layer else _FAR_BETTER):
        return layer
    placed = layer.set_geometry(moved(layer.geometry.to_numpy(), ~drawing.to_cad))
    placed.attrs = {}
    return at_scale(placed, None, drawing.scale)
