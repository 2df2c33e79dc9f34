"""A library's spectra on the bands of the image or table that is to be explained by them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...algorithms.colour.colorimetry import colours_of
from ...algorithms.kernel import Array
from ...algorithms.spectral.identification import Identifier
from ...algorithms.spectral.library_matching import Matcher
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..spectra.pigment_names import chinese_name, first_spellings
from ..spectra.swatches import Swatch, on_bands
from ..vector.legend import Entry, Legend, hex_colour, spare_colour


def covered_bands(
    swatches: Sequence[Swatch], wavelengths: Array, progress: Progress
) -> tuple[list[Swatch], Array, Array]:
    """The swatches that can be used, which of the `wavelengths` nine in ten cover, and their spectra (n, bands)."""
    spectra = on_bands(swatches, wavelengths)
    known = np.isfinite(spectra)
    overlapping = known.sum(1) >= 3  # A spectrum of another range has no say in which bands are used.
    bands = known[overlapping].sum(0) >= max(0.9 * overlapping.sum(), 1)
    whole: Any = np.isfinite(spectra[:, bands]).all(1)
    if bands.sum() < 3 or not whole.any():
        raise UserError(
            "The library spans {low:g} to {high:g} nm and the input {first:g} to {last:g} nm. They share too few "
            "bands: at least three are needed.",
            low=max(swatch.wavelengths[0] for swatch in swatches),
            high=min(swatch.wavelengths[-1] for swatch in swatches),
            first=wavelengths[0],
            last=wavelengths[-1],
        )
    if not bands.all():
        progress.note(
            "Only the bands from {low:g} to {high:g} nm were used, as the library has no others.",
            low=wavelengths[bands][0],
            high=wavelengths[bands][-1],
        )
    if not whole.all():
        progress.note("Library spectra left out because they lack some of those bands: {count}.", count=(~whole).sum())
    return [swatch for swatch, kept in zip(swatches, whole, strict=True) if kept], bands, spectra[whole][:, bands]


def colourless(source: str) -> UserError:
    """The error for seeking a colour in a library of infrared spectra."""
    return UserError(
        "The spectra in {path} do not cover the visible range, so their colour cannot be known.", path=source
    )


def coloured(names: Sequence[str], wavelengths: Array, spectra: Array) -> Legend:
    """Classes from 1, in the colours of their `spectra` (n, bands) where those have any."""
    colours = colours_of(wavelengths, spectra.T)
    return [
        Entry(i + 1, name, hex_colour(255 * colours[1][:, i]) if colours else spare_colour(i + 1))
        for i, name in enumerate(names)
    ]


def with_chinese_names(results: dict[str, Any]) -> dict[str, Any]:
    """A class map's results, in which each class has a `chinese_name`."""
    return {**results, "classes": [{**row, "chinese_name": chinese_name(row["name"])} for row in results["classes"]]}


class References(NamedTuple):
    """Spectra (n, bands) in the order of their `owners`, which index the legend; and which `bands` of the input."""

    legend: Legend
    owners: Array
    spectra: Array
    bands: Array

    def identifier(self, measure: str, max_angle: float, max_misfit: float) -> Identifier:
        """By this measure of likeness, within these limits in degrees."""
        matcher = Matcher.of(measure, self.spectra.T, self.owners)
        return Identifier(matcher, self.spectra, self.owners, max_angle, max_misfit)


def entry_numbers(swatches: Sequence[Swatch]) -> Array:
    """For each swatch the number of its pigment, however that is spelt, in the order in which they first occur."""
    spellings = first_spellings(swatch.entry for swatch in swatches)
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(spellings[swatch.entry], len(numbers)) for swatch in swatches])


def references(swatches: Sequence[Swatch], wavelengths: Array, progress: Progress) -> References:
    """One entry for each pigment, which may have several shades."""
    swatches, bands, spectra = covered_bands(swatches, wavelengths, progress)
    owners = entry_numbers(swatches)
    first, order = np.unique(owners, return_index=True)[1], np.argsort(owners, kind="stable")
    legend = coloured([swatches[i].entry for i in first], wavelengths[bands], spectra[first])
    return References(legend, owners[order], spectra[order], bands)
