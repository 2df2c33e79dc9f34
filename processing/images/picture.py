"""Any photograph as sRGB bytes, or as light."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image
from rasterio.windows import Window

from ...algorithms.classification.protocol import PATCH
from ...algorithms.kernel import Array
from ..framework.kept import version
from ..framework.messages import UserError, tr
from ..framework.options import RasterOptions
from ..framework.workspace import Workspace
from ..georeferencing.grid import BLOCK
from ..raster.chunks import Read
from ..raster.depth import WHITES, Exposure, agreed_white, guessed_white, without_highlights
from ..raster.encoding import LAB, Mode, full_scale
from ..raster.palette import colour_bands, without_palette
from ..raster.raster import RGB, Raster
from ..raster.surveying import reduced, survey
from .finished_maps import unless_class_map
from .opening import open_raster


@dataclass(frozen=True)
class Picture:
    """A raster of only its colour bands, as they are stored, and the value that is white in them."""

    raster: Raster
    white: float

    @property
    def grey(self) -> bool:
        """Whether the file has no colour."""
        return len(self.raster.bands) == 1

    @property
    def guessed(self) -> bool:
        """Whether the file leaves its white to be judged from its values."""
        return self.raster.encoding.white is None and self.raster.dtype != np.uint8

    @cached_property
    def identity(self) -> Hashable:
        """Equal for two pictures only if they have the same pixels, whatever their extents and masks."""
        raster = self.raster
        return version(raster.name), raster.file, repr(raster.nodata), raster.bands, raster.encoding, self.white

    def as_bytes(self, values: Array, valid: Array) -> tuple[Array, Array]:
        """sRGB bytes (3, ...) from stored values, and their validity."""
        encoding = self.raster.encoding
        if not encoding.is_srgb:
            values = encoding.srgb(values, self.white, np.dtype(np.uint8)) * valid
        elif values.dtype != np.uint8 or self.white != 255:
            values = (values.astype(np.float32) * np.float32(255 / self.white) + 0.5).clip(0, 255).astype(np.uint8)
        return values if len(values) == 3 else values.repeat(3, 0), valid

    def read(self, window: Window) -> tuple[Array, Array]:
        """sRGB bytes (3, rows, columns) and validity."""
        return self.as_bytes(*self.raster.read(window))

    def as_light(self, values: Array) -> Array:
        """Linear sRGB (3, ...) from stored values, as finely as the file has it and not clipped to sRGB's gamut."""
        light = self.raster.encoding.light(values, self.white)
        return light if len(light) == 3 else light.repeat(3, 0)

    def through(self, function: Callable[[Array], Array]) -> Read:
        """Reads a pixelwise function of linear sRGB."""

        def read(window: Window) -> tuple[Array, Array]:
            values, valid = self.raster.read(window)
            return function(self.as_light(values)), valid

        return read

    def unclipped_light(self, window: Window) -> tuple[Array, Array]:
        """Linear sRGB (3, rows, columns), which is not valid where it is as bright as the file can hold."""
        values, valid = self.raster.read(window)
        light = self.as_light(values)
        if self.raster.encoding.mode is Mode.RGB_OR_GREY:
            return light, valid & (values.max(0) < 0.998 * self.white)
        return light, valid & (light.max(0) < 0.995)

    def survey(self, count: int, wanted: bool = True) -> tuple[Array, Array, list[Window]]:
        """Up to `count` patches spread over the `wanted` pixels, or over all: their bytes, validity and windows."""
        values, valid, windows = survey(self.raster, count, PATCH, wanted)
        return *self.as_bytes(values, valid), windows

    def reduced(self, longest: int) -> tuple[Image.Image, int]:
        """The area as a small image, and the factor by which it was reduced."""
        return reduced(self.raster, self.read, longest, BLOCK)

    def exposure(self) -> Exposure:
        """Of the whole picture. The median is not swayed by a lamp or a white card."""
        values, valid, _ = survey(self.raster, 32, PATCH, wanted=False)
        srgb = self.raster.encoding.srgb(values[:, valid], self.white, np.dtype(np.float32)).mean(0)
        return Exposure(self.white, float(np.median(srgb[srgb > 0])) if srgb.any() else 0.0)

    def beside(self, other: Exposure) -> "Picture":
        """On the scale of another picture, if the file leaves its own in doubt."""
        if not self.guessed:
            return self
        full = WHITES[-1] if self.raster.dtype.kind == "f" else full_scale(self.raster.dtype)
        return replace(self, white=agreed_white(self.exposure(), other, full))


def on_one_scale(pictures: Sequence[Picture]) -> list[Picture]:
    """Pictures that are to be compared. Guesses follow a picture that states its white or, failing one, the deepest."""
    if not any(picture.guessed for picture in pictures):
        return list(pictures)
    leader = max(pictures, key=lambda picture: (not picture.guessed, picture.white))
    exposure = leader.exposure()
    # A white that is too low for a picture's own values would burn it out.
    return [max(picture, picture.beside(exposure), key=lambda one: one.white) for picture in pictures]


def open_picture(options: RasterOptions, workspace: Workspace, *, measured: bool = False) -> Picture:
    """A tool's `input` as a photograph. It may be `measured`, as for `white_of`."""
    return as_picture(unless_class_map(open_raster(options, workspace)), measured=measured)


def is_picture(raster: Raster) -> bool:
    """Whether a raster is a photograph in colour, and not a stack of bands."""
    if raster.encoding.mode is not Mode.RGB_OR_GREY:
        return raster.encoding.mode in (*LAB, Mode.CMYK)
    stated = bool(raster.colour_table) or all(role in raster.roles for role in RGB)
    likely = len(raster.bands) == 3 and raster.dtype.kind in "uf"
    return (stated or likely) and raster.header.wavelengths is None


def is_grey(raster: Raster) -> bool:
    """Whether a raster is one band that is no band of a cube."""
    return len(raster.bands) == 1 and raster.header.wavelengths is None and raster.dtype.kind in "uf"


def white_of(raster: Raster, *, measured: bool = True) -> float:
    """The white that a file states or, failing that, the one that its colour bands suggest.

    If its colours are to be `measured`, none is clipped. If paints are only to be told apart, a few highlights are,
    rather than leave all the rest with a handful of levels.
    """
    if raster.encoding.white or raster.dtype == np.uint8:
        return raster.encoding.white or 255
    values, valid, _ = survey(replace(raster, bands=colour_bands(raster)), 128, PATCH, wanted=False)
    pixels = values[:, valid]
    if not measured and raster.dtype.kind != "f":
        pixels = without_highlights(pixels)
    return guessed_white(pixels, raster.encoding.significant_bits)


def as_picture(raster: Raster, *, measured: bool = False) -> Picture:
    """An open raster as a photograph. It may be `measured`, as for `white_of`."""
    raster = without_palette(raster)
    bands = colour_bands(raster)
    if not bands:
        raise UserError(
            "{path} has {count} bands, so it is a spectral image, and a colour or grey photograph is needed here. Use "
            "'Classify pigments' or 'Map weathering' on it, or make a picture of it with 'True colour'.",
            path=raster.name,
            count=len(raster.bands),
        )
    if raster.encoding.doubt:
        raster.workspace.progress.note(
            "{doubt} It is taken as sRGB.", doubt=tr(raster.encoding.doubt, path=raster.name)
        )
    return Picture(replace(raster, bands=bands), white_of(raster, measured=measured))
