"""Training a network from a few samples."""

import copy
import os
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from ..classification.metrics import folds_of
from ..filters.bilateral import mnf_axes
from ..kernel import Array
from ..spectral.prior_covariance import LIGHT, allowances
from .augmenting import Variation, augmented
from .model import NETWORKS, NetworkModel, best_device


class Schedule(NamedTuple):
    """With `patience`, a tenth of the samples says when to stop, and the rate rises and falls. The papers' is 0."""

    epochs: int = 40
    learning_rate: float = 0.003
    batch_size: int = 64
    patience: int = 12
    augment: bool = True
    device: str = "auto"


def untrained(
    method: str, spectra: Array, labels: Array, others: Array, usable: Array, seed: int
) -> tuple[NetworkModel, Array]:
    """A network on at most 30 components of minimum noise fraction, scaled to a deviation near 1; and their noise."""
    axes, back = mnf_axes(others, usable, spectra, 30)
    seen = np.c_[spectra, others[:, usable][:, :: max(usable.sum() // spectra.shape[1], 1)]]
    turn = np.linalg.eigh(np.atleast_2d(np.cov(axes @ seen)))[1][:, ::-1]
    axes, back = turn.T @ axes, back @ turn
    deviations = np.sqrt((axes @ seen).var(1) + 9)  # What is only noise stays small.
    axes, back = axes / deviations[:, None], back * deviations / (seen.std(1, keepdims=True) + 1e-20)
    torch.manual_seed(seed)
    network = NETWORKS[method](torch.tensor(back, dtype=torch.float32), int(labels.max()) + 1)
    return NetworkModel(network, axes, axes @ seen.mean(1)), 1 / deviations


def variation_of(model: NetworkModel, noise: Array, spectra: Array, labels: Array) -> Variation:
    """How the classes of `spectra` (bands, n) may vary."""
    values, vectors = np.linalg.eigh(allowances(spectra, labels, model.axes)[1])
    roots = vectors * np.sqrt(values.clip(0))[:, None]
    # Where the classes differ only subtly, changes of the usual size would drown what tells them apart.
    roots /= max(np.linalg.norm(roots, axis=2).max() / 0.5, 1)
    parts = (torch.tensor(part, dtype=torch.float32) for part in (model.mean, roots, noise))
    return Variation(next(parts), next(parts), next(parts), min(LIGHT, 0.7 / (float(np.abs(model.mean).max()) + 1e-9)))


def train(
    model: NetworkModel,
    variation: Variation,
    samples: tuple[Array, Array, Array],
    schedule: Schedule,
    seed: int,
    watch: Callable[[float, int, float], None],
) -> tuple[Array, list[float]]:
    """Train in place on `samples`: components (n, axes, side, side), labels and groups.

    `watch` is told the share done, the epoch and the loss after each batch, and may raise. Gives which samples were
    held out, and each epoch's loss.
    """
    device, (patches, labels) = best_device(schedule.device), map(torch.from_numpy, samples[:2])
    held = folds_of(*samples[1:], 10, seed) == 0 if schedule.patience else np.zeros(len(labels), bool)
    torch.manual_seed(seed)
    torch.set_num_threads(min(os.cpu_count() or 1, 8))
    network = model.network.to(device)
    checks = patches[held], labels[held]
    if held.any() and schedule.augment:  # Clear samples alone are soon all right, and say nothing of edges.
        checks = augmented(*checks, torch.arange(max(network.epoch // 4, held.sum())) % held.sum(), variation)
    patches, labels = patches[~held], labels[~held]
    size = network.epoch if schedule.patience else max(len(labels), 2)
    batches = max(size // schedule.batch_size, 1)
    optimiser = torch.optim.Adam(network.parameters(), schedule.learning_rate, fused=True)
    losses, best, weights = list[float](), (np.inf, 0), None
    for epoch in range(schedule.epochs):
        network.train()
        total = 0.0
        for batch, chosen in enumerate(
            (torch.randperm(-(-size // len(labels)) * len(labels))[:size] % len(labels)).tensor_split(batches)
        ):
            done = (epoch + (batch + 1) / batches) / schedule.epochs
            if schedule.patience:
                optimiser.param_groups[0]["lr"] = schedule.learning_rate * min(20 * done, 1.01 - done)
            given, wanted = (
                augmented(patches, labels, chosen, variation) if schedule.augment else (patches[chosen], labels[chosen])
            )
            logits = network(given.to(device, memory_format=torch.channels_last))
            loss = torch.stack([functional.cross_entropy(part, wanted.to(device)) for part in logits]).sum()
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
            optimiser.step()
            total += loss.item()
            watch(done, epoch + 1, total / (batch + 1))
        losses.append(total / batches)
        network.eval()
        if held.any():
            shares = np.concatenate([model.shares(part.numpy()) for part in checks[0].split(128)])
            # Brier's score, since one odd sample can make the log loss climb while the rest improve.
            error = np.square(shares - np.eye(shares.shape[1])[checks[1].numpy()]).sum(1).mean()
            if error < 1.1 * best[0]:
                best, weights = (min(error, best[0]), epoch), copy.deepcopy(network.state_dict())
            elif epoch - best[1] >= schedule.patience:
                break
    if weights:
        network.load_state_dict(weights)
    return held, losses
