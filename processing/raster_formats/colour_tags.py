"""Finding a picture's `Encoding` in its file."""

import base64
import re
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp
from rasterio.errors import RasterioIOError
from rasterio.io import DatasetReader

from ...algorithms.colour import profiles
from ..framework.messages import later
from ..raster.encoding import LAB, Encoding, Mode, full_scale
from .picture_headers import DRIVERS, PLAIN_ALPHA, PREMULTIPLIED_ALPHA, Stated, stated_in

DAMAGED = later("The colour profile of {path} is damaged, or is for another kind of picture.")
MIXED = later("The pictures that {path} is made of have different colour profiles.")
INDIRECT = later("{path} is made of Lab or CMYK pictures, whose exact colours can be read only from their own files.")
MOST_FETCHED_PIXELS, MOST_SOURCES = 2e8, 16
_PHOTOMETRIC = {0: Mode.WHITE_IS_ZERO, 8: Mode.CIELAB, 9: Mode.ICCLAB}
_CONVERTED = {"CMYK": Mode.CMYK, "YCbCrK": Mode.CMYK, "CIELAB": Mode.CIELAB}


def is_converted(source: DatasetReader) -> bool:
    """Whether GDAL gives a file's Lab or CMYK as RGB, which it does roughly and with no regard for a profile."""
    return source.tags(ns="IMAGE_STRUCTURE").get("SOURCE_COLOR_SPACE") in _CONVERTED


def _header(source: DatasetReader) -> Stated:
    if source.driver not in DRIVERS or source.count > 5:
        return Stated()
    paged = re.fullmatch(r"GTIFF_DIR:((?:off:)?\d+):(.*)", source.name)
    page, file = paged.groups() if paged else ("1", source.name)
    if Path(file).is_file():
        return stated_in(Path(file), source.driver, page)
    may_be_lab = source.count >= 3 and source.colorinterp[0] == ColorInterp.undefined
    if (source.driver == "GTiff" and not may_be_lab) or source.width * source.height > MOST_FETCHED_PIXELS:
        return Stated()
    # Only GDAL can reach into an archive or a server.
    with tempfile.TemporaryDirectory() as folder, suppress(CPLE_BaseError, OSError):
        rasterio.shutil.copyfiles(file, copy := Path(folder) / "picture")
        return stated_in(copy, source.driver, page)
    return Stated()


def has_alpha(source: DatasetReader) -> bool:
    """Whether a TIFF states an alpha band, which GDAL drops when it converts the colours."""
    return not {PLAIN_ALPHA, PREMULTIPLIED_ALPHA}.isdisjoint(_header(source).extra_samples)


def _mode(source: DatasetReader, header: Stated) -> Mode:
    structure = source.tags(ns="IMAGE_STRUCTURE")
    if is_converted(source):
        return _CONVERTED[structure["SOURCE_COLOR_SPACE"]]
    if source.count >= 4 and source.colorinterp[0] == ColorInterp.cyan:
        return Mode.CMYK
    if structure.get("MINISWHITE") == "YES" and source.count <= 2:
        return Mode.WHITE_IS_ZERO
    mode = _PHOTOMETRIC.get(header.photometric or -1, Mode.RGB_OR_GREY)
    return mode if source.count >= 3 else Mode.RGB_OR_GREY


def _png_profile(tags: dict[str, str]) -> bytes | None:
    """From the chunks gAMA and cHRM. Programs write gamma 2.2 with sRGB's primaries when they mean sRGB."""
    if "PNG_GAMMA" not in tags or not float(tags["PNG_GAMMA"]) > 0:
        return None
    gamma, white, primaries = 1 / float(tags["PNG_GAMMA"]), profiles.D65, profiles.SRGB_PRIMARIES
    if "SOURCE_WHITEPOINT" in tags:
        names = ("WHITEPOINT", "PRIMARIES_RED", "PRIMARIES_GREEN", "PRIMARIES_BLUE")
        xy = tuple(float(value) for name in names for value in tags[f"SOURCE_{name}"].split(",")[:2])
        white, primaries = xy[:2], xy[2:]  # type: ignore[assignment]
    usual = np.allclose((*white, *primaries), (*profiles.D65, *profiles.SRGB_PRIMARIES), atol=0.002)
    if usual and abs(gamma - 2.2) < 0.03:
        return None
    try:
        return profiles.rgb_profile(white, primaries, gamma)
    except RuntimeError:
        return b"damaged"


