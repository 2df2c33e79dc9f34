"""Opening a raster with GDAL, whatever the encoding of the text in it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import rasterio
import rasterio.shutil
from rasterio.io import DatasetReader, MemoryFile

from ..framework.text import decoded


def _in_utf8(xml: bytes) -> bytes:
    """Line by line, since file names are UTF-8 already."""
    lines = xml.splitlines()
    foreign = [line for line in lines if line.decode(errors="ignore").encode() != line]
    match = decoded(b"\n".join(foreign))
    encoding = match.encoding if match and match.encoding != "utf_16" else "cp1252"
    return b"\n".join(line.decode(encoding, "replace").encode() if line in foreign else line for line in lines)


@contextmanager
def opened(file: str | Path) -> Iterator[DatasetReader]:
    """As `rasterio.open`, which fails on any text that is not UTF-8.

    A file with such text, in its coordinate system or its bands' names, is seen through a VRT in memory.
    """
    with ExitStack() as stack:
        try:
            source = stack.enter_context(rasterio.open(file))
            _ = source.descriptions, source.units, source.gcps  # These are decoded when first asked for.
        except UnicodeDecodeError:
            with MemoryFile(ext=".vrt") as described:
                rasterio.shutil.copy(Path(file).absolute() if Path(file).exists() else file, described.name, "VRT")
                mended = stack.enter_context(MemoryFile(_in_utf8(described.read()), ext=".vrt"))
            source = stack.enter_context(rasterio.open(mended.name))
        yield source
