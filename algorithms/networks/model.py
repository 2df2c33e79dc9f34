"""A network with the way its input is made, as a classifier."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product
from typing import Self

import numpy as np
import torch

from ..classification.protocol import Classifier, History, Labelling, TrainingSet, check, required
from ..classification.registry import Method
from ..colour.colorimetry import mixed
from ..filters.mnf import mnf_axes
from ..kernel import Array
from .attention_vit import AttentionVit
from .augmenting import variation_of
from .base import Network
from .devices import best_device, threads
from .hybridsn import HybridSn
from .ssjf import Ssjf
from .ssrn import Ssrn
from .training import train

NETWORKS: dict[str, Callable[[torch.Tensor, int], Network]] = {
    "ssjf": Ssjf,
    "cnn": partial(Ssjf, spectral=False),
    "lstm": partial(Ssjf, spatial=False),
    "ssjf_single_scale": partial(Ssjf, fused=False),
    "attention_vit": AttentionVit,
    "no_attention": partial(AttentionVit, attention=False),
    "no_vit": partial(AttentionVit, vit=False),
    "hybridsn": HybridSn,
    "ssrn": Ssrn,
}


def _input_axes(training: TrainingSet) -> tuple[Array, Array, Array, Array]:
    """At most 30 MNF components, scaled to a deviation near 1: their axes, the matrix back, their mean and noise."""
    spectra, (patches, valid) = training.spectra, required(training.survey)
    axes, back = mnf_axes(patches, valid, spectra, 30)
    seen = np.c_[spectra, patches[:, valid][:, :: max(valid.sum() // spectra.shape[1], 1)]]
    turn = np.linalg.eigh(np.atleast_2d(np.cov(axes @ seen)))[1][:, ::-1]
    axes, back = turn.T @ axes, back @ turn
    deviations = np.sqrt((axes @ seen).var(1) + 9)  # What is only noise stays small.
    axes = axes / deviations[:, None]
    back = back * deviations / (seen.std(1, keepdims=True) + 1e-20)
    return axes, back, axes @ seen.mean(1), 1 / deviations


@dataclass(frozen=True)
class NetworkClassifier(Classifier):
    """The network's input is `axes` @ bands - `mean`, and 0 on no-data."""

    network: Network
    axes: Array
    mean: Array
    history: History | None = None

    halo = 16
    """Half the widest patch, and a little more."""

    @classmethod
    def fit(cls, training: TrainingSet, method: Method) -> Self:
        """Train the network of the method's name. torch's threads and random numbers are left as they were."""
        axes, back, mean, noise = _input_axes(training)
        variation = variation_of(training.spectra, training.labels, axes, mean, noise)
        with (
            threads(min(os.cpu_count() or 1, 8)),
            torch.random.fork_rng([]),
            torch.backends.cudnn.flags(True, deterministic=True),
        ):
            torch.manual_seed(training.seed)
            network = NETWORKS[method.name](torch.tensor(back, dtype=torch.float32), training.classes)
            model = cls(network.to(best_device(training.network.device)), axes, mean)
            return replace(model, history=train(network, model._patches(training), training, variation))

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: Method, bands: int, classes: int) -> Self:
        """On the best device that there is."""
        back = torch.tensor(arrays["network.back"])
        check(arrays["axes"].shape == back.shape[::-1])
        try:
            network = NETWORKS[method.name](back, classes)
            network.load_state_dict({name: torch.tensor(arrays[f"network.{name}"]) for name in network.state_dict()})
        except RuntimeError as error:
            raise ValueError from error
        return cls(network.to(best_device()).eval(), arrays["axes"], arrays["mean"]).tried(bands)

    def arrays(self) -> dict[str, Array]:
        """The weights, and how the input is made."""
        weights = {f"network.{name}": value.cpu().numpy() for name, value in self.network.state_dict().items()}
        return {"axes": self.axes, "mean": self.mean, **weights}

    def _components(self, bands: Array, valid: Array) -> Array:
        return (mixed(self.axes, bands).T - self.mean.astype(np.float32)).T * valid

    def _patches(self, samples: TrainingSet) -> Array:
        """Components (n, axes, side, side). All the bands of all the patches would not fit in memory."""
        side = self.network.side
        rows, columns = required(samples.places).T
        order = np.lexsort((columns, rows // 128))  # Neighbours are read together.
        run = max(10**7 // (side * side * len(samples.patches)), 1)
        patches = np.empty((len(order), len(self.axes), side, side), np.float32)
        for some in np.split(order, range(run, len(order), run)):
            patches[some] = self._components(*samples.around(some, side)).swapaxes(0, 1)
        return patches

    def predict(self, samples: TrainingSet) -> Array:
        """From one patch for each."""
        patches = self._patches(samples)
        batches = np.split(patches, range(128, len(patches), 128))
        return np.concatenate([self.network.shares(batch).argmax(1) for batch in batches])

    @threads(1)  # Chunks already fill the cores.
    def label(self, bands: Array, valid: Array) -> Labelling:
        """Classify (bands, rows, columns), in squares small enough for the network."""
        side, square = self.network.side, int(self.network.strip**0.5)
        padded = np.pad(self._components(bands, valid), [(0, 0), *[(side // 2, side // 2)] * 2])[None]
        labels, confidence = np.full(valid.shape, -1, np.int16), np.zeros(valid.shape, np.uint8)
        spans = (pairwise(np.linspace(0, size, -(-size // square) + 1, dtype=int)) for size in valid.shape)
        for (top, bottom), (left, right) in product(*spans):
            wanted = valid[top:bottom, left:right]
            if wanted.any():
                shares = self.network.shares(padded[..., top : bottom + side - 1, left : right + side - 1])
                labels[top:bottom, left:right] = np.where(wanted, shares.argmax(1).reshape(wanted.shape), -1)
                confidence[top:bottom, left:right] = 100 * shares.max(1).reshape(wanted.shape) + 0.5
        return Labelling(labels, confidence)
