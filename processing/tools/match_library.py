"""Naming pigments from a spectral library, with no samples."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.messages import tr
from ..framework.methods import PLAIN_METHODS
from ..framework.options import SpectralMapOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(SpectralMapOptions):
    input: str = changed(shared.CUBE, label="Reflectance")
    library: str = shared.LIBRARY
    regions: str | None = parameter(
        Kind.LAYER,
        "Regions",
        "If you give a layer of regions, the mean spectrum of each is matched. That is surer than matching each pixel.",
    )
    measure: str = parameter(
        Kind.CHOICE,
        "Measure of likeness",
        "The automatic measure is the spectral angle, with an allowance for brightness and dust. Where two "
        "entries fit equally well, it takes the one that is more common in the image.",
        "auto",
        choices={name: PLAIN_METHODS[name] for name in ("auto", "sam", "sid", "mdc")},
        advanced=True,
    )
    max_angle: float = parameter(
        Kind.NUMBER,
        "Widest angle of a match, in degrees",
        "A spectrum is marked unknown if its angle to every entry is wider than this.",
        12.0,
        least=0,
        most=180,
        advanced=True,
    )
    max_misfit: float = shared.MAX_MISFIT
    denoise: bool = parameter(
        Kind.SWITCH,
        "Average like neighbours first",
        "Each pixel is averaged with similar ones nearby. This lowers the noise and keeps edges sharp.",
        True,
        advanced=True,
    )
    runner_up: Output | None = parameter(
        Kind.RASTER_OUT,
        "Runner-up map",
        "This map shows the entry that fits each pixel second best.",
        choices=shared.TIFF,
    )
    matches: Output | None = parameter(
        Kind.FILE_OUT,
        "Table of matches",
        "It lists the two entries that fit each region or class best, with their spectral angles.",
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
    from ..class_maps.outputs import check_outputs, finish
    from ..images.cube import open_cube
    from ..paint.match_report import matches
    from ..paint.matching import BEST, match_pixels, match_regions
    from ..paint.references import references, with_chinese_names
    from ..report.html import Accuracy
    from ..spectra.library import read_library
    from ..tables.writing import write_table

    cube = open_cube(options, job.workspace)
    check_outputs(options, cube)
    library = references(read_library(options.library, job.workspace), cube.known_wavelengths(), job.progress)
    cube.check_reflectance()
    identifier = library.identifier(options.measure, options.max_angle, options.max_misfit)
    job.progress.stage("Matching", 0.65)
    if options.regions:
        ranks, found = match_regions(cube, library, identifier, options.regions)
    else:
        ranks, found = match_pixels(cube, library, identifier, options.denoise)
    table, section = matches(library, identifier.matcher, found, cube.known_wavelengths())
    if options.matches and table:
        write_table(options.matches.path, list(table[0]), [list(row.values()) for row in table])
    if options.runner_up:
        ranks.write_runner_up(options.runner_up)
    legend, chunks = ranks.mapped(BEST)
    how = tr(
        "A match says that two spectra are alike, and does not prove the pigment. Many pigments of one hue cannot be "
        "told apart in these bands: compare the best entry with the runner-up."
    )
    results = finish(cube, chunks, legend, Accuracy(how, None, legend), options.output, options, [section])
    return {**with_chinese_names(results), "best_matches": table}
