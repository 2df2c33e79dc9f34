"""Writing what a cube of reflectance looks like."""

from contextlib import ExitStack

import numpy as np
from rasterio.windows import Window

from ...algorithms.colour.colorimetry import encoded, lab_of, mixed, srgb_to_xyz
from ...algorithms.kernel import Array
from ..framework.options import LightOptions
from ..framework.output import Output
from ..images.colours import LAB_TAG, light_tag
from ..images.cube import Cube
from ..images.writing import new_srgb
from ..raster.blocks import write_blocks
from ..raster.geotiff import new_floats


def write_true_colour(picture: Output, lab: Output | None, cube: Cube, light: LightOptions) -> None:
    """In one pass: an sRGB `picture`, which is always in daylight, and `lab` under the `light`."""
    grid = cube.raster.area_grid
    weights = cube.colour_weights(light.illuminant, light.observer)
    to_srgb = np.linalg.solve(srgb_to_xyz(), cube.colour_weights())
    read = cube.through(lambda bands: np.r_[encoded(mixed(to_srgb, bands)), lab_of(weights, bands)])
    with ExitStack() as stack:
        write_picture = stack.enter_context(new_srgb(picture, grid))
        tags = {LAB_TAG: light_tag(light)}
        write_lab = lab and stack.enter_context(new_floats(lab, grid, ["L*", "a*", "b*"], **tags))

        def write(window: Window, values: Array, valid: Array) -> None:
            write_picture(window, values[:3], valid)
            if write_lab:
                write_lab(window, values[3:], valid)

        write_blocks(cube.raster, read, write)
