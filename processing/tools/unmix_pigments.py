"""Shares of library pigments by Kubelka-Munk, and recipes for retouching."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import AUTOMATIC, Kind, Results, Text, changed, parameter, tool
from ..framework.messages import UserError
from ..framework.options import ShareMapOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output

MIXTURE_MISFIT = 2.0
"""Less than for a match, since a mixture has more ways to fit by chance."""


class _Options(ShareMapOptions):
    input: str | None = changed(shared.SPECTRA, required=False)  # type: ignore[assignment]
    library: str = shared.LIBRARY
    colour: str | None = parameter(
        Kind.TEXT,
        "Colour to mix",
        "To get a recipe for one colour, type it as L,a,b or as #rrggbb, and leave the input empty.",
    )
    pigments: str | None = parameter(
        Kind.TEXT,
        "Pigments to choose from",
        "List the likely pigments with commas between them. Parts of names and Chinese names are understood. By "
        "default the whole library is used.",
    )
    max_pigments: int = parameter(Kind.INTEGER, "Most pigments in one mixture", "", 3, least=1, most=4)
    theory: str = parameter(
        Kind.CHOICE,
        "Kubelka-Munk theory",
        "By default two constants are used if the library has mixtures, and layers of finite thickness if it has "
        "paint measured over black and white.",
        "auto",
        choices={
            "auto": AUTOMATIC,
            "single_constant": "Single constant",
            "two_constant": "Two constants",
            "finite": "Layers of finite thickness",
        },
        advanced=True,
    )
    saunderson: str = parameter(
        Kind.CHOICE,
        "Saunderson's correction for gloss",
        "By default it is applied whenever the pigments' constants are fitted to the library's swatches.",
        "auto",
        choices={"auto": AUTOMATIC, "yes": "Yes", "no": "No"},
        advanced=True,
    )
    ground: str = shared.GROUND
    max_residual: float = parameter(
        Kind.NUMBER,
        "Largest residual of a known pigment",
        "A mixture is rejected if its reflectance differs from the measured one by more than this (RMS), after "
        "allowing for shade and dust.",
        0.05,
        least=0.0001,
        most=1,
        advanced=True,
    )
    max_misfit: float = changed(shared.MAX_MISFIT, default=MIXTURE_MISFIT)
    output: Output = changed(shared.SHARES, label="Shares or recipes")
    residual: Output | None = parameter(
        Kind.RASTER_OUT,
        "Residual",
        "How far each pixel's spectrum is from the fitted mixture (RMS), after allowing for shade and dust.",
        choices=shared.TIFF,
    )
    concentration_unit: str = shared.CONCENTRATION_UNIT
    seed: int = shared.SEED
    class_map: Output | None = changed(ShareMapOptions.class_map, label="Dominant pigment")


@tool(
    "Unmix pigments",
    shared.CONCENTRATION,
    _Options,
    method_used=Text("Theory used"),
    recipe=Text("Recipe"),
    delta_e="Predicted ΔE",
)
def unmix_pigments(options: _Options, job: Job) -> Results:
    """Find which mixture of a library's pigments gives each spectrum, or propose a recipe for a colour.

    No ladder of mixed swatches is needed. A spectral image gives maps of the shares, the residual and the dominant
    pigment. A table of spectra, or a colour, gives recipes for retouching with their predicted ΔE. A spectrum that fits
    no mixture is left without shares. A small library of likely pigments gives far more reliable answers than a large
    one.
    """
    from ...algorithms.mixing.acceptance import Limits
    from ...algorithms.mixing.paint_box import Theory
    from ..class_maps.outputs import check_outputs
    from ..images.cube import open_cube
    from ..paint.paint_box import PaintLibrary
    from ..paint.retouching import mix_colour, unmix_table
    from ..paint.unmixing import unmix_cube
    from ..spectra.cube_or_table import check_table_outputs, holds_spectra
    from ..spectra.library import read_library
    from ..vector.typed import typed_lab

    if options.input and options.colour:
        raise UserError("Give either a colour or spectra, not both.")
    if not options.input and not options.colour:
        raise UserError("Give an input to unmix, or a colour to mix.")
    table = not options.input or holds_spectra(options.input)
    check_table_outputs(options.output, table, job.outputs)
    swatches = read_library(options.library, job.workspace)
    theory = Theory(options.theory, options.saunderson, options.max_pigments)
    library = PaintLibrary(swatches, options.library, options.pigments, options.concentration_unit, theory)
    limits = Limits(options.max_misfit, options.max_residual)
    if options.colour:
        lab = typed_lab(options.colour, "colour")
        return mix_colour(options.output, library, lab, options.ground, options.seed, job.progress)
    if options.input and table:
        spectra = read_library(options.input, job.workspace, options.reflectance_scale)
        return unmix_table(options.output, library, spectra, options.input, options.ground, limits, job.progress)
    cube = open_cube(options, job.workspace)
    check_outputs(options, cube)
    return unmix_cube(options.output, options.residual, library, cube, options.ground, limits, options.seed, options)
