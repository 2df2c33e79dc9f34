"""Concentration from a trained model: for a cube, or for a table of spectra."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import ndtr

from ...algorithms.colour.colorimetry import averaging, mixed, resampling
from ...algorithms.kernel import Array
from ...algorithms.mixing.concentration import Z90, Camera
from ...algorithms.mixing.inverse import AXES, LEVELS
from ..classify.spectral import check_covered
from ..framework.job import Job
from ..framework.messages import UserError, tr
from ..images.cube import Cube
from ..images.smoothed_cube import QUIETED, band_noise, in_bands, quietly
from ..spectra.recipes import Films
from ..spectra.swatch_tables import write_swatch_table
from ..spectra.swatches import Swatch, common_bands, on_bands
from ..vector.legend import Entry, hex_colour, with_unknown
from .concentration_file import ConcentrationModel
from .shares import SHARE_RAMP, Measure, map_shares


def _compared_bands(job: Job, model: ConcentrationModel, given: Array) -> Array:
    """The input's or the model's, whichever are fewer: interpolating to more bands would make errors look like shape.

    The physics can do without the last 20 nm at either end, and a regression cannot.
    """
    wanted = model.wavelengths
    check_covered(job, given, wanted, 5 if model.fitted.regression else 20)
    ours, theirs = (a[(a >= b[0] - 5) & (a <= b[-1] + 5)] for a, b in ((wanted, given), (given, wanted)))
    return theirs if 3 <= len(theirs) < len(ours) else ours


def _camera(model: ConcentrationModel, bands: Array, black: bool, white: bool, noise: float = 0) -> Camera:
    """Of measurements in these bands, over these grounds."""
    views = np.eye(2)[[black, white]] if len(model.fitted.forward.grounds) else np.eye(1)
    if model.fitted.regression and views.shape == (1, 2):
        raise UserError(
            "This model learnt from films over both black and white, and only one from the method auto can do with "
            "less."
        )
    seeing, back = resampling(model.wavelengths, bands), resampling(bands, model.wavelengths)
    return Camera(np.kron(views, seeing), np.kron(views.T, back), noise)


def for_table(job: Job, model: ConcentrationModel, swatches: Sequence[Swatch]) -> dict[str, Any]:
    """Both rows of a film that was measured over black and over white get the one answer that they give together."""
    bands = _compared_bands(job, model, common_bands(job, swatches, 5000))
    spectra, films, count = on_bands(swatches, bands), Films.of(swatches), len(model.pigments)
    found = np.full((len(swatches), 2 * count), np.nan)
    for (black, white), some in films.by_grounds(bool(len(model.fitted.forward.grounds)), job.ground == "black"):
        estimate = model.fitted.estimator(_camera(model, bands, black, white))
        found[some] = estimate(spectra[some].reshape(len(some), -1).T).T[:, None]
    shares, deviations = found[:, :count], found[:, count:]
    columns = {
        "predicted": shares[:, 0],
        "uncertainty": deviations[:, 0],
        "low_90": (shares[:, 0] - Z90 * deviations[:, 0]).clip(0, 1),
        "high_90": (shares[:, 0] + Z90 * deviations[:, 0]).clip(0, 1),
    }
    for name, share, deviation in zip(model.pigments, shares.T, deviations.T, strict=True):
        columns |= {f"predicted {name}": share, f"uncertainty {name}": deviation} if count > 2 else {}
    write_swatch_table(job.output, swatches, columns)
    painted = len(swatches) - len(films.cards)
    if foreign := painted - np.isfinite(shares[:, 0]).sum():
        job.note("Spectra that are no mixture of these pigments, and have no concentration: {count}.", count=foreign)
    return {"pigments": model.pigments, "answered": float(1 - foreign / painted)}


def for_cube(job: Job, model: ConcentrationModel, cube: Cube) -> dict[str, Any]:
    """The class map is of the first pigment's share, in the job's number of `steps`."""
    bands = _compared_bands(job, model, given := cube.known_wavelengths())
    cube.check_reflectance(job)
    matrix, count, steps = averaging(given, bands).astype(np.float32), len(model.pigments), job.steps
    patches, valid = cube.survey(job, wanted=False)
    read, noise = in_bands(cube, matrix), band_noise(mixed(matrix, patches), valid)
    if len(bands) <= AXES + 2 and noise > LEVELS[1]:  # One noisy pixel of few bands could be almost any dark paint.
        read, noise = quietly(cube, matrix / noise, noise * np.eye(len(bands))), noise * QUIETED
    estimate = model.fitted.estimator(_camera(model, bands, job.ground == "black", job.ground == "white", noise))
    colours = np.array([list(bytes.fromhex(colour[1:])) for colour in SHARE_RAMP.values()])
    legend = [
        Entry(
            i + 1,
            f"{low:.0f}-{high:.0f}%",
            hex_colour(np.interp(i / (steps - 1), list(SHARE_RAMP), part) for part in colours.T),
        )
        for i, (low, high) in enumerate(pairwise(np.linspace(0, 100, steps + 1)))
    ]

    def classify(values: Array) -> tuple[Array, Array]:
        share, labels = values[0], np.nan_to_num(np.minimum(np.floor(values[0] * steps), steps - 1), nan=steps)
        low, high = np.where(labels > 0, labels / steps, -9), np.where(labels < steps - 1, (labels + 1) / steps, 9)
        return labels, ndtr((high - share) / values[count]) - ndtr((low - share) / values[count])

    measures = [
        Measure("output", model.pigments, slice(0, count), SHARE_RAMP),
        Measure(
            "uncertainty", model.pigments, slice(count, 2 * count), {0: "#ffffff", 0.02: "#9ecae1", 0.1: "#08306b"}
        ),
    ]
    how = tr(
        "The uncertainty is one standard deviation. Nine in ten true shares should lie within 1.645 of them, if the "
        "paint is like the ladder's."
    )
    return map_shares(
        job,
        cube,
        read,
        estimate,
        measures,
        classify,
        with_unknown(legend),
        how,
    )
