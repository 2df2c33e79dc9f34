"""Concentration at every pixel, or for every row of a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, parameter, tool
from ..framework.options import ShareMapOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(ShareMapOptions):
    input: str = shared.SPECTRA
    model: str = parameter(
        Kind.FILE, "Model", "From 'Train a concentration model'.", required=True, handed_on="concentration"
    )
    steps: int = parameter(
        Kind.INTEGER,
        "Bands of concentration",
        "For the class map, the polygons and the drawing.",
        5,
        least=2,
        most=50,
    )
    ground: str = shared.GROUND
    output: Output = shared.SHARES
    uncertainty: Output | None = parameter(
        Kind.RASTER_OUT, "Uncertainty", "One standard deviation of each share.", choices=shared.TIFF
    )


@tool("Map concentration", shared.CONCENTRATION, _Options, answered="Share of the spectra that got an answer")
def map_concentration(options: _Options, job: Job) -> Results:
    """Find each pigment's share, and how far to trust it, at every pixel of a cube or for every spectrum of a table.

    Shares lie within 0 to 1 and sum to 1. A spectrum that is no mixture of the model's pigments, or is far outside the
    ladder's range, gets no-data. A table gains the columns predicted, uncertainty, low_90 and high_90.
    """
    from ..class_maps.outputs import check_outputs
    from ..images.cube import open_cube
    from ..paint.concentration import predict_cube, predict_table
    from ..paint.concentration_file import ConcentrationModel
    from ..spectra.cube_or_table import check_table_outputs, holds_spectra
    from ..spectra.library import read_library

    model = ConcentrationModel.load(options.model)
    table = holds_spectra(options.input)
    check_table_outputs(options.output, table, job.outputs)
    model.note_span(job.progress)
    if table:
        swatches = read_library(options.input, job.workspace, options.reflectance_scale)
        return predict_table(options.output, model, swatches, options.input, options.ground, job.progress)
    cube = open_cube(options, job.workspace)
    check_outputs(options, cube)
    return predict_cube(options.output, options.uncertainty, model, cube, options.ground, options.steps, options)
