"""Spectra that stop short, and would otherwise cut all the others of their table down to their own bands."""

from collections.abc import Sequence

import numpy as np

from ...algorithms.kernel import Array
from ..framework.progress import Progress
from ..spectra.swatches import Swatch

VISIBLE = (400, 700)
SPARE_END = 20
"""Nanometres at either end of a spectrum that the physics can do without, and a regression cannot."""


def note_short(swatches: Sequence[Swatch], usable: Array, progress: Progress) -> None:
    """Say which are not flagged as `usable`, if any."""
    short = np.flatnonzero(~usable)
    if len(short):
        progress.note(
            "Spectra not used because they lack too many bands, such as '{name}': {count}.",
            name=swatches[short[0]].name,
            count=len(short),
        )


def long_enough(swatches: Sequence[Swatch], progress: Progress) -> Array:
    """Which span as much of the visible range as most of them do. If none does, all are taken."""
    firsts, lasts = np.array([swatch.wavelengths[[0, -1]] for swatch in swatches]).T
    low = max(np.median(firsts), VISIBLE[0])
    high = min(np.median(lasts), VISIBLE[1])
    usable = (firsts <= low + SPARE_END) & (lasts >= high - SPARE_END)
    usable |= ~usable.any()
    note_short(swatches, usable, progress)
    return usable
