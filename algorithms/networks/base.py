"""What the networks have in common."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..kernel import Array


class Schedule(NamedTuple):
    """With `patience`, a tenth of the samples says when to stop, and the rate rises and falls. The papers' is 0."""

    epochs: int = 40
    learning_rate: float = 0.003
    batch_size: int = 64
    patience: int = 0
    augment: bool = False


class Network(nn.Module):
    """Maps components (n, axes, rows, columns) to logits (n · rows' · columns', classes), one row for each whole patch.

    So one patch gives one row, and a larger picture shares whatever work its patches have in common. The first of the
    logits is the answer, and any others are trained beside it. `back` (bands, axes) turns components into a spectrum.
    """

    side: int
    """Of a patch, whose pixel is at (side // 2, side // 2)."""
    strip = 16_384
    """Pixels that may be mapped at once."""
    epoch = 2560
    """Patches of an epoch in the quick schedule, however many samples there are."""
    paper: Schedule
    quick = Schedule(patience=12, augment=True)
    back: Tensor

    def __init__(self, back: Tensor) -> None:
        super().__init__()
        self.register_buffer("back", back)

    def shares(self, components: Array) -> Array:
        """Probabilities (patches, classes) from (n, axes, rows, columns)."""
        with torch.inference_mode():
            given = torch.from_numpy(components).to(self.back.device, memory_format=torch.channels_last)
            return self(given)[0].softmax(1).cpu().numpy()

    def spectra(self, components: Tensor) -> Tensor:
        """Bands in place of components, on the second axis."""
        return (components.movedim(1, -1) @ self.back.T).movedim(-1, 1)

    def core(self, maps: Tensor, size: int = 1) -> Tensor:
        """The part of the input that the middle `size` pixels of its patches cover."""
        start, lost = self.side // 2 - size // 2, self.side - size
        return maps[..., start : start + maps.shape[-2] - lost, start : start + maps.shape[-1] - lost]


def rows(maps: Tensor) -> Tensor:
    """(n, channels, rows, columns) as one row for each pixel."""
    return maps.permute(0, 2, 3, 1).flatten(0, 2)


def windows(maps: Tensor, size: int, step: int = 1) -> Tensor:
    """Every window of `size` by `size` pixels that are `step` apart, as (windows, channels, size, size)."""
    span = step * (size - 1) + 1
    return maps.unfold(2, span, 1).unfold(3, span, 1)[..., ::step, ::step].permute(0, 2, 3, 1, 4, 5).flatten(0, 2)
