import subprocess
import sys
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
import torch
from danqing.algorithms.classification.protocol import PATCH, NetworkSettings, TrainingSet
from danqing.algorithms.classification.registry import METHODS, PAINTING, PIGMENTS, WEATHERING, stored_method
from danqing.algorithms.networks.base import Network
from danqing.algorithms.networks.model import NETWORKS
from danqing.algorithms.segmentation import superpixel_svm
from danqing.processing.framework.methods import PIGMENT_METHODS, PLAIN_METHODS
from danqing.processing.tools import map_weathering, segment_painting

ALL = [method for kind in METHODS.values() for method in kind.values()]
TRUTH = np.arange(3).repeat(32)[None].repeat(40, 0)
VALID = np.ones(TRUTH.shape, bool)


@cache
def scene(spectral):
    """Three stripes, and eight samples on each."""
    rng = np.random.default_rng(0)
    if spectral:
        image = (rng.uniform(0.1, 0.9, (8, 3))[:, TRUTH] + rng.normal(0, 0.01, (8, *TRUTH.shape))).astype("f4")
    else:
        image = (40 + 160 * np.eye(3)[:, TRUTH] + rng.normal(0, 2, (3, *TRUTH.shape))).astype("u1")

    def read(places, side):
        bands, valid = np.pad(image, [(0, 0), *[(side // 2, side)] * 2]), np.pad(VALID, (side // 2, side))
        windows = [np.s_[..., y : y + side, x : x + side] for y, x in places]
        return np.stack([bands[w] for w in windows], 1), np.stack([valid[w] for w in windows])

    labels = np.arange(3).repeat(8)
    places = np.c_[rng.integers(8, 32, 24), 32 * labels + rng.integers(8, 24, 24)]
    return image, TrainingSet(
        *read(places, 11 if spectral else PATCH),
        labels,
        np.arange(24),
        survey=read(places[::3], 24),
        colour_weights=rng.random((3, 8)) / 4,
        places=places,
        read=read,
        network=NetworkSettings(epochs=1, batch_size=8),
    )


@pytest.fixture(autouse=True)
def _short_training(monkeypatch):
    monkeypatch.setattr(superpixel_svm, "Search", partial(superpixel_svm.Search, budget=4))
    for kind in Network.__subclasses__():
        monkeypatch.setattr(kind, "epoch", 16)


def test_the_tools_offer_the_methods_of_the_registry():
    assert tuple(METHODS[PAINTING]) == segment_painting.METHODS
    assert tuple(METHODS[WEATHERING]) == map_weathering.METHODS
    assert tuple(METHODS[PIGMENTS]) == PIGMENT_METHODS
    assert {method.name for method in ALL if method.needs_torch} == set(NETWORKS)
    assert set(NETWORKS) == set(PIGMENT_METHODS) - set(PLAIN_METHODS)


def test_the_header_of_a_model_finds_its_method():
    assert stored_method("auto", False) is METHODS[PAINTING]["auto"]
    assert stored_method("auto", True) is METHODS[WEATHERING]["auto"]
    assert stored_method("pigments/auto", True) is METHODS[PIGMENTS]["auto"]
    assert all(stored_method(method.stored_name, method.spectral) is method for method in ALL)


def test_only_a_network_imports_torch():
    script = """
import sys
from danqing.algorithms.classification.registry import METHODS
[method.unwrapped() for kind in METHODS.values() for method in kind.values() if not method.needs_torch]
assert not {"torch", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("method", ALL, ids=lambda method: f"{method.kind}-{method.name}")
def test_every_classifier_keeps_the_protocol(method):
    image, training = scene(method.spectral)
    fitted = method.fit(training)
    first, again = (
        classifier.adapted(lambda: training.survey)
        for classifier in (fitted, method.restore(fitted.arrays(), len(image), 3))
    )
    labels, confidence, _ = first.label(image, VALID)
    assert (labels.dtype, confidence.dtype) == (np.int16, np.uint8)
    assert method.needs_torch or (labels == TRUTH).mean() > 0.9  # The networks have had two batches.
    assert (fitted.history is not None) == method.needs_torch
    assert np.array_equal(again.label(image, VALID)[:2], (labels, confidence))
    assert (first.predict(training) == labels[*training.places.T]).all()
    with pytest.raises(ValueError):
        method.restore(fitted.arrays(), len(image), 4)


@pytest.mark.parametrize("name", ["auto", "sam", "forest"])
def test_a_pigment_without_samples_is_unknown_only_if_that_is_wanted(name):
    (image, training), method = scene(True), METHODS[PIGMENTS][name]
    for unknown in (False, True):
        arrays = method.fit(replace(training.where(training.labels < 2), unknown=unknown)).arrays()
        labels = method.restore(arrays, 8, 2 + unknown).adapted(lambda: training.survey).label(image, VALID).labels
        assert (labels == TRUTH)[TRUTH < 2].mean() > 0.95
        assert (labels[TRUTH == 2] == 2).mean() == pytest.approx(float(unknown), abs=0.05)


def test_a_network_leaves_torch_as_it_found_it():
    image, training = scene(True)
    threads, state = torch.get_num_threads(), torch.get_rng_state()
    METHODS[PIGMENTS]["lstm"].fit(training).label(image, VALID)
    assert torch.get_num_threads() == threads
    assert torch.equal(torch.get_rng_state(), state)
