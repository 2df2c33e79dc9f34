"""A method's map as a small picture, and its likeness to a reference map: RMSE, PSNR and SSIM."""

import time
from dataclasses import replace

import numpy as np
from PIL import Image
from rasterio.windows import Window
from skimage.metrics import structural_similarity

from ...algorithms.kernel import Array
from ..class_maps.outputs import map_image
from ..framework.messages import UserError, tr
from ..georeferencing.grid import grown, overlap, within
from ..images.classes import ClassRaster, as_classes
from ..images.cube import Cube
from ..images.opening import open_source
from ..raster.previews import Preview
from ..raster.purpose import Purpose
from ..vector.legend import Legend, matched
from .model_file import Model
from .predict import predict

PICTURE = 700


def open_reference(name: str, cube: Cube) -> ClassRaster:
    """A map of true classes, which must lie on the cube's pixels."""
    reference = as_classes(open_source(name, cube.raster.workspace, Purpose.CLASSES))
    ours, theirs = cube.raster.grid, reference.raster.grid
    in_our_pixels = ~ours.transform @ theirs.transform
    if ours.shape != theirs.shape or not in_our_pixels.almost_equals(in_our_pixels.identity(), 0.01):
        raise UserError("The reference map {path} must have the same pixels as the input.", path=name)
    return reference


class _Likeness:
    """Of a map to a reference when both are drawn in colour, summed as the map's chunks go by."""

    def __init__(self, reference: ClassRaster, legend: Legend, area: Window) -> None:
        self.reference = reference
        self.origin = Window(-area.col_off, -area.row_off, 0, 0)
        self.legend, indices = matched(legend, reference.legend, True)
        self.indices = np.array([*indices, -1])
        self.colours = np.array([*(entry.rgb for entry in self.legend), (0, 0, 0)], np.float32)
        self.pixels = self.right = self.squared_error = self.ssim_pixels = self.ssim = 0.0

    def truth(self, window: Window) -> Array:
        """The reference's labels in a window of the map, as indices into `legend`."""
        return np.asarray(self.indices[self.reference.read(within(window, self.origin))])

    def add(self, window: Window, labels: Array) -> None:
        truth = self.truth(window)
        both = (truth >= 0) & (labels >= 0)
        ours, theirs = self.colours[np.where(both, labels, -1)], self.colours[np.where(both, truth, -1)]
        self.pixels += both.sum()
        self.right += (truth == labels)[both].sum()
        self.squared_error += np.square(ours - theirs).sum(dtype=float) / 3
        if min(both.shape) >= 7:  # The side of SSIM's window.
            ssim = structural_similarity(ours, theirs, data_range=255, channel_axis=2, full=True)[1]
            self.ssim_pixels += both.sum()
            self.ssim += ssim[both].sum(dtype=float) / 3

    def figures(self) -> dict[str, float]:
        if not self.pixels:
            return {}
        rmse = float(np.sqrt(self.squared_error / self.pixels))
        return {
            "map_accuracy": float(self.right / self.pixels),
            "rmse": rmse,
            "psnr": float(20 * np.log10(255 / max(rmse, 0.00255))),
            "ssim": float(self.ssim / max(self.ssim_pixels, 1)),
        }


def mapped(model: Model, cube: Cube, reference: ClassRaster | None) -> tuple[Image.Image, dict[str, float]]:
    """The map as a picture; and its time, and its likeness to any reference."""
    preview = Preview(cube.raster.area_grid.shape, PICTURE)
    likeness = _Likeness(reference, model.legend, cube.raster.area) if reference else None
    start, measuring = time.perf_counter(), 0.0
    for window, labelling in predict(model, cube, whole_blocks=True):
        preview.add(window, labelling.labels)
        if likeness:
            paused = time.perf_counter()
            likeness.add(window, labelling.labels)
            measuring += time.perf_counter() - paused
    figures = {"mapping_seconds": time.perf_counter() - start - measuring}
    return map_image(preview.values, model.legend), figures | (likeness.figures() if likeness else {})


def shown_part(cube: Cube) -> Cube:
    """With no reference to measure them by, the maps are only small pictures, and need not cover a large image."""
    area = cube.raster.area
    if cube.raster.stencil or area.width * area.height <= 2 * PICTURE**2:
        return cube
    cube.raster.workspace.progress.note(
        "The maps, and their times, are of the middle of the image only. Give 'extent' to choose another part."
    )
    middle = grown(Window(area.col_off + area.width // 2, area.row_off + area.height // 2, 0, 0), PICTURE // 2)
    return Cube(replace(cube.raster, area=overlap(middle, area)))


def first_pictures(cube: Cube, reference: ClassRaster | None, legend: Legend) -> list[tuple[str, Image.Image]]:
    """What the maps are shown beside: the cube, and any reference in the colours of the `legend`."""
    pictures = [(tr("Photograph"), cube.reduced(PICTURE)[0])]
    if reference:
        preview = Preview(cube.raster.area_grid.shape, PICTURE)
        both, indices = matched(legend, reference.legend, True)
        for window, labels in cube.raster.map_chunks(lambda chunk: reference.read(chunk.window)):
            preview.add(window, np.array([*indices, -1])[labels])
        pictures.append((tr("Reference map"), map_image(preview.values, both)))
    return pictures
