"""Points for the user to name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool
from ..framework.messages import UserError

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Suggest samples",
    shared.PAINTING,
    shared.PHOTO,
    shared.CLASSES,
    shared.SAMPLES,
    shared.CLASS_FIELD,
    Parameter("model", Kind.FILE, "Model", "Instead of samples."),
    Parameter("count", Kind.INTEGER, "Number of doubtful places", "With samples or a model.", 20, least=1, most=1000),
    Parameter("output", Kind.LAYER_OUT, "Suggested samples", required=True, choices=shared.LAYERS),
    shared.SEED,
    *shared.RASTER_OPTIONS,
    suggested="Points suggested",
)
def suggest_samples(job: Job) -> dict[str, Any]:
    """Write a layer of sample points for you to rename and extend.

    At first the points show the paints that were found. Given samples or a model, they mark where the map is least
    sure: those have a confidence, and their name is only a guess for you to check. Your own samples come along as
    points, so the new layer can take the place of the old.
    """
    import numpy as np

    from ..classify.model_file import load_model
    from ..classify.painting import labelled, train
    from ..classify.training_set import picture_training_set
    from ..classify.uncertainty_sampling import least_sure
    from ..images.picture import open_picture
    from ..vector.writing import write_points

    job.stage("Learning the paints", 0.3)
    picture, known, doubtful = open_picture(job), np.empty((0, 4)), np.empty((0, 4))
    if job.samples or not job.model:
        training = picture_training_set(job, picture, within_extent=True)
        legend, known = training.legend, np.column_stack([*training.pixels[:3], np.full(len(training.valid), np.nan)])
    if job.samples and job.model:
        raise UserError("Give either samples or a model, not both.")
    if job.samples or job.model:
        model = load_model(job.model) if job.model else train(job, picture, training, "auto")
        job.stage("Looking for doubt", 1)
        legend, doubtful = model.legend, least_sure(labelled(job, picture, model), job.count)
        doubtful[:, :2] += picture.raster.area.row_off, picture.raster.area.col_off
    rows, columns, labels, confidence = np.r_[known, doubtful].T
    write_points(
        job, "output", picture.raster.grid, legend, (rows, columns, labels.astype(int)), confidence=confidence.round(2)
    )
    return {"suggested": len(doubtful if job.samples else rows)}
