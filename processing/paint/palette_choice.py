"""Which pigments of a large library an image is unmixed into."""

from collections.abc import Sequence

import numpy as np

from ...algorithms.filters.bilateral import mnf_axes
from ...algorithms.kernel import Array
from ...algorithms.mixing.palettes import MOST, palette, unmixed_palette
from ...algorithms.mixing.unmixing import Unmixer
from ...algorithms.spectral.library_matching import Matcher
from ..framework.job import Job
from ..images.smoothed_cube import quiet_sample
from ..spectra.swatches import Swatch, on_bands


def pure_shades(library: Sequence[Swatch], names: list[str], bands: Array) -> tuple[Array, Array]:
    """The spectra (n, bands) of the unmixed swatches of these pigments, and their rising indices in `names`."""
    places = {name: i for i, name in enumerate(names)}
    pure = [swatch for swatch in library if swatch.entry in places and not swatch.field("composition")]
    pure.sort(key=lambda swatch: places[swatch.entry])
    spectra = on_bands(pure, bands)
    whole = np.isfinite(spectra).all(1)
    return spectra[whole], np.array([places[swatch.entry] for swatch in pure], int)[whole]


def palette_for(
    job: Job, library: Sequence[Swatch], names: list[str], unmixer: Unmixer, bands: Array, survey: tuple[Array, Array]
) -> Array:
    """Indices into `names`: of pigments to mix, or of pure paints if those explain the `survey` better.

    Among hundreds of pigments, some wrong three will always mimic a pure one that is dusty or thinly laid.
    """
    patches, valid = survey
    chosen = palette(unmixer, patches[:, valid], job.seed)
    if len(names) <= MOST:
        return chosen
    spectra, places = pure_shades(library, names, bands)
    if len(spectra):
        numbers, owners = np.unique(places, return_inverse=True)
        sample = quiet_sample(patches, valid, *mnf_axes(patches, valid, spectra.T, 32))
        sample = sample[:, :: sample.shape[1] // 5000 + 1]
        found, misfit = unmixed_palette(Matcher.of("auto", spectra.T, owners), sample)
        if len(found) and misfit < np.median(unmixer.among(chosen)(sample, wall=True)[-2]):
            chosen = numbers[found]
    job.note(
        "Of the library's {count} pigments {chosen} were picked, and others of the same hues may fit as well. Name the "
        "likely ones in 'pigments': 'Match a library' finds them.",
        count=len(names),
        chosen=len(chosen),
    )
    return chosen
