"""A method's map as a small picture, and its likeness to a reference map."""

import time
from dataclasses import replace

import numpy as np
from PIL import Image
from rasterio.windows import Window
from skimage.metrics import structural_similarity

from ..class_maps.outputs import map_image
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import grown, overlap, within
from ..images.classes import ClassRaster, open_classes
from ..images.cube import Cube
from ..raster.previews import Preview
from ..vector.legend import Legend, matched
from .model_file import Model
from .spectral import labelled

PICTURE = 700


def reference_of(job: Job, cube: Cube) -> ClassRaster | None:
    """The job's `reference`, which must lie on the cube's pixels."""
    if not job.reference:
        return None
    reference = open_classes(job, "reference")
    ours, theirs = cube.raster.grid, reference.raster.grid
    if ours.shape != theirs.shape or not (~ours.transform @ theirs.transform).almost_equals(
        ~ours.transform @ ours.transform, 0.01
    ):
        raise UserError("The reference map {path} must have the same pixels as the input.", path=job.reference)
    return reference


def mapped(job: Job, cube: Cube, model: Model, reference: ClassRaster | None) -> tuple[Image.Image, dict[str, float]]:
    """The map as a picture; and its time, and its likeness to the reference when both are drawn in colour."""
    preview, area, sums = Preview(cube.raster.area_grid.shape, PICTURE), cube.raster.area, np.zeros(5)
    legend, indices = matched(model.legend, reference.legend if reference else [], True)
    colours, seconds = np.array([*(entry.rgb for entry in legend), (0, 0, 0)], np.float32), -time.perf_counter()
    for window, (labels, *_) in labelled(job, cube, model):
        preview.add(window, labels)
        seconds += time.perf_counter()
        if reference:
            truth = np.array([*indices, -1])[reference.read(within(window, Window(-area.col_off, -area.row_off, 0, 0)))]
            both = (truth >= 0) & (labels >= 0)
            ours, theirs = colours[np.where(both, labels, -1)], colours[np.where(both, truth, -1)]
            sums[:3] += both.sum(), (truth == labels)[both].sum(), np.square(ours - theirs).sum(dtype=float) / 3
            if min(both.shape) >= 7:
                likeness = structural_similarity(ours, theirs, data_range=255, channel_axis=2, full=True)[1]
                sums[3:] += both.sum(), likeness[both].sum(dtype=float) / 3
        seconds -= time.perf_counter()
    figures = {"mapping_seconds": seconds + time.perf_counter()}
    if sums[0]:
        rmse = float(np.sqrt(sums[2] / sums[0]))
        figures |= {
            "map_accuracy": sums[1] / sums[0],
            "rmse": rmse,
            "psnr": 20 * np.log10(255 / max(rmse, 0.00255)),
            "ssim": sums[4] / max(sums[3], 1),
        }
    return map_image(preview.values, model.legend), {name: float(value) for name, value in figures.items()}


def shown_part(job: Job, cube: Cube) -> Cube:
    """With no reference to measure them by, the maps are only small pictures, and need not cover a large image."""
    area = cube.raster.area
    if cube.raster.stencil or area.width * area.height <= 2 * PICTURE**2:
        return cube
    job.note("The maps, and their times, are of the middle of the image only. Give 'extent' to choose another part.")
    middle = grown(Window(area.col_off + area.width // 2, area.row_off + area.height // 2, 0, 0), PICTURE // 2)
    return Cube(replace(cube.raster, area=overlap(middle, area)))


def reference_picture(job: Job, cube: Cube, reference: ClassRaster, legend: Legend) -> Image.Image:
    """In the colours that the `legend` has for its classes."""
    preview, (both, indices) = Preview(cube.raster.area_grid.shape, PICTURE), matched(legend, reference.legend, True)
    for window, labels in cube.raster.map(job, reference.read):
        preview.add(window, np.array([*indices, -1])[labels])
    return map_image(preview.values, both)
