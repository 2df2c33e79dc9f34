"""From an orthophoto to a class map and its outlines."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job

METHODS = ("auto", "missa_svm", "ssa_svm", "pso_svm", "woa_svm", "soa_svm", "ga_pso_svm", "pso_rf")


@tool(
    "Segment a painting",
    shared.PAINTING,
    shared.PHOTO,
    shared.SAMPLES,
    shared.CLASS_FIELD,
    shared.CLASSES,
    Parameter(
        "method",
        Kind.CHOICE,
        "Method",
        "auto is the most accurate and the fastest. missa_svm is the published method, and the rest are its rivals.",
        "auto",
        choices=METHODS,
    ),
    *shared.CLASS_MAP,
    shared.MODEL,
    shared.SEED,
    *shared.RASTER_OPTIONS,
    **shared.CLASS_FIGURES,
)
def segment_painting(job: Job) -> dict[str, Any]:
    """Turn an orthophoto of painted work into a class map, polygons and a CAD drawing.

    Click about 15 points on each colour, in light and in shade, and name each point's paint. Gilding that looks like
    several colours is one class: click on all its looks. To record paint loss, sample it as a class, on small patches
    too. With no samples the paints are found for you.
    """
    from ..class_maps.outputs import check_outputs, finish
    from ..classify.cross_validation import cross_validated_accuracy
    from ..classify.model_file import save_model
    from ..classify.painting import fit_painting, labelled, train
    from ..classify.training_set import picture_training_set
    from ..images.picture import open_picture

    job.stage("Learning the paints", 0.15)
    picture = open_picture(job)
    check_outputs(job, picture)
    training = picture_training_set(job, picture)
    model = train(job, picture, training, job.method)
    if job.model:
        save_model(job.model, model, job.provenance)
    accuracy = (
        cross_validated_accuracy(job, training, partial(fit_painting, method=job.method, seed=job.seed))
        if job.report
        else None
    )
    return finish(job, picture, labelled(job, picture, model), model.legend, accuracy)
