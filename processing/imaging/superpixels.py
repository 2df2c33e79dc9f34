"""Superpixels of a whole picture."""

from contextlib import ExitStack

import numpy as np

from ...algorithms.classification.protocol import HALO, PATCH
from ...algorithms.colour.spaces import lab_planes
from ...algorithms.features.colour_moments import colour_moments
from ...algorithms.filters.morphology import remove_flecks
from ...algorithms.kernel import Array
from ...algorithms.segmentation.slic import COMPACTNESSES, STEPS, search_slic, slic
from ..framework.output import Output
from ..georeferencing.grid import BLOCK
from ..images.picture import Picture
from ..raster.chunks import Chunk
from ..raster.geotiff import new_raster


def slic_settings(picture: Picture, step: int | None, compactness: float | None) -> tuple[int, float]:
    """The `step` and `compactness`, with those not given searched for on a small sample."""
    patches, valid, _ = picture.survey(25)
    valid = valid.reshape(-1, PATCH)
    lab = lab_planes(remove_flecks(patches.reshape(3, -1, PATCH), valid))
    tried = (step,) if step else STEPS, (compactness,) if compactness else COMPACTNESSES
    return search_slic(lab, valid, *tried, picture.raster.workspace.each)


def _in_mean_colours(rgb: Array, superpixels: Array) -> Array:
    """RGBA (4, rows, columns)."""
    means = colour_moments(np.moveaxis(rgb, 0, -1).astype(np.float32, order="C"), superpixels)[:, 0]
    colours = np.zeros((4, len(means) + 1), np.uint8)  # The last is clear, for no-data.
    colours[:3, :-1], colours[3, :-1] = means.T.round(), 255
    return colours.take(superpixels, 1)


def write_superpixels(output: Output, mosaic: Output | None, picture: Picture, step: int, compactness: float) -> int:
    """Write their numbers and, as a `mosaic`, their mean colours. Gives their count. None crosses a block's border."""

    def cut(chunk: Chunk) -> tuple[Array, Array | None]:
        rgb = remove_flecks(chunk.values, chunk.valid)[:, *chunk.core].copy()
        superpixels = slic(lab_planes(rgb), chunk.valid[chunk.core] & chunk.wanted, step, compactness)
        return superpixels, _in_mean_colours(rgb, superpixels) if has_mosaic else None

    has_mosaic = mosaic is not None
    grid, count = picture.raster.area_grid, 0
    with ExitStack() as stack:
        numbers = stack.enter_context(new_raster(output, grid, 1, np.uint32, nodata=0, predictor=2, zlevel=1))
        means = mosaic and stack.enter_context(new_raster(mosaic, grid, 4, np.uint8, photometric="rgb", alpha="yes"))
        for window, (superpixels, colours) in picture.raster.map_chunks(cut, picture.read, HALO, block=BLOCK):
            numbers.write((superpixels.astype(np.uint32) + np.uint32(count + 1)) * (superpixels >= 0), 1, window=window)
            if means:
                means.write(colours, window=window)
            count += int(superpixels.max()) + 1
    return count
