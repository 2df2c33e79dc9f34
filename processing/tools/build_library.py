"""The colour-standard database."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.messages import UserError
from ..framework.options import CubeOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(CubeOptions):
    input: str | None = changed(  # type: ignore[assignment]
        shared.SPECTRA,
        required=False,
        label="Spectra",
        help="A table of spectra, an ENVI library, a spectrometer's file, a folder of such files, or a reflectance "
        "image.",
    )
    folder: str | None = parameter(
        Kind.FOLDER, "Or a folder of spectra", "A folder with one file for each spectrum, such as a spectrometer saves."
    )
    samples: str | None = changed(
        shared.SAMPLES,
        label="Swatches in the spectral image",
        help="If the input is an image, mark each swatch on it. Each feature gives one mean spectrum, and its fields "
        "are copied to the library.",
    )
    class_field: str | None = changed(
        shared.CLASS_FIELD,
        label="Field with the name",
        help="By default Danqing looks for a field called name, class or id.",
    )
    recipes: str | None = parameter(
        Kind.FILE,
        "Table of recipes",
        "A table with two columns: each swatch's name, and its composition, such as 'azurite 30; chalk 70'.",
    )
    composition: str | None = parameter(
        Kind.TEXT,
        "Composition",
        "This is recorded for swatches that have no composition of their own. An example is 'ochre + orpiment'.",
        advanced=True,
    )
    grain_size: str | None = parameter(
        Kind.TEXT, "Grain size", "This is recorded for swatches that have no grain size of their own.", advanced=True
    )
    source: str | None = parameter(
        Kind.TEXT,
        "Source",
        "Where the swatches come from. By default the name of the input file is recorded.",
        advanced=True,
    )
    output: Output = parameter(
        Kind.FILE_OUT,
        "Library",
        "If the library already exists, the new swatches are added to it and nothing is removed.",
        required=True,
        choices=(".gpkg", ".sqlite"),
        handed_on="library",
    )
    report: Output | None = changed(shared.REPORT, label="Swatch sheet")
    concentration_unit: str = shared.CONCENTRATION_UNIT


@tool(
    "Build a swatch library",
    shared.CONCENTRATION,
    _Options,
    added="Swatches added",
    swatch_count="Swatches in the library",
)
def build_library(options: _Options, job: Job) -> Results:
    """Gather measured swatches in one file, each with its spectrum, colour, composition, concentration and grain size.

    You can open the library in QGIS as a table and edit it there. Every tool that asks for a spectral library accepts
    it.
    """
    from ..spectra.cube_or_table import holds_spectra
    from ..spectra.database import read_database
    from ..spectra.library import read_library
    from ..spectra.library_writing import extend_library, library_table
    from ..spectra.recipes import with_recipes

    source = options.input or options.folder
    if not source or (options.input and options.folder):
        raise UserError("Give either a file or a folder of spectra.")
    job.progress.stage("Reading the spectra", 0.7)
    if holds_spectra(source):
        swatches = read_library(source, job.workspace, options.reflectance_scale, building=options.output.place)
    else:
        from ..images.cube import open_cube
        from ..paint.zonal_statistics import zone_swatches

        options.input = source  # The folder may be one of band images.
        swatches = zone_swatches(open_cube(options, job.workspace), options.samples, options.class_field)[0]
    if options.recipes:
        swatches = with_recipes(swatches, options.recipes)
    defaults = {"composition": options.composition, "grain_size": options.grain_size}
    table = library_table(swatches, defaults, options.source, options.concentration_unit, job.progress)
    added = extend_library(options.output, table, job.progress)
    library = read_database(options.output.path)
    if options.report:
        from ..paint.swatch_sheet import swatch_sheet
        from ..report.html import write_report

        write_report(options.report, None, sections=swatch_sheet(library))
    return {"added": added, "swatch_count": len(library)}
