"""Cutting strokes where they meet an area, and a reader's changes to a drawing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ..kernel import Array
from .examples import UNWANTED
from .strokes import Stroke, runs

_SLIVER = 1.0
"""Pixels. A shorter piece is left out."""
_ON = 4.0
"""Pixels, within which a point lies on a stroke, and within which two thin lines are the same one."""


class Edit(NamedTuple):
    """A point, line or polygon, and the kind that it gives, which may be `UNWANTED`. A line `adds` its own strokes."""

    shape: shapely.Geometry
    kind: int
    adds: Sequence[Stroke] = ()

    @property
    def leeway(self) -> float:
        """How far from it a stroke counts as lying on it."""
        widths = np.concatenate([[], *(stroke.points["width"] for stroke in self.adds)])
        widths = widths[np.isfinite(widths)]
        return max(_ON, 0.75 * float(np.median(widths))) if len(widths) else _ON

    @property
    def area(self) -> shapely.Geometry:
        """In which it acts. That of a line stops at its ends."""
        if isinstance(self.shape, shapely.Polygon):
            return self.shape
        return self.shape.buffer(self.leeway, cap_style="round" if isinstance(self.shape, shapely.Point) else "flat")


def _length(stroke: Stroke) -> float:
    return float(np.hypot(*np.diff(stroke.xy, axis=0).T).sum())


def _cut(stroke: Stroke, area: shapely.Geometry) -> tuple[Stroke, Array]:
    """With a point wherever it crosses an area's outline; and which of its sides are then inside."""
    xy, outline = stroke.xy, area.boundary
    shapely.prepare([area, outline])
    sides = np.asarray(shapely.linestrings(np.stack([xy[:-1], xy[1:]], 1)))
    crossing = np.flatnonzero(shapely.intersects(outline, sides))
    places, index = shapely.get_coordinates(shapely.intersection(sides[crossing], outline), return_index=True)
    before = crossing[index]
    added = stroke.points[before]
    added["xy"] = places
    order = np.lexsort((np.r_[np.zeros(len(xy)), np.hypot(*(places - xy[before]).T)], np.r_[: len(xy), before]))
    whole = stroke._replace(points=np.concatenate([stroke.points, added])[order])
    return whole, np.asarray(shapely.intersects_xy(area, *(whole.xy[:-1] + whole.xy[1:]).T / 2))


def _pieces(stroke: Stroke, sides: Array, shortest: float = _SLIVER) -> list[Stroke]:
    """The stretches of the chosen `sides`."""
    pieces = (stroke._replace(points=stroke.points[run.start : run.stop + 1]) for run in runs(sides))
    return [piece for piece in pieces if _length(piece) >= shortest]


def clipped(strokes: Sequence[Stroke], area: shapely.Geometry) -> list[Stroke]:
    """Their parts inside an area."""
    shapely.prepare(area)
    kept = []
    for stroke in strokes:
        line = shapely.linestrings(stroke.xy)
        if area.covers(line):
            kept.append(stroke)
        elif area.intersects(line):
            kept += _pieces(*_cut(stroke, area))
    return kept


def _runs_along(xy: Array, edit: Edit) -> bool:
    """Whether a stretch that is near the line of an edit follows it, and does not merely cross it or branch off."""
    ends = shapely.line_locate_point(edit.shape, shapely.points(xy[[0, -1]]))
    is_long = np.hypot(*np.diff(xy, axis=0).T).sum() > 6 * edit.leeway
    return bool(is_long or np.ptp(ends) > max(0.9 * np.hypot(*xy[-1] - xy[0]), _SLIVER))


def _changed(stroke: Stroke, edit: Edit, area: shapely.Geometry) -> list[Stroke]:
    is_line = isinstance(edit.shape, shapely.LineString)
    if (edit.kind == stroke.kind and not is_line) or not area.intersects(shapely.linestrings(stroke.xy)):
        return [stroke]
    if isinstance(edit.shape, shapely.Point):
        return [stroke._replace(kind=edit.kind)]
    whole, inside = _cut(stroke, area)
    if not is_line:
        return _pieces(whole, ~inside) + _pieces(whole._replace(kind=edit.kind), inside)
    for run in runs(inside):
        inside[run] = _runs_along(whole.xy[run.start : run.stop + 1], edit)
    return _pieces(whole, ~inside, 2 * edit.leeway) if inside.any() else [stroke]


def edited(strokes: Sequence[Stroke], edits: Sequence[Edit]) -> Iterator[Stroke]:
    """After the edits, each of which also acts on what the earlier ones add.

    A polygon gives its kind to what lies in it, and a point to the stroke under it. A line replaces what runs along it.
    """
    areas = [edit.area for edit in edits]
    tree = shapely.STRtree(areas)
    added = [(stroke, turn) for turn, edit in enumerate(edits) for stroke in edit.adds]
    for stroke, turn in [*((stroke, -1) for stroke in strokes), *added]:
        pieces = [stroke]
        for later in np.sort(tree.query(shapely.linestrings(stroke.xy), "intersects")):
            if later > turn:
                changed = (new for piece in pieces for new in _changed(piece, edits[later], areas[later]))
                pieces = [piece for piece in changed if piece.kind != UNWANTED]
        yield from pieces
