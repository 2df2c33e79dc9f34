"""Something to try the tools on."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Options, Results, parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(Options):
    length: float = parameter(Kind.NUMBER, "Length, in metres", "One pixel is one millimetre.", 2.4, least=0.5, most=12)
    seed: int = shared.SEED
    output: Output = shared.raster_output("Demo orthophoto")
    samples: Output | None = parameter(
        Kind.LAYER_OUT, "Demo samples", "15 points on each paint.", choices=shared.LAYERS, usual=True
    )


@tool("Draw a demo beam", shared.PAINTING, _Options)
def demo_beam(options: _Options, job: Job) -> Results:
    """Draw an orthophoto of a painted beam with gilding, dust, shade and paint loss, and samples to go with it."""
    from rasterio import Affine
    from rasterio.crs import CRS

    from ...algorithms.demo_beam import PAINTS, draw_beam
    from ..georeferencing.grid import Grid
    from ..raster.geotiff import new_raster
    from ..vector.legend import Entry, hex_colour
    from ..vector.writing import write_points

    job.progress.stage("Painting", 1)
    beam = draw_beam(round(1000 * options.length), seed=options.seed)
    # QGIS greets a system that is not tied to the Earth with a row of errors, so this one is, at 0° 0°.
    grid = Grid.of(beam.truth.shape, Affine(0.001, 0, 0, 0, -0.001, 0.4), CRS.from_proj4("+proj=tmerc +datum=WGS84"))
    with new_raster(options.output, grid, 3, "uint8", photometric="rgb", predictor=2) as target:
        target.write(beam.rgb)
    if options.samples:
        legend = [Entry(code, name, hex_colour(rgb)) for code, (name, rgb) in enumerate(PAINTS.items(), 1)]
        write_points(options.samples, grid, legend, beam.clicks(seed=options.seed), job.progress)
    return {}
