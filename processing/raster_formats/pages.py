"""TIFFs of several pages: a stack of bands, or a picture with its previews. GDAL reads only the first page."""

import html
import logging
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from struct import error as StructError  # noqa: N812

import numpy as np
import tifffile

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.workspace import Workspace
from ..raster.header import Header, plausible
from ..raster.pixels import Pixels
from ..raster.raster import Raster, damaged
from .axes import axis_letter, checked_axes, completed, likely_band_axis, stated_band_axis
from .band_images import marked_wavelengths
from .gdal import check_size, open_gdal
from .raster_name import RasterName
from .raw import raw_pixels

_SENSOR_DATA = (tifffile.PHOTOMETRIC.CFA, tifffile.PHOTOMETRIC.LINEAR_RAW)
# It would print a warning for each odd tag, most of which GDAL reads well.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def undeveloped(name: str) -> UserError:
    """The error for a camera's raw file, of which GDAL would read only the thumbnail."""
    return UserError(
        "{path} is a camera's raw file, which holds no finished picture. Develop it to a 16-bit TIFF first, for "
        "example in RawTherapee or Lightroom.",
        path=name,
    )


@contextmanager
def _tiff(name: str, path: str) -> Iterator[tifffile.TiffFile]:
    try:
        with tifffile.TiffFile(path) as file:
            yield file
    except UserError:
        raise
    except (ValueError, LookupError, TypeError, RuntimeError, StructError) as error:
        raise damaged(name, error) from None


