"""Registering a cube's bands as they are read."""

import numpy as np
from rasterio import Affine
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.registration.bands import register
from ...algorithms.registration.homography import transformed
from ..framework.job import Job
from ..georeferencing.grid import grown
from ..images.cube import Cube, saturation_of
from ..raster.raster import Read
from ..raster.resampling import matrix_of, warped


def registered(job: Job, cube: Cube) -> tuple[Read, float]:
    """Reads stored values with every band on the middle one; and the furthest, in pixels, that any had to move."""
    raster, (height, width) = cube.raster, cube.raster.grid.shape
    if min(height, width) < 64:
        job.note(
            "The picture is under 64 pixels across, which is too small to register. The bands were left as they are."
        )
        return raster.read, 0.0
    side = min(max(min(height, width) // 3, 64), 256 if cube.count <= 64 else 96)
    rows, columns = (
        np.unique(np.linspace(side // 2, size - side + side // 2, 4).astype(int)) for size in (height, width)
    )
    centres = np.array([(x, y) for y in rows for x in columns])
    matrices, lost = register(*raster.around(job, centres[:, 1], centres[:, 0], side), centres.astype(float), job.each)
    if lost:
        job.note(
            "These bands show too little to be registered, and moved with their neighbours: {numbers}.",
            numbers=", ".join(str(band + 1) for band in sorted(lost)),
        )
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)], float)
    furthest = max(float(np.hypot(*(transformed(matrix, corners) - corners).T).max()) for matrix in matrices)
    saturated = saturation_of(job, raster)

    def read(window: Window) -> tuple[Array, Array]:
        outer = grown(window, int(furthest) + 5)
        values, valid = raster.read(outer)
        valid &= ~saturated(values)  # Once blended with its neighbours, a saturated pixel could not be told.
        local, inner = (
            Window(0, 0, outer.width, outer.height),
            matrix_of(Affine.translation(-outer.col_off, -outer.row_off)),
        )

        def moved(band: int) -> tuple[Array, Array]:
            return warped(
                lambda seen: (values[None, band, *seen.toslices()], valid[seen.toslices()]),
                local,
                inner @ matrices[band],
                window,
            )

        bands = list(map(moved, range(cube.count)))
        return np.concatenate([band[0] for band in bands]), np.all([band[1] for band in bands], 0)

    return read, furthest
