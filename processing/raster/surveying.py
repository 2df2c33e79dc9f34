"""Bounded looks at a whole raster: patches for fitting, and a small picture."""

import numpy as np
from PIL import Image
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..georeferencing.grid import blocks, within
from .chunks import Read
from .raster import Raster


def empty(raster: Raster) -> UserError:
    """The error for a raster with nothing to work on."""
    return UserError(
        "{path} has only no-data where it is to be worked on. Check its no-data value, the extent and the mask.",
        path=raster.name,
    )


def survey(raster: Raster, count: int, side: int, wanted: bool = True) -> tuple[Array, Array, list[Window]]:
    """Values, validity and windows of up to `count` squares with data: of the `wanted` pixels, or else of all.

    It looks ever more closely until enough is found, since a beam may fill little of its raster.
    """
    area = raster.area if wanted else raster.grid.whole
    looks = count
    while True:
        windows = raster.survey(side, looks, area)
        found = []
        for start in range(0, len(windows), count):
            some = windows[start : start + count]
            values, valid = raster.squares(some)
            if wanted:
                valid &= np.stack([raster.wanted(window) for window in some])
            found += [(values[:, i].copy(), valid[i].copy(), some[i]) for i in np.flatnonzero(valid.any((1, 2)))]
        if len(found) >= count / 8 or len(windows) * side**2 >= area.width * area.height:
            break
        looks *= 8
    if not found:
        raise empty(raster)
    patches, validity, places = zip(*found[:: -(-len(found) // count)], strict=True)
    return np.stack(patches, 1), np.stack(validity), list(places)


def reduced(raster: Raster, read: Read, longest: int, side: int) -> tuple[Image.Image, int]:
    """The RGB bytes that `read` gives, as an RGBA image of at most `longest` pixels, and the reduction."""
    area = raster.area
    factor = -(-max(area.width, area.height) // longest)
    image = Image.new("RGBA", (-(-area.width // factor), -(-area.height // factor)))
    parts = list(blocks(within(area, area), max(side // factor, 1) * factor))

    def reduce(part: Window) -> Image.Image:
        window = Window(part.col_off + area.col_off, part.row_off + area.row_off, part.width, part.height)
        rgb, valid = read(window)
        shown = valid & raster.wanted(window)
        bands = (*(rgb * shown), shown * np.uint8(255))  # A colour under zero alpha could still be read from a report.
        return Image.merge("RGBA", [Image.fromarray(band) for band in bands]).reduce(factor)

    for part, small in zip(parts, raster.workspace.each(reduce, parts), strict=True):
        image.paste(small, (part.col_off // factor, part.row_off // factor))
    return image, factor
