"""Spectra from several files or sheets, of which some do not belong with the others."""

import numpy as np

from ..framework.progress import Progress
from .swatches import Scale, Swatch

RED_END = 750
"""Nanometres beyond which light has no colour."""
_DARKEST_PERCENT = 0.5
"""No paint reflects less, so lower values are fractions."""
_RESULT_HEADINGS = ({"nearest_recipe", "residual"}, {"predicted", "low_90", "high_90"}, {"component", "share"})
"""Those of the tables with wavelengths that unmixing, concentrations and principal components write."""


def are_results(swatches: list[Swatch]) -> bool:
    """Whether a file's spectra are those of a table that one of our tools wrote."""
    return any(headings <= swatch.fields.keys() for swatch in swatches[:1] for headings in _RESULT_HEADINGS)


def without_infrared(swatches: list[Swatch], progress: Progress) -> list[Swatch]:
    """Spectra are compared on the bands that they share, of which a stray infrared file would leave none."""
    visible = [swatch for swatch in swatches if swatch.wavelengths[0] < RED_END]
    if 2 * len(visible) < len(swatches):
        return swatches
    for swatch in swatches:
        if swatch.wavelengths[0] >= RED_END:
            progress.note("{name} was left out, as it has only infrared, unlike the others.", name=swatch.source)
    return visible


def _place(swatch: Swatch) -> str:
    sheet = swatch.fields.get("sheet")
    return f"{swatch.source} ({sheet})" if sheet else swatch.source


def without_doubtful_scales(swatches: list[Swatch], progress: Progress) -> list[Swatch]:
    """Among files or sheets in percent, one that states no scale and seems all white may be a black.

    It is left out if it would be brighter than a perfect white, and else only noted.
    """
    if not any(swatch.scale is Scale.PERCENT for swatch in swatches):
        return swatches
    levels: dict[str, list[float]] = {}
    for swatch in swatches:
        if swatch.scale is Scale.GUESSED_FRACTION:
            levels.setdefault(_place(swatch), []).append(float(np.median(swatch.values)))
    doubtful = set()
    for place, medians in levels.items():
        if min(medians) > 1:
            doubtful.add(place)
            progress.note(
                "{name} was left out: its values are near {middle:.2g}, and other spectra are in percent. If it is a "
                "very dark sample in percent, give its values the heading '%R'. If it is a white one as a fraction, "
                "use 'Reflectance (0-1)'.",
                name=place,
                middle=min(medians),
            )
        elif min(medians) > _DARKEST_PERCENT:
            progress.note(
                "{name} was read as fractions, though other spectra are in percent. If it is a very dark sample in "
                "percent, give its values the heading '%R'.",
                name=place,
            )
    return [
        swatch for swatch in swatches if swatch.scale is not Scale.GUESSED_FRACTION or _place(swatch) not in doubtful
    ]
