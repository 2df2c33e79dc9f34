"""GeoPackages, Shapefiles and GeoJSON."""

import json
import warnings
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ...algorithms.kernel import Array
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import Grid, moved
from ..georeferencing.scale import crs_to_write
from .layer_scale import with_unit_field
from .legend import Legend
from .qml import attach_style, layer_style
from .shapefile import fitted_to_shapefile


def _geojson_options(job: Job, parameter: str, layer: gpd.GeoDataFrame) -> dict[str, object]:
    options: dict[str, object] = {
        "driver": "GeoJSON",
        "layer": job.values[parameter].stem,
        "DESCRIPTION": job.provenance,
        "SIGNIFICANT_FIGURES": 17,
    }
    if layer.crs and not layer.crs.to_epsg():
        # GDAL leaves out a system that has no code, and so takes the file for degrees. It does read one in full.
        member = {"type": "name", "properties": {"name": layer.crs.to_wkt()}}
        options["FOREIGN_MEMBERS_COLLECTION"] = json.dumps({"crs": member})
    return options


def _geopackage_options(job: Job, parameter: str, layer: gpd.GeoDataFrame) -> dict[str, object]:
    options: dict[str, object] = {
        "driver": "GPKG",
        "layer": job.staging.layer_name(parameter),
        "layer_metadata": {"DANQING": job.provenance, **layer.attrs.get("metadata", {})},
        "VERSION": "1.2",  # Opens without a warning in older QGIS and ArcGIS.
    }
    if any(str(field).casefold() == "fid" for field in layer):
        options["FID"] = "danqing_key"  # The user's own numbers need not be unique.
    return options


def write_layer(job: Job, parameter: str, layer: gpd.GeoDataFrame) -> None:
    """Write the layer for an output, with its true scale, as a new file in the format of its ending."""
    path: Path = getattr(job, parameter)
    layer = with_unit_field(layer)
    if path.suffix.lower() == ".gpkg":
        options = _geopackage_options(job, parameter, layer)
    elif path.suffix.lower() == ".geojson":
        options = _geojson_options(job, parameter, layer)
    else:
        options = {"driver": "ESRI Shapefile", "encoding": "UTF-8"}
        layer = fitted_to_shapefile(layer, job.note)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            layer.to_file(path, **options)
    except (DataSourceError, DataLayerError) as error:
        raise UserError(
            "{name} could not be written; the disk may be full. {cause}", name=job.values[parameter].name, cause=error
        ) from None


def write_scratch_layer(job: Job, name: str, table: pd.DataFrame, geometry: Array) -> str:
    """Features with no coordinate system, for this run alone. A field `fid` need not be unique."""
    path = job.scratch / f"{name}.gpkg"
    with warnings.catch_warnings(action="ignore"):
        gpd.GeoDataFrame(table.reset_index(drop=True), geometry=geometry).to_file(
            path, layer="samples", FID="danqing_key"
        )
    return str(path)


def write_points(
    job: Job, parameter: str, grid: Grid, legend: Legend, pixels: tuple[Array, Array, Array], **fields: Array
) -> None:
    """Write samples at the centres of `pixels` (rows, columns, labels), styled, with the `name` of their class."""
    rows, columns, labels = pixels
    points = moved(shapely.points(columns + 0.5, rows + 0.5), grid.transform)
    table = {"name": [legend[label].name for label in labels], **fields}
    crs = crs_to_write(grid.crs, grid.scale)
    write_layer(job, parameter, gpd.GeoDataFrame(table, geometry=points, crs=crs.to_wkt() if crs else None))
    attach_style(job, parameter, layer_style(legend, points=True))
