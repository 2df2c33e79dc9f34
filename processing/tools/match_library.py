"""Naming pigments from a spectral library, with no samples."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.options import SpectralMapOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(SpectralMapOptions):
    input: str = changed(shared.CUBE, label="Reflectance")
    library: str = shared.LIBRARY
    regions: str | None = parameter(
        Kind.LAYER, "Regions", "Match each feature's mean spectrum, which is surer than pixel by pixel."
    )
    measure: str = parameter(
        Kind.CHOICE,
        "Measure of likeness",
        "auto is the spectral angle. It also weighs brightness a little, allows for dust, and of entries that fit "
        "alike takes the commoner in the image.",
        "auto",
        choices=("auto", "sam", "sid", "mdc"),
        advanced=True,
    )
    max_angle: float = parameter(
        Kind.NUMBER,
        "Widest angle of a match, in degrees",
        "A spectrum further from every entry is unknown.",
        12.0,
        least=0,
        most=180,
        advanced=True,
    )
    max_misfit: float = shared.MAX_MISFIT
    denoise: bool = parameter(Kind.SWITCH, "Average like neighbours first", "Edges stay sharp.", True, advanced=True)
    runner_up: Output | None = parameter(
        Kind.RASTER_OUT, "Runner-up map", "The second nearest entry.", choices=shared.TIFF
    )
    matches: Output | None = parameter(
        Kind.FILE_OUT,
        "Table of matches",
        "The two nearest entries and their angles, for each region or class.",
        choices=(".csv",),
        usual=True,
    )
    polygons: Output | None = changed(SpectralMapOptions.polygons, usual=False)
    dxf: Output | None = changed(SpectralMapOptions.dxf, usual=False)


@tool("Match a library", shared.PIGMENTS, _Options, class_count="Classes", polygon_count="Number of polygons")
def match_library(options: _Options, job: Job) -> Results:
    """Find the nearest and second nearest entries of a spectral library, for each pixel or for each region.

    No samples are needed. What no entry explains is unknown. The report plots each measured spectrum beside both
    entries. A code in the map is the entry's number in the library, so it means the same in every image.
    """
    from ..class_maps.outputs import check_outputs
    from ..images.cube import open_cube
    from ..paint.matching import match_cube
    from ..paint.references import references
    from ..spectra.library import read_library

    cube = open_cube(job)
    check_outputs(job, cube)
    library = references(job, read_library(job, job.library), cube.known_wavelengths())
    cube.check_reflectance(job)
    return match_cube(job, cube, library)
