"""Concentration from a trained model: for a cube, or for a table of spectra."""

from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np

from ...algorithms.colour.colorimetry import averaging, mixed
from ...algorithms.kernel import Array
from ...algorithms.mixing.concentration import Z90, Camera, concentration_classes
from ...algorithms.mixing.inverse import AXES, LEVELS
from ..classify.model_bands import check_covered
from ..framework.declaration import Results
from ..framework.messages import UserError, tr
from ..framework.options import ShareMapOptions
from ..framework.output import Output
from ..framework.progress import Progress
from ..images.cube import Cube
from ..images.smoothed_cube import NOISE_LEFT, band_noise, bilateral_filtered, in_bands
from ..spectra.recipes import Films, views_of
from ..spectra.swatch_tables import write_swatch_table
from ..spectra.swatches import END_ALLOWANCE, Swatch, common_bands, on_bands
from ..vector.legend import Entry, Legend, hex_colour, with_unknown
from .concentration_file import ConcentrationModel
from .shares import SHARE_RAMP, Measure, map_shares
from .short_spectra import SPARE_END, note_short

UNCERTAINTY_RAMP = {0: "#ffffff", 0.02: "#9ecae1", 0.1: "#08306b"}


def _within(bands: Array, others: Array) -> Array:
    return bands[(bands >= others[0] - END_ALLOWANCE) & (bands <= others[-1] + END_ALLOWANCE)]


def _compared_bands(model: ConcentrationModel, source: str, given: Array, progress: Progress) -> Array:
    """The input's or the model's, whichever are fewer: interpolating to more would make errors look like shape."""
    check_covered(source, given, model.wavelengths, progress, END_ALLOWANCE if model.fitted.regression else SPARE_END)
    ours, theirs = _within(model.wavelengths, given), _within(given, model.wavelengths)
    return theirs if 3 <= len(theirs) < len(ours) else ours


def _covering(model: ConcentrationModel, swatches: Sequence[Swatch], source: str, progress: Progress) -> Array:
    """Which of the spectra have the model's bands. If none has, that is an error."""
    kinds = {swatch.wavelengths.tobytes(): swatch.wavelengths for swatch in swatches}
    errors = {}
    for key, wavelengths in kinds.items():
        try:
            _compared_bands(model, source, wavelengths, progress)
        except UserError as error:
            errors[key] = error
    if len(errors) == len(kinds):
        raise next(iter(errors.values()))
    usable = np.array([swatch.wavelengths.tobytes() not in errors for swatch in swatches])
    note_short(swatches, usable, progress)
    return usable


def _camera(model: ConcentrationModel, bands: Array, grounds: Array, noise: float = 0) -> Camera:
    """Of measurements in these bands. Two flags say whether they are over black and over white."""
    views = np.eye(2)[grounds] if len(model.fitted.forward.grounds) else np.eye(1)
    if model.fitted.regression and views.shape == (1, 2):
        raise UserError(
            "This model learnt from paint measured over both black and white, and needs both. Only a model from the "
            "method auto can work from one."
        )
    return Camera.of(model.wavelengths, bands, views, noise)


def predict_table(
    output: Output, model: ConcentrationModel, swatches: Sequence[Swatch], source: str, ground: str, progress: Progress
) -> Results:
    """Both rows of a film that was measured over black and over white get the one answer that they give together."""
    usable = _covering(model, swatches, source, progress)
    bands = _compared_bands(model, source, common_bands(list(compress(swatches, usable)), source, 5000), progress)
    spectra = on_bands(swatches, bands)
    films = Films.of(swatches).among(usable)
    found = np.full((len(swatches), 2 * len(model.pigments)), np.nan)
    for grounds, some in films.by_grounds(bool(len(model.fitted.forward.grounds)), ground == "black"):
        estimate = model.fitted.estimator(_camera(model, bands, grounds))
        found[some] = estimate(spectra[some].reshape(len(some), -1).T).T[:, None]
    shares, deviations = np.split(found.T, 2)
    columns = {
        "predicted": shares[0],
        "uncertainty": deviations[0],
        "low_90": (shares[0] - Z90 * deviations[0]).clip(0, 1),
        "high_90": (shares[0] + Z90 * deviations[0]).clip(0, 1),
    }
    if len(model.pigments) > 2:
        for name, share, deviation in zip(model.pigments, shares, deviations, strict=True):
            columns |= {f"predicted {name}": share, f"uncertainty {name}": deviation}
    write_swatch_table(output.path, swatches, columns)
    answered = np.isfinite(shares[0]).sum()
    if foreign := np.count_nonzero(films.swatches >= 0) - answered:
        progress.note(
            "Spectra that are like no mixture of the ladder, and have no concentration: {count}.", count=foreign
        )
    return {"pigments": model.pigments, "answered": float(answered / (len(swatches) - len(films.cards)))}


def _step_legend(steps: int) -> Legend:
    """Equal ranges of concentration, in the colours of the shares' own ramp."""
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in SHARE_RAMP.values()]).T
    legend = []
    for i, (low, high) in enumerate(pairwise(np.linspace(0, 100, steps + 1))):
        colour = hex_colour(np.interp(i / (steps - 1), list(SHARE_RAMP), channel) for channel in channels)
        legend.append(Entry(i + 1, f"{low:.0f}-{high:.0f}%", colour))
    return with_unknown(legend)


def predict_cube(
    output: Output,
    uncertainty: Output | None,
    model: ConcentrationModel,
    cube: Cube,
    ground: str,
    steps: int,
    options: ShareMapOptions,
) -> Results:
    """The class map is of the first pigment's share, in so many `steps`."""
    given = cube.known_wavelengths()
    bands = _compared_bands(model, cube.raster.name, given, cube.raster.workspace.progress)
    cube.check_reflectance()
    matrix = averaging(given, bands).astype(np.float32)
    patches, valid = cube.survey(wanted=False)
    read, noise = in_bands(cube, matrix), band_noise(mixed(matrix, patches), valid)
    if len(bands) <= AXES + 2 and noise > LEVELS[1]:  # One noisy pixel of few bands could be almost any dark paint.
        read, noise = bilateral_filtered(cube, matrix / noise, noise * np.eye(len(bands))), noise * NOISE_LEFT
    estimate = model.fitted.estimator(_camera(model, bands, views_of(ground), noise))
    count = len(model.pigments)

    def classify(values: Array) -> tuple[Array, Array]:
        return concentration_classes(values[0], values[count], steps)

    measures = [
        Measure(output, model.pigments, slice(0, count), SHARE_RAMP),
        Measure(uncertainty, model.pigments, slice(count, 2 * count), UNCERTAINTY_RAMP),
    ]
    how = tr(
        "The uncertainty is one standard deviation. Nine in ten true shares should lie within 1.645 of them, if the "
        "paint is like the ladder's."
    )
    return map_shares(cube, read, estimate, measures, classify, _step_legend(steps), how, options)
