"""The outline of one object: choosing what the network looks at, and bringing its mask to the picture's pixels."""

from typing import NamedTuple

import numpy as np
import shapely
from PIL import Image
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.segmentation.object_edges import by_colour, enclosed, on_edge, zero_rings
from ...algorithms.segmentation.prompting import Prompt, meant_parts
from ..georeferencing.grid import Grid, overlap, spanning
from .views import SMALL_VIEW, View, Viewer

FIRST_SIDE, LEAST_SIDE = 512, 64
"""Pixels across the first view around a click, whose object may have any size; and across the smallest view."""
ROOM = 2.5
"""A view is at least so many times as wide as its object."""
ZOOM = 4
"""A view gives way only to one that is so many times wider or narrower."""
SURE = 0.85
"""The network's confidence from which no closer view is tried."""
_WORKING_SIDE, _MARGIN = 512, 6
"""The most pixels across at which an object's colours are compared, and the cells around it that they come from."""


def _side_for(bounds: Array, least: int) -> int:
    return int(2 ** np.ceil(np.log2(max(ROOM * (bounds[2:] - bounds[:2]).max(), least))))


def _first_side(prompt: Prompt) -> int:
    return _side_for(prompt.bounds, LEAST_SIDE if prompt.box else FIRST_SIDE)


def window_around(bounds: Array, side: int, grid: Grid) -> Window:
    """A view for an object within these bounds. Views lie on a lattice, so that neighbours share one."""
    lengths = np.array([grid.width, grid.height])
    sides = np.where(lengths <= 1.5 * side, lengths, side)
    step = side / (2 if side > SMALL_VIEW else 8)  # Small views are quick, and need not be shared.
    starts = (np.round((bounds[:2] + bounds[2:] - side) / 2 / step) * step).clip(0, lengths - sides)
    return spanning(*starts[::-1], *(starts + sides)[::-1])


def first_window(prompt: Prompt, grid: Grid) -> Window:
    """The view in which an object is first looked for."""
    return window_around(prompt.bounds, _first_side(prompt), grid)


def _bounds(logits: Array, window: Window, margin: int = 0) -> Array:
    """Left, top, right and bottom of a mask that is not empty, in the picture's pixels."""
    columns, rows = (np.flatnonzero((logits > 0).any(axis)) for axis in (0, 1))
    cells = np.array([(columns[0] - margin, rows[0] - margin), (columns[-1] + 1 + margin, rows[-1] + 1 + margin)])
    return np.asarray(cells / len(logits) * (window.width, window.height) + (window.col_off, window.row_off)).ravel()


class _Look(NamedTuple):
    """An object's mask in a view of a `side`. It `is_cut_off` at an edge beyond which the picture goes on."""

    side: int
    view: View
    logits: Array
    confidence: float
    is_cut_off: bool

    @property
    def is_background(self) -> bool:
        """Whether the network has found no object, and has taken the wall around the click instead."""
        return sum(_reached_edges(self.logits)) >= 3 and bool((self.logits > 0).mean() > 0.2)


def _reached_edges(logits: Array) -> list[bool]:
    """Top, bottom, left and right."""
    return [bool((edge > 0).any()) for edge in (logits[:2], logits[-2:], logits[:, :2], logits[:, -2:])]


def _look_in(viewer: Viewer, prompt: Prompt, window: Window, side: int = 0) -> _Look:
    view, grid = viewer.view(window), viewer.picture.raster.grid
    logits, confidence = viewer.mask(view, prompt)
    (top, bottom), (left, right) = window.toranges()
    goes_on = (top > 0, bottom < grid.height, left > 0, right < grid.width)
    is_cut_off = bool(np.logical_and(goes_on, _reached_edges(logits)).any())
    return _Look(side, view, logits, confidence if (logits > 0).any() else 0, is_cut_off)


def _look_around(viewer: Viewer, prompt: Prompt, side: int) -> _Look:
    return _look_in(viewer, prompt, window_around(prompt.bounds, side, viewer.picture.raster.grid), side)


