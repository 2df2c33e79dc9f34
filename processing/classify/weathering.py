"""Fitting a method for weathering."""

import numpy as np

from ...algorithms.spectral.weathering import fit_shape_model
from ..framework.job import Job
from ..framework.messages import tr
from ..images.cube import Cube
from ..vector.legend import Legend, meaning
from .model_file import Model
from .training_set import Fit, centres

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


def fitter(job: Job, cube: Cube) -> Fit:
    """The job's `method`."""
    others, usable = cube.survey(job, wanted=False)
    if job.method == "auto":
        return lambda given: fit_shape_model(given.patches, given.valid, given.pixels.labels, others, usable)
    from ...algorithms.spectral.delta_e_pca import fit_delta_e_pca

    xyz = cube.colour_weights(job) if "delta_e" in job.method else np.empty((0, cube.count))
    return lambda given: fit_delta_e_pca(
        centres(given.patches), given.pixels.labels, others[:, usable], xyz, job.method, job.seed
    )


def importance(cube: Cube, model: Model) -> dict[str, float]:
    """Each feature's share in telling the classes apart."""
    bands = (
        [tr("band {number}", number=i + 1) for i in cube.raster.bands]
        if cube.wavelengths is None
        else [f"{nm:g} nm" for nm in cube.wavelengths]
    )
    components = [tr("component {number}", number=i + 1) for i in range(min(3, cube.count))]
    names = ["ΔE"] * ("delta_e" in model.method) + components * ("pca" in model.method)
    return dict(
        zip(names or [*bands, tr("brightness")], model.classifier.arrays()["importance"].tolist(), strict=False)
    )
