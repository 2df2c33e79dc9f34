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
    colour: str | None = parameter(Kind.TEXT, "Colour to find", "As L,a,b or as #rrggbb.")
    input: str | None = changed(
        shared.SPECTRA, required=False, label="Spectra to find", help="A file of spectra, or a reflectance cube."
    )
    samples: str | None = changed(
        shared.SAMPLES, label="Places in the cube", help="Each feature gives one mean spectrum."
    )
    class_field: str | None = changed(
        shared.CLASS_FIELD, label="Field with the name", help="By default: name, class or id."
    )
    count: int = parameter(Kind.INTEGER, "Swatches to list", "", 10, least=1, most=1000)
    max_misfit: float = shared.MAX_MISFIT
    output: Output | None = parameter(
        Kind.FILE_OUT,
        "Table of matches",
        "Ranked by ΔE 2000 for a colour. For a spectrum, by the angle that thickness, dust and shade do not explain.",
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

    Each is said to be a match or not. With neither a colour nor spectra, the swatch sheet shows the whole library.
    """
    from ..paint.searching import heading, search
    from ..report.html import write_report
    from ..spectra.library import read_library
    from ..tables.writing import write_table

    if job.colour and job.input:
        raise UserError("Give either a colour or spectra, not both.")
    rows, sections, curves = search(job, read_library(job, job.library))
    names = heading(bool(job.colour))
    if job.output:
        write_table(job.output, names, rows)
    if job.report:
        write_report(job, None, sections=sections)
    first = dict(zip(names, rows[0])) if rows else {}
    best = first if first.get("match") == "yes" else {}
    return {
        "best_match": best.get("name"),
        "best_match_chinese": best.get("chinese_name") or None,
        "matches": rows,
        "curves": curves,
    }
