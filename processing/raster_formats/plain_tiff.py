"""Uncompressed TIFF cubes, read in place. For any window, GDAL would unpack all the bands of whole blocks."""

from itertools import product

import numpy as np
import tifffile
from rasterio.enums import Interleaving
from rasterio.io import DatasetReader

from ...algorithms.filters.interleaving import deinterleave
from ...algorithms.kernel import Array
from ..raster.pixels import Pixels


def is_interleaved_cube(source: DatasetReader) -> bool:
    """Whether a raster is a TIFF of many bands that keeps each pixel's together."""
    return bool(source.driver == "GTiff" and source.count > 4 and source.interleaving == Interleaving.pixel)


def plain_pixels(source: DatasetReader) -> Pixels | None:
    """The pixels, or None for any file that is not plain and whole, which is left to GDAL."""
    if not is_interleaved_cube(source) or source.compression or source.files[:1] != [path := source.name]:
        return None
    try:
        with tifffile.TiffFile(path) as file:
            page, size = file.pages.first, file.filehandle.size
            stored = np.dtype(source.dtypes[0]).newbyteorder(file.byteorder)
    except (OSError, ValueError):
        return None
    (height, width), count = source.shape, source.count
    down, across = (page.tilelength, page.tilewidth) if page.is_tiled else (min(page.rowsperstrip, height), width)
    offsets, line, columns_of_blocks = (
        np.array(page.dataoffsets, np.int64),
        across * count * stored.itemsize,
        -(-width // across),
    )
    needed = line * np.minimum(down, height - np.arange(0, height, down)).repeat(columns_of_blocks)
    whole = len(offsets) == len(needed) and (needed <= page.databytecounts).all() and (offsets + needed <= size).all()
    if not whole or page.bitspersample != 8 * stored.itemsize:
        return None

    bits = np.dtype(f"u{stored.itemsize}")

    def read(rows: slice, columns: slice) -> Array:
        values = np.empty((count, rows.stop - rows.start, columns.stop - columns.start), stored.newbyteorder("="))
        tops, lefts = (
            range(part.start // step * step, part.stop, step) for part, step in ((rows, down), (columns, across))
        )
        with open(path, "rb") as file:  # noqa: PTH123
            for top, left in product(tops, lefts):
                first, last = max(rows.start, top), min(rows.stop, top + down)
                start, stop = max(columns.start, left), min(columns.stop, left + across)
                offset = offsets[top // down * columns_of_blocks + left // across] + (first - top) * line
                block = np.asarray(np.memmap(file, bits, "r", int(offset), (last - first, across, count)))
                corner = first - rows.start, start - columns.start
                deinterleave(block, start - left, stop - left, values.view(bits), *corner)
        return values if stored.isnative else values.byteswap(inplace=True)

    return Pixels((count, height, width), stored.newbyteorder("="), read)
