"""More patches than there are samples: turned, in other light and thickness, and with other paint laid over them."""

from typing import NamedTuple

import torch
from torch import Tensor


class Variation(NamedTuple):
    """On a network's components: minus black, roots of each class's covariance, and deviations of noise and light."""

    mean: Tensor
    roots: Tensor
    noise: Tensor
    light: float


def _strokes(count: int, side: int, spread: float) -> Tensor:
    """Soft-edged straight bands (count, side, side), whose first edge is about `spread` from the middle pixel."""
    steps, turn = torch.arange(side) - side // 2, 2 * torch.pi * torch.rand(count, 1, 1)
    across = steps * turn.cos() + steps[:, None] * turn.sin() - spread * torch.randn(count, 1, 1)
    width, blur = 1.5 * (4 * torch.rand(count, 1, 1)).exp(), 0.2 + 0.3 * torch.rand(count, 1, 1)
    return (across / blur).sigmoid() - ((across - width) / blur).sigmoid()


def augmented(patches: Tensor, labels: Tensor, chosen: Tensor, variation: Variation) -> tuple[Tensor, Tensor]:
    """Variants of the `chosen` patches (n, axes, side, side), and their labels.

    Samples lie in clear places, so a network would never meet an edge. Half get strokes of other samples' paint.
    """
    (count,), (_, depth, side, _) = chosen.shape, patches.shape
    found, batch, middle = labels[chosen], patches[chosen], side // 2
    for axis in (2, 3):
        if torch.rand(()) < 0.5:
            batch = batch.flip(axis).roll(1 - side % 2, axis)
    batch = batch.transpose(2, 3) if torch.rand(()) < 0.5 else batch
    strength = torch.rand(count, 1, 1)

    def changes(classes: Tensor) -> Tensor:
        return (variation.roots[classes] @ (strength * torch.randn(count, depth, 1)))[..., None]

    batch, painted = batch + changes(found), torch.rand(count, 1, 1) < 0.5
    grain = torch.randn(1, depth, side, side) * variation.noise[:, None, None]
    grain = grain * torch.randn(count, depth, 1, 1).sign()
    for spread in (5, 3, 1):
        others, cover = torch.randint(len(labels), (count,)), _strokes(count, side, spread) * painted
        paint = patches[others, :, middle, middle][..., None, None] + changes(labels[others]) + grain
        batch, found = (
            batch.lerp(paint, cover[:, None]),
            torch.where(cover[:, middle, middle] > 0.5, labels[others], found),
        )
    gain, black = (
        (variation.light * strength * torch.randn(count, 1, 1))[..., None].exp(),
        variation.mean[:, None, None],
    )
    return batch * gain + (gain - 1) * black, found
