"""From a photograph to a line drawing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, parameter, tool
from ..lines.options import LineOptions

if TYPE_CHECKING:
    from ..framework.job import Job


class _Options(LineOptions):
    look: str = parameter(
        Kind.CHOICE,
        "Lines to take, without samples",
        "Raised lines are found by their lit side and their shaded one, so they need light from one side.",
        "dark",
        choices={"dark": "Dark: ink and red", "light": "Light: white and gold", "raised": "Raised lines"},
    )
    borders: bool = parameter(
        Kind.SWITCH,
        "Borders of colour fields too",
        "Also draws the edge of a colour where no line was painted along it, as around hair or a dark robe.",
        False,
    )


@tool(
    "Trace lines",
    shared.OUTLINES,
    _Options,
    line_count="Number of lines",
    total_length="Total length",
    inferred_length="Length that is inferred",
)
def trace_lines(options: _Options, job: Job) -> Results:
    """Draw the centre lines of ink, red, white, gold and raised lines, as smooth strokes with their widths.

    A stroke runs on through crossings and small losses, and what is bridged is marked as inferred. With no samples the
    dark lines are taken. A few named points teach other kinds, and points named sound what to leave, such as cracks.
    Given rough paths, only those lines are followed.
    """
    from ..drawing.formats import check_format
    from ..lines.canvas import open_canvas
    from ..lines.finding import find_strokes, followed_strokes, with_corrections
    from ..lines.layer import as_drawing, write_lines
    from ..lines.reading import read_lesson
    from ..lines.settings import plain_settings, with_borders
    from ..lines.teaching import taught

    job.progress.stage("Measuring the lines", 0.1)
    picture, canvas = open_canvas(options, job.workspace)
    for output in options.outputs:
        check_format(output, options, picture.raster.grid.scale, has_photograph=True)
    lesson = read_lesson(canvas.picture, options)
    if lesson and lesson.wanted:
        settings = taught(canvas, lesson, options.line_width, options.detail)
    else:
        settings = plain_settings(canvas, options.look, options.line_width, options.detail)
    if options.borders:
        settings = with_borders(settings, options.detail)
    job.progress.stage("Following the lines", 0.9)
    strokes = followed_strokes(settings, options.guides) if options.guides else find_strokes(settings, lesson)
    strokes, settings = with_corrections(strokes, settings, options)
    if not strokes:
        job.progress.note(
            "No lines were found, so the output is empty. For faint ones raise 'detail', or give samples."
        )
    job.progress.stage("Writing the lines", 1)
    return write_lines(as_drawing(strokes, settings), picture, options)
