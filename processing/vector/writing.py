"""GeoPackages, Shapefiles and GeoJSON."""

import json
import warnings
from collections.abc import Iterator

import geopandas as gpd
import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.output import Output
from ..framework.progress import Progress
from ..georeferencing.grid import Grid, moved
from ..georeferencing.scale import crs_to_write
from .fields import SPARE_KEY, can_be_key, field_arrays, with_key_field
from .layer_scale import UNIT_FIELD, with_unit_field
from .legend import POINT, Legend
from .qml import attach_style, layer_style
from .shapefile import fitted_to_shapefile


def _geojson_options(output: Output, layer: gpd.GeoDataFrame) -> dict[str, object]:
    options: dict[str, object] = {
        "driver": "GeoJSON",
        "layer": output.place.stem,
        "DESCRIPTION": output.provenance,
        "SIGNIFICANT_FIGURES": 17,
    }
    if layer.crs and not layer.crs.to_epsg():
        # GDAL leaves out a system that has no code, and so takes the file for degrees. It does read one in full.
        member = {"type": "name", "properties": {"name": layer.crs.to_wkt()}}
        options["FOREIGN_MEMBERS_COLLECTION"] = json.dumps({"crs": member})
    return options


def _geopackage_options(output: Output, layer: gpd.GeoDataFrame) -> dict[str, object]:
    options: dict[str, object] = {
        "driver": "GPKG",
        "layer": output.layer_name,
        "layer_metadata": {"DANQING": output.provenance, **layer.attrs.get("metadata", {})},
        "VERSION": "1.2",  # Opens without a warning in older QGIS and ArcGIS.
    }
    fields = {str(field).casefold(): field for field in layer if field != layer.geometry.name}
    if "geom" in fields:
        options["GEOMETRY_NAME"] = "danqing_geometry"
    fid = fields.get("fid")
    if fid:
        options["FID"] = fid if can_be_key(layer[fid]) else SPARE_KEY
    return options


def _write(output: Output, layer: gpd.GeoDataFrame, options: dict[str, object], if_empty: str) -> None:
    """Through pyogrio's arrays, since its tables cannot hold dates."""
    kinds = layer.geom_type.dropna().unique()
    code = layer.crs and layer.crs.to_epsg()
    pyogrio.raw.write(
        str(output.path),
        shapely.to_wkb(layer.geometry.to_numpy()),
        geometry_type=kinds[0] if len(kinds) == 1 else "Unknown" if len(layer) else if_empty,
        crs=f"EPSG:{code}" if code else layer.crs and layer.crs.to_wkt("WKT1_GDAL"),
        **field_arrays(layer.drop(columns=layer.geometry.name)),
        **options,
    )


def _write_or_refuse(
    output: Output, layer: gpd.GeoDataFrame, options: dict[str, object], if_empty: str = "Unknown"
) -> None:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            warnings.filterwarnings("ignore", "Field .* created as String field")  # A shapefile has no times.
            _write(output, layer, options, if_empty)
    except (DataSourceError, DataLayerError) as error:
        raise UserError(
            "{name} could not be written; the disk may be full. {cause}", name=output.place.name, cause=error
        ) from None


def write_layer(output: Output, layer: gpd.GeoDataFrame, progress: Progress, if_empty: str = "Unknown") -> None:
    """Write the layer for an output, with its true scale, as a new file in the format of its ending.

    `if_empty` is the type of geometry of a layer that has no features to show it.
    """
    layer = with_unit_field(with_key_field(layer))
    if output.suffix == ".gpkg":
        options = _geopackage_options(output, layer)
    elif output.suffix == ".geojson":
        options = _geojson_options(output, layer)
    else:
        options = {"driver": "ESRI Shapefile", "encoding": "UTF-8"}
        layer = fitted_to_shapefile(layer, progress.note)
    _write_or_refuse(output, layer, options, if_empty)


def write_layers(
    output: Output, layers: Iterator[gpd.GeoDataFrame], progress: Progress, if_empty: str, metadata: dict[str, str]
) -> list[str]:
    """As `write_layer`, for one that comes in parts. Only a GeoPackage takes more than one. Gives the fields' names."""
    layer = with_unit_field(next(layers))
    layer.attrs["metadata"], fields = metadata, list(layer)
    unit = {UNIT_FIELD: layer[UNIT_FIELD].iloc[0]} if UNIT_FIELD in layer and len(layer) else {}
    write_layer(output, layer, progress, if_empty)
    del layer
    for more in layers:
        _write_or_refuse(output, more.assign(**unit), {"driver": "GPKG", "layer": output.layer_name, "append": True})
    return fields


def write_points(
    output: Output, grid: Grid, legend: Legend, pixels: tuple[Array, Array, Array], progress: Progress, **fields: Array
) -> None:
    """Write samples at the centres of `pixels` (rows, columns, labels), styled, with the `name` of their class."""
    rows, columns, labels = pixels
    points = moved(shapely.points(columns + 0.5, rows + 0.5), grid.transform)
    table = {"name": [legend[label].name for label in labels], **fields}
    crs = crs_to_write(grid.crs, grid.scale)
    write_layer(output, gpd.GeoDataFrame(table, geometry=points, crs=crs.to_wkt() if crs else None), progress)
    attach_style(output, layer_style(legend, [POINT]))
