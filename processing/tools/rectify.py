"""The coordinate correction."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Rectify",
    shared.OUTLINES,
    Parameter("input", Kind.RASTER_OR_LAYER, "Photograph, class map or drawing", required=True),
    Parameter(
        "points",
        Kind.FILE,
        "Control points",
        "From QGIS's georeferencer, or a CSV or Excel table with the columns column, row, x, y.",
    ),
    Parameter(
        "corners",
        Kind.TEXT,
        "Four corners",
        "x,y of the top left, top right, bottom right and bottom left, as coordinates or as columns and rows.",
    ),
    Parameter(
        "corner_layer",
        Kind.LAYER,
        "Four corners, as a layer",
        "Four points or one polygon, in the same order and in the input's coordinates.",
    ),
    Parameter("width", Kind.NUMBER, "True width between the corners, in metres", least=1e-6),
    Parameter("height", Kind.NUMBER, "True height between the corners, in metres", least=1e-6),
    Parameter(
        "fit",
        Kind.CHOICE,
        "Fit",
        "auto is projective from four points, affine with three and similarity with two.",
        "auto",
        choices=("auto", "similarity", "affine", "projective"),
    ),
    Parameter(
        "resolution",
        Kind.NUMBER,
        "Pixel size of the result, in metres",
        "By default: as fine as the input.",
        least=1e-7,
        advanced=True,
    ),
    Parameter(
        "target_crs",
        Kind.CRS,
        "Coordinate system of the control points",
        "By default: that in their file, or the wall's own in metres.",
        advanced=True,
    ),
    Parameter(
        "output",
        Kind.FILE_OUT,
        "Rectified",
        "A raster for a raster, a layer for a layer, and DXF or DWG for a DXF.",
        required=True,
        choices=(*shared.TIFF, *shared.LAYERS, *shared.CAD),
    ),
    Parameter(
        "residuals",
        Kind.FILE_OUT,
        "Residuals",
        "How far each control point lands from its place.",
        choices=(".csv",),
        usual=True,
    ),
    *shared.RASTER_OPTIONS,
    rms_residual="RMS residual",
    largest_residual="Largest residual",
)
def rectify(job: Job) -> dict[str, Any]:
    """Put a photograph, a class map or a finished drawing into wall coordinates.

    Give control points, or the four corners of a rectangle with its true size. A picture is cut to those corners.
    """
    import numpy as np

    from ..tables.writing import write_table

    source = Path(job.input.split("|")[0]).suffix.lower()
    if source == ".dxf":
        from ..rectification.cad import rectify_cad

        job.need_ending("output", shared.CAD)
        transformation = rectify_cad(job)
    elif source in (*shared.LAYERS, ".json", ".fgb", ".sqlite", ".gml"):
        from ..rectification.layers import rectify_layer

        job.need_ending("output", shared.LAYERS)
        transformation = rectify_layer(job)
    else:
        from ..rectification.rasters import rectify_raster

        job.need_ending("output", shared.TIFF)
        transformation = rectify_raster(job)
    distances = np.hypot(*transformation.residuals.T)
    if job.residuals:
        rows = np.c_[transformation.source, transformation.target, transformation.residuals, distances].tolist()
        write_table(job.residuals, ("sourceX", "sourceY", "mapX", "mapY", "dX", "dY", "residual"), rows)
    return {
        "fit": transformation.kind,
        "rms_residual": float(np.sqrt(np.mean(distances**2))),
        "largest_residual": float(distances.max()),
        "point_residuals": distances.tolist(),
    }
