"""The strokes of a whole picture, block by block."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial

import numpy as np
from rasterio.windows import Window, union

from ...algorithms.lines.inks import FIELDS
from ...algorithms.lines.stitching import joined, without_repeats
from ...algorithms.lines.strokes import Stroke, View
from ..framework.kept import Kept
from ..georeferencing.grid import BLOCK, blocks, grown, overlap
from ..raster.chunks import map_windows
from .canvas import Canvas
from .settings import Settings

_HALO, _OVERHANG = 80, 48
"""How far a block sees past its border, and how far its strokes are trusted there."""
MOST_KEPT = 8e6
"""Bytes of strokes that are kept for the next run in this process, which the workbench makes after each click."""
Finder = Callable[[Window, Callable[[], View]], list[Stroke]]
"""Gives the strokes of a block. It is also given a way to the block's view, which is not read unless it is needed."""


def weight_of(strokes: list[Stroke]) -> float:
    """About the bytes that they take. An empty list counts for something too, so that few are kept."""
    return 20_000 + sum(stroke.points.nbytes + 200 for stroke in strokes)


_found = Kept[list[Stroke]](MOST_KEPT, weight_of)


def kept_strokes(key: Hashable, find: Callable[[], list[Stroke]]) -> list[Stroke]:
    """Those that were last found under a key, or else found now."""
    return _found.get(key, find)


def wanted_blocks(canvas: Canvas) -> list[Window]:
    """Those of the whole picture's blocks that can give a stroke to its extent."""
    left, top, right, bottom = np.add(canvas.frame.bounds, (-_OVERHANG, -_OVERHANG, _OVERHANG, _OVERHANG))
    return [
        block
        for block in blocks(canvas.area, BLOCK)
        if left - block.width < block.col_off < right and top - block.height < block.row_off < bottom
    ]


def seen_area(canvas: Canvas) -> Window:
    """All that is looked at for the `wanted_blocks`."""
    return overlap(grown(union(*wanted_blocks(canvas)), _HALO), canvas.area)


def _block_strokes(canvas: Canvas, find: Finder, block: Window) -> list[Stroke]:
    half = np.array([block.width, block.height]) / 2
    middle = half + block.flatten()[:2]
    strokes = []
    for stroke in find(block, cache(partial(canvas.view_around, block, _HALO))):
        outside = (np.abs(stroke.xy - middle) - half).max(1)
        if outside.min() <= 0:
            strokes += [stroke] if outside.max() <= _OVERHANG else stroke.parts(outside <= _OVERHANG)
    return strokes


def _longest_first(stroke: Stroke) -> int:
    return -len(stroke.points)


def in_blocks(canvas: Canvas, find: Finder, kinds: int) -> list[list[Stroke]]:
    """For each kind, its strokes in the canvas's pixels, whole across the blocks' borders."""
    windows = wanted_blocks(canvas)
    each_block = map_windows(
        lambda block: _block_strokes(canvas, find, block), windows, canvas.picture.raster.workspace
    )
    found = [(stroke, block) for block, strokes in enumerate(each_block) for stroke in strokes]
    found.sort(key=lambda pair: _longest_first(pair[0]))
    by_kind = [[pair for pair in found if pair[0].kind == kind] for kind in range(kinds)]
    return [joined(without_repeats([stroke for stroke, _ in own], [block for _, block in own])) for own in by_kind]


def trace(settings: Settings) -> list[list[Stroke]]:
    """The strokes of each kind of line."""
    identity = settings.canvas.identity

    def of_kind(block: Window, view: Callable[[], View], number: int) -> list[Stroke]:
        ink, demands = settings.kinds[number].ink, settings.kinds[number].demands
        found = kept_strokes((identity, block, ink, demands), lambda: view().trace(ink, demands))
        return [stroke._replace(kind=number) for stroke in found]

    def find(block: Window, view: Callable[[], View]) -> list[Stroke]:
        return [stroke for number in range(len(settings.kinds)) for stroke in of_kind(block, view, number)]

    return in_blocks(settings.canvas, find, len(settings.kinds))


def _without_width(stroke: Stroke) -> Stroke:
    points = stroke.points.copy()
    points["width"] = np.nan
    return stroke._replace(points=points)


def drawn_once(ranks: Sequence[list[Stroke]], settings: Settings) -> list[Stroke]:
    """Without what two inks have both found, and without the borders that run beside a line.

    The strokes of a later one of the `ranks` give way to those of an earlier.
    """
    ranked = [(stroke, rank) for rank, own in enumerate(ranks) for stroke in sorted(own, key=_longest_first)]
    borders = [_without_width(stroke) for stroke, _ in ranked if settings.kinds[stroke.kind].ink == FIELDS]
    ranked = [(stroke, rank) for stroke, rank in ranked if settings.kinds[stroke.kind].ink != FIELDS]
    sources = [stroke.kind + rank * len(settings.kinds) for stroke, rank in ranked]
    lines = without_repeats([stroke for stroke, _ in ranked], sources)
    rest = without_repeats(lines + borders, [0] * len(lines) + [1] * len(borders), reach=7)
    return lines + [stroke for stroke in rest[len(lines) :] if len(stroke.points) >= 12]
