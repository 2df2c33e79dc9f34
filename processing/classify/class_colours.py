"""The colours in which classes are shown."""

from collections.abc import Iterable

import numpy as np

from ...algorithms.classification.cross_validation import votes
from ...algorithms.classification.protocol import TrainingSet
from ...algorithms.colour.colorimetry import colours_of
from ...algorithms.kernel import Array
from ..framework.names import meaning
from ..vector.legend import Legend, completed, hex_colour, told_apart
from .model_file import Input

_WEATHERING_COLOURS = {
    "#ff0000": ("strong", "强"),
    "#0000ff": ("weak", "弱"),
    "#00ffff": ("slight", "微"),
    "#00ff00": ("dust", "尘"),
}


def _coloured(legend: Legend, colours: Iterable[str]) -> Legend:
    return [entry._replace(colour=colour) for entry, colour in zip(legend, colours, strict=True)]


def mean_spectra(training: TrainingSet) -> Array:
    """Of each class's samples (bands, classes)."""
    return np.stack([training.spectra[:, training.labels == label].mean(1) for label in range(training.classes)], 1)


def median_colours(training: TrainingSet) -> list[str]:
    """Of each class's samples on a photograph. A stroke counts as much as a click."""
    weights, members = votes(training.groups), (training.labels == label for label in range(training.classes))
    medians = (
        np.quantile(training.spectra[:, own], 0.5, 1, method="inverted_cdf", weights=weights[own]) for own in members
    )
    return list(map(hex_colour, medians))


def in_paint_colours(legend: Legend, training: TrainingSet) -> Legend:
    """Each class in the median colour of its samples on a photograph, if the layer gave it none."""
    return completed(legend, median_colours(training))


def in_pigment_colours(legend: Legend, training: TrainingSet, cubes: Input) -> Legend:
    """Each class in the colour of its mean spectrum, where the `cubes` show colour and the layer gave it none."""
    if cubes.known_wavelengths is None or cubes.kind != "reflectance":
        return legend
    colours = colours_of(cubes.known_wavelengths, mean_spectra(training))
    if not colours:
        return legend
    _, srgb = colours
    apart = told_apart(_coloured(legend, map(hex_colour, 255 * srgb.T)))
    return completed(legend, (entry.colour for entry in apart))


def in_weathering_colours(legend: Legend) -> Legend:
    """The paper's red, blue, cyan and green, if the classes are strong, weak and slight salt, and dust."""
    found = [
        [colour for colour, words in _WEATHERING_COLOURS.items() if any(word in meaning(entry.name) for word in words)]
        for entry in legend
    ]
    if sorted(found) != sorted([colour] for colour in _WEATHERING_COLOURS):
        return legend
    return _coloured(legend, (colour for (colour,) in found))
