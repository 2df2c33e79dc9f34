"""From a spectral image of stone to a map of salt and dust."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .. import parameters as shared
from ..declaration import Kind, Parameter, tool

if TYPE_CHECKING:
    from ..job import Job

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
    from ..mapping.finishing import check_outputs, finish
    from ..mapping.holding_out import held_out_accuracy
    from ..mapping.lessons import spectral_lessons
    from ..mapping.model_file import save_model
    from ..mapping.spectral import labelled, model_of
    from ..mapping.weathering import fitter, importance, in_papers_colours
    from ..reading.cube import open_cube

    job.stage("Learning", 0.2)
    cube = open_cube(job)
    check_outputs(job, cube)
    lessons, fit = spectral_lessons(job, cube), fitter(job, cube)
    lessons = lessons._replace(legend=in_papers_colours(lessons.legend))
    model = model_of(job, cube, job.method, lessons.legend, fit(lessons))
    if job.model:
        save_model(job.model, model, job.provenance)
    accuracy = held_out_accuracy(job, lessons, fit) if job.report else None
    return finish(job, cube, labelled(job, cube, model), model.legend, accuracy, importance=importance(cube, model))
