"""Data augmentation: patches are turned, put in other light and thickness, and have other paint laid over them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..kernel import Array
from ..spectral.prior_covariance import LIGHT, prior_covariances


class Variation(NamedTuple):
    """On a network's components: minus black, roots of each class's covariance, and deviations of noise and light."""

    mean: Tensor
    roots: Tensor
    noise: Tensor
    light: float


def variation_of(spectra: Array, labels: Array, axes: Array, mean: Array, noise: Array) -> Variation:
    """How the classes of `spectra` (bands, n) may vary, on the components `axes` @ bands - `mean`."""
    values, vectors = np.linalg.eigh(prior_covariances(spectra, labels, axes)[1])
    roots = vectors * np.sqrt(values.clip(0))[:, None]
    # Where the classes differ only subtly, changes of the usual size would drown what tells them apart.
    roots /= max(np.linalg.norm(roots, axis=2).max() / 0.5, 1)
    light = min(LIGHT, 0.7 / (float(np.abs(mean).max()) + 1e-9))
    return Variation(torch.tensor(mean).float(), torch.tensor(roots).float(), torch.tensor(noise).float(), light)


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
    found, batch = labels[chosen], patches[chosen]
    count, depth, side, _ = batch.shape
    middle = side // 2
    for axis in (2, 3):
        if torch.rand(()) < 0.5:
            batch = batch.flip(axis).roll(1 - side % 2, axis)
    batch = batch.transpose(2, 3) if torch.rand(()) < 0.5 else batch
    strength = torch.rand(count, 1, 1)

    def changes(classes: Tensor) -> Tensor:
        return (variation.roots[classes] @ (strength * torch.randn(count, depth, 1)))[..., None]

    batch = batch + changes(found)
    painted = torch.rand(count, 1, 1) < 0.5
    grain = torch.randn(1, depth, side, side) * variation.noise[:, None, None]
    grain = grain * torch.randn(count, depth, 1, 1).sign()
    for spread in (5, 3, 1):
        others = torch.randint(len(labels), (count,))
        cover = _strokes(count, side, spread) * painted
        paint = patches[others, :, middle, middle][..., None, None] + changes(labels[others]) + grain
        batch = batch.lerp(paint, cover[:, None])
        found = torch.where(cover[:, middle, middle] > 0.5, labels[others], found)
    gain = (variation.light * strength * torch.randn(count, 1, 1))[..., None].exp()
    return batch * gain + (gain - 1) * variation.mean[:, None, None], found
