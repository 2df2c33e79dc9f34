"""Recipes for retouching: for each spectrum of a table, or for a colour."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from ...algorithms.colour.colorimetry import lab_of, missing_ranges, xyz_weights
from ...algorithms.colour.difference import delta_e
from ...algorithms.kernel import Array
from ...algorithms.mixing.acceptance import Limits
from ...algorithms.mixing.paint_box import PaintBox
from ...algorithms.mixing.palettes import MOST, unmix_each
from ...algorithms.mixing.recipes import recipes_for
from ...algorithms.spectral.library_rejection import roughness
from ..framework.declaration import Results
from ..framework.output import Output
from ..framework.progress import Progress
from ..spectra.pigment_names import chinese_name
from ..spectra.recipes import Films, views_of
from ..spectra.swatch_tables import write_swatch_table
from ..spectra.swatches import Swatch, common_bands, on_bands
from ..tables.writing import write_table
from .ladders import MOST_BANDS
from .paint_box import PaintLibrary
from .references import colourless
from .short_spectra import long_enough

ROWS = 200
"""Of a table, between two reports of progress."""


def _in_words(names: Sequence[str], shares: Array) -> str:
    return "; ".join(f"{names[i]}: {100 * shares[i]:.1f}%" for i in np.argsort(-shares) if shares[i] > 0)


def _in_chinese(names: Sequence[str]) -> list[str]:
    return [chinese_name(name) or name for name in names]


def _unmixed(
    box: PaintBox, spectra: Array, films: Films, ground: str, limits: Limits, progress: Progress
) -> tuple[Array, Array, Array]:
    """For each of `spectra` (n, bands): the nearest recipe as an `Unmixer` gives it, its spectrum, and any shares.

    The residual is the one by which a match was judged.
    """
    count = len(box.paints.absorption)
    nearest = np.full((len(spectra), count + 2), np.nan)
    predicted = np.full(spectra.shape, np.nan)
    shares = np.full((len(spectra), count), np.nan)
    for views, some in films.by_grounds(box.theory.name == "finite", ground == "black"):
        unmixer = box.unmixer(views)
        acceptance = box.acceptance(unmixer, limits)
        for group in np.array_split(some, len(some) // ROWS + 1):
            given = spectra[group].reshape(len(group), -1).T
            found, on_a_wall = unmix_each(unmixer, given)
            nearest[group] = found.T[:, None]
            accepted, residuals = acceptance.judge(given, on_a_wall, roughness(given))
            shares[group] = accepted.T[:, None]
            nearest[group, -2] = residuals[:, None]
            amounts = (found[:-2] * found[-1]).T
            predicted[group] = box.paints.reflectance(amounts, unmixer.grounds).reshape(*group.shape, -1)
            progress.advance(np.isfinite(nearest[:, 0]).mean())
    return nearest, predicted, shares


def unmix_table(
    output: Output,
    library: PaintLibrary,
    swatches: Sequence[Swatch],
    source: str,
    ground: str,
    limits: Limits,
    progress: Progress,
) -> Results:
    """Each spectrum gets the nearest recipe of the whole library, with its ΔE; and shares, if that is a match."""
    usable = long_enough(swatches, progress)
    bands = common_bands(list(compress(swatches, usable)), source, MOST_BANDS)
    box, names, wavelengths, _ = library.fitted(bands, progress)
    spectra = on_bands(swatches, wavelengths)
    progress.stage("Unmixing", 1)
    nearest, predicted, shares = _unmixed(box, spectra, Films.of(swatches).among(usable), ground, limits, progress)
    used = np.flatnonzero((shares > 0).any(0)) if len(names) > MOST else np.arange(len(names))
    painted, matched = np.isfinite(nearest[:, 0]), np.isfinite(shares[:, 0])
    chinese = _in_chinese(names)

    columns: dict[str, Any] = {"recipe": [_in_words(names, row) for row in shares], "residual": nearest[:, -2]}
    if not missing_ranges(wavelengths):
        weights = xyz_weights(wavelengths)
        columns["delta_e"] = delta_e(lab_of(weights, spectra.T), lab_of(weights, predicted.T))
    columns |= {f"share {names[i]}": shares[:, i] for i in used}
    columns["match"] = np.where(matched, "yes", np.where(painted, "no", "")).tolist()
    columns["nearest_recipe"] = [_in_words(names, row[:-2]) for row in nearest]
    columns["recipe_chinese"] = [_in_words(chinese, row) for row in shares]
    write_swatch_table(output.path, swatches, columns)
    if unmatched := np.count_nonzero(painted & ~matched):
        progress.note("No match in the library for {count} of {total}.", count=unmatched, total=painted.sum())
    return {
        "method_used": box.theory.name,
        "pigments": [names[i] for i in used],
        "recipe": columns["recipe"][0] or None if len(swatches) == 1 else None,
    }


def mix_colour(
    output: Output, library: PaintLibrary, lab: Array, ground: str, seed: int, progress: Progress
) -> Results:
    """The ten best recipes."""
    box, names, wavelengths, _ = library.fitted(np.arange(400.0, 701, 10), progress)
    if missing_ranges(wavelengths):
        raise colourless(library.source)
    weights = xyz_weights(wavelengths)
    rows = []
    for pigments, shares, spectrum, difference in recipes_for(box.unmixer(views_of(ground)), weights, lab, seed)[:10]:
        own = [names[i] for i in pigments]
        colour = lab_of(weights, spectrum[:, None])[:, 0].astype(float).round(2)
        rows.append([_in_words(own, shares), round(difference, 2), *colour, _in_words(_in_chinese(own), shares)])
    write_table(output.path, ["recipe", "delta_e", "L", "a", "b", "recipe_chinese"], rows)
    return {"method_used": box.theory.name, "recipe": rows[0][0], "delta_e": rows[0][1]}
