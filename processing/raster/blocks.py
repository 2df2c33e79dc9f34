"""Writing what a function makes of every cell."""

from collections.abc import Iterable

from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.job import Job
from .geotiff import Write
from .raster import Raster, Read
from .surveying import empty


def write_all(cells: Iterable[tuple[Window, tuple[Array, Array]]], write: Write, source: Raster) -> None:
    """Write cells of values and validity. Some pixel must be valid."""
    found = False
    for window, (values, valid) in cells:
        write(window, values, valid)
        found |= bool(valid.any())
    if not found:
        raise empty(source)


def write_blocks(job: Job, source: Raster, read: Read, write: Write, side: int) -> None:
    """Write what `read` gives of each cell, within the extent and the mask."""

    def wanted(window: Window) -> tuple[Array, Array]:
        values, valid = read(window)
        return values, valid & source.wanted(window)

    write_all(source.map(job, wanted, side), write, source)
