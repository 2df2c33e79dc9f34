"""From a ladder of swatches to a model of concentration."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import AUTOMATIC, Kind, Options, Results, parameter, tool
from ..framework.options import CubeOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(Options):
    input: str = parameter(
        Kind.FILE,
        "Ladder of mixed swatches",
        "A ladder is a series of swatches mixed in known proportions. Give a table of their spectra and "
        "concentrations, or a swatch library.",
        required=True,
    )
    target: str | None = parameter(
        Kind.TEXT,
        "Column with the concentration",
        "By default the column called concentration is used. For more than two pigments, list their columns with "
        "commas between them. For a library, list the pigments' names.",
    )
    method: str = parameter(
        Kind.CHOICE,
        "Method",
        "The automatic method is the most accurate. The published method, and those that its paper compares it with, "
        "are offered too.",
        "auto",
        choices={
            "auto": AUTOMATIC,
            "boa_frnn": "BOA-FRNN: Bayesian-optimised regression network (published)",
            "kubelka_munk": "Kubelka-Munk theory alone",
            "frnn": "FRNN: regression network, not tuned",
            "boa_svm": "BOA-SVM: Bayesian-optimised support vector machine",
            "svm": "Support vector machine (SVM)",
            "bp": "Back-propagation network (BP)",
        },
    )
    model: Output = parameter(
        Kind.FILE_OUT,
        "Model",
        "Give this file to 'Map concentration'.",
        required=True,
        choices=shared.MODELS,
        handed_on="concentration",
    )
    report: Output | None = shared.REPORT
    compare: bool = parameter(
        Kind.SWITCH,
        "Compare all methods in the report",
        "This adds about half a minute to the run.",
        True,
        advanced=True,
    )
    concentration_unit: str = shared.CONCENTRATION_UNIT
    reflectance_scale: float | None = CubeOptions.reflectance_scale
    seed: int = shared.SEED


@tool(
    "Train a concentration model",
    shared.CONCENTRATION,
    _Options,
    rmse="RMSE on held-out swatches, in percentage points",
)
def train_concentration(options: _Options, job: Job) -> Results:
    """Learn to estimate the concentration of pigments, from a ladder of swatches mixed in known proportions.

    Eleven steps, each measured a few times, give an error of about one percentage point. Three steps are enough for a
    rough figure. With so few, measure thin paint over both black and white, and end those swatches' names in _ob and
    _ow.
    """
    from ...algorithms.mixing.calibration import error_figures, fit_concentration
    from ..paint.concentration_file import ConcentrationModel
    from ..paint.ladders import check_explained, read_ladder
    from ..paint.training_report import other_trials, training_sections, validation
    from ..report.html import write_report
    from ..spectra.library import read_library

    swatches = read_library(options.input, job.workspace, options.reflectance_scale)
    named = read_ladder(swatches, options.input, options.target, options.concentration_unit, job.progress)
    job.progress.stage("Learning", 0.35 if options.report and options.compare else 1)
    fitted, trial, search = fit_concentration(named.ladder, options.method, options.seed, job.progress.creep)
    check_explained(named.ladder, trial, options.input, job.progress)
    model = ConcentrationModel(options.method, fitted, named.pigments, named.wavelengths)
    model.note_span(job.progress)
    model.save(options.model)
    if options.report:
        others = other_trials(named.ladder, options.method, options.compare, options.seed, job.progress)
        write_report(options.report, None, sections=training_sections(named, {options.method: trial} | others, search))
    return {
        **error_figures(trial),
        "accuracy_method": validation(named.ladder),
        "pigments": named.pigments,
        "settings": search.settings if search else {},
    }
