"""Vector layers, and laying them on a raster."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj.exceptions import CRSError, ProjError
from rasterio import Affine

from ...algorithms.kernel import Array
from ..framework.declaration import InMemory
from ..framework.files import existing
from ..framework.messages import UserError, later
from ..georeferencing.grid import Grid, moved
from .labelme import on_pixels, read_labelme
from .layer_scale import as_stated
from .legend import LINE, POLYGON
from .ogr import read_features
from .sources import Source, parsed_source, unknown_option

Note = Callable[..., None]
"""Tells the user something, as `Progress.note` does."""


class ElsewhereError(UserError):
    """Nothing of a layer falls on a raster."""


class EmptyLayerError(UserError):
    """A layer has no features, which some tools allow."""


def _through_gdal(source: Source, given: str) -> gpd.GeoDataFrame:
    try:
        layer = read_features(source)
    except UserError:
        raise
    except (DataSourceError, DataLayerError, CRSError, ValueError) as error:
        cause = str(error).split("; It might help")[0]
        raise UserError("{path} cannot be read as a vector layer: {cause}", path=given, cause=cause) from None
    has_features = isinstance(layer, gpd.GeoDataFrame) and not layer.empty
    return as_stated(layer) if has_features else gpd.GeoDataFrame(geometry=[])


def _from_file(given: str) -> gpd.GeoDataFrame:
    source = parsed_source(given)
    dimensions = [] if source.dimension is None else [source.dimension]
    layer = read_labelme(source.path)
    if layer is None and existing(source.path).suffix.lower() == ".dxf":
        from .cad_layer import read_cad_layer

        layer = read_cad_layer(source.path)
        if source.dimension == LINE:  # QGIS lists closed outlines among a drawing's lines.
            dimensions.append(POLYGON)
    if layer is None:
        layer = _through_gdal(source, given)
    elif source.subset:
        raise unknown_option(given, f"subset={source.subset}")
    return layer[np.isin(shapely.get_dimensions(layer.geometry.to_numpy()), dimensions)] if dimensions else layer


def _from_frame(frame: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A copy, as a file would give it back: with one flat geometry, and fields that are named by text."""
    if frame.active_geometry_name not in frame or frame.empty:
        return gpd.GeoDataFrame(geometry=[])
    table = pd.DataFrame(frame).select_dtypes(exclude="geometry").rename(columns=str).reset_index(drop=True)
    table = table.astype(dict.fromkeys(table.select_dtypes("timedelta"), str))  # No format has durations.
    flat = shapely.force_2d(frame.geometry.to_numpy())
    return as_stated(gpd.GeoDataFrame(table, geometry=flat, crs=frame.crs, copy=True))


def read_layer(source: str, keyed: bool = False) -> gpd.GeoDataFrame:
    """Read a file, a source such as `file|layername=name` as QGIS writes it, or a GeoDataFrame `InMemory`.

    Heights are dropped. The result is the caller's to change. Its rows are numbered from 0; but if it is `keyed` and
    the file has a key such as `fid`, that is its index, under the key's name, and `write_layer` will keep it.
    """
    layer = _from_frame(source.data) if isinstance(source, InMemory) else _from_file(source)
    if layer.empty:
        raise EmptyLayerError(
            "{path} has no points, lines or polygons. If you are still editing it, save it first.", path=source
        )
    if {"Layer", "SubClasses"} <= set(layer.columns):
        from .cad_layer import closed_as_areas

        layer = closed_as_areas(layer)
    return layer if keyed and layer.index.name else layer.reset_index(drop=True)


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


def _readings(layer: gpd.GeoDataFrame, grid: Grid) -> Iterator[tuple[Array, bool]]:
    """What the geometries may be on the grid's map, the likeliest first, and whether that denies a stated system."""
    shapes = layer.geometry.to_numpy()
    if "from_map" in layer.attrs:
        yield moved(shapes, ~Affine(*layer.attrs["from_map"])), False
    # A wall's own system has no relation to any other.
    on_earth = grid.crs and (grid.crs.is_geographic or grid.crs.is_projected)
    if on_earth and layer.crs and not layer.crs.is_engineering:
        with suppress(ProjError):
            system = grid.crs.to_wkt()  # type: ignore[union-attr]
            yield shapes if layer.crs == system else layer.geometry.to_crs(system).to_numpy(), False
        # GeoJSON and scratch layers claim WGS 84 whatever they hold.
        yield shapes, not layer.crs.to_2d().equals("EPSG:4326", ignore_axis_order=True)
    elif "metres" in layer.attrs and grid.scale.unit == "m":
        # Only our own drawings are sure to be in the unit that they state: CAD's templates state one for all.
        metres = layer.attrs["metres"]
        scaled = moved(shapes, Affine.scale(metres / grid.scale.x, metres / grid.scale.y))
        yield scaled if layer.attrs["true_size"] else shapes, False
        yield shapes if layer.attrs["true_size"] else scaled, False
    else:
        yield shapes, False


def _tell_of_wrong_system(layer: gpd.GeoDataFrame, grid: Grid, source: str, note: Note | None) -> None:
    names = {"source": Path(source).name, "theirs": layer.crs.name, "ours": gpd.GeoSeries(crs=grid.crs).crs.name}
    if note is None:
        raise UserError(
            "{source} says that it is in the coordinate system {theirs}, which puts it off the raster. Its "
            "coordinates fit the raster's system, {ours}. If they are in that one, assign it to the layer.",
            **names,
        )
    text = later(
        "{source} says that it is in the coordinate system {theirs}, which puts it off the raster. Its "
        "coordinates fit the raster's system, {ours}, and were taken as they are. Check that this is right."
    )
    note(text, **names)


def in_pixels(
    layer: gpd.GeoDataFrame, grid: Grid, source: str, image: str = "", note: Note | None = None
) -> tuple[Array, Array]:
    """The `single_parts` of a layer in the pixel coordinates of the raster at `image`. Some must fall on it.

    A layer that does so only if its stated coordinate system is wrong is told of by `note`, or else refused.
    """
    if "canvases" in layer.attrs:
        return single_parts(on_pixels(layer, grid, source, image))
    interior = shapely.box(1e-6, 1e-6, grid.width - 1e-6, grid.height - 1e-6)
    for shapes, denies_system in _readings(layer, grid):
        parts, owners = single_parts(shapes)
        parts = moved(parts, ~grid.transform)
        if shapely.intersects(interior, parts).any():
            if denies_system:
                _tell_of_wrong_system(layer, grid, source, note)
            return parts, owners
    raise ElsewhereError(
        later(
            "Nothing in {source} falls on the raster. The layer spans {layer}; the raster spans {raster}. Check their "
            "coordinate systems."
        ),
        source=source,
        layer=_span(layer.total_bounds),
        raster=_span(grid.bounds),
    )
