"""How far each pixel's colour is from a reference."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.messages import UserError, tr
from ..framework.options import CubeOptions, LightOptions, MapOptions, OutlineOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(MapOptions, LightOptions, CubeOptions):
    input: str = changed(
        shared.CUBE,
        label="Reflectance image or colour photograph",
        help="If a photograph has a colour profile, it is taken into account.",
    )
    reference: str | None = parameter(
        Kind.RASTER_OR_LAYER,
        "Reference",
        "What to compare with: a layer that marks undamaged surface, or an earlier image of the same wall.",
    )
    reference_lab: str | None = parameter(
        Kind.TEXT, "Reference colour", "To compare with one colour instead, type it as L,a,b, such as 62.5,3.1,14."
    )
    align: bool = parameter(
        Kind.SWITCH,
        "Align an earlier image",
        "Switch this off to compare two images just as they lie, even if they do not match.",
        True,
        advanced=True,
    )
    formula: str = parameter(
        Kind.CHOICE,
        "Formula",
        "The CIE formula by which the colour difference ΔE is calculated.",
        "2000",
        choices={"2000": "CIEDE2000 (recommended)", "94": "CIE94", "76": "CIE76"},
        advanced=True,
    )
    min_area: float = changed(OutlineOptions.min_area, default=25.0)
    output: Output = shared.raster_output(
        "Colour difference", "Each pixel holds its colour difference ΔE from the reference."
    )
    grades: Output | None = parameter(
        Kind.RASTER_OUT,
        "Grades",
        "A map of six grades, whose limits are ΔE 0.5, 1.5, 3, 6 and 12.",
        choices=shared.TIFF,
        usual=True,
    )
    polygons: Output | None = changed(MapOptions.polygons, usual=False)
    dxf: Output | None = changed(MapOptions.dxf, usual=False)


@tool("Colour difference", shared.COLOUR, _Options, mean_difference="Mean ΔE", largest_shift="Largest shift, in pixels")
def colour_difference(options: _Options, job: Job) -> Results:
    """Map and grade how far each pixel's colour differs from undamaged surface, a given colour or an earlier image.

    An earlier image is aligned first, and is refused if it does not show the same wall. Shade and changes of lighting
    count as differences too, so calibrate both images first, or use 'Map change'.
    """
    from contextlib import closing

    from ..class_maps.outputs import check_outputs, finish
    from ..images.colours import as_colours
    from ..images.opening import open_raster
    from ..imaging.colour_difference import Comparison, grades, is_layer, with_earlier, with_sound_surface
    from ..report.html import Accuracy
    from ..vector.typed import typed_lab

    colours = as_colours(open_raster(options, job.workspace), options, options)
    check_outputs(options, colours.source)
    if options.reference_lab and not options.reference:
        comparison = Comparison(colours, typed_lab(options.reference_lab, "reference_lab"))
    elif options.reference_lab or not options.reference:
        raise UserError("Give one reference: a layer that marks sound surface, an earlier image, or 'reference_lab'.")
    elif is_layer(options.reference):
        comparison = with_sound_surface(colours, options.reference)
    else:
        comparison = with_earlier(colours, options.reference, options, options, options.align)
    about = tr(
        "The grades come straight from the measured colours, so their accuracy depends on how well the images are "
        "calibrated and aligned."
    )
    with closing(comparison.graded(options.output, options.formula)) as chunks:
        results = finish(
            comparison.colours.source, chunks, grades(), Accuracy(about, None, []), options.grades, options
        )
    return results | comparison.results()
