"""Learning reflectance from a chart, choosing a method by held-out error, and applying it."""

from functools import partial
from typing import Any

import numpy as np
from rasterio.windows import Window

from ...algorithms.colour.colorimetry import lab_of, missing_ranges, xyz_weights
from ...algorithms.colour.difference import delta_e
from ...algorithms.kernel import Array
from ...algorithms.spectral.reflectance import fit_reconstruction, held_out, rmse
from ..framework.job import Job
from ..framework.messages import UserError
from ..images.cube import Cube
from ..raster.blocks import write_blocks
from ..raster.geotiff import new_floats
from ..tables.writing import write_table
from .calibration import unsaturated
from .chart import Chart, read_chart

FOLDS = 8


def _validated(job: Job, chart: Chart, methods: tuple[str, ...]) -> list[dict[str, Any]]:
    """Settings too are chosen without the patches that are held out."""
    weights, rows = None if missing_ranges(chart.wavelengths) else xyz_weights(chart.wavelengths), []
    for done, method in enumerate(methods, 1):
        found = held_out(partial(fit_reconstruction, method=method), chart.seen, chart.spectra, FOLDS)
        colour = (
            None
            if weights is None
            else float(delta_e(lab_of(weights, chart.spectra.T), lab_of(weights, found.T)).mean())
        )
        rows.append({"method": method, "rmse": rmse(found, chart.spectra), "delta_e": colour})
        job.advance(done / len(methods))
    return rows


def reconstruct(job: Job, cube: Cube, methods: tuple[str, ...]) -> dict[str, Any]:
    """Write the job's `output` with the best of `methods`."""
    if cube.count < 3:
        raise UserError("{path} has fewer than three bands. Run 'Stack bands' first.", path=job.input)
    job.stage("Validating", 0.5)
    read = unsaturated(job, cube)
    seen, wavelengths, spectra = read_chart(job, read, cube.raster.grid)
    step = max(round(10 / float(np.median(np.diff(wavelengths)))), 1)
    chart = Chart(seen, wavelengths[::step], spectra[:, ::step])
    rows = _validated(job, chart, methods)
    best = min(rows, key=lambda row: row["rmse"])
    predict = fit_reconstruction(chart.seen, chart.spectra, best["method"])

    def estimate(window: Window) -> tuple[Array, Array]:
        values, valid = read(window)
        parts = np.array_split(values.reshape(cube.count, -1).T, valid.size // 4096 + 1)
        found = np.concatenate([predict(part) for part in parts], dtype=np.float32)
        return found.T.reshape(-1, *valid.shape), valid

    job.stage("Reconstructing", 1)
    with new_floats(job, job.output, cube.raster.area_grid, chart.wavelengths) as write:
        write_blocks(job, cube.raster, estimate, write, min(cube.side, 256))
    if job.validation:
        write_table(job.validation, list(best), [list(row.values()) for row in rows])
    return {"method_used": best["method"], "rmse": best["rmse"], "delta_e": best["delta_e"], "methods": rows}
