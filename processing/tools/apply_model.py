"""Mapping another picture with a saved model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import parameters as shared
from ..declaration import Kind, Parameter, tool
from ..messages import tr

if TYPE_CHECKING:
    from ..job import Job


@tool(
    "Apply a model",
    shared.CHECKING,
    shared.PHOTO,
    Parameter("model", Kind.FILE, "Model", "Saved by 'Segment a painting'.", required=True),
    *shared.CLASS_MAP,
    *shared.RASTER_OPTIONS,
    class_count="Classes",
    polygon_count="Number of polygons",
)
def apply_model(job: Job) -> dict[str, Any]:
    """Map the next beam with the paints that were learnt on an earlier one, under the same names, codes and colours.

    The photographs should have a like resolution and white balance.
    """
    from ..mapping.finishing import check_outputs, finish
    from ..mapping.model_file import load_model
    from ..mapping.painting import labelled
    from ..reading.picture import open_picture
    from ..writing.report import Accuracy

    picture, model = open_picture(job), load_model(job.model)
    check_outputs(job, picture)
    accuracy = Accuracy(
        tr("This picture has no samples, so its accuracy is not known. 'Assess accuracy' measures it."),
        None,
        model.legend,
    )
    return finish(job, picture, labelled(job, picture, model), model.legend, accuracy)
