"""Unmixing a cube or a table of spectra, and recipes for a colour."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...algorithms.colour.colorimetry import averaging, lab_of, missing_ranges, mixed, xyz_weights
from ...algorithms.colour.difference import delta_e
from ...algorithms.kernel import Array
from ...algorithms.mixing.acceptance import Acceptance
from ...algorithms.mixing.palettes import MOST, shortlist
from ...algorithms.mixing.recipes import recipes_for
from ...algorithms.mixing.unmixing import Unmixer
from ...algorithms.spectral.library_rejection import FLOOR, roughness
from ..framework.job import Job
from ..framework.messages import tr
from ..images.cube import Cube
from ..images.smoothed_cube import QUIETED, band_noise, in_bands, quietly, with_contrast
from ..spectra.pigment_names import chinese_name, shown_legend
from ..spectra.recipes import Films
from ..spectra.swatch_tables import write_swatch_table
from ..spectra.swatches import Swatch, common_bands, on_bands
from ..tables.writing import write_table
from ..vector.legend import told_apart, with_unknown
from .ladders import MOST_BANDS
from .paint_box import PaintBox, paint_box
from .palette_choice import palette_for, pure_shades
from .references import coloured, colourless, with_chinese_names
from .shares import SHARE_RAMP, Measure, map_shares

ROWS = 200
"""Of a table, between two reports of progress."""


def _unmixer(job: Job, box: PaintBox, views: Array | None = None) -> Unmixer:
    """Over the grounds of `views`, or else over the job's `ground`."""
    views = np.array([job.ground == "black", job.ground == "white"]) if views is None else views
    return Unmixer(box.paints, box.grounds[views & (box.theory == "finite")], job.max_pigments)


def _in_words(names: Sequence[str], shares: Array) -> str:
    return "; ".join(f"{names[i]}: {100 * shares[i]:.1f}%" for i in np.argsort(-shares) if shares[i] > 0)


def _in_chinese(names: Sequence[str]) -> list[str]:
    return [chinese_name(name) or name for name in names]


def _acceptance(
    job: Job, library: Sequence[Swatch], names: list[str], unmixer: Unmixer, bands: Array, error: float
) -> Acceptance:
    """A pigment's pure shades are the theory's own, and for opaque paint the library's too."""
    shades = unmixer.paints.reflectance(np.eye(len(names)), unmixer.grounds)
    owners = np.arange(len(names))
    if not len(unmixer.grounds):
        measured, places = pure_shades(library, names, bands)
        shades, owners = np.r_[shades, measured], np.r_[owners, places]
    return Acceptance.of(shades, owners, job.max_misfit, error, job.max_residual)


def for_cube(job: Job, library: Sequence[Swatch], cube: Cube) -> dict[str, Any]:
    """The class map is of the pigment with the largest share, and unknown where there is no match and no share."""
    given = cube.known_wavelengths()
    cube.check_reflectance(job)
    wanted = given if len(given) <= MOST_BANDS else np.linspace(given[0], given[-1], MOST_BANDS)
    box, (others, usable) = paint_box(job, library, wanted), cube.survey(job, wanted=False)
    matrix, unmixer = averaging(given, wanted)[box.bands].astype(np.float32), _unmixer(job, box)
    job.stage("Choosing the pigments", 0.15)
    patches = mixed(matrix, others)
    chosen = palette_for(job, library, box.names, unmixer, wanted[box.bands], (patches, usable))
    unmixer, names, count, widest = unmixer.among(chosen), [box.names[i] for i in chosen], len(chosen), job.max_residual
    pure = unmixer.paints.reflectance(np.eye(count), box.grounds[:0])
    legend = told_apart(
        [
            entry._replace(code=int(i) + 1)
            for entry, i in zip(coloured(names, wanted[box.bands], pure), chosen, strict=True)
        ]
    )

    acceptance = _acceptance(job, library, names, unmixer, wanted[box.bands], box.error)
    read, noise = in_bands(cube, matrix), band_noise(patches, usable)
    if noise > FLOOR:  # So much noise in one pixel would hide the difference between two pigments.
        read, noise = quietly(cube, matrix / noise, noise * np.eye(len(matrix))), noise * QUIETED

    def solve(values: Array) -> Array:
        spectra, contrast = values[:-1], values[-1]
        found = unmixer(spectra, wall=True)
        found[:count] = acceptance.shares(spectra, found, np.maximum(contrast, noise))
        return found

    def classify(values: Array) -> tuple[Array, Array]:
        unknown = np.isnan(values[0])
        return np.where(unknown, count, np.nan_to_num(values[:count]).argmax(0)), values[:count].max(0)

    measures = [
        Measure("output", names, slice(0, count), SHARE_RAMP),
        Measure(
            "residual", ["residual"], slice(count, count + 1), {0: "#ffffff", widest / 2: "#9ecae1", widest: "#08306b"}
        ),
    ]
    how = tr(
        "Without a ladder the shares cannot be checked. They are of the library's paints, and where only pure "
        "swatches are known they measure tinting strength and not weight."
    )
    results = map_shares(
        job,
        cube,
        with_contrast(read),
        solve,
        measures,
        classify,
        with_unknown(shown_legend(legend)),
        how,
    )
    return {**with_chinese_names(results), "method_used": box.theory}


