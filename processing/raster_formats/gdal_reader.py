"""Reading windows of a file through GDAL, from several threads at once."""

from threading import get_ident

import rasterio
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..raster.pixels import Pixels
from ..raster.raster import Raster


class GdalReader:
    """Reads all bands, or only one `band`. Threads cannot share one of GDAL's datasets, so each opens its own."""

    def __init__(self, file: str, band: int | None = None) -> None:
        self.file, self.band = file, band
        self._sources: dict[int, DatasetReader] = {}

    def __reduce__(self) -> tuple[type, tuple[str, int | None]]:
        return GdalReader, (self.file, self.band)  # A cluster's workers open the file for themselves.

    def __call__(self, rows: slice, columns: slice) -> Array:
        """The values (bands, rows, columns)."""
        if get_ident() not in self._sources:
            self._sources[get_ident()] = rasterio.open(self.file)
        bands = None if self.band is None else [self.band + 1]
        values: Array = self._sources[get_ident()].read(bands, window=Window.from_slices(rows, columns))
        return values

    def close(self) -> None:
        """Let go of the file. No thread may be reading."""
        while self._sources:
            self._sources.popitem()[1].close()


def one_band(raster: Raster, band: int) -> Pixels:
    """One of a raster's stored bands. GDAL need not read the others."""
    pixels = raster.pixels
    shape = (1, *pixels.shape[1:])
    if isinstance(pixels.read, GdalReader):
        raster.workspace.stack.callback((reader := GdalReader(pixels.read.file, band)).close)
        return Pixels(shape, pixels.dtype, reader)
    return Pixels(shape, pixels.dtype, lambda rows, columns: pixels.read(rows, columns)[band : band + 1])
