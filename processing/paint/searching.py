"""The swatches of a library that are nearest to a colour or to a spectrum."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ...algorithms.colour.difference import delta_e
from ...algorithms.kernel import Array
from ...algorithms.spectral.distances import spectral_angles
from ...algorithms.spectral.identification import nearest_shades
from ...algorithms.spectral.library_rejection import MANY_BANDS, limits, roughness
from ..framework.messages import tr
from ..framework.progress import Progress
from ..images.cube import Cube
from ..images.smoothed_cube import band_noise
from ..report.html import Section
from ..report.plots import Series, plot
from ..spectra.library_writing import swatch_colours
from ..spectra.swatches import Swatch, on_bands
from ..vector.typed import typed_lab
from .references import colourless, covered_bands, entry_numbers
from .swatch_sheet import swatch_sheet

MAX_DELTA_E = 10
"""A colour further than this from a swatch is another colour."""
PLOTS = 48
COLOUR_HEADING = ["sought", "rank", "name", "delta_e", "source", "match", "chinese_name"]
SPECTRUM_HEADING = ["sought", "rank", "name", "angle", "source", "match", "chinese_name", "plain_angle"]


class Hit(NamedTuple):
    """A swatch, the `distance` by which it is ranked, whether that is a match, and any plain spectral angle."""

    swatch: Swatch
    distance: float
    matched: bool
    plain_angle: float | None = None


class Findings(NamedTuple):
    """The hits for each thing sought, the report, and the curves of the first spectrum sought and its nearest."""

    hits: list[tuple[str, list[Hit]]]
    sections: list[Section]
    curves: list[dict[str, Any]]

    def rows(self) -> list[list[Any]]:
        """Under one of the two headings."""
        return [_row(name, rank, hit) for name, hits in self.hits for rank, hit in enumerate(hits, 1)]

    def best(self) -> Swatch | None:
        """The swatch that matches the first thing sought, if any does."""
        return next((hits[0].swatch for _, hits in self.hits[:1] if hits[0].matched), None)


def _nearest(
    library: Sequence[Swatch],
    sought: Sequence[Swatch],
    noise: Array | float,
    count: int,
    max_misfit: float,
    progress: Progress,
) -> Iterator[list[Hit]]:
    for _, alike in groupby(sought, lambda swatch: swatch.wavelengths.tobytes()):
        some = list(alike)
        wavelengths = some[0].wavelengths[:: len(some[0].wavelengths) // 300 + 1]
        usable, bands, shades = covered_bands(library, wavelengths, progress)
        entries = entry_numbers(usable)
        spectra = on_bands(some, wavelengths[bands]).T
        widest = limits(spectra, np.maximum(roughness(spectra), noise), max_misfit)
        nearest = nearest_shades(shades, entries, spectra, count)
        for spectrum, limit, rows, misfits in zip(spectra.T, widest, *nearest, strict=True):
            angles = spectral_angles(shades[rows].T, spectrum[:, None])[:, 0]
            yield [
                Hit(usable[row], float(misfit), misfit <= limit, round(float(angle), 2))
                for row, misfit, angle in zip(rows, misfits, angles, strict=True)
            ]


def noise_of_means(cube: Cube, counts: Array) -> Array | float:
    """In one band of means over these `counts` of pixels, where bands are too few for a spectrum to show its own."""
    return band_noise(*cube.survey(wanted=False)) / np.sqrt(counts) if cube.count < MANY_BANDS else 0


def _curves(sought: Swatch, hits: list[Hit]) -> list[Series]:
    """The spectrum that was sought, and the three nearest. Each that is no match says so."""
    title = tr("measured") if hits[0].matched else tr("{name}: no match", name=tr("measured"))
    curves = [Series(title, sought.wavelengths, sought.values)]
    for swatch, distance, matched, _ in hits[:3]:
        caption = ", ".join(filter(None, [swatch.name, swatch.chinese_name, f"{distance:.1f}°"]))
        caption = caption if matched else tr("{name}: no match", name=caption)
        curves.append(Series(caption, sought.wavelengths, on_bands([swatch], sought.wavelengths)[0]))
    return curves


def _table(found: list[tuple[str, list[Hit]]], measure: str) -> Section:
    table: list[list[object]] = [["", "", tr("Name"), measure, tr("Match"), tr("Source")]]
    for name, hits in found:
        for rank, (swatch, distance, matched, _) in enumerate(hits, 1):
            verdict = tr("match") if matched else tr("no match")
            table.append([name, rank, swatch.shown_name, round(distance, 2), verdict, swatch.source])
    return Section(tr("Nearest swatches"), table=table)


def _row(sought: str, rank: int, hit: Hit) -> list[Any]:
    swatch, verdict = hit.swatch, "yes" if hit.matched else "no"
    row = [sought, rank, swatch.name, round(hit.distance, 2), swatch.source, verdict, swatch.chinese_name]
    return row if hit.plain_angle is None else [*row, hit.plain_angle]


def _points(series: Series) -> list[list[float]]:
    return np.c_[series.x, series.y][np.isfinite(series.y)].tolist()


def search_colour(library: Sequence[Swatch], source: str, colour: str, count: int) -> Findings:
    """So many swatches, by their ΔE 2000 from a colour as the user typed it."""
    lab = typed_lab(colour, "colour")
    labs = swatch_colours(library)[0]
    known = np.flatnonzero(np.isfinite(labs[:, 0]))
    if not len(known):
        raise colourless(source)
    differences = delta_e(lab, labs[known].T)
    nearest = np.argsort(differences, kind="stable")[:count]
    hits = [Hit(library[known[i]], float(differences[i]), differences[i] <= MAX_DELTA_E) for i in nearest]
    found = [(colour, hits)]
    return Findings(found, [_table(found, "ΔE"), *swatch_sheet([hit.swatch for hit in hits])], [])


def search_spectra(
    library: Sequence[Swatch],
    sought: Sequence[Swatch],
    noise: Array | float,
    count: int,
    max_misfit: float,
    progress: Progress,
) -> Findings:
    """For each, the nearest swatch of each of so many entries, by their misfit in degrees.

    `noise` is the least that the spectra are known to have in a band. Spectra of one cube may each have their own.
    """
    hits = list(_nearest(library, sought, noise, count, max_misfit, progress))
    found = list(zip((swatch.name for swatch in sought), hits, strict=True))
    lines = list(map(_curves, sought[:PLOTS], hits))
    labels = tr("Wavelength, nm"), tr("Reflectance")
    plots = [plot(swatch.name, labels, series) for swatch, series in zip(sought, lines, strict=False)]
    sections = [_table(found, tr("Misfit, degrees")), Section(tr("Spectra"), plots=plots)]
    return Findings(found, sections, [{"name": series.name, "points": _points(series)} for series in lines[0]])
