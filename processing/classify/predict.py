"""Running a model over a photograph or a cube."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...algorithms.classification.protocol import Classifier, Labelling, Survey
from ...algorithms.colour.colorimetry import mixed
from ..class_maps.stored_map import Chunks
from ..framework.messages import UserError
from ..georeferencing.grid import BLOCK
from ..images.cube import Cube
from ..images.picture import Picture
from ..raster.chunks import Chunk, Read
from ..raster.encoding import Encoding, Mode
from .model_bands import camera_blur, onto_model
from .model_file import Input, Model


def predict(model: Model, image: Picture | Cube, whole_blocks: bool = False) -> Chunks:
    """The class map, chunk by chunk.

    A classifier that looks at its neighbours sees whole blocks of the fixed grid, so that no extent, mask or tile size
    changes a pixel's class. A caller that itself depends on the chunks' borders asks for `whole_blocks`.
    """
    read: Read
    if isinstance(image, Picture):
        classifier, read = model.classifier, _as_learnt(image, model).read
        block, beyond = BLOCK, classifier.halo // 4  # Past the edge, a rim of no-data is enough.
    else:
        classifier, read = _adapted(image, model)
        block = image.wide_side if classifier.halo else image.side
        beyond = classifier.halo
    is_blocked = classifier.halo or whole_blocks
    label = partial(_label, classifier)
    return image.raster.map_chunks(label, read, classifier.halo, beyond, block if is_blocked else None)


def _label(classifier: Classifier, chunk: Chunk) -> Labelling:
    wanted = chunk.wanted
    if not wanted.any() or not chunk.valid[chunk.core][wanted].any():
        return Labelling(np.full(wanted.shape, -1, np.int16), np.zeros(wanted.shape, np.uint8))
    return classifier.label(np.ascontiguousarray(chunk.values), chunk.valid).cropped(chunk.core, wanted)


def _suits(picture: Picture, learnt_from: Input) -> bool:
    """Grey is often saved as a palette or as three equal bands."""
    if learnt_from.kind == "grey" and not picture.grey:
        return bool(np.ptp(picture.survey(32)[0], axis=0).max() <= 1)
    return picture.grey == (learnt_from.kind == "grey")


def _as_learnt(picture: Picture, model: Model) -> Picture:
    """On the scale of the model's own picture; and, if it is that very picture, with the values that the model saw."""
    raster = picture.raster
    if model.method.spectral:
        raise UserError("This model is for spectral images, and not for photographs.")
    if not _suits(picture, model.input):
        raise UserError(
            "The model and {path} do not match: one is in colour and the other grey. Train a model on a picture of "
            "this kind.",
            path=raster.name,
        )
    if model.input.exposure:
        return picture.beside(model.input.exposure)
    if Path(raster.name).name == model.input.unconverted and raster.encoding.mode is Mode.RGB_OR_GREY:
        return replace(picture, raster=replace(raster, encoding=Encoding()))
    return picture


def _adapted(cube: Cube, model: Model) -> tuple[Classifier, Read]:
    """The classifier for this cube, and what reads the cube in the model's bands."""
    matrix = onto_model(cube, model.input)
    if matrix is None:
        return model.classifier.adapted(partial(cube.survey, wanted=False)), cube.read

    def survey() -> Survey:
        values, valid = cube.survey(wanted=False)
        return mixed(matrix, values), valid

    return model.classifier.adapted(survey, camera_blur(cube, model.input)), cube.through(partial(mixed, matrix))
