"""Superpixels of a whole picture."""

from contextlib import ExitStack

import numpy as np
from rasterio.windows import Window

from ...algorithms.classification.protocol import HALO, PATCH
from ...algorithms.kernel import Array
from ...algorithms.segmentation.slic import COMPACTNESSES, STEPS, search_slic
from ...algorithms.segmentation.superpixel_svm import clean_channels, describe, lab_of
from ..framework.job import Job
from ..georeferencing.grid import grown
from ..images.picture import Picture
from ..raster.geotiff import new_raster


def slic_settings(job: Job, picture: Picture) -> tuple[int, float]:
    """The job's `step` and `compactness`, with those not given searched for on a small sample."""
    patches, valid, _ = picture.survey(job, 25)
    valid = valid.reshape(-1, PATCH)
    lab = lab_of(clean_channels(patches.reshape(3, -1, PATCH), valid))
    return search_slic(
        lab, valid, (job.step,) if job.step else STEPS, (job.compactness,) if job.compactness else COMPACTNESSES
    )


def write_superpixels(job: Job, picture: Picture, step: int, compactness: float) -> int:
    """Write the job's `output` and `mosaic`, and count the superpixels. None crosses from one cell to the next."""
    raster, count = picture.raster, 0

    def cut(window: Window) -> tuple[Array, Array]:
        rgb, valid = picture.read(grown(window, HALO))
        core = np.s_[HALO:-HALO, HALO:-HALO]
        cells, moments = describe(
            clean_channels(rgb, valid)[core].copy(), valid[core] & raster.wanted(window), step, compactness
        )
        return cells, np.r_[np.c_[moments[:, :3].round(), np.full(len(moments), 255)], np.zeros((1, 4))].astype(
            np.uint8
        )

    with ExitStack() as stack:
        numbers = stack.enter_context(
            new_raster(job, job.output, raster.area_grid, 1, np.uint32, nodata=0, predictor=2)
        )
        mosaic = job.mosaic and stack.enter_context(
            new_raster(job, job.mosaic, raster.area_grid, 4, np.uint8, photometric="rgb", alpha="yes")
        )
        for window, (cells, colours) in raster.map(job, cut):
            numbers.write(np.where(cells < 0, 0, cells + np.int64(count + 1)).astype(np.uint32), 1, window=window)
            if mosaic:
                mosaic.write(colours.T[:, cells], window=window)
            count += len(colours) - 1
    return count
