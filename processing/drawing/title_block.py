"""The title block of a sheet, with the fields that a Chinese survey archive expects."""

from datetime import date

from ..framework.messages import tr
from ..framework.options import DrawingOptions
from .marks import MEDIUM, Box, Mark, fitted, outline

LABEL_WIDTH = 18


def _field(label: str, value: str | None, box: Box, size: float) -> list[Mark]:
    name, content = box._replace(right=box.left + LABEL_WIDTH), box._replace(left=box.left + LABEL_WIDTH)
    return [
        outline(name),
        outline(content),
        *fitted(label, name.inset(0.6, 0.5), 2.5, "centre"),
        *fitted(value or "", content.inset(1, 0.5), size, "centre"),
    ]


def title_block(
    box: Box, options: DrawingOptions, *, title: str, scale: str, unit: str, paper: str, number: int, count: int
) -> list[Mark]:
    """For sheet `number` of `count`. A field that the user has not given is left blank, to be signed."""
    day = options.date or date.today().isoformat()
    sheet = tr("{number} of {count}", number=number, count=count)
    rows: list[tuple[float, float, dict[str, str | None]]] = [  # Each has a height, a size of text, and fields.
        (8, 3.5, {tr("Organisation"): options.organisation}),
        (8, 3.5, {tr("Project"): options.project}),
        (10, 5, {tr("Title"): title}),
        (7, 3, {tr("Surveyed"): options.surveyed_by, tr("Scale"): scale, tr("Drawing no."): options.drawing_number}),
        (7, 3, {tr("Drawn"): options.drawn_by, tr("Dimensions"): unit, tr("Date"): day}),
        (7, 3, {tr("Checked"): options.checked_by, tr("Paper"): paper, tr("Sheet no."): sheet}),
    ]
    marks: list[Mark] = [outline(box, MEDIUM)]
    top = box.top
    for height, size, fields in rows:
        width = box.width / len(fields)
        for i, (label, value) in enumerate(fields.items()):
            marks += _field(
                label, value, Box(box.left + i * width, top - height, box.left + (i + 1) * width, top), size
            )
        top -= height
    return marks
