"""A class map against reference data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Assess accuracy",
    shared.CHECKING,
    shared.CLASS_RASTER,
    Parameter(
        "samples",
        Kind.LAYER,
        "Reference samples",
        "Points, lines or polygons that the map was not trained on.",
        required=True,
    ),
    shared.CLASS_FIELD,
    shared.REPORT,
    *shared.RASTER_OPTIONS,
    overall_accuracy="Overall accuracy",
    average_accuracy="Average accuracy",
    kappa="Kappa",
)
def assess_accuracy(job: Job) -> dict[str, Any]:
    """Compare a class map with reference samples, pixel by pixel.

    Gives the confusion matrix, overall and average accuracy, kappa, and each class's precision, recall and F1.
    Classes are matched by name, or by code where either side has only numbers.
    """
    from ..class_maps.accuracy import assess, made_from
    from ..images.classes import open_classes
    from ..report.html import write_report
    from ..vector.samples import read_marks

    job.stage("Reading the classes", 0.4)
    classes = open_classes(job)
    job.stage("Comparing", 1)
    # Samples name the photograph that they were drawn on, and not its map.
    marks = read_marks(job, job.samples, job.class_field, classes.raster.grid, made_from(classes, "input"))
    accuracy = assess(job, classes, marks)
    if job.report:
        write_report(job, accuracy)
    return accuracy.results()
