"""The outline of one object: choosing what the network looks at, and bringing its mask to the picture's pixels."""

import numpy as np
import shapely
from PIL import Image
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.segmentation.object_edges import by_colour, enclosed, on_edge, zero_rings
from ...algorithms.segmentation.prompting import Prompt, meant_parts
from ..georeferencing.grid import Grid, overlap, spanning
from .views import View, Viewer

FIRST_SIDE, LEAST_SIDE = 512, 64
"""Pixels across the first view around a click, whose object may have any size; and across the smallest view."""
ROOM = 2.5
"""A view is at least so many times as wide as its object."""
ZOOM = 4
"""A view gives way only to one that is so many times wider or narrower."""
_WORKING_SIDE, _MARGIN = 512, 6
"""The most pixels across at which an object's colours are compared, and the cells around it that they come from."""


def _side_for(bounds: Array, least: int) -> int:
    return int(2 ** np.ceil(np.log2(max(ROOM * (bounds[2:] - bounds[:2]).max(), least))))


def window_around(bounds: Array, side: int, grid: Grid) -> Window:
    """A view for an object within these bounds. Views lie on a lattice, so that neighbours share one."""
    lengths = np.array([grid.width, grid.height])
    sides = np.where(lengths <= 1.5 * side, lengths, side)
    starts = (np.round((bounds[:2] + bounds[2:]) / side - 1) * side / 2).clip(0, lengths - sides)
    return spanning(*starts[::-1], *(starts + sides)[::-1])


def first_window(prompt: Prompt, grid: Grid) -> Window:
    """The view in which an object is first looked for."""
    return window_around(prompt.bounds, _side_for(prompt.bounds, LEAST_SIDE if prompt.box else FIRST_SIDE), grid)


def _bounds(logits: Array, window: Window, margin: int = 0) -> Array:
    """Left, top, right and bottom of a mask that is not empty, in the picture's pixels."""
    columns, rows = (np.flatnonzero((logits > 0).any(axis)) for axis in (0, 1))
    cells = np.array([(columns[0] - margin, rows[0] - margin), (columns[-1] + 1 + margin, rows[-1] + 1 + margin)])
    return np.asarray(cells / len(logits) * (window.width, window.height) + (window.col_off, window.row_off)).ravel()


def _is_cut_off(logits: Array, window: Window, grid: Grid) -> bool:
    """Whether a mask reaches an edge of its view beyond which the picture goes on."""
    (top, bottom), (left, right) = window.toranges()
    edges = (logits[:2], logits[-2:], logits[:, :2], logits[:, -2:])
    goes_on = (top > 0, bottom < grid.height, left > 0, right < grid.width)
    return any(is_open and (edge > 0).any() for is_open, edge in zip(goes_on, edges, strict=True))


def _in_own_view(viewer: Viewer, prompt: Prompt) -> tuple[View, Array]:
    """The view widens until it holds the object, and then closes in if that is small."""
    grid = viewer.picture.raster.grid
    side = _side_for(prompt.bounds, LEAST_SIDE if prompt.box else FIRST_SIDE)
    while True:
        view = viewer.view(window_around(prompt.bounds, side, grid))
        logits = viewer.mask(view, prompt)
        if prompt.box or not _is_cut_off(logits, view.window, grid):
            break
        side *= ZOOM
    if (logits > 0).any():
        # Or the closer look might settle on a part of the object.
        found = np.reshape([prompt.bounds, _bounds(logits, view.window)], (4, 2))
        prompt = prompt._replace(box=(*found.min(0).tolist(), *found.max(0).tolist()))
    closer = _side_for(prompt.bounds, LEAST_SIDE)
    if closer * ZOOM > side:
        return view, logits
    close_view = viewer.view(window_around(prompt.bounds, closer, grid))
    close_logits = viewer.mask(close_view, prompt)
    return (close_view, close_logits) if (close_logits > 0).any() else (view, logits)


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
    raster = viewer.picture.raster
    if not window or not _shows(window, prompt):
        return traced(viewer, *_in_own_view(viewer, prompt), prompt)
    view = viewer.view(window)
    logits = viewer.mask(view, prompt)
    if _is_cut_off(logits, window, raster.grid):
        raster.workspace.progress.note("An outline ends at the edge of the view. For all of it, choose a wider view.")
    return traced(viewer, view, logits, prompt)
