"""Mapping another picture with a saved model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.options import ClassMapOptions, CubeOptions
from .map_damage import SMALLEST

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(ClassMapOptions, CubeOptions):
    input: str = parameter(
        Kind.RASTER,
        "Picture or spectral image",
        "It must be the same kind of image that the model learnt from.",
        required=True,
    )
    model: str = parameter(
        Kind.FILE,
        "Model",
        "A model saved by a tool that learns from samples, such as 'Segment a painting' or 'Classify pigments'.",
        required=True,
        handed_on="model",
    )
    samples: str | None = parameter(
        Kind.LAYER,
        "Extra samples",
        "Samples on this photograph, at places where the model is wrong or a paint is new. They are added to what the "
        "model has already learnt.",
    )
    class_field: str | None = shared.CLASS_FIELD
    smallest: float | None = changed(SMALLEST, advanced=True)
    seed: int = shared.SEED
    extended_model: Output | None = parameter(
        Kind.FILE_OUT,
        "Model with the extra samples",
        "Save the improved model here, to use it on further photographs.",
        choices=shared.MODELS,
    )


@tool("Apply a model", shared.CHECKING, _Options, class_count="Classes", polygon_count="Number of polygons")
def apply_model(options: _Options, job: Job) -> Results:
    """Map another beam or wall with a saved model, keeping the same class names, codes and colours.

    A photograph may differ in white balance and exposure, but it should have a similar resolution. Paint that the model
    does not know is marked as unknown, and you can teach it with extra samples. A spectral image is resampled to the
    model's bands.
    """
    from ..class_maps.kinds import without_smaller
    from ..class_maps.outputs import check_outputs, finish
    from ..classify.extending import extended
    from ..classify.model_file import load_model
    from ..classify.predict import predict
    from ..framework.messages import tr
    from ..images.cube import open_cube
    from ..images.picture import open_picture
    from ..report.html import Accuracy

    model = load_model(options.model)
    image = (
        open_cube(options, job.workspace, keeps_zeros=model.input.keeps_zeros)
        if model.method.spectral
        else open_picture(options, job.workspace)
    )
    options = without_smaller(options, options.smallest, image.raster.grid)
    check_outputs(options, image)
    model = extended(model, image, options.samples, options.class_field, options.seed, options.extended_model)
    why = tr(
        "The map was not checked against any samples on this picture, so its accuracy is not known. 'Assess accuracy' "
        "measures it."
    )
    accuracy = Accuracy(why, None, model.legend)
    return finish(image, predict(model, image), model.legend, accuracy, options.output, options)
