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
        Kind.FILE,
        "Model",
        "A model that 'Train a concentration model' has saved.",
        required=True,
        handed_on="concentration",
    )
    steps: int = parameter(
        Kind.INTEGER,
        "Number of concentration classes",
        "The concentrations are divided into this many classes for the class map, the polygons and the drawing.",
        5,
        least=2,
        most=50,
    )
    ground: str = shared.GROUND
    output: Output = shared.SHARES
    uncertainty: Output | None = parameter(
        Kind.RASTER_OUT,
        "Uncertainty",
        "The uncertainty of each pigment's share, as one standard deviation.",
        choices=shared.TIFF,
    )


@tool("Map concentration", shared.CONCENTRATION, _Options, answered="Share of the spectra that got an answer")
def map_concentration(options: _Options, job: Job) -> Results:
    """Estimate each pigment's share and its uncertainty, at every pixel of a spectral image or for every row of a
    table.

    The shares lie between 0 and 1, and add up to 1. A spectrum gets no-data if it is not a mixture of the model's
    pigments, or lies far outside the concentrations that the model learnt from. A table is written out with the extra
    columns predicted, uncertainty, low_90 and high_90.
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
