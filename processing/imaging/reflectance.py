"""Judging the methods that learn reflectance from a chart, and applying one to a camera's image."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.spectral.chart import Chart
from ...algorithms.spectral.reflectance import Predict, validation_errors
from ..framework.output import Output
from ..framework.progress import Progress
from ..images.cube import Cube
from ..raster.blocks import write_blocks
from ..raster.chunks import Read
from ..raster.geotiff import new_floats


def validated(chart: Chart, methods: Sequence[str], progress: Progress) -> list[dict[str, Any]]:
    """A row of cross-validated errors for each method."""
    rows = []
    for done, method in enumerate(methods, 1):
        rmse, delta_e = validation_errors(chart, method)
        rows.append({"method": method, "rmse": rmse, "delta_e": delta_e})
        progress.advance(done / len(methods))
    return rows


def write_spectra(output: Output, cube: Cube, read: Read, predict: Predict, wavelengths: Array) -> None:
    """Write what is predicted from each pixel that `read` gives."""

    def estimate(window: Window) -> tuple[Array, Array]:
        values, valid = read(window)
        parts = np.array_split(values.reshape(cube.count, -1).T, valid.size // 4096 + 1)
        found = np.concatenate([predict(part) for part in parts], dtype=np.float32)
        return found.T.reshape(-1, *valid.shape), valid

    with new_floats(output, cube.raster.area_grid, wavelengths) as write:
        write_blocks(cube.raster, estimate, write)
