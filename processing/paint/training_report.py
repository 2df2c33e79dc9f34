"""The report on a model of concentration."""

import numpy as np

from ...algorithms.mixing.concentration import Trial, held_out
from ...algorithms.mixing.tuning import KINDS, Search
from ..framework.job import Job
from ..framework.messages import tr
from ..report.html import Section
from ..report.plots import Series, plot
from .ladders import NamedLadder


def validation(named: NamedLadder) -> str:
    """How the errors were obtained, or why there are none."""
    if named.ladder.replicate_folds():
        return tr(
            "Whole replicates were held out in turn, from the fit, the interpolation and any search. No interpolated "
            "spectrum was tested."
        )
    if named.ladder.step_folds():
        return tr(
            "There are no replicates, so whole steps were held out in turn, from the fit, the interpolation and any "
            "search. The pure ends were always kept."
        )
    return tr(
        "No error can be measured, since no swatch can be spared from so short a ladder. The uncertainty is an "
        "assumed one. Add steps or replicates."
    )


def errors_of(trial: Trial | None) -> dict[str, float | None]:
    """In points of concentration, and R²."""
    if not trial or not len(errors := 100 * trial.errors):
        return dict.fromkeys(("rmse", "mae", "max_error", "r2"))
    r2 = 1 - np.square(errors).mean() / max(1e4 * trial.true.var(0).mean(), 1e-9)
    return {
        "rmse": float(np.sqrt(np.square(errors).mean())),
        "mae": float(np.abs(errors).mean()),
        "max_error": float(np.abs(errors).max()),
        "r2": float(r2),
    }


def _row(name: str, trial: Trial | None) -> list[str]:
    return [
        name,
        *("-" if value is None else f"{value:.{4 if key == 'r2' else 2}f}" for key, value in errors_of(trial).items()),
    ]


def sections(job: Job, named: NamedLadder, trial: Trial | None, search: Search | None) -> list[Section]:
    """Every method is tried on the same folds, unless the job's `compare` is off."""
    (ladder, pigments, wavelengths), table, plots = named, [], []
    if trial:
        table = [[tr("Method"), "RMSE", "MAE", tr("Largest error"), "R²"], _row(job.method, trial)]
        folds = ladder.replicate_folds() or ladder.step_folds()
        for name in ("auto", *KINDS) if job.compare else ():
            if name != job.method:
                job.stage(tr("Comparing with {method}", method=name), job.reached + 0.1)
                table.append(_row(name, held_out(ladder, folds, name, job.seed, job.creep)))
        if ladder.replicate_folds() and ladder.step_folds():
            table.append(
                _row(
                    tr("{method}, whole steps held out", method=job.method),
                    held_out(ladder, ladder.step_folds(), job.method, job.seed, job.creep),
                )
            )
        ends = np.array([0, 100])
        plots = [
            plot(
                name,
                (tr("True, %"), tr("Predicted, %")),
                [Series("", ends, ends), Series("", 100 * trial.true[:, i], 100 * trial.found[:, i], True)],
            )
            for i, name in enumerate(pigments[: 1 if len(pigments) == 2 else None])
        ]
    found = [Section(tr("Errors, in points of concentration"), validation(named), table, plots)]
    if search:
        trials, chosen = (
            np.arange(len(search.errors)) + 1,
            ", ".join(f"{name} = {value}" for name, value in search.settings.items()),
        )
        lines = [
            Series(tr("best so far"), trials, 100 * np.minimum.accumulate(search.errors)),
            Series(tr("each trial"), trials, 100 * search.errors, True),
        ]
        found.append(Section(tr("The search"), chosen, plots=[plot("", (tr("Trial"), "RMSE"), lines)]))
    spectra, shares, _ = ladder.pooled()
    shown = np.unique(np.linspace(0, len(shares) - 1, 8).round().astype(int))
    lines = [
        Series(" : ".join(f"{100 * share:.3g}" for share in shares[i]), wavelengths, spectra[i, -len(wavelengths) :])
        for i in shown
    ]
    return [
        *found,
        Section(tr("The ladder"), plots=[plot(" : ".join(pigments), (tr("Wavelength, nm"), tr("Reflectance")), lines)]),
    ]
