"""The papers' comparison of methods for pigments."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, Text, tool
from ..framework.methods import PLAIN_METHODS

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Compare methods",
    shared.PIGMENTS,
    shared.CUBE,
    shared.PIGMENT_SAMPLES,
    shared.CLASS_FIELD,
    Parameter(
        "methods",
        Kind.TEXT,
        "Methods",
        "Names with commas between, or all. With torch there are also cnn, lstm, hybridsn, ssrn, ssjf, "
        "ssjf_single_scale, attention_vit, no_attention and no_vit, which take minutes for each repeat.",
        ",".join(PLAIN_METHODS),
    ),
    Parameter(
        "split",
        Kind.CHOICE,
        "Hold-out",
        "spatial tests on places that training never saw. random is the papers' split of pixels, which flatters.",
        "spatial",
        choices=("spatial", "random"),
    ),
    Parameter(
        "train_share",
        Kind.NUMBER,
        "Share of the samples to train on",
        "The papers use 0.1 and 0.8.",
        0.6,
        least=0.01,
        most=0.99,
    ),
    Parameter("repeats", Kind.INTEGER, "Repeats", "Each with another split.", 3, least=1, most=100),
    Parameter(
        "reference", Kind.RASTER, "Reference map", "True classes on the input's pixels, for RMSE, PSNR and SSIM."
    ),
    replace(shared.REPORT, required=True),
    Parameter("table", Kind.FILE_OUT, "Table of figures", "One row for each method.", choices=(".csv",)),
    *shared.TRAINING,
    shared.SEED,
    *shared.CUBE_OPTIONS,
    best_method=Text("Most accurate method"),
)
def compare_methods(job: Job) -> dict[str, Any]:
    """Run several methods for pigments on your own image and samples, and set their accuracy and maps side by side.

    Gives OA, AA, kappa, precision, recall and F1 as mean and spread over repeats, and the time of each method.
    """
    from ..classify.comparison import chosen_methods, compare
    from ..classify.pigments import in_own_colours
    from ..classify.training_set import cube_training_set
    from ..images.cube import open_cube
    from ..report.html import write_report
    from ..tables.writing import write_table

    methods, cube = chosen_methods(job.methods), open_cube(job)
    training = cube_training_set(job, cube)
    rows, sections = compare(job, cube, training._replace(legend=in_own_colours(job, cube, training)), methods)
    write_report(job, None, sections=sections)
    if job.table:
        write_table(job.table, list(rows[0]), (list(row.values()) for row in rows))
    best = max(rows, key=lambda row: row["overall_accuracy"])["method"]
    return {"best_method": best, "methods": rows, "accuracy_method": sections[0].text}
