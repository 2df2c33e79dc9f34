"""Naming pigments from a spectral library, with no samples."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job

MAX_MISFIT = Parameter(
    "max_misfit",
    Kind.NUMBER,
    "Largest misfit of a match, in degrees",
    "The spectral angle that is left once thickness, dust, shade and noise are allowed for. Beyond it there is no "
    "match. Raise it for a library from another instrument or binder.",
    2.5,
    least=0,
    most=180,
    advanced=True,
)


@tool(
    "Match a library",
    shared.PIGMENTS,
    replace(shared.CUBE, label="Reflectance"),
    shared.LIBRARY,
    Parameter(
        "regions", Kind.LAYER, "Regions", "Match each feature's mean spectrum, which is surer than pixel by pixel."
    ),
    Parameter(
        "measure",
        Kind.CHOICE,
        "Measure of likeness",
        "auto is the spectral angle. It also weighs brightness a little, allows for dust, and of entries that fit "
        "alike takes the commoner in the image.",
        "auto",
        choices=("auto", "sam", "sid", "mdc"),
        advanced=True,
    ),
    Parameter(
        "max_angle",
        Kind.NUMBER,
        "Widest angle of a match, in degrees",
        "A spectrum further from every entry is unknown.",
        12.0,
        least=0,
        most=180,
        advanced=True,
    ),
    MAX_MISFIT,
    Parameter("denoise", Kind.SWITCH, "Average like neighbours first", "Edges stay sharp.", True, advanced=True),
    *(replace(part, usual=part.name == "report") for part in shared.SPECTRAL_MAP),
    Parameter("runner_up", Kind.RASTER_OUT, "Runner-up map", "The second nearest entry.", choices=shared.TIFF),
    Parameter(
        "matches",
        Kind.FILE_OUT,
        "Table of matches",
        "The two nearest entries and their angles, for each region or class.",
        choices=(".csv",),
        usual=True,
    ),
    *shared.CUBE_OPTIONS,
    class_count="Classes",
    polygon_count="Number of polygons",
)
def match_library(job: Job) -> dict[str, Any]:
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
