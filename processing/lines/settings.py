"""What to trace, and how: from a look at a few parts of the picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.lines.calibration import (
    Trial,
    best_trial,
    demands_for,
    least_boldness,
    reduction_for,
    usual_contrast,
)
from ...algorithms.lines.inks import DARK, FIELDS, LIGHT, RAISED, Ink
from ...algorithms.lines.strokes import Stroke
from ...algorithms.lines.tracking import Demands
from ..framework.kept import Kept
from ..framework.messages import later, tr
from ..georeferencing.grid import grown
from ..raster.surveying import survey
from ..vector.legend import Entry, Symbol
from .canvas import Canvas

_PATCH, _MOST_PATCHES = 192, 16
_BOLDEST_GRAIN = 2.0
"""The contrast that a border must reach somewhere."""
_SMALL = 4e6
"""Pixels. A larger picture is searched thoroughly for the width of its lines."""


class Kind(NamedTuple):
    """One kind of line: its class, what it is drawn in, and what it takes to be one."""

    entry: Entry
    ink: Ink
    demands: Demands
    least_boldness: float = 0.0


class Settings(NamedTuple):
    """The canvas to trace on, the kinds of line to find there, and the stretches of line under the samples."""

    canvas: Canvas
    kinds: list[Kind]
    examples: Sequence[Stroke] = ()
    other_reduction: float | None = None
    """At which to trace too, where the samples are much wider or finer than the picture's usual lines."""

    def at_other_size(self) -> "Settings":
        """For that second look."""
        canvas = self.canvas.reduced(self.other_reduction or self.canvas.reduction)
        examples = [example.scaled(self.canvas.reduction / canvas.reduction) for example in self.examples]
        return Settings(canvas, self.kinds, examples)


class Usual(NamedTuple):
    """Of a picture's lines: the reduction that suits them, and their contrast. That is 0 if it has none."""

    reduction: float
    contrast: float


_usual = Kept[Usual](64)
_LOOKS = {
    "dark": (later("dark line"), "#000000", DARK),
    "light": (later("light line"), "#b8860b", LIGHT),
    "raised": (later("raised line"), "#8b5a00", RAISED),
}


def with_borders(settings: Settings, detail: float) -> Settings:
    """With the borders of colour fields as the last kind."""
    code = max(kind.entry.code for kind in settings.kinds) + 1
    entry = Entry(code, tr("border"), "#555555", Symbol(line_weight=0.18))
    demands = demands_for(0, detail, Demands(faintest=1.3, support=15.0, smoothness=100.0))
    borders = Kind(entry, FIELDS, demands, _BOLDEST_GRAIN / detail)
    return settings._replace(kinds=[*settings.kinds, borders])


def _patches(canvas: Canvas, places: list[Window]) -> list[Window]:
    """The middles of squares to try, at some of the picture's `places`. They do not overlap much."""
    area, side = canvas.picture.raster.area, _PATCH * canvas.reduction
    count = int(np.clip(area.width * area.height / 8 / _PATCH**2, 3, _MOST_PATCHES))
    middles = np.array([(place.col_off + place.width / 2, place.row_off + place.height / 2) for place in places])
    middles = middles.clip(None, np.add(area.flatten()[:2], area.flatten()[2:]) - 1)
    # The first is the most central, and each next one the farthest from those before and from the area's edge.
    room = 2 * np.minimum(middles - middles.min(0), middles.max(0) - middles).min(1) + side
    chosen: list[Array] = []
    while len(chosen) < count and room.max() >= 0.75 * side:
        chosen.append(middles[room.argmax()])
        room = np.minimum(room, np.abs(middles - chosen[-1]).max(1))
    return [Window(*(middle // canvas.reduction).astype(int).tolist(), 1, 1) for middle in chosen]


def _surveyed(whole: Canvas, ink: Ink, line_width: float | None) -> Usual:
    raster = whole.picture.raster
    places = survey(raster, 100, 32)[2]

    def trial(reduction: float) -> Trial:
        canvas = whole.reduced(reduction)
        views = [canvas.view_around(grown(middle, _PATCH // 2 - 1), 0) for middle in _patches(canvas, places)]
        found = raster.workspace.each(lambda view: view.trace(ink, Demands()), views)
        strokes = [stroke for some in found for stroke in some]
        return Trial(reduction, strokes, sum(int(view.valid.sum()) for view in views))

    if line_width:
        best: Trial | None = trial(reduction := reduction_for(line_width, stated=True))
    else:
        height, width = raster.area_grid.shape
        best = best_trial(trial, min(height, width), thorough=height * width > _SMALL)
        reduction = reduction_for(best.width * best.reduction) if best else 1
    return Usual(reduction, usual_contrast(best.strokes if best else []))


def usual_lines(canvas: Canvas, ink: Ink, line_width: float | None) -> Usual:
    """Of the whole picture, whatever the extent. The `line_width`, in its pixels, is found if it is not given."""
    return _usual.get((canvas.identity, ink, line_width), lambda: _surveyed(canvas, ink, line_width))


def plain_settings(canvas: Canvas, look: str, line_width: float | None, detail: float) -> Settings:
    """For dark, light or raised lines."""
    name, colour, ink = _LOOKS[look]
    reduction, contrast = usual_lines(canvas, ink, line_width)
    demands, least = demands_for(contrast, detail, Demands()), least_boldness(contrast) / detail
    return Settings(canvas.reduced(reduction), [Kind(Entry(1, tr(name), colour), ink, demands, least)])