def _found(viewer: Viewer, prompt: Prompt) -> _Look:
    """A click says nothing of its object's size. If the first view leaves doubt, a closer or a wider one is tried."""
    look = _look_around(viewer, prompt, _first_side(prompt))
    if prompt.box:
        return look
    closer = _side_for(prompt.bounds, FIRST_SIDE // ZOOM)
    whole_from_close = None
    if (look.confidence < SURE or look.is_background) and closer * ZOOM <= look.side:
        close_look = _look_around(viewer, prompt, closer)
        whole_from_close = close_look if close_look.confidence and not close_look.is_cut_off else None
    if whole_from_close and whole_from_close.confidence > look.confidence:
        return whole_from_close
    while look.is_cut_off:
        look = _look_around(viewer, prompt, look.side * ZOOM)
    return whole_from_close if whole_from_close and look.is_background else look


def _closed_in(viewer: Viewer, prompt: Prompt, look: _Look) -> _Look:
    """An object that is small in its view is looked at again, with a box so that the network takes all of it."""
    if not look.confidence:
        return look
    corners = np.reshape([prompt.bounds, _bounds(look.logits, look.view.window)], (4, 2))
    boxed = prompt._replace(box=(*corners.min(0).tolist(), *corners.max(0).tolist()))
    closer = _side_for(boxed.bounds, LEAST_SIDE)
    if closer * ZOOM > look.side:
        return look
    close_look = _look_around(viewer, boxed, closer)
    return close_look if close_look.confidence else look


def _resampled(image: Image.Image, box: Array, size: Array) -> Array:
    within = np.minimum(box, image.size).ravel().tolist()
    return np.array(image.resize(tuple(size.tolist()), Image.Resampling.BICUBIC, tuple(within)))


def traced(viewer: Viewer, view: View, logits: Array, prompt: Prompt) -> shapely.Geometry:
    """A mask as an area in the picture's pixels, whose edge is the photograph's."""
    if not (logits > 0).any():
        return shapely.Polygon()
    window = view.window
    left, top, right, bottom = _bounds(logits, window, _MARGIN)
    part = overlap(spanning(top - 4, left - 4, bottom + 5, right + 5), window) or window
    corners = np.transpose(part.toranges())[:, ::-1]
    box, lengths = corners - (window.col_off, window.row_off), corners[1] - corners[0]
    size = np.ceil(lengths / max(view.factor, lengths.max() / _WORKING_SIDE)).astype(int)
    cells, pixel = np.array([window.width, window.height]) / len(logits), lengths / size
    rgba = _resampled(view.image, box / view.factor, size)
    coarse = _resampled(Image.fromarray(logits.astype(np.float32)), box / cells, size)
    cell = float((cells / pixel).max())
    field = meant_parts(by_colour(coarse, rgba[..., :3], cell), prompt.within(*part.flatten()), cell)
    rings = zero_rings(np.where(rgba[..., 3] < 128, -2, field))
    area = enclosed([on_edge(ring * pixel + corners[0], viewer.colours, pixel.max()) for ring in rings])
    return area.intersection(shapely.box(*corners.ravel()))


def _shows(window: Window, prompt: Prompt) -> bool:
    (top, bottom), (left, right) = window.toranges()
    return bool((prompt.bounds[:2] >= (left, top)).all() and (prompt.bounds[2:] <= (right, bottom)).all())


def outline(viewer: Viewer, prompt: Prompt, window: Window | None = None) -> shapely.Geometry:
    """An object's area in the picture's pixels, perhaps empty. A `window` is its view, if it is marked within that."""
    note = viewer.picture.raster.workspace.progress.note
    if window and _shows(window, prompt):
        look = _look_in(viewer, prompt, window)
        if look.is_cut_off:
            note(
                "An outline reaches the edge of the view. If it takes in too much, zoom in or draw a box around the "
                "object. If the object goes on, zoom out."
            )
    else:
        look = _closed_in(viewer, prompt, _found(viewer, prompt))
        if look.is_background and not prompt.box:
            note("An outline reaches across the whole picture. If that is not what you meant, draw a box instead.")
    return traced(viewer, look.view, look.logits, prompt)


def prepare(viewer: Viewer, window: Window) -> None:
    """Look at a view, and outline something in its middle, so that no click has to wait for code to load."""
    (top, bottom), (left, right) = window.toranges()
    x, y, reach = (left + right) / 2, (top + bottom) / 2, min(window.width, window.height) / 20
    prompt = Prompt(box=(x - reach, y - reach, x + reach, y + reach))
    look = _look_in(viewer, prompt, window)
    traced(viewer, look.view, look.logits, prompt)
