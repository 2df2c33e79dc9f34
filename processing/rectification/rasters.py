"""Putting a raster on the wall."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.registration.homography import transformed
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import BLOCK, Grid, blocks, moved
from ..georeferencing.scale import scale_of
from ..images.classes import open_classes
from ..images.opening import open_raster
from ..images.writing import new_copy
from ..raster.blocks import write_all
from ..raster.geotiff import Write, new_class_raster
from ..raster.raster import Raster
from ..raster.resampling import matrix_of, warped
from ..raster_formats.class_names import stated_legend, with_classes
from ..vector.legend import Legend
from .transformation import Transformation, fitted_transformation

NEAREST_HORIZON = 0.4
"""What lies nearer to the horizon than this share of the control points' distance is too stretched to keep."""


def _wall_grid(job: Job, raster: Raster, transformation: Transformation) -> Grid:
    """Square pixels as fine as the photograph's are amid the control points."""
    source = raster.area_grid
    step = np.array([(0, 0), source.transform[0:4:3], source.transform[1:5:3]]) + transformation.source.mean(0)
    landed = transformed(transformation.matrix, step)
    scale = scale_of(transformation.crs, *landed[0])
    size = job.resolution / scale.y if job.resolution else abs(np.linalg.det(landed[1:] - landed[0])) ** 0.5
    points = transformation.target
    if job.points:
        outline = moved(
            np.array(shapely.box(0, 0, source.width, source.height).segmentize(max(source.shape) / 200)),
            source.transform,
        )
        rim = shapely.get_coordinates(outline)
        points = np.r_[
            points,
            transformed(
                transformation.matrix,
                rim[
                    transformation.depth(rim) > min(NEAREST_HORIZON, transformation.depth(transformation.source).min())
                ],
            ),
        ]
    (west, south), (east, north) = points.min(0), points.max(0)
    width, height = (max(int(np.ceil(length / size - 1e-3)), 1) for length in (east - west, north - south))
    if width * height > 64 * source.width * source.height + 1e6:
        raise UserError(
            "The result would have {width} by {height} pixels, far more than the input. Check the control points and "
            "the resolution.",
            width=width,
            height=height,
        )
    return Grid(height, width, Affine(size, 0, west, 0, -size, north), transformation.crs, scale)


def _legend(job: Job, raster: Raster) -> Legend:
    """The classes of a raster that names any. Another program may have named only some of those that it holds."""
    legend = stated_legend(raster) if len(raster.bands) == 1 else []
    if not legend or "DANQING" in raster.tags:
        return legend
    return stated_legend(with_classes(raster, open_classes(job).legend))


@contextmanager
def _new_classes(job: Job, legend: Legend, grid: Grid) -> Iterator[Write]:
    """As `new_copy`, for a class map."""
    with new_class_raster(job, "output", grid, legend) as target:
        yield lambda window, codes, valid: target.write(
            np.where(valid, codes, target.nodata).astype(target.dtypes[0]), window=window
        )


def rectify_raster(job: Job) -> Transformation:
    """Resample the input. Classes are never blended."""
    raster = open_raster(job)
    transformation = fitted_transformation(job, raster.grid.bounds, raster.grid.transform)
    grid = _wall_grid(job, raster, transformation)
    back = np.linalg.inv(matrix_of(~grid.transform) @ transformation.matrix @ matrix_of(raster.grid.transform))
    legend = _legend(job, raster)
    classed = bool(legend or raster.colour_table)
    nearest = classed or (len(raster.bands) == 1 and raster.dtype.kind != "f")
    coarser = (raster.area.width * raster.area.height / (grid.width * grid.height)) ** 0.5 if job.resolution else 1
    windows = list(
        blocks(grid.whole, max(BLOCK // 2 ** int(np.log2(max(coarser, 1) * max(len(raster.bands) / 4, 1) ** 0.5)), 16))
    )
    job.stage("Resampling", 1)
    with _new_classes(job, legend, grid) if legend else new_copy(job, raster, grid) as write:
        parts = job.each_cell(lambda window: warped(raster.read_wanted, raster.area, back, window, nearest), windows)
        write_all(zip(windows, parts, strict=True), write, raster)
    return transformation
