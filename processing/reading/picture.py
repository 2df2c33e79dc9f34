"""Any photograph as red, green and blue bytes."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from rasterio.enums import ColorInterp
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.segmentation.labelling import PATCH
from ..job import Job
from ..messages import UserError
from .grid import CELL, cells, within
from .raster import Raster, open_raster

_RGB = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
_WHITES = np.array([1, 255, 1023, 4095, 16383, 65535])


@dataclass(frozen=True)
class Picture:
    """A raster of one or three bands, and the value that is white in it."""

    raster: Raster
    white: float

    @property
    def grey(self) -> bool:
        """Whether the file has no colour."""
        return len(self.raster.bands) == 1 and not self.raster.colour_table

    def as_rgb(self) -> Raster:
        """A description of the bands that `read` gives, for writing them."""
        return replace(self.raster, bands=(0, 1, 2), roles=_RGB, colour_table={})

    def _bytes(self, values: Array, valid: Array) -> tuple[Array, Array]:
        if self.raster.colour_table:
            table = np.array([self.raster.colour_table[i] for i in range(len(self.raster.colour_table))], np.uint8)
            colours = table.T.take(values[0], 1, mode="clip")
            return colours[:3], valid & (colours[3] > 0)
        if values.dtype != np.uint8:
            values = (values.astype(np.float32) * np.float32(255 / self.white) + 0.5).clip(0, 255).astype(np.uint8)
        return values if len(values) == 3 else values.repeat(3, 0), valid

    def read(self, window: Window) -> tuple[Array, Array]:
        """Bytes (3, rows, columns) and validity."""
        return self._bytes(*self.raster.read(window))

    def patches(self, job: Job, rows: Array, columns: Array) -> tuple[Array, Array]:
        """Bytes (3, n, PATCH, PATCH) and validity around some pixels."""
        windows = [
            Window(int(x) - PATCH // 2, int(y) - PATCH // 2, PATCH, PATCH) for y, x in zip(rows, columns, strict=True)
        ]
        return self._bytes(*self.raster.squares(job, windows))

    def survey(self, job: Job, count: int) -> tuple[Array, Array, list[Window]]:
        """Up to `count` patches spread over the wanted pixels: their bytes, validity and windows."""
        values, valid, windows = _survey(job, self.raster, count, wanted=True)
        return *self._bytes(values, valid), windows

    def reduced(self, job: Job, longest: int) -> tuple[Image.Image, int]:
        """The area as an RGBA image of at most about `longest` pixels, and the factor by which it was reduced."""
        area = self.raster.area
        factor = -(-max(area.width, area.height) // longest)
        image = Image.new("RGBA", (-(-area.width // factor), -(-area.height // factor)))
        parts = list(cells(within(area, area), max(CELL // factor, 1) * factor))

        def reduce(part: Window) -> Image.Image:
            window = Window(part.col_off + area.col_off, part.row_off + area.row_off, part.width, part.height)
            rgb, valid = self.read(window)
            alpha = (valid & self.raster.wanted(window)) * np.uint8(255)
            return Image.merge("RGBA", [Image.fromarray(band) for band in (*rgb, alpha)]).reduce(factor)

        for part, small in zip(parts, job.each(reduce, parts), strict=True):
            image.paste(small, (part.col_off // factor, part.row_off // factor))
        return image, factor


def empty(raster: Raster) -> UserError:
    """The error for a raster with nothing to work on."""
    return UserError(
        "{path} has only no-data where it is to be worked on. Check its no-data value, the extent and the mask.",
        path=raster.name,
    )


def _survey(job: Job, raster: Raster, count: int, wanted: bool) -> tuple[Array, Array, list[Window]]:
    """Look ever more closely until enough is found, since a beam may fill little of its raster."""
    area, looks = raster.area if wanted else raster.grid.whole, count
    while True:
        windows, found = raster.survey(PATCH, looks, area), []
        for start in range(0, len(windows), 1024):
            values, valid = raster.squares(job, some := windows[start : start + 1024])
            if wanted:
                valid &= np.stack([raster.wanted(window) for window in some])
            found += [(values[:, i].copy(), valid[i].copy(), some[i]) for i in np.flatnonzero(valid.any((1, 2)))]
        if len(found) >= count / 8 or len(windows) * PATCH**2 >= area.width * area.height:
            break
        looks *= 8
    if not found:
        raise empty(raster)
    found = found[:: -(-len(found) // count)]
    return np.stack([part[0] for part in found], 1), np.stack([part[1] for part in found]), [part[2] for part in found]


def open_picture(job: Job, parameter: str = "input") -> Picture:
    """Open the photograph of a parameter. Its bit depth is judged from its values, since files overstate it."""
    raster = open_raster(job, parameter)
    if all(role in raster.roles for role in _RGB):
        bands = tuple(raster.roles.index(role) for role in _RGB)
    elif len(raster.bands) > 5:
        raise UserError(
            "{path} has {count} bands and none is marked red, green or blue. Give a colour or grey picture.",
            path=raster.name,
            count=len(raster.bands),
        )
    else:
        bands = raster.bands[: 3 if len(raster.bands) >= 3 else 1]
    raster = replace(raster, bands=bands)
    if raster.dtype == np.uint8 or raster.colour_table:
        return Picture(raster, 255)
    values, valid, _ = _survey(job, raster, 128, wanted=False)
    brightest = float(np.quantile(values[:, valid], 0.999))
    return Picture(
        raster, float(min(_WHITES[brightest <= _WHITES * (1.5 if raster.dtype.kind == "f" else 1)], default=brightest))
    )
