"""A picture at the size at which its lines are traced."""

from dataclasses import dataclass

import numpy as np
import shapely
from PIL import Image
from rasterio import Affine
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.lines.strokes import View
from ..georeferencing.grid import blocks, grown, overlap, spanning, within
from ..images.picture import Picture

_PIECE = 2048
"""The most pixels of the picture that are read at a time, along a side."""


@dataclass(frozen=True)
class Canvas:
    """Each of its pixels is the mean of `reduction` by `reduction` of the picture's, counted from the first."""

    picture: Picture
    reduction: int
    whole: bool = False
    """Whether to look outside the extent and the mask too, as for samples."""

    @property
    def area(self) -> Window:
        """Its pixels that cover the part of the picture that is looked at."""
        raster = self.picture.raster
        (top, bottom), (left, right) = np.divide(
            (raster.grid.whole if self.whole else raster.area).toranges(), self.reduction
        )
        return spanning(top, left, np.ceil(bottom), np.ceil(right))

    @property
    def transform(self) -> Affine:
        """From its pixels to the map."""
        return self.picture.raster.grid.transform @ Affine.scale(self.reduction)

    def placed(self, geometries: Array) -> Array:
        """Geometries in its pixels, from the picture's."""
        return np.asarray(shapely.transform(geometries, lambda xy: xy / self.reduction))

    def _reduced(self, window: Window) -> tuple[Array, Array]:
        raster, factor = self.picture.raster, self.reduction
        read = raster.read if self.whole else raster.read_wanted
        rgb, valid = self.picture.as_bytes(*read(Window(*(factor * number for number in window.flatten()))))
        if factor == 1:
            return rgb, valid
        *bands, share = (np.asarray(Image.fromarray(band).reduce(factor)) for band in (*rgb, valid * np.uint8(255)))
        return np.stack(bands), share == 255

    def view(self, window: Window) -> View:
        """Of a window, which may reach outside."""
        rgb = np.zeros((3, window.height, window.width), np.uint8)
        valid = np.zeros(rgb.shape[1:], bool)
        if inside := overlap(window, self.area):
            for piece in blocks(inside, _PIECE // self.reduction):
                rows, columns = within(piece, window).toslices()
                rgb[:, rows, columns], valid[rows, columns] = self._reduced(piece)
        return View(rgb, valid, (window.col_off, window.row_off))

    def view_around(self, window: Window, halo: int) -> View:
        """Of a window in its area, and as much of a halo as that has."""
        return self.view(overlap(grown(window, halo), self.area))
