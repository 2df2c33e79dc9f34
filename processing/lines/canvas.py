"""A picture at the size at which its lines are traced."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import shapely
from PIL import Image
from rasterio import Affine
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.lines.ridges import filled
from ...algorithms.lines.strokes import View
from ..framework.kept import Kept
from ..framework.options import RasterOptions
from ..framework.workspace import Workspace
from ..georeferencing.grid import blocks, grown, overlap, spanning, within
from ..images.picture import Picture, open_picture

_PIECE = 2048
"""The most pixels of the picture that are read at a time, along a side."""
_has_data = Kept[bool](16)


@dataclass(frozen=True)
class Canvas:
    """Each of its pixels is the mean of `reduction` by `reduction` of the picture's, counted from the first."""

    picture: Picture
    reduction: float = 1
    """A whole number, or ½ for a picture that is enlarged."""
    whole: bool = False
    """Whether to look outside the mask too, as for samples."""
    extent: Window | None = None
    """The pixels of the picture whose lines are wanted, if not all are. What is looked at does not depend on it."""

    @property
    def area(self) -> Window:
        """Its pixels that cover the part of the picture that is looked at."""
        raster = self.picture.raster
        (top, bottom), (left, right) = np.divide(
            (raster.grid.whole if self.whole else raster.area).toranges(), self.reduction
        )
        return spanning(top, left, np.ceil(bottom), np.ceil(right))

    @property
    def frame(self) -> shapely.Polygon:
        """Around what is wanted, in its pixels."""
        (top, bottom), (left, right) = np.divide((self.extent or self.picture.raster.area).toranges(), self.reduction)
        return shapely.box(left, top, right, bottom)

    @property
    def identity(self) -> Hashable:
        """Equal for two canvases only if they give the same views."""
        raster = self.picture.raster
        mask = tuple(shapely.to_wkb(raster.stencil.parts)) if raster.stencil and not self.whole else None
        return self.picture.identity, mask, self.reduction

    def reduced(self, reduction: float) -> "Canvas":
        """The same picture at another size."""
        return replace(self, reduction=reduction)

    @property
    def transform(self) -> Affine:
        """From its pixels to the map."""
        return self.picture.raster.grid.transform @ Affine.scale(self.reduction)

    def placed(self, geometries: Array) -> Array:
        """Geometries in its pixels, from the picture's."""
        return np.asarray(shapely.transform(geometries, lambda xy: xy / self.reduction))

    def _read(self, window: Window) -> tuple[Array, Array]:
        raster = self.picture.raster
        return self.picture.as_bytes(*(raster.read if self.whole else raster.read_wanted)(window))

    def _enlarged(self, window: Window) -> tuple[Array, Array]:
        source = Window(window.col_off // 2 - 2, window.row_off // 2 - 2, window.width // 2 + 5, window.height // 2 + 5)
        rgb, valid = self._read(source)
        size = 2 * source.width, 2 * source.height
        bands = [Image.fromarray(band).resize(size, Image.Resampling.BICUBIC) for band in filled(rgb, valid)]
        part = within(window, Window(2 * source.col_off, 2 * source.row_off, *size)).toslices()
        return np.array(bands)[:, *part], valid.repeat(2, 0).repeat(2, 1)[part]

    def _reduced(self, window: Window) -> tuple[Array, Array]:
        factor = int(self.reduction)
        rgb, valid = self._read(Window(*(factor * number for number in window.flatten())))
        if factor == 1:
            return rgb, valid
        *bands, share = (np.asarray(Image.fromarray(band).reduce(factor)) for band in (*rgb, valid * np.uint8(255)))
        return np.stack(bands), share == 255

    def view(self, window: Window) -> View:
        """Of a window, which may reach outside."""
        rgb = np.zeros((3, window.height, window.width), np.uint8)
        valid = np.zeros(rgb.shape[1:], bool)
        if inside := overlap(window, self.area):
            for piece in blocks(inside, int(_PIECE // max(self.reduction, 1))):
                rows, columns = within(piece, window).toslices()
                rgb[:, rows, columns], valid[rows, columns] = (self._enlarged if self.reduction < 1 else self._reduced)(
                    piece
                )
        return View(rgb, valid, (window.col_off, window.row_off))

    def look(self, left: int, top: int, right: int, bottom: int) -> View:
        """The view with these sides."""
        return self.view(spanning(top, left, bottom, right))

    def view_around(self, window: Window, halo: int) -> View:
        """Of a window in its area, and as much of a halo as that has."""
        return self.view(overlap(grown(window, halo), self.area))


def open_canvas(options: RasterOptions, workspace: Workspace) -> tuple[Picture, Canvas]:
    """A tool's `input`; and a canvas of it that looks past the extent, so that a part has the lines of the whole."""
    whole = picture = open_picture(options, workspace)
    if options.extent and options.mask:
        whole = open_picture(RasterOptions(**vars(options) | {"extent": None}), workspace)
    elif options.extent:
        whole = replace(picture, raster=replace(picture.raster, area=picture.raster.grid.whole))
    canvas = Canvas(whole, extent=picture.raster.area)
    _has_data.get(canvas.identity, lambda: bool(whole.survey(8)))  # Raises if there is only no-data.
    return picture, canvas
