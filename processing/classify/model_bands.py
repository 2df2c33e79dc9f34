"""Bringing a cube's bands onto those of a model."""

import numpy as np

from ...algorithms.colour.colorimetry import resampling
from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..images.cube import Cube
from ..images.picture import is_picture, white_of
from ..raster.depth import WHITES
from ..spectra.swatches import END_ALLOWANCE
from .model_file import Input


def check_covered(name: str, given: Array, wanted: Array, progress: Progress, beyond: float = END_ALLOWANCE) -> None:
    """The wavelengths of an input must cover a model's, but for so many nanometres `beyond` each end."""
    reach = max(np.median(np.diff(wanted)), 20)
    if len(given) > 5:  # Even bands, however few, show as much of a spectrum as that camera can.
        reach = max(reach, min(np.median(np.diff(given)), 40))
    outside = (wanted < given[0]) | (wanted > given[-1])
    gaps = np.abs(wanted[:, None] - given).min(1)
    if (gaps > np.where(outside, beyond, reach)).any():
        lacking = wanted[gaps > np.where(outside, END_ALLOWANCE, reach)]
        if len(lacking) == 1:
            raise UserError(
                "The model needs the band at {band:g} nm, which {path} lacks. Train the model on bands that both have.",
                path=name,
                band=lacking[0],
            )
        raise UserError(
            "The model needs bands that {path} lacks, between {low:g} and {high:g} nm. The input spans {first:g} to "
            "{last:g} nm. Train the model on bands that both have.",
            path=name,
            low=lacking[0],
            high=lacking[-1],
            first=given[0],
            last=given[-1],
        )
    if len(given) != len(wanted) or np.abs(given - wanted).max() >= 0.5:
        progress.note("The bands were resampled to the model's.")


def _depth_factor(cube: Cube, level: float) -> float:
    """What brings a photograph's values to the bit depth of the one, with this `level`, that a model learnt from."""
    factors = np.array(WHITES) / white_of(cube.raster)
    own_level, level = np.maximum([cube.level(), level], 1e-30)
    return float(factors[np.abs(np.log(factors * own_level / level)).argmin()])


def onto_model(cube: Cube, learnt_from: Input) -> Array | None:
    """The matrix that gives a model's bands from the cube's, or None if they are the same."""
    name, given, own_level = cube.raster.name, cube.wavelengths, cube.level()
    wanted, level = learnt_from.known_wavelengths, learnt_from.level
    as_many = len(learnt_from.wavelengths) == cube.count
    counts = learnt_from.kind == "counts"
    if not as_many and given is None and is_picture(cube.raster):
        raise UserError(
            "This model is for spectral images, but {path} is a colour photograph. Make a model for photographs with "
            "'Segment a painting' or 'Map damage'.",
            path=name,
        )
    if as_many and wanted is None and is_picture(cube.raster):
        factor = _depth_factor(cube, level)
        if factor != 1 and level / 3 < own_level * factor < level * 3:
            return np.eye(cube.count) * factor
    if cube.is_reflectance(own_level) == counts or (counts and not level / 3 < own_level < level * 3):
        raise UserError(
            "The model learnt from values up to about {level:.4g}, and {path} has values up to about {own:.4g}. "
            "Calibrate both to reflectance, or give 'reflectance_scale'.",
            level=level,
            own=own_level,
            path=name,
        )
    if as_many and (given is None or wanted is None or np.abs(given - wanted).max() < 0.5):
        return None
    if given is None or wanted is None or counts:
        raise UserError(
            "The model has {count} bands, and {path} has different ones. Only reflectance with known wavelengths can "
            "be resampled to match.",
            count=len(learnt_from.wavelengths),
            path=name,
        )
    check_covered(name, given, wanted, cube.raster.workspace.progress)
    return resampling(given, wanted)


def camera_blur(cube: Cube, learnt_from: Input) -> Array | None:
    """The matrix that does to a model's spectrum what the cube's camera does, if that has coarser or fewer bands."""
    given, wanted = cube.wavelengths, learnt_from.known_wavelengths
    if given is None or wanted is None:
        return None
    step = np.median(np.diff(given))
    has_gaps = np.abs(wanted[:, None] - given).min(1).max() > 0.75 * step
    if step <= np.median(np.diff(wanted)) and not has_gaps:
        return None
    return np.asarray(resampling(given, wanted) @ resampling(wanted, given))
