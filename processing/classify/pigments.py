"""From samples to a pigment map, by any method."""

from typing import Any

import numpy as np

from ...algorithms.colour.colorimetry import colours_of
from ...algorithms.spectral.baselines import fit_baseline
from ...algorithms.spectral.open_set import NEVER, PigmentMethod
from ...algorithms.spectral.pigments import fit_swatches
from ..class_maps.outputs import check_outputs, finish
from ..framework.extras import need_torch
from ..framework.job import Job
from ..framework.messages import tr
from ..framework.methods import PLAIN_METHODS
from ..images.cube import Cube, open_cube
from ..report.html import Section
from ..report.plots import Series, plot
from ..vector.legend import Legend, has_own_colours, hex_colour, told_apart, with_unknown
from .cross_validation import cross_validated_accuracy
from .model_file import PIGMENTS, save_model
from .spectral import labelled, model_of
from .training_set import TrainingSet, centres, check_method, cube_training_set


def fit_pigments(job: Job, cube: Cube, training: TrainingSet, method: str, unknown: bool) -> PigmentMethod:
    """One of the methods that need no torch. For a network it gives only the guard."""
    swatches, (_, _, labels, groups) = None, training.pixels
    if unknown or method == "auto":
        swatches = fit_swatches(training.patches, training.valid, labels, groups, *cube.survey(job, wanted=False))
        swatches = swatches if unknown else swatches._replace(manner=np.array([swatches.manner[0], NEVER]))
    plain = method in PLAIN_METHODS[1:]
    return PigmentMethod(swatches, fit_baseline(centres(training.patches), labels, method, job.seed) if plain else None)


def _class_means(training: TrainingSet) -> list[Any]:
    return [centres(training.patches)[:, training.pixels.labels == k].mean(1) for k in range(len(training.legend))]


def in_own_colours(job: Job, cube: Cube, training: TrainingSet) -> Legend:
    """Each class in the colour of its samples, where the cube shows colour and the layer gave none."""
    if has_own_colours(training.legend) or cube.wavelengths is None or not cube.is_reflectance(cube.level(job)):
        return training.legend
    if not (colours := colours_of(cube.wavelengths, np.stack(_class_means(training), 1))):
        return training.legend
    return told_apart(
        [entry._replace(colour=hex_colour(255 * rgb)) for entry, rgb in zip(training.legend, colours[1].T, strict=True)]
    )


def _spectra(cube: Cube, training: TrainingSet) -> Section:
    known = cube.wavelengths is not None
    along = cube.known_wavelengths() if known else np.arange(cube.count) + 1
    series = [
        Series(entry.name, along, mean) for entry, mean in zip(training.legend, _class_means(training), strict=True)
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
    training = cube_training_set(job, cube)
    check_method(method, training.legend)
    training = training._replace(legend=in_own_colours(job, cube, training))
    fitted, sections = fit_pigments(job, cube, training, method, job.unknown), [_spectra(cube, training)]
    if network:
        from .networks import train_network

        job.stage("Training the network", 0.6)
        classifier, accuracy, progress = train_network(job, cube, training, method, job.seed)
        fitted, sections = PigmentMethod(fitted.swatches, classifier), [*sections, progress]
    legend = with_unknown(training.legend) if job.unknown else training.legend
    model = model_of(job, cube, PIGMENTS + method, legend, fitted)
    if job.model:
        save_model(job.model, model, job.provenance)
    if not network:
        survey = cube.survey(job, wanted=False)
        accuracy = job.report and cross_validated_accuracy(
            job, training, lambda some: fit_pigments(job, cube, some, method, False).on(*survey)
        )
    return finish(job, cube, labelled(job, cube, model), legend, accuracy, sections=sections)
