"""A network with the way its input is made, as a labeller."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import torch

from ..classification.protocol import Labelling
from ..colour.colorimetry import mixed
from ..kernel import Array
from .attention_vit import AttentionVit
from .base import Network
from .hybridsn import HybridSn
from .ssjf import Ssjf
from .ssrn import Ssrn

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


def best_device(wanted: str = "auto") -> str:
    """CUDA, Apple's GPU or the processor, whichever is there first."""
    found = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    return found if wanted == "auto" else wanted


@dataclass(frozen=True)
class NetworkModel:
    """Components are `axes` @ bands - `mean`, and 0 on no-data."""

    network: Network
    axes: Array
    mean: Array

    def arrays(self) -> dict[str, Array]:
        """The weights, for a model file."""
        weights = {f"network.{name}": value.cpu().numpy() for name, value in self.network.state_dict().items()}
        return {"axes": self.axes, "mean": self.mean, **weights}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: str, classes: int) -> "NetworkModel":
        """The model that gave these `arrays`. Raises `ValueError` or `KeyError` if there is none."""
        weights = {name[8:]: torch.tensor(value) for name, value in arrays.items() if name.startswith("network.")}
        try:
            network = NETWORKS[method](weights["back"], classes)
            network.load_state_dict(weights)
        except RuntimeError as error:
            raise ValueError from error
        if arrays["axes"].shape != weights["back"].shape[::-1]:
            raise ValueError
        return cls(network.to(best_device()).eval(), arrays["axes"], arrays["mean"])

    def components(self, bands: Array, valid: Array) -> Array:
        """What the network takes, with the axes first."""
        return (mixed(self.axes, bands).T - self.mean.astype(np.float32)).T * valid

    def shares(self, components: Array) -> Array:
        """Probabilities (patches, classes) from (n, axes, rows, columns)."""
        with torch.inference_mode():
            given = torch.from_numpy(components).to(self.network.back.device, memory_format=torch.channels_last)
            return self.network(given)[0].softmax(1).cpu().numpy()

    def label(self, bands: Array, valid: Array) -> Labelling:
        """Classify (bands, rows, columns), in squares small enough for the network."""
        side = self.network.side
        torch.set_num_threads(1)  # Cells already fill the cores.
        padded = np.pad(self.components(bands, valid), [(0, 0), *[(side // 2, side // 2)] * 2])[None]
        labels, confidence = np.full(valid.shape, -1, np.int16), np.zeros(valid.shape, np.uint8)
        tops, lefts = (
            np.linspace(0, size, -(-size // int(self.network.strip**0.5)) + 1, dtype=int) for size in valid.shape
        )
        for top, bottom in pairwise(tops):
            for left, right in pairwise(lefts):
                if (wanted := valid[top:bottom, left:right]).any():
                    shares = self.shares(padded[..., top : bottom + side - 1, left : right + side - 1])
                    labels[top:bottom, left:right] = np.where(wanted, shares.argmax(1).reshape(wanted.shape), -1)
                    confidence[top:bottom, left:right] = 100 * shares.max(1).reshape(wanted.shape) + 0.5
        return Labelling(labels, confidence)
