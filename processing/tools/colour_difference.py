"""How far each pixel's colour is from a reference."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool
from ..framework.messages import tr

if TYPE_CHECKING:
    from ..framework.job import Job

_GRADED = (
    "pixel_size",
    "smoothing",
    "units",
    "local_origin",
    "hatches",
    "underlay",
    "polygons",
    "dxf",
    "areas",
    "report",
)


@tool(
    "Colour difference",
    shared.COLOUR,
    replace(
        shared.CUBE,
        label="Reflectance cube or colour photograph",
        help="A photograph is read through its colour profile.",
    ),
    Parameter(
        "reference",
        Kind.RASTER_OR_LAYER,
        "Reference",
        "A layer that marks sound surface, or an earlier image of the same wall.",
    ),
    Parameter("reference_lab", Kind.TEXT, "Reference colour", "L,a,b, instead of a layer or image."),
    Parameter(
        "align",
        Kind.SWITCH,
        "Align an earlier image",
        "Switch this off to compare two images just as they lie, even if they do not match.",
        True,
        advanced=True,
    ),
    Parameter("formula", Kind.CHOICE, "Formula", "CIE ΔE of that year.", "2000", choices=("2000", "94", "76")),
    shared.raster_output("Colour difference", "ΔE."),
    Parameter(
        "grades",
        Kind.RASTER_OUT,
        "Grades",
        "Six classes, parted at 0.5, 1.5, 3, 6 and 12.",
        choices=shared.TIFF,
        usual=True,
    ),
    *(
        replace(parameter, usual=parameter.name == "report")
        for parameter in shared.CLASS_MAP
        if parameter.name in _GRADED
    ),
    replace(shared.OUTLINE_OPTIONS[1], default=25.0),
    *shared.LIGHT,
    *shared.CUBE_OPTIONS,
    mean_difference="Mean ΔE",
    largest_shift="Largest shift, in pixels",
)
def colour_difference(job: Job) -> dict[str, Any]:
    """Map the colour difference from sound surface, from a Lab value or from an earlier date, and grade it.

    An earlier image is aligned first, and refused if it does not match. Shade and a change of lighting count as
    differences, so calibrate both images.
    """
    import numpy as np

    from ..class_maps.outputs import check_outputs, finish
    from ..images.colours import open_colours
    from ..imaging.colour_difference import graded, grades, read_reference
    from ..report.html import Accuracy

    colours, totals = open_colours(job, "input"), np.zeros(2)
    check_outputs(job, colours.source)
    colours, reference, moved = read_reference(job, colours)
    about = Accuracy(
        tr(
            "The grades are measured and not learnt, so they are as accurate as the images' calibration and "
            "registration."
        ),
        None,
        [],
    )
    cells = graded(job, colours, reference, totals)
    job.stack.callback(cells.close)
    results = finish(job, colours.source, cells, grades(), about, "grades")
    return {
        **results,
        "mean_difference": float(totals[0] / totals[1]),
        "largest_shift": moved,
        "reference_lab": None if callable(reference) else reference.tolist(),
    }
