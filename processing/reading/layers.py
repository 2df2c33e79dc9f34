"""Vector layers, and laying them on a raster."""

import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ...algorithms.kernel import Array
from ..messages import UserError
from .files import existing
from .grid import Grid, moved
from .layer_scale import as_stated
from .text import decoded


def _shapefile_encoding(path: str) -> str | None:
    if Path(path).suffix.lower() != ".shp" or any(Path(path).with_suffix(end).exists() for end in (".cpg", ".CPG")):
        return None
    table = pyogrio.read_dataframe(path, read_geometry=False, encoding="latin1").select_dtypes(exclude="number")
    match = decoded(" ".join(dict.fromkeys(map(str, [*table.columns, *table.to_numpy().ravel()]))).encode("latin1"))
    return match.encoding.replace("_", "-") if match else None


def read_layer(source: str) -> gpd.GeoDataFrame:
    """Read a file, or `file|layername=name` as QGIS writes it. Heights are dropped."""
    path, _, name = source.partition("|layername=")
    existing(path)
    try:
        names = [name] if name else [layer for layer, kind in pyogrio.list_layers(path) if kind]
        if not names:
            raise UserError(
                "{path} has no points, lines or polygons. If it is a table of coordinates, load it in QGIS as "
                "delimited text.",
                path=path,
            )
        if len(names) > 1:
            raise UserError(
                "{path} holds several layers: {names}. Choose one, as in '{path}|layername={first}'.",
                path=path,
                names=", ".join(names),
                first=names[0],
            )
        with warnings.catch_warnings(action="ignore"):  # Of measures that are dropped, and of encodings being tried.
            layer = gpd.read_file(
                path, layer=names[0], force_2d=True, encoding=_shapefile_encoding(path), on_invalid="fix"
            )
    except (DataSourceError, DataLayerError, UnicodeError) as error:
        raise UserError(
            "{path} cannot be read as a vector layer: {cause}", path=path, cause=str(error).split(";")[0]
        ) from None
    if not isinstance(layer, gpd.GeoDataFrame) or layer.empty:
        raise UserError(
            "{path} has no points, lines or polygons. If you are still editing it, save it first.", path=source
        )
    return as_stated(layer, path, names[0])


def single_parts(geometries: Array) -> tuple[Array, Array]:
    """Valid single points, lines and polygons, and the index of the geometry that each comes from."""
    parts, owners = np.array(geometries, object), np.arange(len(geometries))
    parts[~np.isfinite(shapely.bounds(parts)).all(1)] = None
    faulty = ~shapely.is_valid(parts)
    parts[faulty] = shapely.make_valid(parts[faulty], method="structure")
    while (shapely.get_type_id(parts) > 3).any():
        parts, index = shapely.get_parts(parts, return_index=True)
        owners = owners[index]
    kept = ~shapely.is_missing(parts) & ~shapely.is_empty(parts)
    return parts[kept], owners[kept]


def _span(bounds: Array) -> str:
    return "x {0:.10g} to {2:.10g}, y {1:.10g} to {3:.10g}".format(*bounds)


def in_pixels(layer: gpd.GeoDataFrame, grid: Grid, source: str) -> tuple[Array, Array]:
    """The `single_parts` of a layer in a grid's pixel coordinates. Some of them must fall on it."""
    candidates = [layer]
    # A wall's own system has no relation to any other. And GeoJSON or a scratch layer claims degrees whatever it holds.
    if layer.crs and grid.crs and not layer.crs.is_engineering and (grid.crs.is_geographic or grid.crs.is_projected):
        candidates.insert(0, layer.to_crs(grid.crs.to_wkt()))
    for candidate in candidates:
        parts, owners = single_parts(candidate.geometry.to_numpy())
        parts = moved(parts, ~grid.transform)
        if shapely.intersects(shapely.box(0, 0, grid.width, grid.height), parts).any():
            return parts, owners
    raise UserError(
        "Nothing in {source} falls on the raster. The layer spans {layer}; the raster spans {raster}. Check their "
        "coordinate systems.",
        source=source,
        layer=_span(layer.total_bounds),
        raster=_span(grid.bounds),
    )
