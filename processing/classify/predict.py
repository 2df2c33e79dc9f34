"""Running a model over a photograph or a cube."""

from functools import partial

import numpy as np

from ...algorithms.classification.protocol import Classifier, Labelling, Survey
from ...algorithms.colour.colorimetry import mixed
from ..class_maps.stored_map import Chunks
from ..georeferencing.grid import BLOCK
from ..images.cube import Cube
from ..images.picture import Picture
from ..raster.chunks import Chunk, Read
from .adapting import Label, anywhere, for_picture
from .model_bands import camera_blur, onto_model
from .model_file import Model


def predict(model: Model, image: Picture | Cube, whole_blocks: bool = False) -> Chunks:
    """The class map, chunk by chunk.

    A classifier that looks at its neighbours sees whole blocks of the fixed grid, so that no extent, mask or tile size
    changes a pixel's class. A caller that itself depends on the chunks' borders asks for `whole_blocks`.
    """
    if isinstance(image, Picture):
        halo = model.classifier.halo
        return label_picture(image, *for_picture(model, image), halo, BLOCK if halo or whole_blocks else None)
    classifier, read = _adapted(image, model)
    halo, label = classifier.halo, partial(_label, partial(anywhere, classifier))
    return image.raster.map_chunks(
        label, read, halo, halo, image.wide_side if halo else image.side if whole_blocks else None
    )


def label_picture(picture: Picture, label: Label, read: Read, halo: int, block: int | None) -> Chunks:
    """Chunk by chunk. Past the edge, a narrow rim of no-data is enough."""
    return picture.raster.map_chunks(partial(_label, label), read, halo, halo // 4, block)


def _label(label: Label, chunk: Chunk) -> Labelling:
    wanted = chunk.wanted
    if not wanted.any() or not chunk.valid[chunk.core][wanted].any():
        return Labelling(np.full(wanted.shape, -1, np.int16), np.zeros(wanted.shape, np.uint8))
    corner = chunk.seen.row_off, chunk.seen.col_off
    return label(np.ascontiguousarray(chunk.values), chunk.valid, corner).cropped(chunk.core, wanted)


def _adapted(cube: Cube, model: Model) -> tuple[Classifier, Read]:
    """The classifier for this cube, and what reads the cube in the model's bands."""
    matrix = onto_model(cube, model.input)
    if matrix is None:
        return model.classifier.adapted(partial(cube.survey, wanted=False)), cube.read

    def survey() -> Survey:
        values, valid = cube.survey(wanted=False)
        return mixed(matrix, values), valid

    return model.classifier.adapted(survey, camera_blur(cube, model.input)), cube.through(partial(mixed, matrix))
