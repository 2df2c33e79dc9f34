"""Choosing the paper, the scale and the parts into which a drawing is cut. Lengths are in millimetres."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from .marks import Box

PAPERS = {"A4": (297, 210), "A3": (420, 297), "A2": (594, 420), "A1": (841, 594), "A0": (1189, 841)}
BINDING = 25
TITLE_WIDTH, TITLE_HEIGHT = 120, 47
KEY_WIDTH, KEY_HEIGHT = 85, 32
LEGEND_COLUMN, LEGEND_ROW, LEGEND_HEADING, LEGEND_INSET = 56, 6, 9, 4
BEFORE, AFTER = 14, 8
"""The room to the left of a part and under it, where its dimensions are; and to its right and over it."""
LEAST_CELL = 24
"""However thin a part is, it takes this much room, for the words along its match lines."""
NARROWEST_ROOM = 110
CAPTION = 19
"""The height of the title and the scale bar under the drawing."""
USUAL_SCALES = np.outer(10.0 ** np.arange(9), (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8)).ravel()
USUAL_SCALES = np.r_[0.1, 0.2, 0.25, 0.5, USUAL_SCALES]
ANY_SCALE = 1.03 ** np.arange(-400, 1000)
LONG = 5
"""A drawing that is this many times as long as it is high may be cut into strips."""
LEAST_STRIP = 60
"""How high such a drawing must be on paper to be read."""
MOST_SHEETS, MOST_UNASKED_SHEETS = 100, 12


class Page(NamedTuple):
    """Where things go on one paper, turned one way. The `panel` holds the title block, the legend and the key."""

    paper: str
    size: tuple[float, float]
    frame: Box
    room: Box
    panel: Box
    legend: Box
    key: Box

    @property
    def title_block(self) -> Box:
        frame = self.frame
        return Box(frame.right - TITLE_WIDTH, frame.bottom, frame.right, frame.bottom + TITLE_HEIGHT)


class Layout(NamedTuple):
    """`scale` is the denominator. The pairs are across and up: the true size of a part, their number, and how many of
    them go on one sheet.
    """

    page: Page
    scale: float
    step: tuple[float, float]
    parts: tuple[int, int]
    on_sheet: tuple[int, int]

    @property
    def part_count(self) -> int:
        return math.prod(self.parts)

    @property
    def sheet_count(self) -> int:
        return math.ceil(self.part_count / math.prod(self.on_sheet))


def legend_capacity(box: Box) -> tuple[int, int]:
    """How many columns and rows of a legend a box holds."""
    inner = box.inset(LEGEND_INSET, 1)
    return max(int(inner.width // LEGEND_COLUMN), 0), max(int((inner.height - LEGEND_HEADING) // LEGEND_ROW), 0)


def _with_side_panel(paper: str, size: tuple[float, float], frame: Box, keyed: bool) -> Page:
    panel = frame._replace(left=frame.right - TITLE_WIDTH)
    key = panel._replace(bottom=panel.bottom + TITLE_HEIGHT, top=panel.bottom + TITLE_HEIGHT + KEY_HEIGHT * keyed)
    return Page(paper, size, frame, frame._replace(right=panel.left), panel, panel._replace(bottom=key.top), key)


def _with_foot_panel(paper: str, size: tuple[float, float], frame: Box, keyed: bool, entries: int) -> Page:
    key = frame._replace(left=frame.right - TITLE_WIDTH - KEY_WIDTH * keyed, right=frame.right - TITLE_WIDTH)
    columns = max(legend_capacity(frame._replace(right=key.left))[0], 1)
    height = LEGEND_HEADING + 3 + LEGEND_ROW * math.ceil(entries / columns)
    panel = frame._replace(top=frame.bottom + min(max(height, TITLE_HEIGHT), 0.4 * frame.height))
    room, legend = frame._replace(bottom=panel.top), panel._replace(right=key.left)
    return Page(paper, size, frame, room, panel, legend, key._replace(top=panel.top))


def _all_pages(paper: str, entries: int, keyed: bool) -> Iterator[Page]:
    margin = 5 if paper in ("A4", "A3") else 10
    long, short = PAPERS[paper]
    for size in ((long, short), (short, long)):
        frame = Box(BINDING, margin, size[0] - margin, size[1] - margin)
        yield _with_foot_panel(paper, size, frame, keyed, entries)
        yield _with_side_panel(paper, size, frame, keyed)


def _pages(paper: str, entries: int, keyed: bool) -> list[Page]:
    """Those that hold the legend's entries. If none does, the legend gets sheets of its own."""
    pages = [
        page
        for page in _all_pages(paper, entries, keyed)
        if page.legend.width >= 0
        and page.room.width >= NARROWEST_ROOM
        and math.prod(legend_capacity(page.legend)) >= entries
    ]
    return pages or _pages(paper, 0, keyed)