def _pictures(file: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    """Every page and sub-page that is not a mask."""
    pages = [page.aspage() for page in file.pages]
    pages += [inner.aspage() for page in pages if page.subifds for inner in page.pages or ()]
    return [page for page in pages if not page.is_mask]


def _area(page: tifffile.TiffPage) -> int:
    return page.imagelength * page.imagewidth


def _wavelengths(file: tifffile.TiffFile, pages: list[tifffile.TiffPage], count: int) -> Array | None:
    """From OME's channels, ImageJ's slice labels, or each page's name or description."""
    channels = re.findall(r"<(?:\w+:)?Channel\b[^>]*>", file.ome_metadata or "")
    labellings = [
        *(re.findall(rf'\b{key}="([^"]*)"', "".join(channels)) for key in ("EmissionWavelength", "Name")),
        (file.imagej_metadata or {}).get("Labels", ()),
        *([page.tags.valueof(tag, "") for page in pages] for tag in ("PageName", "ImageDescription")),
    ]
    for labels in labellings:
        lines = [html.unescape(str(label)).partition("\n")[0] for label in labels]
        marked = marked_wavelengths(lines)
        if len(marked) == count and all(marked) and plausible(np.ravel(marked)) is not None:
            return np.ravel(marked)
        for pattern in (r"(\d+(?:\.\d+)?)[ _]?(?:nm|[uµμ]m)", r"^\D*(\d{3,4}(?:\.\d+)?)\D*$"):
            numbers = [found[1] for line in lines if (found := re.search(pattern, line, re.IGNORECASE))]
            values = np.array(numbers, float)
            counted = "nm" not in pattern and len(values) > 1 and (values.min() < 200 or (np.diff(values) == 1).all())
            if len(values) == count and not counted and plausible(values) is not None:
                return plausible(values)
    return None


def _stack_axes(source: RasterName, file: tifffile.TiffFile, shape: tuple[int, ...]) -> str:
    """Pages are bands, unless the file is an array that Python saved as it stood, a page to each of its rows."""
    if source.axes:
        return checked_axes(source.axes, shape, source.file)
    if not file.shaped_metadata or len(file.shaped_metadata[0]["shape"]) != 3:
        return "byx"
    letters = "".join(map(axis_letter, file.shaped_metadata[0].get("axes", "???")))
    band = stated_band_axis(shape, letters, ())
    if band is None:
        band = likely_band_axis(shape, 0, ())
    return checked_axes("", shape, source.file) if band is None else completed(letters, band)


def _stack_pixels(
    source: RasterName, file: tifffile.TiffFile, pages: list[tifffile.TiffPage], count: int, scratch: Path
) -> Pixels:
    """Read in place where the pages lie end to end, and otherwise from a copy that is unpacked page by page."""
    first = pages[0]
    stored = (count, first.imagelength, first.imagewidth)
    axes = _stack_axes(source, file, stored)
    shape = tuple(stored[axes.index(axis)] for axis in "byx")
    order = tuple("byx".index(axis) for axis in axes)
    check_size(source.file, *shape)
    dtype, start = np.dtype(first.dtype), first.dataoffsets[0]
    in_line = all(page.is_final and page.dataoffsets[0] == start + i * first.nbytes for i, page in enumerate(pages))
    if in_line and first.samplesperpixel == 1:
        return raw_pixels(Path(source.file), dtype.newbyteorder(file.byteorder), shape, order, start)
    with tempfile.NamedTemporaryFile(dir=scratch, suffix=".raw", delete=False) as copy:
        for page in pages:
            # As in a folder of filter shots, a colour page gives its brightest channel.
            copy.write(page.asarray(squeeze=False)[..., :3].max((0, 1, 4)).tobytes())
    return raw_pixels(Path(copy.name), dtype, shape, order)


def _several(source: RasterName, count: int) -> UserError:
    return UserError(
        "{path} has {count} pages that are not the bands of one picture. Name one, as in {path}|page=1, or save the "
        "bands as a stack of their own.",
        path=source.file,
        count=count,
    )


def _main_pages(source: RasterName, pages: list[tifffile.TiffPage]) -> list[tifffile.TiffPage]:
    """Without previews. Bands may come with a colour preview of their size, and a scan with an infrared page."""
    largest = max(map(_area, pages))
    large = [page for page in pages if 2 * _area(page) > largest]
    grey = [page for page in large if page.samplesperpixel == 1]
    colour = [page for page in large if page.samplesperpixel > 1]
    main = grey if len(grey) > 1 and len(colour) <= 1 else colour or grey
    if len({(page.shape, page.dtype) for page in main}) > 1:
        raise _several(source, len(pages))
    return main


def _is_hyperstack(file: tifffile.TiffFile) -> bool:
    """Whether ImageJ or OME says that the pages run through more than one of channel, depth, time and place."""
    sizes = [(file.imagej_metadata or {}).get(key, 1) for key in ("channels", "slices", "frames")]
    ome = file.ome_metadata or ""
    sizes += map(int, re.findall(r'\bSize[CZT]="(\d+)"', ome)[:3])
    return sum(size > 1 for size in sizes) > 1


def open_tiff(name: str, source: RasterName, workspace: Workspace) -> Raster:
    """The page that is asked for; or else the largest picture, or all the pages of that size as its bands."""
    with _tiff(name, source.file) as file:
        pages = _pictures(file)
        if not pages:  # GDAL will say what is wrong with it.
            return open_gdal(name, source.file, workspace)
        if file.pages.first.is_dng or any(page.photometric in _SENSOR_DATA for page in pages):
            raise undeveloped(name)
        full = [page for page in pages if not page.is_reduced] or pages
        if _area(max(full, key=_area)) < _area(max(pages, key=_area)):
            full = pages

        def opened(page: tifffile.TiffPage) -> Raster:
            if len(full) == 1 and page is pages[0]:
                return open_gdal(name, source.file, workspace)
            place = f"off:{page.offset}" if page.is_subifd else page.treeindex[0] + 1
            return open_gdal(name, f"GTIFF_DIR:{place}:{Path(source.file).absolute()}", workspace)

        if source.page:
            if source.page not in map(str, range(1, len(full) + 1)):
                raise _several(source, len(full))
            return opened(full[int(source.page) - 1])
        bands = _main_pages(source, full)
        largest = bands[0]
        count = len(bands)
        if len(pages) == 1 and largest.is_final:  # Above 4 GB, ImageJ lists only the first of its pages.
            count = (file.imagej_metadata or {}).get("images", 1) if largest.samplesperpixel == 1 else 1
        if len(pages) < (file.imagej_metadata or {}).get("images", 0) != count:
            raise damaged(name, ValueError("it has fewer pages than it says"))
        if count == 1:
            return opened(largest)
        wavelengths = _wavelengths(file, bands, count)
        if _is_hyperstack(file) or (bands[0].samplesperpixel > 1 and wavelengths is None):
            raise _several(source, len(full))
        first = opened(bands[0])
        pixels = _stack_pixels(source, file, bands, count, workspace.scratch)
    grid = replace(first.grid, height=pixels.shape[1], width=pixels.shape[2])
    header = Header.plain(len(pixels), wavelengths if len(pixels) == count else None)
    return Raster.of(name, pixels, grid, header, nodata=first.nodata, workspace=workspace)
