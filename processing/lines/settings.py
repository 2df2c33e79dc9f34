"""What to trace, and how: from a look at a few parts of the picture."""

from typing import NamedTuple

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.lines.calibration import Trial, best_trial, demands_for, reduction_for, usual_contrast
from ...algorithms.lines.inks import DARK, FIELDS, LIGHT, RAISED, Ink
from ...algorithms.lines.tracking import Demands
from ..framework.messages import later, tr
from ..georeferencing.grid import grown
from ..images.picture import Picture
from ..raster.surveying import survey
from ..vector.legend import Entry, Symbol
from .canvas import Canvas

_PATCH, _MOST_PATCHES = 192, 16
_SMALL = 4e6
"""Pixels. A larger picture is searched thoroughly for the width of its lines."""


class Kind(NamedTuple):
    """One kind of line: its class, what it is drawn in, and what it takes to be one."""

    entry: Entry
    ink: Ink
    demands: Demands


class Settings(NamedTuple):
    """The canvas to trace on, and the kinds of line to find there."""

    canvas: Canvas
    kinds: list[Kind]


_LOOKS = {
    "dark": (later("dark line"), "#000000", DARK),
    "light": (later("light line"), "#b8860b", LIGHT),
    "raised": (later("raised line"), "#8b5a00", RAISED),
}


def plain_kind(look: str) -> Kind:
    """Dark, light or raised lines."""
    name, colour, ink = _LOOKS[look]
    return Kind(Entry(1, tr(name), colour), ink, Demands())


def with_borders(settings: Settings, detail: float) -> Settings:
    """With the borders of colour fields as the last kind."""
    code = max(kind.entry.code for kind in settings.kinds) + 1
    entry = Entry(code, tr("border"), "#555555", Symbol(line_weight=0.18))
    borders = Kind(entry, FIELDS, demands_for(0, detail, Demands(faintest=1.3, support=15.0, smoothness=100.0)))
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


def surveyed(picture: Picture, kind: Kind, line_width: float | None, detail: float) -> Settings:
    """For one kind of line. The `line_width`, in the picture's pixels, is found if it is not given."""
    raster = picture.raster
    places = survey(raster, 100, 32)[2]

    def trial(reduction: float) -> Trial:
        canvas = Canvas(picture, reduction)
        views = [canvas.view_around(grown(middle, _PATCH // 2 - 1), 0) for middle in _patches(canvas, places)]
        found = raster.workspace.each(lambda view: view.trace(kind.ink, kind.demands), views)
        strokes = [stroke for some in found for stroke in some]
        return Trial(reduction, strokes, sum(int(view.valid.sum()) for view in views))

    if line_width:
        best: Trial | None = trial(reduction := reduction_for(line_width, stated=True))
    else:
        height, width = raster.area_grid.shape
        best = best_trial(trial, min(height, width), thorough=height * width > _SMALL)
        reduction = reduction_for(best.width * best.reduction) if best else 1
    demands = demands_for(usual_contrast(best.strokes if best else []), detail, kind.demands)
    return Settings(Canvas(picture, reduction), [kind._replace(demands=demands)])