def cell_length(part: float) -> float:
    """The room that a part of this length on paper takes, with its dimensions."""
    return max(part, LEAST_CELL) + BEFORE + AFTER


def _cut(length: float, room: float, scale: float) -> tuple[float, int, int]:
    """Along one axis: the true length of a part, which is round if it can be; the parts; and how many fit the room."""
    longest = (room - BEFORE - AFTER) * scale
    count = max(math.ceil(length / longest - 1e-9), 1)
    step = length / count
    if count > 1:
        unit = 10 ** math.floor(math.log10(step) - 1)
        rounded = math.ceil(step / unit) * unit
        step = rounded if rounded <= longest and (count - 0.5) * rounded < length else step
    return step, count, max(int(room // cell_length(step / scale)), 1)


def _on_page(page: Page, size: Array, scale: float) -> Layout:
    across, up = _cut(size[0], page.room.width, scale), _cut(size[1], page.room.height - CAPTION, scale)
    return Layout(page, scale, (across[0], up[0]), (across[1], up[1]), (across[2], up[2]))


def _filling(layout: Layout) -> float:
    """The larger of the shares of the room's width and height that a part takes."""
    room = layout.page.room
    return max(layout.step[0] / room.width, layout.step[1] / room.height) / layout.scale


def _at_scale(paper: str, size: Array, scale: float, entries: int) -> Layout:
    """Whole if it can be, and else on the fewest sheets and in the fewest parts. Wide pages come first."""
    layouts = [_on_page(page, size, scale) for page in _pages(paper, entries, keyed=False)]
    if whole := [layout for layout in layouts if layout.part_count == 1]:
        return min(whole, key=lambda layout: (layout.page.size[0] < layout.page.size[1], _filling(layout)))
    layouts = [_on_page(page, size, scale) for page in _pages(paper, entries, keyed=True)]
    return min(layouts, key=lambda layout: (layout.sheet_count, min(layout.parts), layout.part_count))


def _is_long(size: Array) -> bool:
    return bool(0 < LONG * size.min() <= size.max())


def _at_given_scale(papers: list[str], size: Array, scale: float, entries: int) -> Layout:
    for paper in papers:
        layout = _at_scale(paper, size, scale, entries)
        if layout.part_count == 1 or (_is_long(size) and min(layout.parts) == 1):
            break
    if layout.sheet_count > MOST_SHEETS:
        raise UserError(
            "At 1 to {scale:g} the drawing needs {count} sheets of {paper}, and {most} is the most. Give a smaller "
            "scale or a larger paper.",
            scale=scale,
            count=layout.sheet_count,
            paper=layout.page.paper,
            most=MOST_SHEETS,
        )
    return layout


def _at_best_scale(paper: str, size: Array, scales: Array, entries: int) -> Layout:
    """The largest at which the drawing is whole. A long one grows until it can be read and fills its sheets."""
    rooms = [(page.room.width, page.room.height - CAPTION) for page in _pages(paper, entries, keyed=False)]
    least = (size / (np.array(rooms) - BEFORE - AFTER)).max(1).min() if size.any() else 1
    first = min(np.searchsorted(scales, least * (1 - 1e-10)), len(scales) - 1)
    best = _at_scale(paper, size, scales[first], entries)
    if not _is_long(size) or size.min() / best.scale >= LEAST_STRIP:
        return best
    for scale in scales[:first][::-1]:
        larger = _at_scale(paper, size, scale, entries)
        most = best.sheet_count if size.min() / best.scale >= LEAST_STRIP else MOST_UNASKED_SHEETS
        if min(larger.parts) > 1 or larger.sheet_count > most:
            break
        best = larger
    return best


def lay_out(size: Array, entries: int, paper: str | None, scale: float | None, is_true: bool) -> Layout:
    """For a drawing of this true width and height, with this many `entries` in its legend.

    With a scale and no paper, the first paper from A3 on that holds it is taken. One whose size is not true has no use
    for a round scale, and fills the room.
    """
    papers = [paper.upper()] if paper else list(PAPERS)[1:]
    if scale and is_true:
        return _at_given_scale(papers, size, scale, entries)
    return _at_best_scale(papers[0], size, USUAL_SCALES if is_true else ANY_SCALE, entries)
