"""Putting a raster on the wall."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from rasterio import Affine

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.output import Output
from ..framework.progress import Progress
from ..georeferencing.grid import BLOCK, Grid, blocks
from ..images.classes import as_classes
from ..images.writing import new_copy
from ..raster.blocks import write_all
from ..raster.chunks import Read, map_windows
from ..raster.geotiff import Write, new_class_raster
from ..raster.raster import Raster
from ..raster.resampling import matrix_of, warped
from ..raster_formats.class_names import stated_legend, with_classes
from ..vector.legend import Legend
from .fitting import fitted_transformation
from .options import ControlOptions
from .photograph import photograph_of
from .remapping import remapped
from .transformation import Transformation

FINER = 1.15
"""How much finer the pixels may be made, so that a whole number of them fills both sides of a rectangle."""


def grid_around(points: Array, size: float, transformation: Transformation) -> Grid:
    """Square pixels of this `size` that cover points on the wall."""
    west, south = points.min(0)
    east, north = points.max(0)
    width, height = (max(int(np.ceil(length / size - 1e-3)), 1) for length in (east - west, north - south))
    return Grid(height, width, Affine(size, 0, west, 0, -size, north), transformation.crs, transformation.scale)


def _dividing_size(sides: Array, size: float) -> float:
    """The pixel size, a little under `size`, that divides both sides best.

    Oblong pixels would always fit, but circles that are traced on them are no longer circles on the wall.
    """
    least = max(np.ceil(sides.max() / size - 1e-3), 1)
    counts = np.arange(least, min(least * FINER, least + 1e4) + 3)
    across = counts * sides.min() / sides.max()
    misses = np.abs(across - across.round().clip(1)).clip(1e-6)
    return float(sides.max() / counts[misses.argmin()])


def _grid_between(transformation: Transformation, size: float, is_fixed: bool, progress: Progress) -> Grid:
    """The rectangle of the four corners, to the nearest pixel. Unless their size `is_fixed`, it is chosen to fit."""
    sides = np.ptp(transformation.target, axis=0)
    size = size if is_fixed else _dividing_size(sides, size)
    covered = (sides / size).round().clip(1) * size
    if np.abs(covered - sides).max() > 0.05 * size:
        scale = transformation.scale
        progress.note(
            "The result measures {width:.6g} by {height:.6g} m. That is as near to the given size as a whole number "
            "of pixels allows.",
            width=covered[0] * scale.x,
            height=covered[1] * scale.y,
        )
    corner = transformation.target.min(0)
    return grid_around(np.array([corner, corner + covered]), size, transformation)


def _wall_grid(raster: Raster, transformation: Transformation, resolution: float | None, whole: bool) -> Grid:
    """Square pixels, by default as fine as the photograph's are amid the control points.

    They cover the control points and, if that is wanted `whole`, the photograph.
    """
    source = raster.area_grid
    size = resolution / transformation.scale.y if resolution else transformation.pixel_size(source.transform)
    if whole:
        grid = grid_around(np.r_[transformation.target, transformation.footprint(source)], size, transformation)
    else:
        grid = _grid_between(transformation, size, bool(resolution), raster.workspace.progress)
    if grid.width * grid.height > 64 * source.width * source.height + 1e6:
        raise UserError(
            "The result would have {width} by {height} pixels, far more than the input. Check the control points and "
            "the resolution.",
            width=grid.width,
            height=grid.height,
        )
    return grid


def _resampler(raster: Raster, transformation: Transformation, grid: Grid, nearest: bool) -> Read:
    read, pixels = raster.read_wanted, raster.grid.transform
    if transformation.projection:
        return partial(remapped, read, raster.area, pixels, transformation.to_input, grid.transform, nearest=nearest)
    back = np.linalg.inv(matrix_of(~grid.transform) @ transformation.matrix @ matrix_of(pixels))
    return partial(warped, read, raster.area, back, nearest=nearest)


def _legend(raster: Raster) -> Legend:
    """The classes of a raster that names any. Another program may have named only some of those that it holds."""
    legend = stated_legend(raster) if len(raster.bands) == 1 else []
    if not legend or "DANQING" in raster.tags:
        return legend
    return stated_legend(with_classes(raster, as_classes(raster).legend))


@contextmanager
def _new_classes(output: Output, legend: Legend, grid: Grid) -> Iterator[Write]:
    """As `new_copy`, for a class map."""
    with new_class_raster(output, grid, legend) as target:
        yield lambda window, codes, valid: target.write(
            np.where(valid, codes, target.nodata).astype(target.dtypes[0]), window=window
        )


def _block_side(raster: Raster, grid: Grid, resolution: float | None) -> int:
    """Less where a block of the result is made from more pixels or bands."""
    coarser = (raster.area.width * raster.area.height / (grid.width * grid.height)) ** 0.5 if resolution else 1
    heavier = max(coarser, 1) * max(len(raster.bands) / 4, 1) ** 0.5
    return max(BLOCK >> int(np.log2(heavier)), 16)


def rectify_raster(raster: Raster, output: Output, control: ControlOptions, resolution: float | None) -> Transformation:
    """Resample bilinearly, or by the nearest neighbour where the values may be classes."""
    workspace = raster.workspace
    transformation = fitted_transformation(control, photograph_of(raster), workspace.progress)
    grid = _wall_grid(raster, transformation, resolution, whole=bool(control.points))
    legend = _legend(raster)
    nearest = bool(legend or raster.colour_table) or (len(raster.bands) == 1 and raster.dtype.kind != "f")
    # The rounding of a place halfway between two pixels depends on the window, so these do not follow the tile size.
    windows = list(blocks(grid.whole, _block_side(raster, grid, resolution)))
    workspace.progress.stage("Resampling", 1)
    with _new_classes(output, legend, grid) if legend else new_copy(output, raster, grid) as write:
        parts = map_windows(_resampler(raster, transformation, grid, nearest), windows, workspace)
        write_all(zip(windows, parts, strict=True), write, raster)
    return transformation
