"""The papers' comparison of methods for pigments."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, Text, changed, parameter, tool
from ..framework.methods import PLAIN_METHODS
from ..framework.options import CubeOptions, NetworkOptions, SampleOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(NetworkOptions, SampleOptions, CubeOptions):
    input: str = shared.CUBE
    samples: str = shared.PIGMENT_SAMPLES
    class_field: str | None = shared.CLASS_FIELD
    methods: str = parameter(
        Kind.TEXT,
        "Methods",
        "List the methods with commas between them, or give all. If the networks are installed, you can also list "
        "cnn, lstm, hybridsn, ssrn, ssjf, ssjf_single_scale, attention_vit, no_attention and no_vit. Each of those "
        "takes minutes for every repeat.",
        ",".join(PLAIN_METHODS),
    )
    split: str = parameter(
        Kind.CHOICE,
        "How to choose the test samples",
        "Testing on separate places gives a fair estimate. A random split tests on the neighbours of the training "
        "pixels, so it overstates the accuracy.",
        "spatial",
        choices={"spatial": "Separate places (recommended)", "random": "Random pixels, as in the papers"},
    )
    train_share: float = parameter(
        Kind.NUMBER,
        "Share of the samples to train on",
        "The rest of the samples are used for testing. The papers train on 0.1 and on 0.8.",
        0.6,
        least=0.01,
        most=0.99,
        advanced=True,
    )
    repeats: int = parameter(
        Kind.INTEGER, "Repeats", "Each repeat divides the samples differently.", 3, least=1, most=100, advanced=True
    )
    reference: str | None = parameter(
        Kind.RASTER,
        "Reference map",
        "A map of the true classes, with the same pixels as the input. Each method's map is then compared with it by "
        "RMSE, PSNR and SSIM.",
        advanced=True,
    )
    report: Output = changed(shared.REPORT, required=True)
    table: Output | None = parameter(
        Kind.FILE_OUT, "Table of figures", "The table has one row for each method.", choices=(".csv",)
    )


@tool("Compare methods", shared.PIGMENTS, _Options, best_method=Text("Most accurate method"))
def compare_methods(options: _Options, job: Job) -> Results:
    """Try several methods of classifying pigments on your own image and samples, and compare their maps and accuracy.

    The report gives each method's time, and its overall accuracy, average accuracy, kappa, precision, recall and F1, as
    a mean and a standard deviation over the repeats.
    """
    from ..classify.class_colours import in_pigment_colours
    from ..classify.comparison import chosen_methods, hold_out_splits, trial
    from ..classify.comparison_report import comparison_sections
    from ..classify.likeness import first_pictures, mapped, open_reference, shown_part
    from ..classify.survey_samples import marked_image
    from ..classify.train import check_class_count
    from ..classify.training_set import cube_samples
    from ..images.cube import open_cube
    from ..report.html import write_report
    from ..tables.writing import write_table

    methods = chosen_methods(options.methods)
    cube = open_cube(options, job.workspace)
    samples = cube_samples(marked_image(cube, options), options.seed)
    samples = samples._replace(legend=in_pigment_colours(samples.legend, samples.training, samples.input))
    for method in methods:
        check_class_count(method, samples.legend)
    shown = cube if options.reference else shown_part(cube)
    splits = hold_out_splits(samples, options.split == "random", options.train_share, options.repeats, job.progress)
    reference = open_reference(options.reference, cube) if options.reference else None

    rows, recalls, pictures = [], [], first_pictures(shown, reference, samples.legend)
    for done, method in enumerate(methods, 1):
        tried = trial(method, samples, splits, options, job.progress, until=done / len(methods))
        picture, likeness = mapped(tried.model, shown, reference)
        rows.append(tried.row() | likeness)
        recalls.append(tried.recall)
        pictures.append((method.name, picture))

    write_report(
        options.report, None, sections=comparison_sections(rows, splits.how, pictures, samples.legend, recalls)
    )
    if options.table:
        write_table(options.table.path, list(rows[0]), (list(row.values()) for row in rows))
    best = max(rows, key=lambda row: row["overall_accuracy"])
    return {"best_method": best["method"], "methods": rows, "accuracy_method": splits.how}
