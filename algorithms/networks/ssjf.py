"""SSJF: an LSTM over the spectrum, joined with a CNN over the neighbourhood. Either alone is a baseline."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .base import Network, Schedule, rows

UNITS, GROUPS = 128, 3


def _last_state(lstm: nn.LSTM, steps: Tensor) -> Tensor:
    """What `lstm` itself gives, in half the time for so few steps: the first has no state to multiply."""
    inward, onward, *biases = lstm.parameters()
    hidden = cell = steps.new_zeros(())
    for number, step in enumerate(steps.unbind(1)):
        gates = torch.addmm(biases[0] + biases[1], step, inward.T)
        gates = gates.addmm_(hidden, onward.T) if number else gates
        gates[:, 2 * UNITS : 3 * UNITS] *= 2  # tanh(x) is 2 sigmoid(2x) - 1, so one pass serves all four gates.
        admit, keep, fresh, show = gates.sigmoid_().chunk(4, 1)
        cell = keep * cell + admit * (2 * fresh - 1)
        hidden = show * (2 * (2 * cell).sigmoid_() - 1)
    return hidden


class Ssjf(Network):
    """With a `spectral` branch, a `spatial` one, or both; and with the CNN's three scales `fused`, or only its last."""

    strip = 4096
    paper = Schedule(500, 1e-4, 128)

    def __init__(
        self, back: Tensor, classes: int, spectral: bool = True, spatial: bool = True, fused: bool = True
    ) -> None:
        super().__init__(back)
        self.side, self.fused = 22 if spatial else 1, fused
        self.lstm = nn.LSTM(-(-len(back) // GROUPS), UNITS, batch_first=True) if spectral else None
        widths = (back.shape[1], 32, 32) if spatial else ()
        self.convolutions = nn.ModuleList(nn.Conv2d(width, 32, 3) for width in widths)
        self.scales = nn.ModuleList(nn.Conv2d(32, UNITS, size) for size in (2, 2, 1)[: len(widths)])
        self.heads = nn.ModuleList(nn.Linear(UNITS, classes) for _ in range(spectral + spatial))
        both = spectral and spatial
        self.joint = nn.Sequential(nn.Linear(2 * UNITS, UNITS), nn.ReLU(), nn.Linear(UNITS, classes)) if both else None

    def _spectral(self, lstm: nn.LSTM, components: Tensor) -> Tensor:
        spectra = rows(self.spectra(self.core(components)))
        groups = functional.pad(spectra, (0, -spectra.shape[1] % GROUPS)).unflatten(1, (-1, GROUPS)).transpose(1, 2)
        if self.training:
            return lstm(groups)[0][:, -1]
        return torch.cat([_last_state(lstm, part) for part in groups.split(256)])

    def _spatial(self, maps: Tensor) -> Tensor:
        """On a picture, pooling keeps every position, and later layers reach across the gaps instead."""
        height, width = (size - self.side + 1 for size in maps.shape[2:])
        shared, gap, features = height * width > 1, 1, []
        for convolution, scale, first in zip(self.convolutions, self.scales, (4, 1, 0), strict=True):
            maps = functional.conv2d(maps, convolution.weight, convolution.bias, dilation=gap)  # type: ignore[arg-type]
            maps = functional.max_pool2d(maps, 2, 1 if shared else 2, dilation=gap).relu()
            gap *= 2 if shared else 1
            reach = gap if first else 0
            middle = maps[..., first * gap : first * gap + height + reach, first * gap : first * gap + width + reach]
            if self.fused or not first:
                features.append(functional.conv2d(middle, scale.weight, scale.bias, dilation=gap).relu())  # type: ignore[arg-type]
        return rows(sum(features[1:], features[0]))

    def forward(self, components: Tensor) -> list[Tensor]:
        """The joint logits if there are two branches, then each branch's own."""
        features = [self._spectral(self.lstm, components)] if self.lstm else []
        features += [self._spatial(components)] if self.convolutions else []
        own = [head(branch) for head, branch in zip(self.heads, features, strict=True)]
        return [self.joint(torch.cat(features, 1)), *own] if self.joint else own
