"""From a ladder of swatches to a model of concentration."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Options, Results, parameter, tool
from ..framework.options import CubeOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(Options):
    input: str = parameter(
        Kind.FILE,
        "Ladder",
        "A table of spectra with their concentrations, or a swatch library.",
        required=True,
    )
    target: str | None = parameter(
        Kind.TEXT,
        "Column with the concentration",
        "Several, with commas between, for more than two pigments; or pigments of a library's compositions. By "
        "default: concentration.",
    )
    method: str = parameter(
        Kind.CHOICE,
        "Method",
        "auto is the most accurate. boa_frnn is the published method, and the rest are its rivals.",
        "auto",
        choices=("auto", "boa_frnn", "kubelka_munk", "frnn", "boa_svm", "svm", "bp"),
    )
    model: Output = parameter(
        Kind.FILE_OUT,
        "Model",
        "For 'Map concentration'.",
        required=True,
        choices=shared.MODELS,
        handed_on="concentration",
    )
    report: Output | None = shared.REPORT
    compare: bool = parameter(
        Kind.SWITCH,
        "Compare all methods in the report",
        "It takes about half a minute.",
        True,
        advanced=True,
    )
    concentration_unit: str = shared.CONCENTRATION_UNIT
    reflectance_scale: float | None = CubeOptions.reflectance_scale
    seed: int = shared.SEED


@tool("Train a concentration model", shared.CONCENTRATION, _Options, rmse="RMSE on held-out swatches, in points")
def train_concentration(options: _Options, job: Job) -> Results:
    """Learn the concentration of pigments from a ladder of mixed swatches.

    Eleven steps with a few replicates each give about one point of error. Three steps will do for a rough figure, and
    thin paint is then best measured over black and over white, with names that end in _ob and _ow.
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
