"""GeoTIFFs, written window by window."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement  # Only writes.  # nosec B405

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, Resampling
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.output import Output
from ..georeferencing.grid import Grid
from ..georeferencing.scale import crs_to_write
from ..vector.legend import TAG, Legend, legend_json
from ..vector.qml import attach_style, class_raster_style
from .header import RED_GREEN_BLUE
from .raster import RGB

OVERVIEWS = 2048
"""A raster with a longer side gets overviews."""
Write = Callable[[Window, Array, Array], None]
"""Writes a window's values and their validity."""


@contextmanager
def new_raster(output: Output | Path, grid: Grid, count: int, dtype: Any, **options: Any) -> Iterator[DatasetWriter]:
    """A tiled, compressed GeoTIFF that records its true scale and how it was made. A Path is a scratch file."""
    path = output.path if isinstance(output, Output) else output
    profile = {
        "tiled": True,
        "compress": "deflate",
        "zlevel": 3,
        "bigtiff": "if_safer",
        "interleave": "pixel",
        **options,
    }
    crs = crs_to_write(grid.crs, grid.scale)
    with rasterio.open(
        path, "w", "GTiff", grid.width, grid.height, count, crs, grid.transform, dtype, **profile
    ) as target:
        target.update_tags(**grid.scale_tags())
        if isinstance(output, Output):
            target.update_tags(DANQING=output.provenance)
        yield target
        if max(grid.shape) > OVERVIEWS and isinstance(output, Output):
            # QGIS draws from half size well enough without an overview, and that one would cost more than all the rest.
            factors = [2**level for level in range(2, (max(grid.shape) // 256).bit_length() + 1)]
            smooth = target.colorinterp[0] == ColorInterp.red
            target.build_overviews(factors, Resampling.average if smooth else Resampling.nearest)
    # GDAL writes the last blocks on closing, and rasterio does not pass a failure on from there.
    with rasterio.open(path) as written:
        size = path.stat().st_size
        for (row, column), _ in written.block_windows(1):
            offset, length = (
                int(written.get_tag_item(f"BLOCK_{item}_{column}_{row}", "TIFF", 1) or 0) for item in ("OFFSET", "SIZE")
            )
            if not length or offset + length > size:
                raise UserError(
                    "{name} could not be written whole. The disk or your quota may be full.", name=path.name
                )


def code_table(legend: Legend) -> Array:
    """The code for each index of a legend, then that of no-data, in the smallest type that has room for them."""
    codes = [entry.code for entry in legend]
    dtype = np.int32 if min(codes) < 0 or max(codes) > 65534 else np.uint16 if max(codes) > 254 else np.uint8
    return np.array([*codes, np.iinfo(dtype).max], dtype)


def _write_category_names(path: Path, legend: Legend) -> None:
    """TIFF has no place for these; GDAL and ArcGIS look beside it."""
    names = {entry.code: entry.name for entry in legend}
    dataset = Element("PAMDataset")
    categories = SubElement(SubElement(dataset, "PAMRasterBand", band="1"), "CategoryNames")
    for code in range(max(names) + 1):
        SubElement(categories, "Category").text = names.get(code)
    side = Path(f"{path}.aux.xml")
    if not side.exists():  # GDAL keeps there any coordinate system that TIFF cannot hold.
        ElementTree(dataset).write(side, "utf-8")


@contextmanager
def new_class_raster(output: Output, grid: Grid, legend: Legend) -> Iterator[DatasetWriter]:
    """A raster for the codes of `code_table`, with the classes' names, colours and style."""
    codes = code_table(legend)
    with new_raster(output, grid, 1, codes.dtype, nodata=codes[-1]) as target:
        target.update_tags(**{TAG: legend_json(legend)})
        if codes.dtype != np.int32:
            target.write_colormap(1, {entry.code: (*entry.rgb, 255) for entry in legend})
        yield target
    if codes.dtype != np.int32:
        _write_category_names(output.path, legend)
    attach_style(output, class_raster_style(legend))


def name_bands(target: DatasetWriter, wavelengths: Array) -> None:
    """Also marks the three that a cube is best shown by as red, green and blue."""
    gaps = np.abs(wavelengths[:, None] - RED_GREEN_BLUE)
    if len(wavelengths) > 3 and gaps.min(0).max() < 40:
        roles = [ColorInterp.undefined] * len(wavelengths)
        red, green, blue = gaps.argmin(0)
        roles[red], roles[green], roles[blue] = RGB
        target.colorinterp = roles
    for band, wavelength in enumerate(wavelengths, 1):
        target.update_tags(band, wavelength=f"{wavelength:.10g}", wavelength_units="Nanometers")
        target.set_band_description(band, f"{wavelength:.10g} nm")


@contextmanager
def new_floats(output: Output | Path, grid: Grid, bands: int | list[str] | Array, **tags: str) -> Iterator[Write]:
    """A raster of measurements, with NaN for no-data. `bands` is their number, their names or their wavelengths.

    It is not compressed: noisy floats hardly shrink, and would take ten times as long.
    """
    count = bands if isinstance(bands, int) else len(bands)
    with new_raster(
        output,
        grid,
        count,
        np.float32,
        nodata=np.nan,
        compress="none",
        interleave="band",
        blockxsize=128,
        blockysize=128,
    ) as target:
        target.update_tags(**tags)
        if isinstance(bands, list):
            target.descriptions = bands
        elif not isinstance(bands, int):
            name_bands(target, bands)
        yield lambda window, values, valid: target.write(
            values if valid.all() else np.where(valid, values, np.nan), window=window
        )
