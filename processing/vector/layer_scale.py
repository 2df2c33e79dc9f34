"""The coordinate system and the true scale that a layer states.

A coordinate system alone cannot carry the scale: QGIS drops one that has no code from GeoJSON, and then takes the
file for degrees. Fields outlive every edit, copy and change of format, so `unit_size` gives the length of one unit of
the coordinates, as in "0.002 m" or "1 px". In memory the scale is kept beside the table, and the field is not seen.
"""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.crs import CRS

from ...algorithms.kernel import Array
from ..georeferencing.scale import WALL, Scale, crs_to_write, is_picture_crs, is_stand_in, scale_of

UNIT_FIELD = "unit_size"
_SCALE = "true_scale"
_UNKNOWN = Scale(1, 1, "unit")


def crs_of(layer: gpd.GeoDataFrame) -> CRS | None:
    """A layer's coordinate system, as rasterio has it."""
    return CRS.from_wkt(layer.crs.to_wkt()) if layer.crs else None


def can_be_degrees(bounds: Array) -> bool:
    """Whether west, south, east and north are within the range of longitudes and latitudes."""
    return not (np.abs(bounds) > (361, 91, 361, 91)).any()


def _crs_scale(layer: gpd.GeoDataFrame) -> Scale:
    crs = crs_of(layer)
    west, south, east, north = layer.total_bounds
    return _UNKNOWN if is_stand_in(crs, west, north) else scale_of(crs, (west + east) / 2, (south + north) / 2)


def layer_scale(layer: gpd.GeoDataFrame) -> Scale:
    """The true scale of a layer from `read_layer`."""
    if layer.attrs.get("true_size"):  # One of our own CAD drawings.
        return Scale(layer.attrs["metres"], layer.attrs["metres"], "m")
    return layer.attrs.get(_SCALE) or _crs_scale(layer)


def at_scale(layer: gpd.GeoDataFrame, crs: CRS | None, scale: Scale) -> gpd.GeoDataFrame:
    """The same coordinates, in this system and at this true scale."""
    crs = crs_to_write(crs, scale)
    layer = layer.set_crs(crs.to_wkt() if crs else None, allow_override=True)
    layer.attrs[_SCALE] = scale
    return layer


def with_unit_field(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A layer `at_scale` as it is written: with the field, unless a code that every format keeps says the same."""
    scale = layer.attrs.get(_SCALE)
    # Only degrees and Mercator have two scales, and those come from the coordinate system.
    if scale is None or scale.x != scale.y or UNIT_FIELD in map(str.casefold, layer):
        return layer
    if layer.crs and not layer.crs.is_engineering and layer.crs.to_epsg() and _is_same(scale, _crs_scale(layer)):
        return layer
    return layer.assign(**{UNIT_FIELD: f"{scale.x:.15g} {scale.unit}"})


def _is_same(a: Scale, b: Scale) -> bool:
    return a.unit == b.unit and bool(np.isclose(a.x * a.y, b.x * b.y, rtol=1e-9, atol=0))


def _column(layer: gpd.GeoDataFrame, name: str) -> str | None:
    return next((column for column in layer if str(column).casefold() == name), None)


def _field_scale(values: pd.Series) -> Scale | None:
    """The commonest value, since polygons that the user adds have none. None if the field is not ours."""
    texts = values.dropna().astype(str)
    found = re.fullmatch(r"(\d+\.?\d*(?:e[-+]\d\d?)?) (m|px|unit)", next(iter(texts[texts != ""].mode()), ""))
    return Scale(float(found[1]), float(found[1]), found[2]) if found and float(found[1]) else None


def _area_ratios(layer: gpd.GeoDataFrame) -> Array:
    """For each polygon that has an `area`, that over its area in the coordinates: the square of the scale."""
    field = _column(layer, "area")
    if not field:
        return np.empty(0)
    stated = pd.to_numeric(layer[field], errors="coerce").to_numpy(float, na_value=np.nan)
    measured = shapely.area(layer.geometry.to_numpy())
    both = (stated > 0) & (measured > 0)
    return np.asarray(stated[both] / measured[both])


def _misfit(scale: Scale, ratios: Array) -> float:
    """The logarithm of the factor by which most polygons' stated areas differ from those at a scale."""
    return float(np.median(np.abs(np.log(ratios / (scale.x * scale.y)))))


def areas_confirm(layer: gpd.GeoDataFrame, scale: Scale) -> bool:
    """Whether the field `area` is of the size that a scale gives. Edits change it, but not a hundredfold."""
    ratios = _area_ratios(layer)
    return bool(len(ratios)) and _misfit(scale, ratios) < np.log(100)


def _crs_prevails(layer: gpd.GeoDataFrame, stated: Scale) -> bool:
    """Whether the layer was reprojected, georeferenced or given a true system after the field was written."""
    own = _crs_scale(layer)
    if own.unit != "m":
        return False
    if is_picture_crs(crs_of(layer)) or np.isclose(own.x * own.y, stated.x * stated.y, rtol=1e-9, atol=0):
        return True
    ratios = _area_ratios(layer)
    if not len(ratios):
        return not layer.crs.is_geographic
    by_crs, by_field = _misfit(own, ratios), _misfit(stated, ratios)
    return bool(by_crs < 1e-3 < by_field or by_crs + np.log(4) < by_field)


def _implied_scale(layer: gpd.GeoDataFrame) -> Scale | None:
    """The scale that the areas show, of our polygons that have neither the field nor a true coordinate system."""
    ours = all(_column(layer, name) for name in ("class", "name", "colour"))
    if not ours or (layer.crs and not layer.crs.is_geographic):
        return None
    ratios = _area_ratios(layer)
    if not len(ratios) or (layer.crs and areas_confirm(layer, _crs_scale(layer))):
        return None
    ratio = float(np.median(ratios))
    agreeing = np.isclose(ratios, ratio, rtol=1e-4, atol=0).sum()
    if ratio < 0.9 and agreeing > max(len(ratios) / 2, 1):
        length = float(f"{ratio**0.5:.9g}")
        return Scale(length, length, "m")
    if not areas_confirm(layer, _UNKNOWN):
        return None
    west, _, _, north = layer.total_bounds
    if west >= 0 >= north and np.nanmedian(shapely.area(layer.geometry.to_numpy())) >= 1:
        return Scale(1, 1, "px")
    # GeoJSON without a system is what a wall's metres became. Any other format would have kept them.
    return Scale(1, 1, "m") if layer.crs else None


def as_stated(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The layer in the coordinate system that it means, and with its `layer_scale`."""
    if layer.crs and layer.crs.name.startswith("Undefined"):  # A GeoPackage's ways of having none.
        layer = layer.set_crs(None, allow_override=True)
    field = _column(layer, UNIT_FIELD)
    stated = _field_scale(layer[field]) if field else None
    if field and (stated or layer[field].isna().all()):
        layer = layer.drop(columns=field)
    if stated and _crs_prevails(layer, stated):
        return layer
    stated = stated or _implied_scale(layer)
    crs = crs_of(layer)
    if crs and crs.is_geographic:
        # No unit of a picture or a wall is near a degree's length, unless the picture really is in degrees.
        false_degrees = not can_be_degrees(layer.total_bounds) or (stated and stated.x < 1000)
        if false_degrees:
            crs = CRS.from_wkt(WALL) if stated == Scale(1, 1, "m") else None
            layer = layer.set_crs(None, allow_override=True)
    return at_scale(layer, crs, stated) if stated else layer
