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
        "dark is ink and red, light is white and gold, and raised is a ridge with a lit side and a shaded one.",
        "dark",
        choices=("dark", "light", "raised"),
    )
    borders: bool = parameter(
        Kind.SWITCH,
        "Borders of colour fields too",
        "Where no line runs along them, as around hair or a dark robe.",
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
    from ..images.picture import open_picture
    from ..lines.finding import choose_settings, find_strokes, read_lesson
    from ..lines.guides import follow, read_guides
    from ..lines.layer import as_drawing, write_lines
    from ..lines.settings import plain_kind, with_borders

    job.progress.stage("Measuring the lines", 0.1)
    picture = open_picture(options, job.workspace)
    for output in (options.output, options.dxf):
        check_format(output, options, picture.raster.grid.scale, has_photograph=True)
    lesson = read_lesson(picture, options)
    settings, examples = choose_settings(picture, lesson, plain_kind(options.look), options)
    if options.borders:
        settings = with_borders(settings, options.detail)
    job.progress.stage("Following the lines", 0.9)
    if options.guides:
        strokes = follow(read_guides(options.guides, picture), settings)
    else:
        strokes = find_strokes(settings, lesson, examples, options.detail)
    if not strokes:
        job.progress.note(
            "No lines were found, so the output is empty. For faint ones raise 'detail', or give samples."
        )
    job.progress.stage("Writing the lines", 1)
    return write_lines(as_drawing(strokes, settings), settings, options)
