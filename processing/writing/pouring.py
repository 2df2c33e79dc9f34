"""Writing what a function makes of every cell."""

from collections.abc import Iterable

from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..reading.raster import Raster
from ..reading.surveying import empty
from .geotiff import Write


def pour(cells: Iterable[tuple[Window, tuple[Array, Array]]], write: Write, source: Raster) -> None:
    """Write cells of values and validity. Some pixel must be valid."""
    found = False
    for window, (values, valid) in cells:
        write(window, values, valid)
        found |= bool(valid.any())
    if not found:
        raise empty(source)
