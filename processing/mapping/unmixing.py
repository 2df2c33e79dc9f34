"""Unmixing a cube or a table of spectra, and recipes for a colour."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...algorithms.colour.colorimetry import averaging, lab_of, missing_ranges, mixed, xyz_weights
from ...algorithms.colour.difference import delta_e
from ...algorithms.kernel import Array
from ...algorithms.mixing.palettes import MOST, shortlist
from ...algorithms.mixing.recipes import recipes_for
from ...algorithms.mixing.unmixing import Unmixer
from ..job import Job
from ..messages import tr
from ..reading.cube import Cube
from ..reading.legend import told_apart, with_unknown
from ..reading.recipes import Films
from ..reading.swatches import Swatch, common_bands, on_bands
from ..writing.swatch_tables import write_swatch_table
from ..writing.tables import write_table
from .ladders import MOST_BANDS
from .paint_box import PaintBox, paint_box
from .palette_choice import palette_for
from .quiet_reading import in_bands
from .references import coloured, colourless
from .shares import SHARE_RAMP, Measure, map_shares


def _unmixer(job: Job, box: PaintBox, views: Array | None = None) -> Unmixer:
    """Over the grounds of `views`, or else over the job's `ground`."""
    views = np.array([job.ground == "black", job.ground == "white"]) if views is None else views
    return Unmixer(box.paints, box.grounds[views & (box.theory == "finite")], job.max_pigments)


def _in_words(names: Sequence[str], shares: Array) -> str:
    return "; ".join(f"{names[i]}: {100 * shares[i]:.1f}%" for i in np.argsort(-shares) if shares[i] > 0)


def for_cube(job: Job, library: Sequence[Swatch], cube: Cube) -> dict[str, Any]:
    """The class map is of the pigment with the largest share, and unknown where the misfit is over `max_residual`."""
    given = cube.known_wavelengths()
    cube.check_reflectance(job)
    wanted = given if len(given) <= MOST_BANDS else np.linspace(given[0], given[-1], MOST_BANDS)
    box, (others, usable) = paint_box(job, library, wanted), cube.survey(job, wanted=False)
    matrix, unmixer = averaging(given, wanted)[box.bands].astype(np.float32), _unmixer(job, box)
    job.stage("Choosing the pigments", 0.15)
    chosen = palette_for(job, library, box.names, unmixer, wanted[box.bands], (mixed(matrix, others), usable))
    unmixer, names, count, widest = unmixer.among(chosen), [box.names[i] for i in chosen], len(chosen), job.max_residual
    pure = unmixer.paints.reflectance(np.eye(count), box.grounds[:0])
    legend = told_apart(
        [
            entry._replace(code=int(i) + 1)
            for entry, i in zip(coloured(names, wanted[box.bands], pure), chosen, strict=True)
        ]
    )

    def classify(values: Array) -> tuple[Array, Array]:
        unknown = values[count] > widest
        return np.where(unknown, count, np.nan_to_num(values[:count]).argmax(0)), values[:count].max(0) * ~unknown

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
        in_bands(cube, matrix),
        lambda spectra: unmixer(spectra, wall=True),
        measures,
        classify,
        with_unknown(legend),
        how,
    )
    return {**results, "method_used": box.theory}


def for_table(job: Job, library: Sequence[Swatch], swatches: Sequence[Swatch]) -> dict[str, Any]:
    """Each spectrum gets a recipe from the whole library, and the ΔE that it is predicted to have."""
    wanted = common_bands(job, swatches, MOST_BANDS)
    box, films = paint_box(job, library, wanted), Films.of(swatches)
    spectra = on_bands(swatches, wanted := wanted[box.bands])
    found, predicted = np.full((len(swatches), len(box.names) + 2), np.nan), np.full(spectra.shape, np.nan)
    job.stage("Unmixing", 1)
    for views, some in films.by_grounds(box.theory == "finite", job.ground == "black"):
        unmixer = _unmixer(job, box, views)
        for group in [some] if len(box.names) <= MOST else some[:, None]:
            given = spectra[group].reshape(len(group), -1).T
            chosen, values = shortlist(unmixer, given[:, 0]), np.zeros((len(box.names) + 2, len(group)))
            values[[*chosen, -2, -1]] = unmixer.among(chosen)(given)
            found[group] = values.T[:, None]
            predicted[group] = box.paints.reflectance((values[:-2] * values[-1]).T, unmixer.grounds).reshape(
                *group.shape, -1
            )
            job.advance(np.isfinite(found[:, 0]).mean())
    used = np.flatnonzero((found[:, :-2] > 0).any(0)) if len(box.names) > MOST else np.arange(len(box.names))
    columns: dict[str, Any] = {"recipe": [_in_words(box.names, row[:-2]) for row in found], "residual": found[:, -2]}
    if not missing_ranges(wanted):
        weights = xyz_weights(wanted)
        columns["delta_e"] = delta_e(lab_of(weights, spectra.T), lab_of(weights, predicted.T))
    write_swatch_table(job.output, swatches, columns | {f"share {box.names[i]}": found[:, i] for i in used})
    return {
        "method_used": box.theory,
        "pigments": [box.names[i] for i in used],
        "recipe": columns["recipe"][0] if len(swatches) == 1 else None,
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
        ]
        for recipe in recipes_for(_unmixer(job, box), weights, lab, job.seed)[:10]
    ]
    write_table(job.output, ["recipe", "delta_e", "L", "a", "b"], rows)
    return {"method_used": box.theory, "recipe": rows[0][0], "delta_e": rows[0][1]}
