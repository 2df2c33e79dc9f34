"""Looking a colour or a spectrum up in a library."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, Text, changed, parameter, tool
from ..framework.messages import UserError
from ..framework.options import CubeOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(CubeOptions):
    library: str = shared.LIBRARY
    colour: str | None = parameter(
        Kind.TEXT, "Colour to find", "Type the colour as L,a,b, such as 62.5,3.1,14, or as #rrggbb."
    )
    input: str | None = changed(  # type: ignore[assignment]
        shared.SPECTRA,
        required=False,
        label="Spectra to find",
        help="To search by spectrum instead of by colour, give a file of spectra or a reflectance image.",
    )
    samples: str | None = changed(
        shared.SAMPLES,
        label="Places in the spectral image",
        help="If the input is an image, mark the places to look up. Each feature gives one mean spectrum.",
    )
    class_field: str | None = changed(
        shared.CLASS_FIELD,
        label="Field with the name",
        help="By default Danqing looks for a field called name, class or id.",
    )
    count: int = parameter(Kind.INTEGER, "Swatches to list", "", 10, least=1, most=1000)
    max_misfit: float = shared.MAX_MISFIT
    output: Output | None = parameter(
        Kind.FILE_OUT,
        "Table of matches",
        "Matches for a colour are ranked by ΔE 2000. Matches for a spectrum are ranked by the spectral angle, after "
        "allowing for thickness, dust and shade.",
        choices=(".csv",),
        usual=True,
    )
    report: Output | None = changed(shared.REPORT, label="Swatch sheet")


@tool(
    "Search a library",
    shared.CONCENTRATION,
    _Options,
    best_match=Text("Matching swatch"),
    best_match_chinese=Text("Its Chinese name"),
)
def search_library(options: _Options, job: Job) -> Results:
    """List the swatches of a library that are nearest to a colour, or to measured spectra.

    The list says whether each swatch is close enough to count as a match. If you give neither a colour nor spectra, the
    swatch sheet shows the whole library.
    """
    from ..images.cube import open_cube
    from ..paint.searching import (
        COLOUR_HEADING,
        SPECTRUM_HEADING,
        Findings,
        noise_of_means,
        search_colour,
        search_spectra,
    )
    from ..paint.swatch_sheet import swatch_sheet
    from ..paint.zonal_statistics import zone_swatches
    from ..report.html import write_report
    from ..spectra.cube_or_table import holds_spectra
    from ..spectra.library import read_library
    from ..tables.writing import write_table

    if options.colour and options.input:
        raise UserError("Give either a colour or spectra, not both.")
    library = read_library(options.library, job.workspace)
    if options.colour:
        found = search_colour(library, options.library, options.colour, options.count)
    elif not options.input:
        found = Findings([], swatch_sheet(library), [])
    elif holds_spectra(options.input):
        sought = read_library(options.input, job.workspace, options.reflectance_scale)
        found = search_spectra(library, sought, 0, options.count, options.max_misfit, job.progress)
    else:
        cube = open_cube(options, job.workspace)
        sought, counts = zone_swatches(cube, options.samples, options.class_field)
        noise = noise_of_means(cube, counts)
        found = search_spectra(library, sought, noise, options.count, options.max_misfit, job.progress)
    if unmatched := sum(not hits[0].matched for _, hits in found.hits):
        job.progress.note("No match in the library for {count} of {total}.", count=unmatched, total=len(found.hits))
    rows, best = found.rows(), found.best()
    if options.output:
        write_table(options.output.path, COLOUR_HEADING if options.colour else SPECTRUM_HEADING, rows)
    if options.report:
        write_report(options.report, None, sections=found.sections)
    return {
        "best_match": best and best.name,
        "best_match_chinese": (best and best.chinese_name) or None,
        "matches": rows,
        "curves": found.curves,
    }
