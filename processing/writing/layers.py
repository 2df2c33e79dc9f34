"""GeoPackages, Shapefiles and GeoJSON."""

import shutil
import warnings
from contextlib import suppress
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ...algorithms.kernel import Array
from ..job import Job
from ..messages import UserError
from ..reading.grid import Grid, moved
from ..reading.legend import Legend
from .styles import attach_style, layer_style


def _keep_other_layers(earlier: Path, path: Path) -> None:
    """A GeoPackage of several layers is a project's store, and not an earlier output."""
    with suppress(DataSourceError):
        if earlier.exists() and sum(name != "layer_styles" for name, _ in pyogrio.list_layers(earlier)) > 1:
            shutil.copyfile(earlier, path)


def write_layer(job: Job, parameter: str, layer: gpd.GeoDataFrame) -> None:
    """Write the layer for an output, in the format of its ending."""
    path: Path = getattr(job, parameter)
    options: dict[str, object] = {"driver": "ESRI Shapefile", "encoding": "UTF-8"}
    if path.suffix.lower() == ".gpkg":
        _keep_other_layers(job.values[parameter], path)
        name = (
            f"_{path.stem}"
            if path.stem.lower().startswith(("gpkg", "sqlite_")) or not path.stem[0].isalnum()
            else path.stem
        )
        # Version 1.2 opens without a warning in older QGIS and ArcGIS.
        options = {"driver": "GPKG", "layer": name, "layer_metadata": {"DANQING": job.provenance}, "VERSION": "1.2"}
    elif path.suffix.lower() == ".geojson":
        options = {"driver": "GeoJSON", "DESCRIPTION": job.provenance, "SIGNIFICANT_FIGURES": 17}
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            layer.to_file(path, **options)
    except (DataSourceError, DataLayerError) as error:
        raise UserError(
            "{name} could not be written; the disk may be full. {cause}", name=path.name, cause=error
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
    write_layer(job, parameter, gpd.GeoDataFrame(table, geometry=points, crs=grid.crs.to_wkt() if grid.crs else None))
    attach_style(job, parameter, layer_style(legend, points=True))
