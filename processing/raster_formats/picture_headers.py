"""What the headers of picture files say of colour, where GDAL does not pass it on."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from PIL import Image

ORIENTATION, WHITE_POINT = 274, 318
"""The numbers of these tags in TIFF and EXIF."""
PREMULTIPLIED_ALPHA, PLAIN_ALPHA = 1, 2
"""Two kinds of a TIFF's extra samples."""


class Stated(NamedTuple):
    """Each as the file has it, or None."""

    profile: bytes | None = None
    photometric: int | None = None
    white_point: tuple[float, float] | None = None
    significant_bits: int | None = None
    orientation: int | None = None
    extra_samples: tuple[int, ...] = ()
    """What each of a TIFF's bands after the colours is."""
    white: int | None = None


def _exif_orientation(data: bytes) -> int | None:
    exif = Image.Exif()
    exif.load(data)
    return exif.get(ORIENTATION)


def _tiff(path: Path, page: str) -> Stated:
    import tifffile

    with tifffile.TiffFile(path) as file:
        if page.startswith("off:"):
            file.filehandle.seek(int(page.removeprefix("off:")))
            found: Any = tifffile.TiffPage(file, 0)
        else:
            found = file.pages[int(page) - 1]
        ratios = found.tags.valueof(WHITE_POINT)
        return Stated(
            photometric=int(found.photometric),
            white_point=(ratios[0] / ratios[1], ratios[2] / ratios[3]) if ratios else None,
            orientation=found.tags.valueof(ORIENTATION),
            extra_samples=tuple(map(int, found.extrasamples)),
        )


def _chunks(file: BinaryIO, wanted: tuple[bytes, ...], riff: bool) -> Iterator[tuple[bytes, bytes]]:
    """The wanted chunks of a PNG or of a RIFF file, by name."""
    file.seek(12 if riff else 8)
    while len(head := file.read(8)) == 8:
        name, size = struct.unpack("<4sI", head) if riff else struct.unpack(">I4s", head)[::-1]
        end = file.tell() + size + (size % 2 if riff else 4)
        if name in wanted:
            yield name, file.read(size)
        file.seek(end)


def _png(file: BinaryIO) -> Stated:
    chunks = dict(_chunks(file, (b"sBIT", b"eXIf"), riff=False))
    return Stated(
        significant_bits=max(chunks.get(b"sBIT", b"")[:3], default=None),
        orientation=_exif_orientation(chunks.get(b"eXIf", b"")),
    )


def _webp(file: BinaryIO) -> Stated:
    chunks = dict(_chunks(file, (b"ICCP", b"EXIF"), riff=True))
    return Stated(profile=chunks.get(b"ICCP"), orientation=_exif_orientation(chunks.get(b"EXIF", b"")))


def _jpeg_2000(file: BinaryIO) -> Stated:
    """The profile is in a box `colr` of method 2 or 3, within the box `jp2h`."""
    while len(head := file.read(8)) == 8:
        size, name = struct.unpack(">I4s", head)
        if name == b"jp2h":
            continue
        if size < 8 or name == b"jp2c":
            break
        end = file.tell() + size - 8
        if name == b"colr" and file.read(3)[0] in (2, 3):
            return Stated(profile=file.read(size - 11))
        file.seek(end)
    return Stated()


def _netpbm(file: BinaryIO) -> Stated:
    """A PPM or PGM begins with its kind, its width, its height and its white, among any comments."""
    words = re.sub(rb"#.*", b"", file.read(4096)).split()
    white = int(words[3])
    return Stated(white=white if 0 < white < 65535 else None)  # Cameras write 65535 whatever their depth.


_READERS = {"PNG": _png, "PNM": _netpbm, "WEBP": _webp, "JP2OpenJPEG": _jpeg_2000}
DRIVERS = ("GTiff", *_READERS)


def stated_in(path: Path, driver: str, page: str = "1") -> Stated:
    """From a file that one of GDAL's `DRIVERS` reads. A header too broken to follow states nothing.

    A TIFF's `page` is named as GDAL does: by its number from 1, or by `off:` and its offset.
    """
    try:
        if driver == "GTiff":
            return _tiff(path, page)
        with path.open("rb") as file:
            return _READERS[driver](file)
    except (ArithmeticError, LookupError, SyntaxError, TypeError, ValueError, struct.error):
        return Stated()
