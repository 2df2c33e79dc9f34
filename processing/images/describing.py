"""A raster in words and figures."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp

from ...algorithms.colour.colorimetry import missing_ranges
from ..framework.messages import UserError, later, tr
from ..framework.options import RasterOptions
from ..raster.raster import Raster
from .cube import Cube, as_cube
from .picture import is_picture


def _kind(cube: Cube) -> tuple[str, float | None]:
    try:
        level = cube.level()
    except UserError:
        cube.raster.read(cube.raster.survey(8, 1)[0])  # A damaged file raises again; an empty one is described.
        return later("no data"), None
    if is_picture(cube.raster):
        return later("photograph"), level
    return later("reflectance") if cube.is_reflectance(level) else later("counts"), level


def _lacks(cube: Cube, kind: str) -> Iterator[str]:
    if cube.raster.grid.scale.unit != "m":
        yield tr("a true scale, so areas are not in square metres (give 'pixel_size')")
    if kind == "photograph" or cube.count == 1:
        return
    if cube.wavelengths is None:
        yield tr("wavelengths, which colour needs (give 'wavelengths')")
    for low, high in () if cube.wavelengths is None else missing_ranges(cube.wavelengths):
        yield tr("bands in {low:.0f}-{high:.0f} nm, which colour needs", low=low, high=high)
    if kind == "counts":
        yield tr("calibration (run 'Calibrate reflectance', or give 'reflectance_scale')")


def describe(raster: Raster, options: RasterOptions) -> dict[str, Any]:
    """The results of `describe_raster`."""
    cube, grid = as_cube(raster, options), raster.grid
    (kind, level), wavelengths, factors = _kind(cube), cube.wavelengths, cube.raster.header.factors
    nodata = (
        [f"{value:g}" for value in raster.nodata]
        + [tr("alpha band") if ColorInterp.alpha in raster.roles else tr("gaps between tiles")]
        * (raster.alpha is not None)
        + [tr("mask")] * raster.masked
    )
    missing = list(_lacks(cube, kind))
    facts = {
        "width": grid.width,
        "height": grid.height,
        "bands": len(raster.bands),
        "bad_bands": int(np.count_nonzero(~raster.header.good)),
        "type": str(raster.dtype),
        "crs": grid.crs.to_string() if grid.crs else None,
        "pixel_size": grid.pixel_area**0.5,
        "unit": grid.scale.unit,
        "wavelengths": None if wavelengths is None else wavelengths.tolist(),
        "values": kind,
        "scale": float(factors[0]) if np.ptp(factors) == 0 else factors.tolist(),
        "nodata": nodata,
        "missing": missing,
    }
    lines = [
        tr(
            "{width} by {height} pixels of {pixel_size:.4g} {unit}; {bands} bands of {type}, {bad_bands} marked bad",
            **facts,
        ),
        tr("Coordinate system: {crs}", crs=str(facts["crs"] or "-")[:60]),
        tr("Wavelengths: {span}", span="-" if wavelengths is None else f"{wavelengths[0]:g}-{wavelengths[-1]:g} nm"),
        tr(
            "Values: {kind}, up to about {level:.5g}, scaled by {factor:g}",
            kind=tr(kind),
            level=level or 0,
            factor=factors[0],
        ),
        tr("No-data: {nodata}", nodata=", ".join(nodata) or "-"),
        *(tr("Missing: {what}", what=what) for what in missing),
    ]
    return {**facts, "description": "\n".join(lines)}
