"""From a spectral image of stone to a map of salt and dust."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job

METHODS = (
    "auto",
    "delta_e_pca_rf",
    "spectrum_rf",
    "pca_rf",
    "delta_e_rf",
    "delta_e_pca_knn",
    "delta_e_pca_bp",
    "delta_e_pca_rbf",
)


@tool(
    "Map weathering",
    shared.COLOUR,
    shared.CUBE,
    replace(shared.SAMPLES, required=True, help="About ten points or small polygons on each kind of surface."),
    shared.CLASS_FIELD,
    Parameter(
        "method",
        Kind.CHOICE,
        "Method",
        "auto is the most accurate. delta_e_pca_rf is the published method, and the rest change its features or its "
        "classifier.",
        "auto",
        choices=METHODS,
    ),
    *shared.SPECTRAL_MAP,
    shared.MODEL,
    shared.SEED,
    *shared.CUBE_OPTIONS,
    **shared.CLASS_FIGURES,
)
def map_weathering(job: Job) -> dict[str, Any]:
    """Map kinds and grades of weathering, such as salt and dust, from a spectral image and a few samples of each.

    Sample sound stone as a class too. The default goes by the shape of the spectrum, so the shading of carved relief
    does not mislead it.
    """
    from ..class_maps.outputs import check_outputs, finish
    from ..classify.cross_validation import cross_validated_accuracy
    from ..classify.model_file import save_model
    from ..classify.spectral import labelled, model_of
    from ..classify.training_set import cube_training_set
    from ..classify.weathering import fitter, importance, in_papers_colours
    from ..images.cube import open_cube

    job.stage("Learning", 0.2)
    cube = open_cube(job)
    check_outputs(job, cube)
    training, fit = cube_training_set(job, cube), fitter(job, cube)
    training = training._replace(legend=in_papers_colours(training.legend))
    model = model_of(job, cube, job.method, training.legend, fit(training))
    if job.model:
        save_model(job.model, model, job.provenance)
    accuracy = cross_validated_accuracy(job, training, fit) if job.report else None
    return finish(job, cube, labelled(job, cube, model), model.legend, accuracy, importance=importance(cube, model))
