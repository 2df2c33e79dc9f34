"""From a photograph to its cracks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.options import MapOptions
from ..lines.options import CentreLineOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output

_WIDEST = 40


class _Options(CentreLineOptions):
    samples: str | None = changed(
        shared.SAMPLES,
        help="Not needed on a plain surface. Otherwise about 15 points named crack, and as many named sound on joints, "
        "painted lines and whatever else is not wanted.",
    )
    legend: str = changed(shared.LEGEND, default="mural")
    widest: int = parameter(
        Kind.INTEGER,
        "Widest crack, in pixels",
        "Less leaves out broad dark bands. For more than 40 the picture is reduced, and the finest cracks are lost.",
        _WIDEST,
        least=1,
        most=640,
        advanced=True,
    )
    output: Output = changed(shared.DRAWING, label="Cracks")
    sheet: Output | None = MapOptions.sheet


@tool(
    "Map cracks",
    shared.CONDITION,
    _Options,
    crack_count="Number of cracks",
    total_length="Total length",
    greatest_width="Greatest width",
)
def map_cracks(options: _Options, job: Job) -> Results:
    """Draw the centre line of each crack, with its length, direction, and mean and greatest width.

    Plain cracks need no samples. A few points on cracks, and a few named sound, teach it to find hairlines and to
    leave mortar joints and painted lines.
    """
    from ..drawing.formats import check_drawings, write_drawing
    from ..images.picture import open_picture
    from ..lines.canvas import Canvas
    from ..lines.cracks import Search, crack_drawing, crack_legend, mapped_cracks
    from ..lines.finding import read_lesson

    picture = open_picture(options, job.workspace)
    picture.survey(8)  # Raises if there is only no-data.
    outputs = [output for output in (options.output, options.dxf, options.sheet) if output]
    check_drawings(outputs, options, picture)
    canvas, lesson = Canvas(picture, -(-options.widest // _WIDEST)), read_lesson(picture, options)
    legend = crack_legend(canvas, lesson, options.legend)
    job.progress.stage("Following the cracks", 0.9)
    cracks = mapped_cracks(canvas, lesson, Search(options.detail, options.widest / canvas.reduction))
    if not cracks:
        job.progress.note(
            "No cracks were found, so the output is empty. For faint ones raise 'detail', or give samples."
        )
    elif not lesson:
        job.progress.note(
            "With no samples, dark joints, grooves and painted lines may be taken for cracks. If so, mark some cracks "
            "and some sound places."
        )
    job.progress.stage("Writing the lines", 1)
    drawing = crack_drawing(cracks, canvas, legend)
    write_drawing(outputs, drawing, options, job.workspace, picture)
    return {
        "crack_count": len(cracks),
        "total_length": float(drawing.lengths.sum()),
        "greatest_width": 0.0 if drawing.attributes is None else float(max(drawing.attributes["max_width"], default=0)),
        "length_unit": drawing.scale.unit,
    }
