"""The coordinate correction."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import InMemory, Kind, Results, parameter, tool
from ..framework.messages import UserError
from ..framework.options import RasterOptions
from ..rectification.options import ControlOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(ControlOptions, RasterOptions):
    input: str = parameter(Kind.RASTER_OR_LAYER, "Photograph, class map or drawing", required=True)
    photograph: str | None = parameter(
        Kind.RASTER,
        "Photograph that the drawing was made on",
        "This applies when the input is a layer or a DXF. It tells Danqing where the centre of the lens was.",
        advanced=True,
    )
    resolution: float | None = parameter(
        Kind.NUMBER,
        "Pixel size of the result, in metres",
        "By default the result keeps as much detail as the input.",
        least=1e-7,
        advanced=True,
    )
    output: Output = parameter(
        Kind.FILE_OUT,
        "Rectified result",
        "The result is of the same kind as the input: a .tif for a picture or class map, a layer for a layer, and DXF "
        "or DWG for a DXF.",
        required=True,
        choices=(*shared.TIFF, *shared.LAYERS, *shared.CAD),
    )
    residuals: Output | None = parameter(
        Kind.FILE_OUT,
        "Residuals",
        "A table of how far each control point lands from its true position.",
        choices=(".csv",),
        usual=True,
    )


def _endings_for(source: str) -> tuple[str, ...]:
    """Those of the formats that are of the input's kind."""
    if isinstance(source, InMemory):
        return shared.LAYERS if source == "GeoDataFrame" else shared.TIFF
    suffix = Path(source.split("|", maxsplit=1)[0]).suffix.lower()
    if suffix == ".dxf":
        return shared.CAD
    return shared.LAYERS if suffix in (*shared.LAYERS, ".json", ".fgb", ".sqlite", ".gml") else shared.TIFF


@tool(
    "Rectify",
    shared.OUTLINES,
    _Options,
    rms_residual="RMS residual",
    largest_residual="Largest residual",
    lens_distortion="Lens distortion removed, %",
    expected_error="Expected error of unrolling, m",
)
def rectify(options: _Options, job: Job) -> Results:
    """Correct the perspective of a photograph, a class map or a finished drawing, and put it into true wall
    coordinates.

    Give either control points, or the four corners of a rectangle together with its true width and height. A picture is
    cropped to those corners.

    With seven control points or more, lens distortion is removed too. If you give a radius, a round beam or column is
    unrolled.
    """
    from ..images.opening import open_raster, open_source

    source, output = options.input, options.output
    endings = _endings_for(source)
    output.need_ending(endings)
    photograph = open_source(options.photograph, job.workspace) if options.photograph else None
    if endings == shared.CAD:
        from ..rectification.cad import check_uncut, rectify_cad

        check_uncut(options)
        transformation = rectify_cad(source, output, options, photograph, job.workspace)
    elif endings == shared.LAYERS:
        from ..rectification.layers import rectify_layer

        transformation = rectify_layer(source, output, options, photograph, options.extent, options.mask, job.progress)
    else:
        from ..rectification.rasters import rectify_raster

        if photograph:
            raise UserError("'photograph' is for a layer or a DXF. Leave it out for a picture or a class map.")
        raster = open_raster(options, job.workspace)
        transformation = rectify_raster(raster, output, options, options.resolution)
    if options.residuals:
        transformation.write_residuals(options.residuals.path)
    return transformation.results()
