"""Fitting a method to spectra, and running it over a cube."""

from collections.abc import Callable, Iterator

import numpy as np
from rasterio.windows import Window

from ...algorithms.colour.colorimetry import mixed, resampling
from ...algorithms.kernel import Array
from ...algorithms.segmentation.labelling import Labeller, Labelling
from ...algorithms.spectral.weathering import REACH, fit_shape_model
from ..job import Job
from ..messages import UserError, tr
from ..reading.cube import Cube
from ..reading.grid import grown
from ..reading.legend import Legend, meaning
from .lessons import centres
from .model_file import Model

_PAPERS_COLOURS = {
    "#ff0000": ("strong", "强"),
    "#0000ff": ("weak", "弱"),
    "#00ffff": ("slight", "微"),
    "#00ff00": ("dust", "尘"),
}


def in_papers_colours(legend: Legend) -> Legend:
    """Red, blue, cyan and green if the classes are strong, weak and slight salt, and dust."""
    found = [
        [colour for colour, words in _PAPERS_COLOURS.items() if any(word in meaning(entry.name) for word in words)]
        for entry in legend
    ]
    if sorted(found) != sorted([colour] for colour in _PAPERS_COLOURS):
        return legend
    return [entry._replace(colour=colour) for entry, (colour,) in zip(legend, found, strict=True)]


def fitter(job: Job, cube: Cube) -> Callable[[Array, Array, Array], Labeller]:
    """The job's `method`, as a function of patches, their validity and their labels."""
    if cube.count < 2:
        raise UserError("{path} has one band, and spectra need more. Run 'Stack bands' first.", path=job.input)
    others, usable = cube.survey(job, wanted=False)
    if job.method == "auto":
        return lambda patches, valid, labels: fit_shape_model(patches, valid, labels, others, usable)
    from ...algorithms.spectral.fusion import fit_fusion

    xyz = cube.colour_weights(job) if "delta_e" in job.method else np.empty((0, cube.count))
    return lambda patches, _, labels: fit_fusion(centres(patches), labels, others[:, usable], xyz, job.method, job.seed)


def model_of(job: Job, cube: Cube, legend: Legend, labeller: Labeller) -> Model:
    """A fitted method, with what it must know of the cube to be used on another."""
    level, wavelengths = cube.level(job), np.full(cube.count, np.nan) if cube.wavelengths is None else cube.wavelengths
    kind = "reflectance" if cube.is_reflectance(level) else "counts"
    return Model(job.method, legend, labeller, kind, np.append(wavelengths, level))


def importance(cube: Cube, model: Model) -> dict[str, float]:
    """Each feature's share in telling the classes apart."""
    bands = (
        [tr("band {number}", number=i + 1) for i in cube.raster.bands]
        if cube.wavelengths is None
        else [f"{nm:g} nm" for nm in cube.wavelengths]
    )
    components = [tr("component {number}", number=i + 1) for i in range(min(3, cube.count))]
    names = ["ΔE"] * ("delta_e" in model.method) + components * ("pca" in model.method)
    return dict(zip(names or [*bands, tr("brightness")], model.labeller.arrays()["importance"].tolist(), strict=False))


def _onto_model(job: Job, cube: Cube, model: Model, bands: Array) -> Array | None:
    """The matrix that gives the model's bands from the cube's, or None if they are the same."""
    wanted, level, given, own_level = bands[:-1], bands[-1], cube.wavelengths, cube.level(job)
    counts = model.input == "counts"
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
    reach = np.where((wanted < given[0]) | (wanted > given[-1]), 5, max(np.median(np.diff(wanted)), 20))
    if len(lacking := wanted[np.abs(wanted[:, None] - given).min(1) > reach]):
        raise UserError(
            "The model needs bands that {path} lacks, between {low:g} and {high:g} nm.",
            path=job.input,
            low=lacking[0],
            high=lacking[-1],
        )
    job.note("The bands were resampled to the model's.")
    return resampling(given, wanted)


def labelled(job: Job, cube: Cube, model: Model) -> Iterator[tuple[Window, Labelling]]:
    """The class map, cell by cell."""
    matrix = None if model.bands is None else _onto_model(job, cube, model, model.bands)

    def label(window: Window) -> Labelling:
        values, valid = cube.read(grown(window, REACH))
        labelling = model.labeller.label(values if matrix is None else mixed(matrix, values), valid)
        return labelling.cropped(np.s_[REACH:-REACH, REACH:-REACH], cube.raster.wanted(window))

    return cube.raster.map(job, label, cube.side)
