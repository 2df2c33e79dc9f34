"""From raw counts to reflectance."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import blocks
from ..images.cube import Cube, as_cube, saturation_of
from ..images.opening import open_raster
from ..raster.purpose import Purpose
from ..raster.raster import Read
from ..spectra.tables import read_spectra
from ..vector.image_field import read_parts
from .chart import typical

Frame = Callable[[Window], Array]
"""A reference's values for a window of the scene, broadcast as needed, and NaN where there are none."""


def unsaturated(job: Job, cube: Cube) -> Read:
    """Reads a cube with its saturated pixels not valid."""
    saturated = saturation_of(job, cube.raster)

    def read(window: Window) -> tuple[Array, Array]:
        values, valid = cube.raster.read(window)
        return cube.scaled(values, valid & ~saturated(values))

    return read


def _column_means(job: Job, frame: Cube, read: Read) -> Array:
    grid = frame.raster.grid
    sums, counts, windows = (
        np.zeros((frame.count, grid.width)),
        np.zeros(grid.width),
        list(blocks(grid.whole, frame.side)),
    )
    for window, (values, valid) in zip(windows, job.each(read, windows), strict=True):
        sums[:, window.toslices()[1]] += (values * valid).sum(1, float)
        counts[window.toslices()[1]] += valid.sum(0)
    return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0).astype(np.float32)[:, None]


def _frame(job: Job, cube: Cube, parameter: str) -> Frame:
    """A frame of the scene's size serves pixel by pixel, lines of its width by column, and anything else as a mean."""
    raster = open_raster(job, parameter, Purpose[parameter.upper()])
    frame, name = as_cube(job, raster, overrule=False), job.values[parameter]
    if len(raster.header.good) == len(cube.raster.header.good) and (frame.wavelengths is None or job.wavelengths):
        frame = Cube(replace(raster, bands=cube.raster.bands))
    elif frame.wavelengths is not None and cube.wavelengths is not None:
        nearest = np.abs(cube.wavelengths[:, None] - frame.wavelengths).argmin(1)
        frame = Cube(replace(frame.raster, bands=tuple(np.array(frame.raster.bands)[nearest].tolist())))
    differs = (
        not job.wavelengths
        and frame.wavelengths is not None
        and cube.wavelengths is not None
        and np.abs(frame.wavelengths - cube.wavelengths).max() > 1
    )
    if frame.count != cube.count or differs:
        raise UserError(
            "{path} has other bands than the input. Both must come from the same camera and settings.", path=name
        )
    read, grid = unsaturated(job, frame), cube.raster.grid
    if raster.grid.shape == grid.shape:
        return lambda window: np.where((part := read(window))[1], part[0], np.float32(np.nan))
    columns = _column_means(job, frame, read)
    if np.isnan(columns).all():
        raise UserError("{path} is saturated or no-data throughout. Take it again with less exposure.", path=name)
    if raster.grid.width == grid.width:
        return lambda window: columns[:, :, window.toslices()[1]]
    job.note("{path} is not as wide as the input, so only its mean is used, and uneven light stays.", path=name)
    return lambda _: np.nanmean(columns, 2, keepdims=True)


def _white(job: Job, cube: Cube, read: Read, dark: Frame) -> Frame:
    """The white reference, less the dark."""
    if bool(job.white) == bool(job.panel):
        raise UserError("Give one white reference: a white frame, or a layer that marks a white panel in the scene.")
    if job.white:
        white = _frame(job, cube, "white")
        return lambda window: white(window) - dark(window)

    def lit(window: Window) -> tuple[Array, Array]:
        values, valid = read(window)
        return (values := values - dark(window)), valid & np.isfinite(values).all(0)

    panel = typical(lit, cube.raster.grid, read_parts(job.panel, cube.raster.grid, job.input, job.note), cube.side)
    if panel is None:
        raise UserError("The panel is saturated or no-data throughout. Take the picture again with less exposure.")
    return lambda _: panel.astype(np.float32)[:, None, None]


def _white_reflectance(job: Job, cube: Cube) -> Array:
    if not job.white_spectrum:
        return np.full(cube.count, job.white_reflectance, np.float32)
    wavelengths, values = read_spectra(job.white_spectrum)[1:3]
    if (
        cube.wavelengths is None
        or cube.wavelengths[0] < wavelengths[0] - 20
        or cube.wavelengths[-1] > wavelengths[-1] + 20
    ):
        raise UserError(
            "The input's wavelengths are unknown, or reach beyond those of {path}.", path=job.white_spectrum
        )
    return np.interp(cube.wavelengths, wavelengths, values.mean(0)).astype(np.float32)


def calibrator(job: Job, cube: Cube) -> Callable[[Window], tuple[Array, Array, int]]:
    """Gives a window's reflectance, its validity, and the count of pixels lost to saturation or a dead white."""
    read, known = unsaturated(job, cube), _white_reflectance(job, cube)[:, None, None]
    dark = _frame(job, cube, "dark") if job.dark else lambda _: np.zeros((1, 1, 1), np.float32)
    white = _white(job, cube, read, dark)

    def calibrate(window: Window) -> tuple[Array, Array, int]:
        (values, valid), span, wanted = read(window), white(window), cube.raster.wanted(window)
        kept = valid & wanted & (span > 0).all(0)
        present = wanted if valid.all() else cube.raster.read_wanted(window)[1]
        return (
            (values - dark(window)) * known / np.where(span > 0, span, 1),
            kept,
            int(np.count_nonzero(present & ~kept)),
        )

    return calibrate
