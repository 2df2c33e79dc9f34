"""GeoTIFFs that are pictures, or are made of an input's bands."""

import base64
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

import numpy as np
from rasterio.enums import ColorInterp
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from ...algorithms.colour.colorimetry import encoded
from ...algorithms.colour.profiles import fractions_of, prophoto_profile, srgb_profile
from ...algorithms.filters.linear import linear_filter
from ...algorithms.kernel import Array
from ..framework.output import Output
from ..georeferencing.grid import Grid
from ..raster.blocks import write_all, write_blocks
from ..raster.chunks import Chunk
from ..raster.encoding import LAB, Mode, full_scale
from ..raster.geotiff import Write, name_bands, new_floats, new_raster
from ..raster.palette import colour_bands
from ..raster.raster import RGB, Raster
from .colours import LAB_TAG, PLANES
from .cube import Cube
from .picture import Picture, is_grey, is_picture, white_of


def _embedding(profile: bytes | None) -> dict[str, str]:
    """GDAL's option that embeds a profile."""
    return {"source_icc_profile": base64.b64encode(profile).decode()} if profile else {}


def _write_masked(target: DatasetWriter, window: Window, values: Array, valid: Array) -> None:
    """Many programs ignore a TIFF's mask, so what it hides is not written."""
    target.write(values if valid.all() else np.where(valid, values, 0), window=window)
    target.write_mask(valid, window=window)


@contextmanager
def _new_rgb(output: Output, grid: Grid, dtype: type[np.integer], profile: bytes) -> Iterator[Write]:
    """An RGB picture, from a profile's values of 0 to 1."""
    options = {"photometric": "rgb", "predictor": 2, "zlevel": 1, **_embedding(profile)}
    with new_raster(output, grid, 3, dtype, **options) as target:

        def write(window: Window, fractions: Array, valid: Array) -> None:
            _write_masked(target, window, (fractions * np.iinfo(dtype).max + 0.5).astype(dtype), valid)

        yield write


def new_srgb(output: Output, grid: Grid, deep: bool = False) -> AbstractContextManager[Write]:
    """A picture of 8 or, if `deep`, 16 bits, from sRGB values of 0 to 1."""
    return _new_rgb(output, grid, np.uint16 if deep else np.uint8, srgb_profile())


def write_corrected(output: Output, picture: Picture, correct: Callable[[Array], Array]) -> None:
    """Write, as sRGB of 16 bits, what a function makes of each pixel's linear sRGB."""

    def as_srgb(chunk: Chunk) -> tuple[Array, Array]:
        return encoded(chunk.values), chunk.valid & chunk.wanted

    raster = picture.raster
    with new_srgb(output, raster.area_grid, deep=True) as write:
        write_all(raster.map_chunks(as_srgb, picture.through(correct), bands=PLANES), write, raster)


def write_linear(output: Output, cube: Cube, matrix: Array, offset: Array, bands: int | list[str] | Array) -> None:
    """Write a `matrix` times each pixel's spectrum, plus an `offset`. The `bands` are as for `new_floats`."""
    added = offset.astype(np.float32)[:, None, None]
    with new_floats(output, cube.raster.area_grid, bands) as write:
        write_blocks(cube.raster, cube.through(lambda values: linear_filter(matrix, values) + added), write)


def new_copy(output: Output, like: Raster, grid: Grid) -> AbstractContextManager[Write]:
    """A raster with the bands and the colours of another raster, from values as that one stores them.

    No-data becomes a mask, since a filtered or resampled pixel may come to equal the no-data value.
    """
    return (_new_converted if like.encoding.mode in (*LAB, Mode.CMYK) else _new_alike)(output, like, grid)


@contextmanager
def _new_converted(output: Output, like: Raster, grid: Grid) -> Iterator[Write]:
    """GIS programs cannot show Lab or CMYK at every depth, so these become an RGB that clips none of their colours."""
    encoding, count = like.encoding, len(colour_bands(like))
    white = encoding.white or full_scale(like.dtype)
    profile = prophoto_profile() if encoding.mode in LAB or encoding.profile else srgb_profile()
    with _new_rgb(output, grid, np.uint16, profile) as write:
        yield lambda window, values, valid: write(
            window, fractions_of(encoding.light(values[:count], white), profile), valid
        )


def _depth(like: Raster) -> dict[str, int]:
    """The tag that states a photograph's white, since a part of it may lack the highlights that showed it."""
    if like.dtype != np.uint16 or like.colour_table or not (is_picture(like) or is_grey(like)):
        return {}
    white = white_of(like)
    known = like.encoding.white or like.encoding.significant_bits or white == full_scale(like.dtype)
    return {"TIFFTAG_MAXSAMPLEVALUE": int(white)} if known else {}


@contextmanager
def _new_alike(output: Output, like: Raster, grid: Grid) -> Iterator[Write]:
    encoding = like.encoding
    rgb = tuple(like.roles[band] for band in like.bands) == RGB
    inverted = encoding.mode is Mode.WHITE_IS_ZERO
    palette = bool(like.colour_table) and not inverted
    options = {
        "photometric": "miniswhite" if inverted else "palette" if palette else "rgb" if rgb else "minisblack",
        "zlevel": 1,
        "num_threads": like.workspace.threads if rgb else 1,  # Threads trip over a mask beside extra bands.
        "predictor": 3 if like.dtype.kind == "f" else 2,
        **_embedding(encoding.profile),
    }
    if like.dtype == np.uint8 and encoding.white and encoding.white < 255:
        options |= {"nbits": int(encoding.white).bit_length(), "predictor": 1}
    with new_raster(output, grid, len(like.bands), like.dtype, **options) as target:
        target.update_tags(**_depth(like))
        if LAB_TAG in like.tags:
            target.update_tags(**{LAB_TAG: like.tags[LAB_TAG]})
        if palette:
            target.write_colormap(1, like.colour_table)
        elif not inverted:
            target.colorinterp = [
                ColorInterp.undefined if like.roles[band] == ColorInterp.alpha else like.roles[band]
                for band in like.bands
            ]

        bands, header = list(like.bands), like.header
        if header.wavelengths is not None:
            name_bands(target, header.wavelengths[bands])
        if (header.factors != 1).any() or header.offsets.any():
            target.scales, target.offsets = header.factors[bands].tolist(), header.offsets[bands].tolist()
        for band in np.flatnonzero(~header.good[bands]).tolist():
            target.update_tags(band + 1, bbl=0)
        yield partial(_write_masked, target)
