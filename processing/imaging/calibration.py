"""From raw counts to reflectance, by white and dark references."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.spectral.flat_field import flat_field
from ..framework.messages import UserError
from ..framework.output import Output
from ..georeferencing.grid import blocks
from ..images.cube import Cube, as_cube, unsaturated
from ..images.opening import open_source
from ..raster.chunks import Chunk, Read
from ..raster.geotiff import new_floats
from ..raster.purpose import Purpose
from ..spectra.tables import read_spectra
from .chart import mean_under_layer
from .references import exposure_ratio, in_units_of

Frame = Callable[[Window], Array]
"""A reference's values for a window of the scene, broadcast as needed, and NaN where there are none."""


def _column_means(frame: Cube, read: Read) -> Array:
    grid = frame.raster.grid
    sums, counts = np.zeros((frame.count, grid.width)), np.zeros(grid.width)
    windows = list(blocks(grid.whole, frame.side))
    for window, (values, valid) in zip(windows, frame.raster.workspace.each(read, windows), strict=True):
        columns = window.toslices()[1]
        sums[:, columns] += (values * valid).sum(1, float)
        counts[columns] += valid.sum(0)
    return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0).astype(np.float32)[:, None]


@dataclass(frozen=True)
class Capture:
    """A cube of counts, with the `saturation` and the typed `wavelengths` that hold for its references too."""

    cube: Cube
    saturation: float | None
    wavelengths: str | None

    @cached_property
    def read(self) -> Read:
        """Its counts, with the saturated pixels not valid."""
        return unsaturated(self.cube, self.saturation)

    def _reference(self, name: str, purpose: Purpose) -> Cube:
        """In the scene's bands and units."""
        scene = self.cube
        raster = open_source(name, scene.raster.workspace, purpose, wavelengths=self.wavelengths)
        frame = as_cube(raster, keeps_zeros=True)
        if len(raster.header.good) == len(scene.raster.header.good) and (frame.wavelengths is None or self.wavelengths):
            frame = Cube(replace(raster, bands=scene.raster.bands))
        elif frame.wavelengths is not None and scene.wavelengths is not None:
            nearest = np.abs(scene.wavelengths[:, None] - frame.wavelengths).argmin(1)
            frame = Cube(replace(frame.raster, bands=tuple(np.array(frame.raster.bands)[nearest].tolist())))
        differs = (
            not self.wavelengths
            and frame.wavelengths is not None
            and scene.wavelengths is not None
            and np.abs(frame.wavelengths - scene.wavelengths).max() > 1
        )
        if frame.count != scene.count or differs:
            raise UserError(
                "{path} has other bands than the input. Both must come from the same camera and settings.", path=name
            )
        return in_units_of(scene, frame, purpose)

    def _frame(self, frame: Cube) -> Frame:
        """A frame of the scene's size serves pixel by pixel, lines of its width by column, and any other as a mean."""
        name, grid = frame.raster.name, self.cube.raster.grid
        read = unsaturated(frame, self.saturation)

        def by_pixel(window: Window) -> Array:
            values, valid = read(window)
            return np.where(valid, values, np.float32(np.nan))

        if frame.raster.grid.shape == grid.shape:
            return by_pixel
        columns = _column_means(frame, read)
        if np.isnan(columns).all():
            raise UserError("{path} is saturated or no-data throughout. Take it again with less exposure.", path=name)
        if frame.raster.grid.width == grid.width:
            return lambda window: columns[:, :, window.toslices()[1]]
        frame.raster.workspace.progress.note(
            "{path} is not as wide as the input, so only its mean is used, and uneven light stays.", path=name
        )
        return lambda _: np.nanmean(columns, 2, keepdims=True)

    def dark(self, name: str | None) -> Frame:
        """The dark reference, which is 0 without a frame."""
        if not name:
            return lambda _: np.zeros((1, 1, 1), np.float32)
        frame = self._reference(name, Purpose.DARK)
        if (
            exposure_ratio(self.cube.raster, frame.raster) != 1
        ):  # A dark frame is mostly an offset, so it is not scaled.
            frame.raster.workspace.progress.note(
                "{path} has another exposure time than the input, so some dark current may be left.", path=name
            )
        return self._frame(frame)

    def white(self, name: str | None, panel: str | None, dark: Frame) -> Frame:
        """The white reference less the `dark`, from a frame or from a layer that marks a `panel` in the scene."""
        if name and not panel:
            frame = self._reference(name, Purpose.WHITE)
            ratio = exposure_ratio(self.cube.raster, frame.raster)
            if ratio != 1:
                frame.raster.workspace.progress.note(
                    "The input was exposed {ratio:.4g} times as long as {path}, which was allowed for.",
                    ratio=ratio,
                    path=name,
                )
            white = self._frame(frame)
            return lambda window: (white(window) - dark(window)) * ratio
        if name or not panel:
            raise UserError(
                "Give one white reference: a white frame, or a layer that marks a white panel in the scene."
            )

        def above_dark(window: Window) -> tuple[Array, Array]:
            counts, valid = self.read(window)
            values = counts - dark(window)
            return values, valid & np.isfinite(values).all(0)

        mean = mean_under_layer(self.cube.raster, above_dark, panel, self.cube.side)
        if mean is None:
            raise UserError("The panel is saturated or no-data throughout. Take the picture again with less exposure.")
        return lambda _: mean.astype(np.float32)[:, None, None]


def white_reflectance(cube: Cube, spectrum: str | None, level: float) -> Array:
    """In each of the cube's bands: from the table of a `spectrum`, or else one `level`."""
    if not spectrum:
        return np.full(cube.count, level, np.float32)
    table, bands = read_spectra(spectrum), cube.wavelengths
    if len(table.values) > 1:
        raise UserError(
            "{path} holds {count} spectra. Give a table with only that of the white that you used.",
            path=spectrum,
            count=len(table.values),
        )
    if bands is None or bands[0] < table.wavelengths[0] - 20 or bands[-1] > table.wavelengths[-1] + 20:
        raise UserError("The input's wavelengths are unknown, or reach beyond those of {path}.", path=spectrum)
    return np.interp(bands, table.wavelengths, table.values[0]).astype(np.float32)


def write_reflectance(output: Output, capture: Capture, dark: Frame, white: Frame, certified: Array) -> int:
    """Gives the count of pixels that are lost to saturation or to a dead white, whose reflectance is `certified`."""
    raster = capture.cube.raster

    def calibrate(chunk: Chunk) -> tuple[Array, Array, int]:
        reflectance, lit = flat_field(chunk.values, dark(chunk.window), white(chunk.window), certified[:, None, None])
        valid = chunk.valid & chunk.wanted & lit
        present = chunk.wanted if chunk.valid.all() else raster.read_wanted(chunk.window)[1]
        return reflectance, valid, int(np.count_nonzero(present & ~valid))

    masked = kept = too_bright = 0
    with new_floats(output, raster.area_grid, capture.cube.bands) as write:
        for window, (reflectance, valid, lost) in raster.map_chunks(calibrate, capture.read):
            write(window, reflectance, valid)
            masked += lost
            kept += int(valid.sum())
            too_bright += int(np.count_nonzero(valid & (reflectance.mean(0) > 1.5)))
    if not kept or too_bright > kept / 4:
        raise UserError(
            "The white reference is saturated, or darker than the scene or the dark frame. Check that they are not "
            "swapped, and have one exposure."
        )
    return masked
