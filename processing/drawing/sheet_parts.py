"""The parts of a drawing on their sheets: views, dimensions, match lines and the key."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import tr
from ..report.numbers import area_text
from .marks import CHAIN, MEDIUM, Box, Mark, Patch, Rule, Text, View, fitted, outline
from .pagination import AFTER, BEFORE, CAPTION, Layout, cell_length

BLEED = 2.5
"""A view reaches this far beyond the drawing, so that pens and markers on its border are whole."""
DIMENSION_OFFSET, LETTERING = 9, 2.8


class Part(NamedTuple):
    """Its number from 0 in reading order, its true bounds within the drawing, and its place on the paper."""

    number: int
    window: Box
    box: Box


def _dimension(start: tuple[float, float], end: tuple[float, float], text: str) -> list[Mark]:
    """Under a level side or to the left of an upright one, with the oblique ticks of a building drawing."""
    upwards = start[0] == end[0]
    outwards = np.array((-1, 0) if upwards else (0, -1))
    sides = np.array([start, end])
    ends = sides + DIMENSION_OFFSET * outwards
    x, y = ends.mean(0) + np.array((-1, 0) if upwards else (0, 1))
    return [
        Rule(ends.tolist()),
        *(Rule([side + 4 * outwards, tip + 1.5 * outwards]) for side, tip in zip(sides, ends, strict=True)),
        *(Rule([tip - 0.9, tip + 0.9], MEDIUM) for tip in ends),
        Text(x, y, text, LETTERING, "centre", upwards),
    ]


@dataclass(frozen=True)
class Parts:
    """A drawing of a true `size` in millimetres, as a layout cuts it. Dimensions are stated in `per_unit` of those."""

    layout: Layout
    size: Array
    per_unit: float

    @property
    def _per_sheet(self) -> int:
        return math.prod(self.layout.on_sheet)

    def _length_text(self, length: float) -> str:
        length /= self.per_unit
        return f"{length:.0f}" if length >= 100 else area_text(float(f"{length:.3g}"))

    def _window(self, number: int) -> Box:
        row, column = divmod(number, self.layout.parts[0])
        (across, up), (width, height) = self.layout.step, self.size
        return Box(
            column * across, max(height - (row + 1) * up, 0), min((column + 1) * across, width), height - row * up
        )

    def on_sheet(self, sheet: int) -> list[Part]:
        """In rows, which with the caption under them are in the middle of the room."""
        layout = self.layout
        numbers = range(layout.part_count)[sheet * self._per_sheet : (sheet + 1) * self._per_sheet]
        columns = min(layout.on_sheet[0], len(numbers))
        counts = np.array([columns, math.ceil(len(numbers) / columns)])
        room = layout.page.room._replace(bottom=layout.page.room.bottom + CAPTION)
        steps = np.array(layout.step) / layout.scale
        tight = np.array(list(map(cell_length, steps)))
        slack = (tight - steps - BEFORE - AFTER) / 2
        spacing = np.clip(((room.width, room.height) - counts * tight) / (counts + 1), 0, 15)
        width, height = counts * (tight + spacing) - spacing
        west = room.centre[0] - width / 2 + BEFORE + slack[0]
        north = room.centre[1] + height / 2 - AFTER - slack[1]
        parts = []
        for i, number in enumerate(numbers):
            window = self._window(number)
            left, top = (west, north) + (tight + spacing) * (i % columns, -(i // columns))
            box = Box(left, top - window.height / layout.scale, left + window.width / layout.scale, top)
            parts.append(Part(number, window, box))
        return parts

    def _neighbours(self, part: Part) -> list[int | None]:
        """The parts to the left, below, to the right and above."""
        columns, rows = self.layout.parts
        row, column = divmod(part.number, columns)
        sides = ((column > 0, -1), (row < rows - 1, columns), (column < columns - 1, 1), (row > 0, -columns))
        return [part.number + offset if is_inner else None for is_inner, offset in sides]

    def view(self, part: Part) -> View:
        """It ends exactly at the match lines."""
        bleeds = [BLEED * (neighbour is None) for neighbour in self._neighbours(part)]
        origin = np.array(part.box[:2]) - np.array(part.window[:2]) / self.layout.scale
        return View(Box(*(np.array(part.box) + np.multiply(bleeds, (-1, -1, 1, 1))).tolist()), (origin[0], origin[1]))

    def _joins(self, part: Part, other: int) -> str:
        if other // self._per_sheet == part.number // self._per_sheet:
            return tr("Joins part {part}", part=other + 1)
        return tr("Joins part {part}, sheet {sheet}", part=other + 1, sheet=other // self._per_sheet + 1)

    def _match_lines(self, part: Part) -> list[Mark]:
        left, bottom, right, top = part.box
        x, y = part.box.centre
        sides = (
            ([(left, bottom - 3), (left, top + 3)], Text(left - 1.5, y, "", upwards=True)),
            ([(left - 3, bottom), (right + 3, bottom)], Text(x, bottom - 3.5, "")),
            ([(right, bottom - 3), (right, top + 3)], Text(right + 3.5, y, "", upwards=True)),
            ([(left - 3, top), (right + 3, top)], Text(x, top + 1.5, "")),
        )
        marks: list[Mark] = []
        for (points, label), other in zip(sides, self._neighbours(part), strict=True):
            if other is not None:
                label = label._replace(text=self._joins(part, other), size=2.5, anchor="centre")
                marks += [Rule(points, MEDIUM, dashes=CHAIN), label]
        return marks

    def annotations(self, part: Part) -> list[Mark]:
        """Its dimensions; and if there are other parts, its number and its match lines."""
        corner, right, _, upper = part.box.corners
        marks = self._match_lines(part)
        for end, length in ((right, part.window.width), (upper, part.window.height)):
            if end != corner:
                marks += _dimension(corner, end, self._length_text(length))
        if self.layout.part_count > 1:
            rise = 2 if self._neighbours(part)[3] is None else 4.8  # Over the words of a match line.
            marks.append(Text(part.box.left + 1.5, part.box.top + rise, tr("Part {part}", part=part.number + 1)))
        return marks

    def key(self, shown: list[Part]) -> list[Mark]:
        """The whole in small, with its overall size, and the parts that are `shown` shaded."""
        if self.layout.part_count == 1:
            return []
        inner = self.layout.page.key.inset(4, 1)
        width, height = map(self._length_text, self.size)
        heading = tr("Key: {width} × {height} overall", width=width, height=height)
        marks: list[Mark] = [*fitted(heading, inner._replace(bottom=inner.top - 9), 3.5)]
        room = np.array([inner.width, inner.height - 12])
        # A beam to scale would be too thin for its numbers.
        across, up = np.maximum(self.size * (room / self.size).min(), 7) / self.size
        shaded = {part.number for part in shown}
        for number in range(self.layout.part_count):
            corners = np.reshape(self._window(number), (2, 2)) * (across, up)
            corners += inner.left, inner.top - 10 - self.size[1] * up
            cell = Box(*corners.ravel().tolist())
            if number in shaded:
                marks.append(Patch(cell, "#cccccc"))
            size = min(2.5, 0.8 * cell.height, 0.4 * cell.width)
            marks += [outline(cell), Text(cell.centre[0], cell.centre[1] - size / 3, str(number + 1), size, "centre")]
        return marks
