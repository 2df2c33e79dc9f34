"""From samples to a pigment map, by any method."""

from typing import Any

import numpy as np

from ...algorithms.colour.colorimetry import colours_of
from ...algorithms.pigments.auto import fit_swatches
from ...algorithms.pigments.baselines import fit_baseline
from ...algorithms.pigments.guarded import NEVER, PigmentMethod
from ..extras import need_torch
from ..job import Job
from ..messages import tr
from ..methods import PLAIN_METHODS
from ..reading.cube import Cube, open_cube
from ..reading.legend import Legend, has_own_colours, hex_colour, told_apart, with_unknown
from ..writing.plots import Series, plot
from ..writing.report import Section
from .finishing import check_outputs, finish
from .holding_out import held_out_accuracy
from .lessons import Lessons, centres, check_method, spectral_lessons
from .model_file import PIGMENTS, save_model
from .spectral import labelled, model_of


def fit_pigments(job: Job, cube: Cube, lessons: Lessons, method: str, unknown: bool) -> PigmentMethod:
    """One of the methods that need no torch. For a network it gives only the guard."""
    swatches, (_, _, labels, groups) = None, lessons.pixels
    if unknown or method == "auto":
        swatches = fit_swatches(lessons.patches, lessons.valid, labels, groups, *cube.survey(job, wanted=False))
        swatches = swatches if unknown else swatches._replace(manner=np.array([swatches.manner[0], NEVER]))
    plain = method in PLAIN_METHODS[1:]
    return PigmentMethod(swatches, fit_baseline(centres(lessons.patches), labels, method, job.seed) if plain else None)


def _class_means(lessons: Lessons) -> list[Any]:
    return [centres(lessons.patches)[:, lessons.pixels.labels == k].mean(1) for k in range(len(lessons.legend))]


def in_own_colours(job: Job, cube: Cube, lessons: Lessons) -> Legend:
    """Each class in the colour of its samples, where the cube shows colour and the layer gave none."""
    if has_own_colours(lessons.legend) or cube.wavelengths is None or not cube.is_reflectance(cube.level(job)):
        return lessons.legend
    if not (colours := colours_of(cube.wavelengths, np.stack(_class_means(lessons), 1))):
        return lessons.legend
    return told_apart(
        [entry._replace(colour=hex_colour(255 * rgb)) for entry, rgb in zip(lessons.legend, colours[1].T, strict=True)]
    )


def _spectra(cube: Cube, lessons: Lessons) -> Section:
    known = cube.wavelengths is not None
    along = cube.known_wavelengths() if known else np.arange(cube.count) + 1
    series = [
        Series(entry.name, along, mean) for entry, mean in zip(lessons.legend, _class_means(lessons), strict=True)
    ]
    labels = tr("Wavelength, nm" if known else "Band"), tr("Value")
    return Section(
        tr("Mean spectra of the samples"), plots=[plot("", labels, series[i : i + 5]) for i in range(0, len(series), 5)]
    )


def map_pigments(job: Job, method: str) -> dict[str, Any]:
    """All the steps of a tool that classifies pigments."""
    network = method not in PLAIN_METHODS
    if network:
        need_torch()
    job.stage("Learning the pigments", 0.05 if network else 0.25)
    cube = open_cube(job)
    check_outputs(job, cube)
    lessons = spectral_lessons(job, cube)
    check_method(method, lessons.legend)
    lessons = lessons._replace(legend=in_own_colours(job, cube, lessons))
    fitted, sections = fit_pigments(job, cube, lessons, method, job.unknown), [_spectra(cube, lessons)]
    if network:
        from .networks import train_network

        job.stage("Training the network", 0.6)
        classifier, accuracy, progress = train_network(job, cube, lessons, method, job.seed)
        fitted, sections = PigmentMethod(fitted.swatches, classifier), [*sections, progress]
    legend = with_unknown(lessons.legend) if job.unknown else lessons.legend
    model = model_of(job, cube, PIGMENTS + method, legend, fitted)
    if job.model:
        save_model(job.model, model, job.provenance)
    if not network:
        survey = cube.survey(job, wanted=False)
        accuracy = job.report and held_out_accuracy(
            job, lessons, lambda some: fit_pigments(job, cube, some, method, False).on(*survey)
        )
    return finish(job, cube, labelled(job, cube, model), legend, accuracy, sections=sections)
