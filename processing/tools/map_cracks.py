"""From a photograph to its cracks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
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
    from ..lines.canvas import open_canvas
    from ..lines.corrections import read_corrections
    from ..lines.crack_search import Search, mapped_cracks
    from ..lines.cracks import corrected_cracks, crack_drawing, crack_kinds, followed_cracks
    from ..lines.reading import read_lesson
    from ..vector.damage import symbolised

    picture, canvas = open_canvas(options, job.workspace)
    check_drawings(options.outputs, options, picture)
    canvas, lesson = canvas.reduced(-(-options.widest // _WIDEST)), read_lesson(canvas.picture, options)
    corrections = read_corrections(options, picture, crack_kinds(lesson))
    legend = symbolised(corrections.legend, options.legend, job.progress.note)
    job.progress.stage("Looking for cracks", 0.5)
    if options.guides:
        cracks = followed_cracks(canvas, lesson, options.guides)
    else:
        cracks = mapped_cracks(canvas, lesson, Search(options.detail, options.widest / canvas.reduction))
    cracks = corrected_cracks(cracks, corrections, canvas)
    if not cracks and not options.guides:
        job.progress.note(
            "No cracks were found, so the output is empty. For faint ones raise 'detail', or give samples."
        )
    elif not (lesson or options.guides):
        job.progress.note(
            "With no samples, dark joints, grooves and painted lines may be taken for cracks. If so, mark some cracks "
            "and some sound places."
        )
    job.progress.stage("Writing the lines", 1)
    drawing = crack_drawing(cracks, canvas, legend)
    write_drawing(options.outputs, drawing, options, job.workspace, picture)
    return {
        "crack_count": len(cracks),
        "total_length": float(drawing.lengths.sum()),
        "greatest_width": 0.0 if drawing.attributes is None else float(max(drawing.attributes["max_width"], default=0)),
        "length_unit": drawing.scale.unit,
    }
