"""A class map against reference data."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, parameter, tool
from ..framework.options import RasterOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(RasterOptions):
    input: str = shared.CLASS_RASTER
    samples: str = parameter(
        Kind.LAYER, "Reference samples", "Points, lines or polygons that the map was not trained on.", required=True
    )
    class_field: str | None = shared.CLASS_FIELD
    report: Output | None = shared.REPORT


@tool(
    "Assess accuracy",
    shared.CHECKING,
    _Options,
    overall_accuracy="Overall accuracy",
    average_accuracy="Average accuracy",
    kappa="Kappa",
)
def assess_accuracy(options: _Options, job: Job) -> Results:
    """Compare a class map with reference samples, pixel by pixel.

    Gives the confusion matrix, overall and average accuracy, kappa, and each class's precision, recall and F1.
    Classes are matched by name, or by code where either side has only numbers.
    """
    from ..class_maps.accuracy import assess, made_from
    from ..images.classes import open_classes
    from ..report.html import write_report
    from ..vector.samples import read_marks

    job.progress.stage("Reading the classes", 0.4)
    classes = open_classes(options, job.workspace)
    job.progress.stage("Comparing", 1)
    # Samples name the photograph that they were drawn on, and not its map.
    photograph = made_from(classes, "input") or options.input
    marks = read_marks(options.samples, options.class_field, classes.raster.grid, photograph, job.workspace)
    accuracy = assess(classes, marks, options.samples, job.progress)
    if options.report:
        write_report(options.report, accuracy)
    return accuracy.results()
