"""Putting a raster on the wall."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.rectification import transformed
from ..job import Job
from ..messages import UserError
from ..reading.class_names import stated_legend, with_classes
from ..reading.classes import open_classes
from ..reading.grid import CELL, Grid, cells, moved
from ..reading.legend import Legend
from ..reading.opening import open_raster
from ..reading.raster import Raster
from ..reading.scale import scale_of
from ..writing.geotiff import Write, new_class_raster
from ..writing.pictures import new_copy
from ..writing.pouring import write_all
from .placing import Placing, fit_placing
from .resampling import matrix_of, warped

NEAREST_HORIZON = 0.4
"""What lies nearer to the horizon than this share of the control points' distance is too stretched to keep."""


def _wall_grid(job: Job, raster: Raster, placing: Placing) -> Grid:
    """Square pixels as fine as the photograph's are amid the control points."""
    source = raster.area_grid
    step = np.array([(0, 0), source.transform[0:4:3], source.transform[1:5:3]]) + placing.source.mean(0)
    landed = transformed(placing.matrix, step)
    scale = scale_of(placing.crs, *landed[0])
    size = job.resolution / scale.y if job.resolution else abs(np.linalg.det(landed[1:] - landed[0])) ** 0.5
    points = placing.target
    if job.points:
        outline = moved(
            np.array(shapely.box(0, 0, source.width, source.height).segmentize(max(source.shape) / 200)),
            source.transform,
        )
        rim = shapely.get_coordinates(outline)
        points = np.r_[
            points,
            transformed(
                placing.matrix, rim[placing.depth(rim) > min(NEAREST_HORIZON, placing.depth(placing.source).min())]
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
    return Grid(height, width, Affine(size, 0, west, 0, -size, north), placing.crs, scale)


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


def rectify_raster(job: Job) -> Placing:
    """Resample the input. Classes are never blended."""
    raster = open_raster(job)
    placing = fit_placing(job, raster.grid.bounds, raster.grid.transform)
    grid = _wall_grid(job, raster, placing)
    back = np.linalg.inv(matrix_of(~grid.transform) @ placing.matrix @ matrix_of(raster.grid.transform))
    legend = _legend(job, raster)
    classed = bool(legend or raster.colour_table)
    nearest = classed or (len(raster.bands) == 1 and raster.dtype.kind != "f")
    coarser = (raster.area.width * raster.area.height / (grid.width * grid.height)) ** 0.5 if job.resolution else 1
    windows = list(
        cells(grid.whole, max(CELL // 2 ** int(np.log2(max(coarser, 1) * max(len(raster.bands) / 4, 1) ** 0.5)), 16))
    )
    job.stage("Resampling", 1)
    with _new_classes(job, legend, grid) if legend else new_copy(job, raster, grid) as write:
        parts = job.each_cell(lambda window: warped(raster.read_wanted, raster.area, back, window, nearest), windows)
        write_all(zip(windows, parts, strict=True), write, raster)
    return placing
