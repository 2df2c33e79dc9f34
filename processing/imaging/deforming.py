"""Measuring the optical flow between two rasters block by block, and reading one as it then lies on the other."""

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.registration.deformation import Deformation, middles, sampled
from ...algorithms.registration.homography import transformed
from ...algorithms.registration.optical_flow import CELL, optical_flow
from ...algorithms.registration.planes import blurred, gaps_filled
from ..framework.workspace import Workspace
from ..georeferencing.grid import blocks, grown, overlap, spanning, within
from ..raster.chunks import Read, map_windows
from ..raster.resampling import sharply_warped

FLOW_BLOCK, FLOW_HALO = 768, 32


def in_pieces(read: Read, side: int) -> Read:
    """Reads a few planes that are made from a cube, holding no more of the cube than a square of this side."""

    def joined(window: Window) -> tuple[Array, Array]:
        if window.width * window.height <= 4 * side**2:
            return read(window)
        rows = max(side**2 // window.width, 1)
        (top, bottom), (left, right) = window.toranges()
        strips = [read(spanning(row, left, min(row + rows, bottom), right)) for row in range(top, bottom, rows)]
        return np.concatenate([values for values, _ in strips], 1), np.concatenate([valid for _, valid in strips])

    return joined


def _magnification(matrix: Array, source: Window) -> float:
    """At the middle of the `source`."""
    middle = transformed(np.linalg.inv(matrix), np.array([[source.width / 2, source.height / 2]]))
    steps = transformed(matrix, middle + np.array([(0, 0), (1, 0), (0, 1)]))
    return float(np.sqrt(abs(np.linalg.det(steps[1:] - steps[0]))))


def places_in(deformation: Deformation, window: Window) -> Array:
    """Where the pixels of a window land: (2, rows, columns)."""
    return deformation.places(middles(window.col_off, window.width), middles(window.row_off, window.height))


def laid(read: Read, source: Window, deformation: Deformation) -> Read:
    """Reads, on the first raster's grid, the floats that `read` gives within the `source` of the second."""
    if deformation.is_plane and np.allclose(deformation.matrix, np.eye(3), rtol=0, atol=1e-6):
        return read
    factor = _magnification(deformation.matrix, source)
    sigma = 0.4 * np.sqrt(factor**2 - 1) if factor > 1.3 else 0  # Finer detail than the first raster's would alias.
    if deformation.is_plane and not sigma:
        return lambda window: sharply_warped(read, source, deformation.matrix, window)

    def resampled(window: Window) -> tuple[Array, Array]:
        places = places_in(deformation, window)
        low, high = places.min((1, 2)).clip(-1e9, 1e9), places.max((1, 2)).clip(-1e9, 1e9)
        seen = overlap(grown(spanning(*low[::-1], *high[::-1]), 3 + int(4 * sigma)), source) or Window(-9, -9, 2, 2)
        values, valid = read(seen)
        places -= np.array([seen.col_off, seen.row_off])[:, None, None]
        return sampled(blurred(gaps_filled(values, valid) if sigma else values, sigma), valid, places)

    return resampled


def with_flow(
    first: Read, second: Read, source: Window, start: Deformation, area: Window, workspace: Workspace
) -> Deformation:
    """`start`, refined over an `area` of the first raster. Both give L*, the second within its `source`."""
    moved = laid(second, source, start)
    # Shifts that were found on a reduced picture are right to about one of its pixels.
    levels = 4 if start.is_plane else int(np.clip(np.ceil(np.log2(start.spacing / CELL)) + 1, 2, 4))
    parts = list(blocks(within(area, area), FLOW_BLOCK))

    def measured(part: Window) -> Array:
        window = Window(area.col_off + part.col_off, area.row_off + part.row_off, part.width, part.height)
        seen = overlap(grown(window, FLOW_HALO), area)
        (ours, valid), (theirs, known) = first(seen), moved(seen)
        left = optical_flow((ours[0], valid), (theirs[0], known), levels)
        core = within(window, seen)
        rows, columns = -(-part.height // CELL), -(-part.width // CELL)
        before = start.shifts_at(middles(window.col_off, columns, CELL), middles(window.row_off, rows, CELL))
        return np.asarray(before + left[:, core.row_off // CELL :, core.col_off // CELL :][:, :rows, :columns])

    shifts = np.empty((2, -(-area.height // CELL), -(-area.width // CELL)), np.float32)
    for part, found in zip(parts, map_windows(measured, parts, workspace), strict=True):
        shifts[:, part.row_off // CELL :, part.col_off // CELL :][:, : found.shape[1], : found.shape[2]] = found
    return Deformation(start.matrix, shifts, float(CELL), (area.col_off, area.row_off))


def largest_move(stated: Array, found: Deformation, area: Window) -> float:
    """In pixels of the first raster: how far from its `stated` place the second was moved, at most."""
    ys, xs = (np.linspace(start, end, 33) for start, end in area.toranges())
    moves = found._replace(matrix=np.linalg.inv(stated) @ found.matrix).places(xs, ys) - np.meshgrid(xs, ys)
    return float(np.hypot(*moves).max())