def _profile(source: DatasetReader, header: Stated) -> bytes | None:
    tags, exif = source.tags(ns="COLOR_PROFILE"), source.tags()
    if "SOURCE_ICC_PROFILE" in tags:
        return base64.b64decode(tags["SOURCE_ICC_PROFILE"])
    if tags.get("SOURCE_ICC_PROFILE_NAME") == "sRGB":
        return profiles.srgb_profile()
    # Cameras embed no profile. They state Adobe RGB by the index R03 or, against the standard, by the space 2.
    space = exif.get("EXIF_ColorSpace")
    if space == "2" or (space != "1" and exif.get("EXIF_Interoperability_Index") == "R03"):
        return profiles.adobe_rgb_profile()
    return header.profile or _png_profile(tags)


def _white(source: DatasetReader, fills_type: bool) -> float | None:
    dtype = np.dtype(source.dtypes[0])
    if source.colorinterp[0] == ColorInterp.palette and "MINISWHITE" not in source.tags(ns="IMAGE_STRUCTURE"):
        return 255
    bits = (source.tags(ns="IMAGE_STRUCTURE") | source.tags(1, "IMAGE_STRUCTURE")).get("NBITS", "")
    if dtype.kind != "f" and bits.isdigit():
        return float(2 ** int(bits) - 1)
    # Some programs put the brightest pixel in this tag, or 255 whatever the depth. Only a bit depth is meant as white.
    highest = source.tags().get("TIFFTAG_MAXSAMPLEVALUE")
    if dtype == np.uint16 and highest in [str(2**depth - 1) for depth in range(9, 17)]:
        return float(highest)
    return full_scale(dtype) if fills_type or dtype == np.uint8 else None


def _suits(profile: bytes, mode: Mode, source: DatasetReader) -> bool:
    coloured = source.count >= 3 or (source.colorinterp[0] == ColorInterp.palette and mode is Mode.RGB_OR_GREY)
    allowed = (4,) if mode is Mode.CMYK else (3,) if coloured else (1, 3)
    return profiles.channels_of(profile) in allowed and profiles.is_usable(profile)


def _own_encoding(source: DatasetReader) -> Encoding:
    header = _header(source)
    mode = _mode(source, header)
    profile = None if mode in LAB else _profile(source, header)
    orientation = str(source.tags().get("EXIF_Orientation", header.orientation))
    encoding = Encoding(
        mode,
        white=header.white or _white(source, fills_type=bool(profile) or mode in (*LAB, Mode.CMYK, Mode.WHITE_IS_ZERO)),
        significant_bits=header.significant_bits,
        lab_white=header.white_point if header.white_point and min(header.white_point) > 0 else profiles.D50,
        orientation=int(orientation) if re.fullmatch("[1-8]", orientation) else 1,
        premultiplied=PREMULTIPLIED_ALPHA in header.extra_samples,
    )
    if not profile:
        return encoding
    if not _suits(profile, mode, source):
        return replace(encoding, doubt=DAMAGED)
    return encoding if profiles.is_srgb(profile) else replace(encoding, profile=profile)


def _inherited(virtual: DatasetReader, file: str) -> Encoding | None:
    """What holds for a VRT of what one of its files states. None if that file is no raster, such as a world file."""
    without_places = rasterio.Env(GDAL_GEOREF_SOURCES="NONE")  # A coordinate system's name may not be readable.
    with suppress(RasterioIOError, UnicodeDecodeError), without_places, rasterio.open(file) as source:
        if not source.count:
            return None
        encoding = encoding_of(source)
        if is_converted(source):
            exact = encoding.mode is Mode.CMYK and encoding.profile is None
            return Encoding(white=_white(virtual, False), doubt=None if exact else INDIRECT)
        if encoding.mode in (*LAB, Mode.CMYK) and virtual.count < source.count:
            return Encoding(white=_white(virtual, False))
        if encoding.profile and not _suits(encoding.profile, encoding.mode, virtual):
            encoding = replace(encoding, profile=None)
        if source.dtypes[0] != virtual.dtypes[0]:
            encoding = replace(encoding, white=_white(virtual, not encoding.is_srgb), significant_bits=None)
        return encoding
    return None


def encoding_of(source: DatasetReader) -> Encoding:
    """What an open file states. A VRT that has no profile of its own has the encoding of its pictures."""
    if source.driver != "VRT" or source.count > 5 or source.tags(ns="COLOR_PROFILE"):
        return _own_encoding(source)
    files = [file for file in source.files[1:] if not file.lower().endswith((".ovr", ".msk", ".xml"))]
    found = [_inherited(source, file) for file in files[:: len(files) // MOST_SOURCES + 1]]
    encodings = [encoding for encoding in found if encoding]
    if len({(encoding.mode, encoding.profile and encoding.profile[128:]) for encoding in encodings}) > 1:
        return Encoding(white=_white(source, False), doubt=MIXED)
    return encodings[0] if encodings else _own_encoding(source)
