"""Superpixels of a whole picture."""

from contextlib import ExitStack

import numpy as np

from ...algorithms.classification.protocol import HALO, PATCH
from ...algorithms.kernel import Array
from ...algorithms.segmentation.slic import COMPACTNESSES, STEPS, search_slic
from ...algorithms.segmentation.superpixel_svm import clean_channels, lab_of, superpixel_moments
from ..framework.output import Output
from ..georeferencing.grid import BLOCK
from ..images.picture import Picture
from ..raster.chunks import Chunk
from ..raster.geotiff import new_raster


def slic_settings(picture: Picture, step: int | None, compactness: float | None) -> tuple[int, float]:
    """The `step` and `compactness`, with those not given searched for on a small sample."""
    patches, valid, _ = picture.survey(25)
    valid = valid.reshape(-1, PATCH)
    lab = lab_of(clean_channels(patches.reshape(3, -1, PATCH), valid))
    return search_slic(lab, valid, (step,) if step else STEPS, (compactness,) if compactness else COMPACTNESSES)


def write_superpixels(output: Output, mosaic: Output | None, picture: Picture, step: int, compactness: float) -> int:
    """Write their numbers and, as a `mosaic`, their mean colours. Gives their count. None crosses a block's border."""

    def cut(chunk: Chunk) -> tuple[Array, Array]:
        channels = clean_channels(chunk.values, chunk.valid)[chunk.core].copy()
        superpixels, moments = superpixel_moments(channels, chunk.valid[chunk.core] & chunk.wanted, step, compactness)
        colours = np.zeros((len(moments) + 1, 4), np.uint8)  # The last is clear, for no-data.
        colours[:-1, :3] = moments[:, :3].round()
        colours[:-1, 3] = 255
        return superpixels, colours

    grid, count = picture.raster.area_grid, 0
    with ExitStack() as stack:
        numbers = stack.enter_context(new_raster(output, grid, 1, np.uint32, nodata=0, predictor=2))
        means = mosaic and stack.enter_context(new_raster(mosaic, grid, 4, np.uint8, photometric="rgb", alpha="yes"))
        for window, (superpixels, colours) in picture.raster.map_chunks(cut, picture.read, HALO, block=BLOCK):
            numbered = np.where(superpixels < 0, 0, superpixels + np.int64(count + 1))
            numbers.write(numbered.astype(np.uint32), 1, window=window)
            if means:
                means.write(colours.T[:, superpixels], window=window)
            count += len(colours) - 1
    return count
