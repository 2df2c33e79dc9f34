"""The strokes of a whole picture, block by block."""

from collections.abc import Callable

import numpy as np
from rasterio.windows import Window

from ...algorithms.lines.inks import FIELDS
from ...algorithms.lines.stitching import joined, without_repeats
from ...algorithms.lines.strokes import Stroke, View
from ..georeferencing.grid import BLOCK, blocks
from ..raster.chunks import map_windows
from .canvas import Canvas
from .settings import Settings

_HALO, _OVERHANG = 80, 48
"""How far a block sees past its border, and how far its strokes are trusted there."""
Finder = Callable[[View], list[Stroke]]


def _block_strokes(canvas: Canvas, find: Finder, block: Window) -> list[Stroke]:
    view = canvas.view_around(block, _HALO)
    half = np.array([block.width, block.height]) / 2
    middle = half + block.flatten()[:2]
    strokes = []
    for stroke in find(view):
        outside = (np.abs(stroke.xy - middle) - half).max(1)
        if outside.min() <= 0:
            strokes += [stroke] if outside.max() <= _OVERHANG else stroke.parts(outside <= _OVERHANG)
    return strokes


def _longest_first(stroke: Stroke) -> int:
    return -len(stroke.points)


def in_blocks(canvas: Canvas, find: Finder, kinds: int = 1) -> list[list[Stroke]]:
    """For each kind, its strokes in the canvas's pixels, whole across the blocks' borders."""
    windows = list(blocks(canvas.area, BLOCK))
    each_block = map_windows(
        lambda block: _block_strokes(canvas, find, block), windows, canvas.picture.raster.workspace
    )
    found = [(stroke, block) for block, strokes in enumerate(each_block) for stroke in strokes]
    found.sort(key=lambda pair: _longest_first(pair[0]))
    by_kind = [[pair for pair in found if pair[0].kind == kind] for kind in range(kinds)]
    return [joined(without_repeats([stroke for stroke, _ in own], [block for _, block in own])) for own in by_kind]


def trace(settings: Settings) -> list[list[Stroke]]:
    """The strokes of each kind of line."""

    def find(view: View) -> list[Stroke]:
        kinds = enumerate(settings.kinds)
        return [stroke for number, kind in kinds for stroke in view.trace(kind.ink, kind.demands, number)]

    return in_blocks(settings.canvas, find, len(settings.kinds))


def drawn_once(strokes: list[Stroke], settings: Settings) -> list[Stroke]:
    """Without what two inks have both found, and without the borders that run beside a line."""
    strokes = sorted(strokes, key=_longest_first)
    lines = [stroke for stroke in strokes if settings.kinds[stroke.kind].ink != FIELDS]
    borders = [stroke for stroke in strokes if settings.kinds[stroke.kind].ink == FIELDS]
    lines = without_repeats(lines, [stroke.kind for stroke in lines])
    rest = without_repeats(lines + borders, [0] * len(lines) + [1] * len(borders), reach=7)
    return lines + [stroke for stroke in rest[len(lines) :] if len(stroke.points) >= 12]
