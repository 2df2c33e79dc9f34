"""Registering a cube's bands as they are read."""

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.registration.alignment import translation
from ...algorithms.registration.bands import largest_shift, patch_centres, register
from ..georeferencing.grid import grown
from ..images.cube import Cube, saturation_of
from ..raster.chunks import Read
from ..raster.resampling import warped


def registered(cube: Cube, saturation: float | None) -> tuple[Read, float]:
    """Reads stored values with every band on the middle one; and the furthest, in pixels, that any had to move."""
    raster, workspace = cube.raster, cube.raster.workspace
    if min(raster.grid.shape) < 64:
        workspace.progress.note(
            "The picture is under 64 pixels across, which is too small to register. The bands were left as they are."
        )
        return raster.read, 0.0
    centres, side = patch_centres(raster.grid.shape, cube.count)
    patches, usable = raster.around(centres[:, 1], centres[:, 0], side)
    matrices, lost = register(patches, usable, centres.astype(float), workspace.each)
    if lost:
        workspace.progress.note(
            "These bands show too little to be registered, and moved with their neighbours: {numbers}.",
            numbers=", ".join(str(band + 1) for band in sorted(lost)),
        )
    furthest = max(largest_shift(matrix, *raster.grid.whole.toranges()) for matrix in matrices)
    saturated = saturation_of(raster, saturation)

    def read(window: Window) -> tuple[Array, Array]:
        outer = grown(window, int(furthest) + 5)
        values, valid = raster.read(outer)
        valid &= ~saturated(values)  # Once blended with its neighbours, a saturated pixel could not be told.
        to_outer = translation(-outer.col_off, -outer.row_off)

        def moved(band: Array, matrix: Array) -> tuple[Array, Array]:
            def part(seen: Window) -> tuple[Array, Array]:
                return band[None, *seen.toslices()], valid[seen.toslices()]

            return warped(part, Window(0, 0, outer.width, outer.height), to_outer @ matrix, window)

        bands, known = zip(*map(moved, values, matrices), strict=True)
        return np.concatenate(bands), np.all(known, 0)

    return read, furthest
