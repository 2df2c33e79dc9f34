"""What each region or class was matched with, as a table and as plots."""

from typing import Any, NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.spectral.identification import Verdict
from ...algorithms.spectral.library_matching import Matcher
from ..framework.messages import tr
from ..report.html import Section
from ..report.plots import Plot, Series, plot
from ..spectra.pigment_names import bilingual, chinese_name
from .references import References

PLOTS = 48


class Found(NamedTuple):
    """The things that a report speaks of: their names, pixel counts, mean spectra (n, bands) and what those match."""

    names: list[str]
    counts: Array
    spectra: Array
    verdict: Verdict


def _caption(name: str, angle: float, dust: float) -> str:
    name = bilingual(name)
    return f"{tr('{name} under {dust:.0%} dust', name=name, dust=dust) if dust else name}, {angle:.1f}°"


def _row(name: str, pixels: int, nearest: list[tuple[str, float]], matched: bool) -> dict[str, Any]:
    """Only a match has a `best` and a `runner_up`."""
    blank = ("", "")
    best, runner_up = [*nearest, blank][:2] if matched else (blank, blank)
    return {
        "name": name,
        "pixels": pixels,
        "best": best[0],
        "best_angle": best[1],
        "runner_up": runner_up[0],
        "runner_up_angle": runner_up[1],
        "match": "yes" if matched else "no",
        "best_chinese": chinese_name(best[0]),
        "runner_up_chinese": chinese_name(runner_up[0]),
    }


def matches(
    library: References, matcher: Matcher, found: Found, wavelengths: Array
) -> tuple[list[dict[str, Any]], Section]:
    """The two nearest entries to each mean spectrum. A plot shows them even where neither is a match."""
    table, plots = [], list[Plot]()
    along = wavelengths[library.bands]
    for i in np.flatnonzero(found.counts):
        rows = [row for row in found.verdict.rows[:, i] if row >= 0]
        nearest = [
            (library.legend[matcher.owners[row]].name, round(float(angle), 2))
            for row, angle in zip(rows, found.verdict.angles[:, i], strict=False)
        ]
        matched = found.verdict.matched[i]
        table.append(_row(found.names[i], int(found.counts[i]), nearest, matched))
        if len(plots) < PLOTS:
            lines = [Series(tr("measured"), along, found.spectra[i])]
            for row, (name, angle) in zip(rows, nearest, strict=True):
                lines.append(Series(_caption(name, angle, matcher.dust[row]), along, matcher.spectra[:, row]))
            title = bilingual(found.names[i]) if matched else tr("{name}: no match", name=found.names[i])
            plots.append(plot(title, (tr("Wavelength, nm"), tr("Reflectance")), lines))
    return table, Section(tr("Best and runner-up entries"), plots=plots)