def _recipes_of(unmixer: Unmixer, spectra: Array) -> tuple[Array, Array]:
    """What the `unmixer` finds for (bands, n) as measured, and as on a wall. A large library gives each a shortlist."""
    count, total = len(unmixer.paints.absorption), spectra.shape[1]
    found = np.zeros((2, count + 2, total))
    for some in np.arange(total).reshape(1 if count <= MOST else total, -1):
        chosen = shortlist(unmixer, spectra[:, some[0]])
        for values, wall in zip(found, (False, True), strict=True):
            values[np.ix_(np.r_[chosen, -2, -1], some)] = unmixer.among(chosen)(spectra[:, some], wall)
    return found[0], found[1]


def for_table(job: Job, library: Sequence[Swatch], swatches: Sequence[Swatch]) -> dict[str, Any]:
    """Each spectrum gets the nearest recipe of the whole library, with its ΔE; and shares, if that is a match."""
    wanted = common_bands(job, swatches, MOST_BANDS)
    box, films = paint_box(job, library, wanted), Films.of(swatches)
    wanted = wanted[box.bands]
    spectra = on_bands(swatches, wanted)
    nearest = np.full((len(swatches), len(box.names) + 2), np.nan)
    shares = np.full((len(swatches), len(box.names)), np.nan)
    predicted = np.full(spectra.shape, np.nan)
    job.stage("Unmixing", 1)
    for views, some in films.by_grounds(box.theory == "finite", job.ground == "black"):
        unmixer = _unmixer(job, box, views)
        acceptance = _acceptance(job, library, box.names, unmixer, wanted, box.error)
        for group in np.array_split(some, len(some) // ROWS + 1):
            given = spectra[group].reshape(len(group), -1).T
            found, on_a_wall = _recipes_of(unmixer, given)
            nearest[group] = found.T[:, None]
            shares[group] = acceptance.shares(given, on_a_wall, roughness(given)).T[:, None]
            amounts = (found[:-2] * found[-1]).T
            predicted[group] = box.paints.reflectance(amounts, unmixer.grounds).reshape(*group.shape, -1)
            job.advance(np.isfinite(nearest[:, 0]).mean())
    used = np.flatnonzero((shares > 0).any(0)) if len(box.names) > MOST else np.arange(len(box.names))
    columns: dict[str, Any] = {"recipe": [_in_words(box.names, row) for row in shares], "residual": nearest[:, -2]}
    if not missing_ranges(wanted):
        weights = xyz_weights(wanted)
        columns["delta_e"] = delta_e(lab_of(weights, spectra.T), lab_of(weights, predicted.T))
    columns |= {f"share {box.names[i]}": shares[:, i] for i in used}
    painted, matched = np.isfinite(nearest[:, 0]), np.isfinite(shares[:, 0])
    columns["match"] = np.where(matched, "yes", np.where(painted, "no", "")).tolist()
    columns["nearest_recipe"] = [_in_words(box.names, row[:-2]) for row in nearest]
    chinese = _in_chinese(box.names)
    columns["recipe_chinese"] = [_in_words(chinese, row) for row in shares]
    write_swatch_table(job.output, swatches, columns)
    if strangers := np.count_nonzero(painted & ~matched):
        job.note("No match in the library for {count} of {total}.", count=strangers, total=painted.sum())
    return {
        "method_used": box.theory,
        "pigments": [box.names[i] for i in used],
        "recipe": columns["recipe"][0] or None if len(swatches) == 1 else None,
    }


def for_colour(job: Job, library: Sequence[Swatch], lab: Array) -> dict[str, Any]:
    """The ten best recipes."""
    box = paint_box(job, library, wanted := np.arange(400.0, 701, 10))
    if missing_ranges(wanted[box.bands]):
        raise colourless(job)
    weights = xyz_weights(wanted[box.bands])
    rows = [
        [
            _in_words([box.names[i] for i in recipe.pigments], recipe.shares),
            round(recipe.difference, 2),
            *lab_of(weights, recipe.spectrum[:, None])[:, 0].astype(float).round(2),
            _in_words(_in_chinese([box.names[i] for i in recipe.pigments]), recipe.shares),
        ]
        for recipe in recipes_for(_unmixer(job, box), weights, lab, job.seed)[:10]
    ]
    write_table(job.output, ["recipe", "delta_e", "L", "a", "b", "recipe_chinese"], rows)
    return {"method_used": box.theory, "recipe": rows[0][0], "delta_e": rows[0][1]}
