"""Running a model of spectra over a cube, whose bands may not be the model's."""

from collections.abc import Iterator

import numpy as np
from rasterio.windows import Window

from ...algorithms.classification.protocol import Classifier, Labelling
from ...algorithms.colour.colorimetry import mixed, resampling
from ...algorithms.kernel import Array
from ...algorithms.spectral.open_set import PigmentMethod
from ...algorithms.spectral.weathering import REACH
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import grown, overlap, whole_block, within
from ..images.cube import Cube
from ..images.picture import is_picture, white_of
from ..raster.depth import WHITES
from ..vector.legend import Legend
from .model_file import Model


def model_of(job: Job, cube: Cube, method: str, legend: Legend, classifier: Classifier) -> Model:
    """A fitted method, with what it must know of the cube to be used on another."""
    level, wavelengths = cube.level(job), np.full(cube.count, np.nan) if cube.wavelengths is None else cube.wavelengths
    kind = "reflectance" if cube.is_reflectance(level) else "counts"
    return Model(method, legend, classifier, kind, np.append(wavelengths, level))


def check_covered(job: Job, given: Array, wanted: Array, beyond: float = 5) -> None:
    """The wavelengths of the job's input must cover a model's, but for so many nanometres `beyond` each end."""
    reach = max(np.median(np.diff(wanted)), 20)
    if len(given) > 5:  # Even bands, however few, show as much of a spectrum as that camera can.
        reach = max(reach, min(np.median(np.diff(given)), 40))
    outside = (wanted < given[0]) | (wanted > given[-1])
    gaps = np.abs(wanted[:, None] - given).min(1)
    if (gaps > np.where(outside, beyond, reach)).any():
        lacking = wanted[gaps > np.where(outside, 5, reach)]
        raise UserError(
            "The model needs bands that {path} lacks, between {low:g} and {high:g} nm. It spans {first:g} to "
            "{last:g} nm. Train the model on bands that both have.",
            path=job.input,
            low=lacking[0],
            high=lacking[-1],
            first=given[0],
            last=given[-1],
        )
    if len(given) != len(wanted) or np.abs(given - wanted).max() >= 0.5:
        job.note("The bands were resampled to the model's.")


def _depth_factor(job: Job, cube: Cube, level: float) -> float:
    """What brings a photograph's values to the bit depth of the one, with this `level`, that a model learnt from."""
    factors = np.array(WHITES) / white_of(job, cube.raster)
    levels = np.maximum([cube.level(job), level], 1e-30)
    return float(factors[np.abs(np.log(factors * levels[0] / levels[1])).argmin()])


def _onto_model(job: Job, cube: Cube, model: Model, bands: Array) -> Array | None:
    """The matrix that gives the model's bands from the cube's, or None if they are the same."""
    wanted, level, given, own_level = bands[:-1], bands[-1], cube.wavelengths, cube.level(job)
    counts = model.input == "counts"
    if len(wanted) == cube.count and np.isnan(wanted).all() and is_picture(cube.raster):
        factor = _depth_factor(job, cube, level)
        if factor != 1 and level / 3 < own_level * factor < level * 3:
            return np.eye(cube.count) * factor
    if cube.is_reflectance(own_level) == counts or (counts and not level / 3 < own_level < level * 3):
        raise UserError(
            "The model learnt from values up to about {level:.4g}, and {path} has values up to about {own:.4g}. "
            "Calibrate both to reflectance, or give 'reflectance_scale'.",
            level=level,
            own=own_level,
            path=job.input,
        )
    unknown = np.isnan(wanted).any()
    if len(wanted) == cube.count and (given is None or unknown or np.abs(given - wanted).max() < 0.5):
        return None
    if given is None or unknown or counts:
        raise UserError(
            "The model has {count} bands, and {path} has other ones. Only reflectance with known wavelengths can be "
            "resampled.",
            count=len(wanted),
            path=job.input,
        )
    check_covered(job, given, wanted)
    return resampling(given, wanted)


def labelled(job: Job, cube: Cube, model: Model) -> Iterator[tuple[Window, Labelling]]:
    """The class map, cell by cell."""
    matrix = None if model.bands is None else _onto_model(job, cube, model, model.bands)
    classifier, reach = model.classifier, REACH
    if isinstance(classifier, PigmentMethod):
        (others, usable), blur = cube.survey(job, wanted=False), None
        others = others if matrix is None else mixed(matrix, others)
        if matrix is not None and model.bands is not None and cube.wavelengths is not None:
            given, wanted = cube.wavelengths, model.bands[:-1]
            blur = (
                matrix @ resampling(wanted, given) if np.median(np.diff(given)) > np.median(np.diff(wanted)) else None
            )
        classifier = classifier.on(others, usable, blur)
        reach = classifier.reach

    side = cube.wide_side if reach else cube.side

    def label(window: Window) -> Labelling:
        if not (wanted := cube.raster.wanted(window)).any():
            return Labelling(np.full(wanted.shape, -1, np.int16), np.zeros(wanted.shape, np.uint8))
        values, valid = cube.read(
            seen := overlap(grown(whole_block(window, side), reach), grown(cube.raster.grid.whole, reach))
        )
        labelling = classifier.label(values if matrix is None else mixed(matrix, values), valid)
        return labelling.cropped(within(window, seen).toslices(), wanted)

    return cube.raster.map(job, label, side)
