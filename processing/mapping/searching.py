"""The swatches of a library that are nearest to a colour or to a spectrum."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from ...algorithms.colour.difference import delta_e
from ...algorithms.kernel import Array
from ...algorithms.pigments.measures import distances
from ..job import Job
from ..messages import tr
from ..reading.either import holds_spectra
from ..reading.library import read_library
from ..reading.swatches import Swatch, on_bands
from ..reading.typed import typed_lab
from ..writing.database import swatch_colours
from ..writing.plots import Series, plot
from ..writing.report import Section
from ..writing.sheets import swatch_sheet
from .references import colourless, covered_bands
from .zones import zone_swatches

Hits = list[tuple[Swatch, float]]


def by_colour(job: Job, library: Sequence[Swatch], lab: Array) -> Hits:
    """The job's `count` of swatches, with their ΔE 2000."""
    labs = swatch_colours(library)[0]
    if not len(known := np.flatnonzero(np.isfinite(labs[:, 0]))):
        raise colourless(job)
    differences = delta_e(lab, labs[known].T)
    return [(library[known[i]], float(differences[i])) for i in np.argsort(differences, kind="stable")[: job.count]]


def by_spectrum(job: Job, library: Sequence[Swatch], sought: Sequence[Swatch]) -> Iterator[Hits]:
    """For each, the nearest swatch of each of the job's `count` of entries, with its angle in degrees."""
    for _, alike in groupby(sought, lambda swatch: swatch.wavelengths.tobytes()):
        wavelengths = (some := list(alike))[0].wavelengths
        wavelengths = wavelengths[:: len(wavelengths) // 300 + 1]
        usable, bands, spectra = covered_bands(job, library, wavelengths)
        entries = np.unique([swatch.entry for swatch in usable], return_inverse=True)[1]
        for own in on_bands(some, wavelengths[bands])[..., None]:
            order = np.argsort(distances("auto", spectra.T, own)[:, 0], kind="stable")
            nearest = order[np.sort(np.unique(entries[order], return_index=True)[1])[: job.count]]
            chords = np.sqrt(distances("sam", spectra[nearest].T, own)[:, 0].clip(0, 4))
            yield [
                (usable[i], float(np.degrees(2 * np.arcsin(chord / 2))))
                for i, chord in zip(nearest, chords, strict=True)
            ]


def search(job: Job, library: list[Swatch]) -> tuple[list[list[Any]], list[Section], list[dict[str, Any]]]:
    """Rows of matches, the report, and the curves of the first spectrum sought and of its three nearest swatches."""
    if not (job.colour or job.input):
        return [], swatch_sheet(library), []
    if job.colour:
        found = [(job.colour, hits := by_colour(job, library, typed_lab(job, "colour")))]
        sections, curves = swatch_sheet([swatch for swatch, _ in hits]), []
    else:
        sought = read_library(job, job.input, job.reflectance_scale) if holds_spectra(job.input) else zone_swatches(job)
        found = [(own.name, hits) for own, hits in zip(sought, by_spectrum(job, library, sought), strict=True)]
        lines = [
            [Series(tr("measured"), own.wavelengths, own.values)]
            + [
                Series(f"{near.name}, {angle:.1f}°", own.wavelengths, on_bands([near], own.wavelengths)[0])
                for near, angle in hits[:3]
            ]
            for own, (_, hits) in zip(sought[:48], found, strict=False)
        ]
        plots = [
            plot(own.name, (tr("Wavelength, nm"), tr("Reflectance")), series)
            for own, series in zip(sought, lines, strict=False)
        ]
        sections = [Section(tr("Spectra"), plots=plots)]
        curves = [
            {"name": name, "points": [point for point in np.c_[x, y].tolist() if np.isfinite(point[1])]}
            for name, x, y, _ in lines[0]
        ]
    rows = [
        [name, rank, swatch.name, round(far, 2), swatch.source]
        for name, hits in found
        for rank, (swatch, far) in enumerate(hits, 1)
    ]
    heading = ["", "", tr("Name"), "ΔE" if job.colour else tr("Angle, degrees"), tr("Source")]
    return rows, [Section(tr("Nearest swatches"), table=[heading, *rows]), *sections], curves
