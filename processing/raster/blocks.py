"""Writing what a function makes of every chunk."""

from collections.abc import Iterable

from rasterio.windows import Window

from ...algorithms.kernel import Array
from .chunks import Chunk, Read
from .geotiff import Write
from .raster import Raster
from .surveying import empty


def write_all(chunks: Iterable[tuple[Window, tuple[Array, Array]]], write: Write, source: Raster) -> None:
    """Write chunks of values and validity. Some pixel must be valid."""
    found = False
    for window, (values, valid) in chunks:
        write(window, values, valid)
        found |= bool(valid.any())
    if not found:
        raise empty(source)


def _wanted_pixels(chunk: Chunk) -> tuple[Array, Array]:
    return chunk.values, chunk.valid & chunk.wanted


def write_blocks(raster: Raster, read: Read, write: Write) -> None:
    """Write what `read` gives of each chunk, within the extent and the mask."""
    first_pixel, _ = read(Window(raster.area.col_off, raster.area.row_off, 1, 1))
    write_all(raster.map_chunks(_wanted_pixels, read, bands=len(first_pixel)), write, raster)
