"""Any photograph as red, green and blue bytes."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.segmentation.labelling import PATCH
from ..job import Job
from ..messages import UserError
from .grid import CELL
from .opening import open_raster
from .palette import in_colours
from .raster import RGB, Raster
from .surveying import reduced, survey

_WHITES = np.array([1, 255, 1023, 4095, 16383, 65535])


@dataclass(frozen=True)
class Picture:
    """A raster of one or three bands, and the value that is white in it."""

    raster: Raster
    white: float

    @property
    def grey(self) -> bool:
        """Whether the file has no colour."""
        return len(self.raster.bands) == 1

    def as_bytes(self, values: Array, valid: Array) -> tuple[Array, Array]:
        """Bytes (3, ...) from stored values, and their validity."""
        if values.dtype != np.uint8:
            values = (values.astype(np.float32) * np.float32(255 / self.white) + 0.5).clip(0, 255).astype(np.uint8)
        return values if len(values) == 3 else values.repeat(3, 0), valid

    def read(self, window: Window) -> tuple[Array, Array]:
        """Bytes (3, rows, columns) and validity."""
        return self.as_bytes(*self.raster.read(window))

    def fractions(self, window: Window) -> tuple[Array, Array]:
        """sRGB from 0 to 1, as finely as the file has it, and validity."""
        if self.grey:
            rgb, valid = self.read(window)
            return rgb / np.float32(255), valid
        values, valid = self.raster.read(window)
        return values.astype(np.float32) / np.float32(self.white), valid

    def survey(self, job: Job, count: int) -> tuple[Array, Array, list[Window]]:
        """Up to `count` patches spread over the wanted pixels: their bytes, validity and windows."""
        values, valid, windows = survey(job, self.raster, count, PATCH)
        return *self.as_bytes(values, valid), windows

    def reduced(self, job: Job, longest: int) -> tuple[Image.Image, int]:
        """The area as a small image, and the factor by which it was reduced."""
        return reduced(job, self.raster, self.read, longest, CELL)


def open_picture(job: Job, parameter: str = "input") -> Picture:
    """Open the photograph of a parameter. Its bit depth is judged from its values, since files overstate it."""
    return as_picture(job, open_raster(job, parameter))


def is_picture(raster: Raster) -> bool:
    """Whether a raster is a photograph in colour, and not a stack of bands."""
    coloured = bool(raster.colour_table) or all(role in raster.roles for role in RGB) or len(raster.bands) == 3
    return coloured and raster.header.wavelengths is None and raster.dtype.kind in "uf"


def is_grey(raster: Raster) -> bool:
    """Whether a raster is one band of whole numbers that is no band of a cube."""
    return len(raster.bands) == 1 and raster.header.wavelengths is None and raster.dtype.kind == "u"


def as_picture(job: Job, raster: Raster) -> Picture:
    """An open raster as a photograph."""
    raster = in_colours(raster)
    if all(role in raster.roles for role in RGB):
        bands = tuple(raster.roles.index(role) for role in RGB)
    elif len(raster.bands) > 5:
        raise UserError(
            "{path} has {count} bands and none is marked red, green or blue. Give a colour or grey picture.",
            path=raster.name,
            count=len(raster.bands),
        )
    else:
        bands = raster.bands[: 3 if len(raster.bands) >= 3 else 1]
    raster = replace(raster, bands=bands)
    if raster.dtype == np.uint8:
        return Picture(raster, 255)
    values, valid, _ = survey(job, raster, 128, PATCH, wanted=False)
    brightest = float(np.quantile(values[:, valid], 0.999))
    return Picture(
        raster, float(min(_WHITES[brightest <= _WHITES * (1.5 if raster.dtype.kind == "f" else 1)], default=brightest))
    )
