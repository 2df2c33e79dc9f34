"""The parameters of the tools that trace lines. QGIS imports this, so it keeps to the standard library."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, changed, parameter
from ..framework.options import DrawingOptions, MapOptions, RasterOptions

if TYPE_CHECKING:
    from ..framework.output import Output


class CentreLineOptions(DrawingOptions, RasterOptions):
    """What is traced, and where it is written."""

    input: str = shared.PHOTO
    samples: str | None = changed(
        shared.SAMPLES,
        help="About five points on each kind of line, with its name. Points named sound mark what is not wanted.",
    )
    class_field: str | None = shared.CLASS_FIELD
    guides: str | None = parameter(
        Kind.LAYER,
        "Rough paths to follow",
        "Only these lines are then traced. A path may have just its two ends, or be two points.",
        advanced=True,
    )
    corrections: str | None = parameter(
        Kind.LAYER,
        "Corrections",
        "A line with a name is added as you drew it. A polygon gives its name to the lines inside it, and a point to "
        "the line under it. The name sound erases them.",
    )
    detail: float = parameter(
        Kind.NUMBER,
        "Detail",
        "More takes fainter and shorter lines too, and less only the clearest.",
        1.0,
        least=0.25,
        most=4,
    )
    pixel_size: float | None = shared.PIXEL_SIZE
    sampled_image: str | None = parameter(
        Kind.RASTER,
        "Picture that the samples are on",
        "If that is not the input, as when one picture teaches a whole batch.",
        advanced=True,
    )
    output: Output = changed(shared.DRAWING, label="Lines")
    dxf: Output | None = MapOptions.dxf
    sheet: Output | None = MapOptions.sheet

    @property
    def outputs(self) -> list[Output]:
        """Those that were asked for."""
        return [output for output in (self.output, self.dxf, self.sheet) if output]


class LineOptions(CentreLineOptions):
    """For painted lines."""

    line_width: float | None = parameter(
        Kind.NUMBER,
        "Usual width of a line, in pixels",
        "By default it is measured. Lines from a third of it to three times it are found. 2 or less has the picture "
        "enlarged, which suits fine ornament.",
        least=1,
        most=128,
        advanced=True,
    )
