"""Which pigments of a large library an image is unmixed into."""

from collections.abc import Sequence

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.mixing.palettes import MOST, palette, unmixed_palette
from ...algorithms.mixing.unmixing import Unmixer
from ...algorithms.pigments.quieting import noise_axes
from ...algorithms.pigments.ranking import Matcher
from ..job import Job
from ..reading.swatches import Swatch, on_bands
from .quiet_reading import quiet_sample


def palette_for(
    job: Job, library: Sequence[Swatch], names: list[str], unmixer: Unmixer, bands: Array, survey: tuple[Array, Array]
) -> Array:
    """Indices into `names`: of pigments to mix, or of pure paints if those explain the `survey` better.

    Among hundreds of pigments, some wrong three will always mimic a pure one that is dusty or thinly laid.
    """
    (patches, valid), places = survey, {name: i for i, name in enumerate(names)}
    chosen = palette(unmixer, patches[:, valid], job.seed)
    if len(names) <= MOST:
        return chosen
    pure = [one for one in library if one.entry in places and not one.field("composition")]
    spectra = on_bands(pure := sorted(pure, key=lambda one: places[one.entry]), bands)
    if (whole := np.isfinite(spectra).all(1)).any():
        numbers, owners = np.unique(np.array([places[one.entry] for one in pure])[whole], return_inverse=True)
        sample = quiet_sample(patches, valid, *noise_axes(patches, valid, spectra[whole].T, 32))
        sample = sample[:, :: sample.shape[1] // 5000 + 1]
        found, misfit = unmixed_palette(Matcher.of("auto", spectra[whole].T, owners), sample)
        if len(found) and misfit < np.median(unmixer.among(chosen)(sample, wall=True)[-2]):
            chosen = numbers[found]
    job.note(
        "Of the library's {count} pigments {chosen} were picked, and others of the same hues may fit as well. Name the "
        "likely ones in 'pigments': 'Match a library' finds them.",
        count=len(names),
        chosen=len(chosen),
    )
    return chosen
