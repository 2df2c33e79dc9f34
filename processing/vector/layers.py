"""Vector layers, and laying them on a raster."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj.exceptions import CRSError, ProjError
from rasterio import Affine

from ...algorithms.kernel import Array
from ..framework.files import existing
from ..framework.messages import UserError, later
from ..georeferencing.grid import Grid, moved
from .labelme import on_pixels, read_labelme
from .layer_scale import as_stated
from .ogr import read_features
from .sources import Source, parsed_source, unknown_option

Note = Callable[..., None]
"""Tells the user something, as `Progress.note` does."""


class ElsewhereError(UserError):
    """Nothing of a layer falls on a raster."""


def _features(source: Source, given: str) -> gpd.GeoDataFrame:
    layer = read_labelme(source.path)
    if layer is None and existing(source.path).suffix.lower() == ".dxf":
        from .cad_layer import read_cad_layer

        layer = read_cad_layer(source.path)
        if source.dimension == 1:  # QGIS lists closed outlines among a drawing's lines.
            source = source._replace(dimension=None)
            layer = layer[shapely.get_dimensions(layer.geometry.to_numpy()) > 0]
    if layer is not None and source.subset:
        raise unknown_option(given, f"subset={source.subset}")
    if layer is None:
        try:
            layer = read_features(source)[0]
        except UserError:
            raise
        except (DataSourceError, DataLayerError, CRSError, ValueError) as error:
            cause = str(error).split("; It might help")[0]
            raise UserError("{path} cannot be read as a vector layer: {cause}", path=given, cause=cause) from None
        if not isinstance(layer, gpd.GeoDataFrame) or layer.empty:
            return gpd.GeoDataFrame(geometry=[])
        layer = as_stated(layer)
    if source.dimension is not None:
        layer = layer[shapely.get_dimensions(layer.geometry.to_numpy()) == source.dimension]
    if {"Layer", "SubClasses"} <= set(layer.columns) and len(layer):
        from .cad_layer import closed_as_areas

        return closed_as_areas(layer)
    return layer


def read_layer(source: str) -> gpd.GeoDataFrame:
    """Read a file, or a source such as `file|layername=name` as QGIS writes it. Heights are dropped."""
    layer = _features(parsed_source(source), source)
    if layer.empty:
        raise UserError(
            "{path} has no points, lines or polygons. If you are still editing it, save it first.", path=source
        )
    return layer.reset_index(drop=True)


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
    # A wall's own system has no relation to any other.
    on_earth = grid.crs and (grid.crs.is_geographic or grid.crs.is_projected)
    if on_earth and layer.crs and not layer.crs.is_engineering:
        with suppress(ProjError):
            yield layer.geometry.to_crs(grid.crs.to_wkt()).to_numpy(), False  # type: ignore[union-attr]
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
