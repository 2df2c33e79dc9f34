"""Mapping another picture with a saved model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, parameter, tool
from ..framework.options import ClassMapOptions, CubeOptions

if TYPE_CHECKING:
    from ..framework.job import Job


class _Options(ClassMapOptions, CubeOptions):
    input: str = parameter(
        Kind.RASTER, "Picture or spectral image", "Of the kind that the model learnt from.", required=True
    )
    model: str = parameter(
        Kind.FILE, "Model", "Saved by a tool that learns from samples.", required=True, handed_on="model"
    )


@tool("Apply a model", shared.CHECKING, _Options, class_count="Classes", polygon_count="Number of polygons")
def apply_model(options: _Options, job: Job) -> Results:
    """Map the next beam or wall with a model from an earlier one, under the same names, codes and colours.

    Photographs should have a like resolution and white balance. Spectra are resampled to the bands of the model.
    """
    from ..class_maps.outputs import check_outputs, finish
    from ..classify.model_file import load_model
    from ..classify.predict import predict
    from ..framework.messages import tr
    from ..images.cube import open_cube
    from ..images.picture import open_picture
    from ..report.html import Accuracy

    model = load_model(options.model)
    image = open_cube(options, job.workspace) if model.method.spectral else open_picture(options, job.workspace)
    check_outputs(options, image)
    why = tr("This picture has no samples, so its accuracy is not known. 'Assess accuracy' measures it.")
    accuracy = Accuracy(why, None, model.legend)
    return finish(image, predict(model, image), model.legend, accuracy, options.output, options)
