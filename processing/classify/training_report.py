"""What a report shows of a training on spectra."""

import numpy as np

from ...algorithms.classification.protocol import History
from ...algorithms.classification.registry import BANDS, BRIGHTNESS, COMPONENTS, DELTA_E
from ..framework.messages import tr
from ..images.cube import Cube
from ..report.html import Section
from ..report.plots import Series, plot
from .class_colours import mean_spectra
from .model_file import Model
from .training_set import Samples


def spectra_section(samples: Samples) -> Section:
    """Each class's mean spectrum, five to a plot."""
    means, wavelengths = mean_spectra(samples.training), samples.input.known_wavelengths
    along = np.arange(len(means)) + 1 if wavelengths is None else wavelengths
    labels = tr("Band" if wavelengths is None else "Wavelength, nm"), tr("Value")
    series = [Series(entry.name, along, mean) for entry, mean in zip(samples.legend, means.T, strict=True)]
    plots = [plot("", labels, series[i : i + 5]) for i in range(0, len(series), 5)]
    return Section(tr("Mean spectra of the samples"), plots=plots)


def loss_section(history: History) -> Section:
    """A network's loss in each epoch."""
    losses = Series("", np.arange(len(history.losses)) + 1, np.array(history.losses))
    return Section(tr("Training"), plots=[plot("", (tr("Epoch"), tr("Loss")), [losses])])


def feature_importance(model: Model, cube: Cube) -> dict[str, float]:
    """Each feature's share in telling the classes apart, for a model of weathering that learnt from this `cube`."""
    if cube.wavelengths is None:
        bands = [tr("band {number}", number=band + 1) for band in cube.raster.bands]
    else:
        bands = [f"{wavelength:g} nm" for wavelength in cube.wavelengths]
    names = {
        DELTA_E: ["ΔE"],
        COMPONENTS: [tr("component {number}", number=i + 1) for i in range(min(3, cube.count))],
        BANDS: bands,
        BRIGHTNESS: [tr("brightness")],
    }
    features = [name for feature in model.method.features for name in names[feature]]
    return dict(zip(features, model.classifier.arrays()["importance"].tolist(), strict=False))
