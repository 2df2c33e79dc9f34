"""Putting a raster on the wall."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.registration.distortion import footprint, landed_size
from ...algorithms.registration.homography import transformed
from ..framework.messages import UserError
from ..framework.output import Output
from ..georeferencing.grid import BLOCK, Grid, blocks, moved
from ..georeferencing.scale import scale_of
from ..images.classes import as_classes
from ..images.writing import new_copy
from ..raster.blocks import write_all
from ..raster.chunks import map_windows
from ..raster.geotiff import Write, new_class_raster
from ..raster.raster import Raster
from ..raster.resampling import matrix_of, warped
from ..raster_formats.class_names import stated_legend, with_classes
from ..vector.legend import Legend
from .options import ControlOptions
from .transformation import Transformation, fitted_transformation


def _wall_grid(raster: Raster, transformation: Transformation, resolution: float | None, whole: bool) -> Grid:
    """Square pixels, by default as fine as the photograph's are amid the control points.

    They cover the control points and, if that is wanted `whole`, the photograph.
    """
    source = raster.area_grid
    matrix = transformation.matrix
    centre = transformation.source.mean(0)
    scale = scale_of(transformation.crs, *transformed(matrix, centre[None])[0])
    pixel_sides = np.array(source.transform.column_vectors[:2])
    size = resolution / scale.y if resolution else landed_size(matrix, centre, pixel_sides)
    points = transformation.target
    if whole:
        frame = shapely.box(0, 0, source.width, source.height).segmentize(max(source.shape) / 200)
        rim = shapely.get_coordinates(moved(np.array(frame), source.transform))
        points = np.r_[points, footprint(matrix, rim, transformation.source)]
    west, south = points.min(0)
    east, north = points.max(0)
    width, height = (max(int(np.ceil(length / size - 1e-3)), 1) for length in (east - west, north - south))
    if width * height > 64 * source.width * source.height + 1e6:
        raise UserError(
            "The result would have {width} by {height} pixels, far more than the input. Check the control points and "
            "the resolution.",
            width=width,
            height=height,
        )
    return Grid(height, width, Affine(size, 0, west, 0, -size, north), transformation.crs, scale)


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
    transformation = fitted_transformation(control, raster.grid.bounds, workspace.progress, raster.grid.transform)
    grid = _wall_grid(raster, transformation, resolution, whole=bool(control.points))
    back = np.linalg.inv(matrix_of(~grid.transform) @ transformation.matrix @ matrix_of(raster.grid.transform))
    legend = _legend(raster)
    nearest = bool(legend or raster.colour_table) or (len(raster.bands) == 1 and raster.dtype.kind != "f")
    # The rounding of a place halfway between two pixels depends on the window, so these do not follow the tile size.
    windows = list(blocks(grid.whole, _block_side(raster, grid, resolution)))
    workspace.progress.stage("Resampling", 1)
    with _new_classes(output, legend, grid) if legend else new_copy(output, raster, grid) as write:
        parts = map_windows(partial(warped, raster.read_wanted, raster.area, back, nearest=nearest), windows, workspace)
        write_all(zip(windows, parts, strict=True), write, raster)
    return transformation
