"""Mapping another picture with a saved model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool
from ..framework.messages import tr

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Apply a model",
    shared.CHECKING,
    Parameter(
        "input", Kind.RASTER, "Picture or spectral image", "Of the kind that the model learnt from.", required=True
    ),
    Parameter(
        "model", Kind.FILE, "Model", "Saved by a tool that learns from samples.", required=True, handed_on="model"
    ),
    *shared.CLASS_MAP,
    *shared.CUBE_OPTIONS,
    class_count="Classes",
    polygon_count="Number of polygons",
)
def apply_model(job: Job) -> dict[str, Any]:
    """Map the next beam or wall with a model from an earlier one, under the same names, codes and colours.

    Photographs should have a like resolution and white balance. Spectra are resampled to the bands of the model.
    """
    from ..class_maps.outputs import check_outputs, finish
    from ..classify import spectral
    from ..classify.model_file import load_model
    from ..classify.painting import labelled
    from ..images.cube import Cube, open_cube
    from ..images.picture import open_picture
    from ..report.html import Accuracy

    model = load_model(job.model)
    picture = open_picture(job) if model.bands is None else open_cube(job)
    check_outputs(job, picture)
    accuracy = Accuracy(
        tr("This picture has no samples, so its accuracy is not known. 'Assess accuracy' measures it."),
        None,
        model.legend,
    )
    cells = spectral.labelled(job, picture, model) if isinstance(picture, Cube) else labelled(job, picture, model)
    return finish(job, picture, cells, model.legend, accuracy)
