"""The swatches of a library that are nearest to a colour or to a spectrum."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ...algorithms.colour.difference import delta_e
from ...algorithms.kernel import Array
from ...algorithms.spectral.distances import distances
from ...algorithms.spectral.identification import nearest_shades
from ...algorithms.spectral.library_rejection import MANY_BANDS, limits, roughness
from ..framework.job import Job
from ..framework.messages import tr
from ..images.cube import open_cube
from ..images.smoothed_cube import band_noise
from ..report.html import Section
from ..report.plots import Series, plot
from ..spectra.cube_or_table import holds_spectra
from ..spectra.library import read_library
from ..spectra.library_writing import swatch_colours
from ..spectra.swatches import Swatch, on_bands
from ..vector.legend import meaning
from ..vector.typed import typed_lab
from .references import colourless, covered_bands
from .swatch_sheet import swatch_sheet
from .zonal_statistics import zone_spectra, zone_swatches

MAX_DELTA_E = 10
"""A colour further than this from a swatch is another colour."""
PLOTS = 48


class Hit(NamedTuple):
    """A swatch, the `distance` by which it is ranked, whether that is a match, and any plain spectral angle."""

    swatch: Swatch
    distance: float
    matched: bool
    plain_angle: float | None = None


def by_colour(job: Job, library: Sequence[Swatch], lab: Array) -> list[Hit]:
    """The job's `count` of swatches, by their ΔE 2000."""
    labs = swatch_colours(library)[0]
    if not len(known := np.flatnonzero(np.isfinite(labs[:, 0]))):
        raise colourless(job)
    differences = delta_e(lab, labs[known].T)
    nearest = np.argsort(differences, kind="stable")[: job.count]
    return [Hit(library[known[i]], float(differences[i]), differences[i] <= MAX_DELTA_E) for i in nearest]


def by_spectrum(
    job: Job, library: Sequence[Swatch], sought: Sequence[Swatch], noise: Array | float = 0
) -> Iterator[list[Hit]]:
    """For each, the nearest swatch of each of the job's `count` of entries, by their misfit in degrees.

    `noise` is the least that the spectra are known to have in a band. Spectra of one cube may each have their own.
    """
    for _, alike in groupby(sought, lambda swatch: swatch.wavelengths.tobytes()):
        some = list(alike)
        wavelengths = some[0].wavelengths[:: len(some[0].wavelengths) // 300 + 1]
        usable, bands, shades = covered_bands(job, library, wavelengths)
        entries = np.unique([meaning(swatch.entry) for swatch in usable], return_inverse=True)[1]
        spectra = on_bands(some, wavelengths[bands]).T
        widest = limits(spectra, np.maximum(roughness(spectra), noise), job.max_misfit)
        nearest = nearest_shades(shades, entries, spectra, job.count)
        for spectrum, limit, rows, misfits in zip(spectra.T, widest, *nearest, strict=True):
            chords = np.sqrt(distances("sam", shades[rows].T, spectrum[:, None])[:, 0].clip(0, 4))
            angles = np.degrees(2 * np.arcsin(chords / 2))
            yield [
                Hit(usable[row], float(misfit), misfit <= limit, round(float(angle), 2))
                for row, misfit, angle in zip(rows, misfits, angles, strict=True)
            ]


def _noise_of_places(job: Job) -> Array:
    """In one band of the mean spectrum of each of the job's `samples` that lies on its cube."""
    cube = open_cube(job)
    counts = zone_spectra(job, cube, job.samples).counts
    return band_noise(*cube.survey(job, wanted=False)) / np.sqrt(counts[counts > 0])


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


def heading(by_colours: bool) -> list[str]:
    """Of the rows that `search` gives."""
    names = ["sought", "rank", "name", "delta_e" if by_colours else "angle", "source", "match", "chinese_name"]
    return names if by_colours else [*names, "plain_angle"]


def _row(sought: str, rank: int, hit: Hit) -> list[Any]:
    swatch, verdict = hit.swatch, "yes" if hit.matched else "no"
    row = [sought, rank, swatch.name, round(hit.distance, 2), swatch.source, verdict, swatch.chinese_name]
    return row if hit.plain_angle is None else [*row, hit.plain_angle]


def search(job: Job, library: list[Swatch]) -> tuple[list[list[Any]], list[Section], list[dict[str, Any]]]:
    """Rows of matches, the report, and the curves of the first spectrum sought and of its three nearest swatches."""
    if not (job.colour or job.input):
        return [], swatch_sheet(library), []
    if job.colour:
        hits = by_colour(job, library, typed_lab(job, "colour"))
        found = [(job.colour, hits)]
        sections, curves = [_table(found, "ΔE"), *swatch_sheet([hit.swatch for hit in hits])], []
    else:
        in_cube = not holds_spectra(job.input)
        sought = zone_swatches(job) if in_cube else read_library(job, job.input, job.reflectance_scale)
        noise = _noise_of_places(job) if in_cube and len(sought[0].wavelengths) < MANY_BANDS else 0
        found = [(own.name, hits) for own, hits in zip(sought, by_spectrum(job, library, sought, noise), strict=True)]
        lines = [_curves(own, hits) for own, (_, hits) in zip(sought[:PLOTS], found, strict=False)]
        plots = [
            plot(own.name, (tr("Wavelength, nm"), tr("Reflectance")), series)
            for own, series in zip(sought, lines, strict=False)
        ]
        sections = [_table(found, tr("Misfit, degrees")), Section(tr("Spectra"), plots=plots)]
        curves = [
            {"name": name, "points": [point for point in np.c_[x, y].tolist() if np.isfinite(point[1])]}
            for name, x, y, _ in lines[0]
        ]
    if strangers := sum(not hits[0].matched for _, hits in found):
        job.note("No match in the library for {count} of {total}.", count=strangers, total=len(found))
    rows = [_row(name, rank, hit) for name, hits in found for rank, hit in enumerate(hits, 1)]
    return rows, sections, curves
