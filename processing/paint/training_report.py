"""The report on a model of concentration."""

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.mixing.calibration import Trial, cross_validated, error_figures
from ...algorithms.mixing.ladder import Ladder
from ...algorithms.mixing.tuning import KINDS, Search
from ..framework.messages import tr
from ..framework.progress import Progress
from ..report.html import Section
from ..report.plots import Plot, Series, plot
from .ladders import NamedLadder


def validation(ladder: Ladder) -> str:
    """How the errors were obtained, or why there are none."""
    if ladder.replicate_folds() is not None:
        return tr(
            "Whole replicates were held out in turn, from the fit, the interpolation and any search. No interpolated "
            "spectrum was tested."
        )
    if ladder.step_folds() is not None:
        return tr(
            "There are no replicates, so whole steps were held out in turn, from the fit, the interpolation and any "
            "search. The pure ends were always kept."
        )
    return tr(
        "No error can be measured, since no swatch can be spared from so short a ladder. The uncertainty is an "
        "assumed one. Add steps or replicates."
    )


def other_trials(ladder: Ladder, method: str, compare: bool, seed: int, progress: Progress) -> dict[str, Trial | None]:
    """To `compare`, every other method on the same folds; and this one on whole steps, if those are not its folds."""
    folds, steps = ladder.folds(), ladder.step_folds()
    trials = {}
    for name in ("auto", *KINDS) if compare and folds is not None else ():
        if name != method:
            progress.stage(tr("Comparing with {method}", method=name), progress.reached + 0.1)
            trials[name] = cross_validated(ladder, folds, name, seed, progress.creep)
    if ladder.replicate_folds() is not None and steps is not None:
        name = tr("{method}, whole steps held out", method=method)
        trials[name] = cross_validated(ladder, steps, method, seed, progress.creep)
    return trials


def _row(name: str, trial: Trial | None) -> list[str]:
    figures = error_figures(trial).items()
    return [name, *("-" if value is None else f"{value:.{4 if key == 'r2' else 2}f}" for key, value in figures)]


def _scatter(pigment: str, true: Array, found: Array) -> Plot:
    ends = np.array([0, 100])
    series = [Series("", ends, ends), Series("", 100 * true, 100 * found, True)]
    return plot(pigment, (tr("True, %"), tr("Predicted, %")), series)


def _errors_section(named: NamedLadder, trials: dict[str, Trial | None]) -> Section:
    section = Section(tr("Errors, in points of concentration"), validation(named.ladder))
    own, *_ = trials.values()
    if not own:
        return section
    table = [[tr("Method"), "RMSE", "MAE", tr("Largest error"), "R²"], *map(_row, trials, trials.values())]
    shown = named.pigments[:1] if len(named.pigments) == 2 else named.pigments
    return section._replace(table=table, plots=list(map(_scatter, shown, own.true.T, own.found.T)))


def _search_section(search: Search) -> Section:
    numbers = np.arange(len(search.errors)) + 1
    chosen = ", ".join(f"{name} = {value}" for name, value in search.settings.items())
    lines = [
        Series(tr("best so far"), numbers, 100 * np.minimum.accumulate(search.errors)),
        Series(tr("each trial"), numbers, 100 * search.errors, True),
    ]
    return Section(tr("The search"), chosen, plots=[plot("", (tr("Trial"), "RMSE"), lines)])


def _ladder_section(named: NamedLadder) -> Section:
    ladder, pigments, wavelengths = named
    spectra, shares, _ = ladder.pooled()
    shown = np.unique(np.linspace(0, len(shares) - 1, 8).round().astype(int))
    lines = [
        Series(" : ".join(f"{100 * share:.3g}" for share in shares[i]), wavelengths, spectra[i, -len(wavelengths) :])
        for i in shown
    ]
    labels = tr("Wavelength, nm"), tr("Reflectance")
    return Section(tr("The ladder"), plots=[plot(" : ".join(pigments), labels, lines)])


def training_sections(named: NamedLadder, trials: dict[str, Trial | None], search: Search | None) -> list[Section]:
    """The first of the `trials` is the model's own."""
    searched = [_search_section(search)] if search else []
    return [_errors_section(named, trials), *searched, _ladder_section(named)]
